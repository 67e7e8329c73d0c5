/* A Bayesian polynomial about the origin, for several outputs at once. Its constant and slope are free. Its
 * curvature and cubic terms are random, as is an error at each point, and the variances of those parts are
 * learnt from the data by restricted maximum likelihood.
 *
 * With few points and no error it is Powell's quadratic of least Frobenius norm. With many it is a regression
 * in which far points count for less, and under noise or on a rugged function it smooths. */
#ifndef GA_METHODS_AUTO_QUADRATIC_H
#define GA_METHODS_AUTO_QUADRATIC_H

#include "methods/auto/history.h"

enum {
    QL_PART_ROUND,     /* the same curvature in every direction */
    QL_PART_SEPARABLE, /* a curvature for each of the box's axes */
    QL_PART_FULL,      /* any curvature */
    QL_PART_CUBIC,     /* cubic terms */
    QL_PART_REST,      /* all further terms, as an error that grows with distance and that neighbours share */
    QL_PART_RELATIVE,  /* an error in proportion to the value's excess over the least, or with several outputs
                          over the first point's */
    QL_PART_NOISE,     /* the same error everywhere */
    QL_PART_COUNT
};

/* Logarithms, of which only the differences matter. */
typedef struct {
    double of[QL_PART_COUNT];
} ql_variances;

typedef struct {
    size_t d, capacity, outputs;

    /* The caller fills these in. */
    size_t count;
    double *z;          /* a row for each point; any that are pending follow the first `count` */
    double *y;          /* a row of outputs for each */
    double *importance; /* of each output, in learning the variances */
    double *to_axes;    /* from z to the box's axes, each in units of its own extent */

    /* After a fit. */
    double weight[QL_PART_COUNT];
    double *spread; /* for each output: its unit of variance */
    double *misses; /* after learning: for each point, the first output less what the others predict there */

    size_t factored; /* points, pending ones included */
    double *zt, *squares, *squares_t, *lengths, *excess, *gram, *separable, *rest, *factor, *inverse,
        *scratch;
    double *basis, *normal, *alpha, *beta, *vector, *rows;
    ql_keyed *sorted;
} ql_quadratic;

void ql_quadratic_start(ql_quadratic *model, ql_pool *pool, size_t d, size_t capacity, size_t outputs);

/* False if the data are beyond the range of a double. Nothing below may then be called. */
bool ql_quadratic_fit(ql_quadratic *model, const ql_variances *variances);
/* How badly the same covariances would suit other values at the points, as a sum of squares. It overwrites
 * them, and no point may be pending. */
double ql_quadratic_misfit(ql_quadratic *model, double *values);
/* Moves the variances one step towards the most likely, given their means and deviations beforehand. */
void ql_quadratic_learn(ql_quadratic *model, ql_variances *variances, const ql_variances *means,
                        const ql_variances *deviations);
/* Makes the doubt what it will be once the first `count` rows of z are known. The predictions stay. */
void ql_quadratic_expect(ql_quadratic *model, size_t count);

void ql_quadratic_values(ql_quadratic *model, const double *z, double *values);
/* A row of outputs for each coordinate. */
void ql_quadratic_slopes(ql_quadratic *model, const double *z, double *slopes);
/* The Hessian of a weighted sum of the outputs. */
void ql_quadratic_curvature(ql_quadratic *model, const double *z, const double *weights, double *hessian);
/* The variance of a prediction, which `spread` scales for each output. */
double ql_quadratic_doubt(ql_quadratic *model, const double *z);
/* That of the difference between two predictions. */
double ql_quadratic_doubt_between(ql_quadratic *model, const double *a, const double *b);

#endif
