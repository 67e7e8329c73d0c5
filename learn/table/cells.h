/* The steps by which columns.c fills a frame. */
#ifndef LEARN_TABLE_CELLS_H
#define LEARN_TABLE_CELLS_H

#include "table/frame.h"

#include <math.h>

/* Squares of values up to this can be summed without overflow. */
#define QL_LARGEST_VALUE 1e140

/* Appends the stretch's rows on this thread, with the columns' kinds still unsettled. */
ql_status ql_frame_append(ql_frame *frame, ql_table *table, ql_stretch *stretch, const ql_labels *missing);
/* Adds rows for the caller to fill. */
ql_status ql_frame_grow(ql_frame *frame, const ql_table *table, size_t rows);
/* Converts the marked columns of every row once more, after their kinds have changed. */
ql_status ql_frame_read_again(ql_frame *frame, ql_table *table, const ql_labels *missing,
                              const bool *columns);

/* interpret.c: turns a column that was read as labels into numbers, if it holds dates or amounts, or must. */
ql_status ql_frame_interpret(ql_frame *frame, size_t index, ql_table *table);

/* spellings.c: makes one label of those that are the same text, or in a column of codes the same number. */
ql_status ql_frame_merge_spellings(ql_frame *frame, size_t index, ql_notation notation);

/* summaries.c: sets the table's `summaries`, by the frame's columns of numbers. */
ql_status ql_frame_find_summaries(const ql_frame *frame, ql_table *table);
bool ql_row_is_called_summary(const ql_records *row);

/* The error for a word in a column of numbers, with advice that suits the word. */
ql_status ql_refuse_stray_word(const ql_table *table, const ql_column *column, size_t line, const char *cell);
/* Whether the cell is a number but for a currency or percent sign. */
bool ql_cell_has_unit(const char *cell);

/* Whether the cell's number would lose leading zeros or digits as a double. It has no branch, since no
 * predictor can guess first digits. */
static inline bool ql_cell_is_lossy(const char *cell, double value) {
    return ((cell[0] == '0') & ((unsigned char)(cell[1] - '0') <= 9)) | (fabs(value) >= 0x1p53);
}

#endif
