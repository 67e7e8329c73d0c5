/* The breadth-first spanning tree from node 0, along which the farm and the collectives work. */
#include <quadlink/internal/graph.h>

static void find_parents(ql_topology *topology) {
    ql_tree_place *places = topology->places;
    places[0] = (ql_tree_place){.parent = -1, .up_link = -1, .parent_link = -1, .size = 1};
    topology->order[0] = 0;
    topology->reached = 1;
    for (int i = 0; i < topology->reached; i++) {
        int node = topology->order[i];
        for (int link = 0; link < QL_LINKS; link++) {
            ql_port peer = topology->peers[node][link];
            if (peer.node < 0 || places[peer.node].size > 0)
                continue;
            places[peer.node] = (ql_tree_place){.parent = node,
                                                .up_link = peer.link,
                                                .parent_link = link,
                                                .depth = places[node].depth + 1,
                                                .size = 1};
            topology->order[topology->reached++] = peer.node;
        }
    }
}

void ql_topology_span(ql_topology *topology) {
    find_parents(topology);
    ql_tree_place *places = topology->places;
    for (int i = topology->reached - 1; i > 0; i--) {
        const ql_tree_place *place = &places[topology->order[i]];
        places[place->parent].size += place->size;
    }
    for (int i = 0; i < topology->reached; i++) {
        int node = topology->order[i], rank = places[node].rank + 1;
        for (int link = 0; link < QL_LINKS; link++) {
            int child = ql_topology_child(topology, node, link);
            if (child >= 0) {
                places[child].rank = rank;
                rank += places[child].size;
            }
        }
    }
}

const ql_tree_place *ql_topology_place(const ql_topology *topology, int node) {
    static const ql_tree_place nowhere = {.parent = -1, .up_link = -1, .parent_link = -1};
    return node >= 0 && node < topology->node_count ? &topology->places[node] : &nowhere;
}

int ql_topology_child(const ql_topology *topology, int node, int link) {
    int peer = ql_topology_peer(topology, node, link);
    return peer >= 0 && topology->places[peer].parent == node && topology->places[peer].parent_link == link
               ? peer
               : -1;
}

bool ql_topology_link_spans(const ql_topology *topology, int node, int link) {
    return link == topology->places[node].up_link || ql_topology_child(topology, node, link) >= 0;
}

int ql_topology_depth(const ql_topology *topology) {
    return topology->places[topology->order[topology->reached - 1]].depth;
}
