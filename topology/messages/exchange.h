/* What a node's exchanges need to be told. */
#ifndef TOPOLOGY_MESSAGES_EXCHANGE_H
#define TOPOLOGY_MESSAGES_EXCHANGE_H

#include "messages/transit.h"

/* As in ql_packet_handlers. */
ql_status ql_exchanges_hear(ql_node *node, int link, ql_message *packet);
void ql_exchanges_lose_link(ql_node *node, int link);
/* The node's program has returned. */
void ql_exchanges_end(ql_node *node);
/* Accepts NULL. */
void ql_exchanges_free(void *part);

#endif
