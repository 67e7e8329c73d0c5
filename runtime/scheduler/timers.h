/* The deadlines of a runtime's waiting processes, in one heap. */
#ifndef RUNTIME_SCHEDULER_TIMERS_H
#define RUNTIME_SCHEDULER_TIMERS_H

#include "scheduler/process.h"

typedef struct {
    ql_time deadline;
    ql_process *process;
} ql_timer;

typedef struct {
    ql_lock lock;
    _Atomic ql_time earliest; /* QL_FOREVER if there is none */
    ql_timer *heap;           /* counted from 1 */
    size_t count, capacity;
} ql_timers;

/* At the deadline the process is marked as expired, and its wait is interrupted. */
ql_status ql_timer_start(ql_timers *timers, ql_process *process, ql_time deadline);
/* Whether or not it has fired. Afterwards the process is not marked. */
void ql_timer_stop(ql_timers *timers, ql_process *process);
/* Fires those that are due. The caller holds no lock. */
void ql_timers_fire(ql_timers *timers, ql_time now);

#endif
