/* Method auto through ask and tell. The budgets are about twice what it needs, and far below what the
 * population methods do. */
#include "asking.h"

#include "support/property.h"

#include <math.h>
#include <quadlink/internal/simd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPENSIVE "fitness: {expensive: true}\n"

static double square(double x) {
    return x * x;
}

static ql_ga *search(const char *job, int parallel, scorer *score, uint64_t evaluations) {
    char keys[64];
    snprintf(keys, sizeof keys, "method: auto, parallel: %d", parallel);
    ql_ga *ga = open_search(job, keys);
    drive(ga, score, evaluations);
    return ga;
}

static void assert_reaches(const char *job, int parallel, scorer *score, uint64_t evaluations, double goal) {
    ql_ga *ga = search(job, parallel, score, evaluations);
    ql_candidate best = only_best(ga);
    if (!best.feasible || !(best.values[0] <= goal))
        fail_msg("the best is %.10g%s, and the goal %.10g", best.values[0],
                 best.feasible ? "" : " and infeasible", goal);
    ql_ga_free(ga);
}

/* ---- What it finds ---- */

/* Its axes are slanted, and their curvatures a million times apart. */
static void narrow_bowl(const ql_candidate *candidate, size_t gene_count, double *values) {
    double sum = 0, weight = 1;
    for (size_t i = 0; i < gene_count; i++, weight *= 100) {
        sum += candidate->x[i] - 1.5 + (double)i;
        values[0] += weight * sum * sum;
    }
}

static void smooth_functions_take_few_evaluations(void **state) {
    (void)state;
    assert_reaches(REALS(4) EXPENSIVE, 1, narrow_bowl, 80, 1e-10);
    assert_reaches(REALS(4) EXPENSIVE, 8, narrow_bowl, 160, 1e-10);
    assert_reaches(REALS(4) EXPENSIVE, 64, narrow_bowl, 700, 1e-10);
    assert_reaches(REALS(1) EXPENSIVE, 1, narrow_bowl, 20, 1e-10);
    assert_reaches(REALS(3) EXPENSIVE, 1, rosenbrock, 250, 1e-8);
}

static void cone(const ql_candidate *candidate, size_t gene_count, double *values) {
    for (size_t i = 0; i < gene_count; i++)
        values[0] += square((double)(i + 1) * (candidate->x[i] - 1.3));
    values[0] = 7 + sqrt(values[0]);
}

static void a_distance_is_as_easy_as_its_square(void **state) {
    (void)state;
    assert_reaches(REALS(4) EXPENSIVE, 1, cone, 110, 7 + 1e-6);
}

static void hill(const ql_candidate *candidate, size_t gene_count, double *values) {
    (void)gene_count;
    values[0] = candidate->x[0] - candidate->x[1] - square(log(candidate->x[2] / 0.003));
}

static void an_answer_on_a_bound_is_exactly_there(void **state) {
    (void)state;
    ql_ga *ga = search("parameters: {x: {real: [0.1, 0.7], count: 2}, y: {real: [1e-6, 1], scale: log}, z: "
                       "{real: [2, 2]}}\nfitness: {expensive: true, objectives: {height: maximize}}\n",
                       1, hill, 50);
    const double *x = only_best(ga).x;
    assert_true(x[0] == 0.7 && x[1] == 0.1 && fabs(x[2] - 0.003) < 1e-7 && x[3] == 2);
    ql_ga_free(ga);
}

/* The least is -sqrt(2), where two curved constraints meet. Their units are far apart. */
static void lens(const ql_candidate *candidate, size_t gene_count, double *values) {
    (void)gene_count;
    const double *x = candidate->x;
    values[0] = x[1] + square(x[2] - 1);
    values[1] = 1e7 * (square(x[0] - 3) + square(x[1]) - 3);
    values[2] = 1e-5 * (square(x[0] - 1) + square(x[1]) - 3);
}

static void constraints_are_met_whatever_their_units(void **state) {
    (void)state;
    assert_reaches(REALS(3) "fitness: {expensive: true, constraints: [a, b]}\n", 1, lens, 80, 1e-5 - M_SQRT2);
}

static void cantilever(const ql_candidate *candidate, size_t gene_count, double *values) {
    static const double loads[] = {19, 7, 1};
    (void)gene_count;
    values[1] = -1;
    for (size_t i = 0; i < sizeof loads / sizeof *loads; i++) {
        values[0] += candidate->x[i];
        values[1] += loads[i] / pow(candidate->x[i], 3);
    }
}

static void a_constraint_may_soar_at_a_bound(void **state) {
    (void)state;
    double least = pow(pow(19, 0.25) + pow(7, 0.25) + 1, 4.0 / 3);
    assert_reaches(
        "parameters: {x: {real: [0.01, 100], count: 3}}\nfitness: {expensive: true, constraints: [sag]}\n", 1,
        cantilever, 80, 1.001 * least);
}

static void bowl_beside_failures(const ql_candidate *candidate, size_t gene_count, double *values) {
    (void)gene_count;
    const double *x = candidate->x;
    values[0] = x[0] + x[1] < 1 ? NAN : square(x[0] - 2) + 5 * square(x[1] + 0.5) + square(x[2]);
}

static void failures_may_include_the_middle(void **state) {
    (void)state;
    assert_reaches(REALS(3) EXPENSIVE, 1, bowl_beside_failures, 80, 1e-8);
}

#define MIXED                                                                                                \
    "parameters: {kind: {choice: [a, b, c]}, n: {integer: [1, 40]}, on: {boolean: true}, x: {real: [0, "     \
    "9]}, y: {real: [0, 9], when: kind == \"c\"}}\n"

static void branches(const ql_candidate *candidate, size_t gene_count, double *values) {
    (void)gene_count;
    const double *x = candidate->x;
    values[0] = square(x[1] - 31) / 50 + (1 - x[2]) + square(x[3] - 2 - x[0]) +
                (x[0] == 2 ? square(x[4] - 7) : 1 + x[0]);
}

static void the_best_branch_is_found_though_it_begins_as_the_worst(void **state) {
    (void)state;
    assert_reaches(MIXED EXPENSIVE, 1, branches, 200, 1e-8);
}

static void two_bowls(const ql_candidate *candidate, size_t gene_count, double *values) {
    for (size_t i = 0; i < gene_count; i++) {
        values[0] += square(candidate->x[i] - 1);
        values[1] += square(candidate->x[i] - 3);
    }
}

/* On the true front the roots of the two values add up to the distance between the bowls. */
static void a_front_is_close_and_wide(void **state) {
    (void)state;
    ql_ga *ga = search(REALS(2) "fitness: {expensive: true, objectives: {a: minimize, b: minimize}}\n", 4,
                       two_bowls, 60);
    const ql_candidate *front;
    size_t count, close = 0;
    assert_ok(ql_ga_best(ga, &front, &count));
    for (size_t i = 0; i < count; i++)
        close += sqrt(front[i].values[0]) + sqrt(front[i].values[1]) < 1.02 * sqrt(8);
    assert_true(close >= 20 && front[0].values[0] < 0.1 && front[count - 1].values[1] < 0.1);
    ql_ga_free(ga);
}

/* The front has a piece at each of the dips, near 0.17, 0.5 and 0.83. */
static void dips(const ql_candidate *candidate, size_t gene_count, double *values) {
    (void)gene_count;
    values[0] = candidate->x[0];
    values[1] = 9 * candidate->x[1] - candidate->x[0] * (2 - cos(6 * M_PI * candidate->x[0]));
}

static void every_piece_of_a_front_is_found(void **state) {
    (void)state;
    ql_ga *ga =
        search("parameters: {x: {real: [0, 1], count: 2}}\nfitness: {expensive: true, objectives: {a: "
               "minimize, b: minimize}}\n",
               4, dips, 100);
    const ql_candidate *front;
    size_t count;
    bool found[3] = {false};
    assert_ok(ql_ga_best(ga, &front, &count));
    for (size_t i = 0; i < count; i++)
        for (int piece = 0; piece < 3; piece++)
            found[piece] |= fabs(front[i].x[0] - (piece + 0.5) / 3) < 0.04 && front[i].x[1] < 0.01;
    assert_true(found[0] && found[1] && found[2]);
    ql_ga_free(ga);
}

static void decay(const ql_candidate *candidate, size_t gene_count, double *values) {
    (void)gene_count;
    for (size_t t = 0; t < 4; t++)
        values[t] = candidate->x[0] * exp(-candidate->x[1] * (double)t) + candidate->x[2] -
                    3 * exp(-0.7 * (double)t) - 1;
}

static void residuals_are_modelled_one_by_one(void **state) {
    (void)state;
    assert_reaches("parameters: {x: {real: [0, 5], count: 3}}\nfitness: {residuals: 4}\n", 1, decay, 50,
                   1e-16);
}

static void a_small_space_is_tried_once_and_whole(void **state) {
    (void)state;
    ql_ga *ga = open_search("parameters: {n: {integer: [0, 4], count: 2}, c: {choice: [a, b]}}\n" EXPENSIVE,
                            "method: auto");
    while (!ql_ga_stopped(ga)) {
        const ql_candidate *candidates;
        size_t count;
        assert_ok(ql_ga_ask_for(ga, 1, &candidates, &count));
        if (count > 0)
            assert_ok(ql_ga_tell(ga, candidates->id, candidates->x));
    }
    assert_string_equal(ql_ga_stopped(ga), "exhausted");
    assert_int_equal(ql_ga_evaluations(ga), 50);
    ql_ga_free(ga);
}

static void the_budget_and_the_space_decide_between_models_and_populations(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {REALS(3) EXPENSIVE, "", "models"},
        {REALS(3) EXPENSIVE "stop: {evaluations: 20000}\n", "", "models"},
        {REALS(3) EXPENSIVE "stop: {evaluations: 20001}\n", "", "populations"},
        {REALS(3) EXPENSIVE "stop: {evaluations: 20001}\n", ", strategy: models", "models"},
        {REALS(3) "stop: {evaluations: 300}\n", "", "models"},
        {REALS(3), "", "populations"},
        {REALS(3), ", parallel: 2", "models"},
        {REALS(3) "stop: {evaluations: 20001}\n", ", parallel: 2", "populations"},
        {REALS(3), ", model: steady-state", "populations"},
        {REALS(101) EXPENSIVE, "", "populations"},
        {"parameters: {tour: {permutation: 9}}\n" EXPENSIVE, "", "populations"}};
    ql_ga *ga;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char keys[64];
        snprintf(keys, sizeof keys, "method: auto%s", cases[i][1]);
        ga = open_search(cases[i][0], keys);
        assert_string_equal(ql_ga_get(ga, "search.strategy"), cases[i][2]);
        drive(ga, rosenbrock, 20);
        ql_ga_free(ga);
    }
    assert_int_equal(try_search(REALS(101), "method: auto, strategy: models", &ga), QL_INVALID);
    assert_contains(ql_error_text(), "from 1 to 100");
    assert_int_equal(try_search(REALS(3), "method: de, strategy: models", &ga), QL_INVALID);
    assert_contains(ql_error_text(), "only for method auto");
}

/* ---- Repeating it ---- */

enum { TRIALS = 70, MOST_OUT = 8 };

/* Values as a careless program might give: flat, huge, tiny, failing or rugged. */
static void score_roughly(int kind, const ql_candidate *candidate, size_t gene_count, double *values) {
    double sum = 0;
    for (size_t i = 0; i < gene_count; i++)
        sum += isnan(candidate->x[i]) ? 1 : square(candidate->x[i] - 1 - (double)i);
    const double kinds[] = {sum,
                            3,
                            floor(sum / 9),
                            sum * 1e300,
                            sum * 1e-300,
                            sum > 25 ? 1e20 : sum,
                            (int)sum % 3 ? sum : NAN,
                            sum + 9 * sin(sum * 1e3)};
    values[0] = kinds[kind];
    values[1] = kind == 1 ? 1 : 2.5 - candidate->x[1];
}

/* With dice it tells the trials in any order, and now and then goes on from a saved copy, on another
 * instruction set. */
static void trace_search(const char *job, const char *keys, int kind, dice *rolls, double *trace) {
    ql_ga *ga = open_search(job, keys);
    static ql_candidate out[MOST_OUT];
    size_t out_count = 0;
    while (ql_ga_evaluations(ga) < TRIALS) {
        const ql_candidate *asked;
        size_t count;
        assert_ok(ql_ga_ask_for(ga, rolls ? (size_t)roll_between(rolls, 1, MOST_OUT) : 1, &asked, &count));
        assert_in_range(out_count + count, 1, MOST_OUT);
        for (size_t i = 0; i < count; i++)
            out[out_count++] = asked[i];
        ql_candidate *told = &out[rolls ? roll_between(rolls, 0, (int)out_count - 1) : 0];
        double values[2];
        score_roughly(kind, told, ql_ga_gene_count(ga), values);
        if (told->id < TRIALS)
            trace[told->id] = told->x[1] + told->x[3];
        assert_ok(ql_ga_tell(ga, told->id, values));
        *told = out[--out_count];
        if (!rolls || !roll_one_in(rolls, 30))
            continue;
        void *bytes;
        assert_ok(ql_ga_save(ga, &bytes, &count));
        ql_ga_free(ga);
        ql_simd_force((ql_simd)roll_between(rolls, 0, QL_SIMD_LEVELS - 1));
        assert_ok(ql_ga_restore(bytes, count, &ga));
        free(bytes);
        out_count = 0;
    }
    ql_ga_free(ga);
}

static void the_trials_depend_only_on_the_seed_and_parallel(dice *rolls) {
    static const char *const spaces[] = {
        REALS(4), MIXED, "parameters: {n: {integer: [0, 9], count: 2}, x: {real: [0, 9], count: 2}}\n"};
    static const char *const fitnesses[] = {"", ", noisy: true", ", constraints: [c]",
                                            ", objectives: {a: minimize, b: maximize}"};
    char job[400], keys[80];
    const char *space = roll_among(rolls, spaces);
    snprintf(job, sizeof job, "%sfitness: {expensive: true%s}\n", space, roll_among(rolls, fitnesses));
    int seed = roll_between(rolls, 0, 9999), kind = roll_between(rolls, 0, 7);
    snprintf(keys, sizeof keys, "method: auto, seed: %d, parallel: %d", seed, roll_size(rolls, 1, MOST_OUT));
    double traces[2][TRIALS] = {{0}};
    trace_search(job, keys, kind, NULL, traces[0]);
    trace_search(job, keys, kind, rolls, traces[1]);
    assert_memory_equal(traces[0], traces[1], (TRIALS - 2 * MOST_OUT) * sizeof(double));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(smooth_functions_take_few_evaluations),
        cmocka_unit_test(a_distance_is_as_easy_as_its_square),
        cmocka_unit_test(a_constraint_may_soar_at_a_bound),
        cmocka_unit_test(every_piece_of_a_front_is_found),
        cmocka_unit_test(an_answer_on_a_bound_is_exactly_there),
        cmocka_unit_test(constraints_are_met_whatever_their_units),
        cmocka_unit_test(failures_may_include_the_middle),
        cmocka_unit_test(the_best_branch_is_found_though_it_begins_as_the_worst),
        cmocka_unit_test(a_front_is_close_and_wide),
        cmocka_unit_test(residuals_are_modelled_one_by_one),
        cmocka_unit_test(a_small_space_is_tried_once_and_whole),
        cmocka_unit_test(the_budget_and_the_space_decide_between_models_and_populations),
        property_test(the_trials_depend_only_on_the_seed_and_parallel, 24),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
