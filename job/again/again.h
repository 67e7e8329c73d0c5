/* Evaluating a stored run's candidate again. Nothing here claims the run folder or writes in it.
 *
 *     again.c     the evaluation, its folder, and its comparison with the record
 *     recorded.c  finding the candidate in the checkpoint and the journal
 *     vary.c      giving its parameters other values */
#ifndef JOB_AGAIN_AGAIN_H
#define JOB_AGAIN_AGAIN_H

#include "try.h"

/* All zero is empty. */
typedef struct {
    ql_chosen_trial trial; /* it owns the genome */
    json_t *outcome;       /* the `recorded` of ql_job_evaluate_again */
} ql_recorded;

/* `which` is "best" or an id, and `sections` are those of the folder's checkpoint. Clear it either way. */
ql_status ql_recorded_find(ql_recorded *recorded, const ql_job *job, const char *folder, ql_reader sections,
                           const char *which);
void ql_recorded_clear(ql_recorded *recorded);

/* Whether NAME=VALUE sets a key of the job, and not a parameter. The job need not be checked. */
bool ql_sets_job_key(const ql_job *job, const char *assignment);
/* Replaces the genome by one that has the parameters among these assignments, if there are any. */
ql_status ql_vary_candidate(const ql_job *job, const char *const *assignments, size_t count,
                            ql_blob **genome);

#endif
