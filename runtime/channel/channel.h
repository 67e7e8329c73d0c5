/* A channel is a wait point at which senders or receivers queue. The second to arrive claims the first, frees
 * the lock, moves the message and wakes it.
 *
 * - The queue holds one side. Only an ALT that both sends and receives here has waiters of both, and then
 *   nobody else has any, since whoever came would have met it.
 * - A waiter whose ALT went another way stays until that ALT, or whoever comes across it, takes it off.
 * - With a buffer, receivers wait only while it is empty, and senders only while it is full. A receiver that
 *   makes room moves the first sender's message in, so nobody is overtaken.
 *
 * A link's output is a channel where nobody meets: while it is joined in memory, its senders go to the peer's
 * input, and otherwise they take its detour. */
#ifndef RUNTIME_CHANNEL_CHANNEL_H
#define RUNTIME_CHANNEL_CHANNEL_H

#include "channel/buffer.h"
#include "scheduler/wait.h"

typedef enum { QL_RECEIVERS, QL_SENDERS } ql_side;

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
    atomic_uint_fast64_t served[2];  /* each side's place in line for fair ALTs; 0 until one sees it */
    _Atomic ql_status state;         /* QL_OK, QL_CLOSED or QL_LINK_DOWN */
    atomic_uchar queued_sides;       /* a bit for each side that the queue holds, if it is not empty */
    unsigned char sharing;           /* a ql_sharing, or 0 */
    bool in_link;
    atomic_bool buffered; /* so that a rendezvous touches only the cache line above */
    ql_message_buffer buffer;
};

void ql_channel_init(ql_channel *channel, ql_sharing sharing);
/* Gives the channel a buffer of that many messages, unless it has one as large. It may be in use, but only by
 * one sender at a time. */
ql_status ql_channel_widen(ql_channel *channel, size_t capacity);
/* How many messages its buffer holds. */
size_t ql_channel_held(ql_channel *channel);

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

/* The same for a send. */
ql_status ql_channel_poll_send(ql_process *self, ql_channel *channel);

QL_INLINE unsigned char ql_side_bit(ql_side side) {
    return (unsigned char)(1 << side);
}

QL_INLINE const char *ql_side_awaits(ql_side side) {
    return side == QL_SENDERS ? "waits to send on channel" : "waits to receive on channel";
}

/* A hint, which needs no lock, that a call from that side would return at once. */
QL_INLINE bool ql_channel_is_ready(ql_channel *channel, ql_side side) {
    if ((ql_peek(&channel->point.first) && ql_peek(&channel->queued_sides) & ql_side_bit(!side)) ||
        ql_peek(&channel->state) != QL_OK)
        return true;
    return QL_RARELY(ql_peek(&channel->buffered)) &&
           (side == QL_SENDERS ? ql_message_buffer_has_room(&channel->buffer)
                               : ql_peek(&channel->buffer.count) > 0);
}

/* The caller of these two holds the lock. */

/* Whether a call from that side would queue, and neither meet a partner nor fail. */
bool ql_channel_would_wait(ql_channel *channel, const ql_process *self, ql_side side);

QL_INLINE void ql_channel_queue_choice(ql_channel *channel, ql_waiter *waiter, ql_side side) {
    unsigned char others = ql_peek(&channel->point.first) ? ql_peek(&channel->queued_sides) : 0;
    ql_poke(&channel->queued_sides, others | ql_side_bit(side));
    waiter->side = (unsigned char)side;
    ql_poke(&waiter->queued, true);
    ql_point_append(&channel->point, waiter);
}

ql_status ql_refuse_second_sender(void);

ql_status ql_check_message_size(size_t size);

#endif
