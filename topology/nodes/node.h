/* A node's insides. */
#ifndef TOPOLOGY_NODES_NODE_H
#define TOPOLOGY_NODES_NODE_H

#include <quadlink/internal/mailbox.h>
#include <quadlink/internal/node.h>
#include <quadlink/internal/wire.h>
#include <stdatomic.h>

struct ql_node {
    const ql_topology *topology;
    int id; /* past the topology's, on a host that joined */
    struct ql_crew *crew;
    ql_link *links[QL_LINKS];
    ql_mailbox *new_peers[QL_LINKS]; /* an item ends one ql_node_await_peer; NULL if links never change */
    ql_wire *wires[QL_LINKS];        /* on a simulated machine, those that begin here */
    ql_processor *processor;
    ql_wire_clock wire_clock;
    atomic_bool in_collective; /* catches a second process of the node that begins one meanwhile */
};

/* Closes the node's channels for collectives, so that no neighbour waits for it in vain. */
void ql_node_end_collectives(ql_node *node);

#endif
