/* A layer's weighted sums, a tile of registers at a time, and the forward pass that is built from them. */
#ifndef LEARN_KERNELS_GENERIC_FORWARD_H
#define LEARN_KERNELS_GENERIC_FORWARD_H

#include "kernels/generic/activation.h"

enum { TILE_UNITS = 6 };

/* How a product reads a layer's weights. */
typedef enum {
    WEIGHTS_FORWARD,  /* as they lie, starting each sum from its bias */
    WEIGHTS_BACKWARD, /* transposed, without the bias */
    WEIGHTS_CROWD     /* as FORWARD, but each weight is a vector, with one candidate in each lane */
} weight_layout;

/* `units` columns, each a weighted sum of `terms` columns. */
typedef struct {
    const float *restrict weights;
    const vector *restrict in;
    vector *restrict out;
    size_t units, terms;
    size_t vectors; /* in a column */
} product;

KERNEL_INLINE vector weight_at(const product *p, weight_layout layout, size_t unit, size_t term) {
    if (layout == WEIGHTS_BACKWARD)
        return splat(p->weights[term * (p->units + 1) + unit]);
    size_t index = unit * (p->terms + 1) + term;
    return layout == WEIGHTS_CROWD ? ((const vector *)p->weights)[index] : splat(p->weights[index]);
}

/* Every sum of a tile stays in a register from its first term to its last, and each load serves a whole row
 * or column of the tile. That is what keeps the multiply-add units busy. */
KERNEL_INLINE void multiply_tile(const product *p, weight_layout layout, size_t first_unit, size_t units,
                                 size_t first_vector, size_t vectors) {
    vector sums[TILE_UNITS][TILE_VECTORS];
    UNROLLED for (size_t u = 0; u < units; u++) {
        vector bias = layout == WEIGHTS_BACKWARD ? splat(0) : weight_at(p, layout, first_unit + u, p->terms);
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            sums[u][v] = bias;
        }
    }
    const vector *in = p->in + first_vector;
    for (size_t term = 0; term < p->terms; term++, in += p->vectors) {
        UNROLLED for (size_t u = 0; u < units; u++) {
            vector weight = weight_at(p, layout, first_unit + u, term);
            UNROLLED for (size_t v = 0; v < vectors; v++) {
                sums[u][v] = multiply_add(weight, in[v], sums[u][v]);
            }
        }
    }
    UNROLLED for (size_t u = 0; u < units; u++) {
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            p->out[(first_unit + u) * p->vectors + first_vector + v] = sums[u][v];
        }
    }
}

KERNEL_INLINE void multiply_band(const product *p, weight_layout layout, size_t first_unit, size_t units) {
    size_t v = 0;
    for (; v + TILE_VECTORS <= p->vectors; v += TILE_VECTORS)
        multiply_tile(p, layout, first_unit, units, v, TILE_VECTORS);
    for (; v < p->vectors; v++)
        multiply_tile(p, layout, first_unit, units, v, 1);
}

KERNEL_INLINE void multiply(product p, weight_layout layout) {
    for (size_t unit = 0; unit < p.units;) {
        size_t left = p.units - unit;
        /* Eight units go as 4 and 4: a thin tile has too few sums to hide the latency of each. */
        if (left >= TILE_UNITS && left != 7 && left != 8) {
            multiply_band(&p, layout, unit, TILE_UNITS);
            unit += TILE_UNITS;
        } else if (left >= 4 && left != 5) {
            multiply_band(&p, layout, unit, 4);
            unit += 4;
        } else if (left >= 3) {
            multiply_band(&p, layout, unit, 3);
            unit += 3;
        } else if (left == 2) {
            multiply_band(&p, layout, unit, 2);
            unit += 2;
        } else {
            multiply_band(&p, layout, unit, 1);
            unit += 1;
        }
    }
}

/* Leaves every layer's columns in the scratch memory, one layer after another, and gives the last layer's.
 * Those are still sums, because the losses are more accurate when they apply the activation themselves. */
KERNEL_INLINE vector *forward(const ql_pass *pass, weight_layout layout, const float *weights,
                              const vector *in, size_t vectors) {
    const ql_layer *last = ql_output_layer(pass->network);
    vector *out = (vector *)pass->columns;
    for (const ql_layer *layer = pass->network->layers;; layer++) {
        multiply((product){weights, in, out, layer->units, layer->inputs, vectors}, layout);
        if (layer == last)
            return out;
        activate(layer, out, vectors);
        weights += ql_layer_weight_count(layer) * (layout == WEIGHTS_CROWD ? VECTOR_WIDTH : 1);
        in = out;
        out += layer->units * vectors;
    }
}

KERNEL_TARGET static vector *forward_block(const ql_pass *pass, const ql_block *block, const float *weights) {
    return forward(pass, WEIGHTS_FORWARD, weights, (const vector *)block->inputs,
                   block->width / VECTOR_WIDTH);
}

KERNEL_TARGET static const float *predict_block(const ql_pass *pass, const ql_block *block,
                                                const float *weights) {
    vector *outputs = forward_block(pass, block, weights);
    activate(ql_output_layer(pass->network), outputs, block->width / VECTOR_WIDTH);
    return (const float *)outputs;
}

#endif
