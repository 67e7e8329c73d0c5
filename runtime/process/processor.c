/* Simulated processors. Charges are served in order of arrival, so each books its time in advance. An
 * interruption pushes all bookings back, which their owners find out as they wake. */
#include <quadlink/internal/processor.h>

#include "process/blocking.h"
#include "scheduler/times.h"
#include "scheduler/wait.h"

#include <stdlib.h>

struct ql_processor {
    ql_time free_at;        /* when its last booking ends */
    ql_time uninterrupted;  /* when its last interruption ends; never after `free_at` */
    ql_time pushed_back_ns; /* the sum of all interruptions */
    ql_speeds speeds;
    void *owner;
};

ql_processor *ql_processor_new(void) {
    ql_processor *processor = calloc(1, sizeof *processor);
    if (!processor)
        (void)ql_out_of_memory();
    return processor;
}

void ql_processor_free(ql_processor *processor) {
    free(processor);
}

void ql_processor_set_speeds(ql_processor *processor, ql_speeds speeds) {
    processor->speeds = speeds;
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

static ql_status occupy(ql_process *self, ql_processor *processor, ql_time work) {
    ql_time arrival = self->runtime->virtual_now;
    ql_time end = processor->free_at = ql_later(ql_later_of(processor->free_at, arrival), work);
    ql_status status;
    ql_time pushed;
    do {
        ql_time before = processor->pushed_back_ns;
        status = ql_sleep_until(end);
        end = ql_later(end, pushed = processor->pushed_back_ns - before);
    } while (status == QL_OK && pushed > 0);
    ql_time now = self->runtime->virtual_now, undone = end - now < work ? end - now : work;
    self->set_aside += now - arrival - (work - undone);
    if (status != QL_OK && processor->free_at == end)
        processor->free_at = ql_later_of(end - undone, processor->uninterrupted);
    return status;
}

ql_status ql_charge(ql_time work) {
    ql_process *process = ql_acting_process();
    if (!process || !process->runtime->virtual_clock || work <= 0)
        return QL_OK;
    if (process->call) {
        process->call->owed = ql_later(process->call->owed, work);
        return QL_OK;
    }
    return process->processor ? occupy(process, process->processor, work) : ql_sleep(work);
}

ql_status ql_processor_interrupt(ql_processor *processor, ql_time work) {
    ql_process *self = ql_this_process();
    if (!self || !self->runtime->virtual_clock || work <= 0)
        return QL_OK;
    ql_time now = self->runtime->virtual_now, start = ql_later_of(processor->uninterrupted, now);
    processor->uninterrupted = ql_later(start, work);
    processor->free_at = ql_later(ql_later_of(processor->free_at, now), work);
    processor->pushed_back_ns = ql_later(processor->pushed_back_ns, work);
    self->set_aside += start - now;
    return ql_sleep_until(processor->uninterrupted);
}

ql_time ql_time_for(double amount, double per_second) {
    double time = per_second > 0 ? amount / per_second * QL_SECOND + 0.5 : 0;
    return time < 0x1p62 ? (ql_time)time : INT64_C(1) << 62;
}

ql_status ql_charge_operations(double count) {
    ql_process *process = ql_acting_process();
    return process && process->processor
               ? ql_charge(ql_time_for(count, process->processor->speeds.operations))
               : QL_OK;
}

ql_status ql_charge_breeding(double bytes) {
    ql_process *process = ql_acting_process();
    ql_processor *processor = process ? process->processor : NULL;
    return processor ? ql_processor_interrupt(processor, ql_time_for(bytes, processor->speeds.breeding))
                     : QL_OK;
}
