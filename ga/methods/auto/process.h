/* A Gaussian process for one output over the whole box: a constant mean, and a Matern 5/2 covariance with a
 * length for each axis. Two options of a choice lie 1 apart. */
#ifndef GA_METHODS_AUTO_PROCESS_H
#define GA_METHODS_AUTO_PROCESS_H

#include "methods/auto/box.h"

enum { QL_PREDICTED_TOGETHER = 48 };

/* The points, and working memory, which several processes share. */
typedef struct {
    const ql_box *box;
    size_t capacity;
    size_t count, known; /* the points after the known ones are pending */
    double *x;           /* a row of `capacity` numbers for each axis */
    double *inverse, *scratch, *slopes, *vector, *gradient, *steps;
} ql_gp_points;

void ql_gp_points_start(ql_gp_points *design, ql_pool *pool, const ql_box *box, size_t capacity);
void ql_gp_points_add(ql_gp_points *design, const double *x);

typedef struct {
    double *settings; /* the logarithm of each length, and then of the noise's share of the variance */
    double *y;        /* the caller fills in one for each known point */
    double mean, variance;
    double *weights; /* of the axes: one over the square of the length */
    double *factor, *alpha;
} ql_gp;

void ql_gp_start(ql_gp *process, ql_pool *pool, const ql_gp_points *design);
/* Gives the settings that are most likely before any data. */
void ql_gp_reset(ql_gp *process, const ql_gp_points *design, bool noisy);
/* Moves the settings towards the most likely. There must be no pending points. */
void ql_gp_learn(ql_gp *process, ql_gp_points *design, bool noisy, int steps);
/* False if the covariances have no factor. */
bool ql_gp_factor(ql_gp *process, ql_gp_points *design);
/* After that, for the present `y`. It gives twice the negative logarithm of their likelihood, less a term
 * that does not depend on them. A pending point is taken to come out as predicted. */
double ql_gp_fit(ql_gp *process, ql_gp_points *design);
/* For up to QL_PREDICTED_TOGETHER points. The deviations leave out the noise. */
void ql_gp_predict(const ql_gp *process, ql_gp_points *design, const double *x, size_t count, double *means,
                   double *deviations);

#endif
