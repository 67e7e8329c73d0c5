#include "cluster/rehearsal.h"

#include "support/testing.h"

#include <quadlink/internal/error.h>
#include <stdio.h>

typedef struct {
    rehearsal *stage;
    int (*script)(rehearsal *stage);
    int failed_line;
    ql_status status;
    char error[512];
} outcome;

static void write_down(const char *line, void *stage) {
    ql_put_format(&((rehearsal *)stage)->said, "%s\n", line);
}

bool was_said(const rehearsal *stage, const char *text) {
    return stage->said.data && strstr((const char *)stage->said.data, text);
}

static ql_status serve(ql_exchange *exchange, const ql_ticket *ticket, void *arg) {
    rehearsal *stage = arg;
    return stage->serve ? stage->serve(exchange, ticket, stage)
                        : ql_cluster_serve(exchange, ticket, &stage->program);
}

ql_status perform(rehearsal *stage) {
    QL_TRY(ql_cluster_await_seats(stage->cluster, QL_FOREVER));
    return ql_cluster_run(stage->cluster, stage->wiring, &stage->program, &stage->exit_status);
}

static void direct(void *arg) {
    static const ql_seat seats[64] = {[1] = {.label = "lab1"}};
    outcome *result = arg;
    rehearsal *stage = result->stage;
    ql_simulation_settings settings = {
        .cluster = {.program = "play",
                    .seats = seats,
                    .seat_count = stage->seats,
                    .open = stage->open,
                    .timeout = TIMEOUT,
                    .say = write_down,
                    .context = stage},
        .costs = {.latency_ns = LATENCY, .jitter_ns = stage->seed ? LATENCY : 0},
        .seed = stage->seed,
        .relayed = stage->relayed,
        .serve = serve,
        .arg = stage};
    result->status = ql_simulation_new(&settings, &stage->simulation);
    if (result->status != QL_OK)
        return;
    stage->cluster = ql_simulation_cluster(stage->simulation);
    result->failed_line = result->script(stage);
    snprintf(result->error, sizeof result->error, "%s", ql_error_text());
    result->status = ql_simulation_free(stage->simulation);
}

void rehearse(rehearsal *stage, int (*script)(rehearsal *stage)) {
    outcome result = {.stage = stage, .script = script};
    stage->program.arg = stage;
    assert_ok(ql_topology_new(stage->topology, &stage->wiring));
    ql_status status = ql_run(direct, &result, &(ql_settings){.virtual_clock = true, .seed = stage->seed});
    if (result.failed_line)
        print_error("the root said: %s\n", stage->said.data ? (char *)stage->said.data : "nothing");
    ql_topology_free(stage->wiring);
    ql_writer_free(&stage->said);
    assert_ok(status);
    if (result.failed_line)
        fail_msg("line %d, on %s with seed %d; the last error: %s", result.failed_line, stage->topology,
                 (int)stage->seed, result.error);
    assert_int_equal(result.status, QL_OK);
}
