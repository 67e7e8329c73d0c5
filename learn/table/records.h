/* Cuts text into records of cells, one at a time and each with its line. libcsv deals with quotes. */
#ifndef LEARN_TABLE_RECORDS_H
#define LEARN_TABLE_RECORDS_H

#include <quadlink/internal/codec.h>
#include <quadlink/internal/list.h>

#include <csv.h>

enum { QL_CELL_LIMIT = 1 << 20, QL_COLUMN_LIMIT = 1 << 20 };

/* A place in the text, at the start of a line. */
typedef struct {
    const char *at;
    size_t line; /* from 1 */
} ql_place;

typedef struct {
    /* The current record. Its cells have no quotes and no spaces around them. */
    ql_place start;
    size_t count; /* of its cells; 0 after the last record */
    size_t used;  /* the cells up to the last that is not empty */

    ql_place next;
    const char *origin, *end;
    char separator;  /* a space stands for any run of spaces and tabs */
    bool keep_empty; /* records whose cells are all empty are given too */
    struct csv_parser parser;
    ql_writer text;         /* the cells, each with its zero byte */
    QL_LIST(size_t) starts; /* where each lies in `text` */
    bool ended, too_long, out_of_memory;
} ql_records;

/* Borrows the text, in which `end` is the start of a line or the final zero byte. `origin` names it in
 * errors. */
void ql_records_start(ql_records *records, const char *origin, ql_place from, const char *end,
                      char separator);
/* Moves to the next record that is not blank. */
ql_status ql_records_next(ql_records *records);
void ql_records_free(ql_records *records);

static inline const char *ql_records_cell(const ql_records *records, size_t column) {
    return ql_writer_text(&records->text) + records->starts.items[column];
}

#endif
