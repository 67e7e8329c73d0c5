/* One mutex guards every exchange, connection, stream and bridge, and processes wait for changes on condition
 * variables.
 *
 * It is never held across a wait, a call into libzmq or a copy of more than a frame. It comes after the mutex
 * of the links' wiring, so its holder calls no ql_link_* and closes no channel, and before the scheduler's
 * locks. */
#ifndef RUNTIME_NET_CONDITION_H
#define RUNTIME_NET_CONDITION_H

#include "scheduler/times.h"
#include "scheduler/wait.h"

void ql_net_lock(void);
void ql_net_unlock(void);

/* A condition variable for processes. All zero is ready. The caller of each function holds the mutex. */
typedef struct {
    ql_wait_point point;
    unsigned broadcasts;
    bool foreign; /* a thread outside the runtime broadcasts on it, so waiting here is never a deadlock */
    bool bulky;   /* what is awaited here follows long messages; see ql_note_bulk_wait */
} ql_condition;

void ql_condition_broadcast(ql_condition *changed);
/* Frees the mutex until the next broadcast. `awaits` is for the deadlock report. */
ql_status ql_condition_wait(ql_condition *changed, const char *awaits, ql_time deadline);
/* The same, but cancellation does not end it. It may return early. */
void ql_condition_wait_uncancellable(ql_condition *changed, const char *awaits);
/* Likewise, but only until the deadline. */
void ql_condition_wait_regardless(ql_condition *changed, const char *awaits, ql_time deadline);

/* Whether the caller may begin a call that can wait. It needs no mutex. */
ql_status ql_check_may_wait(void);

#endif
