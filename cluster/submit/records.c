/* Keeps the policy's records in step with Slurm, and stops the submitting when jobs keep failing. */
#include "submit/policy.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define LONGEST_POLL_GAP (60 * QL_SECOND)
/* A machine that hangs can keep a job in the state COMPLETING for hours. */
#define COMPLETING_PATIENCE (60 * QL_SECOND)

void ql_policy_clear(ql_submit_policy *policy) {
    ql_list_free(&policy->jobs);
    ql_writer_free(&policy->news);
}

void ql_policy_say(ql_submit_policy *policy, const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    ql_put_word(&policy->news, line);
}

static int by_id(const void *id, const void *job) {
    uint64_t first = *(const uint64_t *)id, second = ((const ql_batch_job *)job)->id;
    return (first > second) - (first < second);
}

ql_batch_job *ql_policy_find(const ql_submit_policy *policy, uint64_t id) {
    return policy->jobs.count
               ? bsearch(&id, policy->jobs.items, policy->jobs.count, sizeof(ql_batch_job), by_id)
               : NULL;
}

static ql_status add_job(ql_submit_policy *policy, uint64_t id, ql_batch_job **job) {
    if (!(*job = ql_policy_find(policy, id))) {
        QL_TRY(ql_list_reserve(&policy->jobs, 1));
        for (*job = policy->jobs.items + policy->jobs.count++;
             *job > policy->jobs.items && (*job)[-1].id > id; --*job)
            **job = (*job)[-1];
    }
    **job = (ql_batch_job){.id = id, .ends_at = QL_FOREVER};
    return QL_OK;
}

/* ---- Polling ---- */

/* A mistake in the options shows within seconds, and a long run is no burden to the controller. */
ql_time ql_policy_pace(const ql_submit_policy *policy, ql_time now) {
    const ql_time quickest = QL_SECOND / 4, slowest = 10 * QL_SECOND;
    ql_time pace = (now - policy->began) / 5;
    return pace < quickest ? quickest : pace > slowest ? slowest : pace;
}

void ql_policy_poll_soon(ql_submit_policy *policy, ql_time now) {
    policy->poll_gap = ql_policy_pace(policy, now);
    if (policy->polled_at + policy->poll_gap < policy->next_poll)
        policy->next_poll = policy->polled_at + policy->poll_gap;
}

static void note_poll(ql_submit_policy *policy, ql_time now) {
    ql_time pace = ql_policy_pace(policy, now), gap = policy->poll_gap > pace ? policy->poll_gap : pace;
    policy->polled_at = now;
    policy->next_poll = now + gap;
    policy->poll_gap = 2 * gap < LONGEST_POLL_GAP ? 2 * gap : LONGEST_POLL_GAP;
}

/* ---- Failures ---- */

static void stop(ql_submit_policy *policy, uint64_t culprit, const char *cause, const char *detail) {
    if (policy->stopped)
        return;
    policy->stopped = true;
    policy->to_submit = 0;
    policy->culprit = culprit;
    snprintf(policy->farewell, sizeof policy->farewell,
             "no more Slurm jobs are submitted, and the run goes on with the hosts that it has: %s %.800s",
             cause, detail);
}

/* Jobs that were in the queue together may have met one passing fault, so they count as one failure. */
static void count_failure(ql_submit_policy *policy, const ql_batch_job *job, const char *fault, ql_time now) {
    char text[256];
    snprintf(text, sizeof text, "job %" PRIu64 " %s", job->id, fault);
    if (policy->failures > 0 && job->submitted_at <= policy->failed_at)
        return;
    policy->failed_at = now;
    policy->submit_from = now + ql_policy_pace(policy, now) * policy->failures;
    policy->to_submit = 0;
    if (++policy->failures < QL_FAILURES_IN_A_ROW || policy->stopped)
        ql_policy_say(policy, "Slurm %s", text);
    else
        stop(policy, job->id, "they keep failing. The last time,", text);
}

void ql_policy_end(ql_submit_policy *policy, ql_batch_job *job, ql_job_phase phase, const char *fault,
                   ql_time now) {
    job->phase = phase;
    if (job->was_cut || (job->joined_at && !job->had_time))
        fault = "had too little time to finish a trial; give sbatch a longer --time";
    if (fault && !job->has_worked)
        count_failure(policy, job, fault, now);
}

void ql_policy_note_work(ql_submit_policy *policy, ql_batch_job *job) {
    /* Only a job's first success counts, or one sound job would excuse any number of failing ones. */
    if (!job->has_worked)
        policy->failures = 0;
    job->has_worked = true;
}

/* ---- sbatch and scancel ---- */

ql_status ql_policy_note_accepted(ql_submit_policy *policy, uint64_t id, ql_time now) {
    ql_batch_job *job = NULL;
    policy->is_submitting = false;
    policy->was_accepted = true;
    policy->refusals = 0;
    ql_policy_poll_soon(policy, now);
    QL_TRY(add_job(policy, id, &job));
    job->submitted_at = now;
    ql_policy_say(policy, "submitted Slurm job %" PRIu64, id);
    return QL_OK;
}

static bool has_live_job(const ql_submit_policy *policy) {
    for (size_t i = 0; i < policy->jobs.count; i++)
        if (ql_is_live(&policy->jobs.items[i]))
            return true;
    return false;
}

/* Options that have worked are not at fault. The controller may be restarting, or the user may have as many
 * jobs as the site allows, so those are tried again for most of an hour, and for as long as a job is left. */
void ql_policy_note_refused(ql_submit_policy *policy, const char *words, ql_time now) {
    enum { MOST_REFUSALS = 9, MOST_DOUBLINGS = 6 };
    policy->is_submitting = false;
    policy->to_submit = 0;
    int doublings = policy->refusals < MOST_DOUBLINGS ? policy->refusals : MOST_DOUBLINGS;
    policy->submit_from = now + (ql_policy_pace(policy, now) << doublings);
    ql_policy_poll_soon(policy, now); /* an sbatch that timed out may have queued its job all the same */
    policy->refusals++;
    if (!has_live_job(policy) && (!policy->was_accepted || policy->refusals >= MOST_REFUSALS))
        stop(policy, 0, "sbatch failed:", words);
    else if (policy->refusals == 1)
        ql_policy_say(policy, "sbatch failed, and will be tried again: %s", words);
}

void ql_policy_note_cancelled(ql_submit_policy *policy, uint64_t id) {
    ql_batch_job *job = ql_policy_find(policy, id);
    if (job)
        job->phase = QL_JOB_OVER;
}

/* ---- squeue ---- */

static void note_waiting(ql_submit_policy *policy, const ql_queue_row *row, ql_time now) {
    static const char *const usual[] = {"", "None", "Priority", "Resources", "Prolog", "BeginTime"};
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++)
        if (strcmp(row->reason, usual[i]) == 0)
            return;
    if (policy->reason_said_at && now - policy->reason_said_at < 3600 * QL_SECOND)
        return;
    policy->reason_said_at = now;
    ql_policy_say(policy, "Slurm job %" PRIu64 " waits in the queue: %s", row->id, row->reason);
}

static void note_ending(ql_submit_policy *policy, ql_batch_job *job, const ql_queue_row *row, ql_time now) {
    bool timed_out = strcmp(row->state, "TIMEOUT") == 0;
    bool is_blameless = strcmp(row->state, "PREEMPTED") == 0 || (timed_out && job->joined_at);
    job->was_cut |= timed_out && job->was_busy;
    bool has_reason = row->reason[0] && strcmp(row->reason, "None") != 0;
    char fault[200];
    snprintf(fault, sizeof fault, "ended as %s%s%s%s before it had %s", row->state, has_reason ? " (" : "",
             has_reason ? row->reason : "", has_reason ? ")" : "",
             job->joined_at ? "finished a trial" : "joined the run");
    ql_policy_end(policy, job, QL_JOB_OVER, is_blameless ? NULL : fault, now);
}

static void note_row(ql_submit_policy *policy, ql_batch_job *job, const ql_queue_row *row, ql_time asked_at,
                     ql_time now) {
    job->machines = row->machines;
    if (job->submitted_at && row->limit > 0)
        policy->time_limit = row->limit;
    if (row->stage == QL_ROW_WAITING) {
        note_waiting(policy, row, now);
        return;
    }
    job->phase = QL_JOB_RUNNING;
    job->started_at = job->started_at ? job->started_at : now;
    if (row->stage == QL_ROW_RUNNING) {
        /* A job that has outrun its limit has no valid time left. */
        if (row->left >= 0 || row->limit > 0)
            job->ends_at = row->left == QL_FOREVER || row->limit == QL_FOREVER ? QL_FOREVER
                           : row->left >= 0                                    ? asked_at + row->left
                                                                               : asked_at;
        return;
    }
    job->completing_since = job->completing_since ? job->completing_since : now;
    /* How it ended shows only afterwards, and matters only if it never worked. */
    if (row->stage == QL_ROW_ENDED || job->has_worked || now - job->completing_since >= COMPLETING_PATIENCE)
        note_ending(policy, job, row, now);
}

static ql_status note_rows(ql_submit_policy *policy, const ql_queue_rows *rows, ql_time asked_at,
                           ql_time now) {
    size_t adopted = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const ql_queue_row *row = &rows->items[i];
        ql_batch_job *job = ql_policy_find(policy, row->id);
        if (!job && row->stage <= QL_ROW_RUNNING) {
            QL_TRY(add_job(policy, row->id, &job));
            adopted++;
        }
        if (job)
            job->listed = true;
        if (job && ql_is_live(job))
            note_row(policy, job, row, asked_at, now);
        else if (job && row->stage >= QL_ROW_COMPLETING)
            job->phase = QL_JOB_OVER;
    }
    if (adopted > 0 && policy->awaits_listing)
        ql_policy_say(policy, "took over %zu Slurm job%s from before the resume", adopted,
                      adopted == 1 ? "" : "s");
    return QL_OK;
}

ql_status ql_policy_note_queue(ql_submit_policy *policy, const ql_queue_rows *rows, ql_time asked_at,
                               ql_time now) {
    note_poll(policy, now);
    if (!rows)
        return QL_OK;
    for (size_t i = 0; i < policy->jobs.count; i++)
        policy->jobs.items[i].listed = false;
    QL_TRY(note_rows(policy, rows, asked_at, now));
    policy->awaits_listing = false;
    size_t kept = 0;
    for (size_t i = 0; i < policy->jobs.count; i++) {
        ql_batch_job *job = &policy->jobs.items[i];
        /* One that was never listed may be there under another name, so it is cancelled by its id. */
        if (!job->listed && ql_is_live(job) && job->hosts == 0)
            ql_policy_end(policy, job, job->machines ? QL_JOB_OVER : QL_JOB_UNWANTED,
                          "is no longer listed by squeue, and has done no work", now);
        if (job->listed || job->phase != QL_JOB_OVER || job->hosts > 0)
            policy->jobs.items[kept++] = *job;
    }
    policy->jobs.count = kept;
    return QL_OK;
}

/* ---- Trials ---- */

void ql_policy_note_success(ql_submit_policy *policy, uint64_t id, ql_time duration) {
    policy->durations[policy->duration_count++ % QL_DURATIONS_KEPT] = duration;
    ql_batch_job *job = ql_policy_find(policy, id);
    if (job)
        ql_policy_note_work(policy, job);
}

bool ql_policy_note_cut(ql_submit_policy *policy, uint64_t id, ql_time duration) {
    ql_batch_job *job = ql_policy_find(policy, id);
    if (job)
        job->was_cut = true;
    bool had_whole_job = policy->time_limit > 0 && duration >= policy->time_limit / 4 * 3;
    if (had_whole_job)
        policy->durations[policy->duration_count++ % QL_DURATIONS_KEPT] = policy->time_limit;
    return had_whole_job;
}
