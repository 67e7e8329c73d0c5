#include "network/blocks.h"

#include "network/arrays.h"

#include <quadlink/internal/memory.h>
#include <stdlib.h>

void ql_fill_columns(const gsl_matrix_float *values, const gsl_vector_uint *order, size_t first, size_t rows,
                     float *restrict columns) {
    size_t width = ql_block_width(rows), count = values->size2;
    if (rows < width)
        memset(columns, 0, count * width * sizeof *columns);
    for (size_t row = 0; row < rows; row++) {
        size_t chosen = order ? order->data[(first + row) * order->stride] : first + row;
        const float *restrict from = values->data + chosen * values->tda;
        for (size_t column = 0; column < count; column++)
            columns[column * width + row] = from[column];
    }
}

static ql_status check_order(const gsl_vector_uint *order, size_t rows) {
    for (size_t i = 0; order && i < order->size; i++)
        if (order->data[i * order->stride] >= rows)
            return ql_fail(QL_MISUSE, "there is no row %u among %zu", order->data[i * order->stride], rows);
    return QL_OK;
}

ql_status ql_blocks_pack(const ql_patterns *patterns, size_t input_count, size_t output_count,
                         const gsl_vector_uint *order, ql_blocks *blocks) {
    *blocks = (ql_blocks){0};
    gsl_matrix_float inputs = ql_matrix_of(patterns->inputs, patterns->rows, input_count),
                     targets = ql_matrix_of(patterns->targets, patterns->rows, output_count);
    QL_TRY(ql_matrix_check(&inputs, patterns->rows, input_count, "inputs"));
    QL_TRY(ql_matrix_check(&targets, patterns->rows, output_count, "targets"));
    QL_TRY(check_order(order, patterns->rows));
    size_t rows = order ? order->size : patterns->rows;
    size_t size = ql_block_width(rows) * (input_count + output_count) * sizeof(float);
    /* The patterns themselves stay in memory beside their blocks. */
    QL_TRY(ql_memory_check(2.0 * (double)size, "the table"));
    *blocks = (ql_blocks){aligned_alloc(QL_KERNEL_ALIGNMENT, size), rows, input_count, output_count};
    if (!blocks->cells)
        return ql_out_of_memory();

    for (size_t index = 0; index < ql_block_count(blocks); index++) {
        ql_blocks block = ql_blocks_slice(blocks, index, 1);
        size_t first = index * QL_BLOCK_ROWS;
        ql_fill_columns(&inputs, order, first, block.rows, block.cells);
        ql_fill_columns(&targets, order, first, block.rows,
                        block.cells + input_count * ql_block_width(block.rows));
    }
    return QL_OK;
}

void ql_blocks_copy_rows(const ql_blocks *from, size_t first, const ql_blocks *to) {
    size_t columns = to->input_count + to->output_count;
    for (size_t index = 0; index < ql_block_count(to); index++) {
        ql_blocks block = ql_blocks_slice(to, index, 1);
        size_t width = ql_block_width(block.rows);
        if (block.rows < width)
            memset(block.cells, 0, columns * width * sizeof(float));
        for (size_t row = 0; row < block.rows;) {
            ql_block source = ql_block_at(from, first / QL_BLOCK_ROWS);
            size_t skipped = first % QL_BLOCK_ROWS, left = source.rows - skipped;
            size_t count = left < block.rows - row ? left : block.rows - row;
            for (size_t column = 0; column < columns; column++)
                memcpy(block.cells + column * width + row, source.inputs + column * source.width + skipped,
                       count * sizeof(float));
            row += count;
            first += count;
        }
    }
}

void ql_blocks_clear(ql_blocks *blocks) {
    free(blocks->cells);
    *blocks = (ql_blocks){0};
}
