/* From the output layer's sums to each row's loss. A row's values lie `stride` vectors apart. */
#ifndef LEARN_KERNELS_GENERIC_LOSS_H
#define LEARN_KERNELS_GENERIC_LOSS_H

#include "kernels/generic/activation.h"

/* A sum this far on the right side of 0 gives a sigmoid that does not round to 0.5. */
#define LEAST_MARGIN 1e-6F

enum { FACTORS_PER_LOGARITHM = 64 };

/* ---- One output's part, for scoring by blocks and interleaved alike ---- */

KERNEL_INLINE vector add_squared_error(vector loss, vector output, vector target) {
    return multiply_add(output - target, output - target, loss);
}

/* A sigmoid's loss is max(z, 0) - t z + log(1 + exp(-|z|)), which is accurate however sure the network is.
 * The last terms share a logarithm, which the caller takes of `factors`. */
KERNEL_INLINE void add_cross_entropy(vector *loss, vector *factors, vector z, vector target) {
    *loss += multiply_add(target, -z, greater(splat(0), z));
    *factors = multiply_add(*factors, exponential(lesser(z, -z)), *factors);
}

/* The outputs from `unit` up to this one can share a logarithm: no factor exceeds 2, so none overflows. */
KERNEL_INLINE size_t logarithm_end(size_t unit, size_t units) {
    return units - unit > FACTORS_PER_LOGARITHM ? unit + FACTORS_PER_LOGARITHM : units;
}

KERNEL_INLINE vector side_margin(vector z, vector target) {
    return (target - 0.5F) * z;
}

/* 1 where the least margin leaves an output on the wrong side of 0.5, and otherwise 0. */
KERNEL_INLINE vector wrong_if_narrow(vector margin) {
    return 1 - if_positive(margin - LEAST_MARGIN, splat(1));
}

/* ---- A block's rows ---- */

/* The values are outputs, or with `squashes` the sums of sigmoids. Each addition waits for the one before it,
 * so `vectors` of them go side by side. */
KERNEL_INLINE void squared_errors(const vector *values, const vector *targets, size_t units, size_t stride,
                                  size_t vectors, bool squashes, vector *losses) {
    vector sums[TILE_VECTORS] = {0};
    for (size_t i = 0; i < units * stride; i += stride) {
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            vector output = squashes ? sigmoid(values[i + v]) : values[i + v];
            sums[v] = add_squared_error(sums[v], output, targets[i + v]);
        }
    }
    UNROLLED for (size_t v = 0; v < vectors; v++) {
        losses[v] = sums[v];
    }
}

KERNEL_INLINE vector sigmoid_cross_entropy(const vector *sums, const vector *targets, size_t units,
                                           size_t stride) {
    vector loss = splat(0);
    for (size_t unit = 0; unit < units;) {
        vector factors = splat(1);
        for (size_t end = logarithm_end(unit, units); unit < end; unit++)
            add_cross_entropy(&loss, &factors, sums[unit * stride], targets[unit * stride]);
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

/* With the squared error, this turns `sums` into outputs, unless they are sigmoids. */
KERNEL_INLINE void row_losses(const ql_pass *pass, vector *sums, const vector *targets, size_t vectors,
                              vector *losses) {
    const ql_layer *layer = ql_output_layer(pass->network);
    if (pass->loss == QL_SQUARED_ERROR) {
        bool squashes = layer->activation == QL_SIGMOID;
        if (!squashes)
            activate(layer, sums, vectors);
        size_t v = 0;
        for (; v + TILE_VECTORS <= vectors; v += TILE_VECTORS)
            squared_errors(sums + v, targets + v, layer->units, vectors, TILE_VECTORS, squashes, losses + v);
        for (; v < vectors; v++)
            squared_errors(sums + v, targets + v, layer->units, vectors, 1, squashes, losses + v);
    } else if (layer->activation == QL_SOFTMAX) {
        for (size_t v = 0; v < vectors; v++)
            losses[v] = softmax_cross_entropy(sums + v, targets + v, layer->units, vectors);
    } else {
        for (size_t v = 0; v < vectors; v++)
            losses[v] = sigmoid_cross_entropy(sums + v, targets + v, layer->units, vectors);
    }
}

KERNEL_INLINE vector wrong_rows(const vector *sums, const vector *targets, size_t units, size_t stride) {
    vector margin = splat(1);
    for (size_t i = 0; i < units * stride; i += stride)
        margin = lesser(margin, side_margin(sums[i], targets[i]));
    return wrong_if_narrow(margin);
}

/* Leaves the block's loss in QL_LANES parts, and sets `wrong`. Uses the spare column that follows the sums.
 */
KERNEL_APART void judge_block(const ql_pass *pass, const ql_block *block, vector *sums, vector *lanes,
                              bool *wrong) {
    size_t units = ql_output_layer(pass->network)->units, vectors = block->width / VECTOR_WIDTH;
    const vector *targets = (const vector *)block->targets;
    vector *column = sums + units * vectors;
    if (pass->checks_sides && !*wrong) {
        for (size_t v = 0; v < vectors; v++)
            column[v] = wrong_rows(sums + v, targets + v, units, vectors);
        sum_into_lanes(block, column, lanes);
        *wrong = sum_lanes(lanes) > 0;
    }
    /* With the width known, the loops over it vanish. */
    if (vectors == BLOCK_VECTORS)
        row_losses(pass, sums, targets, BLOCK_VECTORS, column);
    else
        row_losses(pass, sums, targets, vectors, column);
    sum_into_lanes(block, column, lanes);
}

#endif
