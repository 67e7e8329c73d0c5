/* CMA-ES and differential evolution on problems whose answers are known. */
#include "asking.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const searches[] = {"method: cmaes", "method: de", "method: de, model: steady-state"};
enum { SEARCH_COUNT = sizeof searches / sizeof *searches };

static double square(double x) {
    return x * x;
}

/* Every method must bring the first `count` genes this near to `answer`, as a share of each or else of 1. */
static void check_answer(const char *job, scorer *score, uint64_t evaluations, const double *answer,
                         size_t count, double tolerance) {
    for (size_t i = 0; i < SEARCH_COUNT; i++) {
        ql_ga *ga = open_search(job, searches[i]);
        drive(ga, score, evaluations);
        ql_candidate best = only_best(ga);
        assert_true(best.feasible);
        for (size_t gene = 0; gene < count; gene++)
            if (!(fabs(best.x[gene] - answer[gene]) <=
                  tolerance * (answer[gene] != 0 ? fabs(answer[gene]) : 1)))
                fail_msg("%s: gene %zu is %.17g, not %g", searches[i], gene, best.x[gene], answer[gene]);
        ql_ga_free(ga);
    }
}
#define assert_answer(job, score, evaluations, tolerance, ...)                                               \
    check_answer(job, score, evaluations, (double[]){__VA_ARGS__},                                           \
                 sizeof((double[]){__VA_ARGS__}) / sizeof(double), tolerance)

static void cmaes_crosses_rosenbrocks_valley_in_time(void **state) {
    (void)state;
    int reached = 0;
    for (int seed = 1; seed <= 10; seed++) {
        char search[64];
        snprintf(search, sizeof search, "method: cmaes, seed: %d", seed);
        ql_ga *ga = open_search(REALS(10), search);
        drive(ga, rosenbrock, 6500);
        reached += only_best(ga).values[0] <= 1e-8;
        ql_ga_free(ga);
    }
    assert_in_range(reached, 6, 10);
}

static void scattered(const ql_candidate *candidate, size_t gene_count, double *values) {
    (void)gene_count;
    const double *x = candidate->x;
    assert_true(x[3] == 7);
    values[0] = -square(x[0] / 3e-3 - 1) - square(x[1] / 2e-12 - 1) - square(log(x[2] / 4e-7));
}

static void ranges_of_any_scale_are_searched_alike(void **state) {
    (void)state;
    assert_answer("parameters: {wide: {real: [-1e9, 1e9]}, tiny: {real: [0, 1e-11]},\n"
                  "             rate: {real: [1e-30, 1], scale: log}, pin: {real: [7, 7]}}\n"
                  "fitness: {objectives: {gain: maximize}}\n",
                  scattered, 15000, 1e-6, 3e-3, 2e-12, 4e-7);
}

static void slope(const ql_candidate *candidate, size_t gene_count, double *values) {
    for (size_t i = 0; i < gene_count; i++) {
        assert_true(candidate->x[i] >= 0.0001 && candidate->x[i] <= 4);
        values[0] += i % 2 ? candidate->x[i] : -candidate->x[i];
    }
}

static void a_corner_is_reached_from_inside(void **state) {
    (void)state;
    assert_answer(
        "parameters: {x: {real: [0.0001, 4], count: 2}, y: {real: [0.0001, 4], count: 2, scale: log}}\n",
        slope, 8000, 1e-6, 4, 0.0001, 4, 0.0001);
    assert_answer("parameters: {x: {real: [0.0001, 4]}}\n", slope, 2000, 1e-9, 4);
}

static void mixed(const ql_candidate *candidate, size_t gene_count, double *values) {
    (void)gene_count;
    const double *x = candidate->x;
    for (size_t i = 0; i < 5; i++)
        assert_true(x[i] == floor(x[i]));
    values[0] = x[0] - x[1] + square(x[2] - 5) - x[3] + fabs(x[4] - 345) + square(x[5] - x[2] / 2);
}

static void integers_stay_whole_and_reach_their_ends(void **state) {
    (void)state;
    assert_answer("parameters: {n: {integer: [2, 12], count: 3}, flag: {integer: [0, 1]},\n"
                  "             size: {integer: [1, 100000], scale: log}, x: {real: [-5, 5]}}\n",
                  mixed, 12000, 1e-5, 2, 12, 5, 1, 345, 2.5);
}

static void outside_a_line(const ql_candidate *candidate, size_t gene_count, double *values) {
    (void)gene_count;
    values[0] = square(candidate->x[0]) + square(candidate->x[1]);
    values[1] = 5 - candidate->x[0] - 2 * candidate->x[1];
}

static void an_optimum_on_a_constraint_is_found(void **state) {
    (void)state;
    assert_answer(REALS(2) "fitness: {constraints: [line]}\n", outside_a_line, 6000, 1e-4, 1, 2);
    for (size_t i = 0; i < SEARCH_COUNT; i++) {
        ql_ga *ga = open_search("parameters: {x: {real: [0, 1], count: 2}}\nfitness: {constraints: [line]}\n",
                                searches[i]);
        drive(ga, outside_a_line, 3000);
        assert_true(!only_best(ga).feasible && only_best(ga).values[1] < 2.001);
        ql_ga_free(ga);
    }
}

/* One part in 400 of the space can be scored, and one evaluation in four fails even there. */
static void treacherous(const ql_candidate *candidate, size_t gene_count, double *values) {
    rosenbrock(candidate, gene_count, values);
    if (fabs(candidate->x[0] - 0.8) > 0.25 || fabs(candidate->x[1] - 1) > 0.25 || candidate->seed % 4 == 0)
        values[0] = NAN;
}

static void failures_do_not_lead_the_search_astray(void **state) {
    (void)state;
    assert_answer(REALS(2), treacherous, 12000, 1e-5, 1, 1);
}

/* A wide basin, and beside it a narrow one that is deeper. */
static void deceptive(const ql_candidate *candidate, size_t gene_count, double *values) {
    (void)gene_count;
    const double *x = candidate->x;
    values[0] = fmin(1 + square(x[0] + 2) + square(x[1] + 2), 10 * (square(x[0] - 4) + square(x[1] - 4)));
}

static void restarts_leave_a_local_optimum(void **state) {
    (void)state;
    static const char *const small[] = {"method: cmaes, doublings: 0", "method: de, population: 8",
                                        "method: de, population: 8, model: steady-state"};
    for (size_t i = 0; i < sizeof small / sizeof *small; i++) {
        int trapped = 0;
        for (int seed = 1; seed <= 8; seed++) {
            char search[96];
            snprintf(search, sizeof search, "%s, seed: %d", small[i], seed);
            ql_ga *ga = open_search(REALS(2), search);
            drive(ga, deceptive, 500);
            trapped += fabs(only_best(ga).values[0] - 1) < 1e-6;
            while (only_best(ga).values[0] > 1e-8 && ql_ga_evaluations(ga) < 200000)
                drive(ga, deceptive, ql_ga_evaluations(ga) + 500);
            assert_true(only_best(ga).values[0] <= 1e-8);
            ql_ga_free(ga);
        }
        assert_true(trapped > 0);
    }
}

static void the_population_doubles_as_often_as_it_may(void **state) {
    (void)state;
    ql_ga *ga = open_search(REALS(2), "method: cmaes, population: 5, doublings: 3");
    size_t last = 5, count;
    for (int generation = 0; generation < 200; generation++) {
        const ql_candidate *list;
        assert_ok(ql_ga_ask(ga, &list, &count));
        assert_true(count == last || count == 2 * last);
        for (size_t i = 0; i < count; i++)
            assert_ok(ql_ga_tell(ga, list[i].id, &(double){1}));
        last = count;
    }
    assert_int_equal(last, 40);
    ql_ga_free(ga);
}

static void ellipsoid(const ql_candidate *candidate, size_t gene_count, double *values) {
    for (size_t i = 0; i < gene_count; i++)
        values[0] += (double)(1 + i * i) * square(candidate->x[i] - 1);
}

static void many_values_get_a_separable_distribution(void **state) {
    (void)state;
    ql_ga *ga = open_search(REALS(101), "method: cmaes");
    assert_string_equal(ql_ga_get(ga, "search.covariance"), "separable");
    drive(ga, ellipsoid, 20000);
    assert_true(only_best(ga).values[0] < 1e-4);
    ql_ga_free(ga);
}

static void a_start_guides_cmaes(void **state) {
    (void)state;
    write_text_file("near.csv", "x\n1.3 1.3 1.3 0.7 0.7 0.7\n");
    ql_ga *guided = open_search(REALS(6), "method: cmaes, start: near.csv"),
          *blind = open_search(REALS(6), "method: cmaes");
    drive(guided, ellipsoid, 200);
    drive(blind, ellipsoid, 200);
    assert_true(only_best(guided).id > 0 && 3 * only_best(guided).values[0] < only_best(blind).values[0]);
    ql_ga_free(guided);
    ql_ga_free(blind);
}

static void noisy_sphere(const ql_candidate *candidate, size_t gene_count, double *values) {
    values[0] = 4 * (candidate->seed * 0x1p-31 - 0.5);
    for (size_t i = 0; i < gene_count; i++)
        values[0] += square(candidate->x[i] - 1);
}

static void cmaes_averages_noise_out(void **state) {
    (void)state;
    ql_ga *ga = open_search(REALS(4) "fitness: {noisy: true}\n", "method: cmaes");
    const ql_candidate *list;
    size_t count;
    drive(ga, noisy_sphere, 20000);
    assert_ok(ql_ga_ask(ga, &list, &count));
    for (size_t i = 0; i < 4; i++)
        assert_true(fabs(list[count - 1].x[i] - 1) < 0.15);
    ql_ga_free(ga);
}

static void under_noise_every_member_is_scored_again(void **state) {
    (void)state;
    enum { SIZE = 6 };
    ql_ga *ga = open_search(REALS(1) "fitness: {noisy: true}\n", "method: de, population: 6");
    double lucky[SIZE];
    int again = 0;
    for (int generation = 0; generation < 4; generation++) {
        const ql_candidate *list;
        size_t count;
        assert_ok(ql_ga_ask(ga, &list, &count));
        for (size_t i = 0; i < SIZE; i++) {
            if (generation == 0)
                lucky[i] = list[i].x[0];
            again += generation > 0 && list[i].x[0] == lucky[i];
            assert_ok(ql_ga_tell(ga, list[i].id, &(double){generation}));
        }
    }
    assert_int_equal(again, SIZE);
    ql_ga_free(ga);
}

static void what_does_not_suit_is_refused_with_the_reason(void **state) {
    (void)state;
    static const char *const both[][3] = {
        {REALS(2), "population: 3", "needs a population of at least 4"},
        {REALS(2) "fitness: {objectives: {a: minimize, b: minimize}}\n", "population: 8",
         "use method: nsga2"},
        {"parameters: {x: {real: [0, 1]}, c: {choice: [a, b]}}\n", "population: 8", "\"c\" holds choices"},
        {"parameters: {tour: {permutation: 5}}\n", "population: 8", "\"tour\" holds"},
        {"parameters: {mask: {bits: 5}}\n", "population: 8", "\"mask\" holds bits"},
        {"parameters: {x: {real: [0, 1], encoding: 'gray:8'}}\n", "population: 8", "remove its encoding"},
        {"parameters: {x: {real: [1, 1]}}\n", "population: 8", "nothing to search"},
        {REALS(2), "crossover: blend", "crossover tunes the genetic algorithm"},
        {REALS(2), "elites: 2", "elites tunes the genetic algorithm"},
    };
    ql_ga *ga;
    for (size_t i = 0; i < 2 * sizeof both / sizeof *both; i++) {
        char search[64];
        snprintf(search, sizeof search, "%s, %s", both[i / 2][1], searches[i % 2]);
        assert_fails(try_search(both[i / 2][0], search, &ga), QL_INVALID, both[i / 2][2]);
    }
    assert_fails(try_search(REALS(2), "method: cmaes, model: steady-state", &ga), QL_INVALID,
                 "whole generations");
    assert_fails(try_search(REALS(1001), "method: cmaes, covariance: full", &ga), QL_INVALID,
                 "limited to 1000");
    assert_fails(try_search(REALS(2), "method: de, step_size: 0.1", &ga), QL_INVALID, "step_size");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cmaes_crosses_rosenbrocks_valley_in_time),
        cmocka_unit_test(ranges_of_any_scale_are_searched_alike),
        cmocka_unit_test(a_corner_is_reached_from_inside),
        cmocka_unit_test(integers_stay_whole_and_reach_their_ends),
        cmocka_unit_test(an_optimum_on_a_constraint_is_found),
        cmocka_unit_test(failures_do_not_lead_the_search_astray),
        cmocka_unit_test(restarts_leave_a_local_optimum),
        cmocka_unit_test(the_population_doubles_as_often_as_it_may),
        cmocka_unit_test(many_values_get_a_separable_distribution),
        scratch_test(a_start_guides_cmaes),
        cmocka_unit_test(cmaes_averages_noise_out),
        cmocka_unit_test(under_noise_every_member_is_scored_again),
        cmocka_unit_test(what_does_not_suit_is_refused_with_the_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
