/* Scoring with a candidate in each lane and a row in each vector. Every row meets the same operations in the
 * same order as in a block, so a candidate's bits do not depend on which way it was scored. */
#ifndef LEARN_KERNELS_GENERIC_CROWD_H
#define LEARN_KERNELS_GENERIC_CROWD_H

#include "kernels/generic/loss.h"

KERNEL_INLINE void spread_columns(const ql_block *block, const float *columns, size_t count, vector *out) {
    for (size_t column = 0; column < count; column++)
        for (size_t row = 0; row < block->rows; row++)
            *out++ = splat(columns[column * block->width + row]);
}

KERNEL_INLINE void interleave_weights(const float *const lanes[VECTOR_WIDTH], size_t count, vector *out) {
    if (count < VECTOR_WIDTH) {
        for (size_t i = 0; i < count; i++)
            for (size_t lane = 0; lane < VECTOR_WIDTH; lane++)
                ((float *)out)[i * VECTOR_WIDTH + lane] = lanes[lane][i];
        return;
    }
    for (size_t next = 0; next < count; next += VECTOR_WIDTH) {
        /* The last square overlaps the one before it, so that it reads nothing past the weights. */
        size_t first = next + VECTOR_WIDTH <= count ? next : count - VECTOR_WIDTH;
        vector square[VECTOR_WIDTH];
        UNROLLED for (size_t lane = 0; lane < VECTOR_WIDTH; lane++) {
            square[lane] = load_unaligned(lanes[lane] + first);
        }
        transpose(square);
        UNROLLED for (size_t i = 0; i < VECTOR_WIDTH; i++) {
            out[first + i] = square[i];
        }
    }
}

/* The order of fold_lanes, over vectors instead of lanes. */
KERNEL_INLINE vector sum_rows(vector losses[QL_CROWD_ROWS], size_t rows) {
    for (size_t row = rows; row < QL_CROWD_ROWS; row++)
        losses[row] = splat(0);
    UNROLLED for (size_t halving = 1; halving <= LANE_HALVINGS; halving++) {
        size_t pairs = (size_t)QL_CROWD_ROWS >> halving;
        UNROLLED for (size_t i = 0; i < pairs; i++) {
            losses[i] = losses[2 * i] + losses[2 * i + 1];
        }
    }
    return losses[0];
}

KERNEL_TARGET static void score_crowd(const ql_pass *pass, const ql_block *block, const float *const *weights,
                                      size_t count, ql_score *scores) {
    size_t rows = block->rows, input_count = pass->network->layers[0].inputs;
    size_t output_count = ql_output_layer(pass->network)->units;
    vector *interleaved = (vector *)pass->crowd, *inputs = interleaved + pass->weight_count;
    vector *targets = inputs + input_count * rows;
    spread_columns(block, block->inputs, input_count, inputs);
    spread_columns(block, block->targets, output_count, targets);

    for (size_t first = 0; first < count; first += VECTOR_WIDTH) {
        size_t present = count - first < VECTOR_WIDTH ? count - first : VECTOR_WIDTH;
        const float *lanes[VECTOR_WIDTH];
        for (size_t lane = 0; lane < VECTOR_WIDTH; lane++)
            lanes[lane] = weights[first + (lane < present ? lane : 0)];
        interleave_weights(lanes, pass->weight_count, interleaved);

        vector *sums = forward(pass, WEIGHTS_CROWD, (const float *)interleaved, inputs, rows);
        vector wrong = splat(0), losses[QL_CROWD_ROWS];
        for (size_t row = 0; pass->checks_sides && row < rows; row++)
            wrong += wrong_rows(sums + row, targets + row, output_count, rows);
        row_losses(pass, sums, targets, rows, losses);
        vector loss = sum_rows(losses, rows);
        for (size_t lane = 0; lane < present; lane++) {
            scores[first + lane].loss += ((const float *)&loss)[lane];
            scores[first + lane].wrong |= ((const float *)&wrong)[lane] > 0;
        }
    }
}

#endif
