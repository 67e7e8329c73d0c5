/* Scoring with a candidate in each lane and a row in each vector. Every row meets the same operations in the
 * same order as in a block, so a candidate's bits do not depend on which way it was scored.
 *
 * These networks are so small that moving values costs as much as computing them. So a few rows at a time go
 * through the whole network, and the output layer's sums turn into losses without leaving their registers. */
#ifndef LEARN_KERNELS_GENERIC_INTERLEAVED_H
#define LEARN_KERNELS_GENERIC_INTERLEAVED_H

#include "kernels/generic/loss.h"

enum { MOST_ROWS_AT_ONCE = 8 };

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

/* A few rows on their way through the layers. */
typedef struct {
    size_t rows;
    const ql_layer *layer;
    const vector *weights; /* of the next unit */
    const float *inputs;   /* the block's, which all lanes share */
    const vector *below;   /* the outputs of the layer before; NULL in the first */
    const float *targets;  /* of the next output */
    vector margin;         /* the least that side_margin has given */
} interleaved_rows;

/* Moves on to the next unit. */
KERNEL_INLINE void unit_sums(interleaved_rows *at, vector *sums) {
    const vector *weight = at->weights, *bias = weight + at->layer->inputs;
    UNROLLED for (size_t row = 0; row < at->rows; row++) {
        sums[row] = *bias;
    }
    if (at->below) {
        for (const vector *in = at->below; weight != bias; weight++, in += at->rows) {
            UNROLLED for (size_t row = 0; row < at->rows; row++) {
                sums[row] = multiply_add(*weight, in[row], sums[row]);
            }
        }
    } else {
        for (const float *in = at->inputs; weight != bias; weight++, in += QL_INTERLEAVED_ROWS) {
            UNROLLED for (size_t row = 0; row < at->rows; row++) {
                sums[row] = multiply_add(*weight, splat(in[row]), sums[row]);
            }
        }
    }
    at->weights = bias + 1;
}

KERNEL_INLINE void squash(vector *sums, size_t rows) {
    UNROLLED for (size_t row = 0; row < rows; row++) {
        sums[row] = sigmoid(sums[row]);
    }
}

KERNEL_INLINE void pass_hidden_layers(const ql_pass *pass, interleaved_rows *at) {
    vector *out = (vector *)pass->columns, sums[MOST_ROWS_AT_ONCE];
    for (; at->layer != ql_output_layer(pass->network); at->layer++) {
        vector *columns = out;
        bool squashes = at->layer->activation == QL_SIGMOID;
        for (size_t left = at->layer->units; left > 0; left--, out += at->rows) {
            unit_sums(at, sums);
            if (squashes)
                squash(sums, at->rows);
            UNROLLED for (size_t row = 0; row < at->rows; row++) {
                out[row] = sums[row];
            }
        }
        if (!squashes)
            activate(at->layer, columns, at->rows);
        at->below = columns;
    }
}

/* Gives the next output's targets too. */
KERNEL_INLINE const float *output_sums(const ql_pass *pass, interleaved_rows *at, vector *sums) {
    const float *targets = at->targets;
    at->targets += QL_INTERLEAVED_ROWS;
    unit_sums(at, sums);
    if (pass->checks_sides) {
        UNROLLED for (size_t row = 0; row < at->rows; row++) {
            at->margin = lesser(at->margin, side_margin(sums[row], splat(targets[row])));
        }
    }
    return targets;
}

KERNEL_INLINE void interleaved_squared_errors(const ql_pass *pass, interleaved_rows *at, vector *losses) {
    vector sums[MOST_ROWS_AT_ONCE];
    for (size_t left = at->layer->units; left > 0; left--) {
        const float *targets = output_sums(pass, at, sums);
        if (at->layer->activation == QL_SIGMOID)
            squash(sums, at->rows);
        UNROLLED for (size_t row = 0; row < at->rows; row++) {
            losses[row] = add_squared_error(losses[row], sums[row], splat(targets[row]));
        }
    }
}

KERNEL_INLINE void interleaved_cross_entropies(const ql_pass *pass, interleaved_rows *at, vector *losses) {
    vector sums[MOST_ROWS_AT_ONCE], factors[MOST_ROWS_AT_ONCE];
    for (size_t unit = 0; unit < at->layer->units;) {
        UNROLLED for (size_t row = 0; row < at->rows; row++) {
            factors[row] = splat(1);
        }
        for (size_t end = logarithm_end(unit, at->layer->units); unit < end; unit++) {
            const float *targets = output_sums(pass, at, sums);
            UNROLLED for (size_t row = 0; row < at->rows; row++) {
                add_cross_entropy(&losses[row], &factors[row], sums[row], splat(targets[row]));
            }
        }
        UNROLLED for (size_t row = 0; row < at->rows; row++) {
            losses[row] += logarithm(factors[row]);
        }
    }
}

/* Sets the losses of `rows` rows from `first` on, and gives the least margin so far. */
KERNEL_INLINE vector score_rows(const ql_pass *pass, const ql_block *block, size_t first, size_t rows,
                                vector margin, vector *losses) {
    interleaved_rows at = {.rows = rows,
                           .layer = pass->network->layers,
                           .weights = (const vector *)pass->interleaved,
                           .inputs = block->inputs + first,
                           .targets = block->targets + first,
                           .margin = margin};
    vector own[MOST_ROWS_AT_ONCE];
    pass_hidden_layers(pass, &at);
    UNROLLED for (size_t row = 0; row < rows; row++) {
        own[row] = splat(0);
    }
    if (pass->loss == QL_SQUARED_ERROR)
        interleaved_squared_errors(pass, &at, own);
    else
        interleaved_cross_entropies(pass, &at, own);
    UNROLLED for (size_t row = 0; row < rows; row++) {
        losses[first + row] = own[row];
    }
    return at.margin;
}

/* The order of fold_lanes, over vectors instead of lanes. */
KERNEL_INLINE vector sum_rows(const vector losses[QL_INTERLEAVED_ROWS]) {
    vector sums[QL_INTERLEAVED_ROWS];
    UNROLLED for (size_t halving = 1; halving <= LANE_HALVINGS; halving++, losses = sums) {
        size_t pairs = (size_t)QL_INTERLEAVED_ROWS >> halving;
        UNROLLED for (size_t i = 0; i < pairs; i++) {
            sums[i] = losses[2 * i] + losses[2 * i + 1];
        }
    }
    return sums[0];
}

/* One vector's worth of candidates, of which the first `present` count. `losses` is zero past the rows. */
KERNEL_APART void score_lanes(const ql_pass *pass, const ql_block *block, const float *const *weights,
                              size_t present, vector *losses, ql_score *scores) {
    interleave_weights(weights, pass->weight_count, (vector *)pass->interleaved);
    vector margin = splat(1);
    size_t row = 0;
    for (; row + MOST_ROWS_AT_ONCE <= block->rows; row += MOST_ROWS_AT_ONCE)
        margin = score_rows(pass, block, row, MOST_ROWS_AT_ONCE, margin, losses);
    if (row + 4 <= block->rows) {
        margin = score_rows(pass, block, row, 4, margin, losses);
        row += 4;
    }
    for (; row < block->rows; row++)
        margin = score_rows(pass, block, row, 1, margin, losses);

    vector loss = sum_rows(losses), wrong = wrong_if_narrow(margin);
    for (size_t lane = 0; lane < present; lane++)
        scores[lane].loss += ((const float *)&loss)[lane];
    for (size_t lane = 0; pass->checks_sides && lane < present; lane++)
        scores[lane].wrong |= ((const float *)&wrong)[lane] > 0;
}

KERNEL_TARGET static void score_interleaved(const ql_pass *pass, const ql_block *block,
                                            const float *const *weights, size_t count, ql_score *scores) {
    vector losses[QL_INTERLEAVED_ROWS];
    UNROLLED for (size_t row = 0; row < QL_INTERLEAVED_ROWS; row++) {
        losses[row] = splat(0);
    }
    for (; count >= VECTOR_WIDTH; count -= VECTOR_WIDTH, weights += VECTOR_WIDTH, scores += VECTOR_WIDTH)
        score_lanes(pass, block, weights, VECTOR_WIDTH, losses, scores);
    if (count == 0)
        return;
    const float *lanes[VECTOR_WIDTH];
    for (size_t lane = 0; lane < VECTOR_WIDTH; lane++)
        lanes[lane] = weights[lane < count ? lane : 0];
    score_lanes(pass, block, lanes, count, losses, scores);
}

#endif
