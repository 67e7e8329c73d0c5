/* A host's stay with one root: it dials, greets, and obeys until the run is over or that root is lost. */
#ifndef CLUSTER_HOST_STAY_H
#define CLUSTER_HOST_STAY_H

#include "host/link_table.h"

/* What lasts from one stay to the next. */
typedef struct {
    ql_exchange *exchange;
    const ql_ticket *ticket;
    const ql_node_program *program;
    ql_time timeout;
    ql_writer root;   /* the addresses to dial */
    ql_writer folder; /* as the last root that started its nodes named it */
    /* All zero until a root that it may outlive has started its nodes. */
    ql_succession succession;
    _Atomic ql_time linger; /* a copy, for any thread */
    int node_count;
} ql_guest;

typedef struct ql_stay {
    ql_guest *guest;
    ql_event_loop loop;
    ql_link_table table; /* its `root` is NULL while the host dials */
    ql_node_program program;
    ql_topology *topology; /* NULL until the root starts the nodes */
    uint64_t root_exchange;
    ql_succession terms;
    bool over;     /* the root has said so, or is lost */
    bool is_final; /* and no other root is to be awaited */
    LIST_ENTRY(ql_stay) entry;
} ql_stay;

/* Begins to dial. Free the stay either way. */
ql_status ql_stay_begin(ql_guest *guest, ql_time pause, ql_stay **stay);
/* Takes the next event and acts on it. A deadline that passes is QL_OK. Once the stay is over, or after a
 * failure, the status is as for ql_cluster_serve. */
ql_status ql_stay_step(ql_stay *stay, ql_time deadline);
/* Ends its connections, and leaves its nodes to finish what is worth holding. */
void ql_stay_orphan(ql_stay *stay);
/* Cancels and awaits its nodes. Accepts NULL. */
void ql_stay_free(ql_stay *stay);

#endif
