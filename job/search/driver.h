/* The master's side of a search.
 *
 *     search.c       starts the farm, and runs one of the loops
 *     generations.c  the loop of the global and island models: plan, score, tell
 *     steady.c       the loop of the steady-state model
 *     epochs.c       the loop of the methods that split the rows
 *     scoring.c      gets one generation scored by the farm
 *     candidates.c   the same for single candidates, with the cache and the journal
 *     finalists.c    picks the winner under noise
 *     standing.c     the best so far, the counts and the clock
 *     stop.c         the stop rules
 *     state.c        what a search starts from, and a checkpoint holds */
#ifndef JOB_SEARCH_DRIVER_H
#define JOB_SEARCH_DRIVER_H

#include "search/search.h"
#include "search/service.h"

#define QL_TICK_NS (100 * QL_MILLISECOND)
/* A cached search is exhausted after this many generations with no new candidate. */
enum { QL_BARREN_LIMIT = 50 };

typedef struct {
    ql_blob *blobs[QL_SHARD_BLOBS]; /* of its task; it holds the rows */
    ql_writer output;
    bool arrived;
} ql_shard;

typedef struct {
    const ql_job *job;
    const ql_search_observer *observer;
    ql_farm *farm;
    ql_search_state *state;
    ql_search_outcome *outcome;
    ql_standing
        *standing; /* the state's, until it must count what the method is not told; then the outcome's */
    uint64_t hosts_lost_earlier; /* before the run was resumed */
    ql_time started, next_tick;
    ql_time
        next_real_tick; /* on a simulated machine, where ticks follow the real clock; otherwise QL_FOREVER */
    bool rewrites_genomes;
    /* Nodes work in the brood itself. After a generation that was cut short they may still be doing so until
     * the farm ends, and only the children that are marked as scored may be read. */
    bool in_place;
    bool untimed; /* stop.time must not cut the present work short */

    const ql_recipe *recipes; /* of the brood */
    ql_brood brood;
    ql_writer copies;  /* the recipes that ql_score_copies made */
    ql_writer inputs;  /* of the portions or spans under way */
    ql_writer parcels; /* those of the candidate tasks: a ql_blob * for each of the brood's children */

    ql_shard *shards; /* NULL unless the method splits the rows */
    ql_blob *briefing;
} ql_driver;

/* Wherever the driver waits, QL_CANCELLED is an interruption, and QL_TIMEOUT the end of the time allowed. */

/* ---- The loops: each returns once `stopped_by` is set ---- */

ql_status ql_run_generations(ql_driver *driver);
ql_status ql_run_steadily(ql_driver *driver);
ql_status ql_run_epochs(ql_driver *driver);
void ql_epochs_clear(ql_driver *driver);

/* ---- scoring.c ---- */

/* Scores the recipes into `driver->brood` with at most `allowed` evaluations. `*whole` says whether that was
 * enough. */
ql_status ql_score_generation(ql_driver *driver, const ql_recipe *recipes, size_t count, uint64_t allowed,
                              bool *whole);
/* Scores a copy of each genome into the brood, with no local generations. The ids run on from `first_id`. */
ql_status ql_score_copies(ql_driver *driver, const ql_scored *originals, size_t count, uint64_t first_id);
/* Waits for some results, or for none if a tick comes first. */
ql_status ql_driver_collect(ql_driver *driver, ql_task_result **results, size_t *count);
/* Reads a task's output into one of the brood's children, and counts it. `trace` is left alone if it has
 * none. */
ql_status ql_read_outcome(ql_driver *driver, size_t index, const ql_task_result *result, ql_trace *trace);

/* ---- candidates.c ---- */

/* Sends out one of the brood's children, which has been made from the recipe. */
ql_status ql_candidate_submit(ql_driver *driver, size_t child, const ql_recipe *recipe);
/* Scores the child whose index is the result's id, and enters it in the cache and the journal. */
ql_status ql_candidate_accept(ql_driver *driver, const ql_task_result *result, bool more);
/* Notes the failure of a child that has a trace. */
ql_status ql_candidate_note_failure(ql_driver *driver, const ql_scored *child, int node,
                                    const ql_trace *trace);
/* As ql_score_generation, for a problem that is recorded, once the brood is made. */
ql_status ql_score_candidates(ql_driver *driver, uint64_t allowed, bool *whole);
void ql_candidates_clear(ql_driver *driver);

/* ---- finalists.c ---- */

/* The evaluations that are kept back from the search for them; 0 without noise. */
uint64_t ql_finalist_budget(const ql_job *job);
ql_status ql_test_finalists(ql_driver *driver);
void ql_finalists_clear(ql_search_outcome *outcome);

/* ---- standing.c ---- */

/* Calls the observer if a tick is due. */
ql_status ql_driver_tick(ql_driver *driver);
/* Moves the brood's effort, and these of its children, into the standing. */
ql_status ql_driver_absorb(ql_driver *driver, const ql_scored *children, size_t count);
/* Ends a generation whose living population is `members`. `otherwise` is the reason to stop if no rule has
 * one. */
ql_status ql_driver_close_generation(ql_driver *driver, const ql_scored *members, size_t count,
                                     ql_stop_reason otherwise);
ql_status ql_driver_pause(ql_driver *driver);
/* From here on the standing is a copy, and the state stays as the method was last told. It may be repeated.
 */
ql_status ql_driver_leave_state(ql_driver *driver);
void ql_standing_set_best(ql_standing *standing, const ql_problem *problem, const ql_scored *best);
double ql_mean_objective(const ql_scored *members, size_t count);

/* ---- stop.c ---- */

/* The rule that ends the search here, or QL_RUNNING. */
ql_stop_reason ql_stop_check(const ql_job *job, const ql_standing *standing);
double ql_stop_fraction(const ql_stop_rules *rules, const ql_search_progress *progress);
/* The evaluations that the search may still spend. */
uint64_t ql_stop_allowance(const ql_job *job, const ql_search_progress *progress);

#endif
