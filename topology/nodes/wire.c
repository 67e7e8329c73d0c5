/* Makes a topology's nodes and joins their links in memory. */
#include "nodes/node.h"
#include "wiring/graph.h"

#include <stdlib.h>

static ql_status equip(ql_node *node, const ql_topology *topology, int id) {
    node->topology = topology;
    node->id = id;
    node->processor = ql_processor_new();
    bool whole = node->processor != NULL;
    for (int link = 0; link < QL_LINKS; link++) {
        node->links[link] = ql_link_new();
        whole = whole && node->links[link];
    }
    return whole ? QL_OK : ql_out_of_memory();
}

static ql_status equip_and_join(const ql_topology *topology, ql_node *nodes) {
    for (int id = 0; id < topology->node_count; id++)
        QL_TRY(equip(&nodes[id], topology, id));
    for (int id = 0; id < topology->node_count; id++)
        for (int link = 0; link < QL_LINKS; link++) {
            ql_port peer = topology->peers[id][link];
            if (ql_topology_link_begins(topology, id, link))
                QL_TRY(ql_link_join_memory(nodes[id].links[link], nodes[peer.node].links[peer.link]));
        }
    return QL_OK;
}

ql_status ql_nodes_wire(const ql_topology *topology, ql_node **nodes) {
    *nodes = calloc((size_t)topology->node_count, sizeof **nodes);
    ql_status status = *nodes ? equip_and_join(topology, *nodes) : ql_out_of_memory();
    if (status != QL_OK) {
        ql_nodes_free(*nodes, topology->node_count);
        *nodes = NULL;
    }
    return status;
}

void ql_nodes_free(ql_node *nodes, int count) {
    for (int id = 0; nodes && id < count; id++) {
        for (int link = 0; link < QL_LINKS; link++)
            ql_link_free(nodes[id].links[link]);
        ql_processor_free(nodes[id].processor);
    }
    free(nodes);
}
