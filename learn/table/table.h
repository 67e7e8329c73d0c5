/* A table as people save it: its layout worked out, its columns named, and its rows ready to be walked. */
#ifndef LEARN_TABLE_TABLE_H
#define LEARN_TABLE_TABLE_H

#include "table/header.h"
#include "table/text.h"

#include <quadlink/internal/table_keys.h>

/* All zero is closed. */
typedef struct {
    const char *origin; /* what messages call the file */
    ql_writer text;
    char separator;
    ql_notation notation;
    size_t width;
    bool has_header;
    size_t marker;         /* 1 if the header's first cell, such as "#", names no column */
    ql_labels names;       /* one for each column; "column 3" where the file gives none */
    size_t first_line;     /* of the header, or of the first row */
    size_t title_lines;    /* the lines above that were found to be titles */
    size_t units_line;     /* a row of units below the header; or 0 */
    size_t footer_line;    /* a last line that ql_table_walk left out, such as "EOF" or a total; or 0 */
    ql_place first, data;  /* where `first_line` begins, and the rows of data */
    const char *last_cell; /* where the last ends: only separators and spaces follow */
    bool keep_empty;       /* for the caller to set: bare separators between rows of data are a row too */
    size_t row_limit;      /* for the caller to set: a walk ends after this many rows, unless it is 0 */
} ql_table;

/* `keys` may be NULL. The table borrows `path`, and needs closing even after a failure. */
ql_status ql_table_open(ql_table *table, const char *path, const ql_table_keys *keys, ql_header_hints hints);
void ql_table_close(ql_table *table);

/* Calls `visit` for each row of data, which has at least `width` cells, until it fails. */
ql_status ql_table_walk(ql_table *table, ql_status (*visit)(const ql_records *row, void *context),
                        void *context);

/* Lines of data that are yet to be walked, and what the walk has met above them. */
typedef struct {
    ql_place from;
    const char *end; /* the start of a line, or the end of the text */
    size_t visited;
    size_t totals; /* where an earlier row is called "total" too, that is just a label */
} ql_stretch;

ql_stretch ql_table_all_rows(const ql_table *table);
/* Walks the stretch, and leaves it empty. One that ends before `last_cell` changes nothing in the table, so
 * threads may walk several at once. */
ql_status ql_table_walk_stretch(ql_table *table, ql_stretch *stretch,
                                ql_status (*visit)(const ql_records *row, void *context), void *context);

/* Appends a line for each thing in the file that was passed over. */
void ql_table_note(const ql_table *table, ql_writer *notes);

/* Adds to the last failure's text the name that `word` may misspell, or else what names there are. With
 * `taken`, the names that a model has, no other column will do: those are not offered, and none is listed. */
void ql_table_suggest(const ql_table *table, const char *word, const ql_labels *taken);

/* A column as messages name it: `column "mass"`, or `column 3` without a header. */
typedef struct {
    char text[80];
} ql_column_title;
ql_column_title ql_table_title(const ql_table *table, size_t column);

#endif
