/* One host's nodes: their making, their processes and their end. */
#ifndef CLUSTER_NODES_CREW_H
#define CLUSTER_NODES_CREW_H

#include <quadlink/internal/node.h>

#include <quadlink/internal/cluster.h>

/* How nodes speak to the crew's owner. The calls run in the nodes' processes, and must not wait. */
typedef struct {
    /* The program returned, and not because it was cancelled. `cause` is a failing one's last error, or "".
     */
    void (*returned)(void *owner, const ql_node *node, int exit_status, const char *cause);
    /* The node awaits a peer on the link. The owner joins it, and posts to `new_peers`. */
    void (*awaits)(void *owner, int node, int link);
    /* The node wants its links to other hosts taken down. */
    void (*unplugs)(void *owner, int node);
} ql_crew_calls;

typedef struct {
    const ql_topology *topology;
    const ql_node_program *program;
    int host;
    bool rewirable;
    const ql_crew_calls *calls;
    void *owner;
    const ql_machine *machine; /* NULL: the links among them are in memory */
} ql_crew_settings;

typedef struct ql_crew {
    ql_crew_settings settings;
    ql_group *group;
    int count;
    ql_node nodes[]; /* in order of id */
} ql_crew;

/* Makes the nodes with these ascending ids, joins the links among them, and starts the program on
 * each. Links to other hosts are left unjoined. */
ql_status ql_crew_start(const ql_crew_settings *settings, const int *ids, int count, ql_crew **crew);
/* Cancels and awaits the nodes, and any process that they left behind. Accepts NULL. */
void ql_crew_free(ql_crew *crew);

/* NULL if the node is not one of these. */
ql_node *ql_crew_node(ql_crew *crew, int id);

#endif
