/* The forward pass, layer after layer, for a prediction or a score. */
#ifndef LEARN_KERNELS_GENERIC_FORWARD_H
#define LEARN_KERNELS_GENERIC_FORWARD_H

#include "kernels/generic/loss.h"
#include "kernels/generic/sweep.h"

/* Leaves every layer's columns in the scratch memory, one layer after another, and gives the last layer's.
 * Those are still sums, because the losses are more accurate when they apply the activation themselves. */
KERNEL_INLINE vector *forward_block(const ql_pass *pass, const ql_block *block, const float *weights) {
    const ql_layer *last = ql_output_layer(pass->network);
    size_t vectors = block->width / VECTOR_WIDTH;
    const vector *in = (const vector *)block->inputs;
    vector *out = (vector *)pass->columns;
    for (const ql_layer *layer = pass->network->layers;; layer++) {
        const vector *addends = layer == pass->network->layers ? (const vector *)pass->addends : NULL;
        bool squashes = layer != last && layer->activation == QL_SIGMOID && !addends;
        multiply_forward((product){weights, in, out, layer->units, layer->inputs, vectors}, squashes);
        for (size_t i = 0; addends && i < layer->units * vectors; i++)
            out[i] += addends[i];
        if (layer == last)
            return out;
        if (!squashes)
            activate(layer, out, vectors);
        weights += ql_layer_weight_count(layer);
        in = out;
        out += layer->units * vectors;
    }
}

KERNEL_TARGET static const float *predict_block(const ql_pass *pass, const ql_block *block,
                                                const float *weights) {
    vector *outputs = forward_block(pass, block, weights);
    activate(ql_output_layer(pass->network), outputs, block->width / VECTOR_WIDTH);
    return (const float *)outputs;
}

/* Folding the lanes is a long chain of steps, which a vector's worth of candidates can share. */
KERNEL_TARGET static void score_block(const ql_pass *pass, const ql_block *block, const float *const *weights,
                                      size_t count, ql_score *scores) {
    vector *lanes = (vector *)pass->pending;
    for (size_t first = 0; first < count; first += VECTOR_WIDTH) {
        size_t present = count - first < VECTOR_WIDTH ? count - first : VECTOR_WIDTH;
        for (size_t i = 0; i < present; i++)
            judge_block(pass, block, forward_block(pass, block, weights[first + i]), lanes + i * LANE_VECTORS,
                        &scores[first + i].wrong);
        /* The lanes past `present` fold stale sums, which touch no other lane. */
        vector losses = present == 1 ? fold_lanes(lanes, LANE_VECTORS) : fold_lanes(lanes, QL_LANES);
        for (size_t i = 0; i < present; i++)
            scores[first + i].loss += ((const float *)&losses)[i];
    }
}

#endif
