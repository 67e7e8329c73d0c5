#include "network/blocks.h"

#include <quadlink/internal/memory.h>
#include <stdlib.h>

void ql_fill_columns(const float *values, size_t count, const uint32_t *order, size_t rows, float *columns) {
    size_t width = ql_block_width(rows);
    if (rows < width)
        memset(columns, 0, count * width * sizeof *columns);
    for (size_t row = 0; row < rows; row++) {
        const float *from = values + (order ? order[row] : row) * count;
        for (size_t column = 0; column < count; column++)
            columns[column * width + row] = from[column];
    }
}

ql_status ql_blocks_pack(const ql_patterns *patterns, size_t input_count, size_t output_count,
                         const uint32_t *order, ql_blocks *blocks) {
    size_t size = ql_block_width(patterns->rows) * (input_count + output_count) * sizeof(float);
    /* The patterns themselves stay in memory beside their blocks. */
    QL_TRY(ql_memory_check(2.0 * (double)size, "the table"));
    *blocks =
        (ql_blocks){aligned_alloc(QL_KERNEL_ALIGNMENT, size), patterns->rows, input_count, output_count};
    if (!blocks->cells)
        return ql_out_of_memory();

    for (size_t index = 0; index < ql_block_count(blocks); index++) {
        ql_blocks block = ql_blocks_slice(blocks, index, 1);
        size_t first = index * QL_BLOCK_ROWS, skipped = order ? 0 : first;
        const uint32_t *chosen = order ? order + first : NULL;
        ql_fill_columns(patterns->inputs + skipped * input_count, input_count, chosen, block.rows,
                        block.cells);
        ql_fill_columns(patterns->targets + skipped * output_count, output_count, chosen, block.rows,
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
