/* A file's first rows, from which its layout is worked out. */
#ifndef LEARN_TABLE_SAMPLE_H
#define LEARN_TABLE_SAMPLE_H

#include "table/labels.h"
#include "table/number.h"
#include "table/records.h"

enum { QL_SAMPLE_ROWS = 300 };

typedef struct {
    ql_place start, next;
    size_t count, used; /* as in ql_records */
    size_t first;       /* the number of its first cell in the sample */
} ql_sample_row;

/* What the caller knows of the cells. */
typedef struct {
    const ql_labels *missing; /* further words for no value, borrowed; or NULL */
    bool interpret;           /* dates, amounts and the like are looked for; see the key `literal` */
    char decimal;             /* the mark of the table that a model learnt from, or 0 */
} ql_cell_hints;

typedef struct {
    char separator;
    ql_cell_hints hints;
    ql_sample_row rows[QL_SAMPLE_ROWS];
    size_t row_count;
    ql_writer text;         /* the cells, each with its zero byte */
    QL_LIST(size_t) starts; /* where each lies in `text` */
    /* The longest run of rows with equally many cells. It lies in the table, whatever stands above. */
    size_t run_start, run_end;
    size_t width;       /* the cells in each row of the run */
    size_t least_width; /* without the last columns that are empty throughout the run */
} ql_sample;

/* Cuts the text with `separator`, or for 0 with the one that makes the best table of it. */
ql_status ql_sample_take(const char *origin, ql_place from, const char *end, char separator,
                         ql_cell_hints hints, ql_sample **sample);
/* Accepts NULL. */
void ql_sample_free(ql_sample *sample);

/* "" past the row's end. */
const char *ql_sample_cell(const ql_sample *sample, size_t row, size_t column);

/* Works out the decimal mark from the rows from `first_row` on. */
ql_status ql_sample_notation(const ql_sample *sample, const char *origin, size_t first_row,
                             ql_notation *notation);

/* Whether the cell is a number with either decimal mark. */
bool ql_sample_number(const char *cell, double *value);
/* Whether the cell is a word for no value. A listed number, such as -999, still shows a column of numbers. */
bool ql_sample_missing(const ql_sample *sample, const char *cell);

#endif
