/* A search ends only for a reason that is true. */
#include "asking.h"

#include <quadlink/internal/random.h>

#include <math.h>
#include <stdio.h>

static const char *const searches[] = {"method: ga", "method: de", "method: ga, model: steady-state",
                                       "method: de, model: steady-state", "method: cmaes"};
enum { SEARCH_COUNT = sizeof searches / sizeof *searches };

/* Asks and tells until the search has ended, and gives the number of candidates. */
static size_t finish(ql_ga *ga, scorer *score) {
    for (size_t told = 0;; told++) {
        const ql_candidate *candidate;
        size_t count;
        double values[4] = {0};
        assert_ok(ql_ga_ask_for(ga, 1, &candidate, &count));
        if (count == 0)
            return told;
        score(candidate, ql_ga_gene_count(ga), values);
        assert_ok(ql_ga_tell(ga, candidate->id, values));
    }
}

static void bowl(const ql_candidate *candidate, size_t gene_count, double *values) {
    for (size_t i = 0; i < gene_count; i++)
        values[0] += (candidate->x[i] - 1) * (candidate->x[i] - 1);
}

static void assert_exhausts(const char *parameters, const char *search, size_t points) {
    char job[256], keys[96];
    snprintf(job, sizeof job, "parameters: {%s}\nfitness: {expensive: true}\nstop: {evaluations: 9999}\n",
             parameters);
    snprintf(keys, sizeof keys, "population: 6, %s", search);
    ql_ga *ga = open_search(job, keys);
    assert_int_equal(finish(ga, bowl), points);
    assert_string_equal(ql_ga_stopped(ga), "exhausted");
    ql_ga_free(ga);
}

static void exhausted_means_that_every_point_was_tried(void **state) {
    (void)state;
    for (size_t i = 0; i < SEARCH_COUNT; i++)
        assert_exhausts("k: {integer: [-2, 3], count: 3}, r: {real: [1, 1]}", searches[i], 216);
    assert_exhausts("p: {permutation: 5}, c: {choice: [a, b]}", searches[0], 240);
    assert_exhausts("b: {bits: 5}, g: {real: [0, 1], encoding: 'gray:3'}", searches[0], 256);
    assert_exhausts("s: {sequence: ABC, length: [2, 5]}", searches[0], 9 + 27 + 81 + 243);
}

static void assert_samples_afresh(const char *fitness, const char *search) {
    enum { TRIALS = 400 };
    char job[192], keys[96];
    snprintf(job, sizeof job, REALS(2) "fitness: {%s}\n", fitness);
    snprintf(keys, sizeof keys, "population: 8, %s", search);
    ql_ga *ga = open_search(job, keys);
    double seen[TRIALS];
    size_t quarters[4] = {0};
    for (size_t i = 0; i < TRIALS; i++) {
        const ql_candidate *candidate;
        size_t count;
        assert_ok(ql_ga_ask_for(ga, 1, &candidate, &count));
        assert_int_equal(count, 1);
        seen[i] = candidate->x[0];
        for (size_t earlier = 0; earlier < i; earlier++)
            assert_true(seen[earlier] != seen[i]);
        quarters[(candidate->x[0] > 0) + 2 * (candidate->x[1] > 0)]++;
        assert_ok(ql_ga_tell(ga, candidate->id, (double[]){NAN, NAN}));
    }
    for (size_t i = 0; i < 4; i++)
        assert_in_range(quarters[i], 70, 130);
    ql_ga_free(ga);
}

static void failures_are_followed_by_random_points(void **state) {
    (void)state;
    for (size_t i = 0; i < SEARCH_COUNT; i++)
        assert_samples_afresh("", searches[i]);
    assert_samples_afresh("objectives: {a: minimize, b: minimize}", "method: nsga2");
    assert_samples_afresh("objectives: {a: minimize, b: minimize}", "model: steady-state");
}

static void stall_waits_while_the_method_closes_in_on_a_given_point(void **state) {
    (void)state;
    write_text_file("known.csv", "x\n1.02 1.02 1.02 1.02 1.02 1.02 1.02 1.02\n");
    for (int added = 0; added < 2; added++) {
        ql_ga *ga = open_search(REALS(8) "stop: {stall: 10, evaluations: 2000}\n",
                                added ? "method: cmaes" : "method: cmaes, start: known.csv");
        if (added)
            assert_ok(ql_ga_add(ga, "{x: [1.001, 1, 1, 1, 1, 1, 1, 1]}", &(double){1e-6}));
        finish(ga, bowl);
        assert_true(only_best(ga).values[0] < 1e-7);
        ql_ga_free(ga);
    }
}

static void stall_still_ends_a_search_that_cannot_better_its_start(void **state) {
    (void)state;
    write_text_file("known.csv", "k\n1 1 1\n");
    ql_ga *ga =
        open_search("parameters: {k: {integer: [-9, 9], count: 3}}\nstop: {stall: 5}\n", "start: known.csv");
    finish(ga, bowl);
    assert_string_equal(ql_ga_stopped(ga), "stall");
    ql_ga_free(ga);
}

static double noise_of(const ql_candidate *candidate) {
    ql_random random;
    ql_random_start(&random, candidate->seed, 0, 0, QL_RANDOM_PROGRAM);
    return 0.1 * ql_random_normal(&random);
}

static void bowl_with_one_lucky_score(const ql_candidate *candidate, size_t gene_count, double *values) {
    bowl(candidate, gene_count, values);
    values[0] += candidate->id == 3 ? -1000 : noise_of(candidate);
}

static void one_lucky_score_stops_no_noisy_search(void **state) {
    (void)state;
    const char *const methods[] = {"method: ga, population: 32", "method: de", "method: cmaes"};
    const char *const cases[][2] = {
        {"fitness: -1", "evaluations"}, {"fitness: 0.5", "fitness"}, {"stall: 8", "stall"}};
    for (size_t i = 0; i < 9; i++) {
        char job[192];
        snprintf(job, sizeof job, REALS(4) "fitness: {noisy: true}\nstop: {evaluations: 20000, %s}\n",
                 cases[i / 3][0]);
        ql_ga *ga = open_search(job, methods[i % 3]);
        finish(ga, bowl_with_one_lucky_score);
        assert_string_equal(ql_ga_stopped(ga), cases[i / 3][1]);
        ql_candidate best = only_best(ga);
        double truth = 0;
        bowl(&best, 4, &truth);
        assert_true(truth < 0.5);
        ql_ga_free(ga);
    }
}

static void up_to_a_noisy_limit(const ql_candidate *candidate, size_t gene_count, double *values) {
    (void)gene_count;
    values[0] = -candidate->x[0];
    values[1] = candidate->x[0] - 0.5 + noise_of(candidate);
}

static void the_winner_is_feasible_on_average(void **state) {
    (void)state;
    enum { RUNS = 300 };
    const char *const methods[] = {"ga", "de", "cmaes"};
    int feasible = 0;
    double sum = 0;
    for (int seed = 0; seed < RUNS; seed++) {
        char search[64];
        snprintf(search, sizeof search, "method: %s, seed: %d", methods[seed % 3], seed);
        ql_ga *ga = open_search("parameters: {x: {real: [0, 1]}}\nstop: {evaluations: 1000}\n"
                                "fitness: {noisy: true, expensive: true, constraints: [g]}\n",
                                search);
        assert_int_equal(finish(ga, up_to_a_noisy_limit), 1000);
        ql_candidate best = only_best(ga);
        feasible += best.feasible && best.x[0] <= 0.5;
        sum += best.x[0];
        ql_ga_free(ga);
    }
    print_message("%d of %d were feasible, at a mean x of %.3f\n", feasible, RUNS, sum / RUNS);
    assert_true(feasible >= RUNS * 9 / 10);
    assert_true(sum / RUNS > 0.3);
}

static void every_guess_is_tried_first(void **state) {
    (void)state;
    write_text_file("known.csv", "x,fitness\n-1,5\n1,\n2,\n3,\n4,\n5,\n6,\n7,\n8,\n9,\n");
    for (size_t i = 0; i < SEARCH_COUNT; i++) {
        char keys[96];
        snprintf(keys, sizeof keys, "population: 4, start: known.csv, %s", searches[i]);
        ql_ga *ga = open_search("parameters: {x: {real: [-9, 9]}}\n", keys);
        for (int row = 1; row <= 10; row++) {
            const ql_candidate *candidate;
            size_t count;
            assert_ok(ql_ga_ask_for(ga, 1, &candidate, &count));
            assert_true(count == 1 && candidate->x[0] == (row < 10 ? row : -1));
            assert_ok(ql_ga_tell(ga, candidate->id, candidate->x));
        }
        ql_ga_free(ga);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exhausted_means_that_every_point_was_tried),
        cmocka_unit_test(failures_are_followed_by_random_points),
        scratch_test(stall_waits_while_the_method_closes_in_on_a_given_point),
        scratch_test(stall_still_ends_a_search_that_cannot_better_its_start),
        scratch_test(every_guess_is_tried_first),
        cmocka_unit_test(one_lucky_score_stops_no_noisy_search),
        cmocka_unit_test(the_winner_is_feasible_on_average),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
