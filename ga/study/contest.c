#include "study/contest.h"

enum { LEAST_SCORES_EACH = 5 };

static bool is_chosen(const ql_contest *contest, const ql_problem *problem, const ql_scored *point) {
    for (size_t i = 0; i < contest->count; i++)
        if (ql_same_candidate(problem, &contest->finalists[i].mean, point))
            return true;
    return false;
}

static ql_status add_finalist(ql_contest *contest, const ql_problem *problem, const ql_scored *point) {
    double *values = calloc(problem->value_count, sizeof *values);
    if (!values)
        return ql_out_of_memory();
    contest->finalists[contest->count++].mean =
        (ql_scored){.id = point->id, .genome = ql_blob_hold(point->genome), .values = values};
    return QL_OK;
}

ql_status ql_contest_choose(ql_contest *contest, const ql_problem *problem, const ql_scored *best,
                            const ql_scored *members, size_t count) {
    uint64_t wanted = contest->budget / 2 / LEAST_SCORES_EACH;
    do {
        QL_TRY(add_finalist(contest, problem, best));
        best = NULL;
        for (size_t i = 0; i < count; i++)
            if (!members[i].failed && (!best || ql_better(problem, &members[i], best)) &&
                !is_chosen(contest, problem, &members[i]))
                best = &members[i];
    } while (best && contest->count < wanted && contest->count < QL_MOST_LEADERS);
    contest->entrants = contest->count;
    if (contest->count > 1)
        contest->times = contest->budget / 2 / contest->count;
    else
        contest->times = contest->margins->count > 0 ? contest->budget / 2 : contest->budget;
    return QL_OK;
}

/* Sets one of a finalist's means, and gives its standard error. */
static double average(const ql_scored *scores, size_t count, size_t value, ql_finalist *finalist) {
    double mean = 0, squares = 0;
    finalist->count = 0;
    for (const ql_scored *score = scores; score < scores + count; score++) {
        if (score->failed)
            continue;
        double before = mean;
        mean += (score->values[value] - mean) / (double)++finalist->count;
        squares += (score->values[value] - before) * (score->values[value] - mean);
    }
    ((double *)finalist->mean.values)[value] = mean;
    double scored = (double)finalist->count;
    return finalist->count > 1 ? sqrt(squares / (scored - 1) / scored) : NAN;
}

static void summarise(const ql_problem *problem, const ql_scored *scores, size_t count,
                      ql_finalist *finalist) {
    const double standard_errors = 2.5;
    finalist->standard_error = average(scores, count, 0, finalist);
    finalist->mean.failed = finalist->count == 0;
    finalist->doubt = finalist->mean.failed ? INFINITY : 0;
    for (size_t value = 1; value < problem->value_count; value++) {
        double error = fmax(average(scores, count, value, finalist), 0);
        if (value < ql_constraints_end(problem))
            finalist->doubt += fmax(finalist->mean.values[value] + standard_errors * error, 0);
    }
}

static bool is_ahead(const ql_problem *problem, const ql_finalist *a, const ql_finalist *b) {
    return a->doubt != b->doubt ? a->doubt < b->doubt : ql_better(problem, &a->mean, &b->mean);
}

static void put_in_order(const ql_problem *problem, ql_finalist *finalists, size_t count) {
    for (size_t i = 1; i < count; i++) {
        for (size_t at = i; at > 0 && is_ahead(problem, &finalists[at], &finalists[at - 1]); at--) {
            ql_finalist better = finalists[at];
            finalists[at] = finalists[at - 1];
            finalists[at - 1] = better;
        }
    }
}

static size_t middle(const ql_contest *contest) {
    return (contest->low + contest->high) / 2;
}

static ql_status plan_round(ql_contest *contest, const ql_problem *problem) {
    enum { LEAST_SCORES = 3, USUAL_SCORES = 7 };
    uint64_t spare = contest->budget - contest->kept;
    contest->entrants = 1;
    while (contest->low < contest->high && spare >= LEAST_SCORES && contest->count < QL_MOST_FINALISTS) {
        const ql_safe_point *safe = &contest->margins->points[middle(contest)];
        ql_scored point = {.id = safe->id, .genome = safe->genome};
        if (!is_chosen(contest, problem, &point)) {
            contest->first = contest->count;
            contest->times = spare < USUAL_SCORES + LEAST_SCORES ? spare : USUAL_SCORES;
            return add_finalist(contest, problem, &point);
        }
        contest->low = middle(contest) + 1;
    }
    contest->first = 0;
    contest->times = contest->budget;
    if (contest->finalists->doubt == 0 || contest->low >= contest->high ||
        contest->count == QL_MOST_FINALISTS)
        return QL_OK;
    /* A small budget has run out with every finalist in doubt, so a safer point is the better bet. */
    const ql_safe_point *safe = &contest->margins->points[middle(contest)];
    QL_TRY(add_finalist(contest, problem, &(ql_scored){.id = safe->id, .genome = safe->genome}));
    put_in_order(problem, contest->finalists, contest->count);
    return QL_OK;
}

ql_status ql_contest_judge(ql_contest *contest, const ql_problem *problem, const ql_scored *scores) {
    ql_finalist *entrants = contest->finalists + contest->first;
    for (size_t i = 0; i < contest->entrants; i++)
        summarise(problem, scores + i * contest->times, contest->times, &entrants[i]);
    contest->next_id += ql_contest_round_size(contest);
    contest->budget -= ql_contest_round_size(contest);
    if (contest->budget == 0)
        return QL_OK;
    if (contest->first > 0 && entrants->doubt == 0)
        contest->high = middle(contest);
    else if (contest->first > 0)
        contest->low = middle(contest) + 1;
    put_in_order(problem, contest->finalists, contest->count);
    if (contest->first == 0 && contest->finalists->doubt > 0) {
        contest->high = contest->margins->count;
        contest->kept = contest->budget * 2 / 5 + (contest->budget < 3);
    }
    return plan_round(contest, problem);
}

void ql_contest_cut_short(ql_contest *contest, const ql_problem *problem, ql_scored *scores, size_t count) {
    for (size_t i = 0; i < count; i++)
        scores[i].failed |= !scores[i].values;
    for (size_t i = 0; i < contest->entrants; i++) {
        ql_finalist *entrant = &contest->finalists[contest->first + i];
        size_t times = count > 0 ? contest->times : 0;
        /* The winner of an earlier round keeps that mean if it has no later score. */
        if (entrant->count == 0 || ql_any_succeeded(scores + i * times, times))
            summarise(problem, scores + i * times, times, entrant);
    }
    if (contest->budget > ql_contest_round_size(contest))
        put_in_order(problem, contest->finalists, contest->count);
}

void ql_contest_clear(ql_contest *contest) {
    while (contest->count > 0) {
        ql_scored *mean = &contest->finalists[--contest->count].mean;
        ql_blob_release(mean->genome);
        free((double *)mean->values);
    }
}
