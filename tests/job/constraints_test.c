/* Written constraints, by ask and tell. */
#include "asking.h"
#include "support/property.h"

#include <math.h>
#include <stdio.h>

#define MIXED                                                                                                \
    "parameters: {x: {real: [0, 1], count: 4}, n: {integer: [0, 50], count: 2}, kind: {choice: [oak, "       \
    "ash]}}\n"

static ql_status try_constraints(const char *constraints, const char *search, ql_ga **ga) {
    char job[1024];
    snprintf(job, sizeof job, MIXED "fitness: {constraints: [%s]}\n", constraints);
    return try_search(job, search, ga);
}

static void mistakes_are_refused_with_their_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"gain > 80", "write A <= B, A >= B"},
        {"gain == 80", "an equality needs a tolerance"},
        {"gain == 80 +- -1", "a number of at least 0"},
        {"gain == 80 +- slack", "a number of at least 0"},
        {"gain <= 80 +- 1", "only == takes a tolerance"},
        {"1 <= gain <= 2", "write a range as two constraints"},
        {"1 <= 2", "names no parameter and no result"},
        {"x <= 1", "a list of 4"},
        {"stress, stress", "two objectives or constraints are named"},
        {"sum(x) >= 5", "no candidate was found that meets sum(x) >= 5: at the nearest, sum(x) is 4;"},
        {"2 * sum(n) == 7 +- 0", "no candidate was found"},
        {"sum(x) >= 3, max(x, 0) <= 0.5", "and the other constraints on parameters"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ql_ga *ga = NULL;
        assert_fails(try_constraints(cases[i][0], "", &ga), QL_INVALID, cases[i][1]);
    }
    ql_job *job = NULL;
    assert_fails(ql_job_parse("job", "a: [x[0] >= 1]", &job), QL_INVALID, "must be in quotes");
    assert_fails(ql_job_parse("job", "a: [x[0] <= 1]", &job), QL_INVALID, "must be in quotes");
}

/* The values are the objective, gain, stress and leak. */
static void violations_count_as_shares_of_their_limits(void **state) {
    (void)state;
    ql_ga *ga;
    assert_ok(try_constraints("gain >= 8000, stress, 1e-6 >= leak, gain == 8000 +- 5000", "", &ga));
    assert_int_equal(ql_ga_value_count(ga), 4);
    static const char point[] = "{x: [0, 0, 0, 0], n: [1, 1], kind: oak}";
    assert_ok(ql_ga_add(ga, point, (double[]){1, 9000, -1, 2e-6}));
    assert_ok(ql_ga_add(ga, point, (double[]){2, 7200, -1, 1e-6}));
    ql_candidate best = only_best(ga);
    assert_false(best.feasible);
    assert_memory_equal(best.values, ((double[]){2, 7200, -1, 1e-6}), 4 * sizeof(double));
    assert_ok(ql_ga_add(ga, point, (double[]){3, 13001, -1, 0}));
    assert_false(only_best(ga).feasible);
    assert_ok(ql_ga_add(ga, point, (double[]){4, 13000, 0, 0}));
    assert_true(only_best(ga).feasible && only_best(ga).values[0] == 4);
    ql_ga_free(ga);
}

static void a_guess_must_meet_the_known_constraints(void **state) {
    (void)state;
    ql_ga *ga;
    assert_ok(try_constraints("sum(n) <= 10", "", &ga));
    assert_fails(ql_ga_add(ga, "{x: [0, 0, 0, 0], n: [6, 5], kind: oak}", NULL), QL_INVALID,
                 "breaks the constraint sum(n) <= 10, since sum(n) is 11");
    ql_ga_free(ga);
}

static void no_candidate_breaks_a_known_constraint(dice *rolls) {
    static const char *const searches[] = {"method: ga", "method: ga, model: steady-state"};
    int total = roll_between(rolls, 0, 100);
    double least = 0.15 * roll_share(rolls);
    char constraints[512], search[128];
    snprintf(
        constraints, sizeof constraints,
        "sum(x) == 1 +- 1e-12, sum(n) == %d +- 0, 'x[0] * x[1] >= %.17g', 'x[2] >= (kind == \"ash\") / 10'",
        total, least);
    snprintf(search, sizeof search, "%s, seed: %d", roll_among(rolls, searches),
             roll_between(rolls, 0, 9999));
    ql_ga *ga;
    assert_ok(try_constraints(constraints, search, &ga));
    int changes = 0;
    double last = 0;
    for (int i = 0; i < 100; i++) {
        const ql_candidate *asked;
        size_t count;
        assert_ok(ql_ga_ask_for(ga, 1, &asked, &count));
        const double *x = asked->x;
        assert_true(fabs(x[0] + x[1] + x[2] + x[3] - 1) <= 1e-12 && x[4] + x[5] == total);
        assert_true(x[0] * x[1] >= least && x[2] >= x[6] / 10);
        changes += x[0] != last;
        last = x[0];
        assert_ok(ql_ga_tell(ga, asked->id, &(double){roll_share(rolls)}));
    }
    assert_true(changes > 80);
    ql_ga_free(ga);
}

static void a_constraint_applies_where_its_parameters_do(void **state) {
    (void)state;
    ql_ga *ga = open_search("parameters: {on: {boolean: true}, cap: {values: [0.5, 2, 8]},\n"
                            "             gap: {real: [0, 9], step: 0.25, when: on}}\n"
                            "fitness: {constraints: [gap * cap == 4 +- 0]}\n",
                            "method: ga, population: 64");
    const ql_candidate *asked;
    size_t count, present = 0;
    assert_ok(ql_ga_ask(ga, &asked, &count));
    for (size_t i = 0; i < count; i++) {
        present += asked[i].x[0] == 1;
        assert_true(asked[i].x[0] == 1 ? asked[i].x[1] * asked[i].x[2] == 4 : isnan(asked[i].x[2]));
    }
    assert_in_range(present, 16, 48);
    ql_ga_free(ga);
}

static void square_length(const ql_candidate *candidate, size_t gene_count, double *values) {
    for (size_t i = 0; i < gene_count; i++)
        values[0] += candidate->x[i] * candidate->x[i];
}

static void every_method_finds_the_optimum_on_an_equality(void **state) {
    (void)state;
    static const char *const methods[] = {"method: ga", "method: cmaes", "method: de"};
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        ql_ga *ga = open_search(REALS(4) "fitness: {constraints: [sum(x) == 2 +- 1e-9, 'x[0] >= 0.8']}\n",
                                methods[i]);
        drive(ga, square_length, 5000);
        assert_true(fabs(only_best(ga).values[0] - (0.64 + 3 * 0.16)) < 1e-3);
        ql_ga_free(ga);
    }
}

static void a_search_is_exhausted_by_the_points_that_are_allowed(void **state) {
    (void)state;
    ql_ga *ga = open_search("parameters: {n: {integer: [0, 9], count: 3}}\n"
                            "fitness: {expensive: true, constraints: [sum(n) == 5 +- 0]}\n",
                            "method: ga");
    int asked_for = 0;
    while (!ql_ga_stopped(ga)) {
        const ql_candidate *asked;
        size_t count;
        assert_ok(ql_ga_ask_for(ga, 1, &asked, &count));
        asked_for += (int)count;
        if (count > 0)
            assert_ok(ql_ga_tell(ga, asked->id, asked->x));
    }
    assert_int_equal(asked_for, 21);
    ql_ga_free(ga);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_refused_with_their_cause),
        cmocka_unit_test(violations_count_as_shares_of_their_limits),
        cmocka_unit_test(a_guess_must_meet_the_known_constraints),
        property_test(no_candidate_breaks_a_known_constraint, 20),
        cmocka_unit_test(a_constraint_applies_where_its_parameters_do),
        cmocka_unit_test(every_method_finds_the_optimum_on_an_equality),
        cmocka_unit_test(a_search_is_exhausted_by_the_points_that_are_allowed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
