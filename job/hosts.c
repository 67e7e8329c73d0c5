#include "hosts.h"

#include <quadlink/internal/launch.h>
#include <quadlink/internal/shards.h>
#include <quadlink/internal/wiring.h>

#include <limits.h>
#include <stdlib.h>

typedef struct {
    ql_job *job;
    const ql_job_settings *settings;
    ql_status (*lead)(ql_cluster *cluster, void *arg);
    void *arg;
} leader;

static void say_for_root(const char *line, void *context) {
    const ql_job_settings *settings = ((const leader *)context)->settings;
    if (settings->say)
        settings->say(line, settings->context);
}

static bool is_interrupted(void *context) {
    return atomic_load(&((const leader *)context)->job->interrupted);
}

static ql_status fit_and_lead(ql_cluster *cluster, void *argument) {
    const leader *root = argument;
    const ql_job_settings *settings = root->settings;
    bool replaced = settings->hosts || settings->ssh || ql_launch_is_task();
    bool listed = !replaced && ql_job_get(root->job, "topology.hosts");
    int cores = ql_fitness_cores(root->job->problem);
    ql_cluster_set_cores_per_node(cluster, cores);
    /* On one host --threads leaves the topology alone. */
    int count = listed || ql_cluster_seat_count(cluster) > 1 ? ql_cluster_default_nodes(cluster, cores)
                                                             : ql_job_nodes_here(root->job);
    bool simulated = ql_cluster_is_simulated(cluster);
    QL_TRY(ql_job_fit_topology(root->job, simulated ? QL_SIMULATED_NODES : count, replaced || simulated));
    return root->lead(cluster, root->arg);
}

ql_status ql_job_check_role(const ql_job_settings *settings) {
    /* A started host that went on to start hosts of its own would never stop. */
    if (ql_launch_is_started_host() || (settings->hosts != 1 && ql_job_is_host()))
        return ql_fail(QL_MISUSE,
                       "ql_job_run: this program was started as a host of another's run; begin main "
                       "with: if (ql_job_is_host()) return ql_job_serve(NULL) != QL_OK;");
    return QL_OK;
}

static ql_status check_may_spread(const ql_job *job, const ql_job_settings *settings) {
    bool spread =
        settings->hosts ? settings->hosts > 1 : ql_launch_is_task() || ql_job_get(job, "topology.hosts.1");
    spread = spread || settings->ssh || settings->listen;
    if (ql_shares_memory(job->method) && (spread || settings->machine))
        return ql_yaml_fail(ql_yaml_get(ql_yaml_get(job->document, "search"), "method"),
                            "the threads of method %s update one model in memory, which %s do not share; "
                            "run it on this host alone, or use method: sgd",
                            job->method->type->name,
                            spread ? "several hosts" : "a simulated machine's nodes");
    if (ql_fitness_is_callback(job->problem) && spread)
        return ql_fail(QL_INVALID, "a fitness callback serves only one host; for more, build it as a library "
                                   "and name that in fitness.library");
    return QL_OK;
}

ql_status ql_job_lead_hosts(ql_job *job, const ql_job_settings *settings, const ql_machine *machine,
                            ql_status (*lead)(ql_cluster *cluster, void *arg), void *arg) {
    QL_TRY(check_may_spread(job, settings));
    if (machine && job->problem->operations == 0 && job->problem->cost_ns == 0)
        return ql_yaml_fail(
            ql_yaml_get(job->document, "fitness"),
            "a simulated machine cannot tell how long your code takes; say so, as in --set fitness.cost=90s");
    static const char self[] = "/proc/self/exe";
    char path[PATH_MAX];
    const char *program = settings->program ? settings->program : realpath(self, path) ? path : self;
    /* A copy, since resuming may check the job again. */
    ql_yaml *topology = ql_yaml_copy(ql_yaml_get(job->document, "topology"));
    if (!topology)
        return ql_out_of_memory();
    leader root = {job, settings, lead, arg};
    ql_launch launch = {
        .program = QL_PROGRAM_NAME,
        .command = (const char *const[]){program, "host", NULL},
        .placement = {settings->hosts, settings->ssh, settings->listen, settings->key_file, settings->threads,
                      machine},
        .topology = topology,
        .node_count = job->default_topology ? 0 : ql_topology_node_count(job->topology),
        .callbacks = {say_for_root, is_interrupted, &root},
    };
    ql_status status = ql_launch_lead(&launch, fit_and_lead, &root, NULL);
    ql_yaml_free(topology);
    return status;
}

void ql_job_dismiss_hosts(bool (*interrupted)(void *context), void *context) {
    ql_launch_dismiss(QL_PROGRAM_NAME, &(ql_launch_callbacks){NULL, interrupted, context});
}
