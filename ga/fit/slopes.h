/* The Jacobian of the residuals at one point, by weighted regression on the trials around it. */
#ifndef GA_FIT_SLOPES_H
#define GA_FIT_SLOPES_H

#include <quadlink/internal/error.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const double *offsets; /* of its parameters from the centre's */
    const double *residuals;
    double distance;
} ql_neighbour;

typedef struct {
    const ql_neighbour *centre, *others;
    size_t count; /* of the others */
    size_t parameters, residuals;
    /* The first so many parameters are free. The rest lie on a bound, and only help to explain the trials. */
    size_t free;
    bool curved;  /* the model is a quadratic, and otherwise a plane */
    double reach; /* neighbours beyond this distance count for less, as the model's error grows */
} ql_regression;

/* Of one free parameter. */
typedef struct {
    double variance; /* for residuals of variance 1; infinite if they do not determine it */
    double doubt;    /* a cautious estimate of the relative error of that variance's root; may be infinite */
} ql_spread;

size_t ql_regression_terms(size_t parameters, bool curved);
/* Writes an entry for each free parameter. */
ql_status ql_regress(const ql_regression *regression, ql_spread *spreads);

#endif
