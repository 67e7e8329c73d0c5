/* A program on a topology, with no other host. */
#include <quadlink/internal/cluster.h>
#include <quadlink/internal/error.h>

ql_status ql_topology_run(const ql_topology *topology, int (*program)(ql_node *, void *), void *arg) {
    if (!topology || !program)
        return ql_fail(QL_MISUSE, "ql_topology_run needs a topology and a program");
    ql_cluster *cluster = NULL;
    QL_TRY(ql_cluster_found(NULL, NULL, &cluster));
    ql_status status = ql_cluster_run(cluster, topology, &(ql_node_program){program, .arg = arg}, NULL);
    ql_cluster_free(cluster);
    return status;
}
