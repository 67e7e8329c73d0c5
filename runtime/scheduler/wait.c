#include "scheduler/wait.h"

ql_lock ql_interrupt_lock;

/* Several, so that threads rarely share one. */
enum { WITHDRAWAL_LOCKS = 16 };
static struct { _Alignas(QL_CACHE_LINE) ql_lock lock; } withdrawals[WITHDRAWAL_LOCKS];

static const char *usual_text(ql_status status) {
    switch (status) {
    case QL_TIMEOUT:
        return "the deadline passed";
    case QL_CLOSED:
        return "the channel is closed";
    case QL_CANCELLED:
        return "the process was cancelled";
    case QL_LINK_DOWN:
        return "the link is down";
    case QL_TOO_BIG:
        return "the message is too big for the buffer; it is still there, so receive it into a larger one";
    default:
        return "out of memory";
    }
}

ql_status ql_wait_failure(ql_status status) {
    ql_error_constant(usual_text(status));
    return status;
}

ql_status ql_not_a_process(void) {
    ql_error_constant("only a process can make this call; make it under ql_run, and outside ql_blocking");
    return QL_MISUSE;
}

ql_status ql_refuse_null(const char *what) {
    return ql_fail(QL_MISUSE, "the %s is NULL", what);
}

/* The waker writes the text, since a parked process resumes straight in its caller's code. */
static void record_failure(ql_process *process, ql_status status) {
    process->error.text = usual_text(status);
}

void ql_waiter_fail(ql_waiter *waiter, ql_status status) {
    record_failure(waiter->process, status);
    ql_waiter_wake(waiter, status);
}

bool ql_choice_claim(ql_process *process, ql_waiter *waiter) {
    ql_worker *worker = ql_this_worker();
    if (worker) {
        bool alone = ql_solo_open(&worker->solo), won = alone && !atomic_load(&process->chosen);
        if (won)
            atomic_store_explicit(&process->chosen, waiter, memory_order_release);
        ql_solo_close(&worker->solo);
        if (alone)
            return won;
    }
    ql_waiter *open = NULL;
    ql_thread_arrive();
    bool won = atomic_compare_exchange_strong(&process->chosen, &open, waiter);
    ql_thread_depart();
    return won;
}

void ql_point_release_all(ql_wait_point *point, ql_status status) {
    ql_waiter *claimed = NULL, **end = &claimed;
    for (ql_waiter *waiter; (waiter = ql_peek(&point->first));) {
        if (ql_point_claim(point, waiter)) {
            *end = waiter;
            end = &waiter->next;
        }
    }
    *end = NULL;
    ql_lock_release(&point->lock);
    for (ql_waiter *next; claimed; claimed = next) {
        next = claimed->next;
        if (status == QL_OK)
            ql_waiter_wake(claimed, status);
        else
            ql_waiter_fail(claimed, status);
    }
}

void ql_interrupt(ql_process *process, ql_status status) {
    ql_thread_arrive();
    atomic_store(status == QL_CANCELLED ? &process->cancelled : &process->expired, true);
    ql_wait_point *point = atomic_load(&process->approaching);
    ql_thread_depart();
    if (!point)
        return;
    ql_lock_take(&point->lock);
    bool claimed = ql_peek(&process->parked_at) == point &&
                   (point == &process->own_point ? ql_choice_claim(process, &process->waiter)
                                                 : ql_point_claim(point, &process->waiter));
    ql_lock_release(&point->lock);
    if (!claimed)
        return;
    /* During a blocking call the error slot belongs to the thread that makes it. */
    if (status == QL_CANCELLED && !process->call)
        record_failure(process, status);
    ql_wake(process, status);
}

ql_lock *ql_withdrawal_lock(const ql_process *self) {
    return &withdrawals[(size_t)(self->worker - self->runtime->workers) % WITHDRAWAL_LOCKS].lock;
}

void ql_point_retire(ql_wait_point *point) {
    ql_lock_take(&ql_interrupt_lock);
    ql_lock_release(&ql_interrupt_lock);
    /* A choice takes its lock and then reads `queued`; the caller has cleared that, and now reads the locks.
     */
    for (size_t i = 0; i < WITHDRAWAL_LOCKS; i++)
        if (atomic_load(&withdrawals[i].lock.held))
            ql_lock_await(&withdrawals[i].lock);
    ql_lock_await(&point->lock);
}
