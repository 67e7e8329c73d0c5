/* What a worker does with nothing to run, and how others wake it. */
#ifndef RUNTIME_SCHEDULER_IDLE_H
#define RUNTIME_SCHEDULER_IDLE_H

#include "scheduler/worker.h"

/* Steals, spins or sleeps until the worker's queue has had something put in it, and keeps *now up to date.
 * False once the runtime stops. */
bool ql_find_work(ql_worker *worker, ql_time *now);

/* Wakes sleeping workers to take what is in this one's queue. */
void ql_invite_thieves(ql_worker *worker);

/* A process on this worker has just stopped waiting for the network. */
void ql_note_network_wait(ql_worker *worker, ql_time began_at);

/* Hands a woken process to the runtime from a thread that is not one of its workers. */
void ql_inbox_post(ql_runtime *runtime, ql_process *process);
ql_process_list ql_inbox_take(ql_runtime *runtime);

void ql_runtime_stop(ql_runtime *runtime);

#endif
