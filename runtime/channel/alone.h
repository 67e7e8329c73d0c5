/* The usual send and receive of a worker that plays solo, which is how processes that only talk are run: a
 * plain channel, no deadline, and either nobody there or one partner and a word. They take about half the
 * instructions of the locked paths in channel.c, which do everything else. */
#ifndef RUNTIME_CHANNEL_ALONE_H
#define RUNTIME_CHANNEL_ALONE_H

#include "channel/channel.h"
#include "scheduler/alone.h"

#include <string.h>

/* ql_alone_begin, for a call on an open channel without a buffer. */
QL_INLINE bool ql_alone_enter(ql_worker *worker, const ql_process *self, ql_channel *channel) {
    return ql_alone_begin(worker) && !QL_RARELY(ql_lock_is_held(&channel->point.lock)) &&
           !QL_RARELY(ql_peek(&channel->state) != QL_OK) && !QL_RARELY(channel->buffered) &&
           !QL_RARELY(ql_peek(&self->cancelled));
}

/* Waits at a channel where nobody else does, with what is in the process's waiter. */
QL_INLINE ql_status ql_alone_wait(ql_worker *worker, ql_process *self, ql_channel *channel, ql_side side) {
    self->waiter.next = self->waiter.previous = &self->waiter;
    self->waiter.side = (unsigned char)side;
    self->awaits = ql_side_awaits(side);
    ql_poke(&channel->queued_sides, ql_side_bit(side));
    ql_poke(&channel->point.first, &self->waiter);
    ql_poke(&self->approaching, &channel->point);
    ql_poke(&self->parked_at, &channel->point);
    return ql_alone_park(worker, self);
}

/* Whether the waiter is the only one, of that side, in no choice, and has or wants no whole message. */
QL_INLINE bool ql_alone_can_meet(const ql_worker *worker, const ql_waiter *partner, ql_side side) {
    return !QL_RARELY(partner->side != side) && !QL_RARELY(partner->in_choice) &&
           !QL_RARELY(partner->next != partner) && !QL_RARELY(partner->message) &&
           !QL_RARELY(partner->process->runtime != worker->direct_runtime);
}

/* False if the message is not a word. */
QL_INLINE bool ql_copy_word(void *to, const void *from, size_t size) {
    if (!QL_RARELY(size != sizeof(uint64_t)))
        memcpy(to, from, sizeof(uint64_t));
    else if (size == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else
        return false;
    return true;
}

QL_INLINE void ql_alone_release(ql_worker *worker, ql_channel *channel, ql_process *partner) {
    ql_poke(&channel->point.first, NULL);
    ql_poke(&partner->approaching, NULL);
    ql_poke(&partner->parked_at, NULL);
    ql_alone_wake(worker, partner);
    ql_alone_end(worker);
}

/* These two are for a worker that has entered, and found that waiter first. After true it has left. */

QL_INLINE bool ql_alone_give(ql_worker *worker, ql_channel *channel, const ql_waiter *receiver,
                             const void *data, size_t size) {
    if (!ql_alone_can_meet(worker, receiver, QL_RECEIVERS) || QL_RARELY(size > receiver->size) ||
        !ql_copy_word(receiver->data, data, size))
        return false;
    if (receiver->size_slot)
        *receiver->size_slot = size;
    ql_alone_release(worker, channel, receiver->process);
    return true;
}

QL_INLINE bool ql_alone_take(ql_worker *worker, ql_channel *channel, const ql_waiter *sender, void *buffer,
                             size_t capacity, size_t *size) {
    size_t sent = sender->size;
    if (!ql_alone_can_meet(worker, sender, QL_SENDERS) || QL_RARELY(sent > capacity) ||
        !ql_copy_word(buffer, sender->data, sent))
        return false;
    if (size)
        *size = sent;
    ql_alone_release(worker, channel, sender->process);
    return true;
}

/* ql_alone_enter for a receiver. The rules of serving.h are left to the locked path. */
QL_INLINE bool ql_alone_enter_to_receive(ql_worker *worker, const ql_process *self, ql_channel *channel) {
    return ql_alone_enter(worker, self, channel) && !QL_RARELY(channel->detour) &&
           !QL_RARELY(worker->short_jobs);
}

#endif
