#include <quadlink/internal/totals.h>

const char *ql_stop_reason_name(ql_stop_reason reason) {
    static const char *const names[] = {
        [QL_RUNNING] = "running",
        [QL_STOP_GENERATIONS] = "generations",
        [QL_STOP_EVALUATIONS] = "evaluations",
        [QL_STOP_FITNESS] = "fitness",
        [QL_STOP_TIME] = "time",
        [QL_STOP_STALL] = "stall",
        [QL_STOP_SOLVED] = "solved",
        [QL_STOP_EXHAUSTED] = "exhausted",
        [QL_STOP_DIVERGED] = "diverged",
        [QL_STOP_INTERRUPTED] = "interrupted",
    };
    return names[reason];
}

static bool reaches_goal(double goal, const ql_problem *problem, const ql_scored *best) {
    if (!best->genome || isnan(goal) || ql_violation(problem, best->values) > 0)
        return false;
    return problem->objectives[0].maximize ? best->values[0] >= goal : best->values[0] <= goal;
}

uint64_t ql_stop_reserve(const ql_stop_rules *rules, const ql_problem *problem) {
    enum { LEAST_RESERVED = 4 };
    int64_t all = rules->evaluations;
    if (!problem->noisy || (all >= 0 && all / 2 < LEAST_RESERVED))
        return 0;
    if (all < 0 || all / 10 > QL_MOST_RESERVED)
        return QL_MOST_RESERVED;
    return all / 10 > LEAST_RESERVED ? (uint64_t)all / 10 : LEAST_RESERVED;
}

uint64_t ql_stop_allowance(const ql_stop_rules *rules, const ql_problem *problem, uint64_t spent) {
    if (rules->evaluations < 0)
        return UINT64_MAX;
    uint64_t budget = (uint64_t)rules->evaluations - ql_stop_reserve(rules, problem);
    return budget > spent ? budget - spent : 0;
}

/* Success comes before budgets, and time last, so that the reason given depends on timing only if it must. */
ql_stop_reason ql_stop_check(const ql_stop_rules *rules, const ql_problem *problem, const ql_totals *totals) {
    const ql_search_progress *progress = &totals->progress;
    /* Where the problem has no exact goal, only a trainer can say that it is solved. */
    if ((rules->solved || !problem->solvable) && progress->best.solved)
        return QL_STOP_SOLVED;
    if (problem->noisy ? ql_trend_reaches(&totals->trend, problem, rules->fitness)
                       : reaches_goal(rules->fitness, problem, &progress->best))
        return QL_STOP_FITNESS;
    if (rules->generations >= 0 && progress->generation >= rules->generations)
        return QL_STOP_GENERATIONS;
    uint64_t allowance = ql_stop_allowance(rules, problem, progress->evaluations);
    if (allowance == 0 || allowance < (uint64_t)rules->indivisible)
        return QL_STOP_EVALUATIONS;
    if (rules->stall >= 0 && progress->generation - totals->improved_in >= rules->stall)
        return QL_STOP_STALL;
    if (totals->repeated > QL_MOST_REPEATED_GENERATIONS)
        return QL_STOP_EXHAUSTED;
    return ql_stop_time_is_up(rules, progress) && (progress->generation >= 0 || rules->may_hang)
               ? QL_STOP_TIME
               : QL_RUNNING;
}

static double larger_share(double share, double spent, int64_t budget) {
    return budget > 0 && spent / (double)budget > share ? spent / (double)budget : share;
}

double ql_stop_fraction(const ql_stop_rules *rules, const ql_search_progress *progress) {
    double share = larger_share(0, (double)(progress->generation + 1), rules->generations + 1);
    share = larger_share(share, (double)progress->evaluations, rules->evaluations);
    share = larger_share(share, (double)progress->elapsed_ns, rules->time_ns);
    return share < 1 ? share : 1;
}
