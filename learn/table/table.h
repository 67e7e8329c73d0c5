/* A table as people save it: its layout worked out, its columns named, and its rows ready to be walked. */
#ifndef LEARN_TABLE_TABLE_H
#define LEARN_TABLE_TABLE_H

#include "table/header.h"
#include "table/text.h"
#include "table/times.h"

#include <quadlink/internal/table_keys.h>

/* All zero is closed. */
typedef struct {
    const char *origin; /* what messages call the file */
    ql_writer text;
    char separator;
    ql_notation notation;
    char amounts_decimal;      /* the mark that numbers with units have shown, or 0 */
    ql_date_order dates;       /* as the keys give it */
    bool interpret, every_row; /* as hinted */
    size_t width;
    bool has_header;
    size_t marker;             /* 1 if the header's first cell, such as "#", names no column */
    ql_labels names;           /* one for each column; "column 3" where the file gives none */
    size_t first_line;         /* of the header, or of the first row */
    size_t title_lines;        /* the lines above that were found to be titles */
    ql_records units;          /* a row of units below the header; it has no cells if there is none */
    QL_LIST(size_t) summaries; /* the rising numbers of the rows that walks leave out as totals or means */
    size_t summary_line;       /* of the first of them */
    size_t footer_line;        /* a last line that ql_table_walk left out, such as "EOF" or a total; or 0 */
    ql_place first, data;      /* where `first_line` begins, and the rows of data */
    const char *last_cell;     /* where the last ends: only separators and spaces follow */
    size_t row_limit;          /* for the caller to set: a walk ends after this many rows, unless it is 0 */
} ql_table;

/* `keys` may be NULL. The table borrows `path`, and needs closing even after a failure. */
ql_status ql_table_open(ql_table *table, const char *path, const ql_table_keys *keys, ql_header_hints hints);
void ql_table_close(ql_table *table);

/* Calls `visit` for each row of data, which has at least `width` cells, until it fails. */
ql_status ql_table_walk(ql_table *table, ql_status (*visit)(const ql_records *row, void *context),
                        void *context);

/* The line of the first row that has this cell. */
size_t ql_table_line_of(ql_table *table, size_t column, const char *cell);

/* The start of what the row of units says of a column; empty if there is no such row. */
ql_unit ql_table_unit(const ql_table *table, size_t column);
/* Takes the first row of data for the row of units. */
ql_status ql_table_take_units(ql_table *table);
/* Takes the row of units for data after all. */
void ql_table_drop_units(ql_table *table);

/* Lines of data that are yet to be walked, and what the walk has met above them. */
typedef struct {
    ql_place from;
    const char *end; /* the start of a line, or the end of the text */
    size_t visited;
    size_t totals; /* where an earlier row is called "total" too, that is just a label */
} ql_stretch;

ql_stretch ql_table_all_rows(const ql_table *table);
/* Walks the stretch, and leaves it empty. One that ends before `last_cell` changes nothing in the table, so
 * threads may walk several at once. A table with `summaries` is walked only whole. */
ql_status ql_table_walk_stretch(ql_table *table, ql_stretch *stretch,
                                ql_status (*visit)(const ql_records *row, void *context), void *context);

/* Appends a line for each thing in the file that was passed over. */
void ql_table_note(const ql_table *table, ql_writer *notes);

/* Adds to the last failure's text the name that `word` may misspell, or else what names there are. With
 * `taken`, the names that a model has, no other column will do: those are not offered, and none is listed. */
void ql_table_suggest(const ql_table *table, const char *word, const ql_labels *taken);

/* The column that the user asks for. A number is a position, unless it is quoted or out of range and a column
 * has it as its name. `names` matches the table's. */
ql_status ql_table_find_column(const ql_table *table, const ql_matcher *names, const char *text, bool quoted,
                               size_t *column);

/* A column as messages name it: `column "mass"`, or `column 3` without a header. */
typedef struct {
    char text[80];
} ql_column_title;
ql_column_title ql_table_title(const ql_table *table, size_t column);

#endif
