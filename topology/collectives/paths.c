/* The ways through the spanning tree, and messages along them. */
#include "collectives/collective.h"

#include <quadlink/internal/wiring.h>

int ql_nodes_beyond(const ql_node *node, int link) {
    const ql_tree_place *own = ql_topology_place(node->topology, node->id);
    if (link == own->up_link)
        return ql_node_count(node) - own->size;
    int child = ql_topology_child(node->topology, node->id, link);
    return child < 0 ? 0 : ql_topology_place(node->topology, child)->size;
}

int ql_tree_link_towards(const ql_node *node, int target) {
    if (target == node->id)
        return -1;
    int rank = ql_topology_place(node->topology, target)->rank;
    for (int link = 0; link < QL_LINKS; link++) {
        int child = ql_topology_child(node->topology, node->id, link);
        const ql_tree_place *place = child < 0 ? NULL : ql_topology_place(node->topology, child);
        if (place && rank >= place->rank && rank < place->rank + place->size)
            return link;
    }
    return ql_topology_place(node->topology, node->id)->up_link;
}

static ql_status explain(const ql_collective *call, int link, ql_status status) {
    if (status == QL_OK)
        return QL_OK;
    const char *cause = ql_error_text();
    if (status == QL_TIMEOUT)
        cause = "the deadline passed";
    if (status == QL_CLOSED)
        cause = "some node's program has returned, or a collective has failed";
    return ql_fail(status, "%s on node %d, waiting for node %d: %s", call->name, call->node->id,
                   ql_link_peer(call->node, link), cause);
}

ql_status ql_collective_send(const ql_collective *call, int link, ql_message *message) {
    if (!message)
        return ql_out_of_memory();
    ql_channel *channel = ql_link_output(call->node->links[link], QL_PAIR_COLLECTIVES);
    ql_status status = ql_send_message(channel, message, call->deadline);
    if (status != QL_OK)
        ql_message_free(message);
    /* Whether it arrives no longer matters, since the nodes are out of step. */
    if (status == QL_UNCONFIRMED)
        status = ql_cancelled() ? QL_CANCELLED : QL_TIMEOUT;
    return explain(call, link, status);
}

ql_status ql_collective_receive(const ql_collective *call, int link, ql_message **message) {
    ql_channel *channel = ql_link_input(call->node->links[link], QL_PAIR_COLLECTIVES);
    return explain(call, link, ql_receive_message(channel, message, call->deadline));
}

ql_status ql_collective_refuse_damage(const ql_collective *call) {
    return ql_fail(QL_INVALID, "%s on node %d received a damaged message", call->name, call->node->id);
}
