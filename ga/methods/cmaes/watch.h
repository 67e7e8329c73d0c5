/* Telling when a run of CMA-ES has no more to give. */
#ifndef GA_METHODS_CMAES_WATCH_H
#define GA_METHODS_CMAES_WATCH_H

#include "methods/continuous.h"

/* All zero has seen nothing. */
typedef struct {
    uint64_t seen;   /* generations, as the other counts are */
    ql_level best;   /* of a generation, when that last changed */
    ql_level record; /* the best of the generations' medians */
    uint64_t since_change, since_record;
} ql_watch;

void ql_watch_note(ql_watch *watch, const ql_problem *problem, ql_level best, ql_level median);
/* Whether it has converged, or lies on a plateau, or has long wandered without gain. */
bool ql_watch_is_stalled(const ql_watch *watch, const ql_problem *problem, size_t dimension,
                         size_t population);

void ql_watch_save(const ql_watch *watch, ql_writer *out);
void ql_watch_load(ql_watch *watch, ql_reader *in);

#endif
