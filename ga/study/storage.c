/* A study as sections of a checkpoint or a saved search. docs/formats.md lists them. */
#include "study/state.h"

#include <quadlink/internal/tagged.h>

#define TOTALS "STND"
#define TREND "TRND"
#define FAILURES "FAIL"
#define UNFINISHED "OPEN"
#define PRUNED "PRUN"
#define QUEUE "QUEU"
#define KNOWN "KNWN"
#define SAMPLE "SMPL"
#define HISTORY "SEEN"
#define ENDING "OVER"

static const char what[] = "the saved search";

/* ---- The totals ---- */

/* A count or a time, which must leave room to be added to. */
static int64_t get_counter(ql_reader *in, int64_t least) {
    int64_t value = ql_get_i64(in);
    in->failed |= value < least || value > INT64_MAX / 2;
    return in->failed ? least : value;
}

static void put_progress(ql_writer *out, const ql_problem *problem, const ql_search_progress *progress) {
    ql_put_i64(out, progress->generation);
    ql_put_u64(out, progress->evaluations);
    ql_put_u64(out, progress->gradient_passes);
    ql_put_u64(out, progress->failures);
    ql_put_u64(out, progress->hosts_lost);
    ql_put_i64(out, progress->elapsed_ns);
    ql_put_f64(out, progress->mean);
    const ql_scored *best = &progress->best;
    ql_put_u8(out, best->genome != NULL);
    if (!best->genome)
        return;
    ql_put_u64(out, best->id);
    ql_put_u8(out, best->solved);
    ql_put_bytes(out, best->values, problem->value_count * sizeof(double));
    ql_put_bytes(out, best->genome->data, problem->genome_size);
}

static ql_status get_progress(ql_reader *in, const ql_problem *problem, ql_totals *totals) {
    ql_search_progress *progress = &totals->progress;
    progress->generation = get_counter(in, -1);
    progress->evaluations = (uint64_t)get_counter(in, 0);
    progress->gradient_passes = ql_get_u64(in);
    progress->failures = ql_get_u64(in);
    progress->hosts_lost = ql_get_u64(in);
    progress->elapsed_ns = get_counter(in, 0);
    progress->mean = ql_get_f64(in);
    if (!ql_get_u8(in))
        return ql_reader_status(in, what);
    ql_scored *best = &progress->best;
    best->id = ql_get_u64(in);
    best->solved = ql_get_u8(in);
    if (!(best->genome = ql_blob_new(problem->genome_size)))
        return ql_out_of_memory();
    best->values = totals->best_values;
    in->failed |= ql_get_u64(in) != problem->value_count * sizeof(double);
    ql_get_into(in, totals->best_values, problem->value_count * sizeof(double));
    progress->score = best->values[0];
    progress->violation = ql_violation(problem, best->values);
    in->failed |= ql_get_u64(in) != problem->genome_size;
    ql_get_genome(in, problem, best->genome);
    in->failed |= !ql_values_are_finite(problem, best->values);
    return ql_reader_status(in, what);
}

static void put_front(ql_writer *out, const ql_totals *totals) {
    if (!totals->front)
        return;
    ql_put_f64(out, totals->progress.score);
    ql_front_save(totals->front, out);
}

static ql_status get_front(ql_reader *in, const ql_problem *problem, ql_totals *totals) {
    if (!totals->front)
        return QL_OK;
    totals->progress.score = ql_get_f64(in);
    QL_TRY(ql_front_load(totals->front, in));
    const ql_scored *members;
    if (ql_front_members(totals->front, &members) > 0)
        totals->progress.violation = ql_violation(problem, members->values);
    return QL_OK;
}

/* A study that is stored without this count is taken to have seen different scores. */
static void get_alike(ql_reader *in, ql_search_progress *progress) {
    progress->alike = !in->failed && ql_reader_left(in) > 0 ? get_counter(in, QL_VARIED) : QL_VARIED;
}

/* Most studies have nothing to store here. */
static void put_trend(const ql_study *study, ql_writer *out) {
    const ql_totals *totals = &study->observed;
    if (totals->progress.alike == QL_VARIED && !totals->trend.best_is_given &&
        isinf(totals->trend.record.violation))
        return;
    size_t mark = ql_section_begin(out, TREND);
    ql_put_i64(out, totals->progress.alike);
    ql_trend_save(&totals->trend, out);
    ql_margins_save(&study->margins, out);
    ql_section_end(out, mark);
}

static ql_status get_trend(ql_study *study, ql_reader sections) {
    ql_reader in = ql_section_find(sections, TREND);
    bool absent = in.failed;
    get_alike(&in, &study->observed.progress);
    if (absent)
        return QL_OK;
    ql_trend_load(&study->observed.trend, &in);
    QL_TRY(ql_margins_load(&study->margins, study->problem, &in));
    return ql_reader_status(&in, what);
}

/* The sample of a search that has ended follows, if it has trials that the method never observed. */
static void put_sample(const ql_study *study, ql_writer *out) {
    if (study->totals->sample.trials.count == 0)
        return;
    size_t mark = ql_section_begin(out, SAMPLE);
    ql_sample_save(&study->observed.sample, study->problem, out);
    if (!ql_samples_are_equal(&study->observed.sample, &study->totals->sample))
        ql_sample_save(&study->totals->sample, study->problem, out);
    ql_section_end(out, mark);
}

static ql_status get_sample(ql_study *study, ql_reader sections) {
    ql_reader in = ql_section_find(sections, SAMPLE);
    if (in.failed)
        return QL_OK;
    QL_TRY(ql_sample_load(&study->observed.sample, study->problem, &in));
    QL_TRY(ql_reader_left(&in) > 0 ? ql_sample_load(&study->ending.sample, study->problem, &in)
                                   : ql_sample_copy(&study->ending.sample, &study->observed.sample));
    return ql_reader_status(&in, what);
}

/* ---- What is unfinished ---- */

static void put_points(const ql_problem *problem, const ql_point_list *points, ql_writer *out) {
    ql_put_u64(out, points->count);
    for (size_t i = 0; i < points->count; i++) {
        const ql_scored *point = &points->items[i];
        ql_put_u64(out, point->id);
        ql_put_raw(out, point->genome->data, point->genome->size);
        ql_put_bytes(out, point->values, point->values ? problem->value_count * sizeof(double) : 0);
    }
}

static ql_status get_point(ql_study *study, ql_reader *in, bool is_known) {
    const ql_problem *problem = study->problem;
    double *scratch = study->ending.best_values;
    ql_scored point = {.id = ql_get_u64(in), .genome = ql_blob_new(problem->genome_size)};
    if (!point.genome)
        return ql_out_of_memory();
    ql_get_genome(in, problem, point.genome);
    if (ql_get_u64(in) > 0) {
        ql_get_into(in, scratch, problem->value_count * sizeof *scratch);
        point.values = scratch;
        point.failed = !ql_values_are_finite(problem, scratch);
    }
    in->failed |= !point.values ? is_known : study->sequential && !is_known;
    ql_status status = in->failed ? QL_OK
                       : is_known ? ql_known_keep(study, &point)
                                  : ql_points_add(&study->outside.points, problem, &point);
    ql_blob_release(point.genome);
    return status;
}

static ql_status get_points(ql_study *study, ql_reader *in, bool are_known) {
    for (size_t left = ql_get_count(in, study->problem->genome_size); left > 0 && !in->failed; left--)
        QL_TRY(get_point(study, in, are_known));
    for (size_t i = 0; are_known && i < study->known.count && !in->failed && ql_reader_left(in) > 0; i++) {
        size_t size;
        const void *residuals = ql_get_bytes(in, &size);
        QL_TRY(ql_known_keep_residuals(study, i, ql_reader_of(residuals, size)));
    }
    return ql_reader_status(in, what);
}

/* The ending of an expensive trial comes back from the journal or the cache, with all that belongs to it. */
static void put_ending_of(const ql_study *study, const ql_batch *batch, ql_writer *out) {
    ql_trial_state state = batch->trials->state;
    bool has_values = batch->scored->values && !study->problem->expensive;
    ql_put_u8(out, (uint8_t)(has_values || state == QL_TRIAL_KNOWN ? state : QL_TRIAL_WAITING));
    if (has_values)
        ql_put_raw(out, batch->values, study->problem->value_count * sizeof(double));
}

/* A generation is proposed again, but the steady state cannot go back to the population that a trial came
 * from. */
static void put_trials(const ql_study *study, ql_writer *out) {
    ql_put_u64(out, study->generational ? 0 : study->open.count);
    for (size_t i = 0; !study->generational && i < study->open.count; i++) {
        const ql_batch *batch = study->open.items[i];
        const ql_recipe *recipe = batch->recipes;
        ql_put_u64(out, recipe->id);
        ql_put_u8(out, recipe->variant);
        ql_put_u8(out, recipe->parent_count);
        ql_put_raw(out, recipe->parents, sizeof recipe->parents);
        ql_put_raw(out, recipe->arguments, sizeof recipe->arguments);
        ql_put_u32(out, batch->trials->attempts);
        ql_put_raw(out, batch->scored->genome->data, study->problem->genome_size);
        if (study->sequential)
            put_ending_of(study, batch, out);
    }
}

/* `genome` is scratch. */
static ql_status get_trial(ql_study *study, ql_reader *in, ql_blob *genome) {
    ql_recipe recipe = {.id = ql_get_u64(in)};
    recipe.variant = ql_get_u8(in);
    recipe.parent_count = ql_get_u8(in);
    ql_get_into(in, recipe.parents, sizeof recipe.parents);
    ql_get_into(in, recipe.arguments, sizeof recipe.arguments);
    uint32_t attempts = ql_get_u32(in);
    ql_get_genome(in, study->problem, genome);
    ql_trial_state state = study->sequential ? ql_get_u8(in) : QL_TRIAL_WAITING;
    in->failed |= study->problem->expensive ? state != QL_TRIAL_WAITING && state != QL_TRIAL_KNOWN
                                            : state > QL_TRIAL_WAITING;
    in->failed |= study->generational || recipe.parent_count > 2 || recipe.id >= study->next_id ||
                  ql_study_locate(study, recipe.id).count > 0 ||
                  !(study->sequential || (fabs(recipe.arguments[0]) <= 1 && fabs(recipe.arguments[1]) <= 1));
    QL_TRY(ql_reader_status(in, what));
    QL_TRY(ql_study_reopen(study, &recipe, genome, state == QL_TRIAL_KNOWN));
    ql_batch *batch = ql_study_locate(study, recipe.id).batch;
    batch->trials->attempts = attempts;
    if (state >= QL_TRIAL_WAITING)
        return QL_OK;
    ql_get_into(in, batch->values, study->problem->value_count * sizeof(double));
    in->failed |= state != QL_TRIAL_FAILED && !ql_values_are_finite(study->problem, batch->values);
    ql_queue_restore_ending(study, batch, state);
    return QL_OK;
}

static ql_status get_unfinished(ql_study *study, ql_reader *in) {
    size_t genome_size = study->problem->genome_size;
    ql_outside *outside = &study->outside;
    outside->added = (uint64_t)get_counter(in, 0);
    outside->placed = ql_get_u64(in);
    QL_TRY(get_points(study, in, false));
    in->failed |= outside->placed != QL_NONE_PLACED_YET && outside->placed > outside->points.count;
    ql_blob *genome = ql_blob_new(genome_size);
    ql_status status = genome ? QL_OK : ql_out_of_memory();
    for (size_t left = ql_get_count(in, genome_size); left > 0 && status == QL_OK; left--)
        status = get_trial(study, in, genome);
    ql_blob_release(genome);
    return status == QL_OK ? ql_reader_status(in, what) : status;
}

static void put_queue(const ql_study *study, ql_writer *out) {
    size_t mark = ql_section_begin(out, QUEUE);
    ql_put_u64(out, study->repeats);
    ql_put_u64(out, study->recent.count);
    ql_put_raw(out, study->recent.items, study->recent.count * sizeof(ql_level));
    ql_section_end(out, mark);
}

static ql_status get_queue(ql_study *study, ql_reader sections) {
    ql_reader in = ql_section_find(sections, QUEUE);
    study->repeats = (uint64_t)get_counter(&in, 0);
    for (size_t left = ql_get_count(&in, sizeof(ql_level)); left > 0; left--) {
        ql_level level;
        ql_get_into(&in, &level, sizeof level);
        QL_TRY(ql_list_append(&study->recent, level));
    }
    return ql_reader_status(&in, what);
}

/* ---- The whole study ---- */

/* The fields that only some studies need are stored only for them. */
void ql_study_save(const ql_study *study, ql_writer *out) {
    size_t mark = ql_section_begin(out, TOTALS);
    put_progress(out, study->problem, &study->observed.progress);
    ql_put_i64(out, study->observed.improved_in);
    ql_put_u64(out, study->settings.node_count);
    ql_put_u8(out, study->stale);
    if (study->problem->expensive)
        ql_put_i64(out, study->observed.repeated);
    if (!study->generational)
        ql_put_u64(out, study->next_id);
    put_front(out, &study->observed);
    ql_section_end(out, mark);
    put_trend(study, out);
    put_sample(study, out);
    if (study->observed.progress.pruned > 0) {
        mark = ql_section_begin(out, PRUNED);
        ql_put_u64(out, study->observed.progress.pruned);
        ql_section_end(out, mark);
    }

    if (study->first_failure || study->timed_out) {
        mark = ql_section_begin(out, FAILURES);
        ql_put_u8(out, study->timed_out);
        ql_put_u64(out, study->first_failure_id);
        ql_put_text(out, study->first_failure ? study->first_failure : "");
        ql_section_end(out, mark);
    }
    if (!study->method)
        return;
    if (study->known.count > 0) {
        mark = ql_section_begin(out, KNOWN);
        put_points(study->problem, &study->known, out);
        for (size_t i = 0; study->problem->residuals && i < study->known.count; i++) {
            const ql_blob *residuals = study->known.items[i].residuals;
            ql_put_bytes(out, residuals ? residuals->data : NULL, residuals ? residuals->size : 0);
        }
        ql_section_end(out, mark);
    }
    if (study->sequential)
        put_queue(study, out);
    mark = ql_section_begin(out, UNFINISHED);
    ql_put_u64(out, study->outside.added);
    ql_put_u64(out, study->outside.placed);
    put_points(study->problem, &study->outside.points, out);
    put_trials(study, out);
    ql_section_end(out, mark);
    mark = ql_section_begin(out, QL_SECTION_METHOD);
    study->steps->save(study->state, out);
    ql_section_end(out, mark);
}

/* A method that has generations stores its own next id, and proposing one changes nothing. */
static ql_status load_method(ql_study *study, ql_reader *in) {
    QL_TRY(study->steps->load(study->state, in));
    if (!study->generational)
        return QL_OK;
    const ql_recipe *recipes;
    size_t count;
    QL_TRY(study->steps->propose(study->state, &(ql_request){0}, &recipes, &count));
    study->next_id = recipes->id;
    return QL_OK;
}

ql_status ql_study_load(ql_study *study, ql_reader sections) {
    ql_totals *totals = &study->observed;
    ql_reader in = ql_section_find(sections, TOTALS);
    QL_TRY(get_progress(&in, study->problem, totals));
    totals->improved_in = get_counter(&in, -1);
    study->settings.node_count = ql_get_u64(&in);
    study->stale = ql_get_u8(&in);
    if (study->problem->expensive)
        totals->repeated = get_counter(&in, 0);
    if (!study->generational)
        study->next_id = (uint64_t)get_counter(&in, 0);
    QL_TRY(get_front(&in, study->problem, totals));
    in.failed |= study->settings.node_count == 0;
    QL_TRY(ql_reader_status(&in, what));
    QL_TRY(get_trend(study, sections));
    QL_TRY(get_sample(study, sections));
    in = ql_section_find(sections, PRUNED);
    totals->progress.pruned = (uint64_t)get_counter(&in, 0);

    in = ql_section_find(sections, FAILURES);
    study->timed_out = ql_get_u8(&in);
    study->first_failure_id = ql_get_u64(&in);
    const char *cause = ql_get_text(&in);
    if (*cause && !(study->first_failure = strdup(cause)))
        return ql_out_of_memory();
    if (!study->method)
        return QL_OK;
    in = ql_section_find(sections, KNOWN);
    QL_TRY(in.failed ? QL_OK : get_points(study, &in, true));
    QL_TRY(study->sequential ? get_queue(study, sections) : QL_OK);
    in = ql_section_find(sections, UNFINISHED);
    QL_TRY(in.failed ? QL_OK : get_unfinished(study, &in));
    in = ql_section_find(sections, QL_SECTION_METHOD);
    return load_method(study, &in);
}

ql_status ql_study_outdate(ql_study *study) {
    ql_totals *totals = &study->observed;
    free(study->first_failure);
    study->first_failure = NULL;
    if (study->sequential)
        ql_queue_forget_endings(study);
    if (totals->progress.evaluations == 0)
        return QL_OK;
    QL_TRY(ql_known_forget(study));
    study->recent.count = 0;
    ql_blob_release(totals->progress.best.genome);
    totals->progress.best = (ql_scored){0};
    totals->progress.score = totals->progress.mean = NAN;
    totals->progress.violation = 0;
    /* A population that has converged may well score alike. */
    totals->progress.alike = QL_VARIED;
    ql_trend_start(&totals->trend);
    ql_sample_clear(&totals->sample);
    ql_margins_clear(&study->margins);
    study->stale = true;
    if (!totals->front)
        return QL_OK;
    ql_front_free(totals->front);
    return ql_front_new(study->method, &totals->front);
}

ql_status ql_study_load_format_1(ql_study *study, ql_reader *in) {
    const ql_problem *problem = study->problem;
    ql_totals *totals = &study->observed;
    totals->progress.evaluations = (uint64_t)get_counter(in, 0);
    totals->progress.generation = (int64_t)totals->progress.evaluations / study->method->population - 1;
    totals->progress.alike = QL_VARIED;
    study->next_id = (uint64_t)get_counter(in, 0);
    if (ql_get_u8(in)) {
        ql_scored *best = &totals->progress.best;
        *best = (ql_scored){
            .id = ql_get_u64(in), .genome = ql_blob_new(problem->genome_size), .values = totals->best_values};
        if (!best->genome)
            return ql_out_of_memory();
        ql_get_into(in, totals->best_values, problem->value_count * sizeof(double));
        ql_get_genome(in, problem, best->genome);
        in->failed |= !ql_values_are_finite(problem, best->values);
    }
    QL_TRY(ql_reader_status(in, what));
    QL_TRY(totals->front ? ql_front_load(totals->front, in) : QL_OK);
    return load_method(study, in);
}

/* ---- The ending ---- */

void ql_study_put_ending(const ql_study *study, ql_writer *out) {
    put_progress(out, study->problem, &study->totals->progress);
    ql_put_text(out, ql_stop_reason_name(study->totals->progress.stopped_by));
}

/* The reason is stored by name, so that the list of reasons may grow anywhere. */
ql_status ql_study_get_ending(ql_study *study, ql_reader *in) {
    study->phase = QL_ENDED;
    study->totals = &study->ending;
    QL_TRY(get_progress(in, study->problem, study->totals));
    const char *name = ql_get_text(in);
    ql_stop_reason *reason = &study->totals->progress.stopped_by;
    while (*reason < QL_STOP_INTERRUPTED && strcmp(name, ql_stop_reason_name(*reason)) != 0)
        ++*reason;
    in->failed |= *reason == QL_STOP_INTERRUPTED;
    return ql_reader_status(in, what);
}

void ql_study_put_winners(const ql_study *study, ql_writer *out) {
    const ql_problem *problem = study->problem;
    put_front(out, study->totals);
    if (problem->noisy)
        ql_put_u64(out, study->contest.count);
    for (size_t i = 0; i < study->contest.count; i++) {
        const ql_finalist *finalist = &study->contest.finalists[i];
        ql_put_u64(out, finalist->mean.id);
        ql_put_u64(out, finalist->count);
        ql_put_f64(out, finalist->standard_error);
        ql_put_raw(out, finalist->mean.values, problem->value_count * sizeof(double));
        ql_put_raw(out, finalist->mean.genome->data, problem->genome_size);
    }
}

ql_status ql_study_get_winners(ql_study *study, ql_reader *in) {
    const ql_problem *problem = study->problem;
    QL_TRY(get_front(in, problem, study->totals));
    size_t count = problem->noisy ? ql_get_count(in, problem->genome_size) : 0;
    in->failed |= count > QL_MOST_FINALISTS;
    while (!in->failed && study->contest.count < count) {
        ql_finalist *finalist = &study->contest.finalists[study->contest.count++];
        double *values = calloc(problem->value_count, sizeof *values);
        finalist->mean = (ql_scored){.genome = ql_blob_new(problem->genome_size), .values = values};
        if (!values || !finalist->mean.genome)
            return ql_out_of_memory();
        finalist->mean.id = ql_get_u64(in);
        finalist->count = ql_get_u64(in);
        finalist->mean.failed = finalist->count == 0;
        finalist->standard_error = ql_get_f64(in);
        ql_get_into(in, values, problem->value_count * sizeof *values);
        ql_get_genome(in, problem, finalist->mean.genome);
    }
    return ql_reader_status(in, what);
}

void ql_study_put_alike(const ql_study *study, ql_writer *out) {
    ql_put_i64(out, study->totals->progress.alike);
    if (study->totals->progress.pruned > 0)
        ql_put_u64(out, study->totals->progress.pruned);
}

void ql_study_get_alike(ql_study *study, ql_reader *in) {
    get_alike(in, &study->totals->progress);
    study->totals->progress.pruned = !in->failed && ql_reader_left(in) > 0 ? (uint64_t)get_counter(in, 0) : 0;
}

/* ---- In place of a journal ---- */

void ql_study_save_rest(const ql_study *study, ql_writer *out) {
    size_t mark = ql_section_begin(out, HISTORY);
    ql_cache_save(&study->cache, study->problem, out);
    ql_reports_save(&study->reports, out);
    ql_section_end(out, mark);
    if (study->phase != QL_ENDED)
        return;
    mark = ql_section_begin(out, ENDING);
    ql_study_put_ending(study, out);
    ql_study_put_winners(study, out);
    ql_section_end(out, mark);
}

ql_status ql_study_load_rest(ql_study *study, ql_reader sections) {
    ql_reader in = ql_section_find(sections, HISTORY);
    QL_TRY(ql_cache_load(&study->cache, study->problem, &in));
    for (size_t i = 0; study->sequential && i < study->open.count; i++) {
        ql_batch *batch = study->open.items[i];
        const ql_cached *known = ql_cache_find(&study->cache, study->problem, batch->scored);
        if (batch->waiting > 0 && known && known->state != QL_TRIAL_WAITING) {
            ql_cache_recall(&study->cache, study->problem, batch->scored, batch->values);
            ql_queue_restore_ending(study, batch, known->state);
        }
    }
    QL_TRY(ql_reports_load(&study->reports, study->problem->objective_count, &in));
    QL_TRY(ql_reader_status(&in, what));
    in = ql_section_find(sections, ENDING);
    if (in.failed)
        return QL_OK;
    QL_TRY(ql_study_get_ending(study, &in));
    return ql_study_get_winners(study, &in);
}
