/* A node's insides, and the making of a host's nodes. */
#ifndef TOPOLOGY_NODES_NODE_H
#define TOPOLOGY_NODES_NODE_H

#include <quadlink/internal/node.h>
#include <quadlink/internal/processor.h>
#include <stdatomic.h>

struct ql_node {
    const ql_topology *topology;
    int id;
    ql_link *links[QL_LINKS];
    ql_processor *processor;
    atomic_bool in_collective; /* catches a second process of the node that begins one meanwhile */
    struct ql_node_run *run;   /* what the node's first process needs */
};

/* An array of the topology's nodes, by id, with their links joined. */
ql_status ql_nodes_wire(const ql_topology *topology, ql_node **nodes);
/* No process may use them any more. Accepts NULL. */
void ql_nodes_free(ql_node *nodes, int count);

/* Closes the node's channels for collectives, so that no neighbour waits for it in vain. */
void ql_node_end_collectives(ql_node *node);

#endif
