/* The one way to wait. Channels, mailboxes, groups and blocking calls each hold a wait point.
 *
 * - A process enters the point, which locks it, and looks at the object. Then it either leaves, or waits: it
 *   joins the queue and parks, and the lock is freed once its registers are saved.
 * - Whoever takes a waiter off the queue has claimed it, and alone may touch its buffers and wake it. So a
 *   plain rendezvous costs each side one lock and nothing more.
 * - A choice has a waiter at several points, and parks at the process's own. Its claim is a compare-and-swap.
 * - Cancellation and deadlines interrupt: they raise a flag and then look where the process is `approaching`.
 *   The process says where before it takes the lock, and reads the flags after. One of them sees the other,
 *   because the interrupter is present throughout, in the sense of solo.h.
 * - Interrupters hold ql_interrupt_lock, and a point is retired through it before its memory is freed.
 * - A decided choice still returns to the points where it lost, which the winner may be freeing. It holds a
 *   ql_withdrawal_lock meanwhile, and retiring waits for those too.
 *
 * Locks are taken in this order: ql_interrupt_lock; the timers' or a group's; a process's own point; any
 * other point; a run queue's or the runtime's mutex. */
#ifndef RUNTIME_SCHEDULER_WAIT_H
#define RUNTIME_SCHEDULER_WAIT_H

#include "scheduler/worker.h"

/* It guards the tree of groups too. */
extern ql_lock ql_interrupt_lock;

/* With QL_CANCELLED or QL_TIMEOUT. The caller holds ql_interrupt_lock, and keeps the process from ending. */
void ql_interrupt(ql_process *process, ql_status status);
/* The lock that the running process holds while it takes a choice's waiters off their queues. It comes before
 * any point's. */
ql_lock *ql_withdrawal_lock(const ql_process *self);
/* Returns once nobody is still touching a point at which nobody waits. */
void ql_point_retire(ql_wait_point *point);

/* Records the usual text for the status as the caller's failure, and returns the status. */
ql_status ql_wait_failure(ql_status status);
/* The refusal of a call that only a process can make. */
ql_status ql_not_a_process(void);
/* The refusal of an argument, such as "group", that is NULL. */
ql_status ql_refuse_null(const char *what);

/* An operation that enters a point and may wait there. It records no text for QL_TIMEOUT. */
typedef ql_status ql_attempt(ql_process *self, void *object);
/* Reads no clock and sets no timer if the attempt succeeds without waiting. If it would have to wait and the
 * deadline has passed, other processes run before this returns. */
ql_status ql_attempt_until(ql_process *self, ql_attempt *attempt, void *object, ql_time deadline);

/* ---- The queue; the caller holds the point's lock ---- */

QL_INLINE void ql_point_append(ql_wait_point *point, ql_waiter *waiter) {
    ql_waiter *first = ql_peek(&point->first);
    if (!first) {
        waiter->next = waiter->previous = waiter;
        ql_poke(&point->first, waiter);
        return;
    }
    waiter->next = first;
    waiter->previous = first->previous;
    first->previous->next = waiter;
    first->previous = waiter;
}

QL_INLINE void ql_point_remove(ql_wait_point *point, ql_waiter *waiter) {
    if (!QL_RARELY(waiter->next != waiter)) {
        ql_poke(&point->first, NULL);
        return;
    }
    waiter->next->previous = waiter->previous;
    waiter->previous->next = waiter->next;
    if (ql_peek(&point->first) == waiter)
        ql_poke(&point->first, waiter->next);
}

/* Decides the process's choice for this waiter. False if it is decided already. */
bool ql_choice_claim(ql_process *process, ql_waiter *waiter);

/* For a waiter that is not in a choice. */
QL_INLINE void ql_point_claim_plain(ql_wait_point *point, ql_waiter *waiter) {
    ql_point_remove(point, waiter);
    ql_poke(&waiter->process->parked_at, NULL);
    ql_poke(&waiter->process->approaching, NULL);
}

/* Takes the waiter off the queue. False if it belongs to a choice that went another way. */
QL_INLINE bool ql_point_claim(ql_wait_point *point, ql_waiter *waiter) {
    if (!QL_RARELY(waiter->in_choice)) {
        ql_point_claim_plain(point, waiter);
        return true;
    }
    ql_point_remove(point, waiter);
    bool won = ql_choice_claim(waiter->process, waiter);
    atomic_store_explicit(&waiter->queued, false, memory_order_release);
    return won;
}

/* ---- Waking; the caller has claimed the waiter and freed the lock ---- */

QL_INLINE void ql_waiter_wake(ql_waiter *waiter, ql_status status) {
    /* A choice can be claimed while it is still visiting its other points. */
    if (QL_RARELY(waiter->in_choice))
        ql_lock_await(&waiter->process->own_point.lock);
    ql_wake(waiter->process, status);
}

/* Also gives the waiter's process the usual text for the status. */
void ql_waiter_fail(ql_waiter *waiter, ql_status status);
/* Claims every waiter, frees the lock, which the caller holds, and wakes them with the status. */
void ql_point_release_all(ql_wait_point *point, ql_status status);

/* ---- Waiting ---- */

/* ql_lock_take for the running process, to whom it may come cheaper. */
QL_INLINE void ql_lock_take_as(const ql_process *self, ql_lock *lock) {
    ql_solo_take(&self->worker->solo, lock);
}

QL_INLINE void ql_point_leave(ql_process *self, ql_wait_point *point) {
    ql_poke(&self->approaching, NULL);
    ql_lock_release(&point->lock);
}

/* False, with the point left again, if the process is cancelled. */
QL_INLINE bool ql_point_enter(ql_process *self, ql_wait_point *point) {
    atomic_store_explicit(&self->approaching, point, memory_order_release);
    ql_lock_take_as(self, &point->lock);
    if (!QL_RARELY(atomic_load(&self->cancelled)))
        return true;
    ql_point_leave(self, point);
    return false;
}

/* The same without waiting for the lock. After false the caller must go on to ql_point_enter. */
QL_INLINE bool ql_point_try_enter(ql_process *self, ql_wait_point *point) {
    atomic_store_explicit(&self->approaching, point, memory_order_release);
    if (QL_RARELY(!ql_solo_try(&self->worker->solo, &point->lock)))
        return false;
    if (!QL_RARELY(atomic_load(&self->cancelled)))
        return true;
    ql_lock_release(&point->lock);
    return false;
}

/* The first half of ql_point_wait; ql_park is the second. */
QL_INLINE void ql_point_queue(ql_process *self, ql_wait_point *point, const char *awaits) {
    self->awaits = awaits;
    ql_point_append(point, &self->waiter);
    ql_poke(&self->parked_at, point);
}

/* `awaits` completes the sentence "process NAME ...". A caller that has only locked the point, and not
 * entered it, is not woken by cancellation, except perhaps once by one that was already under way. */
QL_INLINE ql_status ql_point_wait(ql_process *self, ql_wait_point *point, const char *awaits) {
    if (QL_RARELY(atomic_load(&self->expired))) {
        ql_point_leave(self, point);
        return QL_TIMEOUT;
    }
    ql_point_queue(self, point, awaits);
    return ql_park(self, &point->lock);
}

/* Opens a choice. After QL_OK the caller holds its own point, which keeps a claimer from waking it too soon,
 * and may queue waiters elsewhere. Then it waits, or else claims the choice itself and leaves the point. */
QL_INLINE ql_status ql_choice_begin(ql_process *self) {
    if (!ql_point_enter(self, &self->own_point))
        return ql_wait_failure(QL_CANCELLED);
    if (atomic_load(&self->expired)) {
        ql_point_leave(self, &self->own_point);
        return QL_TIMEOUT;
    }
    ql_poke(&self->chosen, NULL);
    return QL_OK;
}

/* Inlined, since every return that follows a switch is mispredicted. */
QL_INLINE ql_status ql_choice_wait(ql_process *self, const char *awaits) {
    self->awaits = awaits;
    ql_poke(&self->parked_at, &self->own_point);
    ql_status status = ql_park(self, &self->own_point.lock);
    ql_poke(&self->parked_at, NULL);
    ql_poke(&self->approaching, NULL);
    return status;
}

#endif
