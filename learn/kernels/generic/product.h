/* A layer's weighted sums, a tile of registers at a time. */
#ifndef LEARN_KERNELS_GENERIC_PRODUCT_H
#define LEARN_KERNELS_GENERIC_PRODUCT_H

#include "kernels/generic/activation.h"

enum { TILE_UNITS = 6, FEW_TERMS = 32, WIDEST_TILE = IS_EIGHT_WIDE ? (int)BLOCK_VECTORS : (int)TILE_VECTORS };

typedef enum {
    PRODUCT_FORWARD, /* reads the weights as they lie, and starts each sum from its bias */
    PRODUCT_SIGMOID, /* the same, and each sum passes through the sigmoid before it leaves its register */
    PRODUCT_BACKWARD /* reads them transposed, without the bias */
} product_kind;

/* `units` columns, each a weighted sum of `terms` columns. */
typedef struct {
    const float *weights;
    const vector *in;
    vector *out;
    size_t units, terms;
    size_t vectors; /* in a column */
} product;

/* Every sum of a tile stays in a register from its first term to its last, and each load serves a whole row
 * or column of the tile. That is what keeps the multiply-add units busy. Moves `p` on to the next units. */
KERNEL_INLINE void multiply_tile(product *p, product_kind kind, size_t units, size_t vectors) {
    size_t unit_step = kind == PRODUCT_BACKWARD ? 1 : p->terms + 1;
    size_t term_step = kind == PRODUCT_BACKWARD ? p->units + 1 : 1;
    vector sums[TILE_UNITS][WIDEST_TILE];
    UNROLLED for (size_t u = 0; u < units; u++) {
        vector bias = splat(kind == PRODUCT_BACKWARD ? 0 : p->weights[u * unit_step + p->terms]);
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            sums[u][v] = bias;
        }
    }
    const vector *in = p->in;
    for (size_t term = 0; term < p->terms; term++, in += p->vectors) {
        UNROLLED for (size_t u = 0; u < units; u++) {
            vector weight = splat(p->weights[u * unit_step + term * term_step]);
            UNROLLED for (size_t v = 0; v < vectors; v++) {
                sums[u][v] = multiply_add(weight, in[v], sums[u][v]);
            }
        }
    }
    UNROLLED for (size_t u = 0; u < units; u++, p->out += p->vectors) {
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            p->out[v] = kind == PRODUCT_SIGMOID ? sigmoid(sums[u][v]) : sums[u][v];
        }
    }
    p->weights += units * unit_step;
}

/* All the units, for `vectors` of each column from `first` on. */
KERNEL_INLINE void multiply_strip(product p, product_kind kind, size_t first, size_t vectors) {
    size_t left = p.units;
    p.in += first;
    p.out += first;
    /* The tallest tile leaves the sigmoid's constants no registers, which only a long sum makes up for. */
    bool tall = p.terms > FEW_TERMS || kind != PRODUCT_SIGMOID || left == TILE_UNITS;
    /* Eight units go as 4 and 4: a thin tile has too few sums to hide the latency of each. */
    for (; tall && left >= TILE_UNITS && left != 7 && left != 8; left -= TILE_UNITS)
        multiply_tile(&p, kind, TILE_UNITS, vectors);
    for (; left >= 4 && left != 5; left -= 4)
        multiply_tile(&p, kind, 4, vectors);
    if (left >= 3) {
        multiply_tile(&p, kind, 3, vectors);
        left -= 3;
    }
    if (left == 2)
        multiply_tile(&p, kind, 2, vectors);
    else if (left == 1)
        multiply_tile(&p, kind, 1, vectors);
}

/* Each kind of strip is a function of its own. Inlined into the loops over strips and layers, the addresses
 * of every kind of tile would be worked out ahead of them, which slows small networks. */
KERNEL_APART void forward_strip(const product *p, size_t first) {
    multiply_strip(*p, PRODUCT_FORWARD, first, TILE_VECTORS);
}

KERNEL_APART void sigmoid_strip(const product *p, size_t first) {
    multiply_strip(*p, PRODUCT_SIGMOID, first, TILE_VECTORS);
}

KERNEL_APART void backward_strip(const product *p, size_t first) {
    multiply_strip(*p, PRODUCT_BACKWARD, first, TILE_VECTORS);
}

KERNEL_APART void thin_strip(const product *p, product_kind kind, size_t first) {
    if (kind == PRODUCT_FORWARD)
        multiply_strip(*p, PRODUCT_FORWARD, first, 1);
    else if (kind == PRODUCT_SIGMOID)
        multiply_strip(*p, PRODUCT_SIGMOID, first, 1);
    else
        multiply_strip(*p, PRODUCT_BACKWARD, first, 1);
}

KERNEL_INLINE void multiply(product p, product_kind kind) {
    size_t v = 0;
    for (; v + TILE_VECTORS <= p.vectors; v += TILE_VECTORS) {
        if (kind == PRODUCT_FORWARD)
            forward_strip(&p, v);
        else if (kind == PRODUCT_SIGMOID)
            sigmoid_strip(&p, v);
        else
            backward_strip(&p, v);
    }
    for (; v < p.vectors; v++)
        thin_strip(&p, kind, v);
}

#endif
