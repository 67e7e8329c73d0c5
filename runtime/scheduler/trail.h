/* The order in which a worker has run its processes, kept in order to foresee it.
 *
 * Among thousands of processes, each switch meets a stack that has left the caches and the TLB, and a message
 * that passes from process to process meets them one at a time. But pipelines, rings and grids run in much
 * the same order again and again. So a switch fetches the process that came a few turns after this one last
 * time, and the misses overlap. The trail holds only hints: nothing is read or written through its addresses.
 */
#ifndef RUNTIME_SCHEDULER_TRAIL_H
#define RUNTIME_SCHEDULER_TRAIL_H

#include "scheduler/process.h"

typedef struct {
    const char *process, *stack_pointer;
    const ql_wait_point *point; /* where the process before it parked */
} ql_footprint;

/* All zero is a trail that is not kept. */
typedef struct {
    ql_footprint *footprints; /* a ring */
    unsigned capacity;        /* 0 or a power of two */
    unsigned end;             /* where the next goes; it wraps */
} ql_trail;

/* Keeps the trail long enough for that many processes, if they are thousands and memory allows. */
void ql_trail_fit(ql_trail *trail, size_t processes);
/* Notes, on a trail that is kept, that the process runs next, after one that parks at `point`. */
void ql_trail_follow(ql_trail *trail, ql_process *process, const ql_wait_point *point);
void ql_trail_free(ql_trail *trail);

#endif
