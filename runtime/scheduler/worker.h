/* A runtime, its scheduler threads, and the two moves that everything else is made of: park and wake.
 *
 * A process that parks switches straight to the next on its worker's queue. Now and then, and whenever the
 * queue is empty, it switches to the worker's home instead: the thread's own stack, where no lock is held.
 * Only home reads the clock, fires timers, steals and sleeps.
 *
 * Each of these files calls only those below it:
 *
 *     home.c    a worker's loop
 *     polling.c calls with a deadline, and giving way
 *     idle.c    stealing, spinning and sleeping
 *     timers.c  deadlines
 *     wait.c    wait points, and interrupting a wait
 *     wakeup.c  waking other workers
 *     clock.c   the real clock and the virtual one
 *     worker.c  the running process, and switching away from it */
#ifndef RUNTIME_SCHEDULER_WORKER_H
#define RUNTIME_SCHEDULER_WORKER_H

#include "machine/solo.h"
#include "scheduler/run_queue.h"
#include "scheduler/timers.h"
#include "scheduler/trail.h"

#include <pthread.h>
#include <quadlink/internal/pace.h>

/* How long a process computes before ql_pace sets it aside. */
#define QL_TIME_SLICE QL_MILLISECOND

/* Work done at home for a process that has just left its stack. It must see that the process runs again. */
typedef void ql_deferred_call(ql_worker *worker, ql_process *process);

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps threads off each other's cache lines */
struct ql_worker {
    _Alignas(2 * QL_CACHE_LINE) ql_run_queue queue;

    /* The rest is the worker's own, except where it says otherwise. */
    _Alignas(2 * QL_CACHE_LINE) ql_process *current; /* NULL at home */
    ql_runtime *runtime;
    ql_runtime *direct_runtime; /* the same, or NULL on the virtual clock, where waking draws a number */
    int switches_left;          /* until the next visit home */
    int switches_per_visit;
    ql_solo solo;
    bool short_jobs;    /* its last turns were long enough to share, but not by much; see serving.h */
    int quick_switches; /* in a row, while other threads were present */
    ql_thread_state thread_state;
    ql_trail trail;
    ql_time visited_at;
    ql_context home;
    ql_lock no_lock; /* for a switch that has nothing to release */
    ql_deferred_call *deferred;
    ql_process *deferred_for;
    ql_process *runs_next; /* already off the queue */
    ql_stack_cache stacks;
    ql_stack_guard *borrowed_guard;

    ql_time paced_at; /* when the paced lane last had the thread */
    ql_time slice_started_at;
    unsigned slice_turn; /* the queue's turn that `slice_started_at` belongs to */

    ql_time busy_since, credit, in_credit_at, patience, listens_until, crowded_until; /* see idle.c */
    const struct ql_network_poller *poller; /* that it has used in this search */
    unsigned turns_when_idle;
    _Alignas(QL_CACHE_LINE) atomic_bool searching; /* a hint to others */
    bool asleep, invited;                          /* under the runtime's mutex */
    pthread_cond_t alarm;
    pthread_t thread;
    void *signal_stack;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps threads off each other's cache lines */
struct ql_runtime {
    ql_worker *workers;
    int worker_count;
    size_t stack_size;
    bool virtual_clock, can_fence;
    ql_time virtual_now;
    uint64_t meetings; /* on that clock, the waits that have succeeded */
    uint64_t random_state;
    ql_group *root;
    struct ql_helper_pool *helpers;
    struct ql_poller *poller;
    /* Called at home when nothing can ever run again. It wakes some processes, or answers false to end the
     * run. */
    bool (*at_standstill)(ql_runtime *runtime);
    bool deadlocked;
    char *deadlock_report;
    int overlooked_holds; /* the `holds` that leave a host still; under the mutex of net/condition.h */

    _Alignas(QL_CACHE_LINE) ql_timers timers;
    _Alignas(QL_CACHE_LINE) ql_stack_store stacks;

    /* The mutex guards all that follows; the atomics are also read as hints. */
    _Alignas(QL_CACHE_LINE) pthread_mutex_t mutex;
    ql_process_list inbox; /* woken by threads that are not workers */
    atomic_bool has_mail;
    atomic_int sleepers, holds;
    atomic_bool never_spins; /* see ql_note_outside_work */
    ql_worker *watcher;      /* see idle.c */
    ql_time watcher_wakes_at;
    bool patrolling, stopping;
};

/* A process may change threads at any switch, and compilers keep a thread-local's address across calls. So
 * processes read this only through ql_this_worker, and only home writes it. */
extern _Thread_local ql_worker *ql_thread_worker __attribute__((tls_model("initial-exec")));

#ifdef __x86_64__
QL_INLINE ql_worker *ql_this_worker(void) {
    ql_worker *worker;
    __asm__ volatile("movq ql_thread_worker@gottpoff(%%rip), %0\n\tmovq %%fs:(%0), %0"
                     : "=r"(worker)::"memory");
    return worker;
}
#else
ql_worker *ql_this_worker(void);
#endif

/* NULL outside a process, and inside a blocking call. */
QL_INLINE ql_process *ql_this_process(void) {
    ql_worker *worker = ql_this_worker();
    return worker ? worker->current : NULL;
}

/* The running process, or the one whose blocking call this thread is making, or NULL. */
ql_process *ql_acting_process(void);
/* Not for use in a process. */
void ql_act_for(ql_process *process);

static inline ql_time ql_runtime_now(const ql_runtime *runtime) {
    return runtime->virtual_clock ? runtime->virtual_now : ql_real_now();
}

/* Runs processes on the calling thread until the runtime stops. */
void ql_worker_run(ql_worker *worker);
/* Leaves the process's stack for the deferred call, and returns when the process next runs. */
void ql_go_home(ql_process *self, ql_deferred_call *deferred);

void ql_wake_indirectly(ql_process *process);
ql_status ql_park_slowly(ql_process *self, ql_lock *release);

/* Makes a parked process ready, on the caller's own thread if that is one of its workers. The caller has the
 * sole right to wake it, and must not touch it afterwards. Its park returns `status`. */
QL_INLINE void ql_wake(ql_process *process, ql_status status) {
    ql_worker *worker = ql_this_worker();
    process->wake_status = (unsigned char)status;
    if (QL_RARELY(!worker || worker->direct_runtime != process->runtime))
        ql_wake_indirectly(process);
    else
        ql_run_queue_push(&worker->queue, QL_LANE_WOKEN, process);
}

/* Switches to a process that is off the queue, or goes home if there is none or it needs a guard from there.
 */
QL_INLINE ql_status ql_hand_over(ql_worker *worker, ql_process *self, ql_process *next, ql_lock *release) {
    if (QL_RARELY(!next || next->borrows_guard)) {
        worker->runs_next = next;
        return ql_context_switch(&self->context, &worker->home, release, QL_OK, &worker->thread_state);
    }
    worker->current = next;
    next->worker = worker;
    return ql_context_switch(&self->context, &next->context, release, next->wake_status,
                             &worker->thread_state);
}

/* Suspends the caller until it is woken, and frees the lock once it can safely be. As a tail call it resumes
 * straight in the user's code, with no mispredicted return on the way: that halves the cost of a message. */
QL_INLINE ql_status ql_park(ql_process *self, ql_lock *release) {
    ql_worker *worker = self->worker;
    if (QL_RARELY(--worker->switches_left <= 0) || QL_RARELY(worker->trail.capacity) ||
        !ql_run_queue_begin_private(&worker->queue))
        return ql_park_slowly(self, release);
    ql_process *next = ql_run_queue_remove(&worker->queue, QL_LANE_WOKEN);
    ql_run_queue_end_private(&worker->queue);
    return ql_hand_over(worker, self, next, release);
}

#endif
