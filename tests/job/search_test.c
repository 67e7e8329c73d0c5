/* A run's stop rules and local generations, on the virtual clock. */
#include "support/testing.h"

#include "search/search.h"

#include <stdio.h>

typedef struct {
    ql_job *job;
    int64_t interrupt_after_ns; /* 0: never */
    ql_status status;
    ql_search_progress end;
    double best, previous_best;
    int64_t rows, last_improvement;
    bool worsened;
    uint64_t node_evaluations, bytes_sent;
} trial;

static ql_status note_generation(void *context, const ql_event *event) {
    const ql_search_progress *progress = event->progress;
    trial *test = context;
    double best = progress->best.values[0];
    test->worsened |= test->rows > 0 && best > test->previous_best;
    if (test->rows == 0 || best < test->previous_best)
        test->last_improvement = progress->generation;
    test->previous_best = best;
    return progress->generation == test->rows++ ? QL_OK : QL_FAILED;
}

static ql_status maybe_interrupt(void *context, const ql_search_progress *progress, const char *waiting) {
    (void)waiting;
    const trial *test = context;
    return test->interrupt_after_ns && progress->elapsed_ns >= test->interrupt_after_ns ? QL_CANCELLED
                                                                                        : QL_OK;
}

static void run_search(void *arg) {
    trial *test = arg;
    ql_cluster *cluster;
    if ((test->status = ql_cluster_found(NULL, NULL, &cluster)) != QL_OK)
        return;
    ql_search_state state;
    ql_search_accounts accounts = {0};
    if ((test->status =
             ql_search_state_start(test->job, (ql_study_listener){note_generation, test}, &state)) == QL_OK) {
        test->status =
            ql_search_run(test->job, cluster, &state,
                          &(ql_search_callbacks){.tick = maybe_interrupt, .context = test}, &accounts);
        test->end = ql_study_progress(state.study);
        test->best = test->end.best.genome ? test->end.best.values[0] : -1;
    }
    ql_search_state_clear(test->job, &state);
    ql_cluster_free(cluster);
    for (size_t i = 0; i < accounts.node_count; i++) {
        test->node_evaluations += accounts.nodes[i].evaluations;
        test->bytes_sent += accounts.nodes[i].bytes_sent;
    }
    free(accounts.nodes);
}

/* A sphere with a population of 40, where an evaluation takes 10 ms. */
static trial search_until(const char *topology, const char *keys, const char *stop,
                          int64_t interrupt_after_ns) {
    char text[512];
    snprintf(text, sizeof text,
             "parameters: {x: {real: [-5, 5], count: 7}}\nfitness: {builtin: sphere, cost: 10ms}\n"
             "search: {seed: 3, population: 40, %s}\nstop: {%s}\ntopology: %s\n",
             keys, stop, topology);
    trial test = {.interrupt_after_ns = interrupt_after_ns};
    assert_ok(ql_job_parse("sphere", text, &test.job));
    assert_ok(ql_job_check(test.job));
    assert_ok(ql_run(run_search, &test, &(ql_settings){.virtual_clock = true}));
    assert_ok(test.status);
    assert_false(test.worsened);
    ql_job_free(test.job);
    return test;
}

static trial search(const char *topology, const char *keys, const char *stop) {
    return search_until(topology, keys, stop, 0);
}

static void generation_zero_is_the_first_population(void **state) {
    (void)state;
    trial test = search("tree:4", "", "generations: 5");
    assert_int_equal(test.end.stopped_by, QL_STOP_GENERATIONS);
    assert_int_equal(test.end.generation, 5);
    assert_int_equal(test.end.evaluations, 240);
    assert_int_equal(test.node_evaluations, 240);
    assert_int_equal(search("tree:4", "", "generations: 0").end.evaluations, 40);
}

static void the_budget_of_evaluations_is_never_exceeded(void **state) {
    (void)state;
    const int budgets[] = {1, 39, 40, 41, 159, 160, 161, 250};
    for (size_t i = 0; i < sizeof budgets / sizeof *budgets; i++) {
        char stop[32];
        snprintf(stop, sizeof stop, "evaluations: %d", budgets[i]);
        trial plain = search("tree:5", "", stop), local = search("tree:5", "local_generations: 3", stop);
        assert_int_equal(plain.end.stopped_by, QL_STOP_EVALUATIONS);
        assert_int_equal(plain.end.evaluations, budgets[i]);
        assert_int_equal(local.end.stopped_by, QL_STOP_EVALUATIONS);
        assert_in_range(budgets[i] - (int)local.end.evaluations, 0, 39);
        assert_int_equal(local.node_evaluations, local.end.evaluations);
    }
}

static void the_search_stops_at_the_first_generation_that_is_fit_enough(void **state) {
    (void)state;
    trial test = search("tree:4", "", "fitness: 0.01, generations: 1000");
    assert_int_equal(test.end.stopped_by, QL_STOP_FITNESS);
    assert_true(test.best <= 0.01);
    char stop[32];
    snprintf(stop, sizeof stop, "generations: %d", (int)test.end.generation - 1);
    assert_true(search("tree:4", "", stop).best > 0.01);
}

static void a_stall_counts_from_the_last_improvement(void **state) {
    (void)state;
    trial test = search("tree:4", "", "stall: 4, generations: 100000");
    assert_int_equal(test.end.stopped_by, QL_STOP_STALL);
    assert_int_equal(test.end.generation, test.last_improvement + 4);
}

static void time_runs_out_in_the_middle_of_a_generation(void **state) {
    (void)state;
    trial test = search("tree:1", "", "time: 1050ms");
    assert_int_equal(test.end.stopped_by, QL_STOP_TIME);
    assert_int_equal(test.end.elapsed_ns, 1050 * QL_MILLISECOND);
    assert_in_range(test.end.evaluations, 90, 105);
}

static void an_interruption_keeps_what_was_scored(void **state) {
    (void)state;
    trial test = search_until("tree:1", "", "generations: 9", 250 * QL_MILLISECOND);
    assert_int_equal(test.end.stopped_by, QL_STOP_INTERRUPTED);
    assert_int_equal(test.end.generation, -1);
    assert_in_range(test.end.evaluations, 15, 30);
    assert_true(test.best > 0);
}

static void local_generations_search_more_for_the_same_traffic(void **state) {
    (void)state;
    trial local = search("tree:4", "local_generations: 9", "generations: 4");
    trial global = search("tree:4", "", "generations: 49");
    assert_int_equal(local.end.evaluations, 2000);
    assert_int_equal(global.end.evaluations, 2000);
    assert_true(3 * local.bytes_sent < global.bytes_sent);
    assert_true(local.best < search("tree:4", "", "generations: 4").best / 10);
}

static void local_generations_depend_on_the_number_of_nodes_alone(void **state) {
    (void)state;
    double best = search("tree:4", "local_generations: 2", "generations: 6").best;
    assert_true(best == search("ring:4", "local_generations: 2, shares: equal", "generations: 6").best);
    assert_true(best != search("tree:5", "local_generations: 2", "generations: 6").best);
    assert_int_equal(search("tree:64", "local_generations: 2", "generations: 1").end.evaluations, 240);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generation_zero_is_the_first_population),
        cmocka_unit_test(the_budget_of_evaluations_is_never_exceeded),
        cmocka_unit_test(the_search_stops_at_the_first_generation_that_is_fit_enough),
        cmocka_unit_test(a_stall_counts_from_the_last_improvement),
        cmocka_unit_test(time_runs_out_in_the_middle_of_a_generation),
        cmocka_unit_test(an_interruption_keeps_what_was_scored),
        cmocka_unit_test(local_generations_search_more_for_the_same_traffic),
        cmocka_unit_test(local_generations_depend_on_the_number_of_nodes_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
