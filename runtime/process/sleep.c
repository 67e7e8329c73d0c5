#include "scheduler/polling.h"
#include "scheduler/wait.h"

/* A choice among no guards, which only an interruption ends. Reaching the deadline is its success. */
static ql_status await_deadline(ql_process *self) {
    QL_TRY(ql_choice_begin(self));
    return ql_choice_wait(self, "sleeps with no deadline");
}

ql_status ql_sleep_until(ql_time deadline) {
    ql_process *self = ql_this_process();
    if (!self)
        return ql_not_a_process();
    if (deadline == QL_FOREVER)
        return await_deadline(self);
    if (deadline <= ql_runtime_now(self->runtime)) {
        ql_end_poll(self);
        return atomic_load(&self->cancelled) ? ql_wait_failure(QL_CANCELLED) : QL_OK;
    }
    QL_TRY(ql_timer_start(&self->runtime->timers, self, deadline));
    ql_status status = await_deadline(self);
    ql_timer_stop(&self->runtime->timers, self);
    return status == QL_TIMEOUT ? QL_OK : status;
}

ql_status ql_sleep(ql_time duration) {
    return ql_sleep_until(ql_after(duration));
}
