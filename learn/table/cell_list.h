/* Cells that a program gives in memory, read as a table's column would be. */
#ifndef LEARN_TABLE_CELL_LIST_H
#define LEARN_TABLE_CELL_LIST_H

#include "table/frame.h"

typedef struct {
    const char *origin, *name; /* for errors, in which the cells are lines */
    const char *const *cells;  /* NULL is an empty one */
    size_t count;
    ql_column column; /* its kind, which is not QL_CELLS_ANY, and any unit or order of dates */
    ql_cell_hints hints;
} ql_cell_list;

/* Gives the frame one column, and a row for each cell. It needs freeing even after a failure. */
ql_status ql_cell_list_read(const ql_cell_list *list, ql_frame *frame);

bool ql_is_utf8(const char *text);

#endif
