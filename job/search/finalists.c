/* Under noise the best single score is mostly luck. So the leading candidates are scored several times more,
 * and the one with the best mean is scored afresh: its first mean won a contest, and is biased too. */
#include "search/driver.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_EVALUATIONS = 100, LEAST_EVALUATIONS = 4, LEAST_SCORES_EACH = 5 };

uint64_t ql_finalist_budget(const ql_job *job) {
    int64_t all = job->stop.evaluations;
    if (!job->problem->noisy || (all >= 0 && all / 2 < LEAST_EVALUATIONS))
        return 0;
    if (all < 0 || all / 10 > MOST_EVALUATIONS)
        return MOST_EVALUATIONS;
    return all / 10 > LEAST_EVALUATIONS ? (uint64_t)all / 10 : LEAST_EVALUATIONS;
}

/* Far above the search's own ids, which go on if the run is extended, and new for each extension. */
static uint64_t first_id(const ql_search_progress *progress) {
    return UINT64_C(1000000000000) + progress->evaluations * MOST_EVALUATIONS;
}

static bool is_chosen(const ql_driver *driver, const ql_scored *candidate) {
    const ql_search_outcome *outcome = driver->outcome;
    size_t size = ql_space_identity_size(driver->job->problem->space);
    for (size_t i = 0; i < outcome->finalist_count; i++)
        if (memcmp(outcome->finalists[i].mean.genome->data, candidate->genome->data, size) == 0)
            return true;
    return false;
}

/* The best so far, and then the best distinct members of the living population. */
static ql_status choose(ql_driver *driver, size_t wanted) {
    const ql_problem *problem = driver->job->problem;
    ql_search_outcome *outcome = driver->outcome;
    const ql_scored *members, *next = &driver->standing->progress.best;
    size_t count = driver->state->steps->members(driver->state->method, &members);
    while (next && outcome->finalist_count < wanted) {
        double *values = calloc(problem->value_count, sizeof *values);
        if (!values)
            return ql_out_of_memory();
        outcome->finalists[outcome->finalist_count++].mean =
            (ql_scored){.id = next->id, .genome = ql_blob_hold(next->genome), .values = values};
        next = NULL;
        for (size_t i = 0; i < count; i++)
            if (!members[i].failed && (!next || ql_better(problem, &members[i], next)) &&
                !is_chosen(driver, &members[i]))
                next = &members[i];
    }
    return QL_OK;
}

static void summarise(const ql_problem *problem, const ql_scored *scores, size_t count,
                      ql_finalist *finalist) {
    double *mean = (double *)finalist->mean.values, squares = 0;
    finalist->count = 0;
    memset(mean, 0, problem->value_count * sizeof *mean);
    for (const ql_scored *score = scores; score < scores + count; score++) {
        if (score->failed)
            continue;
        double before = mean[0];
        finalist->count++;
        for (size_t value = 0; value < problem->value_count; value++)
            mean[value] += (score->values[value] - mean[value]) / (double)finalist->count;
        squares += (score->values[0] - before) * (score->values[0] - mean[0]);
    }
    double scored = (double)finalist->count;
    finalist->mean.failed = finalist->count == 0;
    finalist->standard_error = finalist->count > 1 ? sqrt(squares / (scored - 1) / scored) : NAN;
}

/* Scores each of the first `count` finalists `times` times. */
static ql_status score(ql_driver *driver, size_t count, size_t times, uint64_t id) {
    ql_finalist *finalists = driver->outcome->finalists;
    ql_scored originals[MOST_EVALUATIONS];
    for (size_t i = 0; i < count * times; i++)
        originals[i] = finalists[i / times].mean;
    ql_status status = ql_score_copies(driver, originals, count * times, id);
    QL_TRY(ql_driver_absorb(driver, NULL, 0));
    for (size_t i = 0; status == QL_OK && i < count; i++)
        summarise(driver->job->problem, driver->brood.children + i * times, times, &finalists[i]);
    ql_brood_shorten(&driver->brood, 0);
    return status;
}

static void put_in_order(const ql_problem *problem, ql_finalist *finalists, size_t count) {
    for (size_t i = 1; i < count; i++) {
        for (size_t at = i; at > 0 && ql_better(problem, &finalists[at].mean, &finalists[at - 1].mean);
             at--) {
            ql_finalist better = finalists[at];
            finalists[at] = finalists[at - 1];
            finalists[at - 1] = better;
        }
    }
}

static ql_status hold_contest(ql_driver *driver, uint64_t budget) {
    ql_search_outcome *outcome = driver->outcome;
    uint64_t id = first_id(&driver->standing->progress), wanted = budget / 2 / LEAST_SCORES_EACH;
    QL_TRY(choose(driver, wanted < 1 ? 1 : wanted < QL_MOST_FINALISTS ? wanted : QL_MOST_FINALISTS));
    size_t count = outcome->finalist_count, times = count > 1 ? budget / 2 / count : 0;
    if (times > 0) {
        QL_TRY(score(driver, count, times, id));
        put_in_order(driver->job->problem, outcome->finalists, count);
    }
    return score(driver, 1, budget - count * times, id + count * times);
}

ql_status ql_test_finalists(ql_driver *driver) {
    ql_search_outcome *outcome = driver->outcome;
    ql_search_progress *progress = &outcome->standing.progress;
    uint64_t budget = ql_finalist_budget(driver->job);
    int64_t all = driver->job->stop.evaluations;
    /* A resume may have lowered the limit to below what is spent. */
    bool affordable = all < 0 || progress->evaluations + budget <= (uint64_t)all;
    if (budget == 0 || !affordable || !progress->best.genome || progress->stopped_by == QL_STOP_INTERRUPTED)
        return QL_OK;
    driver->untimed = true;
    ql_status status = hold_contest(driver, budget);
    if (status == QL_OK && !outcome->finalists[0].mean.failed) {
        ql_standing_set_best(&outcome->standing, driver->job->problem, &outcome->finalists[0].mean);
        return QL_OK;
    }
    ql_finalists_clear(outcome);
    if (status == QL_CANCELLED)
        progress->stopped_by = QL_STOP_INTERRUPTED;
    return status == QL_CANCELLED ? QL_OK : status;
}

void ql_finalists_clear(ql_search_outcome *outcome) {
    while (outcome->finalist_count > 0) {
        ql_scored *mean = &outcome->finalists[--outcome->finalist_count].mean;
        ql_blob_release(mean->genome);
        free((double *)mean->values);
    }
}
