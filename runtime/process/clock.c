/* The two clocks, and sleep. */
#include "process/blocking.h"
#include "scheduler/times.h"
#include "scheduler/wait.h"

#include <time.h>

ql_time ql_real_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * QL_SECOND + now.tv_nsec;
}

ql_time ql_now(void) {
    ql_process *process = ql_acting_process();
    return process ? ql_runtime_now(process->runtime) : ql_real_now();
}

bool ql_clock_is_virtual(void) {
    ql_process *process = ql_acting_process();
    return process && process->runtime->virtual_clock;
}

ql_time ql_after(ql_time duration) {
    return ql_later(ql_now(), duration);
}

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
    if (deadline <= ql_runtime_now(self->runtime))
        return ql_yield();
    QL_TRY(ql_timer_start(&self->runtime->timers, self, deadline));
    ql_status status = await_deadline(self);
    ql_timer_stop(&self->runtime->timers, self);
    return status == QL_TIMEOUT ? QL_OK : status;
}

ql_status ql_sleep(ql_time duration) {
    return ql_sleep_until(ql_after(duration));
}
