/* What a point is worth trying for, given normal predictions of its values. */
#ifndef GA_METHODS_AUTO_WORTH_H
#define GA_METHODS_AUTO_WORTH_H

#include "methods/auto/pool.h"

#include <quadlink/internal/random.h>

/* The logarithms of the chance that a standard normal number is below z, and of the mean of max(z - that, 0).
 * Both keep their slope however far out z is. */
double ql_log_chance_below(double z);
double ql_log_expected_gain(double z);

/* What a set of points dominates, as seen along rays from the reference point. The mean power of the rays'
 * lengths is the hypervolume, in any number of objectives (Deng and Zhang, 2019). Each objective runs from 0
 * at the reference point to about 1 at its best. */
typedef struct {
    size_t objectives, count;
    double *slants;  /* for each objective, one over each ray's part in it */
    double *lengths; /* of the rays */
    double *reaches;
} ql_ray_set;

void ql_ray_set_start(ql_ray_set *rays, ql_pool *pool, size_t objectives);
/* New directions, and nothing dominated. */
void ql_ray_set_draw(ql_ray_set *rays, ql_random *random);
void ql_ray_set_add(ql_ray_set *rays, const double *point);
/* The volume that the point would add; or if that is 0, how far it falls short, as a negative number. */
double ql_ray_set_gain(const ql_ray_set *rays, const double *point);

#endif
