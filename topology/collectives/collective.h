/* One node's part in one collective.
 *
 * Every collective uses the links of the spanning tree from node 0, whatever its root. First the calls are
 * compared on the way up to node 0, and the verdict comes back down. That path does not depend on the
 * arguments, so nodes that disagree about them still meet. Then the data flows from or to the root. In each
 * phase all messages flow one way along a tree, so no cycle of waiting can form. */
#ifndef TOPOLOGY_COLLECTIVES_COLLECTIVE_H
#define TOPOLOGY_COLLECTIVES_COLLECTIVE_H

#include <quadlink/internal/node.h>

typedef struct ql_collective ql_collective;
struct ql_collective {
    ql_node *node;
    const char *name; /* of the public call */
    int root;
    size_t size;
    ql_time deadline;
    const void *input;
    void *output;
    ql_combine *combine;
    void *arg;
    const char *missing;                          /* an argument that this node needs but was given as NULL */
    ql_status (*move)(const ql_collective *call); /* the data's phase; NULL if there is none */
};

/* Both phases. */
ql_status ql_collective_run(const ql_collective *call);

/* Takes the message over in any case. NULL means that memory ran out. */
ql_status ql_collective_send(const ql_collective *call, int link, ql_message *message);
ql_status ql_collective_receive(const ql_collective *call, int link, ql_message **message);

/* How many nodes lie beyond a link in the spanning tree; 0 if it is not part of the tree. */
int ql_nodes_beyond(const ql_node *node, int link);
/* The link of the spanning tree that leads towards another node; -1 for the node itself. */
int ql_tree_link_towards(const ql_node *node, int target);

#endif
