/* The farm with thousands of hosts on the modelled network, together and in turn. */
#include "cluster/squares.h"
#include "support/testing.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/simulation.h>

#define TIMEOUT_NS (10 * QL_SECOND)
#define TASK_NS (30 * QL_SECOND)

/* A sanitizer cannot follow the hundred thousand processes of a full run. */
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
enum { TOGETHER = 64, IN_TURN = 650 };
#else
enum { TOGETHER = QL_HOST_LIMIT, IN_TURN = 2500 };
#endif

typedef struct {
    ql_status (*master)(ql_farm *farm, void *arg);
    int hosts; /* that come and go */
    ql_simulation *simulation;
    char error[200];
    bool was_full;
    uint64_t finished;
    ql_node_account *accounts;
    size_t account_count;
    size_t heap_at_end, heap_of_farm;
} crowd;

static const square_input three = {3, TASK_NS};

static ql_status serve(ql_exchange *exchange, const ql_ticket *ticket, void *unused) {
    (void)unused;
    return ql_farm_serve(exchange, ticket, &squares);
}

static void note_refusal(const char *line, void *context) {
    ((crowd *)context)->was_full |= strstr(line, "the limit of 4096 hosts") != NULL;
}

static ql_status run_farm(crowd *test, const ql_topology *alone, ql_blob *setup) {
    ql_simulation_settings settings = {.cluster = {.program = "squares",
                                                   .open = true,
                                                   .timeout = TIMEOUT_NS,
                                                   .say = note_refusal,
                                                   .context = test},
                                       .costs = {.latency_ns = QL_MILLISECOND, .jitter_ns = QL_MILLISECOND},
                                       .serve = serve};
    QL_TRY(ql_simulation_new(&settings, &test->simulation));
    QL_TRY(ql_farm_run(ql_simulation_cluster(test->simulation), alone,
                       &(ql_farm_settings){.service = &squares, .setup = setup}, test->master, test));
    test->heap_of_farm = test->heap_at_end - heap_in_use();
    return QL_OK;
}

static void run_crowd(void *arg) {
    crowd *test = arg;
    ql_topology *alone = NULL;
    ql_blob *setup = number_blob(0);
    if (ql_topology_new("tree:1", &alone) != QL_OK || run_farm(test, alone, setup) != QL_OK)
        strncat(test->error, ql_error_text(), sizeof test->error - 1);
    if (ql_simulation_free(test->simulation) != QL_OK && !test->error[0])
        strncat(test->error, ql_error_text(), sizeof test->error - 1);
    ql_blob_release(setup);
    ql_topology_free(alone);
}

static void gather(crowd *test) {
    assert_ok(ql_run(run_crowd, test, &(ql_settings){.virtual_clock = true}));
    assert_string_equal(test->error, "");
}

static ql_status work_for(ql_farm *farm, crowd *test, ql_time duration) {
    ql_task_result *results;
    size_t count;
    ql_status status;
    for (ql_time end = ql_after(duration); (status = ql_farm_collect(farm, &results, &count, end)) == QL_OK;)
        for (size_t i = 0; i < count; i++, test->finished++)
            if (number_at(results[i].output) != 9)
                return ql_fail(QL_FAILED, "a wrong result");
    return status == QL_TIMEOUT ? QL_OK : status;
}

static ql_status submit(ql_farm *farm, int count) {
    for (int i = 0; i < count; i++)
        QL_TRY(ql_farm_submit(farm, &(ql_task){.input = &three, .size = sizeof three}));
    return QL_OK;
}

static ql_status join(crowd *test, int count, int nodes) {
    for (int i = 0; i < count; i++)
        QL_TRY(ql_simulation_join(test->simulation, nodes, true, NULL));
    return QL_OK;
}

static ql_status expect_ready(const ql_farm *farm, int nodes) {
    return ql_farm_ready_nodes(farm) == nodes
               ? QL_OK
               : ql_fail(QL_FAILED, "%d nodes are ready, not %d", ql_farm_ready_nodes(farm), nodes);
}

/* ---- Together ---- */

/* A quarter are killed and a quarter fall silent, while each has a task. */
static ql_status lose_half(ql_farm *farm, void *arg) {
    crowd *test = arg;
    int hosts = test->hosts;
    QL_TRY(join(test, hosts - 1, 1));
    QL_TRY(work_for(farm, test, 5 * QL_SECOND));
    QL_TRY(expect_ready(farm, hosts));
    QL_TRY(join(test, hosts == QL_HOST_LIMIT, 1));
    QL_TRY(submit(farm, hosts));
    QL_TRY(work_for(farm, test, QL_SECOND));
    for (int host = 1; host < hosts; host += 4) {
        ql_simulation_kill(test->simulation, host);
        QL_TRY(ql_simulation_silence(test->simulation, host + 2, QL_FOREVER));
    }
    QL_TRY(work_for(farm, test, 3 * TASK_NS));
    return expect_ready(farm, hosts / 2);
}

static void the_most_hosts_join_at_once_and_half_are_lost_at_once(void **state) {
    (void)state;
    crowd test = {lose_half, .hosts = TOGETHER};
    gather(&test);
    assert_int_equal(test.finished, TOGETHER);
    assert_true(test.was_full == (test.hosts == QL_HOST_LIMIT));
}

/* ---- In turn ---- */

static ql_status come_and_go(ql_farm *farm, void *arg) {
    enum { WAVE = 50 };
    crowd *test = arg;
    for (int first = 1; first <= test->hosts; first += WAVE) {
        QL_TRY(join(test, WAVE, 1));
        QL_TRY(work_for(farm, test, QL_SECOND));
        QL_TRY(expect_ready(farm, 1 + WAVE));
        QL_TRY(submit(farm, 1 + WAVE));
        QL_TRY(work_for(farm, test, 2 * TASK_NS));
        for (int host = first; host < first + WAVE; host++)
            (host % 2 ? ql_simulation_kill : ql_simulation_leave)(test->simulation, host);
        QL_TRY(work_for(farm, test, QL_SECOND));
        /* The cluster's records, and the lists of the farm's caller, go by these numbers too. */
        if (ql_farm_host_count(farm) > 1 + QL_REMEMBERED_HOSTS + WAVE)
            return ql_fail(QL_FAILED, "the numbers of hosts are not used again");
    }
    QL_TRY(ql_farm_settle(farm, &test->accounts, &test->account_count));
    test->heap_at_end = heap_in_use();
    return QL_OK;
}

static size_t memory_after(int hosts) {
    crowd test = {come_and_go, .hosts = hosts};
    gather(&test);
    assert_int_equal(test.account_count, 1 + QL_REMEMBERED_HOSTS + 1);
    const ql_node_account *merged = &test.accounts[test.account_count - 1];
    assert_int_equal(merged->merged_hosts, hosts - QL_REMEMBERED_HOSTS);
    assert_int_equal(merged->compute_ns, (int64_t)merged->evaluations * TASK_NS);
    uint64_t evaluations = 0;
    for (size_t i = 0; i < test.account_count; i++)
        evaluations += test.accounts[i].evaluations;
    assert_int_equal(evaluations, test.finished);
    assert_true(evaluations > (uint64_t)hosts);
    free(test.accounts);
    return test.heap_of_farm;
}

static void the_farm_does_not_grow_with_hosts_that_have_gone(void **state) {
    (void)state;
    size_t early = memory_after(650), late = memory_after(IN_TURN);
    assert_in_range(late, 0, early + 8192);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_most_hosts_join_at_once_and_half_are_lost_at_once),
        cmocka_unit_test(the_farm_does_not_grow_with_hosts_that_have_gone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
