#include "study/contest.h"

enum { LEAST_SCORES_EACH = 5 };

static bool is_chosen(const ql_contest *contest, const ql_problem *problem, const ql_scored *point) {
    for (size_t i = 0; i < contest->count; i++)
        if (ql_same_candidate(problem, &contest->finalists[i].mean, point))
            return true;
    return false;
}

ql_status ql_contest_choose(ql_contest *contest, const ql_problem *problem, const ql_scored *best,
                            const ql_scored *members, size_t count) {
    uint64_t wanted = contest->budget / 2 / LEAST_SCORES_EACH;
    do {
        double *values = calloc(problem->value_count, sizeof *values);
        if (!values)
            return ql_out_of_memory();
        contest->finalists[contest->count++].mean =
            (ql_scored){.id = best->id, .genome = ql_blob_hold(best->genome), .values = values};
        best = NULL;
        for (size_t i = 0; i < count; i++)
            if (!members[i].failed && (!best || ql_better(problem, &members[i], best)) &&
                !is_chosen(contest, problem, &members[i]))
                best = &members[i];
    } while (best && contest->count < wanted && contest->count < QL_MOST_FINALISTS);
    contest->entrants = contest->count;
    contest->times = contest->count > 1 ? contest->budget / 2 / contest->count : contest->budget;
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

bool ql_contest_judge(ql_contest *contest, const ql_problem *problem, const ql_scored *scores) {
    for (size_t i = 0; i < contest->entrants; i++)
        summarise(problem, scores + i * contest->times, contest->times, &contest->finalists[i]);
    put_in_order(problem, contest->finalists, contest->entrants);
    contest->next_id += ql_contest_round_size(contest);
    contest->times = contest->budget -= ql_contest_round_size(contest);
    contest->entrants = 1;
    return contest->budget == 0;
}

void ql_contest_clear(ql_contest *contest) {
    while (contest->count > 0) {
        ql_scored *mean = &contest->finalists[--contest->count].mean;
        ql_blob_release(mean->genome);
        free((double *)mean->values);
    }
}
