/* Each parameter's importance, from samples of functions whose shares are known. */
#include "ask_tell/ga.h"
#include "asking.h"
#include "support/property.h"

#include <quadlink/internal/importance.h>
#include <stdio.h>

#define UNIT "{real: [0, 1]}"
#define THREE "a: " UNIT ", b: " UNIT ", c: " UNIT

enum { MOST_GENES = 4100, MOST_PARAMETERS = 8 };

typedef double function(const double *x);

typedef struct {
    const char *parameters, *fitness;
    function *score; /* NAN is a failure */
    size_t trials;
    uint64_t seed;
    bool backwards;
    double shares[MOST_PARAMETERS];
} experiment;

static void measure(experiment *self) {
    static double genes[MOST_GENES];
    char job[1024];
    snprintf(job, sizeof job, "parameters: {%s}\n%s", self->parameters, self->fitness ? self->fitness : "");
    ql_ga *ga = open_search(job, "method: ga");
    const ql_problem *problem = ga->job->problem;
    ql_sample sample = {.capacity = ql_sample_capacity(problem)}, loaded = sample;
    ql_blob *genome = ql_blob_new(problem->genome_size);
    for (size_t i = 0; i < self->trials; i++) {
        uint64_t id = self->backwards ? self->trials - 1 - i : i;
        ql_random random;
        ql_random_start(&random, self->seed, 0, id, QL_RANDOM_MAKE);
        ql_space_draw(problem->space, &random, genome->data);
        double value = self->score(ql_space_genes(problem->space, genome->data, genes));
        ql_scored trial = {.id = id, .genome = genome, .values = &value, .failed = isnan(value)};
        assert_ok(ql_sample_offer(&sample, problem, &trial, 1));
    }
    assert_true(sample.trials.count <= sample.capacity);
    ql_writer out = {0};
    ql_sample_save(&sample, problem, &out);
    ql_reader in = ql_reader_of(out.data, out.size);
    assert_ok(ql_sample_load(&loaded, problem, &in));
    assert_false(in.failed);
    assert_ok(ql_importance_measure(problem, self->backwards ? &loaded : &sample, 0, self->shares));
    ql_writer_free(&out);
    ql_sample_clear(&sample);
    ql_sample_clear(&loaded);
    ql_blob_release(genome);
    ql_ga_free(ga);
}

/* The effects need not add up to 1. */
static void expect(experiment self, double tolerance, double a, double b, double c) {
    measure(&self);
    double effects[] = {a, b, c}, sum = a + b + c > 0 ? a + b + c : 1;
    for (size_t i = 0; i < 3; i++)
        if (!(fabs(self.shares[i] - effects[i] / sum) <= tolerance))
            fail_msg("%s: share %zu is %g, not %g", self.parameters, i, self.shares[i], effects[i] / sum);
}

static experiment trying(const char *parameters, function *score, size_t trials) {
    return (experiment){.parameters = parameters, .score = score, .trials = trials};
}

static double ishigami(const double *x) {
    double a = M_PI * (2 * x[0] - 1), b = M_PI * (2 * x[1] - 1), c = M_PI * (2 * x[2] - 1);
    return sin(a) * (1 + 0.1 * pow(c, 4)) + 7 * sin(b) * sin(b);
}

static double plane(const double *x) {
    return x[0] + 2 * x[1];
}

static void an_interaction_counts_for_both_parameters(void **state) {
    (void)state;
    expect(trying(THREE, ishigami, 200), 0.03, 0.5576, 0.4424, 0.2437);
    expect(trying(THREE, plane, 20), 0.01, 1, 4, 0);
}

static double scaled(const double *x) {
    return log10(x[0]) + x[1] + (x[2] == 1 ? 3 : 0);
}

static double switched(const double *x) {
    return (x[0] != 0 ? 2 * x[1] - 1 : 0) + x[2];
}

static double listed(const double *x) {
    return x[0] + x[1] + x[2] + 2 * x[3] + x[5];
}

static double touring(const double *x) {
    double length = 0;
    for (size_t i = 0; i < 19; i++)
        length += fabs(x[i] - x[i + 1]);
    return length;
}

static double last_of_many(const double *x) {
    return x[1000];
}

static void each_type_is_measured_on_its_own_scale(void **state) {
    (void)state;
    expect(
        trying("a: {real: [1, 1e6], scale: log}, b: {integer: [1, 4]}, c: {choice: [u, v, w]}", scaled, 60),
        0.01, 3, 1.25, 2);
    expect(trying("a: {boolean: true}, b: {real: [0, 1], when: a}, c: " UNIT, switched, 60), 0.02, 1, 2, 1);
    expect(trying("a: {real: [0, 1], count: 3}, b: {bits: 2}, c: {real: [0, 1], encoding: 'gray:12'}", listed,
                  60),
           0.01, 3, 12, 1);
    expect(trying("a: {permutation: 20}, b: " UNIT ", c: {integer: [2, 2]}", touring, 100), 0.1, 1, 0, 0);
    expect(trying("a: {real: [0, 1], count: 1000}, b: " UNIT ", c: {sequence: ACGT, length: [5, 40]}",
                  last_of_many, 60),
           0.02, 0, 1, 0);
}

static double penalised(const double *x) {
    return x[2] > 0.7 ? 1e9 : x[2] < 0.1 ? NAN : plane(x);
}

static double huge(const double *x) {
    return 5e307 * plane(x);
}

static double noise(const double *x) {
    return fmod(1e7 * (x[0] + x[1] + x[2]), 1);
}

static double noisy_plane(const double *x) {
    return plane(x) + noise(x);
}

static double constant(const double *x) {
    (void)x;
    return 0.1;
}

static void penalties_failures_and_noise_are_seen_through(void **state) {
    (void)state;
    expect(trying(THREE, penalised, 60), 0.01, 1, 4, 0);
    expect(trying(THREE, huge, 30), 0.01, 1, 4, 0);
    experiment noisy = trying(THREE, noisy_plane, 100);
    noisy.fitness = "fitness: {noisy: true}\n";
    expect(noisy, 0.1, 1, 4, 0);
    noisy.score = noise;
    expect(noisy, 0, 0, 0, 0);
}

static void too_little_gives_no_shares(void **state) {
    (void)state;
    expect(trying(THREE, plane, 10), 0, 0, 0, 0);
    expect(trying(THREE, constant, 50), 0, 0, 0, 0);
}

static double weights[3];

static double bowl(const double *x) {
    return weights[0] * x[0] * x[0] + weights[1] * x[1] * x[1] + weights[2] * x[2] * x[2];
}

static void shares_follow_the_weights_in_any_order_of_arrival(dice *rolls) {
    for (size_t i = 0; i < 3; i++)
        weights[i] = roll_between(rolls, i == 0, 4);
    experiment forwards = trying(THREE, bowl, (size_t)roll_size(rolls, 25, 3000));
    forwards.seed = roll(rolls);
    experiment backwards = forwards;
    backwards.backwards = true;
    measure(&forwards);
    measure(&backwards);
    assert_memory_equal(forwards.shares, backwards.shares, sizeof forwards.shares);
    double sum = weights[0] * weights[0] + weights[1] * weights[1] + weights[2] * weights[2];
    for (size_t i = 0; i < 3; i++)
        assert_true(fabs(forwards.shares[i] - weights[i] * weights[i] / sum) < 0.01);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_interaction_counts_for_both_parameters),
        cmocka_unit_test(each_type_is_measured_on_its_own_scale),
        cmocka_unit_test(penalties_failures_and_noise_are_seen_through),
        cmocka_unit_test(too_little_gives_no_shares),
        property_test(shares_follow_the_weights_in_any_order_of_arrival, 12),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
