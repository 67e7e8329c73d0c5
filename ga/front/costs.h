/* Costs are a candidate's objectives with the signs turned so that less is better in each. */
#ifndef GA_FRONT_COSTS_H
#define GA_FRONT_COSTS_H

#include <quadlink/internal/problem.h>

/* It also turns costs back into values. */
static inline void ql_costs_of(const ql_problem *problem, const double *values, double *costs) {
    for (size_t i = 0; i < problem->objective_count; i++)
        costs[i] = problem->objectives[i].maximize ? -values[i] : values[i];
}

/* As words are ordered. A point can be dominated only by those that come before it. */
static inline int ql_costs_compare(const double *a, const double *b, size_t width) {
    for (size_t i = 0; i < width; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

/* Whether a point dominates or equals one that does not come before it. */
static inline bool ql_costs_cover(const double *earlier, const double *later, size_t width) {
    bool covers = true;
    for (size_t i = 1; i < width; i++)
        covers &= earlier[i] <= later[i];
    return covers;
}

#endif
