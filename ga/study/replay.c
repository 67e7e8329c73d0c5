/* Bringing a study up to date with its events. Those that it had before it was saved only fill the cache, and
 * so do those that lie beyond a stop rule, until a later limit lets the study reach them. */
#include "study/state.h"

static bool is_running(const ql_study *study) {
    return study->phase == QL_SEARCHING && ql_study_stopped(study) == QL_RUNNING;
}

/* Generations follow from the results alone, so they are simply proposed again, up to the one that has this
 * id. */
static ql_status catch_up(ql_study *study, uint64_t id) {
    bool proposed = true;
    while (proposed && id >= study->next_id && is_running(study) && (study->generational || study->stale))
        QL_TRY(ql_study_propose(study, &proposed));
    return QL_OK;
}

/* A sequential method proposes again too, since it keeps a record of each trial. Each id has an event, and
 * one that has a point overrules the method, so that no result is lost should a later release propose
 * otherwise. */
static ql_status catch_up_in_sequence(ql_study *study, const ql_event *event) {
    uint64_t id = event->trial.id;
    for (bool proposed = !study->stale; proposed && id >= study->next_id;) {
        QL_TRY(ql_queue_retire(study));
        if (!is_running(study) || id - study->next_id > QL_MOST_PARALLEL)
            break;
        QL_TRY(ql_study_propose_one(study, id == study->next_id ? event->trial.genome : NULL, &proposed));
    }
    return QL_OK;
}

/* In a steady population the method repeats its proposals only to stay in step, and the point is taken from
 * the event. Ids that have no event were known already. */
static ql_status step_method(ql_study *study, ql_recipe *recipe) {
    uint64_t longest_gap =
        QL_MOST_REPEATED_GENERATIONS * (uint64_t)study->method->population + study->outside.points.count;
    for (; study->next_id <= recipe->id && recipe->id - study->next_id <= longest_gap; study->next_id++) {
        const ql_recipe *recipes;
        size_t count;
        ql_request request = {study->next_id, study->open.items, study->open.count};
        QL_TRY(study->steps->propose(study->state, &request, &recipes, &count));
        ql_recipe proposed = count > 0 ? *recipes : (ql_recipe){0};
        ql_study_place_late_starts(study, &proposed, count > 0);
        ql_outside_place(&study->outside, study->method, &proposed, 1);
        const ql_scored *point = study->outside.placed > 0 ? study->outside.points.items : NULL;
        if (point && point->values)
            QL_TRY(study->steps->observe(study->state, &proposed,
                                         &(ql_scored){.id = proposed.id,
                                                      .genome = point->genome,
                                                      .values = point->values,
                                                      .failed = point->failed},
                                         1));
        ql_outside_drop_placed(&study->outside);
        recipe->variant = proposed.variant;
        memcpy(recipe->arguments, proposed.arguments, sizeof recipe->arguments);
    }
    return QL_OK;
}

/* Opens a trial of the steady state that the saved study did not have. Format 1 of the journal has only
 * endings, so there such a trial is known by its count of evaluations. */
static ql_status reopen(ql_study *study, const ql_event *event) {
    uint64_t id = event->trial.id;
    bool unseen = event->kind == QL_EVENT_ASKED ? id >= study->next_id
                                                : event->number > study->observed.progress.evaluations;
    if (study->generational || study->stale || !unseen || !is_running(study) ||
        ql_study_locate(study, id).count > 0)
        return QL_OK;
    ql_recipe recipe = {.id = id,
                        .parent_count = (uint8_t)event->parent_count,
                        .parents = {event->parents[0], event->parents[1]}};
    QL_TRY(event->kind == QL_EVENT_ASKED ? step_method(study, &recipe) : QL_OK);
    study->next_id = id < study->next_id ? study->next_id : id + 1;
    return ql_study_reopen(study, &recipe, event->trial.genome, false);
}

/* The trial that has the event's id may have another point, if the table of starting points has changed. */
static ql_status end_trial(ql_study *study, const ql_event *event) {
    const ql_problem *problem = study->problem;
    ql_trials found = ql_study_locate(study, event->trial.id);
    ql_batch *batch = found.batch;
    if (found.count == 0 || !(is_running(study) || study->ordered) ||
        batch->trials[found.first].state != QL_TRIAL_WAITING || study->stale != (batch == &study->retest) ||
        memcmp(batch->scored[found.first].genome->data, event->trial.genome->data,
               ql_space_identity_size(problem->space)) != 0)
        return ql_study_remember(study, event);
    memcpy(batch->scored[found.first].genome->data, event->trial.genome->data, problem->genome_size);
    memcpy(ql_batch_values(batch, problem, found.first), event->trial.values,
           problem->value_count * sizeof(double));
    batch->scored[found.first].failed = event->trial.failed;
    batch->trials[found.first].advised_to_stop = event->kind == QL_EVENT_PRUNED;
    batch->waiting--;
    study->waiting -= batch != &study->retest;
    study->out++;
    return ql_study_tell(study, found,
                         &(ql_outcome){{1, 0, event->trial.failed, 0},
                                       event->trace.status ? &event->trace : NULL,
                                       event->node});
}

/* The results of the last step are in the ending alone, so without that it is run again. */
static void recall_step(const ql_study *study, ql_finished_steps *steps, const ql_event *event) {
    if (event->step < 0)
        *steps = (ql_finished_steps){0};
    else if ((uint64_t)event->step + 1 < study->problem->step_count && event->value >= 0)
        *steps = (ql_finished_steps){(uint32_t)event->step + 1, event->number,
                                     (event->step > 0 ? steps->seconds : 0) + event->value};
}

/* For a step or an ending of a trial that is not open. */
static ql_status recall_for_later(ql_study *study, const ql_event *event) {
    size_t place = 0;
    while (place < study->recalled_steps.count && study->recalled_steps.items[place].id != event->trial.id)
        place++;
    if (place == study->recalled_steps.count)
        QL_TRY(ql_list_append(&study->recalled_steps, (ql_recalled_steps){.id = event->trial.id}));
    if (event->kind == QL_EVENT_STEP)
        recall_step(study, &study->recalled_steps.items[place].steps, event);
    else
        ql_list_remove(&study->recalled_steps, place, 1);
    return QL_OK;
}

static ql_status replay(ql_study *study, const ql_event *event) {
    ql_trials found = ql_study_locate(study, event->trial.id);
    if (event->kind == QL_EVENT_STARTED && found.count > 0)
        found.batch->trials[found.first].attempts = (uint32_t)event->number;
    if ((event->kind == QL_EVENT_STARTED || event->kind == QL_EVENT_VOIDED) && found.count > 0)
        found.batch->trials[found.first].losses = event->losses;
    if (event->kind == QL_EVENT_STEP && found.count > 0) {
        found.batch->trials[found.first].losses = 0;
        recall_step(study, &found.batch->trials[found.first].steps, event);
    } else if (event->trial.id >= QL_CONTEST_IDS &&
               (event->kind == QL_EVENT_STEP || ql_event_is_ending(event))) {
        QL_TRY(recall_for_later(study, event));
    }
    if (event->kind == QL_EVENT_VOIDED && study->first_failure_id == event->trial.id) {
        free(study->first_failure);
        study->first_failure = NULL;
    }
    if (event->kind == QL_EVENT_REPORTED && event->number < study->problem->objective_count &&
        ql_step_has_rung(event->reported_step))
        return ql_reports_note(&study->reports, event->number,
                               (ql_kept_report){event->trial.id, event->reported_step, event->value});
    if (event->kind == QL_EVENT_SKIPPED && study->sequential) {
        QL_TRY(study->stale ? catch_up(study, UINT64_MAX) : QL_OK);
        return catch_up_in_sequence(study, event);
    }
    if (event->kind == QL_EVENT_SKIPPED && study->generational)
        return catch_up(study, event->trial.id);
    if (event->kind == QL_EVENT_SKIPPED && !study->stale && is_running(study))
        return step_method(study, &(ql_recipe){.id = event->trial.id});
    if (event->kind == QL_EVENT_ADDED)
        return ql_study_take_point(study, event);
    if (event->kind != QL_EVENT_ASKED && !ql_event_is_ending(event))
        return QL_OK;
    if (event->trial.id < QL_CONTEST_IDS) {
        QL_TRY(catch_up(study, study->stale ? UINT64_MAX : event->trial.id));
        QL_TRY(study->sequential ? catch_up_in_sequence(study, event) : reopen(study, event));
    }
    return ql_event_is_ending(event) ? end_trial(study, event) : QL_OK;
}

ql_status ql_study_recall(ql_study *study, const ql_event *event) {
    return event->kind == QL_EVENT_DONE
               ? ql_cache_keep_residuals(&study->cache, study->problem, &event->trial, event->trace.residuals)
               : QL_OK;
}

ql_status ql_study_replay(ql_study *study, const ql_event *event) {
    const ql_search_progress *progress = &study->totals->progress;
    double elapsed_ns = event->seconds * 1e9;
    if (elapsed_ns > (double)progress->elapsed_ns && elapsed_ns < (double)(INT64_MAX / 2))
        ql_study_set_clock(study, llround(elapsed_ns), progress->hosts_lost);
    /* The time that the event took is spent already, so no limit on time holds it back. */
    int64_t time_limit_ns = study->settings.stop.time_ns;
    study->settings.stop.time_ns = -1;
    study->replaying = true;
    ql_status status = replay(study, event);
    study->replaying = false;
    study->settings.stop.time_ns = time_limit_ns;
    return ql_study_checked(study, status);
}
