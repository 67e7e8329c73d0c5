/* A Gaussian process over factors, and the variance that it ascribes to each parameter.
 *
 * Its covariance is a product with a term for each factor: 1, plus a weight times a bell about the trial,
 * plus a trend of second degree. Small weights make the function nearly a sum, so a trial that moves one
 * factor speaks for the whole space, and large ones allow any interaction. A product also turns each integral
 * over the space into one for each factor. The process of method auto has neither property. */
#ifndef GA_IMPORTANCE_EFFECTS_H
#define GA_IMPORTANCE_EFFECTS_H

#include "importance/factors.h"

typedef struct {
    size_t count;
    const double **rows;
    double *values; /* with mean 0 and variance 1 */
    bool noisy;
} ql_observations;

/* Sets the total effect of each parameter that has factors, unless the values look like noise alone. */
ql_status ql_total_effects(const ql_factors *factors, const ql_observations *seen, ql_pool *pool,
                           double *effects);

#endif
