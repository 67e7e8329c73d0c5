/* The calls of <quadlink/ga.h>. */
#include "asking.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TWO_OBJECTIVES REALS(2) "fitness: {objectives: {near: minimize, far: maximize}}\n"

static void near_and_far(const ql_candidate *candidate, size_t gene_count, double *values) {
    (void)gene_count;
    const double *x = candidate->x;
    values[0] = x[0] * x[0] + x[1] * x[1];
    values[1] = -(x[0] - 2) * (x[0] - 2) - x[1] * x[1];
}

static void seeded_rosenbrock(const ql_candidate *candidate, size_t gene_count, double *values) {
    rosenbrock(candidate, gene_count, values);
    values[0] += candidate->seed * 1e-12;
}

static int as_callback(const double *x, size_t count, uint32_t seed, double *values, void *context) {
    (void)context;
    seeded_rosenbrock(&(ql_candidate){.seed = seed, .x = x}, count, values);
    return 0;
}

static void it_finds_what_a_run_of_the_job_finds(void **state) {
    (void)state;
    static const char *const methods[] = {"ga", "cmaes", "de"};
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        ql_job *job;
        ql_ga *ga;
        ql_result *result;
        assert_ok(ql_job_parse("job.yaml", REALS(4) "search: {population: 20}", &job));
        assert_ok(ql_job_set(job, "search.method", methods[i], NULL));
        assert_ok(ql_ga_new(job, &ga));
        drive(ga, seeded_rosenbrock, 400);
        assert_ok(ql_job_set(job, "search.seed", ql_ga_get(ga, "search.seed"), NULL));
        assert_ok(ql_job_set(job, "stop.evaluations", "400", NULL));
        assert_ok(ql_job_set_fitness(job, as_callback, NULL));
        assert_ok(ql_job_run(job, &(ql_job_settings){.no_folder = true}, &result));
        ql_candidate best = only_best(ga);
        assert_true(best.feasible && best.values[0] == ql_result_number(result, "best.values.fitness"));
        assert_true(best.x[3] == ql_result_number(result, "best.params.x.3"));
        ql_result_free(result);
        ql_ga_free(ga);
        ql_job_free(job);
    }
}

static void several_objectives_give_a_front(void **state) {
    (void)state;
    ql_ga *ga = open_search(TWO_OBJECTIVES, "population: 40");
    assert_string_equal(ql_ga_get(ga, "search.method"), "nsga2");
    assert_int_equal(ql_ga_value_count(ga), 2);
    drive(ga, near_and_far, 2000);
    const ql_candidate *front;
    size_t count;
    assert_ok(ql_ga_best(ga, &front, &count));
    assert_true(count >= 40 && front[0].x[0] < 0.1 && front[count - 1].x[0] > 1.9);
    for (size_t i = 1; i < count; i++)
        assert_true(front[i].values[0] > front[i - 1].values[0] &&
                    front[i].values[1] > front[i - 1].values[1]);
    ql_ga_free(ga);
}

static void every_type_of_parameter_arrives_as_numbers(void **state) {
    (void)state;
    ql_ga *ga = open_search("parameters: {solver: {choice: [cg, gmres]}, tour: {permutation: 3}, "
                            "ribs: {integer: [7, 7]}}\n",
                            "");
    const ql_candidate *list;
    size_t count;
    assert_int_equal(ql_ga_gene_count(ga), 5);
    assert_ok(ql_ga_ask(ga, &list, &count));
    for (size_t i = 0; i < count; i++) {
        const double *x = list[i].x;
        assert_true((x[0] == 0 || x[0] == 1) && x[1] + x[2] + x[3] == 3 && x[4] == 7);
    }
    ql_ga_free(ga);
}

static void calls_out_of_turn_are_refused_and_change_nothing(void **state) {
    (void)state;
    ql_ga *ga = open_search(REALS(2), "method: de, population: 4");
    const ql_candidate *list, *again;
    size_t count;
    double one = 1, nan = NAN;
    assert_fails(ql_ga_tell(ga, 0, &one), QL_MISUSE, "candidate 0 was not asked for");
    assert_ok(ql_ga_ask(ga, &list, &count));
    assert_ok(ql_ga_tell(ga, 0, &nan));
    assert_fails(ql_ga_tell(ga, 0, &one), QL_MISUSE, "has been told already");
    assert_fails(ql_ga_tell(ga, 4, &one), QL_MISUSE, "candidate 4");
    assert_fails(ql_ga_ask(ga, &again, &count), QL_MISUSE,
                 "3 of the last generation's candidates, from id 1,");
    assert_true(!again && count == 0 && ql_ga_evaluations(ga) == 0);
    assert_ok(ql_ga_best(ga, &again, &count));
    assert_int_equal(count, 0);
    assert_ok(ql_ga_tell(ga, list[3].id, &one));
    assert_ok(ql_ga_tell(ga, list[1].id, NULL));
    assert_ok(ql_ga_tell(ga, list[2].id, &one));
    assert_true(ql_ga_evaluations(ga) == 4 && only_best(ga).id == 2);
    assert_fails(ql_ga_tell(ga, 2, &one), QL_MISUSE, "told already");

    assert_fails(ql_ga_ask(ga, NULL, &count), QL_MISUSE, "ql_ga_ask needs");
    assert_fails(ql_ga_best(NULL, &list, &count), QL_MISUSE, "ql_ga_best needs");
    assert_fails(ql_ga_tell(NULL, 0, &one), QL_MISUSE, "ql_ga_tell needs");
    assert_fails(ql_ga_save(ga, NULL, &count), QL_MISUSE, "ql_ga_save needs");
    ql_ga_free(ga);
    assert_fails(ql_ga_new(NULL, &ga), QL_MISUSE, "ql_ga_new needs");
    ql_ga_free(ga);
}

static void keys_that_need_a_run_are_refused(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {REALS(2) "topology: ring:4\n", "", "there are no nodes; remove topology"},
        {REALS(2) "fitness: {command: ./score}\n", "", "the caller scores the candidates; remove command"},
        {REALS(2) "fitness: {timeout: 1s}\n", "", "timeout"},
        {"network: {data: 'parity:2'}\n", "", "remove network"},
        {REALS(2), "model: islands", "no nodes to be islands"},
        {REALS(2), "shipping: on-demand", "remove shipping"},
        {REALS(2), "populaton: 5", "did you mean \"population\"?"},
        {"", "", "nothing to search"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ql_ga *ga;
        assert_fails(try_search(cases[i][0], cases[i][1], &ga), QL_INVALID, cases[i][2]);
        assert_null(ga);
    }
}

static void the_steady_state_takes_results_late_and_out_of_order(void **state) {
    (void)state;
    enum { UNDER_WAY = 50 };
    ql_ga *ga = open_search(REALS(3), "method: de, model: steady-state");
    ql_candidate open[UNDER_WAY];
    unsigned seed = 1;
    for (size_t turn = 0; turn < 12000; turn++) {
        size_t place = turn < UNDER_WAY ? turn : (size_t)rand_r(&seed) % UNDER_WAY, count;
        double value = 0;
        if (turn >= UNDER_WAY) {
            rosenbrock(&open[place], 3, &value);
            assert_ok(ql_ga_tell(ga, open[place].id, &value));
        }
        const ql_candidate *next;
        assert_ok(ql_ga_ask(ga, &next, &count));
        assert_true(count == 1 && next->id == turn);
        open[place] = *next;
    }
    assert_true(only_best(ga).values[0] < 1e-8);
    ql_ga_free(ga);
}

/* Frees the search, with a generation open if it has those. */
static ql_ga *save_and_restore(ql_ga *ga, bool steady) {
    const ql_candidate *list;
    void *bytes;
    size_t size;
    if (!steady) {
        assert_ok(ql_ga_ask(ga, &list, &size));
        assert_ok(ql_ga_tell(ga, list->id, NULL));
    }
    assert_ok(ql_ga_save(ga, &bytes, &size));
    ql_ga_free(ga);
    assert_ok(ql_ga_restore(bytes, size, &ga));
    free(bytes);
    return ga;
}

static void assert_same_state(const ql_ga *a, const ql_ga *b) {
    void *first, *second;
    size_t size, second_size;
    assert_ok(ql_ga_save(a, &first, &size));
    assert_ok(ql_ga_save(b, &second, &second_size));
    assert_int_equal(size, second_size);
    assert_memory_equal(first, second, size);
    free(first);
    free(second);
}

/* Coarse values make both methods stall, so that the saves fall among restarts too. */
static void stepped(const ql_candidate *candidate, size_t gene_count, double *values) {
    near_and_far(candidate, gene_count, values);
    values[0] = floor(100 * values[0]);
}

static void a_restored_search_goes_on_bit_for_bit(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {REALS(2), "population: 10"},
        {REALS(2), "method: cmaes"},
        {REALS(40), "method: cmaes"},
        {"parameters: {x: {real: [0, 1e-320]}, y: {real: [0, 1e308]}}\n", "method: cmaes"},
        {"parameters: {x: {real: [0, 1]}, y: {real: [1e10, 1.0000000000000002e10], scale: log}}\n",
         "method: cmaes"},
        {REALS(2), "method: cmaes, covariance: separable"},
        {REALS(2) "fitness: {noisy: true}\n", "method: cmaes"},
        {REALS(2), "method: de, population: 8"},
        {REALS(2) "fitness: {noisy: true}\n", "method: de, population: 8"},
        {REALS(2), "method: de, population: 8, model: steady-state"},
        {TWO_OBJECTIVES, "population: 10"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ql_ga *whole = open_search(cases[i][0], cases[i][1]), *parts = open_search(cases[i][0], cases[i][1]);
        for (uint64_t evaluations = 0; evaluations < 1000; evaluations += 29) {
            drive(parts, stepped, evaluations);
            parts = save_and_restore(parts, strstr(cases[i][1], "steady"));
        }
        drive(whole, stepped, 1100);
        drive(parts, stepped, 1100);
        assert_same_state(whole, parts);
        ql_ga_free(whole);
        ql_ga_free(parts);
    }
}

static void damaged_bytes_are_refused(void **state) {
    (void)state;
    ql_ga *ga = open_search(REALS(2), "method: cmaes");
    drive(ga, rosenbrock, 30);
    void *bytes;
    size_t size;
    assert_ok(ql_ga_save(ga, &bytes, &size));
    ql_ga_free(ga);
    for (size_t at = 0; at < size; at++) {
        assert_int_equal(ql_ga_restore(bytes, at, &ga), QL_INVALID);
        ((unsigned char *)bytes)[at] ^= 1;
        assert_fails(ql_ga_restore(bytes, size, &ga), QL_INVALID, at < 8 ? "not a search" : "damaged");
        ((unsigned char *)bytes)[at] ^= 1;
        assert_null(ga);
    }
    free(bytes);
}

static void a_start_is_used_and_need_not_outlive_the_first_population(void **state) {
    (void)state;
    static const char *const searches[] = {"start: known.csv", "method: cmaes, start: known.csv",
                                           "method: de, start: known.csv",
                                           "method: de, model: steady-state, start: known.csv"};
    for (size_t i = 0; i < sizeof searches / sizeof *searches; i++) {
        write_text_file("known.csv", "x\n1 1 1\n");
        ql_ga *ga = save_and_restore(open_search(REALS(3), searches[i]), true);
        drive(ga, rosenbrock, 256);
        assert_int_equal(unlink("known.csv"), 0);
        ga = save_and_restore(ga, true);
        assert_true(only_best(ga).id == 0 && only_best(ga).values[0] == 0);
        ql_ga_free(ga);
    }
}

static void an_absent_parameter_is_nan_and_has_no_name(void **state) {
    (void)state;
    ql_ga *ga = open_search("parameters: {on: {boolean: true}, c: {values: [1, 2.2], when: on}, "
                            "p: {real: [0.5, 3], step: 0.1}}\n",
                            "population: 4");
    assert_ok(ql_ga_add(ga, "{on: true, c: 2.2, p: 0.7}", &(double){2}));
    assert_memory_equal(only_best(ga).x, ((double[]){1, 2.2, 0.7}), 3 * sizeof(double));
    assert_ok(ql_ga_add(ga, "{on: false, p: 3}", &(double){1}));
    ql_candidate best = only_best(ga);
    assert_true(best.x[0] == 0 && isnan(best.x[1]) && best.x[2] == 3);
    const char *json;
    assert_ok(ql_ga_params(ga, best.id, &json));
    assert_string_equal(json, "{\"on\": false, \"p\": 3.0}");
    ql_ga_free(ga);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_absent_parameter_is_nan_and_has_no_name),
        cmocka_unit_test(it_finds_what_a_run_of_the_job_finds),
        cmocka_unit_test(several_objectives_give_a_front),
        cmocka_unit_test(every_type_of_parameter_arrives_as_numbers),
        cmocka_unit_test(calls_out_of_turn_are_refused_and_change_nothing),
        cmocka_unit_test(keys_that_need_a_run_are_refused),
        cmocka_unit_test(the_steady_state_takes_results_late_and_out_of_order),
        cmocka_unit_test(a_restored_search_goes_on_bit_for_bit),
        cmocka_unit_test(damaged_bytes_are_refused),
        scratch_test(a_start_is_used_and_need_not_outlive_the_first_population),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
