/* Reading back a table that the run wrote, a row at a time. */
#ifndef REPORT_RECORD_ROWS_H
#define REPORT_RECORD_ROWS_H

#include <quadlink/internal/error.h>

#include <stdbool.h>
#include <stddef.h>

/* Row 0 is the header, and every row has as many cells. */
typedef struct {
    size_t index, count;
    const char *text;
    const size_t *starts;
} ql_row;

static inline const char *ql_row_cell(const ql_row *row, size_t column) {
    return row->text + row->starts[column];
}

/* An empty cell gives NAN. */
ql_status ql_row_number(const ql_row *row, size_t column, double *value);

typedef struct {
    const char *folder, *name;
    const char *text; /* NULL, or what the file holds, which is then not opened */
    bool may_be_cut;  /* or missing */
} ql_stored_table;

/* An error, also from `visit`, is given the file and the row. */
ql_status ql_stored_table_read(ql_stored_table table, ql_status (*visit)(void *context, const ql_row *row),
                               void *context);

#endif
