/* What every kind of problem's evaluations have in common. */
#include <quadlink/internal/evaluation.h>

#include <quadlink/internal/pace.h>
#include <quadlink/internal/processor.h>

static ql_status compute_for(int64_t cost_ns) {
    ql_time start = ql_work_clock();
    do {
        if (!ql_pace())
            return ql_fail(QL_CANCELLED, "the evaluation was cancelled");
    } while (ql_work_clock() - start < cost_ns);
    return QL_OK;
}

/* A program gets one candidate at a time, or it would defer some by the real clock. */
static ql_status simulate(const ql_problem *problem, void *workspace, uint64_t seed, ql_evaluation *list,
                          size_t count) {
    enum { EVALUATIONS_IN_A_GRADIENT = 3 };
    size_t together = problem->expensive ? 1 : count;
    for (size_t first = 0; first < count; first += together)
        QL_TRY(problem->type->evaluate(problem, workspace, seed, list + first, together));
    double evaluations = (double)count;
    for (size_t i = 0; i < count; i++) {
        evaluations += EVALUATIONS_IN_A_GRADIENT * (double)list[i].gradient_passes;
        QL_TRY(ql_charge(problem->cost_ns));
    }
    return ql_charge_operations(evaluations * problem->operations);
}

ql_status ql_problem_evaluate(const ql_problem *problem, void *workspace, uint64_t seed, ql_evaluation *list,
                              size_t count) {
    bool simulated = ql_clock_is_virtual();
    QL_TRY((simulated ? simulate : problem->type->evaluate)(problem, workspace, seed, list, count));
    for (size_t i = 0; i < count && !list[i].deferred; i++) {
        list[i].failed |= !ql_values_are_finite(problem, list[i].values);
        if (list[i].failed)
            list[i].solved = false;
        if (problem->cost_ns > 0 && !simulated)
            QL_TRY(compute_for(problem->cost_ns));
    }
    return QL_OK;
}
