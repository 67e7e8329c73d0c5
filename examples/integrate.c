/* One program on every node of a network: it finds pi as the area under 4 / (1 + x^2).
 *
 *     integrate [TOPOLOGY]        for example tree:16, ring:5 or a topology file; the default is torus:4x4
 */
#include <math.h>
#include <quadlink/topology.h>
#include <stdio.h>

static int integrate(ql_node *node, void *unused) {
    (void)unused;
    int id = ql_node_id(node), count = ql_node_count(node);

    /* Only the master knows the size of the job, until it tells the others. */
    int strips = id == 0 ? 1000000 : 0;
    if (ql_broadcast(node, 0, &strips, sizeof strips, QL_FOREVER) != QL_OK)
        return 1;

    double share = 0, pi = 0;
    for (int strip = id; strip < strips; strip += count) {
        double x = (strip + 0.5) / strips;
        share += 4 / (1 + x * x) / strips;
    }

    if (ql_reduce(node, 0, &share, &pi, sizeof pi, ql_sum_doubles, NULL, QL_FOREVER) != QL_OK)
        return 1;
    if (id != 0)
        return 0;
    printf("%d nodes make pi %.15f\n", count, pi);
    return fabs(pi - 3.141592653589793) < 1e-9 ? 0 : 1;
}

typedef struct {
    const char *description;
    int exit_status;
} launch;

static void start_nodes(void *argument) {
    launch *request = argument;
    ql_topology *topology = NULL;
    if (ql_topology_new(request->description, &topology) == QL_OK &&
        ql_topology_run(topology, integrate, NULL) == QL_OK)
        request->exit_status = 0;
    else
        fprintf(stderr, "%s\n", ql_error_text());
    ql_topology_free(topology);
}

int main(int argc, char **argv) {
    launch request = {argc > 1 ? argv[1] : "torus:4x4", 1};
    if (ql_run(start_nodes, &request, NULL) != QL_OK)
        fprintf(stderr, "%s\n", ql_error_text());
    return request.exit_status;
}
