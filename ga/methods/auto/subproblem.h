/* The least point of a quadratic within a ball and behind some planes, plus a penalty for each other
 * quadratic that is above 0. It is found by following a barrier's path with Newton's method, so the
 * quadratics need not be convex, and constraints that cannot be met are only broken as little as possible. */
#ifndef GA_METHODS_AUTO_SUBPROBLEM_H
#define GA_METHODS_AUTO_SUBPROBLEM_H

#include "methods/auto/pool.h"

typedef struct {
    size_t d, constraints;

    /* The caller fills these in. The first quadratic is the objective. */
    double *constants, *gradients, *hessians;
    double *penalties; /* for each quadratic but the first, whose place is unused */
    size_t plane_count;
    double *normals, *offsets; /* normal . z <= offset */
    double radius;

    double *multipliers; /* of the solution, in the places of the penalties */
    double *gradient, *hessian, *factor, *direction, *trial, *slope;
} ql_subproblem;

void ql_subproblem_start(ql_subproblem *step, ql_pool *pool, size_t d, size_t constraints,
                         size_t most_planes);
/* About how much a quadratic changes within the ball. */
double ql_subproblem_range(const ql_subproblem *step, size_t quadratic);
/* `z` must begin strictly inside the ball and behind the planes, and otherwise stays where it is. */
void ql_subproblem_solve(ql_subproblem *step, double *z);

#endif
