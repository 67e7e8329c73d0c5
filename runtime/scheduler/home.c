/* The loop that a worker runs on its thread's own stack: it chooses a process, and switches to it. */
#include "scheduler/idle.h"

/* A worker visits home about this often, judging by how quickly its last switches came. */
#define VISIT_INTERVAL (50 * QL_MICROSECOND)
/* Turns that take longer on average do some computing. */
#define LONGEST_TALK INT64_C(200)
enum {
    MOST_SWITCHES_PER_VISIT = 128,
    FEWEST_SHORT_JOBS = 8,     /* between two visits */
    SWITCHES_UNTIL_SOLO = 8192 /* by then their atomic instructions have cost more than ending a solo does */
};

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
    ql_thread_state_locate(&worker->thread_state);
    ql_context_adopt_thread(&worker->home);
    for (ql_process *next; (next = worker->runs_next ? worker->runs_next : choose(worker));) {
        if (next->borrows_guard)
            ql_guard_borrow(&worker->borrowed_guard, &next->stack->guard);
        worker->runs_next = NULL;
        worker->deferred = NULL;
        worker->current = next;
        next->worker = worker;
        ql_context_switch(&worker->home, &next->context, &worker->no_lock, next->wake_status,
                          &worker->thread_state);
        worker->current = NULL;
        if (worker->deferred)
            worker->deferred(worker, worker->deferred_for);
    }
    ql_solo_end(&worker->solo);
    ql_thread_depart();
    ql_trail_free(&worker->trail);
    ql_thread_worker = NULL;
}
