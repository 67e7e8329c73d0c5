/* The beginning and the end of a node's exchanges and routed messages. */
#include "messages/exchange.h"
#include "messages/mail.h"

static void lose_link(ql_node *node, int link) {
    ql_exchanges_lose_link(node, link);
    ql_mail_lose_link(node, link);
}

void ql_node_prepare_messages(ql_node *node) {
    static const ql_packet_handlers handlers = {
        .from_neighbour = ql_exchanges_hear, .routed = ql_mail_hear, .link_lost = lose_link};
    node->packet_handlers = &handlers;
}

void ql_node_end_messages(ql_node *node) {
    atomic_store(&node->returned, true);
    ql_exchanges_end(node);
    ql_mail_end(node);
}

void ql_node_free_messages(ql_node *node) {
    ql_exchanges_free(node->exchanges);
    ql_mail_free(node->mail);
    ql_transit_free(node);
}
