/* A send to any node. */
#include "messages/mail.h"

#include <quadlink/internal/error.h>
#include <stdio.h>

typedef struct {
    ql_node *node;
    ql_mail *mail;
    ql_mail_peer *peer;
    ql_packet_label label;
    const char *data;
    size_t size, cost, sent; /* `sent` has gone in pieces */
    ql_open_offer offer;     /* its number is 0 until it is made */
    ql_time deadline;
} sending;

/* The caller of this and the next two holds the mutex, which is free while they route or wait. */
static ql_status make_offer(sending *send) {
    ql_mail *mail = send->mail;
    mail->last_offer = mail->last_offer % UINT32_MAX + 1;
    send->offer.number = send->label.number = mail->last_offer;
    LIST_INSERT_HEAD(&send->peer->offers, &send->offer, entry);
    pthread_mutex_unlock(&mail->mutex);
    ql_packet_label label = send->label;
    label.kind = QL_PACKET_OFFER;
    uint32_t size = (uint32_t)send->size;
    ql_status status = ql_transit_route(send->node, ql_packet_new(label, &size, sizeof size));
    pthread_mutex_lock(&mail->mutex);
    return status;
}

static ql_status send_piece(sending *send) {
    send->offer.pieces_under_way++;
    pthread_mutex_unlock(&send->mail->mutex);
    ql_packet_label label = send->label;
    label.kind = QL_PACKET_PIECE;
    ql_status status =
        ql_transit_route(send->node, ql_packet_new(label, send->data + send->sent, QL_MAIL_PIECE));
    send->sent += QL_MAIL_PIECE;
    pthread_mutex_lock(&send->mail->mutex);
    return status;
}

static ql_status await_answer(const sending *send) {
    ql_mail *mail = send->mail;
    unsigned seen = ql_event_count_read(mail->changes);
    pthread_mutex_unlock(&mail->mutex);
    char awaits[96];
    snprintf(awaits, sizeof awaits, "waits to send %zu bytes with tag %d to node %d, at", send->size,
             send->label.tag, send->label.to);
    ql_status status = ql_event_count_await(mail->changes, seen, awaits, send->deadline);
    pthread_mutex_lock(&mail->mutex);
    return status;
}

/* After QL_OK the message's cost has been taken from the window. The caller holds the mutex. */
static ql_status await_turn(sending *send) {
    for (;;) {
        if (atomic_load(&send->node->returned))
            return QL_CLOSED;
        ql_mail_peer *peer = send->peer = ql_mail_peer_of(send->mail, send->label.to);
        if (!peer)
            return QL_NO_MEMORY;
        QL_TRY(peer->failure);
        if (send->offer.accepted && send->size - send->sent > QL_MAIL_PIECE) {
            QL_TRY(send->offer.pieces_under_way < QL_MAIL_PIECES_UNDER_WAY ? send_piece(send)
                                                                           : await_answer(send));
            continue;
        }
        if (send->offer.accepted || peer->spent + send->cost <= QL_MAIL_WINDOW) {
            peer->spent += send->cost;
            return QL_OK;
        }
        /* An offer that nobody could answer in time would only fill the links. */
        bool offers = !send->offer.number && send->deadline > ql_now();
        QL_TRY(offers ? make_offer(send) : await_answer(send));
    }
}

static ql_status dispatch(sending *send) {
    pthread_mutex_lock(&send->mail->mutex);
    ql_status status = await_turn(send);
    if (send->offer.number)
        LIST_REMOVE(&send->offer, entry);
    pthread_mutex_unlock(&send->mail->mutex);
    if (status == QL_OK &&
        (status = ql_transit_route(send->node, ql_packet_new(send->label, send->data + send->sent,
                                                             send->size - send->sent))) != QL_OK) {
        pthread_mutex_lock(&send->mail->mutex);
        send->peer->spent -= send->cost;
        pthread_mutex_unlock(&send->mail->mutex);
    }
    if (status != QL_OK && send->offer.number)
        (void)ql_mail_say(send->node, send->label.to, QL_PACKET_WITHDRAW, send->offer.number);
    return status;
}

ql_status ql_node_send(ql_node *node, int to, int tag, const void *data, size_t size, ql_time deadline) {
    QL_TRY(ql_transit_admit(node, "ql_node_send"));
    if (to < 0 || to >= ql_node_count(node))
        return ql_fail(QL_MISUSE, "node %d called ql_node_send to node %d, but the nodes are 0 to %d",
                       node->id, to, ql_node_count(node) - 1);
    if (tag < 0)
        return ql_fail(QL_MISUSE, "node %d called ql_node_send with tag %d, but a tag is 0 or more", node->id,
                       tag);
    if (size > QL_COLLECTIVE_LIMIT)
        return ql_fail(QL_TOO_BIG, "node %d called ql_node_send with %zu bytes, past the limit of %zu",
                       node->id, size, QL_COLLECTIVE_LIMIT);
    if (size && !data)
        return ql_fail(QL_MISUSE, "node %d called ql_node_send with NULL for data", node->id);
    sending send = {
        .node = node,
        .mail = ql_mail_of(node),
        .label = {.kind = QL_PACKET_MESSAGE, .from = (uint16_t)node->id, .to = (uint16_t)to, .tag = tag},
        .data = size ? data : "",
        .size = size,
        .cost = size + QL_MAIL_OVERHEAD,
        .deadline = deadline};
    ql_status status = send.mail ? dispatch(&send) : QL_NO_MEMORY;
    return status == QL_OK ? QL_OK
                           : ql_fail(status, "ql_node_send from node %d to node %d: %s", node->id, to,
                                     ql_mail_cause(node, status));
}
