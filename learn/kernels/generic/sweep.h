/* A layer with short sums or a single unit, where a block's column takes eight registers. Strips would spend
 * as long on starting their tiles as on the sums, and would leave the sigmoid's constants no registers. The
 * operations on each value are those of product.h, so the bits are too. */
#ifndef LEARN_KERNELS_GENERIC_SWEEP_H
#define LEARN_KERNELS_GENERIC_SWEEP_H

#include "kernels/generic/product.h"

KERNEL_INLINE bool suits_sweep(const product *p) {
    return IS_EIGHT_WIDE && p->vectors == WIDEST_TILE && (p->terms <= FEW_TERMS || p->units == 1);
}

/* Whole columns of the next units. Each tile has eight sums, which is enough to hide the latency of each. */
KERNEL_INLINE void sweep_units(product *p, size_t units) {
    size_t vectors = WIDEST_TILE > units ? WIDEST_TILE / units : 1;
    UNROLLED for (size_t first = 0; first < WIDEST_TILE; first += vectors) {
        product tile = *p;
        tile.in += first;
        tile.out += first;
        multiply_tile(&tile, PRODUCT_FORWARD, units, vectors);
    }
    p->weights += units * (p->terms + 1);
    p->out += units * WIDEST_TILE;
}

KERNEL_APART void sweep_sums(const product *whole) {
    product p = *whole;
    p.vectors = WIDEST_TILE;
    for (size_t left = p.units; left >= 4; left -= 4)
        sweep_units(&p, 4);
    if (p.units & 2)
        sweep_units(&p, 2);
    if (p.units & 1)
        sweep_units(&p, 1);
}

/* A sigmoid is a long chain, and a processor looks too few instructions ahead to overlap enough of them. So
 * each turn of the loop takes each step for a different pair of values. `count` is even, and at least 4. */
KERNEL_APART void sweep_sigmoids(vector *values, size_t count) {
    enum { PAIR = 2 };
    split_exponent exponents[PAIR];
    quotient quotients[PAIR];
    UNROLLED for (size_t i = 0; i < PAIR; i++) {
        quotients[i] = logistic_quotient(logistic_exponent(values[i], 1));
        exponents[i] = logistic_exponent(values[PAIR + i], 1);
    }
    for (; count > (size_t)2 * PAIR; count -= PAIR, values += PAIR) {
        UNROLLED for (size_t i = 0; i < PAIR; i++) {
            values[i] = divide(quotients[i]);
            quotients[i] = logistic_quotient(exponents[i]);
            exponents[i] = logistic_exponent(values[(size_t)2 * PAIR + i], 1);
        }
    }
    UNROLLED for (size_t i = 0; i < PAIR; i++) {
        values[i] = divide(quotients[i]);
        values[PAIR + i] = divide(logistic_quotient(exponents[i]));
    }
}

KERNEL_INLINE void multiply_forward(product p, bool squashes) {
    if (!suits_sweep(&p)) {
        multiply(p, squashes ? PRODUCT_SIGMOID : PRODUCT_FORWARD);
        return;
    }
    sweep_sums(&p);
    if (squashes)
        sweep_sigmoids(p.out, p.units * WIDEST_TILE);
}

#endif
