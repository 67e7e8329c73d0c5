#include "scheduler/worker.h"

#include "scheduler/idle.h"
#include "scheduler/split_mix.h"

/* A worker visits home about this often, judging by how quickly its last switches came. */
#define VISIT_INTERVAL (50 * QL_MICROSECOND)
/* Turns that take longer on average do some computing. */
#define LONGEST_TALK INT64_C(200)
enum {
    MOST_SWITCHES_PER_VISIT = 128,
    FEWEST_SHORT_JOBS = 8,     /* between two visits */
    SWITCHES_UNTIL_SOLO = 8192 /* by then their atomic instructions have cost more than ending a solo does */
};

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

void ql_wake_indirectly(ql_process *process) {
    ql_worker *worker = ql_this_worker();
    ql_runtime *runtime = process->runtime;
    if (worker && worker->runtime == runtime)
        ql_run_queue_shuffle_in(&worker->queue, process, ql_split_mix(&runtime->random_state));
    else
        ql_inbox_post(runtime, process);
}

ql_status ql_park_slowly(ql_process *self, ql_lock *release) {
    ql_worker *worker = self->worker;
    ql_process *next = worker->switches_left > 0 ? ql_run_queue_pop(&worker->queue, QL_LANE_WOKEN) : NULL;
    if (next && worker->trail.capacity)
        ql_trail_follow(&worker->trail, next);
    return ql_hand_over(worker, self, next, release);
}

bool ql_worker_collect(ql_worker *worker, ql_time now) {
    ql_runtime *runtime = worker->runtime;
    bool timers_due = ql_peek(&runtime->timers.earliest) <= now, has_mail = ql_peek(&runtime->has_mail);
    if (timers_due)
        ql_timers_fire(&runtime->timers, now);
    if (has_mail)
        ql_run_queue_push_list(&worker->queue, QL_LANE_WOKEN, ql_inbox_take(runtime));
    return timers_due || has_mail;
}

void ql_go_home(ql_process *self, ql_deferred_call *deferred) {
    ql_worker *worker = self->worker;
    worker->deferred = deferred;
    worker->deferred_for = self;
    ql_context_switch(&self->context, &worker->home, &worker->no_lock, QL_OK);
}

static void plan_next_visit(ql_worker *worker, ql_time now) {
    ql_time elapsed = now - worker->visited_at;
    int switches = worker->switches_per_visit;
    bool computes = elapsed > switches * LONGEST_TALK;
    if (elapsed > VISIT_INTERVAL)
        switches = (int)(switches * VISIT_INTERVAL / elapsed);
    else if (switches < MOST_SWITCHES_PER_VISIT)
        switches = switches < MOST_SWITCHES_PER_VISIT / 2 ? 2 * switches + 1 : MOST_SWITCHES_PER_VISIT;
    worker->switches_left = worker->switches_per_visit = switches;
    worker->short_jobs = computes && switches >= FEWEST_SHORT_JOBS && worker->runtime->worker_count > 1;
    worker->visited_at = now;
}

/* Only a worker whose turns are quick gains by a solo. */
static void consider_solo(ql_worker *worker) {
    if (worker->switches_per_visit < MOST_SWITCHES_PER_VISIT || ql_peek(&worker->solo.alone)) {
        worker->quick_switches = 0;
    } else if ((worker->quick_switches += MOST_SWITCHES_PER_VISIT) >= SWITCHES_UNTIL_SOLO) {
        worker->quick_switches = 0;
        if (worker->runtime->can_fence)
            ql_solo_begin(&worker->solo);
    }
}

/* Woken processes come first, but cannot keep the paced ones out for longer than a time slice. */
static ql_process *take_ready(ql_worker *worker, ql_time now) {
    bool paced_overdue = now - worker->paced_at > QL_TIME_SLICE;
    ql_process *next = paced_overdue ? NULL : ql_run_queue_pop(&worker->queue, QL_LANE_WOKEN);
    if (next)
        return next;
    worker->paced_at = now;
    next = ql_run_queue_pop(&worker->queue, QL_LANE_PACED);
    return next ? next : ql_run_queue_pop(&worker->queue, QL_LANE_WOKEN);
}

/* NULL once the runtime stops. */
static ql_process *choose(ql_worker *worker) {
    ql_time now = ql_runtime_now(worker->runtime);
    if (worker->switches_left <= 0) {
        plan_next_visit(worker, now);
        consider_solo(worker);
        ql_trail_fit(&worker->trail, ql_peek(&worker->runtime->stacks.taken));
    }
    ql_worker_collect(worker, now);
    for (;;) {
        ql_process *next = take_ready(worker, now);
        if (next || !ql_find_work(worker, &now))
            return next;
    }
}

void ql_worker_run(ql_worker *worker) {
    ql_thread_worker = worker;
    ql_thread_arrive();
    ql_context_adopt_thread(&worker->home);
    for (ql_process *next; (next = worker->runs_next ? worker->runs_next : choose(worker));) {
        if (next->borrows_guard)
            ql_guard_borrow(&worker->borrowed_guard, &next->stack->guard);
        worker->runs_next = NULL;
        worker->deferred = NULL;
        worker->current = next;
        next->worker = worker;
        ql_context_switch(&worker->home, &next->context, &worker->no_lock, next->wake_status);
        worker->current = NULL;
        if (worker->deferred)
            worker->deferred(worker, worker->deferred_for);
    }
    ql_solo_end(&worker->solo);
    ql_thread_depart();
    ql_trail_free(&worker->trail);
    ql_thread_worker = NULL;
}
