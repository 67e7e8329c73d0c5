/* One node's part in one collective.
 *
 * Every collective uses the links of the spanning tree from node 0, whatever its root. First the calls are
 * compared on the way up to node 0, and the verdict comes back down. That path does not depend on the
 * arguments, so nodes that disagree about them still meet. Small data rides along in a bundle, and the call
 * is then complete. Larger data flows from or to the root afterwards, a part at a time. In each phase all
 * messages flow one way along a tree, so no cycle of waiting can form. */
#ifndef TOPOLOGY_COLLECTIVES_COLLECTIVE_H
#define TOPOLOGY_COLLECTIVES_COLLECTIVE_H

#include <quadlink/internal/node.h>

typedef enum { QL_FLOW_NONE, QL_FLOW_BROADCAST, QL_FLOW_SCATTER, QL_FLOW_GATHER, QL_FLOW_REDUCE } ql_flow;

typedef struct {
    ql_node *node;
    const char *name; /* of the public call */
    ql_flow flow;
    int root;
    bool everywhere; /* every node gets what the root does, which is then node 0 */
    size_t size;     /* of each part, unless they are unequal */
    bool unequal;
    const size_t *sizes; /* of unequal parts */
    size_t *offsets;     /* their running sums, and the total; ql_collective_run makes them */
    ql_time deadline;
    const void *input;
    void *output;
    ql_combine *combine;
    void *arg;
} ql_collective;

/* All phases. */
ql_status ql_collective_run(ql_collective *call);

static inline size_t ql_part_size(const ql_collective *call, int id) {
    return call->unequal ? call->sizes[id] : call->size;
}

/* With the count of nodes as `id`, it is the size of all parts together. */
static inline size_t ql_part_offset(const ql_collective *call, int id) {
    return call->unequal ? call->offsets[id] : (size_t)id * call->size;
}

/* What the root gives or gets. */
static inline size_t ql_root_size(const ql_collective *call) {
    bool has_parts = call->flow == QL_FLOW_SCATTER || call->flow == QL_FLOW_GATHER;
    return has_parts ? ql_part_offset(call, ql_node_count(call->node)) : call->size;
}

/* The phases for data that is too large for a bundle. The first copies the root's whole output. */
ql_status ql_move_broadcast(const ql_collective *call);
ql_status ql_move_scatter(const ql_collective *call);
ql_status ql_move_inward(const ql_collective *call);

/* Takes the message over in any case. NULL means that memory ran out. */
ql_status ql_collective_send(const ql_collective *call, int link, ql_message *message);
ql_status ql_collective_receive(const ql_collective *call, int link, ql_message **message);
ql_status ql_collective_refuse_damage(const ql_collective *call);

/* How many nodes lie beyond a link in the spanning tree; 0 if it is not part of the tree. */
int ql_nodes_beyond(const ql_node *node, int link);
/* The link of the spanning tree that leads towards another node; -1 for the node itself. */
int ql_tree_link_towards(const ql_node *node, int target);

#endif
