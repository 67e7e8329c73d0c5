/* Constraints over parameters alone. Every constraint so far names a result, so none is known. */
#include <quadlink/internal/problem.h>

bool ql_known_hold(const ql_problem *problem, const void *genome) {
    (void)problem;
    (void)genome;
    return true;
}

bool ql_known_repair(const ql_problem *problem, ql_random *random, void *genome) {
    (void)random;
    return ql_known_hold(problem, genome);
}
