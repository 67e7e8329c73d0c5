/* A host's nodes, and where each of their links leads. Links are joined and released on the root's orders.
 * The root has a table too. Only the event loop's owner uses it. */
#ifndef CLUSTER_HOST_LINK_TABLE_H
#define CLUSTER_HOST_LINK_TABLE_H

#include "event_loop.h"
#include "host/local_nodes.h"
#include "host/space.h"

typedef struct {
    ql_event_loop *loop;
    ql_peer *root; /* NULL on the root */
    const ql_node_program *program;
    const ql_machine *machine; /* NULL unless the nodes are simulated */
    ql_local_nodes *local;
    ql_object_space *space; /* NULL unless the nodes are started */
    ql_space_route space_route;
    struct ql_link_slot *slots; /* QL_LINKS for each of the host's nodes; NULL on a host that is alone */
    atomic_int running;         /* nodes that have not returned */
    atomic_bool failed;         /* some node has failed */
    atomic_bool has_raised_alarm;
} ql_link_table;

/* Set `loop`, `root`, `program` and `machine` first. The ids ascend. */
ql_status ql_link_table_start(ql_link_table *table, const ql_topology *topology, int host, const int *ids,
                              int count, bool spread);
/* Comes before any link is taken down, so that the nodes do not take the end for a fault. */
void ql_link_table_cancel(ql_link_table *table);
/* Takes the nodes' links to other hosts down, and only then awaits the nodes: one that is sending to a frozen
 * host would not return. Both calls may be repeated. */
void ql_link_table_stop(ql_link_table *table);
/* Only takes those links down, and leaves the nodes running. */
void ql_link_table_cut(ql_link_table *table);

/* On the root and on any thread: tells the program's `on_failure`, the first time, of a QL_CONTROL_FAILED, or
 * with NULL that a host is lost. `host` is that host's title, or NULL for the root. */
void ql_link_table_raise_alarm(ql_link_table *table, const ql_control_message *failure, const char *host);
/* For QL_CONTROL_SURVEY. */
void ql_link_table_answer_survey(ql_link_table *table, const ql_control_message *survey);

/* For QL_CONTROL_CLAIM, _JOIN_MEMORY, _RELEASE, _AWAITED and _UNPLUG. */
ql_status ql_link_table_obey(ql_link_table *table, const ql_control_message *control);
/* For QL_CONTROL_JOIN_STREAM. `way` is NULL if the peer is lost already. */
ql_status ql_link_table_join_stream(ql_link_table *table, const ql_control_message *control, ql_peer *way);

#endif
