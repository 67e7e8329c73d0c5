/* A network that is scored on held-out rows is trained in phases; see ql_phase_choice. Each is an ordinary
 * search, and the job and the search's state are those of the present one. This is what a run keeps of the
 * others.
 *
 * A phase that has been left keeps its state. So when a run is resumed with other limits, it goes back to the
 * first phase, and each in turn goes on from where it was. */
#ifndef JOB_CHECKPOINT_PHASES_H
#define JOB_CHECKPOINT_PHASES_H

#include "search/search.h"

typedef struct {
    uint64_t evaluations, gradient_passes;
    int64_t elapsed_ns, generation;
} ql_phase_effort;

typedef struct {
    ql_writer state; /* sections of a checkpoint; empty if it is to begin afresh */
    bool stale;      /* the table has changed since */
    ql_phase_effort effort;
} ql_left_phase;

/* All zero is a run in its first phase. */
typedef struct {
    size_t reached;                        /* the furthest phase, whose rows history.csv holds */
    ql_left_phase left[QL_MOST_FOLDS + 1]; /* the present phase's is all zero */
    json_t *scored;                        /* see ql_scored_models_add */
    /* What the phases other than this root's first had spent before it began. */
    ql_phase_effort earlier;
} ql_phases;

void ql_phases_clear(ql_phases *phases);

/* Scores the model of a phase that has ended, and moves the job and the state on to the next. A failure
 * changes nothing. `is_new` says whether the history must begin again. */
ql_status ql_phases_advance(ql_phases *phases, ql_job *job, ql_study_listener listener,
                            ql_search_state *state, bool *is_new);

/* A section, which the state's sections must follow. */
void ql_phases_save(const ql_phases *phases, const ql_job *job, const ql_search_state *state, ql_writer *out);
typedef enum { QL_SAME_TRAINING, QL_OTHER_LIMITS, QL_OTHER_TABLE } ql_training_change;
/* Takes a job in its first phase to the one in which the run goes on, and makes the state. */
ql_status ql_phases_resume(ql_phases *phases, ql_job *job, ql_reader sections, ql_training_change change,
                           ql_study_listener listener, ql_search_state *state);

/* The sum over all phases but the present one. */
ql_phase_effort ql_phases_other_effort(const ql_phases *phases);
/* Lists the trainings in a result's document, and makes its counts and time their sums. */
ql_status ql_phases_add_to_result(const ql_phases *phases, const ql_job *job, const ql_study *study,
                                  json_t *document);

#endif
