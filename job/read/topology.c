/* A job's topology: the one that it names, or a default that fits its hosts. */
#include <quadlink/internal/sections.h>

#include <quadlink/internal/launch.h>
#include <quadlink/internal/wiring.h>

#include <stdlib.h>

int ql_job_nodes_here(const ql_job *job) {
    int count = ql_usable_cores() / ql_fitness_cores(job->problem);
    return count > 0 ? count : 1;
}

ql_status ql_job_make_default_topology(ql_job *job) {
    ql_yaml *given = ql_yaml_get(job->document, "topology");
    int count = job->fitted_nodes             ? job->fitted_nodes
                : ql_yaml_get(given, "hosts") ? ql_topology_node_count(job->topology)
                                              : ql_job_nodes_here(job);
    /* Hosts that this run replaced with others need not fit its tree, and job.yaml must be one that runs. */
    if (job->fitted_nodes && job->hosts_replaced)
        ql_yaml_remove(job->document, "topology.hosts");
    bool is_map = given && given->kind == QL_YAML_MAP;
    const char *key = is_map ? "topology.shape" : "topology";
    ql_yaml_remove(job->document, key);
    QL_TRY(ql_yaml_default(job->document, key, "tree:%d", count));
    ql_topology_free(job->topology);
    job->topology = NULL;
    return ql_topology_default(count, &job->topology);
}

ql_status ql_job_read_topology(ql_job *job) {
    ql_yaml *given = ql_yaml_get(job->document, "topology");
    if (given && (given->kind != QL_YAML_MAP || given->count > 0))
        QL_TRY(ql_topology_read(given, &job->topology));
    job->default_topology = !ql_topology_is_shaped(given);
    return QL_OK;
}

static ql_status fit_to_nodes(ql_job *job) {
    QL_TRY(ql_parallel_fit(job));
    QL_TRY(ql_stop_fit_placement(job));
    free(job->description);
    job->description = NULL;
    return ql_job_describe(job);
}

ql_status ql_job_fit_topology(ql_job *job, int node_count, bool hosts_replaced) {
    if (!job->default_topology)
        return QL_OK;
    job->fitted_nodes = node_count;
    job->hosts_replaced = hosts_replaced;
    QL_TRY(ql_job_make_default_topology(job));
    return fit_to_nodes(job);
}

ql_status ql_job_expect_nodes(ql_job *job, int64_t submitted_nodes) {
    if (job->submitted_nodes == submitted_nodes)
        return QL_OK;
    job->submitted_nodes = submitted_nodes;
    return fit_to_nodes(job);
}
