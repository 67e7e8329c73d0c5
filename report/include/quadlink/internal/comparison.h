/* Runs side by side, from their folders alone. They may be going, killed or ended. */
#ifndef QUADLINK_INTERNAL_COMPARISON_H
#define QUADLINK_INTERNAL_COMPARISON_H

#include <quadlink/internal/codec.h>
#include <quadlink/internal/list.h>

enum { QL_MOST_COMPARED = 64 };

/* A table and the sentences under it, which the terminal and the page both show. */
typedef struct {
    const char *title;
    size_t columns;
    ql_writer cells; /* row by row and by ql_put_text, the headings first */
    size_t cell_count;
    ql_writer sentences; /* by ql_put_text */
} ql_compared_part;

enum { QL_COMPARED_PARTS = 3 };

typedef struct {
    ql_compared_part parts[QL_COMPARED_PARTS];
} ql_comparison;

/* It also writes the page, though never over a file that is not one of ours. Clear the comparison either way.
 */
ql_status ql_compare_runs(const char *const *folders, size_t count, const char *page_path,
                          ql_comparison *comparison);
void ql_comparison_clear(ql_comparison *comparison);

#endif
