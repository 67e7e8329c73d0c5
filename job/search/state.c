#include "search/search.h"

#include <math.h>
#include <stdlib.h>

ql_status ql_search_state_start(const ql_job *job, ql_search_state *state) {
    const ql_method *method = job->method;
    *state = (ql_search_state){.standing = {.progress = {.generation = -1, .mean = NAN},
                                            .best_values = calloc(job->problem->value_count, sizeof(double)),
                                            .improved_in = -1},
                               .portion_count = (size_t)ql_topology_node_count(job->topology)};
    if (!state->standing.best_values)
        return ql_out_of_memory();
    return method->type->create(method, (size_t)method->population, 0, &state->method);
}

ql_status ql_search_state_outdate(const ql_job *job, ql_search_state *state) {
    ql_search_progress *progress = &state->standing.progress;
    if (progress->generation < 0)
        return QL_OK;
    if (!job->method->type->adopt)
        return ql_fail(QL_INVALID, "method %s cannot score its population again; start a new run",
                       job->method->type->name);
    ql_blob_release(progress->best.genome);
    progress->best = (ql_scored){0};
    progress->mean = NAN;
    state->stale = true;
    return QL_OK;
}

void ql_search_state_clear(const ql_job *job, ql_search_state *state) {
    if (state->method)
        job->method->type->destroy(state->method);
    ql_blob_release(state->standing.progress.best.genome);
    free(state->standing.best_values);
    *state = (ql_search_state){0};
}
