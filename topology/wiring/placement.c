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
    int64_t all_cores = 0;
    for (int seat = 0; seat < seat_count; seat++) {
        counts[seat] = seats[seat].nodes > 0 ? seats[seat].nodes : 1;
        node_count -= counts[seat];
        all_cores += seats[seat].nodes > 0 ? 0 : cores ? cores[seat] : 1;
    }
    /* Each seat is sure to win all but one of its whole quota, so only the last few nodes are contested. */
    int64_t spare = node_count;
    for (int seat = 0; seat < seat_count && all_cores > 0; seat++) {
        int quota = seats[seat].nodes > 0 ? 0 : (int)(spare * (cores ? cores[seat] : 1) / all_cores);
        int sure = quota > 0 ? quota - 1 : 0;
        counts[seat] += sure;
        node_count -= sure;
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

/* The nodes that the root still has. */
typedef struct {
    int *sizes;   /* how many there are in each node's subtree */
    int *by_rank; /* every node, so that a subtree is a stretch of this list */
    int last;     /* none has a higher number */
} remainder_tree;

/* Gives the seat the largest subtree of them that has at most `room` nodes, and says how many that is. Of
 * equal ones it takes that whose top has the highest number. */
static int cut_subtree(const ql_topology *topology, int seat, int room, remainder_tree *left, int *hosts) {
    int top = 0, size = 0, *sizes = left->sizes;
    while (sizes[left->last] == 0)
        left->last--;
    for (int node = left->last; node > 0 && size < room; node--)
        if (sizes[node] > size && sizes[node] <= room) {
            top = node;
            size = sizes[node];
        }
    const ql_tree_place *places = topology->places;
    for (int node = places[top].parent; node >= 0; node = places[node].parent)
        sizes[node] -= size;
    for (int rank = places[top].rank; rank < places[top].rank + places[top].size;) {
        int node = left->by_rank[rank];
        rank += sizes[node] > 0 ? 1 : places[node].size;
        hosts[node] = sizes[node] > 0 ? seat : hosts[node];
        sizes[node] = 0;
    }
    return size;
}

/* Each subtree that is cut off costs one link of the spanning tree, and what is left to the root hangs
 * together. */
ql_status ql_place_nodes(const ql_topology *topology, const ql_seat *seats, const int *cores, int seat_count,
                         int *hosts) {
    int node_count = topology->node_count;
    QL_TRY(check_counts(node_count, seats, seat_count));
    int *sizes = calloc(2 * (size_t)node_count + (size_t)seat_count, sizeof *sizes);
    if (!sizes)
        return ql_out_of_memory();
    remainder_tree left = {sizes, sizes + node_count, node_count - 1};
    int *counts = left.by_rank + node_count;
    share_out(node_count, seats, cores, seat_count, counts);
    for (int node = 0; node < node_count; node++) {
        hosts[node] = 0;
        sizes[node] = topology->places[node].size;
        left.by_rank[topology->places[node].rank] = node;
    }
    for (int seat = seat_count - 1; seat > 0; seat--)
        while (counts[seat] > 0)
            counts[seat] -= cut_subtree(topology, seat, counts[seat], &left, hosts);
    free(sizes);
    return QL_OK;
}
