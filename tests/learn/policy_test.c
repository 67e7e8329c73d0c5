/* The public forward pass, against prediction and against a known answer. */
#include "support/testing.h"

#include <quadlink/internal/network.h>
#include <quadlink/internal/random.h>
#include <quadlink/internal/simd.h>
#include <quadlink/policy.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_LAYERS = 3, MOST_UNITS = 20, MOST_ROWS = 40 };
enum { MOST_WEIGHTS = MOST_LAYERS * MOST_UNITS * (MOST_UNITS + 1), MOST_CELLS = MOST_ROWS * MOST_UNITS };

static void weights_lie_unit_after_unit_with_the_bias_last(void **state) {
    (void)state;
    ql_policy *policy;
    double output;
    assert_ok(ql_policy_new("2 2:relu 1:linear", (double[]){1, 2, 3, -1, -1, 0, 10, 100, 0.5}, 9, &policy));
    ql_policy_run(policy, (double[]){1, 2}, &output);
    assert_true(output == 80.5);
    ql_policy_free(policy);
    assert_ok(ql_policy_new(" 1  1 ", (double[]){2, -1}, 2, &policy));
    ql_policy_run(policy, (double[]){1}, &output);
    assert_true(fabs(output - tanh(1)) < 1e-6);
    ql_policy_free(policy);
}

static void bad_shapes_and_weights_are_refused(void **state) {
    (void)state;
    static const char *const bad[] = {
        "",         "6",     "6 0 1", "6 -1",          "6 8:tan 1",
        "6:relu 1", "6,8,1", "6 1:",  "6 2:softmax 1", "6 99999999999999999999"};
    ql_policy *policy;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_int_equal(ql_policy_weight_count(bad[i]), 0);
        assert_fails(ql_policy_new(bad[i], NULL, 0, &policy), QL_INVALID, "is not a network's shape");
    }
    assert_int_equal(ql_policy_weight_count("6 8 1"), 65);
    assert_fails(ql_policy_new(NULL, NULL, 0, &policy), QL_INVALID, "QL_SHAPE_NAME");
    assert_fails(ql_policy_new("1 1", (double[]){1, 2, 3}, 3, &policy), QL_INVALID, "has 2 weights, not 3");
    assert_fails(ql_policy_new("1 1", (double[]){1, NAN}, 2, &policy), QL_INVALID, "weight 1");
    assert_fails(ql_policy_new("1 1", (double[]){1e300, 0}, 2, &policy), QL_INVALID, "weight 0");
    assert_null(policy);
}

static void draw(ql_random *random, size_t count, double *doubles, float *floats) {
    for (size_t i = 0; i < count; i++)
        floats[i] = (float)(doubles[i] = 2 * ql_random_normal(random));
}

static void check_random_network(ql_random *random) {
    static const char *const names[] = {"sigmoid", "tanh", "relu", "linear", "softmax"};
    static double weights[MOST_WEIGHTS], inputs[MOST_CELLS], together[MOST_CELLS], alone[MOST_UNITS];
    static float float_weights[MOST_WEIGHTS], float_inputs[MOST_CELLS], expected[MOST_CELLS];
    ql_layer layers[MOST_LAYERS];
    ql_network network = {.layers = layers, .layer_count = 1 + ql_random_below(random, MOST_LAYERS)};
    size_t width = 1 + ql_random_below(random, MOST_UNITS), units = width,
           rows = 1 + ql_random_below(random, MOST_ROWS);
    char shape[80];
    int length = snprintf(shape, sizeof shape, "%zu", width);
    for (size_t i = 0; i < network.layer_count; i++) {
        layers[i].inputs = units;
        layers[i].units = units = 1 + ql_random_below(random, MOST_UNITS);
        layers[i].activation = (ql_activation)ql_random_below(random, i + 1 < network.layer_count ? 3 : 5);
        length += snprintf(shape + length, sizeof shape - (size_t)length, " %zu:%s", units,
                           names[layers[i].activation]);
    }
    size_t count = ql_network_weight_count(&network);
    draw(random, count, weights, float_weights);
    draw(random, rows * width, inputs, float_inputs);
    gsl_matrix_float given = ql_matrix_of(float_inputs, rows, width),
                     answers = ql_matrix_of(expected, rows, units);
    assert_ok(ql_network_predict(&network, float_weights, &given, &answers));

    for (int level = 0; level < QL_SIMD_LEVELS && ql_simd_force((ql_simd)level); level++) {
        ql_policy *policy;
        assert_ok(ql_policy_new(shape, weights, count, &policy));
        ql_policy_run_rows(policy, inputs, rows, together);
        for (size_t row = 0; row < rows; row++) {
            ql_policy_run(policy, inputs + row * width, alone);
            for (size_t i = 0; i < units; i++)
                if (alone[i] != expected[row * units + i] || alone[i] != together[row * units + i])
                    fail_msg("%s differs in row %zu with %s", shape, row, ql_simd_name((ql_simd)level));
        }
        ql_policy_free(policy);
    }
}

static void every_kernel_gives_the_bits_of_a_prediction(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 100; seed++) {
        ql_random random;
        ql_random_start(&random, seed, 0, 0, QL_RANDOM_MAKE);
        check_random_network(&random);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_lie_unit_after_unit_with_the_bias_last),
        cmocka_unit_test(bad_shapes_and_weights_are_refused),
        cmocka_unit_test(every_kernel_gives_the_bits_of_a_prediction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
