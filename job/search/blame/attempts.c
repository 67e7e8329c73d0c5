#include "search/blame/blame.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <xxhash.h>

void ql_blame_say(const ql_blame *blame, const char *format, ...) {
    char line[700];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (blame->callbacks->say)
        blame->callbacks->say(blame->callbacks->context, line);
}

ql_status ql_blame_list_hosts(ql_blame *blame) {
    while (blame->hosts.count < (size_t)ql_farm_host_count(blame->farm))
        QL_TRY(ql_list_append(&blame->hosts, (ql_host_state){0}));
    return QL_OK;
}

static ql_status list_nodes_up_to(ql_blame *blame, int node) {
    while (blame->nodes.count <= (size_t)node)
        QL_TRY(ql_list_append(&blame->nodes, (ql_node_state){0}));
    return QL_OK;
}

static bool has_other_working_host(const ql_blame *blame) {
    for (int host = 1; (size_t)host < blame->hosts.count; host++)
        if (!blame->hosts.items[host].broken && ql_host_suits(blame, host, 0, ql_last_step(blame)))
            return true;
    return false;
}

void ql_blame_update_host(ql_blame *blame, int host) {
    const ql_host_state *state = &blame->hosts.items[host];
    bool defers = host == 0 && blame->callbacks->root_defers && has_other_working_host(blame);
    ql_farm_rest_host(blame->farm, host, state->broken || state->suspect || state->retires || defers);
}

ql_status ql_blame_update_root(ql_blame *blame) {
    if (!blame->callbacks->root_defers || !blame->job->problem->expensive)
        return QL_OK;
    QL_TRY(ql_blame_list_hosts(blame));
    ql_blame_update_host(blame, 0);
    return QL_OK;
}

/* ---- Sending ---- */

ql_attempts *ql_attempts_of(ql_trials trial) {
    return (ql_attempts *)trial.batch->trials[trial.first].attachment->data;
}

ql_status ql_attempt_prepare(ql_blame *blame, ql_trials trial) {
    ql_trial *state = &trial.batch->trials[trial.first];
    if (state->attachment)
        return QL_OK;
    size_t size = sizeof(ql_attempts) + ql_candidate_bytes(blame->job->problem);
    ql_writer bars = {0};
    if (blame->job->problem->prunes)
        ql_study_put_bars(blame->study, trial, &bars);
    state->attachment = bars.failed ? NULL : ql_blob_new(size + bars.size);
    if (state->attachment && bars.size > 0)
        memcpy(state->attachment->data + size, bars.data, bars.size);
    ql_writer_free(&bars);
    if (!state->attachment)
        return ql_out_of_memory();
    *ql_attempts_of(trial) = (ql_attempts){.earlier_seconds = state->steps.seconds, .losses = state->losses};
    ql_open_trial open = {trial.batch->scored[trial.first].id, blame->last_serial};
    return blame->job->problem->steps ? ql_list_append(&blame->stepping, open) : QL_OK;
}

static void set_step(ql_blame *blame, ql_trials trial, ql_task *task) {
    const ql_job *job = blame->job;
    ql_attempts *attempts = ql_attempts_of(trial);
    const ql_finished_steps *steps = &trial.batch->trials[trial.first].steps;
    attempts->serial = ++blame->last_serial;
    ql_step_order order = {steps->done,
                           steps->done + 1,
                           {steps->stored, attempts->serial, attempts->serial_before,
                            blame->stepping.count > 0 ? blame->stepping.items->serial : 0}};
    ql_task_set_steps(blame, task, attempts + 1, &order);
    size_t nodes = (size_t)ql_farm_ready_nodes(blame->farm);
    if (job->problem->steps && ql_job_goes_singly(job))
        task->rank = ql_step_rank(task->id, ql_job_busy_nodes(job, nodes), nodes);
}

/* It covers all that decides the task's result, and nothing that differs from one root to the next. A resumed
 * run begins a trial's retries again, and would come to the one that has succeeded. */
static uint64_t key_of(const ql_blame *blame, ql_trials trial) {
    const ql_finished_steps *steps = &trial.batch->trials[trial.first].steps;
    const ql_scored *scored = &trial.batch->scored[trial.first];
    uint64_t place[] = {blame->callbacks->edition, scored->id, steps->done, steps->stored};
    return UINT64_C(1) << 63 | XXH3_64bits_withSeed(scored->genome->data, blame->job->problem->genome_size,
                                                    XXH3_64bits(place, sizeof place));
}

ql_status ql_attempt_send(ql_blame *blame, ql_trials trial) {
    ql_attempts *attempts = ql_attempts_of(trial);
    ql_task task = ql_candidate_task(blame->job->problem, &trial.batch->recipes[trial.first],
                                     trial.batch->scored[trial.first].genome, attempts->retry, attempts + 1);
    task.size = trial.batch->trials[trial.first].attachment->size - sizeof *attempts; /* with its bars */
    /* Should it take another host down, the run outlives any but the root. */
    task.avoided = attempts->losses > 0 ? ql_choose_host(0) : attempts->avoided;
    task.preferred = attempts->preferred;
    if (blame->job->problem->steps || blame->job->problem->gpus > 0)
        set_step(blame, trial, &task);
    if (ql_farm_host_holds(blame->farm, ql_chosen_host(attempts->only), task.needs))
        task.only = attempts->only;
    if (ql_cluster_linger(blame->cluster) > 0)
        task.key = key_of(blame, trial);
    attempts->preferred = attempts->avoided = attempts->only = (ql_host_choice){0};
    attempts->next_at_most = 0;
    blame->queued++;
    return ql_farm_submit(blame->farm, &task);
}

static void set_idle(ql_blame *blame, ql_node_state *node) {
    *(node->earlier ? &blame->nodes.items[node->earlier - 1].later : &blame->first_busy) = node->later;
    *(node->later ? &blame->nodes.items[node->later - 1].earlier : &blame->last_busy) = node->earlier;
    node->busy = false;
    blame->busy_nodes--;
}

static void set_busy(ql_blame *blame, ql_node_state *node, const ql_task_result *start) {
    int last = blame->last_busy;
    *node = (ql_node_state){start->id, true, start->host, blame->round, blame->now, node->told, last, 0};
    *(last ? &blame->nodes.items[last - 1].later : &blame->first_busy) = blame->last_busy = 1 + start->node;
    blame->busy_nodes++;
    blame->last_start = blame->now;
}

ql_status ql_attempt_track(ql_blame *blame, const ql_task_result *event) {
    if (event->node < 0)
        return QL_OK;
    QL_TRY((size_t)event->host < blame->hosts.count ? QL_OK : ql_blame_list_hosts(blame));
    QL_TRY(list_nodes_up_to(blame, event->node));
    ql_node_state *node = &blame->nodes.items[event->node];
    if (node->busy && (event->event == QL_TASK_STARTED || node->id == event->id))
        set_idle(blame, node);
    if (event->event == QL_TASK_STARTED)
        set_busy(blame, node, event);
    return QL_OK;
}

/* ---- Ending ---- */

ql_status ql_attempt_void(ql_blame *blame, ql_trials trial) {
    blame->changed = true;
    trial.batch->scored[trial.first].failed = false;
    /* If the root dies while a suspect only waits, it has been dying for other reasons. So until the suspect
     * starts, the journal has it as innocent. */
    uint32_t losses = ql_attempts_of(trial)->losses;
    trial.batch->trials[trial.first].losses = losses < QL_LOSSES_OF_A_SUSPECT ? losses : 0;
    return ql_study_void(blame->study, trial);
}

/* The rate starts as if one of two had failed, and then follows about the last 64. */
void ql_blame_weigh(ql_blame *blame, bool failed) {
    enum { MEMORY = 64 };
    if (blame->weighed++ == 0)
        blame->failure_rate = 0.5;
    double weight = blame->weighed + 2 < MEMORY ? (double)blame->weighed + 2 : MEMORY;
    blame->failure_rate += (failed - blame->failure_rate) / weight;
}

static ql_status tell(ql_blame *blame, ql_trials trial, const ql_outcome *outcome) {
    blame->told++;
    for (size_t i = 0; i < blame->stepping.count; i++) {
        if (blame->stepping.items[i].id == trial.batch->scored[trial.first].id) {
            ql_list_remove(&blame->stepping, i, 1);
            break;
        }
    }
    blame->is_quick = outcome->trace->seconds < 1e-3;
    QL_TRY(list_nodes_up_to(blame, outcome->node));
    if (trial.batch->scored[trial.first].id >= QL_RETRY_IDS)
        blame->accounts->repeats++;
    else
        blame->nodes.items[outcome->node].told++;
    blame->changed = true;
    return ql_study_tell(blame->study, trial, outcome);
}

ql_status ql_attempt_succeed(ql_blame *blame, ql_trials trial, const ql_outcome *outcome) {
    ql_blame_weigh(blame, false);
    blame->longest_seconds = fmax(blame->longest_seconds, outcome->trace->seconds);
    ql_trace trace = *outcome->trace;
    trace.seconds += ql_attempts_of(trial)->earlier_seconds;
    return tell(blame, trial, &(ql_outcome){outcome->effort, &trace, outcome->node});
}

/* A program that declines its candidates works, and may yet find one that it likes. So may one that crashes,
 * but that is worth waiting for only while it costs little. */
static void weigh_failure(ql_blame *blame, const ql_trace *trace) {
    enum { IF_IT_DECLINES = 1000, IF_IT_CRASHES = 100, LITTLE_SECONDS = 60 };
    uint64_t *bearable = &blame->accounts->failures_to_bear;
    blame->failed_seconds += trace->seconds;
    if (strcmp(trace->status, QL_TRACE_DECLINED) == 0)
        *bearable = IF_IT_DECLINES;
    else if (*bearable != IF_IT_DECLINES && strcmp(trace->status, QL_TRACE_BROKEN) != 0)
        *bearable = blame->failed_seconds < LITTLE_SECONDS ? IF_IT_CRASHES : 0;
}

/* Each new cause is shown at once, up to a point, and otherwise one failure in a while. */
static void show_failure(ql_blame *blame, uint64_t id, const char *machine, const char *cause, bool *shown) {
    enum { SHOWN_AT_ONCE = 10 };
    if (blame->now < blame->next_showing && (*shown || blame->failures_shown >= SHOWN_AT_ONCE))
        return;
    *shown = true;
    blame->failures_shown++;
    blame->next_showing = blame->now + 30 * QL_SECOND;
    ql_blame_say(blame, "evaluation %" PRIu64 " failed on %s: %.400s", id, machine, cause);
}

ql_status ql_attempt_fail(ql_blame *blame, ql_trials trial, int node, int host, ql_trace trace, bool *shown) {
    const ql_problem *problem = blame->job->problem;
    ql_attempts *attempts = ql_attempts_of(trial);
    trace.seconds += attempts->earlier_seconds;
    if (attempts->retry < ql_step_retries(blame, ql_step_of(trial))) {
        *attempts = (ql_attempts){
            .earlier_seconds = trace.seconds, .retry = attempts->retry + 1, .avoided = ql_choose_host(host)};
        return ql_attempt_void(blame, trial);
    }
    ql_scored *scored = &trial.batch->scored[trial.first];
    scored->failed = true;
    memset(ql_batch_values(trial.batch, problem, trial.first), 0, problem->value_count * sizeof(double));
    ql_host_title machine = ql_cluster_host_title(blame->cluster, host);
    show_failure(blame, scored->id, machine.text, trace.cause, shown);
    weigh_failure(blame, &trace);

    ql_writer log = {0};
    ql_put_format(&log, "machine: %s\n", machine.text);
    ql_put_raw(&log, trace.log.at, ql_reader_left(&trace.log));
    trace.log = ql_reader_of(log.data, log.size);
    trace.status = ql_trace_stored_status(&trace);
    ql_status status = ql_writer_status(&log);
    if (status == QL_OK)
        status = tell(blame, trial, &(ql_outcome){{1, 0, 1, 0}, &trace, node});
    ql_writer_free(&log);
    return status;
}
