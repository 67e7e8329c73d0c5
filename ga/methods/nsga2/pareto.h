/* NSGA-II's order of merit (Deb, Pratap, Agarwal and Meyarivan, 2002), in memory that is linear in the
 * number of candidates. From the best, it has
 *
 *   - the feasible candidates, in layers of which each is dominated by the one before, and within a layer
 *     the least crowded first;
 *   - the infeasible, by their violation, with layers and crowding among equal violations;
 *   - second copies of a genome, which would otherwise fill a population on a small space;
 *   - the failures. */
#ifndef GA_METHODS_NSGA2_PARETO_H
#define GA_METHODS_NSGA2_PARETO_H

#include <quadlink/internal/problem.h>

typedef struct ql_pareto ql_pareto;

/* What counts as crowded: see crowding.h and shifts.h. */
typedef enum { QL_DENSITY_CROWDING, QL_DENSITY_SHIFTS } ql_density;

/* Room to rank up to `capacity` candidates. NULL when out of memory. */
ql_pareto *ql_pareto_new(const ql_problem *problem, ql_density density, size_t capacity);
/* Accepts NULL. */
void ql_pareto_free(ql_pareto *pareto);

/* The indices of the `kept` best, best first, and valid until the next call. `salt` breaks ties, so the
 * order in which the candidates come does not matter. */
const uint32_t *ql_pareto_rank(ql_pareto *pareto, const ql_scored *candidates, size_t count, size_t kept,
                               uint64_t salt);
/* Of the candidate in this place of that order. */
double ql_pareto_crowding(const ql_pareto *pareto, size_t place);

#endif
