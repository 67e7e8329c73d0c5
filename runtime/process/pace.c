/* Giving way: yield, pace, and the clock that leaves such time out. */
#include <quadlink/internal/pace.h>

#include "scheduler/idle.h"
#include "scheduler/polling.h"
#include "scheduler/wait.h"

static void queue_as_paced(ql_worker *worker, ql_process *process) {
    ql_run_queue_push(&worker->queue, QL_LANE_PACED, process);
    worker->paced_at = ql_real_now();
}

/* A cancelled process gives way too, or a loop that ignores the result would starve the thread. */
ql_status ql_yield(void) {
    ql_process *self = ql_this_process();
    if (!self)
        return ql_not_a_process();
    ql_give_way(self);
    return atomic_load(&self->cancelled) ? ql_wait_failure(QL_CANCELLED) : QL_OK;
}

/* A switch reads no clock, so a slice is timed from the first ql_pace of the process's turn. */
static bool slice_is_over(ql_worker *worker, ql_time now) {
    unsigned turn = ql_peek(&worker->queue.turns);
    if (worker->slice_turn != turn) {
        worker->slice_turn = turn;
        worker->slice_started_at = now;
    }
    return now - worker->slice_started_at >= QL_TIME_SLICE;
}

bool ql_pace(void) {
    ql_process *self = ql_this_process();
    if (!self || self->runtime->virtual_clock)
        return !ql_cancelled();
    ql_worker *worker = self->worker;
    ql_time now = ql_real_now();
    bool slice_over = slice_is_over(worker, now), has_news = ql_worker_collect(worker, now);
    if (ql_peek(&worker->queue.length)) {
        if (slice_over || has_news) {
            ql_go_home(self, queue_as_paced);
            self->set_aside += ql_real_now() - now;
        } else {
            ql_invite_thieves(worker);
        }
    }
    return !atomic_load(&self->cancelled);
}

ql_time ql_work_clock(void) {
    ql_process *process = ql_acting_process();
    return process ? ql_runtime_now(process->runtime) - process->set_aside : ql_real_now();
}

void ql_offer_work(void) {
    ql_process *self = ql_this_process();
    if (self)
        ql_invite_thieves(self->worker);
}

void ql_note_outside_work(ql_time lasted) {
    ql_process *self = ql_this_process();
    bool is_slow = lasted > 20 * QL_MILLISECOND;
    if (self && ql_peek(&self->runtime->never_spins) != is_slow)
        ql_poke(&self->runtime->never_spins, is_slow);
}
