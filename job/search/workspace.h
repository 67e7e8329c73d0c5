/* The job as a host holds it, and the scorer that each of its nodes has for it.
 *
 * A farm's set-up is the job as the run began. A later phase of a training has other rows, so its tasks bring
 * their job along; see protocol.h. A host decodes that once, for all its nodes. */
#ifndef JOB_SEARCH_WORKSPACE_H
#define JOB_SEARCH_WORKSPACE_H

#include "search/scorer.h"

/* These four are slots of a ql_service. */
ql_status ql_workspace_open_host(const void *setup, size_t size, void **host);
void ql_workspace_close_host(void *host);
ql_status ql_workspace_open(void *host, int node, void **workspace);
void ql_workspace_close(void *workspace);

/* It lasts until the next call below. */
ql_scorer *ql_workspace_scorer(void *workspace);
/* Fits the scorer to the first task's job. The list becomes one of that job's tasks, without what says so. */
ql_status ql_workspace_prepare(void *workspace, const ql_task **tasks, size_t *count);

#endif
