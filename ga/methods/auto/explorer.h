/* Proposes the point that the Gaussian processes think most worth trying: by expected improvement for one
 * objective, and for several by the hypervolume that a hopeful prediction adds. Both count only as far as the
 * point is likely to be feasible. */
#ifndef GA_METHODS_AUTO_EXPLORER_H
#define GA_METHODS_AUTO_EXPLORER_H

#include "methods/auto/surrogates.h"
#include "methods/auto/worth.h"

typedef struct {
    ql_surrogates surrogates;
    ql_ray_set rays;
    bool any_feasible;
    double to_beat;
    double apart; /* the least distance from the points that the models have */
    /* With several objectives each proposal draws these: the deviations by which a prediction is improved,
     * and the most that it counts for, where 1 is the best so far. */
    double hope, ceiling;
    double *ideal, *reference, *point;
    size_t leaders;              /* the first of the surrogates's points, about which the search begins */
    double *candidates, *worths; /* the best so far in order, and then a batch of new ones */
    double *kept, *means, *deviations;
} ql_explorer;

void ql_explorer_start(ql_explorer *explorer, ql_pool *pool, const ql_past *history);
/* False if it has nothing new to propose. */
bool ql_explorer_propose(ql_explorer *explorer, ql_random *random, double *x);

#endif
