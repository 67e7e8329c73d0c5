/* What every kind of problem's evaluations have in common. */
#include <quadlink/internal/problem.h>

#include <math.h>
#include <quadlink/internal/pace.h>

/* On the virtual clock the charge takes the whole cost. On the real one it takes none, and the loop computes.
 */
static ql_status spend(int64_t cost_ns) {
    ql_time start = ql_work_clock();
    QL_TRY(ql_charge(cost_ns));
    do {
        if (!ql_pace())
            return ql_fail(QL_CANCELLED, "the evaluation was cancelled");
    } while (ql_work_clock() - start < cost_ns);
    return QL_OK;
}

ql_status ql_problem_evaluate(const ql_problem *problem, void *workspace, uint64_t seed, ql_evaluation *list,
                              size_t count) {
    QL_TRY(problem->type->evaluate(problem, workspace, seed, list, count));
    for (size_t i = 0; i < count && !list[i].deferred; i++) {
        for (size_t value = 0; value < problem->value_count; value++)
            if (!isfinite(list[i].values[value]))
                list[i].failed = true;
        if (list[i].failed)
            list[i].solved = false;
        if (problem->cost_ns > 0)
            QL_TRY(spend(problem->cost_ns));
    }
    return QL_OK;
}
