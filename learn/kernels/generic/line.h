/* The gradient of a linear regression with one target. A block is so little work there that folding its lanes
 * would take most of the time, so the lanes are carried from block to block. */
#ifndef LEARN_KERNELS_GENERIC_LINE_H
#define LEARN_KERNELS_GENERIC_LINE_H

#include "kernels/generic/lanes.h"

#include <stdint.h>

KERNEL_INLINE void add_products(const vector *a, const vector *b, vector *lanes) {
    UNROLLED for (size_t part = 0; part < LANE_VECTORS; part++) {
        vector sum = a[part] * b[part];
        UNROLLED for (size_t v = part + LANE_VECTORS; v < BLOCK_VECTORS; v += LANE_VECTORS) {
            sum = multiply_add(a[v], b[v], sum);
        }
        lanes[part] += sum;
    }
}

/* The processor fetches ahead only while a block is first read, and then stands still during the sums. Asking
 * for a later block at an even pace through both hides that. An address past the end does no harm. */
KERNEL_INLINE void fetch_half_column(bool fetches, uintptr_t *ahead) {
    enum { LINE = 64, LINES = QL_BLOCK_ROWS * sizeof(float) / LINE / 2 };
    if (!fetches)
        return;
    UNROLLED for (size_t line = 0; line < LINES; line++, *ahead += LINE) {
        __builtin_prefetch((const void *)*ahead); /* NOLINT(performance-no-int-to-ptr) */
    }
}

KERNEL_INLINE void add_blocks(const float *restrict cells, size_t blocks, size_t inputs,
                              const float *restrict weights, float *restrict lanes, bool fetches) {
    const vector *block = (const vector *)cells;
    vector *sums = (vector *)lanes, ones[BLOCK_VECTORS];
    UNROLLED for (size_t v = 0; v < BLOCK_VECTORS; v++) {
        ones[v] = splat(1);
    }
    for (; blocks > 0; blocks--, block += (inputs + 1) * BLOCK_VECTORS) {
        vector errors[BLOCK_VECTORS];
        uintptr_t ahead = (uintptr_t)block + 2 * (inputs + 1) * QL_BLOCK_ROWS * sizeof(float);
        UNROLLED for (size_t v = 0; v < BLOCK_VECTORS; v++) {
            errors[v] = splat(weights[inputs]) - block[inputs * BLOCK_VECTORS + v];
        }
        for (size_t input = 0; input < inputs; input++) {
            vector weight = splat(weights[input]);
            fetch_half_column(fetches, &ahead);
            UNROLLED for (size_t v = 0; v < BLOCK_VECTORS; v++) {
                errors[v] = multiply_add(weight, block[input * BLOCK_VECTORS + v], errors[v]);
            }
        }
        for (size_t input = 0; input < inputs; input++) {
            fetch_half_column(fetches, &ahead);
            add_products(errors, block + input * BLOCK_VECTORS, sums + input * LANE_VECTORS);
        }
        fetch_half_column(fetches, &ahead);
        fetch_half_column(fetches, &ahead);
        add_products(errors, ones, sums + inputs * LANE_VECTORS);
        add_products(errors, errors, sums + (inputs + 1) * LANE_VECTORS);
    }
}

KERNEL_TARGET static void add_line_sums(const float *restrict cells, size_t blocks, size_t inputs,
                                        const float *restrict weights, float *restrict lanes) {
    /* With more, the blocks that were fetched would push the present one out of the first-level cache. */
    enum { FEW_INPUTS = 20 };
    if (IS_EIGHT_WIDE && inputs <= FEW_INPUTS)
        add_blocks(cells, blocks, inputs, weights, lanes, true);
    else
        add_blocks(cells, blocks, inputs, weights, lanes, false);
}

#endif
