#include <quadlink/internal/totals.h>

ql_status ql_totals_start(ql_totals *totals, const ql_problem *problem, const ql_method *method) {
    *totals = (ql_totals){.progress = {.generation = -1, .score = NAN, .mean = NAN},
                          .best_values = calloc(problem->value_count, sizeof(double)),
                          .improved_in = -1};
    ql_trend_start(&totals->trend);
    if (!totals->best_values)
        return ql_out_of_memory();
    return problem->objective_count > 1 ? ql_front_new(method, &totals->front) : QL_OK;
}

void ql_totals_clear(ql_totals *totals) {
    ql_blob_release(totals->progress.best.genome);
    free(totals->best_values);
    ql_front_free(totals->front);
    ql_sample_clear(&totals->sample);
    *totals = (ql_totals){0};
}

void ql_totals_set_best(ql_totals *totals, const ql_problem *problem, const ql_scored *best) {
    ql_search_progress *progress = &totals->progress;
    ql_blob_hold(best->genome);
    ql_blob_release(progress->best.genome);
    progress->best = *best;
    progress->best.values = memcpy(totals->best_values, best->values, problem->value_count * sizeof(double));
    progress->score = best->values[0];
    progress->violation = ql_violation(problem, best->values);
}

ql_status ql_totals_copy(ql_totals *copy, const ql_problem *problem, const ql_totals *totals) {
    copy->progress = totals->progress;
    copy->progress.best = (ql_scored){0};
    copy->improved_in = totals->improved_in;
    copy->trend = totals->trend;
    copy->repeated = totals->repeated;
    QL_TRY(ql_sample_copy(&copy->sample, &totals->sample));
    if (totals->progress.best.genome)
        ql_totals_set_best(copy, problem, &totals->progress.best);
    if (!totals->front)
        return QL_OK;
    ql_front *front = NULL;
    QL_TRY(ql_front_copy(totals->front, &front));
    ql_front_free(copy->front);
    copy->front = front;
    return QL_OK;
}

static void add_effort(ql_search_progress *progress, const ql_effort *effort) {
    progress->evaluations += effort->evaluations;
    progress->gradient_passes += effort->gradient_passes;
    progress->failures += effort->failures;
    progress->pruned += effort->pruned;
}

/* Of equals, the one found first stays the best. */
static const ql_scored *best_of(const ql_totals *totals, const ql_problem *problem, const ql_scored *trials,
                                size_t count) {
    const ql_scored *best = &totals->progress.best;
    /* Without constraints, one comparison dismisses nearly every trial. */
    double sign = problem->objectives[0].maximize ? -1 : 1, bar = INFINITY;
    for (size_t i = 0; i < count && !totals->front; i++) {
        const ql_scored *trial = &trials[i];
        if (!trial->values || trial->failed || (sign * trial->values[0] > bar && !trial->solved))
            continue;
        if (!best->genome || ql_better(problem, trial, best))
            best = trial;
        if (problem->value_count == 1)
            bar = sign * best->values[0];
    }
    return best;
}

static void count_alike(ql_totals *totals, const ql_problem *problem, const ql_scored *trials, size_t count) {
    ql_search_progress *progress = &totals->progress;
    const ql_scored *first = &progress->best;
    if (totals->front ? ql_front_members(totals->front, &first) == 0 : !first->genome)
        first = NULL;
    for (const ql_scored *trial = trials; count > 0 && progress->alike != QL_VARIED; trial++, count--) {
        if (!trial->values || trial->failed)
            continue;
        first = first ? first : trial;
        if (memcmp(first->values, trial->values, problem->value_count * sizeof(double)) != 0)
            progress->alike = QL_VARIED;
        else
            progress->alike += !ql_same_candidate(problem, first, trial);
    }
}

ql_status ql_totals_add(ql_totals *totals, const ql_problem *problem, const ql_scored *trials, size_t count,
                        const ql_effort *effort) {
    count_alike(totals, problem, trials, count);
    const ql_scored *best = best_of(totals, problem, trials, count);
    if (best != &totals->progress.best) {
        ql_totals_set_best(totals, problem, best);
        totals->improved_in = totals->progress.generation + 1;
    }
    add_effort(&totals->progress, effort);
    QL_TRY(ql_sample_offer(&totals->sample, problem, trials, count));
    return totals->front ? ql_front_add(totals->front, trials, count) : QL_OK;
}

ql_search_progress ql_totals_preview(const ql_totals *totals, const ql_problem *problem,
                                     const ql_scored *trials, size_t count, const ql_effort *effort) {
    ql_search_progress progress = totals->progress;
    add_effort(&progress, effort);
    progress.best = *best_of(totals, problem, trials, count);
    if (progress.best.genome) {
        progress.score = progress.best.values[0];
        progress.violation = ql_violation(problem, progress.best.values);
    }
    return progress;
}

void ql_totals_measure_front(ql_totals *totals, const ql_problem *problem) {
    const ql_scored *members;
    if (ql_front_members(totals->front, &members) == 0)
        return;
    bool advanced = ql_front_has_advanced(totals->front);
    double hypervolume = ql_front_hypervolume(totals->front);
    /* It falls only when the front has become so much better that the reference point moves in. */
    if (hypervolume != totals->progress.score || (hypervolume == 0 && advanced))
        totals->improved_in = totals->progress.generation;
    totals->progress.score = hypervolume;
    totals->progress.violation = ql_violation(problem, members->values);
}

double ql_mean_objective(const ql_scored *members, size_t count) {
    double sum = 0;
    size_t summed = 0;
    for (size_t i = 0; i < count; i++) {
        if (members[i].values && !members[i].failed) {
            sum += members[i].values[0];
            summed++;
        }
    }
    return summed ? sum / (double)summed : NAN;
}
