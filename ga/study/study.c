#include "study/state.h"

static ql_status start(ql_study *study) {
    const ql_method *method = study->method;
    QL_TRY(ql_totals_start(&study->observed, study->problem, method));
    QL_TRY(ql_totals_start(&study->ending, study->problem, method));
    if (!method)
        return QL_OK;
    if (study->settings.keeps_sample && (study->problem->expensive || study->sequential))
        study->observed.sample.capacity = study->ending.sample.capacity = ql_sample_capacity(study->problem);
    bool islands = method->model == QL_MODEL_ISLANDS;
    study->steps = islands ? &ql_islands_steps : method->type;
    return islands
               ? ql_islands_create(method, study->settings.links, study->settings.node_count, &study->state)
               : method->type->create(method, (size_t)method->population, 0, &study->state);
}

ql_status ql_study_new(const ql_study_settings *settings, ql_study **study) {
    *study = NULL;
    ql_study *made = malloc(sizeof *made);
    if (!made)
        return ql_out_of_memory();
    *made = (ql_study){.problem = settings->problem,
                       .method = settings->method,
                       .settings = *settings,
                       .generational = !settings->method || ql_is_generational(settings->method),
                       .sequential = settings->method && settings->method->type->sequential,
                       .ordered = settings->method && ql_is_ordered(settings->method),
                       .totals = &made->observed,
                       .outside.placed = QL_NONE_PLACED_YET};
    ql_status status = start(made);
    if (status == QL_OK)
        *study = made;
    else
        ql_study_free(made);
    return status;
}

static void free_batches(ql_batch_list *batches) {
    for (size_t i = 0; i < batches->count; i++) {
        ql_batch_clear(batches->items[i]);
        free(batches->items[i]);
    }
    ql_list_free(batches);
}

void ql_study_drop_retries(ql_study *study) {
    for (size_t i = 0; i < study->retries.count; i++)
        ql_blob_release(study->retries.items[i].inputs[0]);
    ql_list_free(&study->retries);
}

void ql_study_drop_early_failures(ql_study *study) {
    for (size_t i = 0; i < study->early_failures.count; i++)
        ql_blob_release(study->early_failures.items[i].trial.genome);
    ql_list_free(&study->early_failures);
}

void ql_study_free(ql_study *study) {
    if (!study)
        return;
    if (study->state)
        study->steps->destroy(study->state);
    ql_totals_clear(&study->observed);
    ql_totals_clear(&study->ending);
    free_batches(&study->open);
    free_batches(&study->spare);
    ql_batch_clear(&study->retest);
    ql_study_drop_retries(study);
    ql_list_free(&study->recalled_steps);
    ql_study_drop_early_failures(study);
    ql_cache_clear(&study->cache);
    ql_points_clear(&study->outside.points);
    ql_points_clear(&study->known);
    ql_list_free(&study->recent);
    ql_reports_clear(&study->reports);
    ql_contest_clear(&study->contest);
    ql_margins_clear(&study->margins);
    free(study->first_failure);
    ql_blob_release(study->known_good.genome);
    free(study);
}

ql_status ql_study_checked(ql_study *study, ql_status status) {
    study->damaged |= status != QL_OK;
    return status;
}

/* ---- Finding trials ---- */

size_t ql_study_place_after(const ql_study *study, uint64_t id) {
    size_t low = 0, high = study->open.count;
    /* Hundreds of quick trials may be open, each as a batch of one, and mostly with consecutive ids. */
    uint64_t guess = high > 0 ? id - study->open.items[0]->scored->id : 0;
    if (guess < high && study->open.items[guess]->scored->id == id)
        return (size_t)guess + 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (study->open.items[middle]->scored->id <= id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool holds(const ql_batch *batch, uint64_t id) {
    return batch->count > 0 && id - batch->scored->id < batch->count;
}

ql_trials ql_study_locate(const ql_study *study, uint64_t id) {
    ql_batch *batch = (ql_batch *)&study->retest;
    if (!holds(batch, id)) {
        size_t after = ql_study_place_after(study, id);
        if (after == 0 || !holds(batch = study->open.items[after - 1], id))
            return (ql_trials){0};
    }
    return (ql_trials){batch, id - batch->scored->id, 1};
}

ql_trials ql_study_find(const ql_study *study, uint64_t id) {
    ql_trials found = ql_study_locate(study, id);
    if (found.count == 0 || study->settings.by_recipe)
        return found;
    ql_trial_state state = found.batch->trials[found.first].state;
    return state == QL_TRIAL_ASKED || state == QL_TRIAL_RUNNING ? found : (ql_trials){0};
}

uint64_t ql_study_first_out(const ql_study *study) {
    uint64_t id = (study->retest.count > 0 ? &study->retest : study->open.items[0])->scored->id;
    while (ql_study_find(study, id).count == 0)
        id++;
    return id;
}

/* ---- Events and generations ---- */

ql_event ql_event_about(const ql_study *study, ql_event_kind kind, const ql_batch *batch, size_t index) {
    const ql_search_progress *progress = &study->totals->progress;
    ql_event event = {
        .kind = kind, .generation = progress->generation + 1, .seconds = (double)progress->elapsed_ns / 1e9};
    if (batch) {
        const ql_recipe *recipe = &batch->recipes[index];
        event.trial = batch->scored[index];
        if (study->ordered && batch != &study->retest)
            event.generation = (int64_t)batch->evaluations_before / study->method->population;
        event.parent_count = recipe->parent_count;
        memcpy(event.parents, recipe->parents, sizeof event.parents);
    }
    return event;
}

ql_status ql_study_announce(const ql_study *study, const ql_event *event) {
    bool heard = event->kind == QL_EVENT_GENERATION ||
                 (!study->replaying && (study->problem->expensive || ql_reader_left(&event->trace.log) > 0));
    return heard && study->settings.listener.hear
               ? study->settings.listener.hear(study->settings.listener.context, event)
               : QL_OK;
}

ql_status ql_study_close_generation(ql_study *study, const ql_scored *members, size_t count,
                                    ql_stop_reason otherwise) {
    ql_search_progress *progress = &study->totals->progress;
    ql_event event = ql_event_about(study, QL_EVENT_GENERATION, NULL, 0);
    event.progress = progress;
    progress->generation++;
    progress->mean = ql_mean_objective(members, count);
    /* A hypervolume can cost more than a generation, so it is taken only if something will see it. */
    if (study->totals->front && (study->settings.listener.hear || study->settings.stop.stall >= 0))
        ql_totals_measure_front(study->totals, study->problem);
    ql_stop_reason reason = ql_stop_check(&study->settings.stop, study->problem, study->totals);
    progress->stopped_by = reason == QL_RUNNING ? otherwise : reason;
    ql_status status = ql_study_announce(study, &event);
    if (status != QL_OK)
        progress->stopped_by = QL_RUNNING;
    return status;
}

ql_status ql_study_add_generation(ql_study *study, const ql_scored *point, const ql_effort *effort) {
    study->stale = false;
    QL_TRY(ql_study_checked(study, ql_totals_add(study->totals, study->problem, point, 1, effort)));
    return ql_study_checked(study, ql_study_close_generation(study, point, 1, QL_RUNNING));
}

/* ---- Stopping ---- */

/* A sequential method's trials stay open for a while after they end. */
static ql_status count_unretired(const ql_study *study, ql_totals *totals) {
    for (size_t i = 0; i < study->open.count; i++) {
        const ql_batch *batch = study->open.items[i];
        QL_TRY(ql_totals_add(totals, study->problem, batch->scored, 1, &batch->effort));
    }
    return QL_OK;
}

static ql_search_progress progress_with_unretired(const ql_study *study) {
    ql_totals shown = study->observed;
    for (size_t i = 0; (study->ordered || study->may_have_ended) && i < study->open.count; i++) {
        const ql_batch *batch = study->open.items[i];
        shown.progress = ql_totals_preview(&shown, study->problem, batch->scored, 1, &batch->effort);
    }
    return shown.progress;
}

void ql_study_set_clock(ql_study *study, int64_t elapsed_ns, uint64_t hosts_lost) {
    /* These are spent, even on a generation that will be proposed again. */
    study->observed.progress.elapsed_ns = study->totals->progress.elapsed_ns = elapsed_ns;
    study->observed.progress.hosts_lost = study->totals->progress.hosts_lost = hosts_lost;
}

static uint64_t most_repeats(const ql_study *study) {
    return QL_MOST_REPEATED_GENERATIONS * (uint64_t)study->method->population;
}

bool ql_study_is_stuck(const ql_study *study) {
    enum { MOST_COSTLY_REPEATS = 8 };
    /* A design passes over every point that it was given, and its proposals cost nothing. */
    if (study->sequential)
        return study->repeats >=
               (study->steps->design ? most_repeats(study) + study->outside.added + study->method->start_count
                                     : MOST_COSTLY_REPEATS);
    return study->generational ? study->observed.repeated >= QL_MOST_REPEATED_GENERATIONS
                               : study->repeats >= most_repeats(study);
}

bool ql_study_is_exhausted(const ql_study *study) {
    return study->sequential ? study->drained : !study->generational && study->repeats > most_repeats(study);
}

/* The batch whose ended trials are not yet in the totals, or an empty one. */
static const ql_batch *unfinished(const ql_study *study) {
    bool searching = study->phase == QL_SEARCHING && study->generational && study->open.count > 0;
    return searching ? study->open.items[0] : &study->retest;
}

/* The finalists are scored even once the time is up, since without them the answer is only a lucky one. But a
 * silence that is longer than the whole search was allowed to be means that they hang. */
static bool contest_hangs(const ql_study *study) {
    const int64_t shortest_ns = 2000000000;
    const ql_stop_rules *rules = &study->settings.stop;
    int64_t silence_ns = study->totals->progress.elapsed_ns - study->contest.heard_ns;
    return rules->may_hang && rules->time_ns >= 0 && silence_ns > rules->time_ns && silence_ns > shortest_ns;
}

ql_stop_reason ql_study_stopped(const ql_study *study) {
    ql_stop_reason reason = study->totals->progress.stopped_by;
    if (study->phase == QL_IN_CONTEST && contest_hangs(study))
        return QL_STOP_TIME;
    if (study->phase == QL_IN_CONTEST || ql_study_is_redoing(study))
        return QL_RUNNING;
    if (study->phase == QL_ENDED || reason != QL_RUNNING)
        return reason;
    if (unfinished(study)->cut_short && unfinished(study)->unended == 0)
        return QL_STOP_EVALUATIONS;
    reason = ql_stop_check(&study->settings.stop, study->problem, study->totals);
    if (reason != QL_RUNNING)
        return reason;
    if (study->out + study->waiting == 0 && ql_study_is_exhausted(study))
        return QL_STOP_EXHAUSTED;
    bool timed_out = ql_stop_time_is_up(&study->settings.stop, &study->totals->progress);
    return timed_out && ql_study_progress(study).evaluations > 0 ? QL_STOP_TIME : QL_RUNNING;
}

/* What has ended since the last whole generation makes a generation of its own, which is not saved. */
static ql_status end_search(ql_study *study, ql_stop_reason reason) {
    const ql_batch *batch = unfinished(study);
    const ql_scored *members = batch->scored;
    size_t count = batch->count;
    study->phase = QL_ENDED;
    QL_TRY(ql_totals_copy(&study->ending, study->problem, &study->observed));
    study->totals = &study->ending;
    QL_TRY(ql_totals_add(study->totals, study->problem, members, count, &batch->effort));
    ql_search_progress *progress = &study->totals->progress;
    /* Which trials have ended beyond the one that met a rule depends on timing, so they count only where the
     * ending does too. */
    ql_stop_reason cause = progress->stopped_by == QL_RUNNING ? reason : progress->stopped_by;
    study->drops_open_trials =
        study->ordered && cause != QL_RUNNING && cause != QL_STOP_TIME && cause != QL_STOP_INTERRUPTED;
    if (study->sequential && !study->drops_open_trials)
        QL_TRY(count_unretired(study, study->totals));
    if (study->retries.count > 0 && reason == QL_STOP_INTERRUPTED)
        progress->stopped_by = reason;
    if (progress->stopped_by != QL_RUNNING)
        return QL_OK;
    bool any = study->generational
                   ? batch->effort.evaluations > 0
                   : progress->evaluations > ql_study_generation_end(study, progress->generation);
    if (!any || reason == QL_RUNNING || reason == QL_STOP_INTERRUPTED) {
        progress->stopped_by = reason;
        return QL_OK;
    }
    /* The method never observes these trials, so they stand for the population only if it has none yet. */
    if (!study->generational || progress->generation >= 0)
        count = study->steps->members(study->state, &members);
    return ql_study_close_generation(study, members, count, reason);
}

static ql_status begin_contest(ql_study *study) {
    const ql_stop_rules *rules = &study->settings.stop;
    const ql_search_progress *progress = &study->totals->progress;
    uint64_t budget = ql_stop_reserve(rules, study->problem);
    /* A resume may have lowered the limit to below what is spent. */
    bool affordable =
        rules->evaluations < 0 || progress->evaluations + budget <= (uint64_t)rules->evaluations;
    if (budget == 0 || !affordable || !progress->best.genome)
        return QL_OK;
    const ql_scored *members;
    size_t count = study->steps->members(study->state, &members);
    study->phase = QL_IN_CONTEST;
    study->contest = (ql_contest){.budget = budget,
                                  .next_id = QL_CONTEST_IDS + progress->evaluations * QL_MOST_RESERVED,
                                  .margins = &study->margins,
                                  .heard_ns = progress->elapsed_ns};
    return ql_contest_choose(&study->contest, study->problem, &progress->best, members, count);
}

void ql_study_take_winner(ql_study *study) {
    study->phase = QL_ENDED;
    if (study->contest.finalists[0].mean.failed)
        ql_contest_clear(&study->contest);
    else
        ql_totals_set_best(study->totals, study->problem, &study->contest.finalists[0].mean);
}

ql_status ql_study_end(ql_study *study, ql_stop_reason reason) {
    bool by_rule = reason != QL_RUNNING && reason != QL_STOP_INTERRUPTED;
    if (study->phase == QL_SEARCHING) {
        QL_TRY(ql_study_checked(study, end_search(study, reason)));
        return by_rule ? ql_study_checked(study, begin_contest(study)) : QL_OK;
    }
    if (study->phase == QL_ENDED)
        return QL_OK;
    study->phase = QL_ENDED;
    if (reason == QL_STOP_TIME) {
        ql_contest_cut_short(&study->contest, study->problem, study->retest.scored, study->retest.count);
        ql_study_take_winner(study);
    } else {
        ql_contest_clear(&study->contest);
    }
    if (reason == QL_STOP_INTERRUPTED || reason == QL_STOP_TIME)
        study->totals->progress.stopped_by = reason;
    return ql_totals_add(study->totals, study->problem, NULL, 0, &study->retest.effort);
}

bool ql_study_takes_points(const ql_study *study) {
    return study->phase == QL_SEARCHING;
}

bool ql_study_has_ended(const ql_study *study) {
    return study->phase == QL_ENDED;
}

/* ---- Reading it ---- */

ql_study_facts ql_study_look(ql_study *study) {
    bool failure_counts = !study->drops_open_trials || study->first_failure_id >= QL_CONTEST_IDS ||
                          ql_study_locate(study, study->first_failure_id).count == 0;
    uint64_t first_open = study->open.count > 0 ? study->open.items[0]->scored->id : study->next_id;
    return (ql_study_facts){.totals = study->totals,
                            .first_unobserved =
                                study->generational || study->ordered ? first_open : UINT64_MAX,
                            .omits_unobserved = study->drops_open_trials,
                            .generation = study->observed.progress.generation,
                            .next_id = study->next_id,
                            .out = study->out,
                            .genomes_made = study->genomes_made,
                            .recalled = study->recalled,
                            .node_count = study->settings.node_count,
                            .stale = study->stale,
                            .fit_to_save = !study->damaged,
                            .timed_out = study->timed_out,
                            .first_failure = failure_counts ? study->first_failure : NULL,
                            .first_failure_id = study->first_failure_id,
                            .known_good = study->known_good.genome ? &study->known_good : NULL,
                            .fitted = study->cache.fitted.items,
                            .fitted_count = study->cache.fitted.count,
                            .successes = study->successes,
                            .early_failures = study->early_failures.items,
                            .early_failure_count = study->early_failures.count,
                            .known = &study->known,
                            .finalists = study->contest.finalists,
                            .finalist_count = study->phase == QL_ENDED ? study->contest.count : 0};
}

ql_search_progress ql_study_progress(const ql_study *study) {
    const ql_batch *batch = unfinished(study);
    if (study->phase == QL_ENDED)
        return study->totals->progress;
    if (study->sequential && study->phase == QL_SEARCHING)
        return progress_with_unretired(study);
    return ql_totals_preview(study->totals, study->problem, batch->scored,
                             study->phase == QL_SEARCHING ? batch->count : 0, &batch->effort);
}
