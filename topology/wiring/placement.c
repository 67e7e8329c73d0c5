/* Which host runs which node. */
#include <quadlink/internal/graph.h>

#include <quadlink/internal/hosts.h>
#include <stdlib.h>

static ql_status check_counts(int node_count, const ql_seat *seats, int seat_count) {
    long long asked = 0;
    int sharing = 0;
    for (int seat = 0; seat < seat_count; seat++) {
        asked += seats[seat].nodes > 0 ? seats[seat].nodes : 0;
        sharing += seats[seat].nodes <= 0;
    }
    const char *plural = node_count == 1 ? "" : "s";
    if (seat_count > node_count)
        return ql_fail(
            QL_INVALID,
            "there are %d hosts, but the topology has only %d node%s; use fewer hosts or a larger topology",
            seat_count, node_count, plural);
    if (sharing == 0 ? asked != node_count : asked + sharing > node_count)
        return ql_fail(
            QL_INVALID,
            "the hosts ask for %s%lld nodes, but the topology has %d; change their counts or the topology",
            sharing ? "at least " : "", asked + sharing, node_count);
    return QL_OK;
}

/* Sainte-Laguë's method, after one node for each seat that names no count. */
static void share_out(int node_count, const ql_seat *seats, const int *cores, int seat_count, int *counts) {
    for (int seat = 0; seat < seat_count; seat++) {
        counts[seat] = seats[seat].nodes > 0 ? seats[seat].nodes : 1;
        node_count -= counts[seat];
    }
    for (; node_count > 0; node_count--) {
        int best = 0;
        double strongest = -1;
        for (int seat = 0; seat < seat_count; seat++) {
            double claim = (cores ? cores[seat] : 1) / (counts[seat] + 0.5);
            if (seats[seat].nodes <= 0 && claim > strongest) {
                best = seat;
                strongest = claim;
            }
        }
        counts[best]++;
    }
}

/* Gives the seat the largest subtree of the root's nodes that has at most `room` of them, and says how many
 * that is. `sizes` counts the nodes that the root still has in each subtree. */
static int cut_subtree(const ql_topology *topology, int seat, int room, int *sizes, int *hosts) {
    int top = 0, size = 0;
    for (int node = 1; node < topology->node_count; node++)
        if (hosts[node] == 0 && sizes[node] <= room && sizes[node] >= size) {
            top = node;
            size = sizes[node];
        }
    const ql_tree_place *places = topology->places;
    for (int node = 1; node < topology->node_count; node++)
        if (hosts[node] == 0 && places[node].rank >= places[top].rank &&
            places[node].rank < places[top].rank + places[top].size)
            hosts[node] = seat;
    for (int node = top; node >= 0; node = places[node].parent)
        sizes[node] -= size;
    return size;
}

/* Each subtree that is cut off costs one link of the spanning tree, and what is left to the root hangs
 * together. */
ql_status ql_place_nodes(const ql_topology *topology, const ql_seat *seats, const int *cores, int seat_count,
                         int *hosts) {
    int node_count = topology->node_count;
    QL_TRY(check_counts(node_count, seats, seat_count));
    int *sizes = calloc((size_t)node_count + (size_t)seat_count, sizeof *sizes);
    if (!sizes)
        return ql_out_of_memory();
    int *counts = sizes + node_count;
    share_out(node_count, seats, cores, seat_count, counts);
    for (int node = 0; node < node_count; node++) {
        hosts[node] = 0;
        sizes[node] = topology->places[node].size;
    }
    for (int seat = seat_count - 1; seat > 0; seat--)
        while (counts[seat] > 0)
            counts[seat] -= cut_subtree(topology, seat, counts[seat], sizes, hosts);
    free(sizes);
    return QL_OK;
}
