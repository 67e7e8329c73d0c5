/* Residuals by ask and tell, and from a callback. */
#include "ask_tell/ga.h"
#include "asking.h"
#include "support/property.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define FITTED REALS(2) "fitness: {residuals: 3}\n"

static void miss(const ql_candidate *candidate, size_t gene_count, double *values) {
    (void)gene_count;
    memcpy(values, (double[]){candidate->x[0] - 1, candidate->x[1], 2}, 3 * sizeof *values);
}

static const ql_method_type *watched;
static size_t observed;

static ql_status observe(void *state, const ql_recipe *recipes, const ql_scored *trials, size_t count) {
    for (size_t i = 0; i < count; i++, observed++) {
        double expected[3];
        miss(&(ql_candidate){.x = (const double *)trials[i].genome->data}, 2, expected);
        assert_non_null(trials[i].residuals);
        assert_memory_equal(trials[i].residuals->data, expected, sizeof expected);
    }
    return watched->observe(state, recipes, trials, count);
}

static void watch_search(const char *search) {
    ql_ga *ga =
        open_search("parameters: {x: {integer: [0, 2], count: 2}}\nfitness: {residuals: 3}\n", search);
    observed = 0;
    ql_method_type watching = *(watched = ga->job->method->type);
    watching.observe = observe;
    ga->job->method->type = &watching;
    ql_study_free(ga->study);
    ql_study_settings settings = {ga->job->problem, ga->job->method, ga->job->stop, .node_count = 1};
    assert_ok(ql_study_new(&settings, &ga->study));
    drive(ga, miss, 6);
    ql_ga_free(ga);
}

static void the_method_observes_residuals_also_from_the_cache(void **state) {
    (void)state;
    watch_search("method: ga, population: 16");
    assert_true(observed >= 16); /* of nine points */
    watch_search("method: random, parallel: 1");
    assert_true(observed >= 6);
}

static void a_saved_search_keeps_its_residuals(void **state) {
    (void)state;
    ql_ga *ga = open_search(FITTED, "method: ga, population: 8"), *restored;
    assert_int_equal(ql_ga_value_count(ga), 3);
    drive(ga, miss, 8);
    assert_ok(ql_ga_add(ga, "{x: [1, 0]}", (double[]){0, 0, 2}));
    assert_true(only_best(ga).values[0] == 4);
    void *bytes;
    size_t size;
    assert_ok(ql_ga_save(ga, &bytes, &size));
    assert_ok(ql_ga_restore(bytes, size, &restored));
    ql_study_facts facts = ql_study_look(restored->study);
    assert_int_equal(facts.fitted_count, 9);
    assert_memory_equal(facts.fitted[8].residuals->data, ((double[]){0, 0, 2}), 3 * sizeof(double));
    free(bytes);
    ql_ga_free(restored);
    ql_ga_free(ga);
}

enum { TIMES = 12 };

static int decay(const double *x, size_t count, uint32_t seed, double *values, void *data) {
    (void)count, (void)seed;
    for (int t = 0; t < TIMES; t++)
        values[t] = x[0] * exp(-x[1] * t) - ((const double *)data)[t];
    return 0;
}

static void standard_errors_are_those_of_the_exact_jacobian(dice *rolls) {
    double data[TIMES], height = 1 + 8 * roll_share(rolls), rate = 0.05 + 0.4 * roll_share(rolls);
    for (int t = 0; t < TIMES; t++)
        data[t] = height * exp(-rate * t) + 0.1 * (roll_share(rolls) - 0.5);
    ql_job *job;
    ql_result *result;
    assert_ok(
        ql_job_parse("decay",
                     "parameters: {a: {real: [0, 20]}, k: {real: [0.001, 10], scale: log}}\n"
                     "fitness: {residuals: 12}\nsearch: {seed: 1, method: cmaes}\nstop: {evaluations: 500}",
                     &job));
    assert_ok(ql_job_set_fitness(job, decay, data));
    assert_ok(ql_job_run(job, NULL, &result));
    double a = ql_result_number(result, "best.params.a"), k = ql_result_number(result, "best.params.k");
    double aa = 0, ak = 0, kk = 0;
    for (int t = 0; t < TIMES; t++) {
        double by_a = exp(-k * t), by_k = -a * t * by_a;
        aa += by_a * by_a;
        ak += by_a * by_k;
        kk += by_k * by_k;
    }
    double scale = ql_result_number(result, "best.values.fitness") / (TIMES - 2) / (aa * kk - ak * ak);
    assert_true(fabs(ql_result_number(result, "fit.standard_errors.a") / sqrt(scale * kk) - 1) < 2e-3);
    assert_true(fabs(ql_result_number(result, "fit.standard_errors.k") / sqrt(scale * aa) - 1) < 2e-3);
    ql_result_free(result);
    ql_job_free(job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_method_observes_residuals_also_from_the_cache),
        cmocka_unit_test(a_saved_search_keeps_its_residuals),
        property_test(standard_errors_are_those_of_the_exact_jacobian, 8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
