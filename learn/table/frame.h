/* Chosen columns of a table as one matrix of doubles, at the full precision of the file. */
#ifndef LEARN_TABLE_FRAME_H
#define LEARN_TABLE_FRAME_H

#include "table/table.h"

#include <quadlink/internal/list.h>

typedef enum {
    QL_CELLS_ANY,     /* numbers or labels, whichever the column holds */
    QL_CELLS_NUMBERS, /* a word is an error */
    QL_CELLS_BITS,    /* 0 and 1, with none missing */
    QL_CELLS_LABELS,  /* text, compared as it is spelt */
    QL_CELLS_CODES    /* labels that may be numbers, so that 1 and 1.0 are the same */
} ql_cell_kind;

typedef struct {
    size_t position;   /* in the table, from 0; with QL_NONE every value is missing */
    ql_cell_kind kind; /* reading settles QL_CELLS_ANY */
    ql_labels labels;  /* unless the column holds numbers, its values are the numbers of these */
    size_t numbers, words;
    size_t small; /* how many numbers from the top have at most two digits, and so took a short cut */
    size_t first_word_line;
    size_t unknown; /* the cells that aligning has made missing, since the schema lacks their label */
    bool gaps;      /* a cell was missing */
    bool lossy;     /* as a double, one of its numbers would lose leading zeros or digits */
} ql_column;

/* All zero is empty. */
typedef struct {
    ql_column *columns;
    size_t width, rows;
    QL_LIST(double) values; /* row after row; NaN where a value is missing */
} ql_frame;

/* Makes `width` columns of QL_CELLS_ANY, for the caller to place. */
ql_status ql_frame_start(ql_frame *frame, size_t width);
/* `missing` holds further words that stand for no value. In a runtime it uses every thread, which changes
 * neither the frame nor any message. */
ql_status ql_frame_read(ql_frame *frame, ql_table *table, const ql_labels *missing);
/* Turns a column of numbers into one of labels. Other columns stay as they are. */
ql_status ql_frame_label(ql_frame *frame, size_t column, ql_table *table, const ql_labels *missing);
void ql_frame_free(ql_frame *frame);

static inline double *ql_frame_row(const ql_frame *frame, size_t row) {
    return frame->values.items + row * frame->width;
}

#endif
