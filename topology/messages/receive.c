/* A receive from a given node or from any. */
#include "messages/mail.h"

#include <quadlink/internal/error.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    ql_node *node;
    ql_mail *mail;
    int from, tag;
    size_t capacity;
    ql_time deadline;
    ql_message_info found;
    ql_arrival *taken;
} receiving;

/* The caller of each static function up to take_match holds the mutex, which is free while they route or
 * wait. */

static ql_status say(const receiving *receive, int to, ql_packet_kind kind, uint32_t number) {
    pthread_mutex_unlock(&receive->mail->mutex);
    ql_status status = ql_mail_say(receive->node, to, kind, number);
    pthread_mutex_lock(&receive->mail->mutex);
    return status;
}

/* The oldest match that there is something to do about. An offer is accepted only if it is the oldest match
 * of all, so that a receiver calls for one message at a time. Messages behind it need not wait for it: those
 * from its own node were sent by other processes, since its sender is still waiting. */
static ql_arrival *find_match(const receiving *receive, const ql_mail_peer *only) {
    bool awaits_offered = false;
    for (ql_arrival *each = TAILQ_FIRST(only ? &only->arrivals : &receive->mail->arrivals); each;
         each = only ? TAILQ_NEXT(each, among_senders) : TAILQ_NEXT(each, among_all)) {
        if (receive->tag != QL_ANY_TAG && each->label.tag != receive->tag)
            continue;
        if (each->last)
            return each;
        if (each->sender->failure != QL_OK)
            continue;
        if (!each->accepted && !awaits_offered)
            return each;
        awaits_offered = true;
    }
    return NULL;
}

/* Room that cannot be given back for lack of memory stays owed. */
static void take(receiving *receive, ql_arrival *arrival) {
    ql_mail_peer *sender = arrival->sender;
    receive->taken = ql_mail_remove(receive->mail, arrival);
    sender->owed += receive->found.size + QL_MAIL_OVERHEAD;
    if (sender->owed < QL_MAIL_CREDIT_BATCH)
        return;
    uint32_t credit = sender->owed < UINT32_MAX ? (uint32_t)sender->owed : UINT32_MAX;
    sender->owed -= credit;
    if (say(receive, sender->id, QL_PACKET_CREDIT, credit) != QL_OK)
        sender->owed += credit;
}

static ql_status accept_offer(const receiving *receive, ql_arrival *offer) {
    ql_mail_peer *sender = offer->sender;
    uint32_t number = offer->label.number;
    offer->accepted = true;
    ql_status status = say(receive, sender->id, QL_PACKET_ACCEPT, number);
    if (status != QL_OK && (offer = ql_mail_find_offer(sender, number)))
        offer->accepted = false;
    return status;
}

static ql_status watch(const receiving *receive, ql_mail_peer *peer) {
    peer->watched = true;
    ql_status status = say(receive, peer->id, QL_PACKET_WATCH, 0);
    peer->watched = status == QL_OK;
    return status;
}

static ql_status await_change(const receiving *receive) {
    ql_mail *mail = receive->mail;
    unsigned seen = ql_event_count_read(mail->changes);
    pthread_mutex_unlock(&mail->mutex);
    char from[24] = "any node", tag[24] = "any tag", awaits[96];
    if (receive->from != QL_ANY_NODE)
        snprintf(from, sizeof from, "node %d", receive->from);
    if (receive->tag != QL_ANY_TAG)
        snprintf(tag, sizeof tag, "tag %d", receive->tag);
    snprintf(awaits, sizeof awaits, "waits to receive from %s with %s, at", from, tag);
    ql_status status = ql_event_count_await(mail->changes, seen, awaits, receive->deadline);
    pthread_mutex_lock(&mail->mutex);
    return status;
}

static ql_status take_match(receiving *receive) {
    for (;;) {
        if (atomic_load(&receive->node->returned))
            return QL_CLOSED;
        ql_mail_peer *only = NULL;
        if (receive->from != QL_ANY_NODE && !(only = ql_mail_peer_of(receive->mail, receive->from)))
            return QL_NO_MEMORY;
        ql_arrival *match = find_match(receive, only);
        if (!match) {
            QL_TRY(only ? only->failure : QL_OK);
            QL_TRY(only && !only->watched ? watch(receive, only) : await_change(receive));
            continue;
        }
        receive->found =
            (ql_message_info){.from = match->label.from, .tag = match->label.tag, .size = match->size};
        if (receive->found.size > receive->capacity)
            return QL_TOO_BIG;
        if (match->last) {
            take(receive, match);
            return QL_OK;
        }
        QL_TRY(accept_offer(receive, match));
    }
}

static void copy_out(const ql_arrival *message, char *buffer) {
    for (size_t i = 0; message->size && i <= message->pieces.count; i++) {
        const ql_message *piece = i < message->pieces.count ? message->pieces.items[i] : message->last;
        memcpy(buffer, ql_message_data(piece), ql_packet_size(piece));
        buffer += ql_packet_size(piece);
    }
}

static ql_status check_arguments(const ql_node *node, int from, int tag, const void *buffer,
                                 size_t capacity) {
    if (from < QL_ANY_NODE || from >= ql_node_count(node))
        return ql_fail(QL_MISUSE, "node %d called ql_node_receive from node %d, but the nodes are 0 to %d",
                       node->id, from, ql_node_count(node) - 1);
    if (tag < QL_ANY_TAG)
        return ql_fail(QL_MISUSE, "node %d called ql_node_receive with tag %d, but a tag is 0 or more",
                       node->id, tag);
    if (capacity && !buffer)
        return ql_fail(QL_MISUSE, "node %d called ql_node_receive with NULL for buffer", node->id);
    return QL_OK;
}

static ql_status explain(const receiving *receive, ql_status status) {
    int id = receive->node->id;
    if (status == QL_TOO_BIG)
        return ql_fail(
            status,
            "ql_node_receive on node %d has room for %zu bytes, but the message from node %d has %zu; "
            "it is still there, so receive it into a larger buffer",
            id, receive->capacity, receive->found.from, receive->found.size);
    const char *cause = ql_mail_cause(receive->node, status);
    return receive->from == QL_ANY_NODE
               ? ql_fail(status, "ql_node_receive on node %d: %s", id, cause)
               : ql_fail(status, "ql_node_receive on node %d, waiting for node %d: %s", id, receive->from,
                         cause);
}

ql_status ql_node_receive(ql_node *node, int from, int tag, void *buffer, size_t capacity,
                          ql_message_info *info, ql_time deadline) {
    QL_TRY(ql_transit_admit(node, "ql_node_receive"));
    QL_TRY(check_arguments(node, from, tag, buffer, capacity));
    receiving receive = {.node = node,
                         .mail = ql_mail_of(node),
                         .from = from,
                         .tag = tag,
                         .capacity = capacity,
                         .deadline = deadline};
    if (!receive.mail)
        return QL_NO_MEMORY;
    pthread_mutex_lock(&receive.mail->mutex);
    ql_status status = take_match(&receive);
    pthread_mutex_unlock(&receive.mail->mutex);
    if (info && (status == QL_OK || status == QL_TOO_BIG))
        *info = receive.found;
    if (status != QL_OK)
        return explain(&receive, status);
    copy_out(receive.taken, buffer);
    ql_arrival_free(receive.taken);
    return QL_OK;
}
