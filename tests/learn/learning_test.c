/* How well the default settings learn. */
#include "serial_training.h"
#include "support/testing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Sanitizers slow the kernels many times over. They get one seed, and no large tables. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SEEDS(count) 1
#else
#define SEEDS(count) (count)
#endif

static void assert_always_solved(const char *job, int seeds) {
    for (int seed = 1; seed <= seeds; seed++) {
        serial_training training;
        assert_ok(serial_training_read(&training, job, seed));
        serial_training_run(&training);
        if (!training.solved ||
            serial_training_score(&training, &ql_training_dataset(training.problem)->train) != 1)
            fail_msg("seed %d did not solve %s", seed, job);
        serial_training_clear(&training);
    }
}

static void memetic_solves_truth_tables(void **state) {
    (void)state;
    assert_always_solved("network: {data: 'encdec:8', hidden: [3]}", SEEDS(100));
    assert_always_solved("network: {data: 'encdec:16', hidden: [4]}", SEEDS(100));
    assert_always_solved("network: {data: 'parity:4', hidden: [4]}", SEEDS(100));
    assert_always_solved("network: {data: 'count:5'}", SEEDS(10));
    assert_always_solved("network: {data: 'compare:3'}", SEEDS(10));
    assert_always_solved("network: {data: 'parity:4', hidden: [6, 4], activation: relu}", SEEDS(10));
    assert_always_solved("network: {data: 'encdec:8', activation: tanh, loss: mse}", SEEDS(10));
}

static void the_genetic_algorithm_solves_the_encoder_without_a_gradient(void **state) {
    (void)state;
    assert_always_solved("{network: {data: 'encdec:8'}, search: {method: ga}, stop: {evaluations: 200000}}",
                         SEEDS(10));
    assert_always_solved("{network: {data: 'encdec:8', encoding: 'gray:12'}, search: {method: ga}}",
                         SEEDS(3));
}

static void parity_is_never_solved_without_hidden_units(void **state) {
    (void)state;
    serial_training training;
    assert_ok(serial_training_read(&training,
                                   "{network: {data: 'parity:2', hidden: []}, stop: {generations: 9}}", 1));
    serial_training_run(&training);
    assert_false(training.solved);
    serial_training_clear(&training);
}

/* Writes train.csv, and every fourth row to test.csv. */
static void split_table(char *text, bool header) {
    FILE *train = fopen("train.csv", "w"), *test = fopen("test.csv", "w");
    assert_true(train && test);
    char *rest = NULL, *line = strtok_r(text, "\n", &rest);
    if (header) {
        fprintf(train, "%s\n", line);
        fprintf(test, "%s\n", line);
        line = strtok_r(NULL, "\n", &rest);
    }
    for (int row = 1; line; row++, line = strtok_r(NULL, "\n", &rest))
        fprintf(row % 4 ? train : test, "%s\n", line);
    assert_true(fclose(train) == 0 && fclose(test) == 0);
    free(text);
}

/* The median is at least `least` once most of the seeds have reached it. */
static void assert_median_score(const char *keys, int seeds, double least) {
    char job[200];
    snprintf(job, sizeof job, "network: {data: train.csv, test: test.csv, %s}", keys);
    for (int seed = 1, reached = 0; reached <= seeds / 2; seed++) {
        if (seed > seeds)
            fail_msg("only %d of %d seeds reached %g with %s", reached, seeds, least, keys);
        serial_training training;
        assert_ok(serial_training_read(&training, job, seed));
        serial_training_run(&training);
        reached += serial_training_score(&training, &ql_training_dataset(training.problem)->test) >= least;
        serial_training_clear(&training);
    }
}

static void learns_public_tables(void **state) {
    (void)state;
    static const struct {
        const char *file, *keys;
        bool header;
        double least;
    } tables[] = {{"wdbc.data", "target: 2, ignore: [1]", false, 0.96},
                  {"digits.csv", "target: 65, task: classify", false, 0.96},
                  {"iris.csv", "target: 5", false, 0.94},
                  {"concrete.csv", "target: 9", true, 0.862},
                  {"winequality-red.csv", "target: 12", true, 0.339},
                  {"abalone.csv", "target: 9", false, 0.546}};
    if (SEEDS(5) == 1)
        skip();
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        split_table(read_text_file(public_data(tables[i].file)), tables[i].header);
        assert_median_score(tables[i].keys, 3, tables[i].least);
    }
}

/* Rows of `inputs` normal numbers and a target. */
static void generate_table(int rows, int inputs, double (*target)(const double *x), double noise) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    assert_non_null(out);
    ql_random random;
    ql_random_start(&random, 1, 0, 0, QL_RANDOM_PROGRAM);
    for (int row = 0; row < rows; row++) {
        double x[32] = {0};
        for (int i = 0; i < inputs; i++) {
            x[i] = ql_random_normal(&random);
            fprintf(out, "%g,", x[i]);
        }
        fprintf(out, "%g\n", target(x) + noise * ql_random_normal(&random));
    }
    assert_int_equal(fclose(out), 0);
    split_table(text, false);
}

static double wave(const double *x) {
    return sin(3 * x[0]);
}

static double plane(const double *x) {
    return x[0] + x[1];
}

/* This needs a weak penalty, and the next a strong one. */
static void fits_a_clean_curve_closely(void **state) {
    (void)state;
    if (SEEDS(5) == 1)
        skip();
    generate_table(400, 1, wave, 0);
    assert_median_score("target: 2", 3, 0.98);
}

static void does_not_fit_the_noise(void **state) {
    (void)state;
    if (SEEDS(5) == 1)
        skip();
    /* The plane explains two thirds of the variance. */
    generate_table(800, 20, plane, 1);
    assert_median_score("target: 21", 3, 0.55);
}

/* The side of a plane, with one label in five wrong. The noise comes from an input's far digits. */
static double noisy_side(const double *x) {
    return (plane(x) > 0) != (fmod(fabs(x[2]) * 1e9, 1) < 0.2);
}

static void does_not_learn_wrong_labels_by_heart(void **state) {
    (void)state;
    generate_table(1600, 20, noisy_side, 0);
    assert_median_score("target: 21", SEEDS(3), 0.72);
}

static void a_linear_model_finds_an_exact_plane(void **state) {
    (void)state;
    generate_table(80, 3, plane, 0);
    assert_median_score("target: 4, hidden: []", 1, 0.999999);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memetic_solves_truth_tables),
        cmocka_unit_test(the_genetic_algorithm_solves_the_encoder_without_a_gradient),
        cmocka_unit_test(parity_is_never_solved_without_hidden_units),
        scratch_test(learns_public_tables),
        scratch_test(fits_a_clean_curve_closely),
        scratch_test(does_not_fit_the_noise),
        scratch_test(does_not_learn_wrong_labels_by_heart),
        scratch_test(a_linear_model_finds_an_exact_plane),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
