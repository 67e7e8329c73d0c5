#include "channel/channel.h"

#include "channel/alone.h"
#include "scheduler/serving.h"

#include <quadlink/internal/message.h>

#include <stdlib.h>
#include <string.h>

/* ---- Lifetime ---- */

void ql_channel_init(ql_channel *channel, ql_sharing sharing) {
    *channel = (ql_channel){.destination = channel, .source = channel, .sharing = sharing & QL_SHARED_BOTH};
}

ql_channel *ql_channel_new_buffered(size_t capacity, ql_sharing sharing) {
    ql_channel *channel = aligned_alloc(_Alignof(ql_channel), sizeof *channel);
    if (!channel) {
        (void)ql_out_of_memory();
        return NULL;
    }
    ql_channel_init(channel, sharing);
    if (ql_channel_widen(channel, capacity) == QL_OK)
        return channel;
    free(channel);
    return NULL;
}

ql_channel *ql_channel_new_shared(ql_sharing sharing) {
    return ql_channel_new_buffered(0, sharing);
}

ql_channel *ql_channel_new(void) {
    return ql_channel_new_shared(QL_UNSHARED);
}

void ql_channel_shut(ql_channel *channel, ql_status state) {
    if (ql_peek(&channel->state) != QL_CLOSED)
        ql_poke(&channel->state, state);
    ql_point_release_all(&channel->point, state);
}

void ql_channel_lock_and_shut(ql_channel *channel, ql_status state) {
    ql_lock_take(&channel->point.lock);
    ql_channel_shut(channel, state);
}

void ql_channel_close(ql_channel *channel) {
    if (!channel)
        return;
    if (channel->detour)
        channel->detour->close(channel);
    else
        ql_channel_lock_and_shut(channel, QL_CLOSED);
}

void ql_channel_free(ql_channel *channel) {
    if (!channel || channel->in_link)
        return;
    /* Anyone who still waits here is woken, and not left in freed memory. */
    ql_channel_close(channel);
    ql_point_retire(&channel->point);
    ql_message_buffer_free(&channel->buffer);
    free(channel);
}

/* ---- Refusals ---- */

static ql_status refuse_second(const char *role) {
    return ql_fail(QL_MISUSE,
                   "process \"%s\" is a second %s on a plain channel; give each its own, or use "
                   "ql_channel_new_shared",
                   ql_this_process()->name, role);
}

ql_status ql_refuse_second_sender(void) {
    return refuse_second("sender");
}

static ql_status refuse_receiver(const ql_channel *channel) {
    if (channel->detour)
        return ql_fail(QL_MISUSE, "a link's output only sends; receive on its input");
    return refuse_second("receiver");
}

/* `other` names the argument that is NULL if the channel is not. */
QL_OUT_OF_LINE ql_status refuse_call(const ql_channel *channel, const char *other) {
    if (!ql_this_process())
        return ql_not_a_process();
    if (!channel)
        return ql_fail(QL_MISUSE, "the channel is NULL; a link that is not wired has no channel");
    return ql_refuse_null(other);
}

/* ---- The queue; the caller holds the lock ---- */

/* A choice that went another way may not have cleared up yet. */
static bool is_stale(const ql_waiter *waiter) {
    return waiter->in_choice && ql_peek(&waiter->process->chosen);
}

/* The first waiter of that side that is another process's, or NULL. */
static ql_waiter *first_of(ql_channel *channel, const ql_process *self, ql_side side) {
    ql_waiter *first = ql_peek(&channel->point.first), *each = first;
    if (!first || !(ql_peek(&channel->queued_sides) & ql_side_bit(side)))
        return NULL;
    while (each->side != side || each->process == self)
        if ((each = each->next) == first)
            return NULL;
    return each;
}

/* The same, claimed. */
static ql_waiter *claim_first_of(ql_channel *channel, const ql_process *self, ql_side side) {
    ql_waiter *waiter;
    while ((waiter = first_of(channel, self, side)) && !ql_point_claim(&channel->point, waiter))
        continue;
    return waiter;
}

/* For a process that has found no partner: whether it may queue. */
static bool admits(ql_channel *channel, const ql_process *self, ql_side side) {
    if (channel->detour)
        return false;
    ql_waiter *first;
    while ((first = ql_peek(&channel->point.first)) && is_stale(first))
        ql_point_claim(&channel->point, first);
    return !first || first->process == self ||
           channel->sharing & (side == QL_SENDERS ? QL_SHARED_SENDERS : QL_SHARED_RECEIVERS);
}

bool ql_channel_would_wait(ql_channel *channel, const ql_process *self, ql_side side) {
    bool buffer_serves = side == QL_SENDERS ? ql_message_buffer_has_room(&channel->buffer)
                                            : ql_peek(&channel->buffer.count) > 0;
    return !buffer_serves && ql_peek(&channel->state) == QL_OK && !first_of(channel, self, !side) &&
           admits(channel, self, side);
}

/* For a process that is about to queue, where the other side has nobody. */
QL_INLINE void take_side(ql_process *self, ql_channel *channel, ql_side side) {
    self->waiter.side = (unsigned char)side;
    ql_poke(&channel->queued_sides, ql_side_bit(side));
}

/* Ends a call that has entered the point, and found no partner. */
QL_INLINE ql_status await_partner(ql_process *self, ql_channel *channel, ql_side side, bool may_wait) {
    bool admitted = admits(channel, self, side);
    if (!admitted || !may_wait) {
        ql_point_leave(self, &channel->point);
        return admitted             ? QL_TIMEOUT
               : side == QL_SENDERS ? ql_refuse_second_sender()
                                    : refuse_receiver(channel);
    }
    take_side(self, channel, side);
    if (side == QL_RECEIVERS)
        ql_serving_note_wait(self);
    return ql_point_wait(self, &channel->point, ql_side_awaits(side));
}

/* ---- The meeting ---- */

/* Wakes claimed waiters that are chained by `next`. The caller has freed the lock. */
static void fail_chain(ql_waiter *chain, ql_status status) {
    for (ql_waiter *next; chain; chain = next) {
        next = chain->next;
        ql_waiter_fail(chain, status);
    }
}

QL_INLINE bool fits(const ql_waiter *sender, const ql_waiter *receiver) {
    if (receiver->size_slot)
        *receiver->size_slot = sender->size;
    return sender->size <= receiver->size;
}

/* False if memory is short. */
QL_INLINE bool move(const ql_waiter *sender, const ql_waiter *receiver) {
    if (receiver->message_slot) {
        *receiver->message_slot =
            sender->message ? sender->message : ql_message_copy(sender->data, sender->size);
        return *receiver->message_slot != NULL;
    }
    if (sender->size == sizeof(uint64_t))
        memcpy(receiver->data, sender->data, sizeof(uint64_t));
    else if (sender->size)
        memcpy(receiver->data, sender->data, sender->size);
    if (sender->message)
        ql_message_free(sender->message);
    return true;
}

/* Moves the message between the caller and the partner that it has claimed, and wakes the partner. */
QL_OUT_OF_LINE ql_status complete(const ql_waiter *sender, const ql_waiter *receiver, ql_waiter *partner) {
    if (!move(sender, receiver)) {
        ql_waiter_fail(partner, QL_NO_MEMORY);
        return QL_NO_MEMORY;
    }
    /* The rules of serving.h may make the caller wait its turn, which a call with a deadline must not risk.
     */
    if (partner == sender && !sender->in_choice && receiver->process->worker->short_jobs &&
        !ql_peek(&receiver->process->expired))
        return ql_serving_wake_sender(receiver->process, sender->process);
    ql_waiter_wake(partner, QL_OK);
    return QL_OK;
}

/* The same for a partner that is in no choice. A word is common, and needs no call. */
QL_INLINE ql_status complete_plain(const ql_waiter *sender, const ql_waiter *receiver, ql_waiter *partner) {
    if (QL_RARELY(sender->size != sizeof(uint64_t)) || QL_RARELY(sender->message) ||
        QL_RARELY(receiver->message_slot))
        return complete(sender, receiver, partner);
    memcpy(receiver->data, sender->data, sizeof(uint64_t));
    ql_wake(partner->process, QL_OK);
    return QL_OK;
}

/* ---- Sending ---- */

/* `channel` no longer takes messages from `origin`, or never did. */
static ql_status turn_sender_away(ql_process *self, ql_channel *origin, ql_channel *channel) {
    bool admitted = channel->source == origin;
    ql_status state = ql_peek(&channel->state);
    ql_point_leave(self, &channel->point);
    if (admitted)
        return ql_wait_failure(state);
    if (origin == channel)
        return ql_fail(QL_MISUSE, "a link's input only receives; send on its output");
    return ql_wait_failure(QL_LINK_DOWN);
}

/* Fails the claimed receiver, whose buffer is too short. If the sender would wait next, it queues first, so
 * that the receiver finds the message however soon it asks again. True then: the sender holds the lock, and
 * must park. */
static bool refuse_short_buffer(ql_process *self, ql_channel *origin, ql_channel *channel,
                                ql_waiter *receiver, bool may_wait) {
    ql_wait_point *point = &channel->point;
    if (receiver->in_choice) /* it may still need the channel's lock */
        ql_lock_await(&receiver->process->own_point.lock);
    bool entered = ql_point_enter(self, point);
    /* A choice that names the channel twice has left a waiter behind. */
    for (ql_waiter *twin; entered && (twin = ql_peek(&point->first)) && twin->process == receiver->process;)
        ql_point_claim(point, twin);
    bool waits = may_wait && entered && channel->source == origin && ql_peek(&channel->state) == QL_OK &&
                 !ql_peek(&point->first) && !atomic_load(&self->expired);
    if (waits) {
        take_side(self, channel, QL_SENDERS);
        ql_point_queue(self, point, ql_side_awaits(QL_SENDERS));
    } else if (entered) {
        ql_point_leave(self, point);
    }
    ql_waiter_fail(receiver, QL_TOO_BIG);
    return waits;
}

/* For a sender that has entered a channel whose buffer has room. */
static ql_status offer_with_room(ql_process *self, ql_channel *channel) {
    ql_waiter *receiver, *too_short = NULL;
    while ((receiver = claim_first_of(channel, self, QL_RECEIVERS)) && !fits(&self->waiter, receiver)) {
        receiver->next = too_short;
        too_short = receiver;
    }
    bool stored = !receiver && ql_message_buffer_push(&channel->buffer, &self->waiter);
    ql_point_leave(self, &channel->point);
    fail_chain(too_short, QL_TOO_BIG);
    return receiver ? complete(&self->waiter, receiver, receiver) : stored ? QL_OK : QL_NO_MEMORY;
}

/* A send in any circumstances. `entered` says that the caller has entered the point already. */
QL_OUT_OF_LINE ql_status offer_generally(ql_process *self, ql_channel *origin, ql_channel *channel,
                                         bool may_wait, bool entered) {
    ql_wait_point *point = &channel->point;
    for (;; entered = false) {
        if (!entered && !ql_point_enter(self, point))
            return ql_wait_failure(QL_CANCELLED);
        if (QL_RARELY(channel->source != origin || ql_peek(&channel->state) != QL_OK))
            return turn_sender_away(self, origin, channel);
        if (channel->buffered && ql_message_buffer_has_room(&channel->buffer))
            return offer_with_room(self, channel);
        ql_waiter *receiver = claim_first_of(channel, self, QL_RECEIVERS);
        if (!receiver)
            return await_partner(self, channel, QL_SENDERS, may_wait);
        ql_point_leave(self, point);
        if (fits(&self->waiter, receiver))
            return complete(&self->waiter, receiver, receiver);
        if (refuse_short_buffer(self, origin, channel, receiver, may_wait))
            return ql_park(self, &point->lock);
    }
}

/* Nearly every send finds the channel empty, or a plain receiver with room. Those two paths make no call but
 * their last, and so need no frame: saving and restoring registers would be a fifth of a message's cost. */
QL_INLINE ql_status offer(ql_process *self, ql_channel *origin, ql_channel *channel) {
    ql_wait_point *point = &channel->point;
    if (!ql_point_try_enter(self, point))
        return offer_generally(self, origin, channel, true, false);
    if (QL_RARELY(channel->source != origin) || QL_RARELY(ql_peek(&channel->state) != QL_OK))
        return offer_generally(self, origin, channel, true, true);
    ql_waiter *first = ql_peek(&point->first);
    if (!first) {
        if (QL_RARELY(ql_peek(&channel->buffered)))
            return offer_generally(self, origin, channel, true, true);
        take_side(self, channel, QL_SENDERS);
        return ql_point_wait(self, point, ql_side_awaits(QL_SENDERS));
    }
    if (QL_RARELY(ql_peek(&channel->queued_sides) != ql_side_bit(QL_RECEIVERS)) ||
        QL_RARELY(first->in_choice) || QL_RARELY(self->waiter.size > first->size))
        return offer_generally(self, origin, channel, true, true);
    ql_point_claim_plain(point, first);
    ql_point_leave(self, point);
    fits(&self->waiter, first);
    return complete_plain(&self->waiter, first, first);
}

static ql_status attempt_send(ql_process *self, void *object) {
    ql_channel *origin = object, *channel = atomic_load_explicit(&origin->destination, memory_order_acquire);
    return channel ? offer(self, origin, channel) : ql_wait_failure(QL_LINK_DOWN);
}

QL_INLINE ql_status send_waiter(ql_process *self, ql_channel *origin, ql_time deadline) {
    ql_channel *channel = atomic_load_explicit(&origin->destination, memory_order_acquire);
    if (QL_RARELY(!channel))
        return origin->detour->send(self, origin, deadline);
    if (QL_RARELY(deadline != QL_FOREVER))
        return ql_attempt_until(self, attempt_send, origin, deadline);
    return offer(self, origin, channel);
}

ql_status ql_channel_send(ql_process *self, ql_channel *channel, ql_time deadline) {
    return send_waiter(self, channel, deadline);
}

ql_status ql_channel_poll_send(ql_process *self, ql_channel *channel) {
    ql_channel *destination = atomic_load_explicit(&channel->destination, memory_order_acquire);
    if (destination)
        return offer_generally(self, channel, destination, false, false);
    ql_status state = ql_peek(&channel->state);
    return state != QL_OK
               ? ql_wait_failure(state)
               : ql_fail(QL_MISUSE, "a send guard cannot wait on a link between hosts, since two hosts "
                                    "cannot make one choice together; send from a process of its own");
}

QL_OUT_OF_LINE ql_status send_with_lock(ql_channel *channel, const void *data, size_t size,
                                        ql_time deadline) {
    ql_process *self = ql_this_process();
    if (QL_RARELY(!self || !channel))
        return refuse_call(channel, "data");
    if (QL_RARELY(size > QL_MESSAGE_LIMIT))
        return ql_check_message_size(size);
    if (QL_RARELY(!data) && size)
        return refuse_call(channel, "data");
    self->waiter.data = (void *)data;
    self->waiter.size = size;
    self->waiter.message = NULL;
    return send_waiter(self, channel, deadline);
}

ql_status ql_send(ql_channel *channel, const void *data, size_t size, ql_time deadline) {
    ql_worker *worker = ql_this_worker();
    if (QL_RARELY(!worker) || QL_RARELY(!ql_peek(&worker->solo.alone)) || QL_RARELY(!channel) ||
        QL_RARELY(!data) || QL_RARELY(deadline != QL_FOREVER))
        return send_with_lock(channel, data, size, deadline);
    ql_process *self = worker->current;
    ql_channel *destination = atomic_load_explicit(&channel->destination, memory_order_acquire);
    if (!QL_RARELY(!self) && !QL_RARELY(!destination) && ql_alone_enter(worker, self, destination) &&
        !QL_RARELY(destination->source != channel)) {
        ql_waiter *first = ql_peek(&destination->point.first);
        if (first) {
            if (ql_alone_give(worker, destination, first, data, size))
                return QL_OK;
        } else if (!QL_RARELY(size > QL_MESSAGE_LIMIT)) {
            self->waiter.data = (void *)data;
            self->waiter.size = size;
            self->waiter.message = NULL;
            return ql_alone_wait(worker, self, destination, QL_SENDERS);
        }
    }
    ql_alone_end(worker);
    return send_with_lock(channel, data, size, QL_FOREVER);
}

ql_status ql_send_message(ql_channel *channel, ql_message *message, ql_time deadline) {
    ql_process *self = ql_this_process();
    if (!self || !channel || !message)
        return refuse_call(channel, "message");
    self->waiter.data = ql_message_data(message);
    self->waiter.size = ql_message_size(message);
    self->waiter.message = message;
    return ql_channel_send(self, channel, deadline);
}

/* ---- Receiving ---- */

/* For a buffer that has just gained room: moves the first sender's message in, and frees the lock. */
static void refill_and_unlock(ql_channel *channel, const ql_process *self) {
    ql_waiter *sender, *unstored = NULL;
    while ((sender = claim_first_of(channel, self, QL_SENDERS)) &&
           !ql_message_buffer_push(&channel->buffer, sender)) {
        sender->next = unstored;
        unstored = sender;
    }
    ql_lock_release(&channel->point.lock);
    fail_chain(unstored, QL_NO_MEMORY);
    if (sender)
        ql_waiter_wake(sender, QL_OK);
}

ql_status ql_channel_widen(ql_channel *channel, size_t capacity) {
    ql_message_buffer wider;
    if (capacity <= ql_peek(&channel->buffer.capacity))
        return QL_OK;
    if (!ql_message_buffer_init(&wider, capacity))
        return ql_fail(QL_NO_MEMORY, "no memory for a channel's buffer of %zu messages", capacity);
    ql_lock_take(&channel->point.lock);
    ql_message_buffer_move_to(&channel->buffer, &wider);
    ql_poke(&channel->buffered, true);
    refill_and_unlock(channel, NULL);
    return QL_OK;
}

size_t ql_channel_held(ql_channel *channel) {
    ql_lock_take(&channel->point.lock);
    size_t count = ql_peek(&channel->buffer.count);
    ql_lock_release(&channel->point.lock);
    return count;
}

/* For a receiver that has entered a channel whose buffer is not empty. */
static ql_status take_buffered(ql_process *self, ql_channel *channel) {
    ql_waiter oldest = ql_message_buffer_front(&channel->buffer);
    /* What lies in the slot is copied before the slot is used again, and a whole message after the lock is
     * freed. */
    ql_status status = !fits(&oldest, &self->waiter)                    ? QL_TOO_BIG
                       : oldest.message || move(&oldest, &self->waiter) ? QL_OK
                                                                        : QL_NO_MEMORY;
    if (status != QL_OK) {
        ql_point_leave(self, &channel->point);
        return ql_wait_failure(status);
    }
    ql_message_buffer_pop(&channel->buffer);
    ql_poke(&self->approaching, NULL);
    refill_and_unlock(channel, self);
    if (oldest.message)
        move(&oldest, &self->waiter);
    return QL_OK;
}

/* A receive in any circumstances. `entered` says that the caller has entered the point already. */
QL_OUT_OF_LINE ql_status take_generally(ql_process *self, ql_channel *channel, bool may_wait, bool entered) {
    ql_wait_point *point = &channel->point;
    if (!entered && !ql_point_enter(self, point))
        return ql_wait_failure(QL_CANCELLED);
    if (channel->buffered && ql_peek(&channel->buffer.count))
        return take_buffered(self, channel);
    for (ql_waiter *sender; (sender = first_of(channel, self, QL_SENDERS));) {
        bool too_big = sender->size > self->waiter.size && !is_stale(sender);
        if (!too_big && !ql_point_claim(point, sender))
            continue;
        fits(sender, &self->waiter);
        ql_point_leave(self, point);
        return too_big ? ql_wait_failure(QL_TOO_BIG) : complete(sender, &self->waiter, sender);
    }
    ql_status state = ql_peek(&channel->state);
    if (QL_RARELY(state != QL_OK)) {
        ql_point_leave(self, point);
        return ql_wait_failure(state);
    }
    return await_partner(self, channel, QL_RECEIVERS, may_wait);
}

/* The usual two cases, kept apart for the same reason as a send's. */
QL_INLINE ql_status take(ql_process *self, ql_channel *channel, bool may_wait) {
    ql_wait_point *point = &channel->point;
    if (!ql_point_try_enter(self, point))
        return take_generally(self, channel, may_wait, false);
    if (QL_RARELY(channel->detour) || QL_RARELY(ql_peek(&channel->state) != QL_OK) ||
        QL_RARELY(channel->buffered) || QL_RARELY(self->worker->short_jobs))
        return take_generally(self, channel, may_wait, true);
    ql_waiter *first = ql_peek(&point->first);
    if (!first && may_wait) {
        take_side(self, channel, QL_RECEIVERS);
        return ql_point_wait(self, point, ql_side_awaits(QL_RECEIVERS));
    }
    if (QL_RARELY(!first) || QL_RARELY(ql_peek(&channel->queued_sides) != ql_side_bit(QL_SENDERS)) ||
        QL_RARELY(first->in_choice) || QL_RARELY(!fits(first, &self->waiter)))
        return take_generally(self, channel, may_wait, true);
    ql_point_claim_plain(point, first);
    ql_point_leave(self, point);
    return complete_plain(first, &self->waiter, first);
}

ql_status ql_channel_poll(ql_process *self, ql_channel *channel) {
    return take(self, channel, false);
}

static ql_status attempt_receive(ql_process *self, void *channel) {
    return take(self, channel, true);
}

QL_OUT_OF_LINE ql_status receive_with_lock(ql_channel *channel, void *buffer, size_t capacity, size_t *size,
                                           ql_time deadline) {
    ql_process *self = ql_this_process();
    if (size)
        *size = 0;
    if (QL_RARELY(!self || !channel || (!buffer && capacity)))
        return refuse_call(channel, "buffer");
    ql_waiter_expect(&self->waiter, buffer, capacity, size, NULL);
    if (QL_RARELY(deadline != QL_FOREVER))
        return ql_attempt_until(self, attempt_receive, channel, deadline);
    return take(self, channel, true);
}

ql_status ql_receive(ql_channel *channel, void *buffer, size_t capacity, size_t *size, ql_time deadline) {
    ql_worker *worker = ql_this_worker();
    if (QL_RARELY(!worker) || QL_RARELY(!ql_peek(&worker->solo.alone)) || QL_RARELY(!channel) ||
        QL_RARELY(!buffer) || QL_RARELY(deadline != QL_FOREVER))
        return receive_with_lock(channel, buffer, capacity, size, deadline);
    ql_process *self = worker->current;
    if (!QL_RARELY(!self) && ql_alone_enter_to_receive(worker, self, channel)) {
        ql_waiter *first = ql_peek(&channel->point.first);
        if (!first) {
            if (size)
                *size = 0;
            ql_waiter_expect(&self->waiter, buffer, capacity, size, NULL);
            return ql_alone_wait(worker, self, channel, QL_RECEIVERS);
        }
        if (ql_alone_take(worker, channel, first, buffer, capacity, size))
            return QL_OK;
    }
    ql_alone_end(worker);
    return receive_with_lock(channel, buffer, capacity, size, QL_FOREVER);
}

ql_status ql_receive_message(ql_channel *channel, ql_message **message, ql_time deadline) {
    ql_process *self = ql_this_process();
    if (message)
        *message = NULL;
    if (!self || !channel || !message)
        return refuse_call(channel, "place for the message");
    ql_waiter_expect(&self->waiter, NULL, 0, NULL, message);
    return ql_attempt_until(self, attempt_receive, channel, deadline);
}
