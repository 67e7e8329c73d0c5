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
    struct ql_object_space *space; /* its host's, or on a simulated machine its own view of that */
    ql_wire_clock wire_clock;
    atomic_bool in_collective; /* catches a second process of the node that begins one meanwhile */

    /* For exchanges and routed messages. */
    ql_node *neighbours[QL_LINKS]; /* by link, those on this host */
    ql_group *group;               /* of this host's nodes */
    bool simulated;                /* its links are a simulated machine's wires */
    int host_node_count;           /* on this host, with this one */
    bool has_own_thread;           /* the host has a thread for each node, so this one may spin */
    atomic_bool listens, returned;
    const struct ql_packet_handlers *packet_handlers;
    void *_Atomic ports, *_Atomic exchanges, *_Atomic mail; /* NULL until they are used */
};

/* A node runs either a farm or a user's program, so the two share a pair, and a link is no larger. */
#define QL_PAIR_PACKETS QL_PAIR_FARM

/* Before any node of the host runs. It allocates nothing. */
void ql_node_prepare_messages(ql_node *node);
/* Begins to take packets from other hosts, for this node or to pass them on. It may be repeated. */
ql_status ql_node_listen(ql_node *node);
/* The program has returned: tells those who wait for it. Packets for other nodes still pass through. */
void ql_node_end_messages(ql_node *node);
/* Once no process of the host's nodes is left. */
void ql_node_free_messages(ql_node *node);

/* Closes the node's channels for collectives, so that no neighbour waits for it in vain. */
void ql_node_end_collectives(ql_node *node);

/* Every node has all four ends. One that the topology does not wire is unjoined. */
ql_link *ql_node_link(ql_node *node, int link);
const ql_topology *ql_node_topology(const ql_node *node);
/* The total of its links' wire clock. */
ql_time ql_node_wire_time(const ql_node *node);

#endif
