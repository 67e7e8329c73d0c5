/* history.csv: a row for each generation. Rows are buffered, because a generation may last microseconds. */
#ifndef JOB_FOLDER_HISTORY_H
#define JOB_FOLDER_HISTORY_H

#include "search/search.h"

typedef struct ql_history ql_history;

/* Creates the file, with its header. QL_INVALID if it exists, so two runs never share one. */
ql_status ql_history_create(const char *path, ql_history **history);
ql_status ql_history_add(ql_history *history, const ql_search_progress *progress);
/* Writes out the buffered rows. After a failure the file ends with a whole row. */
ql_status ql_history_flush(ql_history *history);
/* Flushes, and waits until the rows are on the disk. */
ql_status ql_history_sync(ql_history *history);
/* Drops rows that were not flushed. Accepts NULL. */
void ql_history_free(ql_history *history);

#endif
