/* Parking and waking with no lock at all, for a worker that plays solo.
 *
 * From ql_alone_begin to ql_alone_end no other thread can take a lock (see solo.h). One that took a lock
 * earlier may still hold it, but what a free lock guards is the worker's own meanwhile. Nor can an
 * interrupter come between a look at the process's flags and its parking, so `approaching` matters only once
 * it has parked. */
#ifndef RUNTIME_SCHEDULER_ALONE_H
#define RUNTIME_SCHEDULER_ALONE_H

#include "scheduler/wait.h"

QL_INLINE unsigned ql_lock_is_held(ql_lock *lock) {
    return atomic_load_explicit(&lock->held, memory_order_acquire);
}

/* True if the worker has its run queue to itself. Follow it with ql_alone_end or ql_alone_park in any case.
 */
QL_INLINE bool ql_alone_begin(ql_worker *worker) {
    return !QL_RARELY(!ql_solo_open(&worker->solo)) && !QL_RARELY(ql_lock_is_held(&worker->queue.lock));
}

QL_INLINE void ql_alone_end(ql_worker *worker) {
    ql_solo_close(&worker->solo);
}

/* For a process whose runtime is the worker's `direct_runtime`. */
QL_INLINE void ql_alone_wake(ql_worker *worker, ql_process *process) {
    process->wake_status = QL_OK;
    ql_run_queue_add(&worker->queue, QL_LANE_WOKEN, process);
}

QL_INLINE ql_status ql_alone_park(ql_worker *worker, ql_process *self) {
    if (QL_RARELY(--worker->switches_left <= 0) || QL_RARELY(worker->trail.capacity))
        return ql_park_slowly(self, &worker->solo.taking);
    return ql_hand_over(worker, self, ql_run_queue_remove(&worker->queue, QL_LANE_WOKEN),
                        &worker->solo.taking);
}

#endif
