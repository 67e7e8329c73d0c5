/* Crowding distances within one layer of a population. */
#ifndef GA_METHODS_NSGA2_CROWDING_H
#define GA_METHODS_NSGA2_CROWDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A candidate as it is ranked. */
typedef struct {
    const double *costs;
    double violation, crowding;
    uint64_t lot; /* breaks ties; equal only for copies of one genome */
    uint64_t id;
    uint32_t index; /* among the candidates */
    uint32_t layer;
} ql_contender;

typedef struct ql_crowd ql_crowd;

/* NULL when out of memory. */
ql_crowd *ql_crowd_new(size_t objectives, size_t capacity);
/* Accepts NULL. */
void ql_crowd_free(ql_crowd *crowd);

/* Sets `crowding` throughout a layer, whose costs are in order, so that the `kept` largest mark those to
 * keep.
 *
 * It is the sum over the objectives of the gap between a point's two neighbours, as a share of the layer's
 * extent, and infinite at the ends. An objective that is equal across the layer adds 0, and has no ends. Of
 * several with equal costs, all but the first get 0. */
void ql_crowd_measure(ql_crowd *crowd, ql_contender *layer, size_t count, size_t kept);

#endif
