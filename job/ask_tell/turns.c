#include "ask_tell/ga.h"

#include <quadlink/internal/constraints.h>

#include <inttypes.h>

/* Nothing can be cancelled here, so a search ends only once every trial is back. */
static bool is_due_to_end(const ql_ga *ga) {
    return !ql_study_has_ended(ga->study) && ql_study_look(ga->study).out == 0 &&
           ql_study_stopped(ga->study) != QL_RUNNING;
}

/* The clock runs only for a rule that needs it, so that equal searches save as equal bytes. */
static ql_status apply_rules(ql_ga *ga) {
    if (ga->job->stop.time_ns >= 0 && !ql_study_has_ended(ga->study))
        ql_study_set_clock(ga->study, ql_now() - ga->started, 0);
    return is_due_to_end(ga) ? ql_study_end(ga->study, ql_study_stopped(ga->study)) : QL_OK;
}

const char *ql_ga_stopped(ql_ga *ga) {
    bool ended = ga && apply_rules(ga) == QL_OK && ql_study_has_ended(ga->study);
    return ended ? ql_stop_reason_name(ql_study_stopped(ga->study)) : NULL;
}

/* `x` is the room for its genes. */
static ql_candidate show(const ql_ga *ga, const ql_scored *trial, double *x) {
    const ql_space *space = ga->job->problem->space;
    memmove(x, ql_space_genes(space, trial->genome->data, x), ql_space_gene_count(space) * sizeof *x);
    return (ql_candidate){
        .id = trial->id, .seed = ql_candidate_seed((uint64_t)ga->job->seed, 0, trial->id), .x = x};
}

static ql_status check_list(const char *call, const ql_ga *ga, const ql_candidate **candidates,
                            size_t *count) {
    if (candidates)
        *candidates = NULL;
    if (count)
        *count = 0;
    if (!ga || !candidates || !count)
        return ql_fail(QL_MISUSE, "%s needs a search, and places for the list and its count", call);
    return QL_OK;
}

/* ---- Asking ---- */

static ql_status list_trials(ql_ga *ga, ql_trials trials) {
    for (size_t i = trials.first; i < trials.first + trials.count; i++) {
        ql_blob **x = &trials.batch->trials[i].attachment;
        if (!*x && !(*x = ql_blob_new(ql_ga_gene_count(ga) * sizeof(double))))
            return ql_out_of_memory();
        QL_TRY(ql_list_append(&ga->asked, show(ga, &trials.batch->scored[i], (double *)(*x)->data)));
    }
    return QL_OK;
}

/* Trials that the caller never saw must not stay out. */
static ql_status take_back(ql_ga *ga, ql_trials latest, ql_status status) {
    for (size_t i = 0; i < latest.count; i++)
        QL_TRY(ql_study_void(ga->study, (ql_trials){latest.batch, latest.first + i, 1}));
    for (size_t i = 0; i < ga->asked.count; i++) {
        ql_trials trial = ql_study_find(ga->study, ga->asked.items[i].id);
        QL_TRY(trial.count > 0 ? ql_study_void(ga->study, trial) : QL_OK);
    }
    return status;
}

ql_status ql_ga_ask_for(ql_ga *ga, size_t most, const ql_candidate **candidates, size_t *count) {
    QL_TRY(check_list("ql_ga_ask_for", ga, candidates, count));
    QL_TRY(ql_ga_check("ql_ga_ask_for", ga));
    ga->asked.count = 0;
    ql_trials trials;
    do {
        QL_TRY(apply_rules(ga));
        size_t room = ql_job_busy_nodes(ga->job, SIZE_MAX) - ql_study_look(ga->study).out;
        QL_TRY(
            ql_study_ask(ga->study, room < most - ga->asked.count ? room : most - ga->asked.count, &trials));
        ql_status status = list_trials(ga, trials);
        if (status != QL_OK)
            return take_back(ga, trials, status);
        /* Asking can itself meet a rule, by finding that all which is left is known already. */
    } while (trials.count > 0 || is_due_to_end(ga));
    *candidates = ga->asked.items;
    *count = ga->asked.count;
    return QL_OK;
}

static ql_status refuse_asking(ql_ga *ga) {
    if (ql_ga_stopped(ga))
        return ql_fail(QL_MISUSE, "the search has stopped (%s); see ql_ga_stopped", ql_ga_stopped(ga));
    size_t out = ql_study_look(ga->study).out;
    if (ga->job->method->type->sequential)
        return ql_fail(
            QL_MISUSE,
            "search.parallel and the stop rules leave no room until more is told; candidate %" PRIu64
            " has been out for longest",
            ql_study_first_out(ga->study));
    if (ql_job_is_steady(ga->job))
        return ql_fail(QL_MISUSE,
                       "the stop rules leave room only for the %zu candidates that have not been told", out);
    return ql_fail(QL_MISUSE,
                   "%zu of the last generation's candidates, from id %" PRIu64
                   ", have not been told; tell each its values or NULL, or use model: steady-state",
                   out, ql_study_first_out(ga->study));
}

ql_status ql_ga_ask(ql_ga *ga, const ql_candidate **candidates, size_t *count) {
    QL_TRY(check_list("ql_ga_ask", ga, candidates, count));
    QL_TRY(ql_ga_ask_for(ga, ql_job_goes_singly(ga->job) ? 1 : SIZE_MAX, candidates, count));
    if (*count > 0)
        return QL_OK;
    *candidates = NULL;
    return refuse_asking(ga);
}

/* ---- Telling ---- */

static ql_status find_trial(const char *call, ql_ga *ga, uint64_t id, ql_trials *trial) {
    QL_TRY(ql_ga_check(call, ga));
    *trial = ql_study_find(ga->study, id);
    return trial->count > 0
               ? QL_OK
               : ql_fail(QL_MISUSE, "candidate %" PRIu64 " was not asked for, or has been told already", id);
}

ql_status ql_ga_report(ql_ga *ga, uint64_t id, int64_t step, double value, bool *go_on) {
    ql_trials trial;
    QL_TRY(find_trial("ql_ga_report", ga, id, &trial));
    return go_on ? ql_study_report(ga->study, trial, step, value, go_on)
                 : ql_fail(QL_MISUSE, "ql_ga_report needs a place for its answer");
}

ql_status ql_ga_tell(ql_ga *ga, uint64_t id, const double *values) {
    ql_trials trial;
    QL_TRY(find_trial("ql_ga_tell", ga, id, &trial));
    const ql_problem *problem = ga->job->problem;
    ql_scored *scored = &trial.batch->scored[trial.first];
    double *kept = ql_batch_values(trial.batch, problem, trial.first);
    bool failed = scored->failed =
        !values || ql_values_of_answer(problem, scored->genome->data, values, "the caller", kept) != QL_OK;
    if (failed)
        memset(kept, 0, problem->value_count * sizeof *kept);
    ql_trace trace = {.status = "ok", .cause = "", .residuals = ql_answer_residuals(problem, values)};
    ql_outcome outcome = {.effort = {1, 0, failed, 0},
                          .trace = problem->residuals && !failed ? &trace : NULL};
    QL_TRY(ql_study_tell(ga->study, trial, &outcome));
    return apply_rules(ga);
}

static ql_status add_point(ql_ga *ga, ql_blob *genome, const double *answer) {
    const ql_problem *problem = ga->job->problem;
    if (!answer)
        return ql_known_check(problem, genome->data) == QL_OK
                   ? ql_study_add(ga->study, genome, NULL)
                   : ql_fail(QL_INVALID, "ql_ga_add: %s", ql_error_text());
    double *values = calloc(problem->value_count, sizeof *values);
    if (!values)
        return ql_out_of_memory();
    if (ql_values_of_answer(problem, genome->data, answer, "the caller", values) != QL_OK)
        values[0] = NAN;
    ql_status status = problem->residuals ? ql_study_add_fitted(ga->study, genome, values,
                                                                ql_answer_residuals(problem, answer))
                                          : ql_study_add(ga->study, genome, values);
    free(values);
    return status;
}

ql_status ql_ga_add(ql_ga *ga, const char *params, const double *values) {
    QL_TRY(ql_ga_check("ql_ga_add", ga));
    if (!params)
        return ql_fail(QL_MISUSE, "ql_ga_add needs the parameters");
    if (!ql_study_takes_points(ga->study))
        return ql_fail(QL_MISUSE, "ql_ga_add: the search has stopped, so it takes no more points");
    ql_yaml *map = NULL;
    QL_TRY(ql_yaml_parse("ql_ga_add", params, strlen(params), &map));
    ql_blob *genome = ql_blob_new(ga->job->problem->genome_size);
    ql_status status =
        genome ? ql_space_read_candidate(ga->job->problem->space, map, genome->data) : ql_out_of_memory();
    if (status == QL_OK)
        status = add_point(ga, genome, values);
    ql_blob_release(genome);
    ql_yaml_free(map);
    return status;
}

/* ---- Looking ---- */

static size_t best_of(const ql_ga *ga, const ql_scored **best) {
    ql_totals *totals = ql_study_look(ga->study).totals;
    *best = &totals->progress.best;
    return totals->front ? ql_front_members(totals->front, best) : (*best)->genome != NULL;
}

ql_status ql_ga_best(ql_ga *ga, const ql_candidate **candidates, size_t *count) {
    QL_TRY(check_list("ql_ga_best", ga, candidates, count));
    const ql_problem *problem = ga->job->problem;
    const ql_scored *best;
    size_t found = best_of(ga, &best), values = ql_reported_count(problem),
           each = values + ql_ga_gene_count(ga);
    QL_TRY(ql_list_reserve(&ga->best, found));
    QL_TRY(ql_list_reserve(&ga->best_numbers, found * each));
    for (size_t i = 0; i < found; i++) {
        double *numbers = ga->best_numbers.items + i * each;
        ql_candidate *shown = &ga->best.items[i];
        *shown = show(ga, &best[i], numbers + values);
        for (size_t value = 0; value < values; value++)
            numbers[value] = best[i].values[ql_reported_place(problem, value)];
        shown->values = numbers;
        shown->feasible = ql_violation(problem, best[i].values) == 0;
    }
    *candidates = found ? ga->best.items : NULL;
    *count = found;
    return QL_OK;
}

ql_status ql_ga_params(ql_ga *ga, uint64_t id, const char **json) {
    if (!ga || !json)
        return ql_fail(QL_MISUSE, "ql_ga_params needs a search, and a place for the text");
    ql_trials trial = ql_study_find(ga->study, id);
    const ql_scored *found = trial.count > 0 ? &trial.batch->scored[trial.first] : NULL, *best;
    for (size_t left = found ? 0 : best_of(ga, &best); left > 0 && !found; left--)
        found = best[left - 1].id == id ? &best[left - 1] : NULL;
    *json = NULL;
    if (!found)
        return ql_fail(QL_MISUSE, "candidate %" PRIu64 " is neither waiting to be told nor among the best",
                       id);
    ql_writer_free(&ga->params);
    ql_space_put_json(ga->job->problem->space, found->genome->data, &ga->params);
    ql_put_u8(&ga->params, 0);
    QL_TRY(ql_writer_status(&ga->params));
    *json = ql_writer_text(&ga->params);
    return QL_OK;
}
