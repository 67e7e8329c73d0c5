/* What is known of a run's Slurm jobs, and what to do about them. It runs no command and reads no clock: the
 * caller reports what has happened, and carries out `to_submit`, the jobs that are QL_JOB_UNWANTED, and
 * `next_poll`. Times are above 0, and 0 means never. */
#ifndef CLUSTER_SUBMIT_POLICY_H
#define CLUSTER_SUBMIT_POLICY_H

#include "submit/replies.h"

#include <quadlink/internal/submit.h>

enum { QL_DURATIONS_KEPT = 64, QL_FAILURES_IN_A_ROW = 3 };

typedef enum {
    QL_JOB_QUEUED,
    QL_JOB_RUNNING,
    QL_JOB_UNWANTED, /* it is to be cancelled */
    QL_JOB_OVER      /* it is remembered until its hosts have gone */
} ql_job_phase;

typedef struct {
    uint64_t id;
    ql_job_phase phase;
    ql_time submitted_at; /* 0 for one that an earlier root left */
    ql_time started_at, joined_at, ends_at;
    ql_time resting_since, useless_since, completing_since;
    int machines;           /* 0 until squeue has listed it */
    int hosts, slots, busy; /* in the latest survey */
    bool is_whole;          /* all its machines have joined, or have had the time to */
    bool had_time;          /* there was a moment at which a trial would have fitted */
    bool was_busy, has_worked, was_cut;
    bool listed; /* by the latest squeue */
} ql_batch_job;

/* The caller sets the first three fields, and `awaits_listing` if an earlier root may have left jobs. The
 * rest start as zero. */
typedef struct {
    int limit;
    int offer; /* the slots that a job is expected to bring, or 0 if that is not known */
    ql_time began;
    bool awaits_listing;

    QL_LIST(ql_batch_job) jobs; /* in order of id */
    ql_time time_limit;         /* of a job; 0 until squeue has told it */
    ql_time queue_wait;         /* of the latest job to join */
    ql_time durations[QL_DURATIONS_KEPT];
    size_t duration_count; /* ever noted */
    bool none_fits;

    int to_submit;
    bool is_submitting;     /* sbatch is running */
    bool was_accepted;      /* sbatch has taken a job */
    int failures, refusals; /* in a row */
    ql_time failed_at, submit_from;
    bool stopped;
    uint64_t culprit;    /* the job whose output is to follow `farewell`, or 0 */
    char farewell[1024]; /* why the submitting has stopped, until the caller has said so */

    ql_time polled_at, poll_gap, next_poll;
    ql_time reason_said_at; /* why a job waits in the queue */
    ql_writer news;         /* as for ql_submitter_tend */
} ql_submit_policy;

void ql_policy_clear(ql_submit_policy *policy);
/* NULL if it is not known. */
ql_batch_job *ql_policy_find(const ql_submit_policy *policy, uint64_t id);

/* ---- records.c: what has happened ---- */

ql_status ql_policy_note_accepted(ql_submit_policy *policy, uint64_t id, ql_time now);
void ql_policy_note_refused(ql_submit_policy *policy, const char *words, ql_time now);
void ql_policy_note_cancelled(ql_submit_policy *policy, uint64_t id);
/* No sbatch or scancel has ended between `asked_at` and `now`. NULL rows say that squeue failed. */
ql_status ql_policy_note_queue(ql_submit_policy *policy, const ql_queue_rows *rows, ql_time asked_at,
                               ql_time now);
void ql_policy_note_success(ql_submit_policy *policy, uint64_t id, ql_time duration);
bool ql_policy_note_cut(ql_submit_policy *policy, uint64_t id, ql_time duration);

/* For decisions.c. */
static inline bool ql_is_live(const ql_batch_job *job) {
    return job->phase <= QL_JOB_RUNNING;
}
void ql_policy_say(ql_submit_policy *policy, const char *format, ...) QL_PRINTF(2, 3);
/* The shortest time between two polls. */
ql_time ql_policy_pace(const ql_submit_policy *policy, ql_time now);
void ql_policy_poll_soon(ql_submit_policy *policy, ql_time now);
void ql_policy_note_work(ql_submit_policy *policy, ql_batch_job *job);
/* Takes the job to `phase`. Unless it has worked, `fault` counts against it; that may be NULL. */
void ql_policy_end(ql_submit_policy *policy, ql_batch_job *job, ql_job_phase phase, const char *fault,
                   ql_time now);

/* ---- decisions.c ---- */

/* The time that a host must have left to start a trial. QL_FOREVER if no trial would fit in a whole job. */
ql_time ql_policy_time_needed(const ql_submit_policy *policy);
ql_jobs_outlook ql_policy_decide(ql_submit_policy *policy, const ql_survey *survey, ql_time now);

#endif
