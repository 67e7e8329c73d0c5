/* The settings of CMA-ES, and how a recipe becomes a candidate. */
#ifndef GA_METHODS_CMAES_SAMPLE_H
#define GA_METHODS_CMAES_SAMPLE_H

#include <quadlink/internal/method.h>

/* One decomposition of a matrix with this side takes some seconds, and cannot be interrupted. */
enum { QL_MOST_FULL_DIMENSIONS = 1000 };

typedef enum { QL_COVARIANCE_FULL, QL_COVARIANCE_SEPARABLE } ql_covariance;

typedef struct {
    int covariance; /* ql_covariance */
    double step_size;
    int64_t doublings;
    size_t dimension;
} ql_cmaes_keys;

enum { QL_CMAES_SAMPLE, QL_CMAES_MEAN }; /* the variants of a recipe */

/* A recipe with no inputs is drawn from the whole space. Otherwise the first input holds the mean and then
 * the deviations, and the second, if there is one, the root of the correlations. */
void ql_cmaes_make(const ql_method *method, const ql_recipe *recipe, void *genome);

/* Gives the standard normal numbers from which that call makes a candidate, and its summed ql_overshoot. */
double ql_cmaes_draw_again(const ql_method *method, const ql_recipe *recipe, float *normals);

#endif
