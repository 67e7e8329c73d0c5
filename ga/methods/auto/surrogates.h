/* Gaussian processes for the objectives, the constraints and the chance of failure, over the whole box. What
 * it predicts depends only on the history as it stands. */
#ifndef GA_METHODS_AUTO_SURROGATES_H
#define GA_METHODS_AUTO_SURROGATES_H

#include "methods/auto/history.h"
#include "methods/auto/process.h"

/* Older points are left out, so that a proposal costs no more as a search goes on. */
enum { QL_SURROGATES_REMEMBER = 1000 };

/* A process models an objective as log(1 + (value - least) / width), which tames the worst values, and a
 * constraint as the same on either side of 0. */
typedef struct {
    ql_gp process;
    double steepness; /* the spread of the values over the width; it is learnt with the process's settings */
    double least, width;
} ql_output_model;

typedef struct {
    const ql_past *history;
    size_t objectives, count; /* of the models: then come the constraints, and last is failure */
    ql_output_model *models;
    bool any_failed;
    size_t learnt_from; /* the length of the history that the settings are for */
    ql_gp_points design;
    size_t *places; /* in the history, of the known points, the best first */
    size_t front;   /* with several objectives: how many of those no point dominates */
    ql_keyed *sorted;
} ql_surrogates;

void ql_surrogates_start(ql_surrogates *surrogates, ql_pool *pool, const ql_past *history);
/* False if there is too little to go on. */
bool ql_surrogates_fit(ql_surrogates *surrogates);
/* Points that are nearer to each other than this count as one. */
double ql_surrogates_spacing(const ql_surrogates *surrogates);
/* Whether the design has a point within that distance. */
bool ql_surrogates_has_within(const ql_surrogates *surrogates, const double *x, double near);
/* From a prediction of an objective back to its value. */
double ql_surrogates_unwarp(const ql_output_model *model, double predicted);

#endif
