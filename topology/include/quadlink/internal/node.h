/* A node's insides, for the collectives and for the cluster that runs it. */
#ifndef QUADLINK_INTERNAL_NODE_H
#define QUADLINK_INTERNAL_NODE_H

#include <quadlink/internal/link.h>
#include <quadlink/internal/mailbox.h>
#include <quadlink/internal/wire.h>
#include <quadlink/topology.h>
#include <stdatomic.h>

struct ql_node {
    const ql_topology *topology;
    int id; /* past the topology's, on a host that joined */
    struct ql_local_nodes *local;
    ql_link *links[QL_LINKS];
    ql_mailbox *new_peers[QL_LINKS]; /* an item ends one ql_node_await_peer; NULL if links never change */
    ql_wire *wires[QL_LINKS];        /* on a simulated machine, those that begin here */
    ql_processor *processor;
    ql_wire_clock wire_clock;
    atomic_bool in_collective; /* catches a second process of the node that begins one meanwhile */
};

/* Closes the node's channels for collectives, so that no neighbour waits for it in vain. */
void ql_node_end_collectives(ql_node *node);

/* Every node has all four ends. One that the topology does not wire is unjoined. */
ql_link *ql_node_link(ql_node *node, int link);
const ql_topology *ql_node_topology(const ql_node *node);
/* The total of its links' wire clock. */
ql_time ql_node_wire_time(const ql_node *node);

#endif
