/* A trust region: it steps to the best point of a local model, within a distance that grows while the model
 * predicts well and shrinks when it does not. It takes the shape of the model's curvature, so a narrow valley
 * becomes round. Where the model's doubt outweighs what a step promises, it asks for the point that is most
 * in doubt. */
#ifndef GA_METHODS_AUTO_REGION_H
#define GA_METHODS_AUTO_REGION_H

#include "methods/auto/local.h"

typedef struct {
    ql_local local;
    bool placed;    /* it has a centre */
    bool resting;   /* it has converged, or makes no headway */
    size_t centre;  /* in the history */
    double radius;  /* the geometric mean of its axes */
    double *step;   /* the model's best point, in the frame */
    double promise; /* of that */
    size_t trials;  /* that it has proposed and heard of, in all its places */
    size_t futile;  /* of those, since the last that gained anything */
    size_t repairs; /* points for the model's sake since the last step */
    bool advancing; /* its last step was a success */
    double success; /* the share of recent steps that were */
    double *z, *x, *best, *doubtful, *matrix, *square, *vectors, *values, *scratch;
} ql_region;

void ql_region_start(ql_region *region, ql_pool *pool, const ql_past *history);
void ql_region_start_model(ql_region *region, ql_pool *pool, size_t residuals);
/* Makes it an ellipsoid about this point of the history, with these half axes. */
void ql_region_place(ql_region *region, size_t centre, const double *radii, size_t seen);
/* For each point of the history in turn. */
void ql_region_hear(ql_region *region, size_t place);
/* False if it has nothing new to propose. */
bool ql_region_propose(ql_region *region, ql_random *random, double *x, ql_origin *origin);

#endif
