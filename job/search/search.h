/* The search itself: runs a job's method on the farm until a stop rule fires. It touches no file. */
#ifndef JOB_SEARCH_SEARCH_H
#define JOB_SEARCH_SEARCH_H

#include "search/cache.h"
#include <quadlink/internal/job.h>

#include <quadlink/internal/farm.h>
#include <quadlink/internal/front.h>
#include <quadlink/internal/trace.h>

typedef enum {
    QL_RUNNING,
    QL_STOP_GENERATIONS,
    QL_STOP_EVALUATIONS,
    QL_STOP_FITNESS,
    QL_STOP_TIME,
    QL_STOP_STALL,
    QL_STOP_SOLVED,
    QL_STOP_EXHAUSTED,
    QL_STOP_DIVERGED, /* the run has failed, and would again if it were resumed */
    QL_STOP_INTERRUPTED
} ql_stop_reason;

/* The name that result.json gives it. */
const char *ql_stop_reason_name(ql_stop_reason reason);

typedef struct {
    int64_t generation; /* the last one that was scored; 0 is the first population, and -1 is before it */
    uint64_t evaluations, gradient_passes, failures, hosts_lost;
    int64_t elapsed_ns;
    ql_scored best; /* so far; its genome is NULL until an evaluation succeeds, and with several objectives */
    double score;   /* the best's objective, or the front's hypervolume; NAN until an evaluation succeeds */
    double mean;    /* of the living population's first objective, leaving out failures; NAN if all failed */
    double fraction; /* how near the nearest budget is to spent, from 0 to 1; 0 if there is none */
    ql_stop_reason stopped_by;
} ql_search_progress;

/* Progress that owns its best candidate, or its front. */
typedef struct {
    ql_search_progress progress;
    double *best_values;
    ql_front *front;     /* NULL with one objective */
    int64_t improved_in; /* the last generation that bettered the score */
    int64_t barren;      /* generations in a row whose candidates were all known already */
} ql_standing;

/* Clear it either way. */
ql_status ql_standing_start(const ql_job *job, ql_standing *standing);
void ql_standing_clear(ql_standing *standing);

/* One finished evaluation by a user's program. */
typedef struct {
    ql_scored candidate;
    uint64_t parents[2];
    uint32_t parent_count;
    int node;
    int64_t generation;
    uint64_t number; /* the run's count of evaluations with this one; 0 if it is not counted */
    double ended_s;  /* when the root heard of it, on the search's clock; 0 if that is unknown */
    bool outdated;   /* the program has been changed since */
    ql_trace trace;
} ql_entry;

/* All that a search needs in order to go on: how things stood after the last generation that the method was
 * told, or under the steady-state model the last result. It may be saved from any of the observer's calls but
 * `entry`, and once the search has ended. */
typedef struct {
    const ql_method_type *steps; /* the method's, or those of its islands */
    void *method;                /* the state that they take */
    ql_standing standing;
    size_t portion_count; /* for local generations: the nodes that the run began with */
    uint64_t next_id;     /* under the steady-state model */
    bool stale;           /* the problem has changed, and the population must first be scored again */

    char *first_failure; /* its cause, or NULL */
    uint64_t first_failure_id;
    bool timed_out; /* some evaluation has */

    /* These come from the journal, and not from a checkpoint. */
    ql_cache cache;
    ql_writer untold; /* under the steady-state model, an array of ql_scored that own their genomes */
} ql_search_state;

/* The state before the first population. Clear it either way. */
ql_status ql_search_state_start(const ql_job *job, ql_search_state *state);
/* Says that the problem has changed under the state, and so forgets its best. */
ql_status ql_search_state_outdate(const ql_job *job, ql_search_state *state);
/* Gives a state that has been loaded each entry of the run's journal, in order, so that none is evaluated
 * again. */
ql_status ql_search_state_recall(const ql_job *job, ql_search_state *state, const ql_entry *entry);
/* Keeps the cause of the failure with the lowest id, and whether any was a timeout. */
void ql_search_state_note_failure(ql_search_state *state, uint64_t id, const ql_trace *trace);
/* Accepts a state that is all zero. */
void ql_search_state_clear(ql_search_state *state);

/* Called in the master's process. An error from any ends the search with that error. */
typedef struct {
    /* After every generation, the last included. A generation may last only microseconds, so be quick. */
    ql_status (*generation)(void *context, const ql_search_progress *progress);
    /* About ten times a second, also in the middle of a generation. QL_CANCELLED interrupts the search. */
    ql_status (*tick)(void *context, const ql_search_progress *progress);
    /* Between generations, outside the time that counts as computing. It may be NULL. */
    ql_status (*pause)(void *context, const ql_search_progress *progress);
    /* As soon as a user's program has finished an evaluation, or a library has crashed or hung; `more` says
     * that another follows at once. It may be NULL. */
    ql_status (*entry)(void *context, const ql_entry *entry, bool more);
    void *context;
} ql_search_observer;

/* Under noise, a candidate that was scored again at the end. */
typedef struct {
    ql_scored mean;        /* it owns the genome and the values */
    double standard_error; /* of the objective's mean; NAN with fewer than two scores */
    uint64_t count;        /* of the scores that succeeded */
} ql_finalist;

enum { QL_MOST_FINALISTS = 5 };

typedef struct {
    ql_standing standing;
    ql_finalist finalists[QL_MOST_FINALISTS]; /* the winner, which is the standing's best, comes first */
    size_t finalist_count;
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
