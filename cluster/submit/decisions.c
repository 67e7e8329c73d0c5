/* How many jobs to submit, which hosts are to start no more trials, and which jobs to cancel. */
#include "submit/policy.h"

#include <quadlink/internal/units.h>

/* squeue counts whole seconds, and the search surveys its hosts only now and then. */
#define MARGIN QL_SECOND
#define WAIT_FOR_OTHER_MACHINES (30 * QL_SECOND)
#define WAIT_FOR_FIRST_HOST (600 * QL_SECOND)

static ql_batch_job *end_of_jobs(const ql_submit_policy *policy) {
    return policy->jobs.count ? policy->jobs.items + policy->jobs.count : policy->jobs.items;
}

/* ---- Time ---- */

static int by_length(const void *a, const void *b) {
    ql_time first = *(const ql_time *)a, second = *(const ql_time *)b;
    return (first > second) - (first < second);
}

/* Enough for 19 in 20 of the latest trials that would fit in a job at all. A few long ones must not make
 * every job useless from its start, so past three quarters of a job it is enough for half of them. */
ql_time ql_policy_time_needed(const ql_submit_policy *policy) {
    ql_time limit = policy->time_limit ? policy->time_limit : QL_FOREVER, fitting[QL_DURATIONS_KEPT];
    size_t count = 0;
    for (size_t i = 0; i < policy->duration_count && i < QL_DURATIONS_KEPT; i++) {
        fitting[count] = policy->durations[i] + policy->durations[i] / 20 + MARGIN;
        count += fitting[count] <= limit;
    }
    if (count == 0)
        return policy->duration_count > 0 ? QL_FOREVER : MARGIN;
    qsort(fitting, count, sizeof *fitting, by_length);
    ql_time most = fitting[count * 19 / 20], half = fitting[count / 2], cap = limit / 4 * 3;
    return most <= cap ? most : half > cap ? half : cap;
}

static bool has_time(const ql_batch_job *job, ql_time needed, ql_time now) {
    return job->ends_at == QL_FOREVER || job->ends_at - now >= needed;
}

static void note_whether_any_fits(ql_submit_policy *policy, ql_time needed) {
    if (needed == QL_FOREVER && !policy->none_fits)
        ql_policy_say(policy,
                      "no trial so far would fit in a Slurm job's time limit of %s, so no more jobs are "
                      "submitted until one does; give sbatch a longer --time",
                      ql_figure_duration((double)policy->time_limit / QL_SECOND).text);
    policy->none_fits = needed == QL_FOREVER;
}

/* ---- The survey ---- */

/* Some hosts, and the trials that they are running. */
typedef struct {
    size_t slots, busy;
} capacity;

static bool suffices(capacity hosts, const ql_survey *survey) {
    return hosts.slots >= survey->width ||
           (hosts.slots >= hosts.busy && hosts.slots - hosts.busy >= survey->unstarted) ||
           survey->unstarted == 0;
}

/* Gives the hosts that belong to no known job. */
static capacity take_survey(ql_submit_policy *policy, const ql_survey *survey, ql_time now) {
    capacity others = {0};
    int change = 0;
    for (ql_batch_job *job = policy->jobs.items; job != end_of_jobs(policy); job++) {
        change -= job->hosts;
        job->hosts = job->slots = job->busy = 0;
    }
    for (size_t i = 0; i < survey->host_count; i++) {
        const ql_surveyed_host *host = &survey->hosts[i];
        ql_batch_job *job = ql_policy_find(policy, host->job);
        if (job) {
            change++;
            job->hosts++;
            job->slots += host->slots;
            job->busy += host->busy;
            job->was_busy |= host->busy > 0;
        } else if (host->slots > 0) {
            others.slots += (size_t)host->slots;
            others.busy += (size_t)host->busy;
        }
    }
    if (change != 0)
        ql_policy_poll_soon(policy, now);
    return others;
}

static void note_arrival(ql_submit_policy *policy, ql_batch_job *job, ql_time now) {
    job->joined_at = now;
    if (job->submitted_at)
        policy->queue_wait = now - job->submitted_at;
    if (!job->started_at && policy->time_limit > 0 && policy->time_limit < QL_FOREVER)
        job->ends_at = now + policy->time_limit; /* until squeue tells */
    job->phase = QL_JOB_RUNNING;
    ql_policy_poll_soon(policy, now);
}

static void follow_job(ql_submit_policy *policy, ql_batch_job *job, const ql_survey *survey, ql_time now) {
    if (job->hosts == 0) {
        if (job->started_at && !job->joined_at && now - job->started_at > WAIT_FOR_FIRST_HOST)
            ql_policy_end(policy, job, QL_JOB_UNWANTED, "ran for ten minutes without joining the run", now);
        return;
    }
    if (!job->joined_at)
        note_arrival(policy, job, now);
    if (!survey->is_timed)
        ql_policy_note_work(policy, job);
    if (!job->is_whole &&
        ((job->machines && job->hosts >= job->machines) || now - job->joined_at > WAIT_FOR_OTHER_MACHINES)) {
        job->is_whole = true;
        policy->offer = job->slots > 0 && (job->submitted_at || !policy->offer) ? job->slots : policy->offer;
    }
    bool is_useless = job->is_whole && job->slots == 0 && !survey->in_outage;
    job->useless_since = !is_useless ? 0 : job->useless_since ? job->useless_since : now;
    if (is_useless && now - job->useless_since > 3 * ql_policy_pace(policy, job->useless_since))
        ql_policy_end(policy, job, QL_JOB_UNWANTED,
                      "could run no trial: its machines are too small, or the program does not work there",
                      now);
}

/* ---- Running jobs ---- */

typedef struct {
    const ql_survey *survey;
    ql_time now, needed;
    ql_time notice; /* a job with less time than this left is due to be replaced */
} situation;

/* What a job adds that the run can count on. */
static capacity lasting(const ql_batch_job *job, const situation *state) {
    bool counts = ql_is_live(job) && job->slots > 0 && has_time(job, state->notice, state->now);
    return counts ? (capacity){(size_t)job->slots, (size_t)job->busy} : (capacity){0};
}

/* A trial may have been sent to the job just before it began to rest, so it is never cancelled at once. One
 * that has time left is kept a little longer, in case the search wants it again. */
static void set_resting(ql_submit_policy *policy, ql_batch_job *job, bool rests, const situation *state) {
    ql_time now = state->now, grace = has_time(job, state->needed, now) ? ql_policy_pace(policy, now) : 0;
    job->resting_since = !rests ? 0 : job->resting_since ? job->resting_since : now;
    if (rests && job->busy == 0 && now - job->resting_since > grace)
        ql_policy_end(policy, job, QL_JOB_UNWANTED, NULL, now);
}

/* Rests the jobs that are out of time, and those that the others make needless: first the idle, and the
 * oldest. Gives what is left. */
static capacity choose_resting(ql_submit_policy *policy, capacity kept, const situation *state) {
    int serving = 0;
    for (ql_batch_job *job = policy->jobs.items; job != end_of_jobs(policy); job++) {
        kept.slots += lasting(job, state).slots;
        kept.busy += lasting(job, state).busy;
        serving += lasting(job, state).slots > 0;
    }
    for (int is_busy = 0; is_busy < 2; is_busy++) {
        for (ql_batch_job *job = policy->jobs.items; job != end_of_jobs(policy); job++) {
            if (!ql_is_live(job) || job->hosts == 0 || (job->busy > 0) != is_busy)
                continue;
            capacity own = lasting(job, state), rest = {kept.slots - own.slots, kept.busy - own.busy};
            bool in_time = has_time(job, state->needed, state->now);
            bool rests = !in_time || suffices(rest, state->survey) || (own.slots && serving > policy->limit);
            job->had_time |= in_time;
            if (rests) {
                kept = rest;
                serving -= own.slots > 0;
            }
            set_resting(policy, job, rests, state);
        }
    }
    return kept;
}

/* ---- Jobs that are still to come ---- */

/* The slots that a job is expected to add. One that is here and of no use, or has gone without working,
 * keeps its place until it is judged, so that a fault does not draw in more jobs. */
static size_t awaited_from(const ql_submit_policy *policy, const ql_batch_job *job, const situation *state) {
    int offer = policy->offer > 0 ? policy->offer : 1;
    if (!ql_is_live(job) || (job->hosts == 0 && job->has_worked) ||
        (job->hosts > 0 && (job->resting_since || !has_time(job, state->notice, state->now))))
        return 0;
    return job->slots < offer && (!job->is_whole || job->slots == 0) ? (size_t)(offer - job->slots) : 0;
}

static void choose_submissions(ql_submit_policy *policy, capacity hosts, const situation *state) {
    size_t offer = policy->offer > 0 ? (size_t)policy->offer : 1;
    int held = policy->is_submitting, unproven = policy->is_submitting;
    hosts.slots += policy->is_submitting ? offer : 0;
    for (ql_batch_job *job = policy->jobs.items; job != end_of_jobs(policy); job++) {
        hosts.slots += awaited_from(policy, job, state);
        held += ql_is_live(job);
        unproven += ql_is_live(job) && (!job->is_whole || (job->slots == 0 && !job->has_worked));
    }
    for (size_t i = policy->jobs.count; i-- > 0;) {
        ql_batch_job *job = &policy->jobs.items[i];
        if (job->phase == QL_JOB_QUEUED &&
            (policy->none_fits || held > policy->limit ||
             suffices((capacity){hosts.slots - offer, hosts.busy}, state->survey))) {
            job->phase = QL_JOB_UNWANTED;
            hosts.slots -= offer;
            held--;
        }
    }
    for (ql_batch_job *job = policy->jobs.items; job != end_of_jobs(policy); job++)
        held += job->phase == QL_JOB_UNWANTED;
    int room = policy->limit - held;
    /* While the jobs' size or their health is in doubt, one goes ahead of the rest. */
    if (policy->offer == 0 || policy->failures > 0)
        room = room > 0 && unproven == 0;
    if (policy->stopped || policy->none_fits || policy->awaits_listing || state->now < policy->submit_from)
        room = 0;
    for (policy->to_submit = 0; policy->to_submit < room && !suffices(hosts, state->survey);
         hosts.slots += offer)
        policy->to_submit++;
}

/* ---- All of it ---- */

static ql_jobs_outlook answer(const ql_submit_policy *policy, const ql_survey *survey, ql_time now) {
    bool has_host = false, has_job = policy->is_submitting || policy->to_submit > 0 || policy->awaits_listing;
    for (size_t i = 0; i < survey->host_count; i++) {
        ql_surveyed_host *host = &survey->hosts[i];
        const ql_batch_job *job = ql_policy_find(policy, host->job);
        host->at_limit = job && (!ql_is_live(job) || job->ends_at - now <= MARGIN);
        host->rests = job && (host->at_limit || job->resting_since);
        has_host |= job != NULL;
    }
    for (ql_batch_job *job = policy->jobs.items; job != end_of_jobs(policy); job++)
        has_job |= ql_is_live(job);
    if (has_host || has_job)
        return has_host ? QL_JOBS_SERVE : QL_JOBS_AWAITED;
    return (policy->stopped && !policy->farewell[0]) || policy->none_fits ? QL_JOBS_GIVEN_UP : QL_JOBS_SERVE;
}

ql_jobs_outlook ql_policy_decide(ql_submit_policy *policy, const ql_survey *survey, ql_time now) {
    capacity others = take_survey(policy, survey, now);
    for (ql_batch_job *job = policy->jobs.items; job != end_of_jobs(policy); job++)
        if (ql_is_live(job))
            follow_job(policy, job, survey, now);
    situation state = {.survey = survey, .now = now, .needed = ql_policy_time_needed(policy)};
    note_whether_any_fits(policy, state.needed);
    /* A replacement is asked for as early as the queue is long, but a job serves half its time first. */
    ql_time half = policy->time_limit > state.needed ? (policy->time_limit - state.needed) / 2 : 0;
    state.notice = state.needed + (policy->queue_wait < half ? policy->queue_wait : half);
    choose_submissions(policy, choose_resting(policy, others, &state), &state);
    return answer(policy, survey, now);
}
