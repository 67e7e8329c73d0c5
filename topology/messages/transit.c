/* Over links in memory, the process that has a packet takes it as far as they go, so the nodes on the way do
 * nothing. Any other link has a queue, a process that sends from it, and one that receives at the far end.
 *
 * The sending process exists only while its queue holds packets, and on a simulated machine so does the
 * receiving one. Whoever raises a count from 0 spawns the process, which ends when it has brought the count
 * back to 0. So an idle network has no process to pay for, or to clutter the report of a deadlock. */
#include "messages/transit.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/event_count.h>
#include <stdlib.h>

/* Packets that a link takes without waiting to hear that the earlier ones have arrived. */
enum { LINK_CAPACITY = 64 };

typedef struct {
    ql_node *node;
    int link;
    ql_mailbox *queue;
    atomic_size_t unsent;
    bool buffered;     /* belongs to the sending process */
    size_t unreceived; /* at the far end; only on a simulated machine, which has one thread */
} port;

void *ql_node_on_demand(void *_Atomic *place, ql_node *node, void *(*make)(ql_node *),
                        void (*destroy)(void *)) {
    void *known = atomic_load(place);
    if (known)
        return known;
    void *made = make(node);
    if (!made) {
        (void)ql_out_of_memory();
        return NULL;
    }
    if (atomic_compare_exchange_strong(place, &known, made))
        return made;
    destroy(made);
    return known;
}

static void free_ports(void *part) {
    port *ports = part;
    for (int link = 0; ports && link < QL_LINKS; link++) {
        for (void *packet; ports[link].queue && ql_mailbox_try_take(ports[link].queue, &packet);)
            ql_message_free(packet);
        ql_mailbox_free(ports[link].queue);
    }
    free(ports);
}

static void *make_ports(ql_node *node) {
    port *ports = calloc(QL_LINKS, sizeof *ports);
    for (int link = 0; ports && link < QL_LINKS; link++) {
        ports[link].node = node;
        ports[link].link = link;
        if (!(ports[link].queue = ql_mailbox_new())) {
            free_ports(ports);
            return NULL;
        }
    }
    return ports;
}

static port *ports_of(ql_node *node) {
    return ql_node_on_demand(&node->ports, node, make_ports, free_ports);
}

/* ---- Receiving ---- */

static ql_status receive_packet(ql_node *node, int link) {
    ql_message *packet = NULL;
    QL_TRY(ql_receive_message(ql_link_input(node->links[link], QL_PAIR_PACKETS), &packet, QL_FOREVER));
    if (!ql_packet_is_sound(packet, ql_node_count(node))) {
        ql_message_free(packet);
        return QL_INVALID;
    }
    return ql_packet_label_of(packet).kind <= QL_PACKET_NO_EXCHANGE
               ? node->packet_handlers->from_neighbour(node, link, packet)
               : ql_transit_route(node, packet);
}

/* A link that has dropped a packet must not go on as if it had not. */
static void give_up(ql_node *node, int link, ql_status status) {
    if (status != QL_CANCELLED && status != QL_LINK_DOWN)
        ql_link_fail(node->links[link]);
}

/* Only the receiver tells of a lost link, so that the news comes after all that had arrived. */
static void stop_receiving(ql_node *node, int link, ql_status status) {
    give_up(node, link, status);
    if (status != QL_CANCELLED)
        node->packet_handlers->link_lost(node, link);
}

static void receive_from_host(void *argument) {
    const port *own = argument;
    ql_status status;
    while ((status = receive_packet(own->node, own->link)) == QL_OK)
        continue;
    stop_receiving(own->node, own->link, status);
}

static void receive_from_wire(void *argument) {
    port *sender = argument;
    ql_node *node = sender->node->neighbours[sender->link];
    int link = ql_link_peer_link(sender->node, sender->link);
    ql_status status;
    while ((status = receive_packet(node, link)) == QL_OK && --sender->unreceived > 0)
        continue;
    if (status != QL_OK)
        stop_receiving(node, link, status);
}

ql_status ql_node_listen(ql_node *node) {
    if (atomic_load(&node->listens) || atomic_exchange(&node->listens, true))
        return QL_OK;
    for (int link = 0; link < QL_LINKS; link++) {
        if (node->neighbours[link] || ql_link_peer(node, link) < 0)
            continue;
        port *ports = ports_of(node);
        if (!ports)
            return ql_out_of_memory();
        QL_TRY(ql_spawn(node->group, "link receiver", receive_from_host, &ports[link]));
    }
    return QL_OK;
}

/* ---- Sending ---- */

static ql_status send_packet(port *own, ql_message *packet) {
    ql_node *node = own->node;
    if (!own->buffered)
        QL_TRY(ql_link_buffer_output(node->links[own->link], QL_PAIR_PACKETS, LINK_CAPACITY));
    own->buffered = true;
    if (node->simulated && own->unreceived++ == 0)
        QL_TRY(ql_spawn(node->group, "link receiver", receive_from_wire, own));
    ql_status status =
        ql_send_message(ql_link_output(node->links[own->link], QL_PAIR_PACKETS), packet, QL_FOREVER);
    return status == QL_UNCONFIRMED ? QL_CANCELLED : status; /* there is no deadline */
}

static void return_to_sender(ql_node *node, ql_packet_label lost) {
    ql_packet_label notice = {.kind = QL_PACKET_UNREACHABLE, .from = lost.to, .to = lost.from};
    if (lost.kind >= QL_PACKET_MESSAGE && lost.kind <= QL_PACKET_WATCH)
        (void)ql_transit_route(node, ql_packet_new(notice, NULL, 0));
}

static void send_queue(void *argument) {
    port *own = argument;
    do {
        void *packet = NULL;
        ql_mailbox_try_take(own->queue, &packet);
        ql_status status = send_packet(own, packet);
        if (status == QL_OK)
            continue;
        give_up(own->node, own->link, status);
        if (status != QL_CANCELLED)
            return_to_sender(own->node, ql_packet_label_of(packet));
        ql_message_free(packet);
    } while (atomic_fetch_sub(&own->unsent, 1) > 1);
}

ql_status ql_transit_post(ql_node *node, int link, ql_message *packet) {
    port *ports = packet ? ports_of(node) : NULL;
    if (!ports || ql_mailbox_post(ports[link].queue, packet) != QL_OK) {
        ql_message_free(packet);
        return ql_out_of_memory();
    }
    if (atomic_fetch_add(&ports[link].unsent, 1) > 0)
        return QL_OK;
    ql_status status = ql_spawn(node->group, "link sender", send_queue, &ports[link]);
    if (status != QL_OK)
        give_up(node, link, status);
    else if (!node->simulated)
        (void)ql_yield(); /* or the packet would stay here while the caller computes */
    return status;
}

ql_status ql_transit_route(ql_node *node, ql_message *packet) {
    if (!packet)
        return ql_out_of_memory();
    for (int to = ql_packet_label_of(packet).to; node->id != to;) {
        int link = ql_node_route(node, to);
        if (link < 0) {
            ql_message_free(packet);
            return ql_out_of_memory();
        }
        if (!ql_neighbour_in_memory(node, link))
            return ql_transit_post(node, link, packet);
        node = node->neighbours[link];
    }
    return node->packet_handlers->routed(node, packet);
}

/* ---- The users' calls, and the end ---- */

ql_status ql_transit_admit(ql_node *node, const char *call) {
    QL_TRY(ql_check_caller());
    if (node->id >= ql_node_count(node))
        return ql_fail(QL_MISUSE, "node %d joined the run, and has no part in %s", node->id, call);
    if (atomic_load(&node->returned))
        return ql_fail(QL_CLOSED, "%s on node %d: the node's program has returned", call, node->id);
    return ql_node_listen(node);
}

void ql_transit_free(ql_node *node) {
    free_ports(node->ports);
}
