/* history.csv: a row for each generation. Rows are buffered, because a generation may last microseconds. */
#ifndef QUADLINK_INTERNAL_HISTORY_H
#define QUADLINK_INTERNAL_HISTORY_H

#include <quadlink/internal/folder.h>
#include <quadlink/internal/totals.h>

/* Stands in the column `best` while no candidate meets the constraints. */
#define QL_HISTORY_INFEASIBLE "infeasible"

typedef struct ql_history ql_history;

/* Keeps the file's first `size` bytes and goes on from there. With 0 it starts afresh, with its header. */
ql_status ql_history_open(const ql_folder *folder, uint64_t size, ql_history **history);
/* The bytes of whole rows among the file's first `size`; 0 if it cannot be read. */
uint64_t ql_history_whole_rows(const char *folder, uint64_t size);
/* In bytes, counting the rows that are buffered. */
uint64_t ql_history_size(const ql_history *history);
ql_status ql_history_add(ql_history *history, const ql_search_progress *progress);
/* Writes out the buffered rows. After a failure the file ends with a whole row. */
ql_status ql_history_flush(ql_history *history);
/* Flushes, and waits until the rows are on the disk. */
ql_status ql_history_sync(ql_history *history);
/* Drops rows that were not flushed. Accepts NULL. */
void ql_history_free(ql_history *history);

#endif
