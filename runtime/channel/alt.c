/* ALT. It first looks over the guards without a lock, and receives from the best that is ready. Only if none
 * is does it queue a waiter on every channel, and the first sender to claim one completes the rendezvous. */
#include "channel/channel.h"

#include "scheduler/serving.h"

#include <stdlib.h>

typedef struct {
    ql_guard *guards;
    size_t count, chosen;
    bool fair;
    uint_fast64_t latest; /* the highest `served` among the guards */
} choice;

static void expect_guard(ql_waiter *waiter, ql_guard *guard) {
    ql_waiter_expect(waiter, guard->buffer, guard->capacity, &guard->size, guard->message);
}

/* A channel that no fair ALT has seen joins the back of the line, or a stream of new ones would starve the
 * rest. */
static void line_up_newcomers(choice *alt) {
    for (size_t i = 0; i < alt->count; i++) {
        ql_channel *channel = alt->guards[i].channel;
        if (channel && !ql_peek(&channel->served))
            ql_poke(&channel->served, ++alt->latest);
    }
}

/* The index of the guard to try, or the count. Fairness prefers the channel that has gone longest unchosen.
 * Rotating the first guard would be cheaper, but starves some when a process alternates between two ALTs. */
QL_INLINE size_t best_ready(choice *alt) {
    size_t best = alt->count;
    uint_fast64_t oldest = UINT_FAST64_MAX, latest = 0;
    bool newcomers = false;
    for (size_t i = 0; i < alt->count; i++) {
        ql_channel *channel = alt->guards[i].channel;
        if (!channel)
            continue;
        uint_fast64_t served = ql_peek(&channel->served);
        latest = served > latest ? served : latest;
        if (QL_RARELY(!served)) {
            newcomers = true;
            served = UINT_FAST64_MAX - 1;
        }
        if (served < oldest && ql_channel_is_ready(channel)) {
            if (!alt->fair)
                return i;
            best = i;
            oldest = served;
        }
    }
    alt->latest = latest;
    if (newcomers && alt->fair)
        line_up_newcomers(alt);
    return best;
}

static ql_status reserve_waiters(ql_process *self, size_t count) {
    if (count <= self->choice_capacity)
        return QL_OK;
    ql_waiter *waiters = reallocarray(self->choice_waiters, count, sizeof *waiters);
    if (!waiters)
        return ql_out_of_memory();
    self->choice_waiters = waiters;
    self->choice_capacity = count;
    return QL_OK;
}

typedef enum { QUEUED, READY, REFUSED } enabling;

QL_INLINE enabling enable(ql_process *self, ql_guard *guard, ql_waiter *waiter) {
    ql_channel *channel = guard->channel;
    waiter->process = self;
    waiter->in_choice = true;
    ql_poke(&waiter->queued, false);
    if (!channel)
        return QUEUED;
    expect_guard(waiter, guard);
    ql_lock_take_as(self, &channel->point.lock);
    bool vacant = !ql_peek(&channel->point.first) && !channel->detour;
    enabling outcome = ql_channel_is_ready(channel)                          ? READY
                       : vacant || ql_channel_admits_receiver(channel, self) ? QUEUED
                                                                             : REFUSED;
    if (outcome == QUEUED) {
        ql_poke(&channel->senders_queue, false);
        ql_poke(&waiter->queued, true);
        ql_point_append(&channel->point, waiter);
    }
    ql_lock_release(&channel->point.lock);
    return outcome;
}

/* A channel that has already dropped the waiter is not touched: whoever did that may have freed it. */
QL_INLINE void disable(const ql_process *self, ql_guard *guard, ql_waiter *waiter) {
    if (!atomic_load(&waiter->queued))
        return;
    ql_wait_point *point = &guard->channel->point;
    ql_lock_take_as(self, &point->lock);
    if (ql_peek(&waiter->queued))
        ql_point_remove(point, waiter);
    ql_lock_release(&point->lock);
}

/* QL_OK with no guard chosen means that one became ready meanwhile. */
QL_INLINE ql_status await_any(ql_process *self, choice *alt) {
    QL_TRY(reserve_waiters(self, alt->count));
    QL_TRY(ql_choice_begin(self));
    ql_waiter *waiters = self->choice_waiters;
    enabling outcome = QUEUED;
    size_t enabled = 0;
    while (enabled < alt->count &&
           (outcome = enable(self, &alt->guards[enabled], &waiters[enabled])) == QUEUED)
        enabled++;

    ql_status status = QL_OK;
    if (outcome != QUEUED && ql_choice_claim(self, &self->waiter)) {
        ql_point_leave(self, &self->own_point);
        if (outcome == REFUSED) {
            alt->chosen = enabled;
            status = ql_refuse_receiver(alt->guards[enabled].channel);
        }
    } else {
        status = ql_choice_wait(self, "waits in an ALT for any of its channels");
        ql_waiter *winner = ql_peek(&self->chosen);
        if (winner != &self->waiter)
            alt->chosen = (size_t)(winner - waiters);
    }
    ql_lock *withdrawal = ql_withdrawal_lock(self);
    ql_lock_take_as(self, withdrawal);
    for (size_t i = 0; i < enabled; i++)
        disable(self, &alt->guards[i], &waiters[i]);
    ql_lock_release(withdrawal);
    return status;
}

/* A guard that is chosen while the ALT waits needs no mark: no other was ready, so none was passed over. */
QL_INLINE ql_status make_choice(ql_process *self, choice *alt) {
    for (bool may_stand_back = true;;) {
        size_t best = best_ready(alt);
        if (best == alt->count && may_stand_back && self->worker->short_jobs && !ql_peek(&self->expired)) {
            may_stand_back = false;
            ql_serving_stand_back(self);
            continue;
        }
        if (best == alt->count) {
            ql_status status = await_any(self, alt);
            if (status != QL_OK || alt->chosen < alt->count)
                return status;
            continue;
        }
        ql_guard *guard = &alt->guards[best];
        if (alt->fair)
            ql_poke(&guard->channel->served, alt->latest + 1);
        expect_guard(&self->waiter, guard);
        ql_status status = ql_channel_poll(self, guard->channel);
        if (status == QL_TIMEOUT)
            continue;
        if (status != QL_CANCELLED)
            alt->chosen = best;
        return status;
    }
}

static ql_status attempt_choice(ql_process *self, void *alt) {
    return make_choice(self, alt);
}

/* With no deadline the whole ALT is this one frame, so that it has only one return to mispredict. */
static ql_status choose(ql_guard *guards, size_t count, size_t *chosen, ql_time deadline, bool fair) {
    ql_process *self = ql_this_process();
    choice alt = {.guards = guards, .count = count, .chosen = count, .fair = fair};
    ql_status status = !self                    ? ql_not_a_process()
                       : !guards && count       ? ql_refuse_null("list of guards")
                       : deadline == QL_FOREVER ? make_choice(self, &alt)
                                                : ql_attempt_until(self, attempt_choice, &alt, deadline);
    if (guards && alt.chosen < count && status != QL_OK && status != QL_TOO_BIG) {
        guards[alt.chosen].size = 0;
        if (guards[alt.chosen].message)
            *guards[alt.chosen].message = NULL;
    }
    if (chosen)
        *chosen = alt.chosen;
    return status;
}

ql_status ql_alt(ql_guard *guards, size_t count, size_t *chosen, ql_time deadline) {
    return choose(guards, count, chosen, deadline, true);
}

ql_status ql_pri_alt(ql_guard *guards, size_t count, size_t *chosen, ql_time deadline) {
    return choose(guards, count, chosen, deadline, false);
}
