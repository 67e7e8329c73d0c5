/* A table whose columns are found by their names and whose cells stay text, for readers outside this layer.
 */
#ifndef QUADLINK_INTERNAL_SHEET_H
#define QUADLINK_INTERNAL_SHEET_H

#include <quadlink/internal/space.h>
#include <quadlink/internal/table_keys.h>

typedef struct ql_sheet ql_sheet;

typedef struct {
    const char *const *names;
    size_t count, required; /* the first `required` must be there */
    /* Names separated by commas. A table that begins with them all is one that we wrote: those columns are
     * passed over, and so is a later repeat of a name, which is otherwise refused. */
    const char *preamble;
} ql_sheet_columns;

/* The sheet borrows the path and the names, and needs freeing even after a failure. */
ql_status ql_sheet_open(const char *path, const ql_table_keys *keys, ql_sheet_columns columns,
                        ql_sheet **sheet);
/* Accepts NULL. */
void ql_sheet_free(ql_sheet *sheet);

/* Calls `visit` for each row until it fails, and may be repeated. There is a cell for each name, whose text
 * is NULL if its column is absent, and lacks the apostrophe that ql_csv_put_text adds. A first row that looks
 * like units, and that `visit` finds QL_INVALID, is left out. */
ql_status ql_sheet_walk(ql_sheet *sheet, ql_status (*visit)(size_t line, const ql_cell *cells, void *context),
                        void *context);

/* During a visit: whether the table has the preamble, and the row fills its first cell. */
bool ql_sheet_row_is_ours(const ql_sheet *sheet);

/* During a visit of such a row: one of the preamble's cells, by its place. */
const char *ql_sheet_own_cell(const ql_sheet *sheet, size_t column);

/* Appends a line for each thing in the file that was passed over. */
void ql_sheet_note(const ql_sheet *sheet, ql_writer *notes);

#endif
