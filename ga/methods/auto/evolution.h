/* CMA-ES beside a model, after Hansen's lq-CMA-ES (2019). A generation's samples are tried in the model's
 * order, and the model's own best point first. While the model ranks the latest trials well, it ranks the
 * rest of the generation too, and so a generation may cost one evaluation. It sees the trend of a rugged
 * function, in which a trust region is caught by the first dip. */
#ifndef GA_METHODS_AUTO_EVOLUTION_H
#define GA_METHODS_AUTO_EVOLUTION_H

#include "methods/auto/local.h"
#include "methods/cmaes/gaussian.h"

typedef struct {
    ql_local local;
    ql_gaussian gaussian;
    uint32_t generation, runs;
    size_t size, largest;       /* of a generation */
    double *samples;            /* their coordinates in the box */
    bool *tried;                /* of each; the place after the last is the model's best point */
    size_t *fresh, fresh_count; /* its trials since the last update, by their places in the history */
    size_t trials, futile;      /* of this run: all, and those since its best */
    double best;                /* merit of this run */
    float *normals;
    uint32_t *order;
    ql_keyed *ranked;
    double *z;
} ql_evolution;

/* Clear it either way. */
ql_status ql_evolution_start(ql_evolution *evolution, ql_pool *pool, const ql_past *history);
void ql_evolution_start_model(ql_evolution *evolution, ql_pool *pool);
void ql_evolution_clear(ql_evolution *evolution);
/* Begins a run about this point. */
void ql_evolution_place(ql_evolution *evolution, const double *x, double deviation, size_t seen);
/* For each point of the history in turn. */
void ql_evolution_hear(ql_evolution *evolution, size_t place);
void ql_evolution_propose(ql_evolution *evolution, ql_random *random, double *x, ql_origin *origin);

#endif
