#include "runs.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int count_history_rows(void) {
    if (!file_exists("run/history.csv"))
        return 0;
    char *history = read_run_file("run", "history.csv");
    int rows = 0;
    for (const char *at = history; *at; at++)
        rows += *at == '\n';
    free(history);
    return rows;
}

void await_generations(void) {
    enum { GENERATIONS = 4, GLANCE_US = 5000, GLANCES = 12000 };
    int awaited = count_history_rows() + GENERATIONS;
    for (int glances = 0; count_history_rows() < awaited; glances++) {
        if (glances == GLANCES)
            fail_msg("the run is stuck at row %d of its history", count_history_rows());
        usleep(GLANCE_US);
    }
}

program *start_run(const char *job, const char *const *arguments, const launch_options *options) {
    write_text_file("job.yaml", job);
    program *root = start_quadlink(arguments, options);
    await_text(root, "folder: run\n");
    await_generations();
    return root;
}

int count_working_hosts(void) {
    json_t *result = read_result("run"), *node;
    uint64_t working = 0;
    size_t index;
    json_array_foreach(json_object_get(result, "nodes"), index, node) {
        json_int_t host = json_integer_value(json_object_get(node, "host"));
        assert_in_range(host, 0, 63);
        if (json_number_value(json_object_get(node, "evaluations")) > 0)
            working |= UINT64_C(1) << host;
    }
    json_decref(result);
    return __builtin_popcountll(working);
}

int count_nodes(void) {
    json_t *result = read_result("run");
    size_t count = json_array_size(json_object_get(result, "nodes"));
    json_decref(result);
    return (int)count;
}

void check_finished_run(void) {
    assert_result_text("run", "status", "finished");
    char limit[64], *job = read_text_file("job.yaml");
    snprintf(limit, sizeof limit, "stop.generations=%.0f", result_number("run", "generations"));
    /* The cost only passes the time. */
    const char *haste = strstr(job, "cost:") ? "fitness.cost=1us" : limit;
    free(job);
    quadlink("run", "job.yaml", "--out", "alone", "--topology", "tree:1", "--set", limit, "--set", haste);
    assert_same_result("run", "alone");
    shell("rm -r run alone");
}

void check_stopped_run(int hosts_lost) {
    char limit[64];
    snprintf(limit, sizeof limit, "stop.generations=%d", count_history_rows());
    quadlink("resume", "run", "--topology", "tree:1", "--set", limit);
    assert_int_equal(result_number("run", "hosts_lost"), hosts_lost);
    check_finished_run();
}

void interrupt_run(program *root) {
    await_generations();
    send_signal(root, SIGINT);
    finish(root, 128 + SIGINT);
}

void check_token(const program *launch) {
    assert_contains(launch->out, "0] the token is worth 280 after 10 laps");
    for (int node = 1; node < 8; node++) {
        char line[64];
        snprintf(line, sizeof line, "%d] passed the token on to node %d\n", node, (node + 1) % 8);
        assert_contains(launch->out, line);
    }
}
