/* The default method for tables: what it learns, what that costs, and that its result is always the same. */
#include "adam/adam.h"
#include "serial_training.h"
#include "support/testing.h"

#include <math.h>
#include <quadlink/internal/model.h>
#include <quadlink/internal/simd.h>
#include <stdio.h>
#include <stdlib.h>

/* Sanitizers slow the kernels many times over. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SKIP_IF_SANITIZED() skip()
#else
#define SKIP_IF_SANITIZED() (void)0
#endif

#define TABLE "network: {data: train.csv, test: test.csv, target: y"

static void write_rows(const char *path, const char *header, int rows,
                       void (*write_row)(FILE *file, int row, ql_random *random)) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    ql_random random;
    ql_random_start(&random, 1, 0, (uint64_t)path[1], QL_RANDOM_PROGRAM);
    fprintf(file, "%s\n", header);
    for (int row = 0; row < rows; row++)
        write_row(file, row, &random);
    assert_int_equal(fclose(file), 0);
}

static void write_tables(const char *header, int rows, void (*write_row)(FILE *, int, ql_random *)) {
    write_rows("train.csv", header, rows, write_row);
    write_rows("test.csv", header, rows, write_row);
}

static serial_training trained(const char *job) {
    serial_training training;
    assert_ok(serial_training_read(&training, job, 1));
    assert_non_null(training.trainer);
    serial_training_run(&training);
    return training;
}

static double test_score(const serial_training *training) {
    return serial_training_score(training, &ql_training_dataset(training->problem)->test);
}

/* Lang and Witbrock's, whose outer points lie nearer to the other arm than to each other. */
static void spiral_row(FILE *file, int row, ql_random *random) {
    (void)random;
    int step = row / 2;
    double angle = step * M_PI / 16, radius = (row % 2 ? 6.5 : -6.5) * (104 - step) / 104;
    fprintf(file, "%.3f,%.3f,%c\n", radius * sin(angle), radius * cos(angle), 'a' + row % 2);
}

static void fits_the_two_spirals(void **state) {
    (void)state;
    SKIP_IF_SANITIZED();
    write_tables("u,v,y", 194, spiral_row);
    serial_training training = trained(TABLE "}");
    assert_true(test_score(&training) >= 0.98);
    serial_training_clear(&training);
}

static void rare_row(FILE *file, int row, ql_random *random) {
    bool rare = row % 50 == 0;
    double u = ql_random_normal(random) + 2 * rare;
    fprintf(file, "%.3f,%.3f,%s\n", u, ql_random_normal(random), rare ? "yes" : "no");
}

/* The best rule that there is finds 0.78 of the class with false alarms in a tenth of the other rows, and the
 * likeliest class is the rare one for a sixth of it. */
static void finds_a_rare_class_with_true_probabilities(void **state) {
    (void)state;
    write_tables("u,v,y", 2000, rare_row);
    serial_training training = trained(TABLE "}");
    ql_model *model;
    ql_writer csv = {0}, notes = {0};
    assert_ok(ql_model_new(ql_training_dataset(training.problem), ql_training_network(training.problem),
                           (const float *)training.best->data, &model));
    assert_ok(ql_model_predict(model, "test.csv", NULL, NULL, &csv, &notes));
    size_t found = 0, false_alarms = 0;
    double expected = 0;
    const char *line = strchr(ql_writer_text(&csv), '\n') + 1;
    for (int row = 0; row < 2000; row++, line = strchr(line, '\n') + 1) {
        *(row % 50 == 0 ? &found : &false_alarms) += line[0] == 'y';
        expected += 1 - strtod(strchr(line, ',') + 1, NULL);
    }
    assert_in_range(found, 24, 40);
    assert_in_range(false_alarms, 0, 260);
    assert_true(fabs(expected - 40) < 12);
    ql_writer_free(&csv);
    ql_writer_free(&notes);
    ql_model_free(model);
    serial_training_clear(&training);
}

/* The labels explain 0.86 of the variance. */
static void labelled_row(FILE *file, int row, ql_random *random) {
    (void)row;
    uint32_t a = ql_random_below(random, 70), b = ql_random_below(random, 70);
    fprintf(file, "a%u,b%u,%.2f\n", a, b, a % 7 + b % 5 + ql_random_normal(random));
}

static void work_follows_the_labels_that_are_set_and_stops_early(void **state) {
    (void)state;
    write_tables("a,b,y", 1200, labelled_row);
    serial_training training = trained(TABLE "}\nstop: {stall: 2, generations: 100}");
    assert_true(test_score(&training) > 0.8);
    assert_in_range(training.generations, 3, 7);

    const ql_dataset *dataset = ql_training_dataset(training.problem);
    ql_blob *rows;
    ql_fold fold;
    assert_ok(ql_fold_cut(training.trainer, 1, &rows));
    assert_ok(ql_fold_view(dataset, rows, &fold));
    assert_int_equal(fold.dense_count, 0);
    assert_int_equal(fold.fitted.blocks.rows, 900);
    assert_int_equal(fold.fitted.starts[ql_block_count(&fold.fitted.blocks)], 2 * 900);
    fold.held_out.departures[7].input = (uint32_t)fold.sparse_count;
    assert_fails(ql_fold_view(dataset, rows, &fold), QL_INVALID, "malformed");
    ql_blob_release(rows);
    serial_training_clear(&training);
}

static void mixed_row(FILE *file, int row, ql_random *random) {
    double u = ql_random_normal(random);
    fprintf(file, "%.3f,a%d,%c\n", u, row % 30, 'p' + (u > 0) + (row % 30 < 9));
}

static void gives_the_same_bits_on_every_instruction_set(void **state) {
    (void)state;
    static const char *const jobs[] = {
        TABLE "}\nsearch: {method: adam, steps: 5}\nstop: {generations: 1}", TABLE
        ", hidden: [5], activation: sigmoid}\nsearch: {method: adam, steps: 5}\nstop: {generations: 1}"};
    write_tables("u,a,y", 270, mixed_row);
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        serial_training first = trained(jobs[i]);
        for (ql_simd level = QL_SIMD_SCALAR; level < QL_SIMD_LEVELS && ql_simd_force(level); level++) {
            serial_training again = trained(jobs[i]);
            assert_memory_equal(again.best->data, first.best->data, first.best->size);
            serial_training_clear(&again);
        }
        serial_training_clear(&first);
    }
}

static void the_model_has_the_shape_that_the_job_gives(void **state) {
    (void)state;
    write_tables("u,a,y", 270, mixed_row);
    serial_training training = trained(TABLE ", hidden: [5]}");
    assert_int_equal(ql_network_weight_count(ql_training_network(training.problem)), 5 * 32 + 3 * 6);
    assert_true(test_score(&training) > 0.9);
    serial_training_clear(&training);
    assert_fails(serial_training_read(&training, TABLE ", hidden: [5]}\nsearch: {average: true}", 1),
                 QL_INVALID, "cannot divide a layer of 5");
    serial_training_clear(&training);
}

static void a_job_written_for_the_memetic_method_keeps_it(void **state) {
    (void)state;
    static const char *const jobs[] = {TABLE "}\nsearch: {population: 8}",
                                       TABLE "}\nsearch: {validation: 0.2}", TABLE ", hidden: []}",
                                       TABLE ", rows: 19}"};
    write_tables("u,a,y", 270, mixed_row);
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        serial_training training;
        assert_ok(serial_training_read(&training, jobs[i], 1));
        assert_ptr_equal(training.method->type, &ql_method_memetic);
        serial_training_clear(&training);
    }
}

static void the_model_is_the_mean_of_its_members(void **state) {
    (void)state;
    ql_network member = {.layers = (ql_layer[]){{2, 3, QL_TANH}, {3, 2, QL_TANH}, {2, 1, QL_LINEAR}},
                         .layer_count = 3};
    ql_network model = {.layers = (ql_layer[]){{2, 9, QL_TANH}, {9, 6, QL_TANH}, {6, 1, QL_LINEAR}},
                        .layer_count = 3};
    for (uint64_t seed = 0; seed < 20; seed++) {
        float members[3][20], weights[94], input[2], output = 0, mean = 0;
        ql_random random;
        ql_random_start(&random, seed, 0, 0, QL_RANDOM_PROGRAM);
        ql_random_fill_normal(&random, input, 2, 1);
        gsl_matrix_float in = ql_matrix_of(input, 1, 2), out = ql_matrix_of(&output, 1, 1);
        for (size_t i = 0; i < 3; i++) {
            ql_random_fill_normal(&random, members[i], 20, 1);
            assert_ok(ql_network_predict(&member, members[i], &in, &out));
            mean += output / 3;
        }
        ql_average_members(&member, (const float *)members, 3, &model, weights);
        ql_apply_trust(&model, (float[]){2}, 0.25F, weights);
        assert_ok(ql_network_predict(&model, weights, &in, &out));
        assert_float_equal(output, 0.25F * mean + 0.75F * 2, 1e-5F);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(fits_the_two_spirals),
        scratch_test(finds_a_rare_class_with_true_probabilities),
        scratch_test(work_follows_the_labels_that_are_set_and_stops_early),
        scratch_test(gives_the_same_bits_on_every_instruction_set),
        scratch_test(the_model_has_the_shape_that_the_job_gives),
        scratch_test(a_job_written_for_the_memetic_method_keeps_it),
        cmocka_unit_test(the_model_is_the_mean_of_its_members),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
