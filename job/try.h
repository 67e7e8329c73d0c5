/* Scoring one candidate on this machine, with everything shown. */
#ifndef JOB_TRY_H
#define JOB_TRY_H

#include <quadlink/internal/job.h>

/* A trial of a stored run. */
typedef struct {
    uint64_t id, parents[2];
    uint32_t parent_count;
    ql_blob *genome;
} ql_chosen_trial;

/* As ql_job_try, for a job whose fitness is renewed and detached. The result has no `kept` or `estimate`, and
 * its notes are as those of result.json. The program's files are left in `folder`, also after an
 * interruption. */
ql_status ql_try_chosen(ql_job *job, const ql_chosen_trial *trial, const char *folder,
                        ql_trial_listener *listen, void *context, ql_result **result);

#endif
