/* The columns that `predict` copies before its answers. */
#ifndef LEARN_MODEL_KEPT_H
#define LEARN_MODEL_KEPT_H

#include "table/table.h"

/* All zero keeps nothing. */
typedef struct {
    QL_LIST(size_t) columns;
    ql_labels names;
    ql_writer text; /* for the header and then each row, its cells as CSV, each with a comma after it */
    QL_LIST(size_t) starts; /* where each of those begins, and where the last ends */
} ql_kept;

/* `names` holds names or positions with commas between them, or is NULL. The result needs freeing even after
 * a failure. */
ql_status ql_kept_read(ql_kept *kept, ql_table *table, const char *names);
/* Appends the start of a line of output: 0 is the header's. */
void ql_kept_put(const ql_kept *kept, size_t line, ql_writer *csv);
void ql_kept_free(ql_kept *kept);

#endif
