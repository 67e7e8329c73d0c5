/* From the output layer's sums to each row's loss. A row's values lie `stride` vectors apart. */
#ifndef LEARN_KERNELS_GENERIC_LOSS_H
#define LEARN_KERNELS_GENERIC_LOSS_H

#include "kernels/generic/forward.h"

/* A sum this far on the right side of 0 gives a sigmoid that does not round to 0.5. */
#define LEAST_MARGIN 1e-6F

enum { FACTORS_PER_LOGARITHM = 64 };

KERNEL_INLINE vector squared_error(const vector *outputs, const vector *targets, size_t units,
                                   size_t stride) {
    vector loss = splat(0);
    for (size_t i = 0; i < units * stride; i += stride) {
        vector error = outputs[i] - targets[i];
        loss = multiply_add(error, error, loss);
    }
    return loss;
}

/* An output's loss is max(z, 0) - t z + log(1 + exp(-|z|)), which is accurate however sure the network is.
 * The last terms share a logarithm: their arguments are at most 2, so a product of 64 cannot overflow. */
KERNEL_INLINE vector sigmoid_cross_entropy(const vector *sums, const vector *targets, size_t units,
                                           size_t stride) {
    vector loss = splat(0);
    for (size_t unit = 0; unit < units;) {
        size_t end = units - unit > FACTORS_PER_LOGARITHM ? unit + FACTORS_PER_LOGARITHM : units;
        vector factors = splat(1);
        for (; unit < end; unit++) {
            vector z = sums[unit * stride];
            loss += multiply_add(targets[unit * stride], -z, greater(splat(0), z));
            factors = multiply_add(factors, exponential(lesser(z, -z)), factors);
        }
        loss += logarithm(factors);
    }
    return loss;
}

KERNEL_INLINE vector softmax_cross_entropy(const vector *sums, const vector *targets, size_t units,
                                           size_t stride) {
    vector maximum = row_maximum(sums, units, stride), total = splat(0), chosen = splat(0);
    for (size_t i = 0; i < units * stride; i += stride) {
        vector shifted = sums[i] - maximum;
        total += exponential(shifted);
        chosen = multiply_add(targets[i], shifted, chosen);
    }
    return logarithm(total) - chosen;
}

/* With the squared error, this turns `sums` into outputs. */
KERNEL_TARGET static void row_losses(const ql_pass *pass, vector *sums, const vector *targets, size_t vectors,
                                     vector *losses) {
    const ql_layer *layer = ql_output_layer(pass->network);
    if (pass->loss == QL_SQUARED_ERROR) {
        activate(layer, sums, vectors);
        for (size_t v = 0; v < vectors; v++)
            losses[v] = squared_error(sums + v, targets + v, layer->units, vectors);
    } else if (layer->activation == QL_SOFTMAX) {
        for (size_t v = 0; v < vectors; v++)
            losses[v] = softmax_cross_entropy(sums + v, targets + v, layer->units, vectors);
    } else {
        for (size_t v = 0; v < vectors; v++)
            losses[v] = sigmoid_cross_entropy(sums + v, targets + v, layer->units, vectors);
    }
}

/* 1 for each row with an output on the wrong side of 0.5, and 0 for the others. */
KERNEL_INLINE vector wrong_rows(const vector *sums, const vector *targets, size_t units, size_t stride) {
    vector margin = splat(1);
    for (size_t i = 0; i < units * stride; i += stride)
        margin = lesser(margin, (targets[i] - 0.5F) * sums[i]);
    return 1 - if_positive(margin - LEAST_MARGIN, splat(1));
}

KERNEL_TARGET static void add_score(const ql_pass *pass, const ql_block *block, vector *sums,
                                    ql_score *score) {
    const vector *targets = (const vector *)block->targets;
    size_t vectors = block->width / VECTOR_WIDTH;
    vector column[BLOCK_VECTORS] = {0};
    if (pass->checks_sides && !score->wrong) {
        for (size_t v = 0; v < vectors; v++)
            column[v] = wrong_rows(sums + v, targets + v, ql_output_layer(pass->network)->units, vectors);
        fill_padding(block, column, 0);
        score->wrong = sum_column(column, vectors) > 0;
    }
    row_losses(pass, sums, targets, vectors, column);
    fill_padding(block, column, 0);
    score->loss += sum_column(column, vectors);
}

KERNEL_TARGET static void score_block(const ql_pass *pass, const ql_block *block, const float *weights,
                                      ql_score *score) {
    add_score(pass, block, forward_block(pass, block, weights), score);
}

#endif
