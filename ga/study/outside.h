/* Points that the method did not propose. Each waits for a place in a proposal, and the method then observes
 * it like any other trial. */
#ifndef GA_STUDY_OUTSIDE_H
#define GA_STUDY_OUTSIDE_H

#include <quadlink/internal/batch.h>

#define QL_NONE_PLACED_YET SIZE_MAX

typedef struct {
    ql_point_list points;
    /* How many of the first points are in the generation that is open. They stay listed until it is observed,
     * since a study that is saved before then proposes that generation again. */
    size_t placed;
    uint64_t added; /* ever */
} ql_outside;

/* Puts waiting points in the places of the first ordinary recipes. */
void ql_outside_place(ql_outside *outside, const ql_method *method, ql_recipe *recipes, size_t count);
/* Gives those that came with values those values, in the batch that was made from the recipes. */
void ql_outside_give_values(const ql_outside *outside, const ql_problem *problem, ql_batch *batch);
void ql_outside_drop_placed(ql_outside *outside);

#endif
