/* The master's side of a search.
 *
 *     search.c   starts the farm, and runs the loop over the study
 *     tasks.c    turns trials into tasks, and results into endings
 *     spreading.c whether threads should share a generation
 *     epochs.c   the loop of a trainer
 *     activity.c what is running where, for a run's status
 *     blame/     runs the trials of an expensive fitness, and finds whose fault a failure is
 *     master.c   the clock, and waiting for results */
#ifndef JOB_SEARCH_MASTER_H
#define JOB_SEARCH_MASTER_H

#include "search/blame/blame.h"
#include "search/search.h"
#include "search/spreading.h"

#define QL_TICK_NS (100 * QL_MILLISECOND)

typedef struct {
    ql_blob *blobs[QL_SHARD_BLOBS]; /* of its task; it holds the rows */
    ql_writer output;
    bool arrived;
} ql_shard;

/* What tasks point to is kept here, since it must outlast the farm. */
typedef struct {
    const ql_job *job;
    const ql_search_state *state;
    ql_study *study; /* the state's */
    void *training;
    const ql_search_callbacks *callbacks;
    ql_search_accounts *accounts;
    ql_farm *farm;
    ql_blame blame;

    uint64_t hosts_lost_earlier; /* before the run was resumed */
    ql_time next_pause;
    ql_time next_post;               /* by the real clock */
    size_t ticks_unshown;            /* since progress was last shown */
    ql_time started, now, next_tick; /* the last is by the real clock on a simulated machine */
    bool simulated;
    bool stopping; /* a user has asked for the run to end once its running trials have */

    bool by_recipe, rewrites_genomes;
    /* Nodes work in the batch itself. After a generation that was cut short they may still be doing so until
     * the farm ends, and only the trials that have ended may be read. */
    bool in_place;
    ql_spreading spreading; /* of those generations */
    bool proposes_slowly, was_very_slow;
    bool has_more_to_ask; /* so the next collect must not wait */
    /* The tasks that hosts have brought back to a resumed run, until its first trials are submitted. Those
     * must all be in the farm before it sends any, or a host could be given others in place of its own. */
    size_t held_at_start;
    uint64_t genomes_charged;
    QL_LIST(ql_span) spans;
    ql_writer portions;

    ql_shard *shards;
    ql_blob *briefing;

    ql_blob *later_job;             /* of the present phase, unless the farm was set up with that */
    QL_LIST(ql_blob **) blob_lists; /* of the tasks that bring it along with blobs of their own */
    size_t unended; /* the tasks given to ql_master_submit whose ending is not yet collected */
} ql_master;

/* ---- master.c: QL_CANCELLED is an interruption ---- */

/* Waits until the nodes have the job, and starts the search's clock. */
ql_status ql_master_await_nodes(ql_master *master);
/* For a task that is not watched. */
ql_status ql_master_submit(ql_master *master, ql_task task);
/* Cancels those tasks, and waits until no node has any. */
ql_status ql_master_drain(ql_master *master);
void ql_master_free_blob_lists(ql_master *master);
/* Passes the time on to the study. */
void ql_master_read_clock(ql_master *master);
/* Makes the callbacks that are due, and waits for some results, or for none if a tick or stop.time comes
 * first. */
ql_status ql_master_collect(ql_master *master, ql_task_result **results, size_t *count);

/* ---- activity.c ---- */

/* Calls `post`, if that is due. */
ql_status ql_activity_post(ql_master *master, const ql_search_progress *progress, const char *waiting);

/* ---- tasks.c ---- */

ql_status ql_tasks_submit(ql_master *master, ql_trials trials);
/* Tells the study what the result says. */
ql_status ql_tasks_accept(ql_master *master, ql_task_result *result);

/* ---- epochs.c ---- */

/* Returns once a rule has fired. */
ql_status ql_run_epochs(ql_master *master);
void ql_epochs_clear(ql_master *master);

/* Fills in the limits of the accounts, once those have their nodes. */
void ql_master_note_limits(const ql_master *master);

#endif
