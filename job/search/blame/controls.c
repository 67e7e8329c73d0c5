/* A control is a candidate that has succeeded, run again on a host where others have failed. If it fails too,
 * the host is broken: it rests, and is probed with further controls until one succeeds. */
#include "search/blame/blame.h"

#include <quadlink/internal/units.h>

#include <math.h>
#include <stdio.h>

#define FIRST_REST_NS (250 * QL_MILLISECOND)
#define LONGEST_REST_NS (300 * QL_SECOND)

/* ---- What the program does on a host ---- */

static void set_broken(ql_blame *blame, int host, bool broken) {
    ql_host_state *state = &blame->hosts.items[host];
    blame->broken_hosts += (size_t)broken - state->broken;
    state->broken = broken;
    ql_blame_update_host(blame, host);
}

void ql_controls_note_success(ql_blame *blame, int host, uint64_t round, uint64_t steps) {
    ql_host_state *state = &blame->hosts.items[host];
    /* An attempt that began before the fault may have got all that it needed by then. */
    if (round <= state->void_until)
        return;
    ql_failures_prove(blame, host, round, steps);
    state->worked |= steps;
    if (state->announced && !(steps >> state->faulty_step & 1))
        return;
    if (state->announced)
        ql_blame_say(blame, "the program works again on %s",
                     ql_cluster_host_title(blame->cluster, host).text);
    blame->recoveries += state->announced;
    if (state->broken)
        set_broken(blame, host, false);
    state->announced = blame->in_outage = false;
    state->rest_ns = 0;
}

ql_status ql_controls_note_fault(ql_blame *blame, int host, uint32_t step, const ql_trace *trace) {
    ql_host_state *state = &blame->hosts.items[host];
    ql_host_title title = ql_cluster_host_title(blame->cluster, host);
    snprintf(blame->last_fault, sizeof blame->last_fault, "%s: %.260s", title.text, trace->cause);
    snprintf(state->fault, sizeof state->fault, "%s", trace->cause);
    if (!state->announced)
        ql_blame_say(blame, "the program does not work on %s; that host rests, and its failures do not count",
                     blame->last_fault);
    state->faulty_step = state->announced && state->faulty_step > step ? state->faulty_step : step;
    state->announced = true;
    state->void_until = blame->round - 1;
    if (!state->broken || state->probe_due <= blame->now) {
        ql_time longer = state->rest_ns ? state->rest_ns + state->rest_ns / 2 : FIRST_REST_NS;
        state->rest_ns = longer < LONGEST_REST_NS ? longer : LONGEST_REST_NS;
        state->probe_due = blame->now + state->rest_ns;
    }
    set_broken(blame, host, true);
    QL_TRY(ql_failures_void(blame, host, trace));
    state->worked = 0;
    return QL_OK;
}

/* ---- Controls ---- */

/* It has an id of its own, so that a program which names its files by the id spoils none. The id ends in the
 * same six digits as that of the candidate. */
static ql_status send_try(ql_blame *blame, int host, const ql_scored *candidate, uint32_t retry,
                          uint32_t last_step) {
    enum { SPAN = 1000000 };
    const ql_problem *problem = blame->job->problem;
    ql_host_state *state = &blame->hosts.items[host];
    uint64_t serial = blame->accounts->earlier_evaluations + blame->accounts->controls++;
    ql_recipe recipe = {.id = QL_CONTROL_IDS + serial % SPAN * SPAN + candidate->id % SPAN,
                        .parent_count = 1,
                        .parents = {candidate->id}};
    if (!(state->control = ql_blob_new(ql_candidate_bytes(problem))))
        return ql_out_of_memory();
    ql_task task = ql_candidate_task(problem, &recipe, candidate->genome, retry, state->control->data);
    ql_task_set_steps(blame, &task, state->control->data, &(ql_step_order){.end = last_step + 1});
    state->control_step = last_step;
    task.only = ql_choose_host(host);
    return ql_farm_submit(blame->farm, &task);
}

static ql_status send_control(ql_blame *blame, int host, const ql_scored *candidate, uint32_t last_step) {
    blame->hosts.items[host].control_is_recheck = false;
    return send_try(blame, host, candidate, 0, last_step);
}

static uint32_t most_retries(const ql_blame *blame, uint32_t last_step) {
    uint32_t most = 0;
    for (uint32_t step = 0; step <= last_step; step++)
        most = ql_step_retries(blame, step) > most ? ql_step_retries(blame, step) : most;
    return most;
}

/* Until something succeeds, an outage looks like a problem with few valid candidates. */
const ql_early_failure *ql_controls_early_failure(const ql_blame *blame) {
    ql_study_facts facts = ql_study_look(blame->study);
    if (!facts.known_good || blame->has_begun_again || !blame->callbacks->begin_again)
        return NULL;
    for (size_t i = blame->early_failures_checked; i < facts.early_failure_count; i++) {
        uint64_t digest = facts.early_failures[i].cause_digest;
        if (digest != ql_cause_digest(QL_CANCELLED_CAUSE) && digest != ql_cause_digest(QL_HOST_KILLER_CAUSE))
            return &facts.early_failures[i];
    }
    return NULL;
}

static void judge_start(ql_blame *blame, bool failed, const ql_trace *trace) {
    const ql_early_failure *early = ql_controls_early_failure(blame);
    if (!failed || !ql_failures_note_leftover(blame, trace))
        blame->began_in_outage |= !failed || ql_cause_digest(trace->cause) != early->cause_digest;
    blame->early_failures_checked = (size_t)(early - ql_study_look(blame->study).early_failures) + 1;
}

static ql_status read_control(ql_blame *blame, const ql_task_result *event, uint64_t round, uint32_t retry) {
    const ql_problem *problem = blame->job->problem;
    ql_reader in = ql_reader_of(event->output, event->size);
    uint32_t step = blame->hosts.items[event->host].control_step;
    ql_get_raw(&in, problem->steps ? sizeof(ql_step_report) : 0);
    bool failed = ql_get_u8(&in) & QL_FITNESS_FAILED;
    ql_get_raw(&in, problem->value_count * sizeof(double));
    if (ql_rewrites_genomes(blame->job->method))
        ql_get_raw(&in, sizeof(uint32_t) + problem->genome_size);
    ql_trace trace;
    ql_trace_get(&in, &trace);
    QL_TRY(ql_reader_status(&in, "a control's result"));
    if (blame->hosts.items[event->host].control_is_recheck) {
        judge_start(blame, failed, &trace);
        return QL_OK;
    }
    failed = failed && !ql_failures_note_leftover(blame, &trace);
    /* It may have needed its retries the first time too. */
    if (failed && retry < most_retries(blame, step) && ql_farm_has_host(blame->farm, event->host))
        return send_try(blame, event->host, ql_study_look(blame->study).known_good, retry + 1, step);
    if (failed)
        return atomic_load(&blame->job->interrupted)
                   ? QL_OK
                   : ql_controls_note_fault(blame, event->host, step, &trace);
    blame->wasted += !blame->hosts.items[event->host].broken;
    ql_controls_note_success(blame, event->host, round, ql_steps_up_to(step));
    return QL_OK;
}

ql_status ql_controls_hear(ql_blame *blame, const ql_task_result *event) {
    if (event->event == QL_TASK_PROGRESS)
        return QL_OK;
    QL_TRY(ql_attempt_track(blame, event));
    for (ql_host_state *state = blame->hosts.items; state < blame->hosts.items + blame->hosts.count;
         state++) {
        if (!state->control || ((const ql_candidate_head *)state->control->data)->id != event->id)
            continue;
        if (event->event == QL_TASK_STARTED)
            state->control_round = blame->round;
        if (event->event == QL_TASK_STARTED || event->event == QL_TASK_RETURNED)
            return QL_OK;
        uint32_t retry = ((const ql_candidate_head *)state->control->data)->retry;
        ql_blob_release(state->control);
        state->control = NULL;
        return event->event == QL_TASK_FINISHED ? read_control(blame, event, state->control_round, retry)
                                                : QL_OK;
    }
    return QL_OK;
}

ql_status ql_controls_cancel(ql_blame *blame, uint64_t id, bool *was_running) {
    *was_running = false;
    for (size_t node = 0; node < blame->nodes.count; node++)
        *was_running |= blame->nodes.items[node].busy && blame->nodes.items[node].id == id;
    return *was_running ? ql_farm_cancel(blame->farm, id) : QL_OK;
}

/* ---- When to send one ---- */

/* So many failures in a row come about by chance less than once in a hundred times, or once in ten thousand
 * where such checks have been costing too much. */
static size_t unlikely_streak(const ql_blame *blame) {
    enum { LONGEST = 100, SHORT_RUN = 100 };
    double rate = blame->weighed ? blame->failure_rate : 0.5;
    double chance =
        blame->told < SHORT_RUN || ql_failures_can_afford(blame, QL_SUSPICIOUS_CHECKS) ? 1e-2 : 1e-4;
    return rate < chance ? 1 : (size_t)fmin(LONGEST, ceil(log(chance) / log(fmin(rate, 0.99))));
}

/* For each host, the newest of its unproven failures, and the newest start among its running trials. */
static void survey(ql_blame *blame) {
    ql_host_state *hosts = blame->hosts.items;
    for (size_t host = 0; host < blame->hosts.count; host++)
        hosts[host].newest_failure = hosts[host].newest_start = 0;
    for (const ql_held_failure *each = blame->held.items; each < blame->held.items + blame->held.count;
         each++)
        if (!each->proven && each->round > hosts[each->host].newest_failure)
            hosts[each->host].newest_failure = each->round;
    for (const ql_node_state *node = blame->nodes.items; node < blame->nodes.items + blame->nodes.count;
         node++)
        if (node->busy && node->round > hosts[node->host].newest_start)
            hosts[node->host].newest_start = node->round;
}

/* Controls that check a host, and do not probe a broken one. */
static size_t count_checks(const ql_blame *blame) {
    size_t count = 0;
    for (size_t host = 0; host < blame->hosts.count; host++)
        count += blame->hosts.items[host].control && !blame->hosts.items[host].broken;
    return count;
}

static uint32_t last_unproven_step(const ql_blame *blame, int host) {
    uint32_t last = 0;
    for (const ql_held_failure *each = blame->held.items; each < blame->held.items + blame->held.count;
         each++)
        last = each->host == host && !each->proven && each->step > last ? each->step : last;
    return last;
}

/* A control begins at the first step, which a host that ran a later one may be too small for. Its failures
 * are then run again on a host that is not, once one of those works. */
static ql_status seek_proof(ql_blame *blame, int host, const ql_scored *known_good, uint32_t step) {
    if (ql_host_suits(blame, host, 0, step))
        return send_control(blame, host, known_good, step);
    bool may_come = false;
    for (int other = 0; (size_t)other < blame->hosts.count; other++) {
        if (!ql_host_suits(blame, other, 0, step))
            continue;
        if (!blame->hosts.items[other].broken && !blame->hosts.items[other].suspect)
            return ql_failures_move(blame, host, other);
        may_come = true;
    }
    if (!may_come)
        ql_failures_prove(blame, host, UINT64_MAX, QL_ALL_STEPS);
    return QL_OK;
}

/* Mostly the next success proves a failure, at no cost. At the end of a generation there may be none to come.
 * A control for each host would then cost too much, so a few failures of a familiar kind go unproven where
 * the program has worked before, and those of a new kind wait for the test of the first. */
static ql_status check_host(ql_blame *blame, int host, const ql_scored *known_good) {
    const ql_host_state *state = &blame->hosts.items[host];
    uint32_t step = last_unproven_step(blame, host);
    if (blame->cannot_repeat) {
        ql_failures_prove(blame, host, UINT64_MAX, QL_ALL_STEPS);
        return QL_OK;
    }
    if (ql_failures_test_is_under_way(blame))
        return QL_OK;
    if (state->unproven >= unlikely_streak(blame))
        return seek_proof(blame, host, known_good, step);
    if (blame->queued > 0 || blame->changed || state->newest_start >= state->newest_failure)
        return QL_OK;
    bool familiar = true, alone = count_checks(blame) == 0,
         wanted = blame->in_outage || !(state->worked >> step & 1);
    for (const ql_held_failure *each = blame->held.items; each < blame->held.items + blame->held.count;
         each++) {
        const ql_failure_kind *kind = &blame->kinds.items[each->kind];
        if (each->host != host || each->proven)
            continue;
        ql_trials trial = ql_study_find(blame->study, each->id);
        /* Others may be waiting for the outcome of a test, whatever its words. */
        wanted |= trial.count > 0 && ql_attempts_of(trial)->tested_kind;
        if (ql_failure_is_familiar(blame, each))
            continue;
        familiar = false;
        wanted |= kind->refuted || (!kind->checker && alone && blame->running == 0);
    }
    if (wanted || (familiar && alone && ql_failures_can_afford(blame, QL_FREE_CHECKS)))
        return seek_proof(blame, host, known_good, step);
    if (familiar)
        ql_failures_prove(blame, host, UINT64_MAX, QL_ALL_STEPS);
    return QL_OK;
}

/* The control itself may have stopped working for good. So in an outage, trials are now and then the probe.
 */
static ql_status probe(ql_blame *blame, int host, const ql_scored *known_good) {
    enum { CONTROLS_IN_A_ROW = 4 };
    bool by_trials = ++blame->hosts.items[host].probes % (CONTROLS_IN_A_ROW + 1) == 0 && blame->in_outage &&
                     blame->queued > 0;
    uint32_t step = blame->hosts.items[host].faulty_step;
    if (known_good && !by_trials && ql_host_suits(blame, host, 0, step))
        return send_control(blame, host, known_good, step);
    set_broken(blame, host, false);
    return QL_OK;
}

/* ---- Outages ---- */

/* A run that has lasted for days should not end for a server's restart, nor a new one sit idle for an hour.
 */
static ql_time patience_of(const ql_blame *blame) {
    const ql_time least = 60 * QL_SECOND, most = 3600 * QL_SECOND;
    ql_time lasted = ql_study_progress(blame->study).elapsed_ns - (blame->now - blame->outage_began);
    ql_time chosen = blame->job->problem->patience_ns;
    return chosen ? chosen : lasted < least ? least : lasted > most ? most : lasted;
}

/* Whether some step has only broken hosts to run on. */
static bool is_stuck(const ql_blame *blame) {
    for (uint32_t step = 0; step <= ql_last_step(blame); step++) {
        bool has_host = false, has_sound_host = false;
        for (int host = 0; (size_t)host < blame->hosts.count; host++) {
            bool suits = ql_host_suits(blame, host, step, step);
            has_host |= suits;
            has_sound_host |= suits && !blame->hosts.items[host].broken;
        }
        if (has_host && !has_sound_host)
            return true;
    }
    return false;
}

static ql_status watch_outage(ql_blame *blame) {
    if (!is_stuck(blame))
        return QL_OK;
    if (!blame->in_outage)
        blame->outage_began = blame->now;
    blame->in_outage = true;
    if (blame->running > 0 || blame->now - blame->outage_began < patience_of(blame))
        return QL_OK;
    return ql_fail(QL_FAILED,
                   "the program has worked on no machine for %s; it last failed on %s. None of these "
                   "failures counts: mend the cause, and resume the run",
                   ql_figure_duration((double)(blame->now - blame->outage_began) / QL_SECOND).text,
                   blame->last_fault);
}

static ql_status recheck_start(ql_blame *blame) {
    int chosen = -1;
    uint32_t last = ql_last_step(blame);
    bool some_host_suits = false;
    for (int host = (int)blame->hosts.count - 1; host >= 0; host--) {
        const ql_host_state *state = &blame->hosts.items[host];
        if (state->control && state->control_is_recheck)
            return QL_OK;
        bool suits = ql_host_suits(blame, host, 0, last);
        some_host_suits |= suits;
        if (suits && !state->control && !state->broken && !state->suspect && (chosen < 0 || state->worked))
            chosen = host;
    }
    if (!some_host_suits)
        blame->early_failures_checked = ql_study_look(blame->study).early_failure_count;
    if (chosen < 0 || !ql_crowd_admits_control(blame))
        return QL_OK;
    blame->hosts.items[chosen].control_is_recheck = true;
    return send_try(blame, chosen, &ql_controls_early_failure(blame)->trial, most_retries(blame, last), last);
}

ql_status ql_controls_tend(ql_blame *blame) {
    const ql_scored *known_good = ql_study_look(blame->study).known_good;
    QL_TRY(ql_controls_early_failure(blame) ? recheck_start(blame) : QL_OK);
    if (blame->queued == 0)
        survey(blame);
    QL_TRY(blame->broken_hosts > 0 ? watch_outage(blame) : QL_OK);
    for (int host = 0; (size_t)host < blame->hosts.count; host++) {
        const ql_host_state *state = &blame->hosts.items[host];
        if (!ql_farm_has_host(blame->farm, host))
            set_broken(blame, host, false);
        else if (state->control || state->suspect_sent || !ql_crowd_admits_control(blame))
            continue;
        else if (state->broken && state->probe_due <= blame->now)
            QL_TRY(probe(blame, host, known_good));
        else if (state->unproven > 0 && known_good)
            QL_TRY(check_host(blame, host, known_good));
    }
    return QL_OK;
}

ql_time ql_controls_due(const ql_blame *blame) {
    ql_time due = QL_FOREVER;
    for (size_t host = 0; blame->broken_hosts > 0 && host < blame->hosts.count; host++) {
        const ql_host_state *state = &blame->hosts.items[host];
        if (state->broken && !state->control && state->probe_due > blame->now && state->probe_due < due)
            due = state->probe_due;
    }
    return due;
}
