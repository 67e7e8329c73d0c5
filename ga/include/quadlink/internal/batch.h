/* The trials of one proposal, from their recipes to their fitness. */
#ifndef QUADLINK_INTERNAL_BATCH_H
#define QUADLINK_INTERNAL_BATCH_H

#include <quadlink/internal/list.h>
#include <quadlink/internal/method.h>

typedef struct {
    uint64_t evaluations, gradient_passes, failures, pruned;
} ql_effort;

static inline void ql_effort_add(ql_effort *sum, const ql_effort *more) {
    sum->evaluations += more->evaluations;
    sum->gradient_passes += more->gradient_passes;
    sum->failures += more->failures;
    sum->pruned += more->pruned;
}

/* Points that hold their genomes, and own their values if they have any. */
typedef QL_LIST(ql_scored) ql_point_list;

/* The copy has no residuals. The list releases any that it is given afterwards. */
ql_status ql_points_add(ql_point_list *points, const ql_problem *problem, const ql_scored *point);
void ql_points_clear(ql_point_list *points);

/* The numbers are stored. */
typedef enum {
    QL_TRIAL_DONE,
    QL_TRIAL_FAILED,
    QL_TRIAL_PRUNED,  /* ended early for doing badly; see ql_scored */
    QL_TRIAL_WAITING, /* nobody has asked for it, or its last attempt was void */
    QL_TRIAL_ASKED,
    QL_TRIAL_RUNNING,
    QL_TRIAL_KNOWN /* an earlier trial had the same point, and it takes that one's fitness */
} ql_trial_state;

/* How far a trial has got through its problem's steps. */
typedef struct {
    uint32_t done;
    uint64_t stored; /* bytes of its files; see step_files.h */
    double seconds;
} ql_finished_steps;

typedef struct {
    ql_trial_state state;
    uint32_t attempts;
    /* How many attempts will have ended with the loss of their host, should the asker die now. The asker sets
     * it, it goes into the events of starts and voids, and a replay gives it back. */
    uint32_t losses;
    bool advised_to_stop;
    ql_finished_steps steps; /* a replay gives them back */
    ql_blob *attachment;     /* for whoever asked; the batch releases it */
} ql_trial;

/* All zero is an empty batch. Its memory is used again by the next proposal. */
typedef struct ql_batch {
    const ql_recipe *recipes;
    ql_scored *scored; /* with consecutive ids; `values` is NULL until the trial has ended */
    double *values;
    ql_trial *trials; /* unused in a study `by_recipe` */
    size_t count, capacity;
    ql_effort effort;           /* spent on it so far */
    uint64_t local_generations; /* that its portions are to run */
    bool cut_short;             /* to fit the budget, so the method will not observe it */
    size_t waiting, unended, first_waiting;
    uint64_t evaluations_before; /* for a sequential method: what the trials with lower ids cost */

    QL_LIST(ql_recipe) own_recipes;
    /* For each place, its genome of the last proposal, and an earlier one that nobody else holds; or NULL.
     * Filling that again is far quicker than allocating. */
    ql_blob **last, **earlier;
    bool reuses; /* it makes its own genomes, and so keeps those */
} ql_batch;

/* Starts again, with `count` trials that have no genomes. It borrows `recipes`, and takes their ids. They may
 * be NULL. */
ql_status ql_batch_begin(ql_batch *batch, const ql_problem *problem, const ql_recipe *recipes, size_t count);
/* Makes the genomes of the trials [begin, end). False when out of memory. Threads may make different trials
 * at once. */
bool ql_batch_make_some(ql_batch *batch, const ql_method *method, size_t begin, size_t end);
/* Makes every genome, on all threads if that pays. */
ql_status ql_batch_make(ql_batch *batch, const ql_method *method);
/* Drops all but the first `count` trials. */
void ql_batch_shorten(ql_batch *batch, size_t count);
void ql_batch_clear(ql_batch *batch);

/* Where a trial's values belong. */
static inline double *ql_batch_values(const ql_batch *batch, const ql_problem *problem, size_t index) {
    return batch->values + index * problem->value_count;
}

#endif
