/* The inside of a study.
 *
 *     study.c    making one, reading it, and ending it
 *     ask.c      from a proposal to trials that are out
 *     report.c   trials that report from their middle
 *     tell.c     trials that start and end
 *     observe.c  from a batch that has ended to the method and the totals
 *     queue.c    the order and the limits of a sequential method's trials
 *     known.c    results that the study is given before it begins
 *     replay.c   the same changes, made from events
 *     storage.c  saving and loading
 *
 * The folder's other files are parts that know nothing of this struct. */
#ifndef GA_STUDY_STATE_H
#define GA_STUDY_STATE_H

#include "study/cache.h"
#include "study/contest.h"
#include "study/outside.h"
#include "study/pruning.h"
#include "study/untried.h"

typedef QL_LIST(ql_batch *) ql_batch_list;

/* Of a trial that scores a point again, and that a replay therefore meets before it is opened. */
typedef struct {
    uint64_t id;
    ql_finished_steps steps;
} ql_recalled_steps;

struct ql_study {
    const ql_problem *problem;
    const ql_method *method;
    ql_study_settings settings;
    const ql_method_type *steps; /* the method's, or those of its islands */
    void *state;                 /* what the steps work on */
    bool generational, sequential,
        ordered; /* as ql_is_generational, the method's type and ql_is_ordered say */

    enum { QL_SEARCHING, QL_IN_CONTEST, QL_ENDED } phase;
    bool stale; /* the population must be scored again before the search goes on */
    bool damaged, replaying;
    bool drops_open_trials; /* the search has ended, and the result leaves out those that were not retired */
    /* `observed` stays as the method last saw it, for saving. `ending` begins as a copy when the search
     * ends. `totals` points to whichever is current. */
    ql_totals observed, ending, *totals;

    uint64_t next_id;    /* a generation takes its ids only when it is observed */
    ql_batch_list open;  /* proposed and not yet observed, in order of id */
    ql_batch_list spare; /* it has room for the open ones too */
    ql_batch retest;     /* points that are scored again; empty if there are none */
    /* Of the failures that are to be tried again. Each holds its genome, and has the first trial of its point
     * as a hidden second parent. */
    QL_LIST(ql_recipe) retries;
    QL_LIST(ql_recalled_steps) recalled_steps;
    size_t waiting, out; /* trials; `waiting` counts only those of open batches */
    uint64_t repeats;    /* without generations, as the totals' `repeated`, but of single proposals */
    uint64_t unretired;  /* a sequential method's open trials that cost an evaluation */
    /* In the steady state a trial retires as it ends. This is set while an open one may be an exception. */
    bool may_have_ended;
    bool drained;             /* such a method has nothing open, and nothing more to propose */
    QL_LIST(ql_level) recent; /* under noise, its successes in the generation that is not yet closed */
    ql_point_list known;
    uint64_t genomes_made, recalled;

    ql_cache cache;
    ql_outside outside;
    ql_reports reports;
    ql_margins margins;
    ql_contest contest;
    char *first_failure;
    uint64_t first_failure_id;
    bool timed_out;
    ql_scored known_good;
    double known_good_seconds;
    uint64_t successes;
    QL_LIST(ql_early_failure) early_failures; /* they hold their genomes */
};

/* The trials that are asked for now count in no budget. */
static inline bool ql_study_is_redoing(const ql_study *study) {
    return study->phase == QL_SEARCHING && (study->stale || study->retries.count > 0);
}

/* In the steady state, the count of evaluations with which that generation ends. */
static inline uint64_t ql_study_generation_end(const ql_study *study, int64_t generation) {
    uint64_t end;
    return __builtin_mul_overflow((uint64_t)(generation + 1), (uint64_t)study->method->population, &end)
               ? UINT64_MAX
               : end;
}

/* The trials that the one with this id may be compared with have lower ids than this. They have all ended by
 * the time that it is proposed, so nothing depends on timing. Only the steady state takes whatever there is.
 *
 * A design has no window. Where it prunes, it looks at the first quarter of the trials before, for which it
 * seldom has to wait. */
static inline uint64_t ql_study_horizon(const ql_study *study, uint64_t id) {
    enum { SHARE = 4, FIRST_JUDGED = 16 };
    uint64_t window = study->sequential ? (uint64_t)study->method->window : 0;
    if (window > 0)
        return id < window ? 0 : id - window + 1;
    if (study->ordered && study->problem->prunes)
        return id < FIRST_JUDGED ? 0 : id / SHARE;
    return study->generational ? study->next_id : UINT64_MAX;
}

/* ---- study.c ---- */

void ql_study_drop_retries(ql_study *study);
void ql_study_drop_early_failures(ql_study *study);
/* Passes a call's status on, and marks the study if it is an error. */
ql_status ql_study_checked(ql_study *study, ql_status status);
/* The event, with the fields that every event has. */
ql_event ql_event_about(const ql_study *study, ql_event_kind kind, const ql_batch *batch, size_t index);
ql_status ql_study_announce(const ql_study *study, const ql_event *event);
/* `otherwise` is the reason to stop if no rule has one. */
ql_status ql_study_close_generation(ql_study *study, const ql_scored *members, size_t count,
                                    ql_stop_reason otherwise);
/* Whether the method has repeated itself for so long that untried points take the place of known ones. */
bool ql_study_is_stuck(const ql_study *study);
bool ql_study_is_exhausted(const ql_study *study);
/* Ends the contest, whose first finalist becomes the best. */
void ql_study_take_winner(ql_study *study);
/* The place among the open batches of the first whose ids begin above `id`. */
size_t ql_study_place_after(const ql_study *study, uint64_t id);
/* Like ql_study_find, for a trial in any state. */
ql_trials ql_study_locate(const ql_study *study, uint64_t id);

/* ---- observe.c ---- */

/* Gives the method a batch whose trials all have their values, and counts it. */
ql_status ql_study_observe(ql_study *study, ql_batch *batch);
/* Where the method has no generations, closes the study's own if enough evaluations have ended. */
ql_status ql_study_close_if_due(ql_study *study);

/* ---- tell.c ---- */

/* Moves on from a batch whose trials have all ended. */
ql_status ql_study_complete(ql_study *study, ql_batch *batch);
/* Gives the method and the totals a point from outside. */
ql_status ql_study_admit_point(ql_study *study, const ql_scored *point, bool is_given);
/* Acts on a QL_EVENT_ADDED, also one that the study had before it was saved. */
ql_status ql_study_take_point(ql_study *study, const ql_event *event);
/* Notes an ending in the cache and among the failures. */
ql_status ql_study_remember(ql_study *study, const ql_event *ending);

/* ---- ask.c ---- */

/* Puts the start rows that did not fit into the first population in the places that have their numbers. */
void ql_study_place_late_starts(const ql_study *study, ql_recipe *recipes, size_t count);
/* Opens the next batch, if there is one to open. Its trials may all be known, and then it is complete at
 * once. */
ql_status ql_study_propose(ql_study *study, bool *proposed);
/* The same for a sequential method. A replay gives the `genome` that the trial had; otherwise it is NULL. */
ql_status ql_study_propose_one(ql_study *study, ql_blob *genome, bool *proposed);
/* Opens a batch for one trial that was proposed before the study was loaded. */
ql_status ql_study_reopen(ql_study *study, const ql_recipe *recipe, const ql_blob *genome, bool is_twin);

/* ---- queue.c ---- */

/* Retires every trial whose turn has come. */
ql_status ql_queue_retire(ql_study *study);
/* The same, once this one has ended. */
ql_status ql_queue_retire_after(ql_study *study, ql_batch *batch);
/* Whether the window and the budget leave room for a new trial, or for one that is waiting. */
bool ql_queue_may_propose(const ql_study *study);
bool ql_queue_may_hand_out(const ql_study *study, const ql_batch *batch);
/* For a trial that was just reopened, and whose values are in its batch. */
void ql_queue_restore_ending(ql_study *study, ql_batch *batch, ql_trial_state state);
/* Has those trials evaluated again. */
void ql_queue_forget_endings(ql_study *study);

/* ---- known.c ---- */

/* Lists a known result, and puts it in the cache. */
ql_status ql_known_keep(ql_study *study, const ql_scored *point);
/* Gives residuals to the one at this place in the list. */
ql_status ql_known_keep_residuals(ql_study *study, size_t place, ql_reader residuals);
/* For a study that was just loaded. */
ql_status ql_known_forget(ql_study *study);

#endif
