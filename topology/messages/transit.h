/* How packets travel. Nobody ever waits to hand one on, and every node takes whatever arrives at once, so no
 * cycle of links can block and no packet waits for another's receiver. What bounds the packets in transit is
 * that their senders ask first: see exchange.c and mail.h.
 *
 * Packets that one process sends to one node take the same way, and arrive in order. */
#ifndef TOPOLOGY_MESSAGES_TRANSIT_H
#define TOPOLOGY_MESSAGES_TRANSIT_H

#include "messages/packet.h"

#include <quadlink/internal/node.h>

/* Both are for processes, and take the packet over in any case; NULL means that memory ran out. */

/* Over a link that is not in memory. */
ql_status ql_transit_post(ql_node *node, int link, ql_message *packet);
/* To the node on its label. That may answer before the call returns, so the caller holds no lock. */
ql_status ql_transit_route(ql_node *node, ql_message *packet);

/* What every call of a user begins with. */
ql_status ql_transit_admit(ql_node *node, const char *call);

/* The node at the far end if the link is in memory, or else NULL. */
static inline ql_node *ql_neighbour_in_memory(const ql_node *node, int link) {
    return node->simulated ? NULL : node->neighbours[link];
}

/* A part of a node that is made when it is first needed, by whichever process that is. NULL if memory is
 * short. */
void *ql_node_on_demand(void *_Atomic *place, ql_node *node, void *(*make)(ql_node *),
                        void (*destroy)(void *));

void ql_transit_free(ql_node *node);

/* Where packets end. The first two take the packet over in any case. None waits for another process. */
typedef struct ql_packet_handlers {
    ql_status (*from_neighbour)(ql_node *node, int link, ql_message *packet);
    ql_status (*routed)(ql_node *node, ql_message *packet);
    void (*link_lost)(ql_node *node, int link); /* after all that had arrived over it */
} ql_packet_handlers;

#endif
