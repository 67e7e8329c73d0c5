/* A search ends only for a reason that is true. */
#include "asking.h"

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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exhausted_means_that_every_point_was_tried),
        cmocka_unit_test(failures_are_followed_by_random_points),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
