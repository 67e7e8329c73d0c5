#include "trial.h"

#include "operators/sites.h"

#include <math.h>
#include <quadlink/internal/simd.h>
#include <stdio.h>

static const char *const crossovers[] = {"none",     "uniform", "one-point", "two-point",
                                         "midpoint", "blend",   "sbx"};
static const char *const mutations[] = {"log-uniform", "gaussian", "polynomial", "reset"};

static void no_operator_leaves_the_range(void **state) {
    (void)state;
    for (size_t pair = 0; pair < 28; pair++) {
        char search[200];
        snprintf(search, sizeof search,
                 "population: 16, tournament_size: 1, crossover: %s, mutation: %s, mutation_rate: 0.3, "
                 "mutation_scale: 1",
                 crossovers[pair % 7], mutations[pair / 7]);
        trial run;
        assert_ok(trial_start(
            &run, "x: {real: [0.0001, 4], count: 3}, y: {real: [0.0001, 4], scale: log, count: 3}",
            "builtin: sphere", search, 1));
        for (int generation = 0; generation < 30; generation++) {
            trial_run(&run, 1);
            const ql_scored *members;
            size_t count = run.method->type->members(run.state, &members);
            for (size_t i = 0; i < count * 6; i++) {
                double gene = ((const double *)members[i / 6].genome->data)[i % 6];
                assert_true(gene >= 0.0001 && gene <= 4);
            }
        }
        trial_end(&run);
    }
}

enum { MIXED_GENES = 113 };

/* Crosses a parent of zeros with one of ones, over parameters of several kinds and awkward lengths. */
static void check_splices(const char *search, int least_cuts, int most_cuts) {
    trial run;
    assert_ok(trial_start(&run,
                          "a: {real: [0, 1]}, b: {bits: 70}, c: {real: [0, 1], count: 41}, d: {bits: 1}",
                          "builtin: onemax", search, 1));
    struct {
        double a;
        uint64_t b[2];
        double c[41];
        uint64_t d;
    } genes = {0};
    ql_blob *zeros = ql_blob_copy(&genes, sizeof genes);
    genes = (__typeof__(genes)){1, {UINT64_MAX, 63}, .d = 1};
    for (int i = 0; i < 41; i++)
        genes.c[i] = 1;
    ql_blob *ones = ql_blob_copy(&genes, sizeof genes);
    bool cut_before[MIXED_GENES] = {0};
    for (uint64_t id = 0; id < 1500; id++) {
        ql_blob *child = trial_make(&run, id, zeros, ones);
        double scratch[MIXED_GENES];
        const double *values = ql_space_genes(run.problem->space, child->data, scratch);
        int cuts = 0;
        for (int i = 1; i < MIXED_GENES; i++) {
            assert_true(values[i] == 0 || values[i] == 1);
            cuts += values[i] != values[i - 1];
            cut_before[i] |= values[i] != values[i - 1];
        }
        assert_in_range(cuts, least_cuts, most_cuts);
        ql_blob_release(child);
    }
    for (int i = 1; i < MIXED_GENES; i++)
        assert_true(cut_before[i]);
    ql_blob_release(zeros);
    ql_blob_release(ones);
    trial_end(&run);
}

static void splices_cut_anywhere_in_a_mixed_genome(void **state) {
    (void)state;
    check_splices("mutation_rate: 0, crossover: one-point", 1, 1);
    check_splices("mutation_rate: 0, crossover: two-point", 1, 2);
    for (ql_simd level = QL_SIMD_SCALAR; ql_simd_force(level); level++)
        check_splices("mutation_rate: 0, crossover: uniform", 32, 80);
}

/* The share of children of the parents 0 and 1, or of 0 alone, that lies in [low, high]. */
static double share_within(const char *search, bool crossed, double low, double high) {
    enum { COUNT = 20000 };
    trial run;
    assert_ok(trial_start(&run, "x: {real: [-50, 50], count: 20000}", "builtin: sphere", search, 1));
    ql_blob *parents[] = {ql_blob_new(COUNT * sizeof(double)), ql_blob_new(COUNT * sizeof(double))};
    for (size_t i = 0; i < COUNT; i++)
        for (int which = 0; which < 2; which++)
            ((double *)parents[which]->data)[i] = which;
    ql_blob *child = trial_make(&run, 0, parents[0], crossed ? parents[1] : NULL);
    double within = 0;
    for (const double *gene = (double *)child->data; gene < (double *)child->data + COUNT; gene++)
        within += *gene >= low && *gene <= high;
    ql_blob_release(child);
    ql_blob_release(parents[0]);
    ql_blob_release(parents[1]);
    trial_end(&run);
    return within / COUNT;
}

static void operators_have_their_distributions(void **state) {
    (void)state;
    const struct {
        const char *search;
        bool crossed;
        double low, high, share;
    } cases[] = {
        {"mutation_rate: 0, crossover: none", true, 0, 0, 1},
        {"mutation_rate: 0, crossover: uniform", true, 1, 1, 0.5},
        {"mutation_rate: 0, crossover: midpoint", true, 0.5, 0.5, 1},
        {"mutation_rate: 0, crossover: blend", true, 1, 1.5, 0.25},
        {"mutation_rate: 0, crossover: sbx", true, 0.95, 1.05,
         0.25 * (1 - 0.5 * (pow(0.9, 16) + pow(1.1, -16)))},
        {"mutation_rate: 0, crossover: line", true, -1, 2, 1},
        {"mutation_rate: 0.25", false, 0, 0, 0.75},
        {"mutation_rate: 1", false, 25. / 8, 25, 3. / 28},
        {"mutation_rate: 1", false, -25. / 2048, -25. / 16384, 3. / 28},
        {"mutation_rate: 1, mutation_scale: 0.5, mutation_octaves: 2", false, 25, 50, 0.25},
        {"mutation_rate: 1, mutation: gaussian", false, -10, 10, 0.6827},
        {"mutation_rate: 1, mutation: polynomial", false, 0, 5, 0.5 * (1 - pow(0.95, 21))},
        {"mutation_rate: 1, mutation: reset", false, 20, 50, 0.3},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        double share = share_within(cases[i].search, cases[i].crossed, cases[i].low, cases[i].high);
        if (fabs(share - cases[i].share) > 0.012)
            fail_msg("%s: %g instead of %g", cases[i].search, share, cases[i].share);
    }
}

static void each_site_mutates_independently_at_the_rate(void **state) {
    (void)state;
    enum { SITES = 45, CHILDREN = 10000 };
    const double rates[] = {0, 0.02, 0.3, 0.9, 1};
    for (size_t which = 0; which < 5; which++) {
        double rate = rates[which], hits[SITES] = {0}, squares = 0;
        ql_site_chances chances;
        ql_site_chances_set(&chances, SITES, rate);
        ql_random random;
        ql_random_start(&random, 1, 0, which, QL_RANDOM_MAKE);
        for (int child = 0; child < CHILDREN; child++) {
            uint64_t seen = 0;
            for (size_t first = 0; first < SITES; first += chances.run_length) {
                uint32_t sites[QL_RUN_MOST];
                for (size_t i = ql_sites_draw(&chances, first, &random, sites); i-- > 0;) {
                    assert_true(sites[i] < SITES && !(seen >> sites[i] & 1));
                    seen |= UINT64_C(1) << sites[i];
                    hits[sites[i]]++;
                }
            }
            squares += pow(__builtin_popcountll(seen) - SITES * rate, 2);
        }
        double variance = rate * (1 - rate);
        for (int site = 0; site < SITES; site++)
            assert_true(fabs(hits[site] - CHILDREN * rate) <= 4.5 * sqrt(CHILDREN * variance));
        assert_true(fabs(squares / CHILDREN - SITES * variance) <= 0.08 * SITES * variance);
    }
}

static void unsuitable_operators_are_refused(void **state) {
    (void)state;
    const char *real = "x: {real: [0, 1]}", *mixed = "x: {real: [0, 1]}, mask: {bits: 8}";
    const char *const cases[][3] = {
        {real, "mutation: bit-flip",
         "job.yaml:3:20: \"bit-flip\" is not a mutation for reals, which \"x\" holds; choose one of "
         "log-uniform, gaussian, polynomial, reset"},
        {"x: {real: [0, 1], encoding: gray:8}", "crossover: sbx", "not a crossover for Gray-coded bits"},
        {mixed, "mutation: gaussian", "which \"mask\" holds; make a list of it and one of bit-flip, reset"},
        {mixed, "crossover: [uniform, blend]", "\"blend\" would never be used"},
        {"t: {permutation: 5}", "crossover: one-point", "\"one-point\" is not a crossover for permutations"},
        {"t: {permutation: 5}", "mutation: reset", "\"reset\" is not a mutation for permutations"},
        {"c: {choice: [a, b]}", "crossover: blend", "\"blend\" is not a crossover for choices"},
        {"s: {sequence: AC, length: 3}", "crossover: order", "\"order\" is not a crossover for sequences"},
        {real, "crossover: []", "empty list"},
        {real, "crossover: {blend: 1}", "job.yaml:3:21:"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        trial run;
        assert_fails(trial_start(&run, cases[i][0], "builtin: sphere", cases[i][1], 1), QL_INVALID,
                     cases[i][2]);
        trial_end(&run);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_operator_leaves_the_range),
        cmocka_unit_test(splices_cut_anywhere_in_a_mixed_genome),
        cmocka_unit_test(operators_have_their_distributions),
        cmocka_unit_test(each_site_mutates_independently_at_the_rate),
        cmocka_unit_test(unsuitable_operators_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
