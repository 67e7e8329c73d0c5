/* Trials that start and end. */
#include "study/state.h"

/* ---- While a trial is out ---- */

/* Such an event needs only the trial's id. */
static ql_event brief_event(const ql_study *study, ql_event_kind kind, ql_trials trial, uint64_t number) {
    ql_event event = ql_event_about(study, kind, NULL, 0);
    event.trial.id = trial.batch->scored[trial.first].id;
    event.number = number;
    event.losses = trial.batch->trials[trial.first].losses;
    return event;
}

static void begin_attempt(ql_trial *trial, ql_trial_state state) {
    trial->state = state;
    trial->advised_to_stop = false;
}

ql_status ql_study_start(ql_study *study, ql_trials trial, int node) {
    ql_trial *started = &trial.batch->trials[trial.first];
    begin_attempt(started, QL_TRIAL_RUNNING);
    ql_event event = brief_event(study, QL_EVENT_STARTED, trial, ++started->attempts);
    event.node = node;
    return ql_study_checked(study, ql_study_announce(study, &event));
}

ql_status ql_study_step(ql_study *study, ql_trials trial, int node, double seconds, uint64_t stored) {
    ql_finished_steps *steps = &trial.batch->trials[trial.first].steps;
    ql_event event = brief_event(study, QL_EVENT_STEP, trial, stored);
    event.node = node;
    event.step = steps->done;
    event.value = seconds;
    *steps = (ql_finished_steps){steps->done + 1, stored, steps->seconds + seconds};
    return ql_study_checked(study, ql_study_announce(study, &event));
}

ql_status ql_study_void(ql_study *study, ql_trials trial) {
    ql_batch *batch = trial.batch;
    begin_attempt(&batch->trials[trial.first], QL_TRIAL_WAITING);
    batch->first_waiting = trial.first < batch->first_waiting ? trial.first : batch->first_waiting;
    batch->waiting++;
    study->waiting += batch != &study->retest;
    study->out--;
    ql_event event = brief_event(study, QL_EVENT_VOIDED, trial, 0);
    return ql_study_checked(study, ql_study_announce(study, &event));
}

/* ---- Once a batch has ended ---- */

static ql_status revalue(ql_study *study, ql_batch *batch) {
    /* Taking these scores would throw the whole search away, so the study stays as it was saved. */
    if (batch->count > 0 && isnan(ql_mean_objective(batch->scored, batch->count)))
        return ql_fail(QL_FAILED, "every evaluation failed when the population was scored again%s%s",
                       study->first_failure ? "; the first: " : "",
                       study->first_failure ? study->first_failure : "");
    const ql_scored *members;
    study->steps->members(study->state, &members);
    for (size_t i = 0; i < batch->count; i++) {
        batch->scored[i].residuals = ql_cache_residuals(&study->cache, study->problem, &batch->scored[i]);
        batch->scored[i].id = members[i].id;
    }
    QL_TRY(study->steps->revalue(study->state, batch->scored, batch->count));
    QL_TRY(ql_totals_add(&study->observed, study->problem, batch->scored, batch->count, &batch->effort));
    study->observed.improved_in = study->observed.progress.generation;
    study->observed.progress.mean = ql_mean_objective(batch->scored, batch->count);
    study->stale = false;
    return QL_OK;
}

static ql_status judge(ql_study *study, const ql_batch *batch) {
    ql_contest *contest = &study->contest;
    QL_TRY(ql_contest_judge(contest, study->problem, batch->scored));
    if (contest->budget == 0)
        ql_study_take_winner(study);
    return ql_totals_add(study->totals, study->problem, NULL, 0, &batch->effort);
}

ql_status ql_study_complete(ql_study *study, ql_batch *batch) {
    if (study->sequential && batch != &study->retest)
        return ql_queue_retire_after(study, batch);
    for (size_t i = 0; !study->settings.by_recipe && i < batch->count; i++)
        if (!batch->scored[i].values)
            ql_cache_recall(&study->cache, study->problem, &batch->scored[i],
                            ql_batch_values(batch, study->problem, i));
    if (batch != &study->retest)
        return batch->cut_short || study->phase != QL_SEARCHING ? QL_OK : ql_study_observe(study, batch);
    if (study->phase == QL_ENDED)
        return QL_OK;
    if (study->retries.count > 0)
        ql_study_drop_retries(study);
    else
        QL_TRY(study->stale ? revalue(study, batch) : judge(study, batch));
    ql_batch_shorten(batch, 0);
    batch->effort = (ql_effort){0};
    return QL_OK;
}

/* ---- Points from outside ---- */

ql_status ql_study_admit_point(ql_study *study, const ql_scored *point, bool is_given) {
    ql_scored whole = *point;
    whole.residuals = ql_cache_residuals(&study->cache, study->problem, point);
    if (!study->sequential || !point->values)
        QL_TRY(ql_points_add(&study->outside.points, study->problem, point));
    else if (study->steps->learn)
        QL_TRY(study->steps->learn(study->state, &whole));
    study->outside.added++;
    study->repeats = 0;
    study->drained = false;
    QL_TRY(ql_totals_add(&study->observed, study->problem, point, 1, &(ql_effort){0}));
    study->observed.trend.best_is_given |= is_given && study->observed.progress.best.id == point->id;
    return QL_OK;
}

static ql_status add(ql_study *study, const ql_event *event) {
    const ql_scored *point = &event->trial;
    if (point->values && study->problem->expensive && !ql_cache_find(&study->cache, study->problem, point))
        QL_TRY(ql_cache_put(&study->cache, study->problem, point,
                            point->failed ? QL_TRIAL_FAILED : QL_TRIAL_DONE));
    QL_TRY(ql_study_admit_point(study, point, event->number == 0));
    return ql_study_announce(study, event);
}

/* A generation that is still open was not saved with its failures, so a replay has counted them again. */
static void take_back_failure(ql_study *study, uint64_t id, bool was_saved) {
    ql_trials open = ql_study_locate(study, id);
    uint64_t *failures = open.count > 0 ? &open.batch->effort.failures : &study->observed.progress.failures;
    *failures -= *failures > 0 && (open.count > 0 || !was_saved);
}

ql_status ql_study_take_point(ql_study *study, const ql_event *event) {
    const ql_scored *point = &event->trial;
    bool is_retry = event->number > 0;
    bool was_saved = (is_retry ? event->number - 1 : point->id - QL_ADDED_IDS) < study->outside.added;
    if (is_retry)
        take_back_failure(study, event->parents[1], was_saved);
    if (!was_saved)
        return add(study, event);
    if (!point->values || ql_cache_find(&study->cache, study->problem, point))
        return QL_OK;
    return ql_cache_put(&study->cache, study->problem, point,
                        point->failed ? QL_TRIAL_FAILED : QL_TRIAL_DONE);
}

ql_status ql_study_add_fitted(ql_study *study, ql_blob *genome, const double *values, ql_reader residuals) {
    ql_scored point = {.id = QL_ADDED_IDS + study->outside.added, .genome = genome, .values = values};
    if (ql_values_are_finite(study->problem, values) &&
        !ql_cache_find(&study->cache, study->problem, &point)) {
        QL_TRY(ql_study_checked(study, ql_cache_put(&study->cache, study->problem, &point, QL_TRIAL_DONE)));
        QL_TRY(ql_study_checked(study,
                                ql_cache_keep_residuals(&study->cache, study->problem, &point, residuals)));
    }
    return ql_study_add(study, genome, values);
}

ql_status ql_study_add(ql_study *study, ql_blob *genome, const double *values) {
    ql_event event = ql_event_about(study, QL_EVENT_ADDED, NULL, 0);
    event.trial = (ql_scored){.id = QL_ADDED_IDS + study->outside.added,
                              .genome = genome,
                              .values = values,
                              .failed = values && !ql_values_are_finite(study->problem, values)};
    return ql_study_checked(study, add(study, &event));
}

/* ---- When trials end ---- */

static ql_status note_early_failure(ql_study *study, const ql_event *ending) {
    enum { MOST_KEPT = 8 };
    if (study->successes > 0 || study->early_failures.count == MOST_KEPT ||
        ending->trial.id >= QL_CONTEST_IDS)
        return QL_OK;
    ql_early_failure failure = {{.id = ending->trial.id, .genome = ending->trial.genome},
                                ql_cause_digest(ending->trace.cause)};
    for (size_t i = 0; i < study->early_failures.count; i++)
        if (study->early_failures.items[i].cause_digest == failure.cause_digest)
            return QL_OK;
    QL_TRY(ql_list_append(&study->early_failures, failure));
    ql_blob_hold(failure.trial.genome);
    return QL_OK;
}

ql_status ql_study_remember(ql_study *study, const ql_event *ending) {
    const ql_trace *trace = &ending->trace;
    if (ending->trial.id >= QL_RETRY_IDS && study->first_failure &&
        ending->parents[0] == study->first_failure_id) {
        free(study->first_failure);
        study->first_failure = NULL;
    }
    if (ending->kind == QL_EVENT_FAILED && trace->status) {
        QL_TRY(study->problem->expensive ? note_early_failure(study, ending) : QL_OK);
        study->timed_out |= strcmp(trace->status, QL_TRACE_TIMEOUT) == 0;
        if (!study->first_failure || ending->trial.id <= study->first_failure_id) {
            free(study->first_failure);
            study->first_failure_id = ending->trial.id;
            if (!(study->first_failure = strdup(trace->cause)))
                return ql_out_of_memory();
        }
    }
    if (ending->kind != QL_EVENT_PRUNED)
        QL_TRY(ql_reports_end(&study->reports, study->problem, &ending->trial));
    study->successes += ending->kind == QL_EVENT_DONE;
    if (ending->kind == QL_EVENT_DONE &&
        (!study->known_good.genome || trace->seconds < study->known_good_seconds)) {
        ql_blob_release(study->known_good.genome);
        study->known_good = (ql_scored){.id = ending->trial.id, .genome = ql_blob_hold(ending->trial.genome)};
        study->known_good_seconds = trace->seconds;
    }
    if (!study->problem->expensive)
        return QL_OK;
    QL_TRY(ql_cache_put(&study->cache, study->problem, &ending->trial, (ql_trial_state)ending->kind));
    return ql_cache_keep_residuals(&study->cache, study->problem, &ending->trial, trace->residuals);
}

static ql_status end_trial(ql_study *study, ql_batch *batch, size_t index, const ql_outcome *outcome) {
    ql_trial *trial = &batch->trials[index];
    ql_trial_state state = !batch->scored[index].failed ? QL_TRIAL_DONE
                           : trial->advised_to_stop     ? QL_TRIAL_PRUNED
                                                        : QL_TRIAL_FAILED;
    trial->state = state;
    ql_scored *scored = &batch->scored[index];
    if (state == QL_TRIAL_PRUNED) {
        batch->effort.failures--;
        batch->effort.pruned++;
        scored->pruned = true;
        if (!study->replaying)
            ql_reports_estimate(&study->reports, study->problem, scored->id,
                                ql_study_horizon(study, scored->id),
                                ql_batch_values(batch, study->problem, index));
    }
    if (!study->problem->expensive && !outcome->trace)
        return scored->pruned ? QL_OK : ql_reports_end(&study->reports, study->problem, scored);
    ql_event event = ql_event_about(study, (ql_event_kind)state, batch, index);
    event.number =
        ql_study_is_redoing(study) ? 0 : study->totals->progress.evaluations + batch->effort.evaluations;
    if (study->ordered && batch != &study->retest)
        event.number = batch->evaluations_before + 1;
    event.node = outcome->node;
    event.trace = outcome->trace ? *outcome->trace : (ql_trace){0};
    if (event.trial.id >= QL_RETRY_IDS && state == QL_TRIAL_DONE) {
        ql_event adding = ql_event_about(study, QL_EVENT_ADDED, batch, index);
        adding.number = study->outside.added + 1;
        QL_TRY(ql_study_take_point(study, &adding));
    }
    QL_TRY(ql_study_remember(study, &event));
    return ql_study_announce(study, &event);
}

static ql_status tell(ql_study *study, ql_trials trials, const ql_outcome *outcome) {
    ql_batch *batch = trials.batch;
    /* A member that is scored again has been counted once already. */
    if (!ql_study_is_redoing(study))
        ql_effort_add(&batch->effort, &outcome->effort);
    for (size_t i = trials.first; i < trials.first + trials.count; i++)
        batch->scored[i].values = ql_batch_values(batch, study->problem, i);
    for (size_t i = 0; i < trials.count && (!study->settings.by_recipe || outcome->trace); i++)
        QL_TRY(end_trial(study, batch, trials.first + i, outcome));
    study->contest.heard_ns = study->totals->progress.elapsed_ns;
    study->out -= trials.count;
    batch->unended -= trials.count;
    return batch->unended == 0 ? ql_study_complete(study, batch) : QL_OK;
}

/* Sums over different numbers of residuals cannot be compared, so such a trial fails. */
static ql_status tell_miscounted(ql_study *study, ql_trials trial, ql_outcome outcome) {
    char cause[256];
    snprintf(cause, sizeof cause,
             "it gave %zu residuals, where the first evaluation gave %zu; their count must not change, and "
             "fitness.residuals may state it",
             ql_reader_left(&outcome.trace->residuals) / sizeof(double),
             ql_cache_residuals_size(&study->cache) / sizeof(double));
    ql_trace trace = *outcome.trace;
    trace.status = "failed";
    trace.cause = cause;
    trace.residuals = (ql_reader){0};
    outcome.trace = &trace;
    outcome.effort.failures++;
    trial.batch->scored[trial.first].failed = true;
    memset(ql_batch_values(trial.batch, study->problem, trial.first), 0,
           study->problem->value_count * sizeof(double));
    return tell(study, trial, &outcome);
}

ql_status ql_study_tell(ql_study *study, ql_trials trials, const ql_outcome *outcome) {
    size_t given = outcome->trace ? ql_reader_left(&outcome->trace->residuals) : 0;
    bool miscounted =
        given > 0 && study->cache.fitted.count > 0 && given != ql_cache_residuals_size(&study->cache);
    return ql_study_checked(study, miscounted ? tell_miscounted(study, trials, *outcome)
                                              : tell(study, trials, outcome));
}
