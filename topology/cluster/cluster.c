/* A cluster of one host. */
#include "nodes/crew.h"

#include <quadlink/internal/error.h>
#include <stdlib.h>
#include <string.h>

struct ql_cluster {
    ql_mailbox *ending; /* closed when the run is over */
    bool heals;
    atomic_int running;
    atomic_bool failed; /* whoever sets it fills in the rest */
    int failed_node, exit_status;
    char *cause;
};

ql_status ql_cluster_found(ql_exchange *exchange, const ql_cluster_settings *settings, ql_cluster **cluster) {
    if (exchange || settings)
        return ql_fail(QL_MISUSE, "a cluster has only one host");
    *cluster = calloc(1, sizeof **cluster);
    return *cluster ? QL_OK : ql_out_of_memory();
}

void ql_cluster_free(ql_cluster *cluster) {
    free(cluster);
}

static void returned(void *owner, int node, int exit_status, const char *cause) {
    ql_cluster *cluster = owner;
    if (exit_status != 0 && !atomic_exchange(&cluster->failed, true)) {
        cluster->failed_node = node;
        cluster->exit_status = exit_status;
        cluster->cause = cause[0] ? strdup(cause) : NULL;
    }
    if (--cluster->running == 0 || exit_status != 0 || (cluster->heals && node == 0))
        ql_mailbox_close(cluster->ending);
}

ql_status ql_cluster_run(ql_cluster *cluster, const ql_topology *topology, const ql_node_program *program,
                         int *exit_status) {
    static const ql_crew_calls calls = {.returned = returned};
    int count = ql_topology_node_count(topology), *ids = calloc((size_t)count, sizeof *ids);
    for (int id = 0; ids && id < count; id++)
        ids[id] = id;
    cluster->ending = ql_mailbox_new();
    cluster->heals = program->notify != NULL;
    cluster->running = count;
    ql_crew *crew = NULL;
    ql_crew_settings settings = {topology, program, 0, false, &calls, cluster};
    ql_status status =
        ids && cluster->ending ? ql_crew_start(&settings, ids, count, &crew) : ql_out_of_memory();
    if (status == QL_OK && (status = ql_mailbox_take(cluster->ending, &(void *){0}, QL_FOREVER)) == QL_CLOSED)
        status = QL_OK;
    ql_crew_free(crew);
    ql_mailbox_free(cluster->ending);
    free(ids);
    if (cluster->failed)
        status = ql_fail(QL_FAILED, "node %d failed with status %d%s%s", cluster->failed_node,
                         cluster->exit_status, cluster->cause ? "; its last error was: " : "",
                         cluster->cause ? cluster->cause : "");
    free(cluster->cause);
    if (exit_status)
        *exit_status = cluster->exit_status;
    return status;
}

int ql_cluster_seat_count(const ql_cluster *cluster) {
    (void)cluster;
    return 1;
}

int ql_cluster_host_of(const ql_cluster *cluster, int node) {
    (void)cluster, (void)node;
    return 0;
}

bool ql_cluster_is_spread(const ql_cluster *cluster) {
    (void)cluster;
    return false;
}

ql_status ql_cluster_wire(ql_cluster *cluster, int parent, int parent_link, int child, int child_link,
                          uint64_t *wiring) {
    (void)cluster, (void)parent, (void)parent_link, (void)child, (void)child_link;
    *wiring = 0;
    return ql_fail(QL_MISUSE, "the links of a run on one host never change");
}

ql_status ql_cluster_serve(ql_exchange *exchange, const ql_ticket *ticket, const ql_node_program *program) {
    (void)exchange, (void)ticket, (void)program;
    return ql_fail(QL_MISUSE, "a cluster has only one host");
}
