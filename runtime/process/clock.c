/* The two clocks, sleep, and simulated processors. */
#include "process/blocking.h"
#include "scheduler/wait.h"

#include <stdlib.h>
#include <time.h>

struct ql_processor {
    ql_time free_at; /* when the last charge in its queue ends */
    void *owner;
};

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

/* `start` is not negative. */
static ql_time later_by(ql_time start, ql_time duration) {
    return duration > QL_FOREVER - start ? QL_FOREVER : start + duration;
}

ql_time ql_after(ql_time duration) {
    return later_by(ql_now(), duration);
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

ql_processor *ql_processor_new(void) {
    ql_processor *processor = calloc(1, sizeof *processor);
    if (!processor)
        (void)ql_out_of_memory();
    return processor;
}

void ql_processor_free(ql_processor *processor) {
    free(processor);
}

void ql_processor_enter(ql_processor *processor) {
    ql_process *process = ql_acting_process();
    if (process)
        process->processor = processor;
}

void ql_processor_set_owner(void *owner) {
    ql_process *process = ql_acting_process();
    if (process && process->processor)
        process->processor->owner = owner;
}

void *ql_processor_owner(void) {
    ql_process *process = ql_acting_process();
    return process && process->processor ? process->processor->owner : NULL;
}

/* Charges are served in order of arrival, so each can book its time in advance. */
static ql_status occupy(ql_process *self, ql_processor *processor, ql_time work) {
    ql_time arrival = self->runtime->virtual_now;
    ql_time start = processor->free_at > arrival ? processor->free_at : arrival, end = later_by(start, work);
    processor->free_at = end;
    ql_status status = ql_sleep_until(end);
    ql_time now = self->runtime->virtual_now;
    self->set_aside += (now < start ? now : start) - arrival;
    if (status != QL_OK && processor->free_at == end)
        processor->free_at = now < start ? start : now;
    return status;
}

ql_status ql_charge(ql_time work) {
    ql_process *process = ql_acting_process();
    if (!process || !process->runtime->virtual_clock || work <= 0)
        return QL_OK;
    if (process->call) {
        ql_blocking_owe(process->call, work);
        return QL_OK;
    }
    return process->processor ? occupy(process, process->processor, work) : ql_sleep(work);
}
