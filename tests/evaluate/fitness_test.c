#include "ga/trial.h"

#include <math.h>
#include <quadlink/runtime.h>

static const char three[] = "x: {real: [-1e200, 1e200], count: 3}";

static ql_evaluation score(const char *fitness, const double genes[3], double *value) {
    trial run;
    assert_ok(trial_start(&run, three, fitness, "", 1));
    ql_evaluation evaluation = {.genome = genes, .values = value};
    assert_ok(ql_problem_evaluate(run.problem, run.workspace, 1, &evaluation, 1));
    trial_end(&run);
    return evaluation;
}

static void functions_have_their_known_values(void **state) {
    (void)state;
    const struct {
        const char *fitness;
        double genes[3], value;
    } cases[] = {
        {"builtin: sphere", {1, -2, 3}, 14},
        {"builtin: sphere, shift: 1", {1, -2, 3}, 13},
        {"builtin: sphere, shift: [1, -2, 3]", {1, -2, 3}, 0},
        {"builtin: rastrigin", {0, 0, 0}, 0},
        {"builtin: rastrigin", {0.5, -1, 0.25}, 31.3125},
        {"builtin: rosenbrock", {1, 1, 1}, 0},
        {"builtin: rosenbrock", {0, 2, 3}, 502},
        {"builtin: onemax", {1, 0, 1}, 2},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        double value = 0;
        assert_false(score(cases[i].fitness, cases[i].genes, &value).failed);
        assert_true(value == cases[i].value);
    }
}

static void an_overflow_is_a_failure(void **state) {
    (void)state;
    double value = 0;
    assert_true(score("builtin: sphere", (double[]){1e200, 0, 0}, &value).failed);
}

static double nan_below_zero(const void *genome) {
    return *(const float *)genome < 0 ? NAN : 1;
}

static void nan_never_becomes_the_best(void **state) {
    (void)state;
    for (int seed = 0; seed < 8; seed++) {
        ql_space *space;
        trial run;
        assert_ok(ql_space_of_weights(&(ql_weight_range){.count = 1, .bound = 1, .spread = 1}, &space));
        assert_ok(trial_start_on(&run, problem_of(space, nan_below_zero), "selection: roulette", seed));
        for (int generation = 0; generation < 3; generation++) {
            trial_run(&run, 1);
            assert_true(!trial_best(&run)->failed && trial_best(&run)->values[0] == 1);
        }
        trial_end(&run);
    }
}

static void bad_fitness_is_refused(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {three, "builtin: spere", "sphere"},
        {three, "wroker: ./simulate", "job.yaml:2:11: unknown key \"wroker\"; did you mean \"worker\"?"},
        {three, "builtin: sphere, noisy: true", "unknown key \"noisy\""},
        {three, "builtin: sphere, shift: [1, 2]", "shift has 2 numbers, and the parameters have 3"},
        {three, "builtin: sphere, shift: left", "shift"},
        {three, "builtin: sphere, cost: -1ms", "cost"},
        {three, "builtin: onemax, shift: 1", "cannot move the optimum of onemax"},
        {"x: {real: [0, 1]}", "builtin: rosenbrock", "at least 2 values"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        trial run;
        assert_fails(trial_start(&run, cases[i][0], cases[i][1], "", 1), QL_INVALID, cases[i][2]);
        trial_end(&run);
    }
}

typedef struct {
    trial run;
    bool cancel;
    ql_status status;
    ql_time elapsed;
} costly;

static void evaluate_two(void *argument) {
    costly *test = argument;
    double genes[3] = {0}, values[2] = {0};
    ql_evaluation list[] = {{.genome = genes, .values = &values[0]}, {.genome = genes, .values = &values[1]}};
    ql_time start = ql_now();
    test->status = ql_problem_evaluate(test->run.problem, test->run.workspace, 1, list, 2);
    test->elapsed = ql_now() - start;
}

/* With one thread, the sleep ends only if the evaluation lets others run. */
static void supervise(void *argument) {
    ql_group *group = ql_group_new();
    if (ql_spawn(group, "evaluator", evaluate_two, argument) == QL_OK)
        (void)(((costly *)argument)->cancel ? ql_sleep(2000000) : ql_group_join(group));
    ql_group_free(group);
}

static costly run_costly(const char *fitness, bool virtual_clock, bool cancel) {
    costly test = {.cancel = cancel, .status = QL_FAILED};
    assert_ok(trial_start(&test.run, three, fitness, "", 1));
    assert_ok(ql_run(supervise, &test, &(ql_settings){.threads = 1, .virtual_clock = virtual_clock}));
    trial_end(&test.run);
    return test;
}

static void the_cost_is_spent_on_both_clocks(void **state) {
    (void)state;
    costly real = run_costly("builtin: sphere, cost: 3ms", false, false);
    assert_true(real.status == QL_OK && real.elapsed >= 6000000);
    costly simulated = run_costly("builtin: sphere, cost: 1h", true, false);
    assert_true(simulated.status == QL_OK && simulated.elapsed == 7200000000000);
}

static void a_costly_evaluation_can_be_cancelled(void **state) {
    (void)state;
    assert_int_equal(run_costly("builtin: sphere, cost: 1h", false, true).status, QL_CANCELLED);
    assert_int_equal(run_costly("builtin: sphere, cost: 1h", true, true).status, QL_CANCELLED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_have_their_known_values),
        cmocka_unit_test(an_overflow_is_a_failure),
        cmocka_unit_test(nan_never_becomes_the_best),
        cmocka_unit_test(bad_fitness_is_refused),
        cmocka_unit_test(the_cost_is_spent_on_both_clocks),
        cmocka_unit_test(a_costly_evaluation_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
