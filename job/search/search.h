/* The search itself: runs a job's method on the farm until a stop rule fires. It touches no file. */
#ifndef JOB_SEARCH_SEARCH_H
#define JOB_SEARCH_SEARCH_H

#include "read/job.h"

#include <quadlink/internal/farm.h>

typedef enum {
    QL_RUNNING,
    QL_STOP_GENERATIONS,
    QL_STOP_EVALUATIONS,
    QL_STOP_FITNESS,
    QL_STOP_TIME,
    QL_STOP_STALL,
    QL_STOP_SOLVED,
    QL_STOP_INTERRUPTED
} ql_stop_reason;

/* The name that result.json gives it. */
const char *ql_stop_reason_name(ql_stop_reason reason);

typedef struct {
    int64_t generation; /* the last one that was scored; 0 is the first population, and -1 is before it */
    uint64_t evaluations, gradient_passes, failures;
    int64_t elapsed_ns;
    ql_scored best;  /* so far; its genome is NULL until an evaluation succeeds */
    double mean;     /* of the living population's first objective, leaving out failures; NAN if all failed */
    double fraction; /* how near the nearest budget is to spent, from 0 to 1; 0 if there is none */
    ql_stop_reason stopped_by;
} ql_search_progress;

/* Called in the master's process. An error from either ends the search with that error. */
typedef struct {
    /* After every generation, the last included. A generation may last only microseconds, so be quick. */
    ql_status (*generation)(void *context, const ql_search_progress *progress);
    /* About ten times a second, also in the middle of a generation. QL_CANCELLED interrupts the search. */
    ql_status (*tick)(void *context, const ql_search_progress *progress);
    void *context;
} ql_search_observer;

typedef struct {
    ql_search_progress progress;
    double *best_values; /* the memory behind `progress.best` */
    ql_node_account *nodes;
    size_t node_count;
    int hosts_lost;
} ql_search_outcome;

/* Call it from a process. An interrupted search is QL_OK. The outcome is filled as far as the search came,
 * even on failure, and must be cleared. */
ql_status ql_search_run(const ql_job *job, ql_cluster *cluster, const ql_search_observer *observer,
                        ql_search_outcome *outcome);
void ql_search_outcome_clear(ql_search_outcome *outcome);

#endif
