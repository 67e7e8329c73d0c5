/* Topologies as jobs and commands need them: read from YAML, measured and drawn. */
#ifndef QUADLINK_INTERNAL_WIRING_H
#define QUADLINK_INTERNAL_WIRING_H

#include <quadlink/internal/settings.h>
#include <quadlink/topology.h>

/* The keys of a topology's map. */
extern const ql_setting ql_topology_settings[], ql_host_entry_settings[];

/* Reads a short form, a file's name, or a map with `shape` or `links`. A file's name is replaced by the map
 * that the file holds, so the document no longer depends on it. */
ql_status ql_topology_read(ql_yaml *node, ql_topology **topology);
/* As ql_topology_new, and gives what the description stands for too. Free the document even on failure. */
ql_status ql_topology_load(const char *description, ql_yaml **document, ql_topology **topology);
/* False for NULL, and for a map with only `hosts` or `timeout`. Reading such a map gives the smallest default
 * topology that fits it; a run makes its own once it knows its hosts' cores. */
bool ql_topology_is_shaped(const ql_yaml *node);
ql_status ql_topology_default(int node_count, ql_topology **topology);

/* A node's place in the breadth-first spanning tree from node 0, which tries lower links first. */
typedef struct {
    int parent;      /* -1 at node 0, like both links */
    int up_link;     /* this node's link to its parent */
    int parent_link; /* the parent's link to this node */
    int depth;       /* links from node 0 */
    int size;        /* nodes in its subtree, itself included */
    int rank;        /* in depth-first order: its subtree has the `size` ranks that begin here */
} ql_tree_place;

/* A node that the topology lacks, such as one that joined a run, has no parent and size 0. */
const ql_tree_place *ql_topology_place(const ql_topology *topology, int node);
/* The child in the spanning tree that the link leads to, or -1. */
int ql_topology_child(const ql_topology *topology, int node, int link);

/* The most links on a shortest path: from node 0, and between any two nodes. */
int ql_topology_depth(const ql_topology *topology);
ql_status ql_topology_diameter(const ql_topology *topology, int *diameter);

/* Each appends whole lines of UTF-8, with a zero byte after them that `out->size` does not count. The drawing
 * begins with the shape, its counts, depth and diameter, and fits `columns` (at least 40; 0 means 80). */
ql_status ql_topology_draw(const ql_topology *topology, int columns, ql_writer *out);
/* Which nodes each of the document's hosts would hold; nothing if it lists none. */
ql_status ql_topology_draw_placement(const ql_topology *topology, ql_yaml *document, ql_writer *out);
ql_status ql_topology_write_dot(const ql_topology *topology, ql_writer *out);
ql_status ql_topology_write_json(const ql_topology *topology, ql_writer *out);

#endif
