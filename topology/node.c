/* What a node sees of its network. */
#include <quadlink/internal/node.h>

#include <quadlink/internal/error.h>

int ql_node_id(const ql_node *node) {
    return node->id;
}

int ql_node_count(const ql_node *node) {
    return ql_topology_node_count(node->topology);
}

const char *ql_node_shape(const ql_node *node) {
    return ql_topology_shape(node->topology);
}

int ql_node_dimension(const ql_node *node, int axis) {
    return ql_topology_dimension(node->topology, axis);
}

int ql_node_route(const ql_node *node, int to) {
    return ql_topology_route(node->topology, node->id, to);
}

struct ql_object_space *ql_node_space(ql_node *node) {
    return node->space;
}

const ql_topology *ql_node_topology(const ql_node *node) {
    return node->topology;
}

ql_link *ql_node_link(ql_node *node, int link) {
    return node->links[link];
}

ql_time ql_node_wire_time(const ql_node *node) {
    return node->wire_clock.total;
}

int ql_link_peer(const ql_node *node, int link) {
    return ql_topology_peer(node->topology, node->id, link);
}

int ql_link_peer_link(const ql_node *node, int link) {
    return ql_topology_peer_link(node->topology, node->id, link);
}

ql_channel *ql_link_in(ql_node *node, int link) {
    return ql_link_peer(node, link) < 0 ? NULL : ql_link_input(node->links[link], QL_PAIR_USER);
}

ql_channel *ql_link_out(ql_node *node, int link) {
    return ql_link_peer(node, link) < 0 ? NULL : ql_link_output(node->links[link], QL_PAIR_USER);
}

ql_status ql_link_buffer(ql_node *node, int link, size_t capacity) {
    if (ql_link_peer(node, link) < 0)
        return ql_fail(QL_MISUSE, "link %d of node %d is not wired, so it cannot be buffered", link,
                       node->id);
    return ql_link_buffer_output(node->links[link], QL_PAIR_USER, capacity);
}

void ql_node_end_collectives(ql_node *node) {
    for (int link = 0; link < QL_LINKS; link++) {
        ql_channel_close(ql_link_input(node->links[link], QL_PAIR_COLLECTIVES));
        ql_channel_close(ql_link_output(node->links[link], QL_PAIR_COLLECTIVES));
    }
}
