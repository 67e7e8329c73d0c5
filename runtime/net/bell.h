/* One mutex guards every exchange, connection, stream and bridge, and processes wait for changes at bells.
 *
 * It is never held across a wait, a call into libzmq or a copy of more than a frame. It comes after the mutex
 * of the links' wiring, so its holder calls no ql_link_* and closes no channel, and before the scheduler's
 * locks. */
#ifndef RUNTIME_NET_BELL_H
#define RUNTIME_NET_BELL_H

#include "scheduler/times.h"
#include "scheduler/wait.h"

void ql_net_lock(void);
void ql_net_unlock(void);

/* A condition variable for processes. All zero is ready. The caller of each function holds the mutex. */
typedef struct {
    ql_wait_point point;
    unsigned rings;
    bool foreign; /* a thread outside the runtime rings it, so waiting here is never a deadlock */
} ql_bell;

void ql_bell_ring(ql_bell *bell);
/* Frees the mutex until the bell rings. `awaits` is for the deadlock report. */
ql_status ql_bell_wait(ql_bell *bell, const char *awaits, ql_time deadline);
/* The same, but deaf to cancellation. It may return early. */
void ql_bell_insist(ql_bell *bell, const char *awaits);

/* Whether the caller may begin a call that can wait. It needs no mutex. */
ql_status ql_check_may_wait(void);

#endif
