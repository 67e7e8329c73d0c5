/* What an ALT does with one guard, for each kind: see whether it is ready, try it, and queue a waiter for it.
 *
 * ql_guard has no field for its kind. A guard that does not receive has a small number in `message`, which no
 * receiver's can have, since it is not an address. */
#ifndef RUNTIME_CHANNEL_GUARD_H
#define RUNTIME_CHANNEL_GUARD_H

#include "channel/channel.h"

typedef enum {
    QL_GUARD_RECEIVES,
    QL_GUARD_SENDS,         /* `capacity` bytes at `buffer` */
    QL_GUARD_SENDS_MESSAGE, /* which is `buffer` */
    QL_GUARD_READABLE,      /* the descriptor is `capacity`, and `channel` only says that the guard is on */
    QL_GUARD_WRITABLE,
    QL_GUARD_MISTAKEN /* for a descriptor, with a readiness that does not exist */
} ql_guard_action;

QL_INLINE bool ql_guard_receives(const ql_guard *guard) {
    return !QL_RARELY((uintptr_t)guard->message - 1 < QL_GUARD_MISTAKEN);
}

QL_INLINE bool ql_guard_is_descriptor(const ql_guard *guard) {
    return !ql_guard_receives(guard) && (uintptr_t)guard->message >= QL_GUARD_READABLE;
}

struct ql_guard_waiter {
    ql_waiter waiter;
    ql_wait_point *point; /* where it was queued */
};

/* The ALT's inner loops deal with receiving themselves. These four are for guards of the other kinds. */

/* The guard's place in line for fair ALTs. */
atomic_uint_fast64_t *ql_guard_served(const ql_process *self, const ql_guard *guard);
/* A hint that trying it will not answer QL_TIMEOUT. */
bool ql_guard_is_ready(const ql_guard *guard);
/* Does what the guard stands for, or answers QL_TIMEOUT, with no text, if that would mean waiting. */
ql_status ql_guard_try(ql_process *self, ql_guard *guard);
/* Queues the waiter, in a choice that is open. If it is not queued after QL_OK, try the guard instead. */
ql_status ql_guard_enable(ql_process *self, ql_guard *guard, ql_guard_waiter *place, bool *queued);

#endif
