#include "search/driver.h"

#include <math.h>
#include <quadlink/internal/islands.h>
#include <stdlib.h>

static ql_status create_islands(const ql_job *job, void **state) {
    size_t count = (size_t)ql_topology_node_count(job->topology);
    ql_island_links *links = calloc(count, sizeof *links);
    if (!links)
        return ql_out_of_memory();
    for (size_t node = 0; node < count; node++)
        for (int link = 0; link < QL_LINKS; link++)
            links[node].peers[link] = ql_topology_peer(job->topology, (int)node, link);
    ql_status status = ql_islands_create(job->method, links, count, state);
    free(links);
    return status;
}

ql_status ql_search_state_start(const ql_job *job, ql_search_state *state) {
    const ql_method *method = job->method;
    bool islands = method->model == QL_MODEL_ISLANDS;
    *state = (ql_search_state){.steps = islands ? &ql_islands_steps : method->type,
                               .portion_count = (size_t)ql_topology_node_count(job->topology)};
    QL_TRY(ql_standing_start(job, &state->standing));
    return islands ? create_islands(job, &state->method)
                   : method->type->create(method, (size_t)method->population, 0, &state->method);
}

ql_status ql_search_state_outdate(const ql_job *job, ql_search_state *state) {
    ql_search_progress *progress = &state->standing.progress;
    free(state->first_failure);
    state->first_failure = NULL;
    if (progress->evaluations == 0)
        return QL_OK;
    if (!job->method->type->adopt && !job->method->type->revalue)
        return ql_fail(QL_INVALID, "method %s cannot score its population again; start a new run",
                       job->method->type->name);
    ql_blob_release(progress->best.genome);
    progress->best = (ql_scored){0};
    progress->score = progress->mean = NAN;
    state->stale = true;
    if (!state->standing.front)
        return QL_OK;
    ql_front_free(state->standing.front);
    return ql_front_new(job->method, &state->standing.front);
}

void ql_search_state_note_failure(ql_search_state *state, uint64_t id, const ql_trace *trace) {
    state->timed_out |= strcmp(trace->status, QL_TRACE_TIMEOUT) == 0;
    if (state->first_failure && state->first_failure_id < id)
        return;
    free(state->first_failure);
    state->first_failure = strdup(trace->cause);
    state->first_failure_id = id;
}

static ql_status keep_untold(const ql_problem *problem, ql_search_state *state, const ql_scored *candidate) {
    size_t size = problem->value_count * sizeof(double);
    double *values = malloc(size);
    ql_scored *kept = values ? ql_put_space(&state->untold, sizeof *kept) : NULL;
    if (!kept) {
        free(values);
        return ql_out_of_memory();
    }
    *kept = *candidate;
    kept->values = memcpy(values, candidate->values, size);
    ql_blob_hold(kept->genome);
    return QL_OK;
}

ql_status ql_search_state_recall(const ql_job *job, ql_search_state *state, const ql_entry *entry) {
    const ql_scored *candidate = &entry->candidate;
    bool steady = job->method->model == QL_MODEL_STEADY_STATE;
    if (steady && entry->number > 0 && state->next_id <= candidate->id)
        state->next_id = candidate->id + 1;
    if (entry->outdated)
        return QL_OK;
    if (candidate->failed)
        ql_search_state_note_failure(state, candidate->id, &entry->trace);
    QL_TRY(ql_cache_put(&state->cache, job->problem, candidate));
    /* That model tells results in the journal's order. */
    bool untold = steady && entry->number > state->standing.progress.evaluations;
    return untold ? keep_untold(job->problem, state, candidate) : QL_OK;
}

void ql_search_state_clear(ql_search_state *state) {
    if (state->method)
        state->steps->destroy(state->method);
    ql_standing_clear(&state->standing);
    ql_cache_clear(&state->cache);
    ql_scored *untold = (ql_scored *)state->untold.data;
    for (size_t i = 0; i < state->untold.size / sizeof *untold; i++) {
        ql_blob_release(untold[i].genome);
        free((double *)untold[i].values);
    }
    ql_writer_free(&state->untold);
    free(state->first_failure);
    *state = (ql_search_state){0};
}
