/* The weights and learning rates of CMA-ES, which follow from the dimension and the population. */
#ifndef GA_METHODS_CMAES_RATES_H
#define GA_METHODS_CMAES_RATES_H

#include <stddef.h>

typedef struct {
    double path;          /* how fast its path fades */
    double along_path;    /* the rate of the rank-one update */
    double better, worse; /* those of the updates from each half of the generation */
} ql_covariance_rates;

typedef struct {
    size_t population;
    size_t parents; /* the ranks with a weight above 0 */
    double middle;  /* the logarithm of the rank whose weight is 0 */
    double better_sum, worse_sum;
    double mass; /* the number of equal parents that would average as well */
    double step_path, step_damping;
    ql_covariance_rates scale, shape; /* for the deviations, and for the correlations */
    double decomposition_gap;         /* in generations */
} ql_rates;

/* The population is at least 3, and the successes at least 1. */
ql_rates ql_rates_for(size_t dimension, size_t population, size_t successes);
/* Ranks count from 0. The parents' weights sum to 1, and those of the worse half to -1. */
double ql_rank_weight(const ql_rates *rates, size_t rank);

#endif
