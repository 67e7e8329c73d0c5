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
    uint64_t evaluations, gradient_passes, failures, hosts_lost;
    int64_t elapsed_ns;
    ql_scored best;  /* so far; its genome is NULL until an evaluation succeeds */
    double mean;     /* of the living population's first objective, leaving out failures; NAN if all failed */
    double fraction; /* how near the nearest budget is to spent, from 0 to 1; 0 if there is none */
    ql_stop_reason stopped_by;
} ql_search_progress;

/* Progress that owns its best candidate. */
typedef struct {
    ql_search_progress progress;
    double *best_values;
    int64_t improved_in; /* the generation that found the best */
} ql_standing;

/* All that a search needs in order to go on: how things stood after the last generation that the method was
 * told. It may be saved from any of the observer's calls, and once the search has ended. */
typedef struct {
    void *method; /* the method's own state */
    ql_standing standing;
    size_t portion_count; /* for local generations: the nodes that the run began with */
    bool stale;           /* the problem has changed, and the population must first be scored again */
} ql_search_state;

/* The state before the first population. Clear it either way. */
ql_status ql_search_state_start(const ql_job *job, ql_search_state *state);
/* Says that the problem has changed under the state, and so forgets its best. */
ql_status ql_search_state_outdate(const ql_job *job, ql_search_state *state);
/* Accepts a state that is all zero. */
void ql_search_state_clear(const ql_job *job, ql_search_state *state);

/* Called in the master's process. An error from any ends the search with that error. */
typedef struct {
    /* After every generation, the last included. A generation may last only microseconds, so be quick. */
    ql_status (*generation)(void *context, const ql_search_progress *progress);
    /* About ten times a second, also in the middle of a generation. QL_CANCELLED interrupts the search. */
    ql_status (*tick)(void *context, const ql_search_progress *progress);
    /* Between generations, outside the time that counts as computing. It may be NULL. */
    ql_status (*pause)(void *context, const ql_search_progress *progress);
    void *context;
} ql_search_observer;

typedef struct {
    ql_search_progress progress;
    double *best_values; /* the memory behind `progress.best` */
    ql_node_account *nodes;
    size_t node_count;
    /* What was spent before the run was last resumed, and so is in no node's account. */
    uint64_t earlier_evaluations;
    int64_t earlier_ns;
} ql_search_outcome;

/* Carries the state forward. Call it from a process. An interrupted search is QL_OK. The outcome is filled as
 * far as the search came, even on failure, and must be cleared. */
ql_status ql_search_run(const ql_job *job, ql_cluster *cluster, ql_search_state *state,
                        const ql_search_observer *observer, ql_search_outcome *outcome);
void ql_search_outcome_clear(ql_search_outcome *outcome);

#endif
