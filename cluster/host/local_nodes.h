/* One host's nodes: their making, their processes and their end. */
#ifndef CLUSTER_HOST_LOCAL_NODES_H
#define CLUSTER_HOST_LOCAL_NODES_H

#include <quadlink/internal/node.h>

#include <quadlink/internal/cluster.h>

/* How nodes speak to their owner. The calls run in the nodes' processes, and must not wait. */
typedef struct {
    /* The program returned, and not because it was cancelled. `cause` is a failing one's last error, or "".
     */
    void (*returned)(void *owner, const ql_node *node, int exit_status, const char *cause);
    /* The node awaits a peer on the link. The owner joins it, and posts to `new_peers`. */
    void (*awaits)(void *owner, int node, int link);
    /* The node wants its links to other hosts taken down. */
    void (*unplugs)(void *owner, int node);
} ql_local_nodes_calls;

typedef struct {
    const ql_topology *topology;
    const ql_node_program *program;
    int host;
    bool rewirable;
    const ql_local_nodes_calls *calls;
    void *owner;
    const ql_machine *machine; /* NULL: the links among them are in memory */
    struct ql_object_space *space;
} ql_local_nodes_settings;

typedef struct ql_local_nodes {
    ql_local_nodes_settings settings;
    ql_group *group;
    const ql_roles *roles; /* for the worker of node 0 */
    int count;
    ql_node nodes[]; /* in order of id */
} ql_local_nodes;

/* Makes the nodes with these ascending ids, joins the links among them, and starts the program on
 * each. Links to other hosts are left unjoined. */
ql_status ql_local_nodes_start(const ql_local_nodes_settings *settings, const int *ids, int count,
                               ql_local_nodes **local);
/* Cancels and awaits the nodes, and any process that they left behind. Accepts NULL. */
void ql_local_nodes_free(ql_local_nodes *local);

/* NULL if the node is not one of these. */
ql_node *ql_local_nodes_find(ql_local_nodes *local, int id);

#endif
