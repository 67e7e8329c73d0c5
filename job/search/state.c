#include "search/search.h"

#include <quadlink/internal/tagged.h>

_Static_assert((int)QL_ISLAND_LINKS == (int)QL_LINKS && (int)QL_MOST_ISLANDS == (int)QL_NODE_LIMIT,
               "an island is a node");

ql_status ql_search_state_start(const ql_job *job, ql_study_listener listener, ql_search_state *state) {
    *state = (ql_search_state){0};
    size_t count = (size_t)ql_topology_node_count(job->topology);
    ql_island_links *links = calloc(count, sizeof *links);
    if (!links)
        return ql_out_of_memory();
    for (size_t node = 0; node < count; node++)
        for (int link = 0; link < QL_LINKS; link++)
            links[node].peers[link] = ql_topology_peer(job->topology, (int)node, link);
    ql_study_settings settings = {.problem = job->problem,
                                  .method = job->method,
                                  .stop = job->stop,
                                  .node_count = count,
                                  .links = links,
                                  .by_recipe = ql_job_goes_by_recipe(job),
                                  .listener = listener,
                                  .keeps_sample = true};
    ql_status status = ql_study_new(&settings, &state->study);
    free(links);
    if (status == QL_OK)
        status = ql_study_know(state->study, &job->known);
    return status == QL_OK && job->trainer ? job->trainer->type->create(job->trainer, &state->training)
                                           : status;
}

void ql_search_state_clear(const ql_job *job, ql_search_state *state) {
    ql_study_free(state->study);
    if (state->training)
        job->trainer->type->destroy(state->training);
    *state = (ql_search_state){0};
}

void ql_search_state_save(const ql_job *job, const ql_search_state *state, ql_writer *out) {
    ql_study_save(state->study, out);
    if (!job->trainer)
        return;
    size_t mark = ql_section_begin(out, QL_SECTION_METHOD);
    job->trainer->type->save(state->training, out);
    ql_section_end(out, mark);
}

ql_status ql_search_state_load(const ql_job *job, ql_reader sections, ql_search_state *state) {
    QL_TRY(ql_study_load(state->study, sections));
    ql_reader in = ql_section_find(sections, QL_SECTION_METHOD);
    return job->trainer ? job->trainer->type->load(state->training, &in) : QL_OK;
}
