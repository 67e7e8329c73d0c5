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
    QL_CELLS_CODES,   /* labels that may be numbers, so that 1 and 1.0 are the same */
    /* Once they are read, these two are QL_CELLS_NUMBERS. */
    QL_CELLS_TIMES,
    QL_CELLS_AMOUNTS /* numbers that may have the column's unit beside them */
} ql_cell_kind;

/* What a column of QL_CELLS_ANY is for, which says whether "3 stars" is a number. */
typedef enum { QL_USE_INPUT, QL_USE_TARGET, QL_USE_CLASSES, QL_USE_VALUES } ql_column_use;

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
    bool time;      /* its numbers are days, as ql_time_parse gives them */
    ql_column_use use;
    ql_date_order order; /* the caller may say which it expects */
    ql_unit unit;
} ql_column;

/* All zero is empty. */
typedef struct {
    ql_column *columns;
    size_t width, rows;
    QL_LIST(double) values;         /* row after row; NaN where a value is missing */
    QL_LIST(size_t) called_summary; /* the rows with a name such as "Total" */
} ql_frame;

/* Makes `width` columns of QL_CELLS_ANY, for the caller to place. */
ql_status ql_frame_start(ql_frame *frame, size_t width);
/* `missing` holds further words that stand for no value. In a runtime it uses every thread, which changes
 * neither the frame nor any message. Where the table is interpreted, dates and amounts become numbers, and
 * rows of totals are left out unless every row is wanted. */
ql_status ql_frame_read(ql_frame *frame, ql_table *table, const ql_labels *missing);
/* Turns a column of numbers into one of labels. Other columns stay as they are. */
ql_status ql_frame_label(ql_frame *frame, size_t column, ql_table *table, const ql_labels *missing);
/* Makes one label of those that ql_label_fold takes for the same, spelt as most rows spell it. `merges`,
 * unless it is NULL, gets a list of what now counts as what. */
ql_status ql_frame_fold_labels(ql_frame *frame, size_t index, ql_writer *merges);
void ql_frame_free(ql_frame *frame);

static inline double *ql_frame_row(const ql_frame *frame, size_t row) {
    return frame->values.items + row * frame->width;
}

#endif
