/* Changes the values that a local model is fitted to, where a polynomial would fit them badly as they are. */
#ifndef GA_METHODS_AUTO_SHAPING_H
#define GA_METHODS_AUTO_SHAPING_H

#include "methods/auto/quadratic.h"

/* An objective such as a distance or a root mean square has a point at its least, and its square is smooth.
 * The offset that should be squared is unknown, so a value's excess e over the least becomes e + bend e^2 /
 * 2, with the bend that makes the model most likely. The model must have one output. */
typedef struct {
    double bend;
    double least, unit; /* of the values, and of their excesses */
    double *excesses, *tried;
} ql_bend;

void ql_bend_start(ql_bend *bend, ql_pool *pool, size_t most_points);
/* Takes the model's values as they came. False if they are too few or too alike to bend. */
bool ql_bend_take(ql_bend *bend, ql_quadratic *model);
/* Gives the model the bent values. */
void ql_bend_apply(const ql_bend *bend, ql_quadratic *model);
/* After a fit. */
void ql_bend_learn(ql_bend *bend, ql_quadratic *model);

/* A stress or a deflection soars as a thickness nears 0. The model would take such a value for an error, and
 * step there again, so this brings each of a constraint's outliers down to a large value that it can believe.
 */
void ql_limit_violations(ql_quadratic *model, size_t output);

#endif
