/* What the designs share. A design lays its points out in advance, so each follows from its number alone. It
 * keeps the best trials only for the study: for the history's mean, the finalists, and scoring again after a
 * change. */
#ifndef GA_METHODS_DESIGNS_DESIGN_H
#define GA_METHODS_DESIGNS_DESIGN_H

#include "methods/population.h"

#include <quadlink/internal/method.h>

typedef struct ql_design ql_design;

struct ql_design {
    const ql_method *method;
    /* Writes the point with this number into `genome`.
     * False if the design passes over that point. */
    bool (*place)(ql_design *design, uint64_t number);
    void *own;     /* NULL, or one block from malloc, which the design frees */
    uint64_t next; /* it runs behind the ids, since start rows and guesses take some of those */
    ql_blob *genome;
    ql_recipe recipe;
    ql_population best;
};

/* For a design's `create`. It takes `own` over, even on failure. */
ql_status ql_design_create(const ql_method *method, bool (*place)(ql_design *, uint64_t), void *own,
                           void **state);
/* The `configure` of a design that has no keys. */
ql_status ql_design_configure(ql_method *method, ql_yaml *search);
/* Writes the point of the random design that has this number. */
void ql_design_draw(ql_design *design, uint64_t number);

void ql_design_destroy(void *state);
ql_status ql_design_propose(void *state, const ql_request *request, const ql_recipe **recipes, size_t *count);
ql_status ql_design_observe(void *state, const ql_recipe *recipes, const ql_scored *trials, size_t count);
ql_status ql_design_learn(void *state, const ql_scored *point);
size_t ql_design_members(const void *state, const ql_scored **members);
ql_status ql_design_revalue(void *state, const ql_scored *members, size_t count);
void ql_design_save(const void *state, ql_writer *out);
ql_status ql_design_load(void *state, ql_reader *in);

#define QL_DESIGN_STEPS                                                                                      \
    .any_objectives = true, .sequential = true, .design = true, .destroy = ql_design_destroy,                \
    .propose = ql_design_propose, .observe = ql_design_observe, .learn = ql_design_learn,                    \
    .members = ql_design_members, .revalue = ql_design_revalue, .save = ql_design_save,                      \
    .load = ql_design_load

#endif
