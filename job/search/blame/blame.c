#include "search/blame/blame.h"

#include <quadlink/internal/units.h>

#include <inttypes.h>
#include <stdio.h>

void ql_blame_clear(ql_blame *blame) {
    for (size_t i = 0; i < blame->held.count; i++)
        ql_blob_release(blame->held.items[i].trace);
    for (size_t i = 0; i < blame->hosts.count; i++)
        ql_blob_release(blame->hosts.items[i].control);
    for (size_t i = 0; i < blame->kinds.count; i++)
        ql_list_free(&blame->kinds.items[i].hosts);
    ql_list_free(&blame->held);
    ql_list_free(&blame->hosts);
    ql_list_free(&blame->kinds);
    ql_list_free(&blame->nodes);
    ql_list_free(&blame->suspects);
    ql_list_free(&blame->stepping);
    ql_list_free(&blame->crowd.waiting);
    ql_list_free(&blame->allocations.surveyed);
    ql_list_free(&blame->allocations.numbers);
}

void ql_blame_set_clock(ql_blame *blame, ql_time now) {
    int hosts_lost = ql_farm_hosts_lost(blame->farm);
    /* The checks of early failures are not recorded. A run that has had a success on each node for each of
     * them has had the time to make them. */
    if (blame->round == 0) {
        ql_study_facts facts = ql_study_look(blame->study);
        if (facts.successes > (facts.early_failure_count + 1) * facts.node_count)
            blame->early_failures_checked = facts.early_failure_count;
    }
    if (blame->round++ == 0 || hosts_lost > blame->hosts_lost)
        blame->calm_since = now;
    blame->hosts_lost = hosts_lost;
    if (blame->in_outage)
        blame->accounts->limits[QL_LIMIT_OUTAGE_NS] += now - blame->now;
    blame->now = now;
}

ql_status ql_blame_submit(ql_blame *blame, ql_trials trial) {
    QL_TRY(ql_attempt_prepare(blame, trial));
    int lasting = ql_allocations_lasting_host(blame, trial);
    if (lasting >= 0)
        ql_attempts_of(trial)->only = ql_choose_host(lasting);
    return ql_losses_submit(blame, trial);
}

/* ---- Events ---- */

static ql_status follow(ql_blame *blame, ql_trials trial, const ql_task_result *event) {
    ql_attempts *attempts = ql_attempts_of(trial);
    if (blame->busy_nodes > attempts->among)
        attempts->among = blame->busy_nodes;
    QL_TRY(ql_attempt_track(blame, event));
    if (attempts->running) {
        blame->hosts.items[attempts->host].running--;
        blame->running--;
    } else {
        blame->queued--;
    }
    if ((attempts->running = event->event == QL_TASK_STARTED)) {
        attempts->round = blame->round;
        attempts->among = blame->busy_nodes;
        attempts->host = event->host;
        attempts->node = event->node;
        blame->hosts.items[event->host].running++;
        blame->running++;
    } else if (event->event == QL_TASK_RETURNED) {
        blame->queued++;
    } else {
        ql_crowd_note_end(blame, attempts);
        ql_losses_end_isolation(blame, event->id);
    }
    return QL_OK;
}

ql_status ql_blame_cancel(ql_blame *blame, uint64_t id, bool *was_running) {
    if (ql_is_control(id))
        return ql_controls_cancel(blame, id, was_running);
    ql_trials trial =
        blame->running > 0 || blame->job->problem->steps ? ql_study_find(blame->study, id) : (ql_trials){0};
    *was_running = trial.count > 0 && trial.batch->trials[trial.first].attachment &&
                   (ql_attempts_of(trial)->running || ql_step_of(trial) > 0);
    if (!*was_running)
        return QL_OK;
    ql_attempts_of(trial)->cancelled = true;
    return ql_farm_cancel(blame->farm, id);
}

static ql_status fail_as_cancelled(ql_blame *blame, ql_trials trial) {
    ql_attempts *attempts = ql_attempts_of(trial);
    ql_time began = attempts->round > 0 ? blame->nodes.items[attempts->node].since : blame->now;
    attempts->retry = ql_step_retries(blame, ql_step_of(trial));
    ql_trace trace = {
        .status = "failed", .cause = QL_CANCELLED_CAUSE, .seconds = (double)(blame->now - began) / QL_SECOND};
    return ql_attempt_fail(blame, trial, attempts->node, attempts->host, trace, &(bool){false});
}

ql_status ql_blame_hear(ql_blame *blame, ql_trials trial, const ql_task_result *event) {
    if (event->event == QL_TASK_PROGRESS)
        return QL_OK;
    QL_TRY(follow(blame, trial, event));
    if (event->event == QL_TASK_STARTED) {
        trial.batch->trials[trial.first].losses = ql_attempts_of(trial)->losses + (event->host == 0);
        return ql_study_start(blame->study, trial, event->node);
    }
    if (ql_attempts_of(trial)->cancelled && event->event != QL_TASK_RETURNED)
        return fail_as_cancelled(blame, trial);
    if (event->event != QL_TASK_CANCELLED && ql_allocations_note_cut(blame, trial, event)) {
        if (event->event == QL_TASK_LOST)
            return ql_attempt_void(blame, trial);
        /* The farm has queued it again, and must give it back if it is to go to a host of our choice. */
        return ql_allocations_lasting_host(blame, trial) >= 0 ? ql_farm_cancel(blame->farm, event->id)
                                                              : QL_OK;
    }
    if (event->event == QL_TASK_LOST)
        return ql_losses_add(blame, trial, event);
    return event->event == QL_TASK_CANCELLED ? ql_attempt_void(blame, trial) : QL_OK;
}

/* The trial stays out, and its next step goes by preference where its folder is. */
static ql_status go_on(ql_blame *blame, ql_trials trial, const ql_task_result *event, double seconds) {
    ql_attempts *attempts = ql_attempts_of(trial);
    blame->longest_seconds = fmax(blame->longest_seconds, seconds);
    blame->changed = true;
    trial.batch->trials[trial.first].losses = 0;
    *attempts = (ql_attempts){.earlier_seconds = attempts->earlier_seconds + seconds,
                              .restarts = attempts->restarts,
                              .preferred = ql_choose_host(event->host),
                              .serial_before = attempts->serial,
                              .host = event->host,
                              .node = event->node};
    bool is_wanted = event->id >= QL_CONTEST_IDS || ql_study_takes_points(blame->study);
    return is_wanted ? ql_losses_submit(blame, trial) : ql_attempt_void(blame, trial);
}

/* A pruned trial shows that the program works, as a success does. */
static ql_status succeed(ql_blame *blame, ql_trials trial, const ql_task_result *event,
                         const ql_outcome *outcome, const ql_step_report *steps) {
    ql_attempts *attempts = ql_attempts_of(trial);
    QL_TRY(ql_attempt_take_reports(blame, trial, outcome->trace));
    ql_farm_note_duration(blame->farm, (ql_time)(fmin(fmax(outcome->trace->seconds, 0), 1e9) * QL_SECOND));
    ql_crowd_note_success(blame, attempts);
    ql_allocations_note_success(blame, event);
    ql_failures_note_success(blame, trial);
    ql_controls_note_success(blame, event->host, attempts->round, UINT64_C(1) << ql_step_of(trial));
    int doubted = ql_chosen_host(attempts->doubted);
    /* Its number may have passed to another host, which has no doubt on record. */
    if (doubted != event->host && ql_farm_has_host(blame->farm, doubted) &&
        blame->hosts.items[doubted].doubt[0])
        QL_TRY(ql_controls_note_fault(blame, doubted, ql_step_of(trial),
                                      &(ql_trace){.cause = blame->hosts.items[doubted].doubt}));
    bool is_last = ql_step_of(trial) == ql_last_step(blame);
    if (blame->job->problem->steps && !ql_trace_is_pruned(outcome->trace))
        QL_TRY(ql_study_step(blame->study, trial, event->node, outcome->trace->seconds, steps->stored));
    if (steps->unfinished && !is_last)
        return go_on(blame, trial, event, outcome->trace->seconds);
    ql_blame_miss_reports(blame);
    return ql_attempt_succeed(blame, trial, outcome);
}

ql_status ql_blame_restart(ql_blame *blame, ql_trials trial, const ql_task_result *event) {
    enum { MOST_RESTARTS = 3 };
    QL_TRY(follow(blame, trial, event));
    ql_attempts *attempts = ql_attempts_of(trial);
    if (attempts->cancelled)
        return fail_as_cancelled(blame, trial);
    if (attempts->restarts == MOST_RESTARTS)
        return ql_fail(QL_SYSTEM,
                       "the files of evaluation %" PRIu64 " were lost between its steps again and again; see "
                       "that nothing changes " QL_STEPS_FOLDER "/ in the run folder, and resume the run",
                       event->id);
    ql_blame_say(blame,
                 "the files of evaluation %" PRIu64 " are missing or damaged, so its steps begin again",
                 event->id);
    trial.batch->trials[trial.first].steps = (ql_finished_steps){0};
    *attempts = (ql_attempts){.restarts = attempts->restarts + 1};
    return ql_attempt_void(blame, trial);
}

ql_status ql_blame_finish(ql_blame *blame, ql_trials trial, const ql_task_result *event,
                          const ql_outcome *outcome, const ql_step_report *steps) {
    QL_TRY(follow(blame, trial, event));
    ql_attempts *attempts = ql_attempts_of(trial);
    if (attempts->cancelled)
        return fail_as_cancelled(blame, trial);
    attempts->losses = 0;
    if (!trial.batch->scored[trial.first].failed || ql_trace_is_pruned(outcome->trace))
        return succeed(blame, trial, event, outcome, steps);
    /* Whatever signal interrupted the run may have caused this failure too. */
    if (atomic_load(&blame->job->interrupted) || ql_allocations_note_cut(blame, trial, event))
        return ql_attempt_void(blame, trial);
    if (strcmp(outcome->trace->status, QL_TRACE_VOID) == 0)
        QL_TRY(ql_controls_note_fault(blame, event->host, ql_step_of(trial), outcome->trace));
    return ql_failures_add(blame, trial, event, outcome->trace);
}

/* ---- Between events ---- */

/* A review of the failures visits every node, host and held failure. In a large run there is therefore not
 * one for each event: they are spaced so as to take a few percent of the master's time. */
static bool may_review(ql_blame *blame) {
    enum { VISITS_WORTH_SPACING = 2048, VISITS_FOR_A_FAILURE = 8 };
    if (blame->review_round == blame->round)
        return true;
    if ((blame->owes_review = blame->now < blame->next_review))
        return false;
    size_t visits = blame->nodes.count + blame->hosts.count;
    if (visits >= VISITS_WORTH_SPACING)
        blame->next_review =
            blame->now + (ql_time)(visits + VISITS_FOR_A_FAILURE * blame->held.count) * QL_MICROSECOND;
    blame->review_round = blame->round;
    return true;
}

ql_status ql_blame_settle(ql_blame *blame) {
    return blame->changed && blame->held.count > 0 && may_review(blame) ? ql_failures_tend(blame) : QL_OK;
}

ql_status ql_blame_tend(ql_blame *blame) {
    bool has_doubts =
        blame->held.count + blame->broken_hosts + blame->suspects.count + blame->isolating > 0 ||
        ql_blame_doubts_start(blame);
    bool reviews = has_doubts && may_review(blame);
    blame->changed = false;
    blame->owes_review &= has_doubts;
    blame->test_waits &= blame->owes_review;
    if (!reviews)
        return ql_crowd_tend(blame);
    QL_TRY(ql_blame_list_hosts(blame));
    QL_TRY(ql_failures_tend(blame));
    QL_TRY(ql_controls_tend(blame));
    QL_TRY(ql_failures_tend(blame));
    QL_TRY(ql_losses_tend(blame));
    return ql_crowd_tend(blame);
}

bool ql_blame_doubts_start(const ql_blame *blame) {
    return ql_controls_early_failure(blame) != NULL;
}

bool ql_blame_has_tasks(const ql_blame *blame) {
    for (size_t host = 0; host < blame->hosts.count; host++)
        if (blame->hosts.items[host].control)
            return true;
    return blame->queued + blame->running > blame->crowd.waiting.count;
}

void ql_blame_begin_again(ql_blame *blame, ql_study *study) {
    for (size_t host = 0; host < blame->hosts.count; host++)
        ql_farm_rest_host(blame->farm, (int)host, false);
    blame->accounts->repeats += blame->told;
    blame->accounts->failures_to_bear = 0;
    ql_blame_clear(blame);
    *blame = (ql_blame){
        .job = blame->job,
        .study = study,
        .farm = blame->farm,
        .cluster = blame->cluster,
        .callbacks = blame->callbacks,
        .accounts = blame->accounts,
        .now = blame->now,
        .round = blame->round,
        .crowd = {.limit = blame->crowd.limit > 0, .usual = blame->crowd.usual, .seen.since = blame->round},
        .last_serial = blame->last_serial,
        .began_singly = blame->crowd.limit > 0,
        .has_begun_again = true};
    ql_blame_say(blame,
                 "the failures at the start were not the candidates' fault, so the search begins again");
}

ql_time ql_blame_due(const ql_blame *blame) {
    if (blame->owes_review)
        return blame->next_review;
    ql_time probe = ql_controls_due(blame), calm = ql_losses_due(blame);
    return probe < calm ? probe : calm;
}

/* A trial that is out but held takes up no node. But until something has succeeded, failures are decided only
 * when nothing runs, so they keep their places, unless the study has a list of points to get through. */
size_t ql_blame_room(const ql_blame *blame, size_t nodes) {
    ql_study_facts facts = ql_study_look(blame->study);
    size_t taken =
        facts.out - blame->suspects.count - (facts.known_good || facts.stale ? blame->held.count : 0);
    nodes = blame->crowd.limit && blame->crowd.limit < nodes ? blame->crowd.limit : nodes;
    return ql_failures_room(blame, nodes > taken ? nodes - taken : 0);
}

ql_status ql_blame_release(ql_blame *blame) {
    QL_TRY(ql_failures_release(blame));
    QL_TRY(ql_crowd_release(blame));
    return ql_losses_release(blame);
}

ql_status ql_blame_end(ql_blame *blame) {
    snprintf(blame->accounts->outage, sizeof blame->accounts->outage, "%s",
             blame->in_outage ? blame->last_fault : "");
    QL_TRY(ql_blame_release(blame));
    for (const ql_node_state *node = blame->nodes.items; node < blame->nodes.items + blame->nodes.count;
         node++) {
        ql_trials trial = node->busy ? ql_study_find(blame->study, node->id) : (ql_trials){0};
        QL_TRY(trial.count > 0 ? ql_attempt_void(blame, trial) : QL_OK);
    }
    return QL_OK;
}

void ql_blame_correct_accounts(const ql_blame *blame) {
    uint64_t unlisted = blame->told_by_forgotten;
    for (size_t node = 0; node < blame->nodes.count; node++)
        unlisted += blame->nodes.items[node].told;
    for (size_t i = 0; blame->job->problem->expensive && i < blame->accounts->node_count; i++) {
        ql_node_account *account = &blame->accounts->nodes[i];
        if (account->fate == QL_NODE_MERGED) {
            account->evaluations = unlisted;
            continue;
        }
        if (ql_blame_sizes_tasks(blame))
            account->offer = ql_cluster_host_offer(blame->cluster, account->host);
        account->evaluations =
            (size_t)account->id < blame->nodes.count ? blame->nodes.items[account->id].told : 0;
        unlisted -= account->evaluations;
    }
}

/* Steps may be queued for the very cores that it holds. */
static bool is_holding_up(const ql_blame *blame, const ql_node_state *node) {
    double seconds = (double)(blame->now - node->since) / QL_SECOND;
    return seconds >= 1 &&
           (blame->queued == 0 || (blame->job->problem->steps && seconds > 3 * blame->longest_seconds));
}

void ql_blame_describe_wait(const ql_blame *blame, char *text, size_t size) {
    const ql_node_state *oldest = blame->first_busy ? &blame->nodes.items[blame->first_busy - 1] : NULL;
    *text = '\0';
    if (blame->round > 0 && ql_describe_missing_host(blame, text, size))
        return;
    if (blame->in_outage) {
        snprintf(text, size, "the program to work again");
    } else if (oldest && is_holding_up(blame, oldest)) {
        const ql_fitness_step *steps = blame->job->problem->steps;
        ql_trials trial = steps ? ql_study_find(blame->study, oldest->id) : (ql_trials){0};
        snprintf(text, size, "%s %" PRIu64 ", %s%s has run for %s on %s",
                 ql_is_control(oldest->id) ? "control" : "evaluation", oldest->id,
                 trial.count > 0 ? "whose step " : "which",
                 trial.count > 0 ? steps[ql_step_of(trial)].name : "",
                 ql_figure_duration((double)(blame->now - oldest->since) / QL_SECOND).text,
                 ql_cluster_host_title(blame->cluster, oldest->host).text);
    }
}
