#include "scheduler/polling.h"

#include "scheduler/idle.h"
#include "scheduler/times.h"
#include "scheduler/wait.h"

/* The virtual clock moves only when every process waits, so a loop of polls would hold it still for ever.
 * After this many at one instant each poll sleeps instead, a nanosecond longer than the last. Jumping to the
 * next timer was rejected: the loop may be watching the clock itself, and would miss its own time. */
enum { FREE_POLLS = 1000 };

static void queue_behind_all(ql_worker *worker, ql_process *process) {
    ql_worker_collect(worker, ql_runtime_now(worker->runtime));
    ql_run_queue_push(&worker->queue, QL_LANE_WOKEN, process);
    worker->paced_at = 0; /* the paced lane is let in too */
}

static ql_status await_timer(ql_process *self) {
    QL_TRY(ql_choice_begin(self));
    return ql_choice_wait(self, "polls");
}

/* False if the caller should only give way. */
static bool pass_virtual_time(ql_process *self, ql_time now) {
    bool only_polls = self->polled_until == now && self->meetings_seen == self->runtime->meetings;
    self->meetings_seen = self->runtime->meetings;
    self->polls = only_polls ? self->polls + 1 : 1;
    self->polled_until = now;
    ql_time until = ql_later(now, self->polls > FREE_POLLS ? self->polls - FREE_POLLS : 0);
    if (until == now || until == QL_FOREVER || atomic_load(&self->cancelled) ||
        ql_timer_start(&self->runtime->timers, self, until) != QL_OK)
        return false;
    self->polled_until = until;
    (void)await_timer(self);
    ql_timer_stop(&self->runtime->timers, self);
    return true;
}

void ql_give_way(ql_process *self) {
    ql_time now = ql_runtime_now(self->runtime);
    ql_go_home(self, queue_behind_all);
    self->set_aside += ql_runtime_now(self->runtime) - now;
}

void ql_end_poll(ql_process *self) {
    if (!self->runtime->virtual_clock || !pass_virtual_time(self, self->runtime->virtual_now))
        ql_give_way(self);
}

ql_status ql_attempt_until(ql_process *self, ql_attempt *attempt, void *object, ql_time deadline) {
    if (deadline == QL_FOREVER)
        return attempt(self, object);
    ql_poke(&self->expired, true);
    ql_status status = attempt(self, object);
    ql_poke(&self->expired, false);
    if (status != QL_TIMEOUT)
        return status;
    if (deadline > 0 && deadline > ql_runtime_now(self->runtime)) {
        QL_TRY(ql_timer_start(&self->runtime->timers, self, deadline));
        status = attempt(self, object);
        ql_timer_stop(&self->runtime->timers, self);
    } else {
        ql_end_poll(self);
    }
    return status == QL_TIMEOUT ? ql_wait_failure(status) : status;
}
