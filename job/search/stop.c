#include "search/driver.h"

#include <math.h>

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

static bool reaches_goal(const ql_job *job, const ql_scored *best) {
    if (!best->genome || isnan(job->stop.fitness) || ql_violation(job->problem, best->values) > 0)
        return false;
    return job->problem->objectives[0].maximize ? best->values[0] >= job->stop.fitness
                                                : best->values[0] <= job->stop.fitness;
}

uint64_t ql_stop_allowance(const ql_job *job, const ql_search_progress *progress) {
    if (job->stop.evaluations < 0)
        return UINT64_MAX;
    uint64_t budget = (uint64_t)job->stop.evaluations - ql_finalist_budget(job);
    return budget > progress->evaluations ? budget - progress->evaluations : 0;
}

/* Success comes before budgets, and time last, so that the reason given depends on timing only if it must. */
ql_stop_reason ql_stop_check(const ql_job *job, const ql_standing *standing) {
    const ql_stop_rules *rules = &job->stop;
    const ql_search_progress *progress = &standing->progress;
    /* Where the problem has no exact goal, only a method can say that it is solved. */
    if ((rules->solved || !job->problem->solvable) && progress->best.solved)
        return QL_STOP_SOLVED;
    if (reaches_goal(job, &progress->best))
        return QL_STOP_FITNESS;
    if (rules->generations >= 0 && progress->generation >= rules->generations)
        return QL_STOP_GENERATIONS;
    /* A generation can be cut short to fit the budget, but an epoch cannot. */
    if (ql_stop_allowance(job, progress) <
        (job->method->type->shards ? (uint64_t)job->method->population : 1))
        return QL_STOP_EVALUATIONS;
    if (rules->stall >= 0 && progress->generation - standing->improved_in >= rules->stall)
        return QL_STOP_STALL;
    if (standing->barren >= QL_BARREN_LIMIT)
        return QL_STOP_EXHAUSTED;
    if (rules->time_ns >= 0 && progress->elapsed_ns >= rules->time_ns)
        return QL_STOP_TIME;
    return QL_RUNNING;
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
