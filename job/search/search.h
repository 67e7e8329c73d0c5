/* Runs a job's study on the farm until it ends. */
#ifndef JOB_SEARCH_SEARCH_H
#define JOB_SEARCH_SEARCH_H

#include <quadlink/internal/claim.h>
#include <quadlink/internal/farm.h>
#include <quadlink/internal/job.h>
#include <quadlink/internal/json.h>
#include <quadlink/internal/step_store.h>
#include <quadlink/internal/study.h>
#include <quadlink/internal/submit.h>

/* All that a search needs in order to go on. */
typedef struct {
    ql_study *study;
    void *training; /* the trainer's state, in a job that has one */
} ql_search_state;

/* The state before the first population. Clear the state either way. */
ql_status ql_search_state_start(const ql_job *job, ql_study_listener listener, ql_search_state *state);
/* Accepts a state that is all zero. */
void ql_search_state_clear(const ql_job *job, ql_search_state *state);
/* Sections of a checkpoint. Loading is into a state that was just started. */
void ql_search_state_save(const ql_job *job, const ql_search_state *state, ql_writer *out);
ql_status ql_search_state_load(const ql_job *job, ql_reader sections, ql_search_state *state);

/* Called in the master's process, where the state may be saved. An error from either ends the search with it.
 */
typedef struct {
    /* Before each wait for results, which may be microseconds apart, so be quick. It may be NULL. */
    ql_status (*pause)(void *context, int64_t elapsed_ns);
    /* In place of that, within milliseconds of the last. It is needed if `pause` is given. */
    ql_status (*brief_pause)(void *context);
    /* About ten times a second. QL_CANCELLED interrupts the search. `waiting` says what the run
     * waits for, or is "" if nothing has taken long. */
    ql_status (*tick)(void *context, const ql_search_progress *progress, const char *waiting);
    /* A line for people on a failure, or on a host where the program has stopped working. It may be NULL. */
    void (*say)(void *context, const char *line);
    void *context;
    /* The rest may be NULL. */
    /* A piece of the files that an attempt at this trial keeps; see kept_pieces.h. */
    ql_status (*keep)(void *context, uint64_t id, ql_reader piece);
    /* With each tick. Gives `handle` the requests that users have sent to the run. */
    ql_status (*serve)(void *context, ql_request_handler *handle, void *master);
    /* Makes the state that of a search which has not begun, and drops all that was stored about the old one.
     */
    ql_status (*begin_again)(void *context);
    /* When a phase of a training has ended and is not the last: moves the job and the state on to the next.
     * Without it the search ends there. */
    ql_status (*next_phase)(void *context);
    /* With a tick, about once a second, and less often if it is slow. `activity` is an object with the
     * members of a run's status that only the search knows. */
    ql_status (*post)(void *context, const ql_search_progress *progress, json_t *activity);
    ql_step_store *step_store; /* needed if the fitness has steps */
    ql_submitter *submitter;   /* for --submit; it needs `say` */
    bool awaits_joiners;       /* hosts other than the submitter's may come */
    /* After `pause`: whether every event so far is on the disk. Without it they all count as saved. */
    bool (*is_saved)(void *context);
    uint32_t edition; /* of the program; hosts' results from another are of no use */
    bool root_defers; /* the root shares its cores with a host, so it works only where no other can */
} ql_search_callbacks;

/* What held the nodes back; docs/formats.md describes each. 0 stands for none. Checkpoints store them in this
 * order, so add only at the end. */
typedef enum {
    QL_LIMIT_THREADS,
    QL_LIMIT_CORES,
    QL_LIMIT_POPULATION,
    QL_LIMIT_PARALLEL,
    QL_LIMIT_SHARDS,
    QL_LIMIT_IN_ORDER,
    QL_LIMIT_LICENCES,
    QL_LIMIT_BY_CORES,
    QL_LIMIT_BY_GPUS,
    QL_LIMIT_STEERING_NS,
    QL_LIMIT_LONGEST_NS,
    QL_LIMIT_OUTAGE_NS,
    QL_LIMIT_COUNT
} ql_search_limit;

/* Where the time went. The caller frees `nodes`. */
typedef struct {
    ql_node_account *nodes;
    size_t node_count;
    /* What was spent before the run was last resumed, and so is in no node's account. */
    uint64_t earlier_evaluations;
    int64_t earlier_ns;
    /* Runs of the program that are no evaluation, since the last resume. */
    uint64_t controls, repeats;
    /* If nothing succeeds, the failures so far justify going on until there are this many. */
    uint64_t failures_to_bear;
    int64_t limits[QL_LIMIT_COUNT];
    char outage[400]; /* if the program worked on no host when the run ended, its last fault; otherwise "" */
} ql_search_accounts;

/* Call it from a process. An interrupted search is QL_OK. The study has ended afterwards, even on failure. */
ql_status ql_search_run(const ql_job *job, ql_cluster *cluster, ql_search_state *state,
                        const ql_search_callbacks *callbacks, ql_search_accounts *accounts);

#endif
