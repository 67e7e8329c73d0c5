/* A topology's insides. It is made in three steps: allocate, fill in `peers`, and span. */
#ifndef QUADLINK_INTERNAL_GRAPH_H
#define QUADLINK_INTERNAL_GRAPH_H

#include <quadlink/internal/shape.h>

typedef int *_Atomic ql_distance_table;

struct ql_topology {
    ql_form form; /* with no shape for custom wiring */
    int node_count;
    ql_port (*peers)[QL_LINKS]; /* by node and link */
    ql_tree_place *places;      /* by node; a node that cannot be reached has size 0 */
    int *order;                 /* the nodes that can be reached, breadth-first from node 0 */
    int reached;                /* how many those are */
    /* Custom wiring only: by destination, each node's distance to it. A table is made when it is first
     * needed, since all of them together grow with the square of the nodes. */
    ql_distance_table *distances;
};

/* Nodes with nothing wired. `form` is NULL for custom wiring. NULL when out of memory. */
ql_topology *ql_topology_allocate(const ql_form *form, int node_count);
/* Fills in `places`, `order` and `reached`. */
void ql_topology_span(ql_topology *topology);

/* From a list of "node.link-node.link". */
ql_status ql_topology_from_links(const ql_yaml *links, ql_topology **topology);

/* Whether the port is wired and is the lower end of its link. Testing each port visits each link once. */
bool ql_topology_link_begins(const ql_topology *topology, int node, int link);
/* Whether the link belongs to the spanning tree. */
bool ql_topology_link_spans(const ql_topology *topology, int node, int link);

#endif
