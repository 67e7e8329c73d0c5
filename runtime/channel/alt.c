/* ALT. It first looks over the guards without a lock, and tries the best that is ready. Only if none is does
 * it queue a waiter for every guard, and the first partner to claim one completes the rendezvous.
 *
 * An ALT never claims another while its own waiters can be claimed: if it comes across a partner while it is
 * queueing, it withdraws first, and then tries that guard as a plain call would. So two ALTs meet by one
 * claim, and neither has to be undone. */
#include "channel/alone.h"
#include "channel/guard.h"
#include "scheduler/serving.h"
#include "scheduler/wakeup.h"

#include <stdlib.h>

typedef struct {
    ql_guard *guards;
    size_t count, chosen;
    bool fair;
    uint_fast64_t latest; /* the highest `served` among the guards */
    unsigned withdrawals; /* how often it has come across a partner while queueing */
} choice;

/* Two ALTs that queue at the same moment can each see the other, and both withdraw. Those to whom that keeps
 * happening queue one at a time, under this lock, which comes before a process's own point. */
static ql_lock one_at_a_time;
enum { WITHDRAWALS_UNTIL_LOCK = 2 };

QL_INLINE atomic_uint_fast64_t *place_in_line(const ql_process *self, const ql_guard *guard) {
    return ql_guard_receives(guard) ? &guard->channel->served[QL_RECEIVERS] : ql_guard_served(self, guard);
}

static void expect_guard(ql_waiter *waiter, ql_guard *guard) {
    ql_waiter_expect(waiter, guard->buffer, guard->capacity, &guard->size, guard->message);
}

/* A channel that no fair ALT has seen joins the back of the line, or a stream of new ones would starve the
 * rest. */
static void line_up_newcomers(const ql_process *self, choice *alt) {
    for (size_t i = 0; i < alt->count; i++) {
        atomic_uint_fast64_t *served = alt->guards[i].channel ? place_in_line(self, &alt->guards[i]) : NULL;
        if (served && !ql_peek(served))
            ql_poke(served, ++alt->latest);
    }
}

/* The index of the guard to try, or the count. Fairness prefers the channel that has gone longest unchosen.
 * Rotating the first guard would be cheaper, but starves some when a process alternates between two ALTs.
 *
 * Without `any_kind` it makes no call, and answers SIZE_MAX if a guard would need one. */
QL_INLINE size_t scan(const ql_process *self, choice *alt, bool any_kind) {
    const ql_guard *end = alt->guards + alt->count, *best = end;
    uint_fast64_t oldest = UINT_FAST64_MAX, latest = 0;
    for (const ql_guard *guard = alt->guards; guard != end; guard++) {
        ql_channel *channel = guard->channel;
        if (QL_RARELY(!channel))
            continue;
        bool receives = ql_guard_receives(guard);
        if (!any_kind && !receives)
            return SIZE_MAX;
        uint_fast64_t served =
            ql_peek(receives ? &channel->served[QL_RECEIVERS] : ql_guard_served(self, guard));
        if (QL_RARELY(!served) && alt->fair && !any_kind)
            return SIZE_MAX;
        latest = served > latest ? served : latest;
        if (any_kind && !served)
            served = UINT_FAST64_MAX - 1;
        if (served < oldest &&
            (receives ? ql_channel_is_ready(channel, QL_RECEIVERS) : ql_guard_is_ready(guard))) {
            best = guard;
            oldest = served;
            if (!alt->fair)
                break;
        }
    }
    alt->latest = latest;
    return (size_t)(best - alt->guards);
}

QL_OUT_OF_LINE size_t scan_any_kind(const ql_process *self, choice *alt) {
    size_t best = scan(self, alt, true);
    if (alt->fair)
        line_up_newcomers(self, alt);
    return best;
}

QL_INLINE size_t best_ready(const ql_process *self, choice *alt) {
    size_t best = scan(self, alt, false);
    return QL_RARELY(best == SIZE_MAX) ? scan_any_kind(self, alt) : best;
}

static ql_status reserve_waiters(ql_process *self, size_t count) {
    if (count <= self->choice_capacity)
        return QL_OK;
    ql_guard_waiter *waiters = reallocarray(self->choice_waiters, count, sizeof *waiters);
    if (!waiters)
        return ql_out_of_memory();
    self->choice_waiters = waiters;
    self->choice_capacity = count;
    return QL_OK;
}

/* False if the guard should be tried instead, or if it has set *status to a failure. */
QL_INLINE bool enable(ql_process *self, ql_guard *guard, ql_guard_waiter *place, ql_status *status) {
    ql_channel *channel = guard->channel;
    ql_waiter *waiter = &place->waiter;
    waiter->process = self;
    waiter->in_choice = true;
    ql_poke(&waiter->queued, false);
    if (!channel)
        return true;
    if (!ql_guard_receives(guard)) {
        bool queued;
        *status = ql_guard_enable(self, guard, place, &queued);
        return queued;
    }
    expect_guard(waiter, guard);
    place->point = &channel->point;
    ql_lock_take_as(self, &channel->point.lock);
    bool vacant = !ql_peek(&channel->point.first) && !channel->detour;
    bool waits = vacant ? !ql_channel_is_ready(channel, QL_RECEIVERS)
                        : ql_channel_would_wait(channel, self, QL_RECEIVERS);
    if (waits)
        ql_channel_queue_choice(channel, waiter, QL_RECEIVERS);
    ql_lock_release(&channel->point.lock);
    return waits;
}

/* A channel that has already dropped the waiter is not touched: whoever did that may have freed it. */
QL_INLINE void disable(const ql_process *self, ql_guard_waiter *place) {
    if (!atomic_load(&place->waiter.queued))
        return;
    ql_lock_take_as(self, &place->point->lock);
    if (ql_peek(&place->waiter.queued))
        ql_point_remove(place->point, &place->waiter);
    ql_lock_release(&place->point->lock);
}

/* After QL_OK with no guard chosen, *worth_trying is one that may have become ready. */
QL_INLINE ql_status await_any(ql_process *self, choice *alt, size_t *worth_trying) {
    QL_TRY(reserve_waiters(self, alt->count));
    bool takes_turn = QL_RARELY(alt->withdrawals >= WITHDRAWALS_UNTIL_LOCK), has_descriptor = false;
    if (takes_turn)
        ql_lock_take(&one_at_a_time);
    ql_status status = ql_choice_begin(self);
    bool began = status == QL_OK, all_queued = began;
    ql_guard_waiter *waiters = self->choice_waiters;
    size_t visited = 0;
    for (; all_queued && visited < alt->count; visited++) {
        ql_guard *guard = &alt->guards[visited];
        all_queued = enable(self, guard, &waiters[visited], &status);
        has_descriptor |= guard->channel && ql_guard_is_descriptor(guard);
    }
    if (takes_turn)
        ql_lock_release(&one_at_a_time);
    if (!began)
        return status;

    if (!all_queued && ql_choice_claim(self, &self->waiter)) {
        ql_point_leave(self, &self->own_point);
        alt->withdrawals++;
        *(status == QL_OK ? worth_trying : &alt->chosen) = visited - 1;
    } else {
        /* A descriptor may become ready while every process waits, so that is no deadlock. */
        ql_runtime *hold = has_descriptor ? ql_runtime_hold() : NULL;
        status = ql_choice_wait(self, "waits in an ALT for any of its channels");
        if (hold)
            ql_runtime_release(hold);
        ql_waiter *winner = ql_peek(&self->chosen);
        if (winner != &self->waiter) {
            size_t index = (size_t)((ql_guard_waiter *)winner - waiters);
            *(ql_guard_is_descriptor(&alt->guards[index]) ? worth_trying : &alt->chosen) = index;
        }
    }
    ql_lock *withdrawal = ql_withdrawal_lock(self);
    ql_lock_take_as(self, withdrawal);
    for (size_t i = 0; i < visited; i++)
        disable(self, &waiters[i]);
    ql_lock_release(withdrawal);
    return status;
}

QL_INLINE ql_status try_guard(ql_process *self, ql_guard *guard) {
    if (!ql_guard_receives(guard))
        return ql_guard_try(self, guard);
    ql_worker *worker = self->worker;
    ql_channel *channel = guard->channel;
    ql_waiter *first;
    if (ql_alone_enter_to_receive(worker, self, channel) && !guard->message &&
        (first = ql_peek(&channel->point.first)) &&
        ql_alone_take(worker, channel, first, guard->buffer, guard->capacity, &guard->size))
        return QL_OK;
    ql_alone_end(worker);
    expect_guard(&self->waiter, guard);
    return ql_channel_poll(self, channel);
}

/* Those who are ready are often about to come to these channels, and one switch costs less than queueing at
 * them all and withdrawing again. False if the caller should queue at once. */
QL_INLINE bool stand_back(ql_process *self) {
    ql_worker *worker = self->worker;
    if (ql_peek(&self->expired))
        return false;
    if (worker->short_jobs) {
        ql_serving_stand_back(self);
        return true;
    }
    if (ql_alone_begin(worker) && worker->direct_runtime && worker->queue.lanes[QL_LANE_WOKEN].length > 1) {
        ql_alone_wake(worker, self);
        ql_alone_park(worker, self);
        return true;
    }
    ql_alone_end(worker);
    return false;
}

/* A guard that is chosen while the ALT waits needs no mark: no other was ready, so none was passed over. */
QL_INLINE ql_status make_choice(ql_process *self, choice *alt) {
    for (bool may_stand_back = true;;) {
        size_t best = best_ready(self, alt);
        if (best == alt->count && may_stand_back && stand_back(self)) {
            may_stand_back = false;
            continue;
        }
        if (best == alt->count) {
            ql_status status = await_any(self, alt, &best);
            if (status != QL_OK || alt->chosen < alt->count)
                return status;
        }
        ql_guard *guard = &alt->guards[best];
        if (alt->fair)
            ql_poke(place_in_line(self, guard), alt->latest + 1);
        ql_status status = try_guard(self, guard);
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
    ql_guard *guard = guards && alt.chosen < count ? &guards[alt.chosen] : NULL;
    if (guard && !ql_guard_receives(guard)) {
        guard->size = status == QL_OK && !ql_guard_is_descriptor(guard) ? guard->capacity : 0;
    } else if (guard && status != QL_OK && status != QL_TOO_BIG) {
        guard->size = 0;
        if (guard->message)
            *guard->message = NULL;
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

ql_status ql_wait_descriptor(int descriptor, ql_readiness readiness, ql_time deadline) {
    ql_guard guard = ql_descriptor_guard(descriptor, readiness);
    return choose(&guard, 1, NULL, deadline, false);
}
