/* A study is one search: its problem, method, trials, cache, best and stop rules. It has no thread, file,
 * clock or farm, and serves one caller at a time. Everything that searches is a loop like this:
 *
 *     while (!ql_study_has_ended(study)) {
 *         ql_study_ask(study, room, &trials);
 *         ... evaluate them, and write their fitness into their batch ...
 *         ql_study_tell(study, trials, &outcome);
 *         if (ql_study_stopped(study) != QL_RUNNING)
 *             ql_study_end(study, ql_study_stopped(study));
 *     }
 *
 * The method proposes trials in batches, and observes each batch whole once all its trials have ended.
 * A sequential method's batches are single trials, which it observes in order of id; see queue.c. The caller
 * keeps at most `parallel` of them under way.
 *
 * Besides those, the study itself may ask for some points to be scored again: the population after the
 * problem has changed, and under noise the finalists.
 *
 * After an error from a call that changes it, a study can still be ended and read, but is not fit to be
 * saved. */
#ifndef QUADLINK_INTERNAL_STUDY_H
#define QUADLINK_INTERNAL_STUDY_H

#include <quadlink/internal/islands.h>
#include <quadlink/internal/totals.h>
#include <quadlink/internal/trace.h>

typedef struct ql_study ql_study;

/* The method's ids lie below all of these. Each range is new whenever a study is extended, so that in
 * evaluations.csv an id leads to one row. */
#define QL_CONTEST_IDS UINT64_C(1000000000000)
#define QL_RESCORING_IDS UINT64_C(2000000000000)
#define QL_ADDED_IDS UINT64_C(3000000000000)
#define QL_CONTROL_IDS                                                                                       \
    UINT64_C(4000000000000) /* for a caller's own evaluations, of which the study hears nothing */
#define QL_RETRY_IDS UINT64_C(5000000000000)

/* ---- Events ---- */

/* The numbers are stored. The first three end a trial in the state of that name. */
typedef enum {
    QL_EVENT_DONE = QL_TRIAL_DONE,
    QL_EVENT_FAILED = QL_TRIAL_FAILED,
    QL_EVENT_PRUNED = QL_TRIAL_PRUNED,
    QL_EVENT_VOIDED,
    QL_EVENT_ASKED,
    QL_EVENT_STARTED,
    QL_EVENT_REPORTED,
    QL_EVENT_ADDED,
    QL_EVENT_SKIPPED,   /* the method has got as far as this id with points that needed no evaluation */
    QL_EVENT_STEP,      /* a trial has finished one of the problem's steps, which may be its last */
    QL_EVENT_GENERATION /* follows from the others, so a journal leaves it out */
} ql_event_kind;

/* A change to a study. A cheap study has events only for its generations, and for failures that left a log.
 */
typedef struct {
    ql_event_kind kind;
    /* It has a genome when the trial is asked for, is added or ends, and values where they are known. */
    ql_scored trial;
    uint64_t parents[2];
    uint32_t parent_count;
    int64_t generation;
    /* For an ending, the study's count of evaluations with this one, or 0 if it is not counted. For a start,
     * which of the trial's it is, from 1. For a report, its objective, from 0. For the adding of a retry that
     * succeeded, which of the added points it is, from 1. For a step, the bytes that are stored of the
     * trial's files. */
    uint64_t number;
    int node;                           /* of a start, a step or an ending */
    double seconds;                     /* by the study's clock */
    ql_trace trace;                     /* of an ending */
    uint32_t losses;                    /* of a start or a void; see ql_trial */
    int64_t step;                       /* the place of a step among the problem's; -1 undoes them all */
    double reported_step;               /* of a report */
    double value;                       /* a report's cost; or the seconds that a step took */
    const ql_search_progress *progress; /* of a generation */
} ql_event;

static inline bool ql_event_is_ending(const ql_event *event) {
    return event->kind <= QL_EVENT_PRUNED;
}

/* `hear` may be NULL, and must not change the study. Its error is that of the call which caused the event. */
typedef struct {
    ql_status (*hear)(void *context, const ql_event *event);
    void *context;
} ql_study_listener;

/* ---- Making one ---- */

typedef struct {
    const ql_problem *problem;
    /* NULL for a study that only keeps the score of another optimiser; see ql_study_add_generation. */
    const ql_method *method;
    ql_stop_rules stop;
    size_t node_count;            /* for islands and local generations */
    const ql_island_links *links; /* for islands: each node's, needed only during ql_study_new */
    /* For a cheap problem in generations. Each is asked for whole, its trials have no states, and their
     * genomes are left to the caller, who can have them made where they are scored. */
    bool by_recipe;
    ql_study_listener listener;
    bool keeps_sample; /* in its totals, if the problem is expensive or the method sequential */
} ql_study_settings;

/* The problem and the method must outlast the study. */
ql_status ql_study_new(const ql_study_settings *settings, ql_study **study);
/* Accepts NULL. */
void ql_study_free(ql_study *study);

/* ---- Searching ---- */

/* Neighbouring trials of one batch, which lasts until the last of its trials is told. */
typedef struct {
    ql_batch *batch;
    size_t first, count;
} ql_trials;

/* Up to `most` trials. It gives none once a rule has fired, or until more is told. Those that were unfinished
 * when the study was saved come first. */
ql_status ql_study_ask(ql_study *study, size_t most, ql_trials *trials);
/* The trial with this id if it is out: asked for, and not yet told. Otherwise the count is 0. */
ql_trials ql_study_find(const ql_study *study, uint64_t id);
/* The lowest id that is out. There must be one. */
uint64_t ql_study_first_out(const ql_study *study);
/* These take one trial that is out. */
ql_status ql_study_start(ql_study *study, ql_trials trial, int node);
/* It has finished its next step, which took so long, and stays out. */
ql_status ql_study_step(ql_study *study, ql_trials trial, int node, double seconds, uint64_t stored);
/* A value from the middle of the trial, which is better in the direction of the first objective. */
ql_status ql_study_report(ql_study *study, ql_trials trial, int64_t step, double value, bool *go_on);
/* For a trial that is judged where it runs: what to judge it by; see bars.h. They are the same whenever they
 * are asked for, except in the steady state. */
void ql_study_put_bars(const ql_study *study, ql_trials trial, ql_writer *out);
/* The reports of such a trial, or of one of its steps, that has succeeded or was pruned. */
ql_status ql_study_take_reports(ql_study *study, ql_trials trial, const ql_trace *trace);
/* Its attempt says nothing about its point, so it is not told, and will be asked for again. */
ql_status ql_study_void(ql_study *study, ql_trials trial);

typedef struct {
    ql_effort effort;
    const ql_trace *trace; /* of a single trial; it may be NULL */
    int node;
} ql_outcome;

/* The trials have ended, and the caller has written their values, `failed` and `solved` into the batch. One
 * that fails after a report has advised it to stop is pruned, and gets an estimate for its values. */
ql_status ql_study_tell(ql_study *study, ql_trials trials, const ql_outcome *outcome);
/* A point from outside, which takes a place in the method's next proposal. With `values` it is not evaluated,
 * and counts for the best at once. Not for a study `by_recipe`. */
ql_status ql_study_add(ql_study *study, ql_blob *genome, const double *values);
/* For a study that was just made: points with values, which it takes as ql_study_add does. They have no
 * events, and are saved with the study. */
ql_status ql_study_know(ql_study *study, const ql_point_list *points);
/* The same for a point that has values and residuals. Its event does not carry the residuals. */
ql_status ql_study_add_fitted(ql_study *study, ql_blob *genome, const double *values, ql_reader residuals);
/* False once the search has ended, even if its finalists are still being scored. */
bool ql_study_takes_points(const ql_study *study);
/* For a study with no method: a whole generation, which found this one point. */
ql_status ql_study_add_generation(ql_study *study, const ql_scored *point, const ql_effort *effort);

/* Both are the caller's to count, and go into the progress. */
void ql_study_set_clock(ql_study *study, int64_t elapsed_ns, uint64_t hosts_lost);
/* The rule that has fired, or QL_RUNNING. */
ql_stop_reason ql_study_stopped(const ql_study *study);
/* Ends the search for that reason, or with QL_RUNNING after a failure. The trials of an unfinished generation
 * count, though the method never observes them. Under noise, a search that a rule has stopped then asks for
 * its finalists, and ends by itself once they are told. */
ql_status ql_study_end(ql_study *study, ql_stop_reason reason);
bool ql_study_has_ended(const ql_study *study);

/* ---- Reading it ---- */

/* Under noise, a point that was scored again at the end. */
typedef struct {
    ql_scored mean;        /* it owns the genome and the values */
    double standard_error; /* of the objective's mean; NAN with fewer than two scores */
    uint64_t count;        /* of the scores that succeeded */
    double doubt;          /* the violation that its scores cannot rule out; it is not saved */
} ql_finalist;

/* A trial that failed before any had succeeded, and was the first to fail for its cause. */
typedef struct {
    ql_scored trial; /* without its values */
    uint64_t cause_digest;
} ql_early_failure;

typedef struct {
    ql_totals *totals;  /* of the observed batches; once the search has ended, of everything */
    int64_t generation; /* the last that a saved study would have */
    uint64_t next_id;   /* that a saved study would propose */
    /* The method has observed all its trials below this id, and none from it on. UINT64_MAX in the steady
     * state, where it observes each as it ends. */
    uint64_t first_unobserved;
    bool omits_unobserved; /* the search has stopped, and its result leaves those out */
    size_t out;            /* trials that are out */
    uint64_t genomes_made; /* by the study itself, since it was made or loaded */
    uint64_t recalled;     /* evaluations that were replayed into the cache, and were counted only later */
    size_t node_count;     /* that it began with */
    bool stale, fit_to_save, timed_out;
    const char *first_failure; /* the cause of the failure with the lowest id, or NULL */
    uint64_t first_failure_id;
    /* The quickest trial that the present problem has scored, without its values; or NULL. */
    const ql_scored *known_good;
    uint64_t successes;                     /* under the present problem, if it is expensive */
    const ql_early_failure *early_failures; /* the first few */
    size_t early_failure_count;
    const ql_point_list *known;   /* what ql_study_know gave, unless the problem has changed since */
    const ql_finalist *finalists; /* the winner, which is also the best, comes first */
    size_t finalist_count;
    const ql_scored *fitted; /* the trials that gave residuals, without their values */
    size_t fitted_count;
} ql_study_facts;

/* Valid until the study changes. */
ql_study_facts ql_study_look(ql_study *study);
/* Whether no evaluation has succeeded. Known results give a search a best all the same. */
static inline bool ql_study_has_only_failed(const ql_study_facts *facts, const ql_search_progress *progress) {
    return isnan(progress->score) || (facts->known->count > 0 && progress->evaluations > 0 &&
                                      progress->failures == progress->evaluations);
}
/* The progress with every trial that has ended, also in the middle of a generation. */
ql_search_progress ql_study_progress(const ql_study *study);

/* ---- Saving and replaying ---- */

#define QL_SECTION_METHOD "METH"

/* Appends sections of a checkpoint, with the study as of the last batch that the method has observed. A study
 * with no method leaves the method's section to the caller. */
void ql_study_save(const ql_study *study, ql_writer *out);
/* Into a study that was just made, and is only fit to be freed after a failure. */
ql_status ql_study_load(ql_study *study, ql_reader sections);
/* Says that the problem has changed under a study that was just loaded. It forgets its best, and scores its
 * population again before anything else, at no cost to the budget. */
ql_status ql_study_outdate(ql_study *study);
/* Give a study that is new, or was just loaded, every event that it had, in order. It then stands where it
 * did after the last, except that no trial is out. Only the generations that this completes reach the
 * listener. */
ql_status ql_study_replay(ql_study *study, const ql_event *event);

/* After a replay: has the point of a trial that failed evaluated again, before anything else and at no cost
 * to the budget. The new trial has that one as its parent. If it succeeds, it is added as a point from
 * outside, and there is one failure fewer. The ids that the caller gives must be new, consecutive, and from
 * QL_RETRY_IDS on. */
ql_status ql_study_retry(ql_study *study, uint64_t id, const ql_event *failure);

/* For a caller that keeps no events, and so cannot replay them: a section with the cache and the reports, and
 * one with the ending, if the search has ended. */
void ql_study_save_rest(const ql_study *study, ql_writer *out);
ql_status ql_study_load_rest(ql_study *study, ql_reader sections);
/* Loads the state that format 1 of a saved search holds. */
ql_status ql_study_load_format_1(ql_study *study, ql_reader *in);

/* How an ended search came out. The caller's own fields lie between the parts. Loading ends the study. */
void ql_study_put_ending(const ql_study *study, ql_writer *out);
void ql_study_put_winners(const ql_study *study, ql_writer *out);
void ql_study_put_alike(const ql_study *study, ql_writer *out);
ql_status ql_study_get_ending(ql_study *study, ql_reader *in);
ql_status ql_study_get_winners(ql_study *study, ql_reader *in);
/* For a study whose ending was loaded: takes from each of its events what the result needs. */
ql_status ql_study_recall(ql_study *study, const ql_event *event);
/* The reader may be at its end. */
void ql_study_get_alike(ql_study *study, ql_reader *in);

#endif
