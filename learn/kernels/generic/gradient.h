/* Back-propagation. A unit's delta is the slope of the loss by its sum; deltas replace the outputs in place.
 */
#ifndef LEARN_KERNELS_GENERIC_GRADIENT_H
#define LEARN_KERNELS_GENERIC_GRADIENT_H

#include "kernels/generic/forward.h"

#include <math.h>

/* Follows judge_block. `spare` has room for a layer's columns. */
KERNEL_INLINE void output_deltas(const ql_pass *pass, const ql_block *block, vector *columns, vector *spare) {
    const ql_layer *layer = ql_output_layer(pass->network);
    const vector *targets = (const vector *)block->targets;
    size_t vectors = block->width / VECTOR_WIDTH, count = layer->units * vectors;
    if (pass->loss == QL_CROSS_ENTROPY || layer->activation == QL_SIGMOID)
        activate(layer, columns, vectors);
    if (pass->loss == QL_CROSS_ENTROPY) {
        for (size_t i = 0; i < count; i++)
            columns[i] -= targets[i];
    } else {
        for (size_t i = 0; i < count; i++)
            spare[i] = 2 * (columns[i] - targets[i]);
        apply_derivative(layer, spare, columns, vectors);
    }
    for (size_t unit = 0; unit < layer->units; unit++)
        fill_padding(block, columns + unit * vectors, 0);
}

/* Writes the lane sums of one unit's gradient: those of each input weight, and then of the bias. */
KERNEL_INLINE void unit_lane_sums(const vector *restrict deltas, const vector *restrict in, size_t inputs,
                                  size_t vectors, vector *restrict out) {
    vector delta[BLOCK_VECTORS] = {0};
    for (size_t v = 0; v < vectors; v++)
        delta[v] = deltas[v];
    for (size_t input = 0; input < inputs; input++, in += vectors) {
        for (size_t part = 0; part < LANE_VECTORS; part++) {
            vector sum = delta[part] * in[part];
            for (size_t v = part + LANE_VECTORS; v < vectors; v += LANE_VECTORS)
                sum = multiply_add(delta[v], in[v], sum);
            *out++ = sum;
        }
    }
    for (size_t part = 0; part < LANE_VECTORS; part++) {
        vector sum = delta[part];
        for (size_t v = part + LANE_VECTORS; v < vectors; v += LANE_VECTORS)
            sum += delta[v];
        *out++ = sum;
    }
}

/* Folding a vector's worth of weights together costs three operations each, and one alone would cost twelve.
 */
KERNEL_INLINE void add_folded(vector *pending, size_t count, float *gradient) {
    size_t i = 0;
    for (; i + VECTOR_WIDTH <= count; i += VECTOR_WIDTH) {
        vector sums = load_unaligned(gradient + i) + fold_lanes(pending + i * LANE_VECTORS, QL_LANES);
        memcpy(gradient + i, &sums, sizeof sums);
    }
    if (i == count)
        return;
    /* The lanes past `count` fold stale sums, which touch no other lane. */
    vector sums = fold_lanes(pending + i * LANE_VECTORS, QL_LANES);
    for (size_t lane = 0; i + lane < count; lane++)
        gradient[i + lane] += ((const float *)&sums)[lane];
}

KERNEL_TARGET static void add_layer_gradient(const ql_pass *pass, const ql_layer *layer, const vector *deltas,
                                             const vector *in, size_t vectors, float *gradient) {
    vector *pending = (vector *)pass->pending;
    size_t count = 0;
    for (size_t unit = 0; unit < layer->units; unit++, deltas += vectors) {
        vector *out = pending + count * LANE_VECTORS;
        /* With the width known, the deltas stay in registers. */
        if (vectors == BLOCK_VECTORS)
            unit_lane_sums(deltas, in, layer->inputs, BLOCK_VECTORS, out);
        else
            unit_lane_sums(deltas, in, layer->inputs, vectors, out);
        count += layer->inputs + 1;
        if (count >= QL_PENDING_SUMS || unit + 1 == layer->units) {
            add_folded(pending, count, gradient);
            gradient += count;
            count = 0;
        }
    }
}

KERNEL_TARGET static void add_gradient(const ql_pass *pass, const ql_block *block,
                                       const float *restrict weights, float *restrict gradient,
                                       ql_score *score) {
    const ql_layer *first = pass->network->layers, *layer = ql_output_layer(pass->network);
    size_t vectors = block->width / VECTOR_WIDTH, offset = pass->weight_count;
    vector *deltas = forward_block(pass, block, weights), *spare = deltas + layer->units * vectors;
    vector lanes[LANE_VECTORS];
    judge_block(pass, block, deltas, lanes, &score->wrong);
    score->loss += sum_lanes(lanes);
    output_deltas(pass, block, deltas, spare);

    for (; layer != first; layer--) {
        vector *below = deltas - layer->inputs * vectors;
        offset -= ql_layer_weight_count(layer);
        add_layer_gradient(pass, layer, deltas, below, vectors, gradient + offset);
        multiply((product){weights + offset, deltas, spare, layer->inputs, layer->units, vectors},
                 PRODUCT_BACKWARD);
        apply_derivative(layer - 1, spare, below, vectors);
        deltas = below;
    }
    add_layer_gradient(pass, first, deltas, (const vector *)block->inputs, vectors, gradient);
}

/* Plain C that the compiler turns into vectors. Square roots and quotients are exact on every processor. */
KERNEL_TARGET static void adam_step(const ql_adam_step *step, size_t count, float *restrict gradient,
                                    float *restrict weights) {
    /* Moments that decay for ever would end as denormal numbers. */
    const float least = 1e-15F;
    float *restrict mean = step->mean, *restrict square = step->square;
    const float *restrict decay = step->decay;
    float scale = step->scale, penalty = step->penalty, rate = step->rate, epsilon = step->epsilon;
    for (size_t i = 0; i < count; i++) {
        float slope = scale * gradient[i] + penalty * decay[i] * weights[i] + least;
        mean[i] += (1 - QL_ADAM_MEAN_MEMORY) * (slope - mean[i]);
        square[i] += (1 - QL_ADAM_SQUARE_MEMORY) * (slope * slope - square[i]);
        weights[i] -= rate * mean[i] / (sqrtf(square[i]) + epsilon);
        gradient[i] = 0;
    }
}

#endif
