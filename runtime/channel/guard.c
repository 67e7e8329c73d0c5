#include "channel/guard.h"

#include "channel/poller.h"

/* The channel of every descriptor's guard. It is closed, and closing or freeing it does nothing. */
static ql_channel no_channel = {
    .destination = &no_channel, .source = &no_channel, .state = QL_CLOSED, .in_link = true};

static ql_guard make(ql_guard_action action, ql_channel *channel, void *buffer, size_t capacity) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is only ever turned back into a number */
    ql_message **mark = (ql_message **)(uintptr_t)action;
    return (ql_guard){.channel = channel, .buffer = buffer, .capacity = capacity, .message = mark};
}

static ql_guard_action action_of(const ql_guard *guard) {
    return (ql_guard_action)(uintptr_t)guard->message;
}

ql_guard ql_send_guard(ql_channel *channel, const void *data, size_t size) {
    return make(QL_GUARD_SENDS, channel, (void *)data, size);
}

ql_guard ql_send_message_guard(ql_channel *channel, ql_message *message) {
    return make(QL_GUARD_SENDS_MESSAGE, channel, message, message ? ql_message_size(message) : 0);
}

ql_guard ql_descriptor_guard(int descriptor, ql_readiness readiness) {
    ql_guard_action action = readiness == QL_READABLE   ? QL_GUARD_READABLE
                             : readiness == QL_WRITABLE ? QL_GUARD_WRITABLE
                                                        : QL_GUARD_MISTAKEN;
    return make(action, &no_channel, NULL, (size_t)descriptor);
}

/* ---- Sending ---- */

static bool lacks_data(const ql_guard *guard) {
    return !guard->buffer && (guard->capacity || action_of(guard) == QL_GUARD_SENDS_MESSAGE);
}

static void load(ql_waiter *waiter, const ql_guard *guard) {
    waiter->message = action_of(guard) == QL_GUARD_SENDS_MESSAGE ? guard->buffer : NULL;
    waiter->data = waiter->message ? ql_message_data(waiter->message) : guard->buffer;
    waiter->size = guard->capacity;
}

static ql_status try_send(ql_process *self, const ql_guard *guard) {
    if (lacks_data(guard))
        return ql_refuse_null("data of a send guard");
    QL_TRY(ql_check_message_size(guard->capacity));
    load(&self->waiter, guard);
    return ql_channel_poll_send(self, guard->channel);
}

static bool enable_send(ql_process *self, const ql_guard *guard, ql_guard_waiter *place) {
    ql_channel *channel = atomic_load_explicit(&guard->channel->destination, memory_order_acquire);
    if (!channel)
        return false;
    load(&place->waiter, guard);
    place->point = &channel->point;
    ql_lock_take_as(self, &channel->point.lock);
    bool waits = channel->source == guard->channel && ql_channel_would_wait(channel, self, QL_SENDERS);
    if (waits)
        ql_channel_queue_choice(channel, &place->waiter, QL_SENDERS);
    ql_lock_release(&channel->point.lock);
    return waits;
}

/* ---- Descriptors ---- */

static ql_readiness readiness_of(const ql_guard *guard) {
    return action_of(guard) == QL_GUARD_READABLE ? QL_READABLE : QL_WRITABLE;
}

static ql_descriptor_point *point_of(const ql_process *self, const ql_guard *guard) {
    return ql_poller_point(self->runtime->poller, (int)guard->capacity, readiness_of(guard));
}

static ql_status poll_descriptor(const ql_guard *guard) {
    if (action_of(guard) == QL_GUARD_MISTAKEN)
        return ql_fail(QL_MISUSE, "wait for a descriptor to be either QL_READABLE or QL_WRITABLE");
    return ql_descriptor_poll((int)guard->capacity, readiness_of(guard));
}

static ql_status enable_descriptor(ql_process *self, const ql_guard *guard, ql_guard_waiter *place) {
    ql_descriptor_point *at = point_of(self, guard);
    if (!at)
        return ql_out_of_memory();
    place->point = &at->point;
    ql_lock_take_as(self, &at->point.lock);
    ql_poke(&place->waiter.queued, true);
    ql_point_append(&at->point, &place->waiter);
    ql_lock_release(&at->point.lock);
    return ql_poller_watch(self->runtime->poller, (int)guard->capacity);
}

/* ---- Either ---- */

atomic_uint_fast64_t *ql_guard_served(const ql_process *self, const ql_guard *guard) {
    ql_descriptor_point *at = ql_guard_is_descriptor(guard) ? point_of(self, guard) : NULL;
    return at ? &at->served : &guard->channel->served[QL_SENDERS];
}

bool ql_guard_is_ready(const ql_guard *guard) {
    if (ql_guard_is_descriptor(guard))
        return poll_descriptor(guard) != QL_TIMEOUT;
    ql_channel *channel = atomic_load_explicit(&guard->channel->destination, memory_order_acquire);
    return !channel || lacks_data(guard) || guard->capacity > QL_MESSAGE_LIMIT ||
           ql_channel_is_ready(channel, QL_SENDERS);
}

ql_status ql_guard_try(ql_process *self, ql_guard *guard) {
    if (atomic_load(&self->cancelled))
        return ql_wait_failure(QL_CANCELLED);
    return ql_guard_is_descriptor(guard) ? poll_descriptor(guard) : try_send(self, guard);
}

ql_status ql_guard_enable(ql_process *self, ql_guard *guard, ql_guard_waiter *place, bool *queued) {
    if (ql_guard_is_descriptor(guard)) {
        ql_status status = enable_descriptor(self, guard, place);
        *queued = status == QL_OK;
        return status;
    }
    *queued = enable_send(self, guard, place);
    return QL_OK;
}
