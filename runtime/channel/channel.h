/* A channel is a wait point at which either senders or receivers queue, never both. The second to arrive
 * claims the first, frees the lock, moves the message and wakes it.
 *
 * A link's output is a channel where nobody meets: while it is joined in memory, its senders go to the peer's
 * input, and otherwise they take its detour. */
#ifndef RUNTIME_CHANNEL_CHANNEL_H
#define RUNTIME_CHANNEL_CHANNEL_H

#include "scheduler/wait.h"

/* What a link's output does in place of the usual. A send finds what it sends in the process's waiter. */
typedef struct {
    ql_status (*send)(ql_process *self, ql_channel *output, ql_time deadline);
    void (*close)(ql_channel *output);
} ql_detour;

struct ql_channel {
    _Alignas(QL_CACHE_LINE) ql_wait_point point; /* its lock guards the writing of everything else */
    ql_channel *_Atomic destination; /* where its senders go: usually itself; NULL for the detour */
    ql_channel *source;              /* whose senders it admits: usually its own */
    const ql_detour *detour;         /* only in a link's output */
    atomic_uint_fast64_t served;     /* its place in line for fair ALTs; 0 until one sees it */
    _Atomic ql_status state;         /* QL_OK, QL_CLOSED or QL_LINK_DOWN */
    atomic_bool senders_queue;       /* which side the queue holds, if it is not empty */
    unsigned char sharing;           /* a ql_sharing, or 0 */
    bool in_link;
};

void ql_channel_init(ql_channel *channel, ql_sharing sharing);

/* Sets the state, unless it is QL_CLOSED already, wakes the waiters, and frees the lock, which the caller
 * holds. */
void ql_channel_shut(ql_channel *channel, ql_status state);
/* The same for a caller that does not hold it. */
void ql_channel_lock_and_shut(ql_channel *channel, ql_status state);

/* Makes the waiter a receiver's. One that takes a message whole has room for any. */
QL_INLINE void ql_waiter_expect(ql_waiter *waiter, void *buffer, size_t capacity, size_t *size,
                                ql_message **message) {
    waiter->data = buffer;
    waiter->size = message ? SIZE_MAX : capacity;
    waiter->size_slot = size;
    waiter->message_slot = message;
}

/* Sends what is in the process's waiter. */
ql_status ql_channel_send(ql_process *self, ql_channel *channel, ql_time deadline);
/* Receives into the process's waiter, or answers QL_TIMEOUT, with no text, if that would mean waiting. */
ql_status ql_channel_poll(ql_process *self, ql_channel *channel);

/* Whether a receive would return at once. Without the lock it is only a hint. */
QL_INLINE bool ql_channel_is_ready(ql_channel *channel) {
    return (ql_peek(&channel->point.first) && ql_peek(&channel->senders_queue)) ||
           ql_peek(&channel->state) != QL_OK;
}

/* For a channel that is not ready, and whose lock the caller holds: whether the process may queue there. */
bool ql_channel_admits_receiver(ql_channel *channel, const ql_process *self);
ql_status ql_refuse_receiver(const ql_channel *channel);
ql_status ql_refuse_second_sender(void);

ql_status ql_check_message_size(size_t size);

#endif
