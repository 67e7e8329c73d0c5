#include "trial.h"

#include "space/bits.h"

#include <math.h>
#include <stdlib.h>

static void bad_parameters_are_refused_with_their_place(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "job.yaml:1:13: parameters must name at least one"},
        {"x: {real: [3, 1]}", "job.yaml:1:24: the range of \"x\" runs backwards; write [1, 3]"},
        {"x: {real: [1, 2, 3]}", "must be two numbers"},
        {"x: {real: 5}", "must be two numbers"},
        {"x: {real: [0, two]}", "job.yaml:1:28:"},
        {"x: {real: [-1e308, 1e308]}", "wider than a double"},
        {"x: {real: [0, 1], scale: log}", "must lie above 0"},
        {"x: {real: [0, 1], count: 0}", "count"},
        {"x: {real: [0, 1], cuont: 2}", "did you mean \"count\""},
        {"x: {real: [0, 1], encoding: gray:33}", "N from 2 to 32"},
        {"x: {real: [0, 1], encoding: gray:8x}", "N from 2 to 32"},
        {"x: {real: [0, 1], bits: 3}", "both real and bits"},
        {"x: {reel: [0, 1]}", "did you mean \"real\""},
        {"x: [0, 1]", "write {real: [LOW, HIGH]}"},
        {"x: {matrix: 5}", "\"x\" has no type"},
        {"x: {integer: [0.5, 3]}", "job.yaml:1:28:"},
        {"x: {integer: [0, 1e16]}", "job.yaml:1:31:"},
        {"x: {integer: [0, 9], scale: log}", "must lie above 0"},
        {"x: {choice: []}", "must be a list"},
        {"x: {choice: [a, [b]]}", "must be a text"},
        {"x: {choice: [a, b, 'a']}", "has the choice \"a\" twice"},
        {"x: {permutation: [a, b, c]}", "write permutation: 3"},
        {"x: {permutation: 3, count: 2}", "unknown key \"count\""},
        {"x: {sequence: ACGT}", "needs a length"},
        {"x: {sequence: ACGT, length: [5, 2]}", "write [2, 5]"},
        {"x: {sequence: amino-acid, length: 3}", "has \"a\" twice"},
        {"x: {sequence: DNA, length: 3}", "write ACGT"},
        {"x: {sequence: [Ala, Gly], length: 3}", "one character"},
        {"x: {sequence: AC, length: 3, indels: 0.1}", "has one length"},
        {"x: {sequence: AC, length: [2, 3], sites: [1, 1]}", "a list of 3 weights"},
        {"x: {sequence: AC, length: 2, sites: [0, 0]}", "nothing could mutate"},
        {"x: {sequence: AC, length: 2, exchange: [[0, 1]]}", "a list of 2 rows"},
        {"x: {sequence: AC, length: 2, exchange: {A: [4, -1]}}", "cannot be negative"},
        {"x: {sequence: AC, length: 2, exchange: {A: {G: 1}}}", "\"G\" is not a letter"},
        {"x: {bits: 0}", "bits"},
        {"x: {bits: 16777216}, y: {bits: 1}", "limit of 16777216"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        trial run;
        assert_fails(trial_start(&run, cases[i][0], "builtin: sphere", "", 1), QL_INVALID, cases[i][1]);
        trial_end(&run);
    }
}

static void params_and_genes_follow_the_order_of_the_job(void **state) {
    (void)state;
    trial run;
    assert_ok(trial_start(&run,
                          "z: {real: [2, 2]}, mask: {bits: 3}, one: {real: [0, 1], count: 1}, coded: {real: "
                          "[0, 7], encoding: gray:3, count: 2}",
                          "builtin: sphere", "", 1));
    const ql_space *space = run.problem->space;
    const struct {
        double z;
        uint64_t mask;
        double one;
        uint64_t coded;
    } genome = {2, 6, 0.25, 4 | 6 << 3};
    assert_int_equal(ql_space_genome_size(space), sizeof genome);
    assert_int_equal(ql_space_gene_count(space), 7);
    double scratch[7];
    assert_memory_equal(ql_space_genes(space, &genome, scratch), ((double[]){2, 0, 1, 1, 0.25, 7, 4}),
                        sizeof scratch);
    json_t *params = ql_space_params(space, &genome);
    char *text = json_dumps(params, JSON_COMPACT);
    assert_string_equal(text, "{\"z\":2.0,\"mask\":[0,1,1],\"one\":[0.25],\"coded\":[7.0,4.0]}");
    free(text);
    json_decref(params);
    trial_end(&run);
}

static void params_are_what_their_json_text_says(void **state) {
    (void)state;
    trial run;
    assert_ok(trial_start(&run,
                          "c: {choice: ['a\"b\\', \"\\t\\x85\\u2028\", 'é, 7'], count: 9}, "
                          "n: {integer: [-1e15, 9], count: 2}, tiny: {real: [-1e-300, 1e-300]}, "
                          "p: {permutation: 3}, s: {sequence: ACGT, length: [1, 5]}",
                          "builtin: sphere", "", 1));
    const ql_space *space = run.problem->space;
    void *genome = calloc(1, ql_space_genome_size(space));
    for (uint64_t id = 0; id < 20; id++) {
        ql_random random;
        ql_random_start(&random, 1, 0, id, QL_RANDOM_PROGRAM);
        ql_space_draw(space, &random, genome);
        ql_writer text = {0};
        ql_space_put_json(space, genome, &text);
        json_t *parsed = json_loadb(ql_writer_text(&text), text.size, 0, NULL);
        json_t *params = ql_space_params(space, genome);
        assert_true(json_equal(params, parsed));
        json_decref(params);
        json_decref(parsed);
        ql_writer_free(&text);
    }
    free(genome);
    trial_end(&run);
}

static void a_logarithmic_scale_draws_each_decade_alike(void **state) {
    (void)state;
    const char *const forms[] = {"x: {real: [1e-4, 1], scale: log}",
                                 "x: {real: [1e-4, 1], scale: log, encoding: gray:16}"};
    for (size_t form = 0; form < 2; form++) {
        trial run;
        assert_ok(trial_start(&run, forms[form], "builtin: sphere", "", 1));
        unsigned decades[5] = {0};
        for (uint64_t id = 0; id < 4000; id++) {
            ql_blob *genome = trial_make(&run, id, NULL, NULL);
            double scratch;
            decades[(int)-log10(*ql_space_genes(run.problem->space, genome->data, &scratch))]++;
            ql_blob_release(genome);
        }
        for (int decade = 0; decade < 4; decade++)
            assert_in_range(decades[decade], 900, 1100);
        trial_end(&run);
    }
}

static void neighbouring_gray_levels_differ_in_one_bit(void **state) {
    (void)state;
    /* Gene 4 lies across two words. */
    ql_parameter coded = {.gene_sites = 7, .high = 127, .end = 127};
    uint64_t previous = 0;
    for (int level = 1; level < 128; level++) {
        uint32_t words[2] = {0};
        ql_gray_put(&coded, words, 4, level);
        assert_true(ql_gray_get(&coded, words, 4) == level);
        uint64_t code = words[0] | (uint64_t)words[1] << 32;
        assert_int_equal(__builtin_popcountll(code ^ previous), 1);
        previous = code;
    }
}

static void weights_start_with_their_spread_in_every_encoding(void **state) {
    (void)state;
    enum { COUNT = 2001 };
    const unsigned encodings[] = {0, 12, 32};
    for (size_t i = 0; i < 3; i++) {
        ql_space *space;
        assert_ok(ql_space_of_weights(&(ql_weight_range){COUNT, 4.1, 0.5, encodings[i]}, &space));
        if (i == 0)
            assert_int_equal(ql_space_genome_size(space), COUNT * sizeof(float));
        void *genome = malloc(ql_space_genome_size(space));
        float scratch[COUNT];
        ql_random random;
        ql_random_start(&random, 1, 0, 0, QL_RANDOM_MAKE);
        ql_space_draw(space, &random, genome);
        const float *weights = ql_space_weights(space, genome, scratch);
        double squares = 0;
        for (int at = 0; at < COUNT; at++)
            squares += weights[at] * weights[at];
        assert_true(fabs(sqrt(squares / COUNT) - 0.5) < 0.03);
        free(genome);
        ql_space_free(space);
    }
}

static void a_space_holds_only_its_own_genomes(void **state) {
    (void)state;
    typedef union {
        double reals[4];
        uint32_t words[8];
    } bytes;
    static const struct {
        const char *parameters;
        bytes good, bad;
    } cases[] = {
        {"x: {real: [0, 1]}", {.reals = {1}}, {.reals = {1.5}}},
        {"x: {real: [0, 1]}", {.reals = {0}}, {.reals = {NAN}}},
        {"x: {integer: [0, 9]}", {.reals = {9}}, {.reals = {0.5}}},
        {"x: {choice: [a, b], count: 2}", {.reals = {0, 1}}, {.reals = {0, 2}}},
        {"x: {permutation: 4}", {.words = {3, 0, 2, 1}}, {.words = {3, 0, 4, 1}}},
        {"x: {permutation: 4}", {.words = {0, 1, 2, 3}}, {.words = {0, 0, 3, 3}}},
        {"x: {sequence: AC, length: [1, 2]}", {.words = {2, 0x101}}, {.words = {3, 0x101}}},
        {"x: {sequence: AC, length: [1, 2]}", {.words = {1, 1}}, {.words = {1, 2}}},
        {"x: {sequence: AC, length: [1, 2]}", {.words = {1, 0}}, {.words = {1, 0x100}}},
        {"x: {sequence: AC, length: [1, 2]}", {.words = {1, 0, 1}}, {.words = {1, 0, UINT32_MAX}}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        trial run;
        assert_int_equal(trial_start(&run, cases[i].parameters, "builtin: sphere", "", 1), QL_OK);
        assert_true(ql_space_holds(run.problem->space, &cases[i].good));
        assert_false(ql_space_holds(run.problem->space, &cases[i].bad));
        trial_end(&run);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_parameters_are_refused_with_their_place),
        cmocka_unit_test(params_and_genes_follow_the_order_of_the_job),
        cmocka_unit_test(params_are_what_their_json_text_says),
        cmocka_unit_test(a_logarithmic_scale_draws_each_decade_alike),
        cmocka_unit_test(neighbouring_gray_levels_differ_in_one_bit),
        cmocka_unit_test(a_space_holds_only_its_own_genomes),
        cmocka_unit_test(weights_start_with_their_spread_in_every_encoding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
