/* Patterns as the kernels read them: in blocks of QL_BLOCK_ROWS rows, each stored column by column. */
#ifndef LEARN_NETWORK_BLOCKS_H
#define LEARN_NETWORK_BLOCKS_H

#include "kernels/kernel.h"

#include <gsl/gsl_vector_uint.h>
#include <quadlink/internal/dataset.h>

typedef struct {
    float *cells; /* block after block: its input columns, then its target columns */
    size_t rows, input_count, output_count;
} ql_blocks;

/* Packs the rows that `order` lists, or all where it is NULL. One that the patterns lack is QL_MISUSE. */
ql_status ql_blocks_pack(const ql_patterns *patterns, size_t input_count, size_t output_count,
                         const gsl_vector_uint *order, ql_blocks *blocks);
/* Accepts blocks that are all zero, but not a slice. */
void ql_blocks_clear(ql_blocks *blocks);

/* Fills `to`, whose cells and counts are set, with the rows of `from` that begin at `first`. */
void ql_blocks_copy_rows(const ql_blocks *from, size_t first, const ql_blocks *to);

/* Fills one block's columns, unchecked, with `rows` rows from `first` on: of `order`, or else of `values`. */
void ql_fill_columns(const gsl_matrix_float *values, const gsl_vector_uint *order, size_t first, size_t rows,
                     float *restrict columns);

static inline size_t ql_block_width(size_t rows) {
    return (rows + QL_LANES - 1) / QL_LANES * QL_LANES;
}

static inline size_t ql_block_count(const ql_blocks *blocks) {
    return (blocks->rows + QL_BLOCK_ROWS - 1) / QL_BLOCK_ROWS;
}

/* A view of up to `count` blocks. */
static inline ql_blocks ql_blocks_slice(const ql_blocks *blocks, size_t first, size_t count) {
    ql_blocks slice = *blocks;
    slice.cells += first * QL_BLOCK_ROWS * (blocks->input_count + blocks->output_count);
    slice.rows -= first * QL_BLOCK_ROWS;
    if (slice.rows > count * QL_BLOCK_ROWS)
        slice.rows = count * QL_BLOCK_ROWS;
    return slice;
}

static inline ql_block ql_block_at(const ql_blocks *blocks, size_t index) {
    ql_blocks slice = ql_blocks_slice(blocks, index, 1);
    size_t width = ql_block_width(slice.rows);
    return (ql_block){slice.cells, slice.cells + blocks->input_count * width, slice.rows, width};
}

#endif
