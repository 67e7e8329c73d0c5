#include "scheduler/worker.h"

_Thread_local ql_worker *ql_thread_worker;
static _Thread_local ql_process *acting_for;

#ifndef __x86_64__
__attribute__((noinline)) ql_worker *ql_this_worker(void) {
    __asm__ volatile("" ::: "memory");
    return ql_thread_worker;
}
#endif

__attribute__((noinline)) ql_process *ql_acting_process(void) {
    ql_process *process = ql_this_process();
    return process ? process : acting_for;
}

void ql_act_for(ql_process *process) {
    acting_for = process;
}

ql_status ql_park_slowly(ql_process *self, ql_lock *release) {
    ql_worker *worker = self->worker;
    ql_process *next = worker->switches_left > 0 ? ql_run_queue_pop(&worker->queue, QL_LANE_WOKEN) : NULL;
    if (next && worker->trail.capacity)
        ql_trail_follow(&worker->trail, next, ql_peek(&self->parked_at));
    return ql_hand_over(worker, self, next, release);
}

void ql_go_home(ql_process *self, ql_deferred_call *deferred) {
    ql_worker *worker = self->worker;
    worker->deferred = deferred;
    worker->deferred_for = self;
    ql_context_switch(&self->context, &worker->home, &worker->no_lock, QL_OK, &worker->thread_state);
}
