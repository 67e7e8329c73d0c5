/* Waking workers that sleep, and the inbox through which other threads hand them processes. */
#ifndef RUNTIME_SCHEDULER_WAKEUP_H
#define RUNTIME_SCHEDULER_WAKEUP_H

#include "scheduler/worker.h"

/* Wakes sleeping workers to take what is in this one's queue. */
void ql_invite_thieves(ql_worker *worker);
/* The processes that threads other than workers have woken since the last call. */
ql_process_list ql_inbox_take(ql_runtime *runtime);
void ql_runtime_stop(ql_runtime *runtime);

/* The caller of these two holds the runtime's mutex. */

void ql_worker_mark_awake(ql_worker *worker);
/* Gives the worker that it woke, or NULL if none sleeps. */
ql_worker *ql_wake_one_worker(ql_runtime *runtime);

#endif
