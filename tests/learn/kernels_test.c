/* The kernels against a reference in double, and against each other bit for bit. */
#include "reference_network.h"
#include "support/testing.h"

#include <math.h>
#include <quadlink/runtime.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { CHECKED_SLOPES = 24, CANDIDATES = 37 };

static const size_t awkward_rows[] = {1, 15, 16, 17, 65};
static const sample_shape awkward_shapes[] = {
    {.sizes = {1, 1}},      {.sizes = {1, 1, 1}}, {.sizes = {3, 300, 2}},
    {.sizes = {300, 1, 3}}, {.sizes = {2, 300}},  {.sizes = {2, 2, 70}},
    {.sizes = {33, 17, 1}}, {.sizes = {8, 3, 8}}, {.sizes = {5, 7, 11, 4, 6}}};
static const sample_shape heads[] = {{.hidden = QL_SIGMOID, .output = QL_SIGMOID, .loss = QL_CROSS_ENTROPY},
                                     {.hidden = QL_TANH, .output = QL_SIGMOID, .loss = QL_SQUARED_ERROR},
                                     {.hidden = QL_RELU, .output = QL_SOFTMAX, .loss = QL_CROSS_ENTROPY},
                                     {.hidden = QL_SIGMOID, .output = QL_SOFTMAX, .loss = QL_SQUARED_ERROR},
                                     {.hidden = QL_RELU, .output = QL_LINEAR, .loss = QL_SQUARED_ERROR}};

typedef struct {
    ql_score score;
    float *outputs, *gradient;
} outcome;

static void for_each_awkward_case(size_t candidates, void (*check)(const sample_network *)) {
    for (size_t i = 0; i < COUNT(awkward_shapes) * COUNT(heads) * COUNT(awkward_rows); i++) {
        sample_shape shape = heads[i % COUNT(heads)];
        size_t rest = i / COUNT(heads);
        shape.rows = awkward_rows[rest % COUNT(awkward_rows)];
        memcpy(shape.sizes, awkward_shapes[rest / COUNT(awkward_rows)].sizes, sizeof shape.sizes);
        sample_network *sample = sample_network_new(&shape, candidates);
        check(sample);
        sample_network_free(sample);
    }
}

static ql_evaluator evaluator_for(const sample_network *sample) {
    ql_evaluator evaluator;
    assert_ok(ql_evaluator_open(&evaluator, &sample->network, sample->loss,
                                ql_output_layer(&sample->network)->activation == QL_SIGMOID));
    return evaluator;
}

static void assert_same_score(ql_score a, ql_score b) {
    assert_memory_equal(&a.loss, &b.loss, sizeof a.loss);
    assert_int_equal(a.wrong, b.wrong);
}

static outcome compute(const sample_network *sample) {
    outcome result = {.outputs = test_calloc(sample->patterns.rows * sample->output_count, sizeof(float)),
                      .gradient = test_calloc(sample->weight_count, sizeof(float))};
    const float *weights = sample->weights;
    ql_evaluator evaluator = evaluator_for(sample);
    ql_score beside_gradient;
    assert_ok(ql_evaluator_score(&evaluator, &sample->blocks, &weights, 1, &result.score));
    assert_ok(ql_evaluator_gradient(&evaluator, &sample->blocks, weights, result.gradient, &beside_gradient));
    assert_same_score(result.score, beside_gradient);
    gsl_matrix_float inputs =
                         ql_matrix_of(sample->patterns.inputs, sample->patterns.rows, sample->input_count),
                     outputs = ql_matrix_of(result.outputs, sample->patterns.rows, sample->output_count);
    assert_ok(ql_network_predict(&sample->network, weights, &inputs, &outputs));
    ql_evaluator_close(&evaluator);
    return result;
}

static void outcome_free(outcome result) {
    test_free(result.outputs);
    test_free(result.gradient);
}

static void assert_near(double actual, double expected, double tolerance) {
    if (!(fabs(actual - expected) <= tolerance * (1 + fabs(expected))))
        fail_msg("%.9g is not within %g of %.9g", actual, tolerance, expected);
}

/* Central differences share no step with back-propagation. The first and last weights are always among them.
 */
static void check_slopes(const sample_network *sample, double *weights, const float *gradient) {
    const double step = 1e-6;
    for (size_t k = 0; k < CHECKED_SLOPES; k++) {
        size_t i = k * (sample->weight_count - 1) / (CHECKED_SLOPES - 1);
        weights[i] = sample->weights[i] + step;
        double above = reference_loss(sample, weights, NULL);
        weights[i] = sample->weights[i] - step;
        assert_near(gradient[i], (above - reference_loss(sample, weights, NULL)) / (2 * step), 1e-4);
        weights[i] = sample->weights[i];
    }
}

static void check_against_reference(const sample_network *sample) {
    size_t cells = sample->patterns.rows * sample->output_count;
    double *weights = test_calloc(sample->weight_count, sizeof *weights);
    double *outputs = test_calloc(cells, sizeof *outputs);
    for (size_t i = 0; i < sample->weight_count; i++)
        weights[i] = sample->weights[i];
    outcome result = compute(sample);
    assert_near(result.score.loss, reference_loss(sample, weights, outputs), 1e-5);
    bool wrong = false;
    for (size_t i = 0; i < cells; i++) {
        assert_near(result.outputs[i], outputs[i], 1e-5);
        wrong |= (outputs[i] > 0.5) != (sample->patterns.targets[i] > 0.5);
    }
    if (ql_output_layer(&sample->network)->activation == QL_SIGMOID)
        assert_int_equal(result.score.wrong, wrong);
    check_slopes(sample, weights, result.gradient);
    outcome_free(result);
    test_free(weights);
    test_free(outputs);
}

static void agree_with_the_reference(void **state) {
    (void)state;
    assert_ok(ql_simd_choose());
    for_each_awkward_case(1, check_against_reference);
}

static void check_every_level(const sample_network *sample) {
    assert_true(ql_simd_force(QL_SIMD_SCALAR));
    outcome plain = compute(sample);
    for (ql_simd level = QL_SIMD_SCALAR + 1; level < QL_SIMD_LEVELS && ql_simd_force(level); level++) {
        outcome tuned = compute(sample);
        assert_same_score(tuned.score, plain.score);
        assert_memory_equal(tuned.gradient, plain.gradient, sample->weight_count * sizeof(float));
        assert_memory_equal(tuned.outputs, plain.outputs,
                            sample->patterns.rows * sample->output_count * sizeof(float));
        outcome_free(tuned);
    }
    outcome_free(plain);
}

static void give_the_same_bits_on_every_instruction_set(void **state) {
    (void)state;
    for_each_awkward_case(1, check_every_level);
}

static void check_company(const sample_network *sample) {
    if (sample->weight_count > QL_INTERLEAVED_WEIGHTS && sample->patterns.rows > 1)
        return;
    const float *weights[CANDIDATES];
    ql_score alone[CANDIDATES], together[CANDIDATES];
    for (ql_simd level = QL_SIMD_SCALAR; level < QL_SIMD_LEVELS && ql_simd_force(level); level++) {
        ql_evaluator evaluator = evaluator_for(sample);
        for (size_t i = 0; i < CANDIDATES; i++) {
            ql_block block = ql_block_at(&sample->blocks, 0);
            weights[i] = sample->weights + i * sample->weight_count;
            alone[i] = (ql_score){0};
            /* Straight to the kernel, so that no candidates are interleaved. */
            if (ql_block_count(&sample->blocks) == 1)
                evaluator.kernel->score(&evaluator.pass, &block, &weights[i], 1, &alone[i]);
            else
                assert_ok(ql_evaluator_score(&evaluator, &sample->blocks, &weights[i], 1, &alone[i]));
        }
        for (size_t first = 0; first < CANDIDATES; first += 11) {
            assert_ok(ql_evaluator_score(&evaluator, &sample->blocks, weights + first, CANDIDATES - first,
                                         together));
            for (size_t i = first; i < CANDIDATES; i++)
                assert_same_score(together[i - first], alone[i]);
        }
        ql_evaluator_close(&evaluator);
    }
}

static void score_a_candidate_alike_in_any_company(void **state) {
    (void)state;
    for_each_awkward_case(CANDIDATES, check_company);
}

static void sweep_a_table_that_is_larger_than_the_cache(void **state) {
    (void)state;
    sample_shape shape = {{40, 2, 1}, QL_TANH, QL_LINEAR, QL_SQUARED_ERROR, 7001};
    sample_network *sample = sample_network_new(&shape, 1);
    check_against_reference(sample);
    sample_network_free(sample);
}

/* One sigmoid output whose sum is `bias` on a row whose target is `target`. */
static ql_score score_bias(float bias, float target) {
    ql_layer layer = {1, 1, QL_SIGMOID};
    ql_network network = {&layer, 1};
    float input = 0;
    const float *weights = (const float[]){0, bias};
    ql_blocks blocks;
    ql_evaluator evaluator;
    ql_score score;
    assert_ok(ql_blocks_pack(&(ql_patterns){1, &input, &target}, 1, 1, NULL, &blocks));
    assert_ok(ql_evaluator_open(&evaluator, &network, QL_CROSS_ENTROPY, true));
    assert_ok(ql_evaluator_score(&evaluator, &blocks, &weights, 1, &score));
    ql_evaluator_close(&evaluator);
    ql_blocks_clear(&blocks);
    return score;
}

static void keep_their_heads_at_the_extremes(void **state) {
    (void)state;
    for (ql_simd level = QL_SIMD_SCALAR; level < QL_SIMD_LEVELS && ql_simd_force(level); level++) {
        assert_true(score_bias(1e30F, 1).loss == 0 && score_bias(-1e30F, 0).loss == 0);
        assert_near(score_bias(-1000, 1).loss, 1000, 1e-7);
        assert_true(isnan(score_bias(NAN, 0).loss));
        /* An output that rounds to 0.5 is on neither side. */
        assert_true(score_bias(0, 0).wrong && score_bias(1e-9F, 1).wrong);
        assert_false(score_bias(1e-4F, 1).wrong || score_bias(-1e-4F, 0).wrong);
    }
}

static void check_curve(ql_activation activation, double steepness, double height) {
    enum { MIDDLE = 10000, POINTS = 2 * MIDDLE + 1 };
    static float inputs[POINTS], outputs[POINTS];
    for (int i = 0; i < POINTS; i++)
        inputs[i] = (float)(i - MIDDLE) * 0.00499F;
    gsl_matrix_float in = ql_matrix_of(inputs, POINTS, 1), out = ql_matrix_of(outputs, POINTS, 1);
    ql_network network = {&(ql_layer){1, 1, activation}, 1};
    assert_ok(ql_network_predict(&network, (const float[]){1, 0}, &in, &out));
    for (int i = 0; i < POINTS; i++) {
        double share = (outputs[i] - 1.0) / height + 1;
        assert_true(share >= 0 && share <= 1);
        assert_true(fabs(share - 1 / (1 + exp(-steepness * inputs[i]))) < 3e-7);
    }
    assert_true(outputs[MIDDLE] == 1 - height / 2);
}

static void keep_close_to_the_true_sigmoid_and_tanh(void **state) {
    (void)state;
    check_curve(QL_SIGMOID, 1, 1);
    check_curve(QL_TANH, 2, 2);
}

static void refuse_shapes_that_do_not_fit(void **state) {
    (void)state;
    sample_network *sample = sample_network_new(&(sample_shape){{2, 3}, .output = QL_LINEAR, .rows = 5}, 1);
    ql_evaluator evaluator;
    assert_fails(ql_evaluator_open(&evaluator, &sample->network, QL_CROSS_ENTROPY, false), QL_MISUSE, "loss");
    evaluator = evaluator_for(sample);
    sample->blocks.input_count++;
    ql_score score;
    assert_fails(ql_evaluator_gradient(&evaluator, &sample->blocks, sample->weights, NULL, &score), QL_MISUSE,
                 "3 inputs");
    ql_evaluator_close(&evaluator);
    sample_network_free(sample);
}

typedef struct {
    const sample_network *sample;
    ql_evaluator evaluator;
    ql_channel *started;
    ql_status status;
} endless_work;

static void score_until_stopped(void *opaque) {
    endless_work *work = opaque;
    const float *weights = work->sample->weights;
    ql_score score;
    work->status = ql_send(work->started, "", 0, QL_FOREVER);
    while (work->status == QL_OK)
        work->status = ql_evaluator_score(&work->evaluator, &work->sample->blocks, &weights, 1, &score);
}

static void start_and_cancel(void *opaque) {
    endless_work *work = opaque;
    ql_group *group = ql_group_new();
    work->started = ql_channel_new();
    if (ql_spawn(group, "scorer", score_until_stopped, work) == QL_OK)
        (void)ql_receive(work->started, NULL, 0, NULL, QL_FOREVER);
    ql_group_free(group);
    ql_channel_free(work->started);
}

static void stop_when_their_process_is_cancelled(void **state) {
    (void)state;
    sample_network *sample = sample_network_new(&(sample_shape){{8, 8, 2}, .rows = 500}, 1);
    endless_work work = {.sample = sample, .evaluator = evaluator_for(sample)};
    assert_ok(ql_run(start_and_cancel, &work, NULL));
    assert_int_equal(work.status, QL_CANCELLED);
    ql_evaluator_close(&work.evaluator);
    sample_network_free(sample);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agree_with_the_reference),
        cmocka_unit_test(give_the_same_bits_on_every_instruction_set),
        cmocka_unit_test(score_a_candidate_alike_in_any_company),
        cmocka_unit_test(sweep_a_table_that_is_larger_than_the_cache),
        cmocka_unit_test(keep_their_heads_at_the_extremes),
        cmocka_unit_test(keep_close_to_the_true_sigmoid_and_tanh),
        cmocka_unit_test(refuse_shapes_that_do_not_fit),
        cmocka_unit_test(stop_when_their_process_is_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
