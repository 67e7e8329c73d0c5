/* The search's side of --submit: what it could use, which hosts rest because their Slurm job is ending, and
 * the trials that a time limit cuts off. Such an attempt is void, whatever it looked like. */
#include "search/blame/blame.h"

enum { CUTS_BEFORE_STAYING_HOME = 2 };

/* ---- What the search could use ---- */

/* One long trial can hold up all the others for hours, and then the rest of the jobs are of no use. */
static bool is_held_up(ql_blame *blame) {
    ql_allocations *jobs = &blame->allocations;
    double quiet_seconds = (double)(blame->now - blame->last_start) / QL_SECOND;
    if (blame->queued > 0 || blame->running == 0 || quiet_seconds < 300 || blame->longest_seconds == 0 ||
        quiet_seconds < 2 * blame->longest_seconds)
        return jobs->is_held_up = false;
    /* Trials that go singly are not proposed while every node is taken, so then an empty queue says nothing.
     */
    size_t nodes = ql_job_busy_nodes(blame->job, (size_t)ql_farm_ready_nodes(blame->farm));
    return jobs->is_held_up |= !ql_job_goes_singly(blame->job) || ql_study_look(blame->study).out < nodes;
}

static size_t count_unstarted(ql_blame *blame) {
    const ql_job *job = blame->job;
    ql_search_progress progress = ql_study_progress(blame->study);
    uint64_t budget = job->stop.evaluations >= 0 ? (uint64_t)job->stop.evaluations : UINT64_MAX;
    if (ql_job_ends_by_itself(job) && job->method->point_count < budget)
        budget = job->method->point_count;
    size_t left = budget > progress.evaluations ? budget - progress.evaluations : 0;
    if (!job->problem->expensive)
        return left;
    bool is_last = !ql_job_goes_singly(job) && job->stop.generations >= 0 &&
                   progress.generation + 1 >= job->stop.generations;
    size_t out = ql_study_look(blame->study).out;
    left = is_last || left < out || is_held_up(blame) ? out : left;
    /* A running trial may have further steps to start. */
    if (job->problem->steps)
        return left;
    return left > blame->running ? left - blame->running : 0;
}

/* ---- What the hosts offer ---- */

static uint64_t steps_that_suit(const ql_blame *blame, int host) {
    uint64_t steps = 0;
    for (uint32_t step = 0; step <= ql_last_step(blame); step++)
        steps |= (uint64_t)ql_host_suits(blame, host, step, step) << step;
    return steps;
}

/* As many trials as it holds of the widest step that it can run. */
static int count_slots(const ql_blame *blame, int host, uint64_t steps) {
    int slots = steps && !blame->hosts.items[host].broken ? ql_farm_host_nodes(blame->farm, host) : 0;
    if (!ql_blame_sizes_tasks(blame))
        return slots;
    ql_needs offer = ql_cluster_host_offer(blame->cluster, host);
    for (uint32_t step = 0; step <= ql_last_step(blame); step++) {
        ql_needs needs = steps >> step & 1 ? ql_needs_of(blame, step, step) : (ql_needs){0};
        slots = needs.cores > 0 && offer.cores / needs.cores < slots ? offer.cores / needs.cores : slots;
        slots = needs.gpus > 0 && offer.gpus / needs.gpus < slots ? offer.gpus / needs.gpus : slots;
    }
    return slots;
}

/* Hosts are of no use if some step can run on none of them. The run's own count only if they could do without
 * the jobs. */
static ql_status list_hosts(ql_blame *blame) {
    ql_allocations *jobs = &blame->allocations;
    uint64_t all = ql_steps_up_to(ql_last_step(blame)), by_any = 0, by_own = 0;
    jobs->surveyed.count = jobs->numbers.count = 0;
    QL_TRY(ql_blame_list_hosts(blame));
    for (int host = 0; (size_t)host < blame->hosts.count; host++) {
        if (!ql_farm_has_host(blame->farm, host))
            continue;
        const ql_host_state *state = &blame->hosts.items[host];
        uint64_t steps = steps_that_suit(blame, host), job = ql_cluster_host_job(blame->cluster, host);
        by_any |= steps;
        by_own |= job ? 0 : steps;
        int busy = (int)state->running + (state->running == 0 && (state->control || state->suspect));
        QL_TRY(ql_list_append(&jobs->numbers, host));
        QL_TRY(ql_list_append(
            &jobs->surveyed,
            (ql_surveyed_host){.job = job, .slots = count_slots(blame, host, steps), .busy = busy}));
    }
    for (size_t i = 0; i < jobs->surveyed.count; i++)
        if ((jobs->surveyed.items[i].job ? by_any : by_own) != all)
            jobs->surveyed.items[i].slots = 0;
    return QL_OK;
}

static void obey(ql_blame *blame) {
    const ql_allocations *jobs = &blame->allocations;
    for (size_t i = 0; blame->job->problem->expensive && i < jobs->surveyed.count; i++) {
        const ql_surveyed_host *answer = &jobs->surveyed.items[i];
        ql_host_state *state = &blame->hosts.items[jobs->numbers.items[i]];
        state->slurm_job = answer->job;
        state->at_limit = answer->at_limit;
        if (state->retires != answer->rests) {
            state->retires = answer->rests;
            ql_blame_update_host(blame, jobs->numbers.items[i]);
        }
    }
}

ql_status ql_allocations_tend(ql_blame *blame, bool stopping) {
    const ql_search_callbacks *callbacks = blame->callbacks;
    ql_allocations *jobs = &blame->allocations;
    if (!callbacks->submitter || blame->round == 0)
        return QL_OK;
    QL_TRY(list_hosts(blame));
    size_t width = ql_job_width(blame->job, ql_study_look(blame->study).node_count);
    ql_survey survey = {.width =
                            blame->crowd.limit && blame->crowd.limit < width ? blame->crowd.limit : width,
                        .unstarted = stopping ? 0 : count_unstarted(blame),
                        .is_timed = blame->job->problem->expensive,
                        .in_outage = blame->in_outage,
                        .hosts = jobs->surveyed.items,
                        .host_count = jobs->surveyed.count};
    ql_writer news = {0};
    ql_jobs_outlook outlook = ql_submitter_tend(callbacks->submitter, &survey, &news);
    for (size_t at = 0; !news.failed && at < news.size; at += strlen((const char *)news.data + at) + 1)
        callbacks->say(callbacks->context, (const char *)news.data + at);
    ql_writer_free(&news);
    obey(blame);
    /* A program that does not work where the run was started may well work in the jobs. */
    if (outlook == QL_JOBS_AWAITED && blame->in_outage)
        blame->outage_began = blame->now;
    char host[160];
    if (outlook != QL_JOBS_GIVEN_UP || callbacks->awaits_joiners ||
        !ql_describe_missing_host(blame, host, sizeof host))
        return QL_OK;
    return ql_fail(QL_FAILED,
                   "the run needs %s, and Slurm's jobs bring none; mend --submit, and resume the run", host);
}

/* ---- Trials ---- */

static ql_time duration_of(const ql_blame *blame, const ql_task_result *event) {
    return blame->now - blame->nodes.items[event->node].since;
}

void ql_allocations_note_success(const ql_blame *blame, const ql_task_result *event) {
    if (blame->callbacks->submitter)
        ql_submitter_note_success(blame->callbacks->submitter, blame->hosts.items[event->host].slurm_job,
                                  duration_of(blame, event));
}

bool ql_allocations_note_cut(const ql_blame *blame, ql_trials trial, const ql_task_result *event) {
    if (event->node < 0 || !blame->hosts.items[event->host].at_limit)
        return false;
    bool had_whole_job = ql_submitter_note_cut(
        blame->callbacks->submitter, blame->hosts.items[event->host].slurm_job, duration_of(blame, event));
    ql_attempts_of(trial)->cuts += had_whole_job ? CUTS_BEFORE_STAYING_HOME : 1;
    return true;
}

int ql_allocations_lasting_host(const ql_blame *blame, ql_trials trial) {
    uint32_t step = ql_step_of(trial);
    if (ql_attempts_of(trial)->cuts < CUTS_BEFORE_STAYING_HOME)
        return -1;
    int best = -1;
    for (int host = 0; (size_t)host < blame->hosts.count; host++) {
        const ql_host_state *state = &blame->hosts.items[host];
        if (ql_host_suits(blame, host, step, step) && !state->broken && !state->suspect &&
            !ql_cluster_host_job(blame->cluster, host) &&
            (best < 0 || state->running < blame->hosts.items[best].running))
            best = host;
    }
    return best;
}
