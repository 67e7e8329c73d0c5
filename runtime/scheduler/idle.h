/* How a worker finds processes to run, beyond those in its own queue. */
#ifndef RUNTIME_SCHEDULER_IDLE_H
#define RUNTIME_SCHEDULER_IDLE_H

#include "scheduler/wakeup.h"

/* Queues the processes whose timers are due or that other threads woke. True if there may have been any. */
static inline bool ql_worker_collect(ql_worker *worker, ql_time now) {
    ql_runtime *runtime = worker->runtime;
    bool timers_due = ql_peek(&runtime->timers.earliest) <= now, has_mail = ql_peek(&runtime->has_mail);
    if (timers_due)
        ql_timers_fire(&runtime->timers, now);
    if (has_mail)
        ql_run_queue_push_list(&worker->queue, QL_LANE_WOKEN, ql_inbox_take(runtime));
    return timers_due || has_mail;
}

/* Steals, spins or sleeps until the worker's queue has had something put in it, and keeps *now up to date.
 * False once the runtime stops. */
bool ql_find_work(ql_worker *worker, ql_time *now);

/* A process on this worker has just stopped waiting for the network. */
void ql_note_network_wait(ql_worker *worker, ql_time began_at);
/* The same where the messages are so long that encrypting them needs the core more than listening does. */
void ql_note_bulk_wait(ql_worker *worker);

/* How a worker that listens for the network fetches the news itself. Both are called at home. */
typedef struct ql_network_poller {
    void (*poll)(void);  /* never waits */
    void (*leave)(void); /* follows its last poll, before it runs a process or sleeps */
} ql_network_poller;

/* For every runtime, and for good. */
void ql_set_network_poller(const ql_network_poller *poller);

#endif
