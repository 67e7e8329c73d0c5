#include "reference_network.h"

#include "support/testing.h"

#include <math.h>
#include <quadlink/internal/random.h>
#include <stdlib.h>

enum { MOST_UNITS = 300 };

static void draw_patterns(sample_network *sample, ql_random *random, size_t rows) {
    size_t outputs = sample->output_count;
    ql_patterns *patterns = &sample->patterns;
    *patterns = (ql_patterns){rows, calloc(rows * sample->input_count, sizeof(float)),
                              calloc(rows * outputs, sizeof(float))};
    assert_true(patterns->inputs && patterns->targets);
    ql_random_fill_normal(random, patterns->inputs, rows * sample->input_count, 1);
    ql_activation output = ql_output_layer(&sample->network)->activation;
    if (output == QL_LINEAR)
        ql_random_fill_normal(random, patterns->targets, rows * outputs, 1);
    for (size_t row = 0; output == QL_SOFTMAX && row < rows; row++)
        patterns->targets[row * outputs + ql_random_below(random, (uint32_t)outputs)] = 1;
    for (size_t i = 0; output == QL_SIGMOID && i < rows * outputs; i++)
        patterns->targets[i] = (float)ql_random_below(random, 2);
    assert_ok(ql_blocks_pack(patterns, sample->input_count, outputs, NULL, &sample->blocks));
}

sample_network *sample_network_new(const sample_shape *shape, size_t candidates) {
    sample_network *sample = test_calloc(1, sizeof *sample);
    size_t count = 0;
    for (; shape->sizes[count + 1] > 0; count++)
        sample->layers[count] = (ql_layer){shape->sizes[count], shape->sizes[count + 1], shape->hidden};
    sample->layers[count - 1].activation = shape->output;
    sample->network = (ql_network){sample->layers, count};
    sample->loss = shape->loss;
    sample->input_count = shape->sizes[0];
    sample->output_count = shape->sizes[count];
    sample->weight_count = ql_network_weight_count(&sample->network);

    ql_random random;
    ql_random_start(&random, sample->weight_count, 0, shape->rows, QL_RANDOM_WEIGHTS);
    draw_patterns(sample, &random, shape->rows);
    float *weights = sample->weights = malloc(candidates * sample->weight_count * sizeof(float));
    assert_non_null(weights);
    for (size_t i = 0; i < candidates * count; i++) {
        const ql_layer *layer = &sample->layers[i % count];
        ql_random_fill_normal(&random, weights, ql_layer_weight_count(layer),
                              1.5 / sqrt((double)layer->inputs + 1));
        weights += ql_layer_weight_count(layer);
    }
    return sample;
}

void sample_network_free(sample_network *sample) {
    ql_blocks_clear(&sample->blocks);
    free(sample->patterns.inputs);
    free(sample->patterns.targets);
    free(sample->weights);
    test_free(sample);
}

static double activation_of(ql_activation activation, double z) {
    switch (activation) {
    case QL_SIGMOID:
        return 1 / (1 + exp(-z));
    case QL_TANH:
        return tanh(z);
    case QL_RELU:
        return fmax(z, 0);
    case QL_SOFTMAX:
        return exp(z);
    default:
        return z;
    }
}

static void apply_layer(const ql_layer *layer, const double *weights, double values[MOST_UNITS]) {
    double out[MOST_UNITS], total = 0;
    for (size_t unit = 0; unit < layer->units; unit++, weights += layer->inputs + 1) {
        double z = weights[layer->inputs];
        for (size_t input = 0; input < layer->inputs; input++)
            z += weights[input] * values[input];
        out[unit] = activation_of(layer->activation, z);
        total += out[unit];
    }
    for (size_t unit = 0; unit < layer->units; unit++)
        values[unit] = layer->activation == QL_SOFTMAX ? out[unit] / total : out[unit];
}

static double output_loss(const sample_network *sample, double output, double target) {
    if (sample->loss == QL_SQUARED_ERROR)
        return (output - target) * (output - target);
    if (target == 1)
        return -log(output);
    return ql_output_layer(&sample->network)->activation == QL_SOFTMAX ? 0 : -log1p(-output);
}

double reference_loss(const sample_network *sample, const double *weights, double *outputs) {
    double loss = 0;
    for (size_t row = 0; row < sample->patterns.rows; row++) {
        double values[MOST_UNITS] = {0};
        for (size_t i = 0; i < sample->input_count; i++)
            values[i] = sample->patterns.inputs[row * sample->input_count + i];
        const double *layer_weights = weights;
        for (size_t i = 0; i < sample->network.layer_count; i++) {
            apply_layer(&sample->layers[i], layer_weights, values);
            layer_weights += ql_layer_weight_count(&sample->layers[i]);
        }
        for (size_t i = 0; i < sample->output_count; i++) {
            loss += output_loss(sample, values[i], sample->patterns.targets[row * sample->output_count + i]);
            if (outputs)
                *outputs++ = values[i];
        }
    }
    return loss;
}
