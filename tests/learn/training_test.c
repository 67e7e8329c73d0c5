/* The network map, the training problem's contract, and what both refuse. */
#include "serial_training.h"
#include "support/testing.h"

#include <math.h>
#include <quadlink/internal/simd.h>
#include <stdio.h>

/* A table of x, z and y = x * z, with a little noise. */
static void write_table(size_t rows) {
    FILE *file = fopen("table.csv", "w");
    assert_non_null(file);
    ql_random random;
    ql_random_start(&random, 1, 0, 0, QL_RANDOM_PROGRAM);
    fputs("x,z,y\n", file);
    for (size_t row = 0; row < rows; row++) {
        double x = ql_random_normal(&random), z = ql_random_normal(&random);
        fprintf(file, "%g,%g,%g\n", x, z, x * z + 0.1 * ql_random_normal(&random));
    }
    assert_int_equal(fclose(file), 0);
}

static void assert_refused(const char *job, const char *text) {
    serial_training training;
    assert_fails(serial_training_read(&training, job, 1), QL_INVALID, text);
    serial_training_clear(&training);
}

static void refuses_bad_keys_with_their_place(void **state) {
    (void)state;
    assert_refused("network: {hidden: [3]}", "no \"data\"");
    assert_refused("network:\n  data: encdec:8\n  hiden: [3]", "did you mean \"hidden\"");
    assert_refused("network:\n  data: encdec:8\n  hidden: [3, 0]", "job.yaml:3:15: ");
    assert_refused("network:\n  data: encdec:8\n  hidden: {a: 1}", "list the units");
    assert_refused("network:\n  data: encdec:8\n  activation: softmax", "job.yaml:3:15: ");
    assert_refused("network:\n  data: encdec:8\n  encoding: gray:12", "job.yaml:3:13: the memetic method");
    assert_refused("network:\n  data: encdec:8\nsearch: {validation: 0.5}", "learnt whole");
    assert_refused("network:\n  data: encdec:8\nsearch: {method: ga, steps: 5}", "unknown key \"steps\"");
    write_table(20);
    assert_refused("network: {data: table.csv, target: y, loss: cross-entropy}", "this is a regression");
    assert_refused("network: {data: table.csv, target: y}\nsearch: {validation: 0.001}", "none to validate");
}

static void refuses_a_network_too_big_for_memory(void **state) {
    (void)state;
    assert_refused("network:\n  data: encdec:8\n  hidden: [16000000, 16000000]",
                   "job.yaml:3:11: the network needs");
}

static void refuses_the_memetic_method_without_a_network(void **state) {
    (void)state;
    const char *text = "{parameters: {x: {real: [0, 1]}}, fitness: {builtin: sphere},"
                       " search: {method: memetic, seed: 1}}";
    serial_training job = {0};
    assert_ok(ql_yaml_parse("job.yaml", text, strlen(text), &job.job));
    assert_ok(
        ql_problem_read(ql_yaml_get(job.job, "parameters"), ql_yaml_get(job.job, "fitness"), &job.problem));
    assert_fails(ql_method_read(ql_yaml_get(job.job, "search"), &ql_method_memetic, job.problem, &job.method),
                 QL_INVALID, "no network");
    serial_training_clear(&job);
}

static void assert_shape(const char *job, size_t layer_count, size_t weight_count) {
    serial_training training;
    assert_ok(serial_training_read(&training, job, 1));
    assert_int_equal(ql_training_network(training.problem)->layer_count, layer_count);
    assert_int_equal(ql_network_weight_count(ql_training_network(training.problem)), weight_count);
    serial_training_clear(&training);
}

static void builds_any_number_of_hidden_layers(void **state) {
    (void)state;
    assert_shape("network: {data: 'parity:3', hidden: []}", 1, 4);
    assert_shape("network: {data: 'parity:3', hidden: 0}", 1, 4);
    assert_shape("network: {data: 'parity:3', hidden: 2}", 2, 8 + 3);
    assert_shape("network: {data: 'parity:3', hidden: [2, 5, 1]}", 4, 8 + 15 + 6 + 2);
    assert_shape("network: {data: 'encdec:8'}", 2, 27 + 32);
    assert_shape("network: {data: 'encdec:9'}", 2, 40 + 45);
}

static void assert_same_best(const serial_training *a, const serial_training *b) {
    assert_int_equal(a->best->size, b->best->size);
    assert_memory_equal(a->best->data, b->best->data, a->best->size);
    assert_memory_equal(&a->best_value, &b->best_value, sizeof a->best_value);
}

/* As another host does it: from the job with its defaults written in, and the encoded patterns. */
static void read_copy(const serial_training *original, serial_training *copy) {
    ql_writer data = {0};
    ql_dataset_encode(ql_training_dataset(original->problem), &data);
    ql_reader in = ql_reader_of(data.data, data.size);
    *copy = (serial_training){.job = ql_yaml_copy(original->job)};
    assert_ok(ql_training_read(ql_yaml_get(copy->job, "network"), (uint64_t)original->method->seed, &in,
                               &copy->problem));
    assert_ok(ql_method_read(ql_yaml_get(copy->job, "search"), original->method->type, copy->problem,
                             &copy->method));
    ql_writer_free(&data);
}

static void assert_best_scores_as_reported(const serial_training *training) {
    const ql_problem *problem = training->problem;
    void *workspace;
    double value = 0;
    ql_evaluation again = {.genome = training->best->data, .values = &value};
    assert_ok(problem->type->open(problem, 0, &workspace));
    assert_ok(ql_problem_evaluate(problem, workspace, 1, &again, 1));
    problem->type->close(workspace);
    assert_memory_equal(&value, &training->best_value, sizeof value);
    assert_int_equal(again.solved, training->solved);
}

static void trains_alike_on_every_host_and_instruction_set(void **state) {
    (void)state;
    static const char *const jobs[] = {
        "{network: {data: 'parity:5', hidden: 3}, search: {steps: 9}, stop: {generations: 2}}",
        "{network: {data: table.csv, target: y, hidden: [5, 3], activation: tanh}, search: {steps: 9},"
        " stop: {generations: 2}}",
        "{network: {data: table.csv, target: y, hidden: 4, activation: relu}, search: {method: ga},"
        " stop: {generations: 3}}",
        "{network: {data: 'encdec:8', encoding: 'gray:9'}, search: {method: ga}, stop: {generations: 5}}"};
    write_table(100);
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        serial_training original, copy;
        assert_ok(serial_training_read(&original, jobs[i], 7));
        serial_training_run(&original);
        assert_best_scores_as_reported(&original);
        for (ql_simd level = QL_SIMD_SCALAR; level < QL_SIMD_LEVELS && ql_simd_force(level); level++) {
            read_copy(&original, &copy);
            serial_training_run(&copy);
            assert_same_best(&original, &copy);
            serial_training_clear(&copy);
        }
        serial_training_clear(&original);
    }
}

static void writes_its_defaults_into_the_job(void **state) {
    (void)state;
    serial_training training;
    assert_ok(serial_training_read(&training, "network: {data: 'encdec:16'}", 1));
    const ql_yaml *network = ql_yaml_get(training.job, "network"), *stop = ql_yaml_get(training.job, "stop");
    assert_string_equal(ql_yaml_get(network, "hidden")->items[0]->text, "4");
    assert_string_equal(ql_yaml_get(network, "penalty")->text, "0");
    assert_string_equal(ql_yaml_get(stop, "solved")->text, "true");
    assert_non_null(ql_yaml_get(stop, "generations"));
    assert_true(training.method->population >= 16);
    serial_training_clear(&training);
}

static void counts_gradient_passes(void **state) {
    (void)state;
    serial_training training;
    write_table(128);
    assert_ok(serial_training_read(&training,
                                   "{network: {data: table.csv, target: y}, stop: {generations: 0},"
                                   " search: {population: 3, steps: 10, validation: 0}}",
                                   1));
    serial_training_run(&training);
    assert_int_equal(training.gradient_passes, 3 * 5);
    serial_training_clear(&training);
}

static void gives_the_mean_loss(void **state) {
    (void)state;
    static const char *const jobs[] = {"network: {data: 'encdec:4', hidden: []}",
                                       "network: {data: 'encdec:4', hidden: [], loss: mse}"};
    /* With no weights, every output is 0.5. */
    const double expected[] = {4 * log(2), 0.25};
    const float weights[4 * 5] = {0};
    for (size_t i = 0; i < 2; i++) {
        serial_training training;
        double loss;
        assert_ok(serial_training_read(&training, jobs[i], 1));
        assert_ok(ql_training_loss(training.problem, weights, &ql_training_dataset(training.problem)->train,
                                   &loss));
        assert_true(fabs(loss - expected[i]) < 1e-6);
        serial_training_clear(&training);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(refuses_bad_keys_with_their_place),
        cmocka_unit_test(refuses_a_network_too_big_for_memory),
        cmocka_unit_test(refuses_the_memetic_method_without_a_network),
        cmocka_unit_test(builds_any_number_of_hidden_layers),
        scratch_test(trains_alike_on_every_host_and_instruction_set),
        cmocka_unit_test(writes_its_defaults_into_the_job),
        scratch_test(counts_gradient_passes),
        cmocka_unit_test(gives_the_mean_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
