/* How the work is spread over sixteen nodes, and how that is shown. */
#include "program.h"

#include <math.h>
#include <stdio.h>

enum { NODES = 16 };

static void write_costly_job(void) {
    write_text_file("job.yaml", "parameters: {x: {real: [-5, 5], count: 10}}\n"
                                "fitness: {builtin: sphere, cost: 1ms}\n"
                                "search: {population: 256, seed: 1}\n"
                                "stop: {generations: 2}\n"
                                "topology: tree:16\n");
}

static double node_fact(int node, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "nodes.%d.%s", node, name);
    return result_number("run", path);
}

/* Also checks that the nodes' accounts add up. */
static void count_shares(double *fewest, double *most) {
    double total = 0, computing = 0, communication = 0;
    *fewest = INFINITY, *most = 0;
    for (int node = 0; node < NODES; node++) {
        double evaluations = node_fact(node, "evaluations");
        *fewest = fmin(*fewest, evaluations);
        *most = fmax(*most, evaluations);
        total += evaluations;
        computing += node_fact(node, "compute_s");
        communication += node_fact(node, "communicate_s");
        assert_true(node_fact(node, "bytes_sent") > 0 && node_fact(node, "bytes_received") > 0);
    }
    assert_true(total == result_number("run", "evaluations"));
    assert_true(computing >= 0.9 * total * 0.001);
    assert_true(fabs(computing / communication / result_number("run", "ratio") - 1) < 1e-9);
}

static void equal_shares_differ_by_at_most_one_a_generation(void **state) {
    (void)state;
    write_costly_job();
    quadlink("run", "job.yaml", "--set", "search.shares=equal", "--out", "run");
    double fewest, most;
    count_shares(&fewest, &most);
    assert_true(most - fewest <= 3);
}

static void balanced_shares_give_work_to_every_node(void **state) {
    (void)state;
    write_costly_job();
    const char *summary = quadlink("run", "job.yaml", "--set", "search.shares=balanced", "--out", "run")->out;
    double fewest, most;
    count_shares(&fewest, &most);
    assert_true(fewest > 0);

    for (int node = 0; node < NODES; node++) {
        char row[64];
        snprintf(row, sizeof row, "\n%4d %11.0f ", node, node_fact(node, "evaluations"));
        assert_contains(summary, row);
    }
    assert_contains(summary, "Ratio of computing");
}

static void nodes_take_turns_at_generations_too_quick_to_share(void **state) {
    (void)state;
    write_costly_job();
    quadlink("run", "job.yaml", "--set", "fitness.cost=0s", "--set", "search.population=8", "--set",
             "stop.generations=99", "--out", "run");
    for (int node = 0; node < NODES; node++)
        assert_true(node_fact(node, "evaluations") > 0);
}

static void many_nodes_share_rows(void **state) {
    (void)state;
    const char *summary =
        quadlink("run", EXAMPLE("rastrigin.yaml"), "--topology", "tree:65", "--set", "stop.generations=1")
            ->out;
    assert_contains(summary, " 1-4 ");
    assert_contains(summary, " 61-64 ");
    assert_true(result_number("runs/rastrigin-1", "nodes.64.id") == 64);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(equal_shares_differ_by_at_most_one_a_generation),
        scratch_test(balanced_shares_give_work_to_every_node),
        scratch_test(nodes_take_turns_at_generations_too_quick_to_share),
        scratch_test(many_nodes_share_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
