/* Finds out whether a host's threads should share each generation, or the master should make and score it
 * alone. That depends on the genome, the fitness, the caches and whatever else the machine is doing, so it is
 * measured: now and then the other way is tried for a moment, and the quicker is kept. No result depends on
 * it. */
#ifndef JOB_SEARCH_SPREADING_H
#define JOB_SEARCH_SPREADING_H

#include <quadlink/runtime.h>

/* Some generations that were timed together. */
typedef struct {
    double ns, tasks;
} ql_timed_work;

/* It starts as zeros, and by sharing. */
typedef struct {
    bool alone;
    enum { QL_SPREADING_STARTING, QL_SPREADING_SETTLED, QL_SPREADING_WARMING, QL_SPREADING_TRYING } stage;
    uint64_t generations;
    ql_time window_began; /* of the latest generations, which are yet to be counted */
    size_t window_tasks, window_generations;
    ql_timed_work settled;        /* lately, in the way that is not on trial */
    ql_timed_work warming, tried; /* a trial's first window, and the rest */
    ql_time next_trial;
    unsigned lost_trials; /* in a row */
} ql_spreading;

typedef struct {
    ql_time now;
    size_t tasks, nodes;
    ql_time task_ns; /* what one has lately taken on its thread */
} ql_generation_start;

/* Call it as each generation starts. True if the master should work alone on that one. */
bool ql_spreading_choose(ql_spreading *spreading, ql_generation_start start);

#endif
