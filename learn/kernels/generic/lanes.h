/* Moving between vectors, their bits and their lanes. */
#ifndef LEARN_KERNELS_GENERIC_LANES_H
#define LEARN_KERNELS_GENERIC_LANES_H

#include <string.h>

/* For functions whose loops must meet their constant bounds, so that their arrays become registers. */
#define KERNEL_INLINE KERNEL_TARGET static inline __attribute__((always_inline))
/* For functions that are quicker with the registers to themselves. */
#define KERNEL_APART KERNEL_TARGET static __attribute__((noinline))
/* With a sanitizer's checks in every copy, unrolled tiles take four times as long to compile. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define UNROLLED _Pragma("GCC unroll 1")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

enum {
    LANE_VECTORS = QL_LANES / VECTOR_WIDTH, /* registers that make up the logical lanes */
    BLOCK_VECTORS = QL_BLOCK_ROWS / VECTOR_WIDTH,
    LANE_HALVINGS = 4,
    IS_EIGHT_WIDE = BLOCK_VECTORS == 8 /* a block's column takes eight registers, as with AVX2 */
};

KERNEL_INLINE vector_bits bits_of(vector x) {
    vector_bits bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

KERNEL_INLINE vector from_bits(vector_bits bits) {
    vector x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

KERNEL_INLINE vector load_unaligned(const float *from) {
    vector x;
    memcpy(&x, from, sizeof x);
    return x;
}

/* Sets the rows of a column that are only padding. */
KERNEL_INLINE void fill_padding(const ql_block *block, vector *column, float value) {
    for (size_t row = block->rows; row < block->width; row++)
        ((float *)column)[row] = value;
}

/* Takes `count` vectors as groups of QL_LANES floats, and gives each group's sum in a lane of its own.
 * Sixteen vectors fill the result. `count` is a power of two. */
KERNEL_INLINE vector fold_lanes(const vector *groups, size_t count) {
    vector sums[QL_LANES] = {0};
    UNROLLED for (size_t i = 0; i < count; i++) {
        sums[i] = groups[i];
    }
    UNROLLED for (size_t halving = 1; halving <= LANE_HALVINGS; halving++) {
        size_t pairs = count >> halving;
        UNROLLED for (size_t i = 0; i < pairs; i++) {
            sums[i] = evens(sums[2 * i], sums[2 * i + 1]) + odds(sums[2 * i], sums[2 * i + 1]);
        }
        if (pairs == 0)
            sums[0] = evens(sums[0], sums[0]) + odds(sums[0], sums[0]);
    }
    return sums[0];
}

/* Adds a column's rows into the logical lanes, and may spoil its padding. */
KERNEL_INLINE void sum_into_lanes(const ql_block *block, vector *column, vector lanes[LANE_VECTORS]) {
    fill_padding(block, column, 0);
    for (size_t part = 0; part < LANE_VECTORS; part++) {
        vector sum = column[part];
        for (size_t v = part + LANE_VECTORS; v < block->width / VECTOR_WIDTH; v += LANE_VECTORS)
            sum += column[v];
        lanes[part] = sum;
    }
}

KERNEL_INLINE float sum_lanes(const vector lanes[LANE_VECTORS]) {
    vector folded = fold_lanes(lanes, LANE_VECTORS);
    float sum;
    memcpy(&sum, &folded, sizeof sum);
    return sum;
}

/* Two rounds turn each 4 by 4 square, and the others move whole squares. Neither kind of shuffle needs a
 * table of lanes or overwrites its source, which makes them much quicker than `evens` and `odds`. */
KERNEL_INLINE void transpose(vector square[VECTOR_WIDTH]) {
    UNROLLED for (int round = 0; round < __builtin_ctz(VECTOR_WIDTH); round++) {
        size_t apart = (size_t)1 << round;
        UNROLLED for (size_t i = 0; i < VECTOR_WIDTH; i++) {
            if (i & apart)
                continue;
            if (round < 2)
                deal_within_quads(&square[i], &square[i + apart]);
            else
                deal_quads(&square[i], &square[i + apart]);
        }
    }
}

#endif
