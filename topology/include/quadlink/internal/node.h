/* What the farm and the launchers see of a node. */
#ifndef QUADLINK_INTERNAL_NODE_H
#define QUADLINK_INTERNAL_NODE_H

#include <quadlink/internal/link.h>
#include <quadlink/topology.h>

/* Every node has all four ends. One that the topology does not wire is unjoined. */
ql_link *ql_node_link(ql_node *node, int link);
const ql_topology *ql_node_topology(const ql_node *node);
/* The total of its links' wire clock. */
ql_time ql_node_wire_time(const ql_node *node);

#endif
