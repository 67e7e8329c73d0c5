/* A host's nodes, and the plugging of their links as the root orders. The root has one too. Only the desk's
 * owner uses it. */
#ifndef CLUSTER_HOST_SWITCHBOARD_H
#define CLUSTER_HOST_SWITCHBOARD_H

#include "desk.h"
#include "nodes/crew.h"

typedef struct {
    ql_desk *desk;
    ql_contact *root; /* NULL on the root */
    const ql_node_program *program;
    const ql_machine *machine; /* NULL unless the nodes are simulated */
    ql_crew *crew;
    struct ql_socket *sockets; /* QL_LINKS for each of the crew's nodes; NULL on a host that is alone */
    atomic_int running;        /* nodes that have not returned */
    atomic_bool failed;        /* some node has failed */
} ql_switchboard;

/* For a switchboard with its first four fields set. The ids ascend. */
ql_status ql_switchboard_start(ql_switchboard *board, const ql_topology *topology, int host, const int *ids,
                               int count, bool spread);
/* Comes before any link is taken down, so that the nodes do not take the end for a fault. */
void ql_switchboard_cancel(ql_switchboard *board);
/* Takes the nodes' links to other hosts down, and only then awaits the nodes: one that is sending to a frozen
 * host would not return. Both calls may be repeated. */
void ql_switchboard_stop(ql_switchboard *board);

/* For QL_MEMO_CLAIM, _JOIN_MEMORY, _RELEASE, _AWAITED and _UNPLUG. */
ql_status ql_switchboard_obey(ql_switchboard *board, const ql_memo *memo);
/* For QL_MEMO_JOIN_STREAM. `way` is NULL if the contact is lost already. */
ql_status ql_switchboard_join_stream(ql_switchboard *board, const ql_memo *memo, ql_contact *way);

#endif
