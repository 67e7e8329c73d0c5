/* What a node knows of its peers, and what the packets from them change. */
#include "messages/mail.h"

#include <quadlink/internal/error.h>
#include <stdlib.h>

enum { FIRST_BUCKETS = 4 };

ql_arrival *ql_mail_remove(ql_mail *mail, ql_arrival *arrival) {
    TAILQ_REMOVE(&mail->arrivals, arrival, among_all);
    TAILQ_REMOVE(&arrival->sender->arrivals, arrival, among_senders);
    return arrival;
}

void ql_arrival_free(ql_arrival *arrival) {
    for (size_t i = 0; i < arrival->pieces.count; i++)
        ql_message_free(arrival->pieces.items[i]);
    ql_list_free(&arrival->pieces);
    ql_message_free(arrival->last);
    free(arrival);
}

static void drop_arrivals(ql_mail *mail) {
    for (ql_arrival *each = TAILQ_FIRST(&mail->arrivals), *next; each; each = next) {
        next = TAILQ_NEXT(each, among_all);
        ql_arrival_free(ql_mail_remove(mail, each));
    }
}

void ql_mail_free(void *part) {
    ql_mail *mail = part;
    if (!mail)
        return;
    drop_arrivals(mail);
    for (size_t i = 0; i < mail->bucket_count; i++)
        for (ql_mail_peer *peer = mail->buckets[i], *next; peer; peer = next) {
            next = peer->next_in_bucket;
            free(peer);
        }
    free((void *)mail->buckets);
    ql_event_count_free(mail->changes);
    pthread_mutex_destroy(&mail->mutex);
    free(mail);
}

static void *make_mail(ql_node *node) {
    (void)node;
    ql_mail *mail = malloc(sizeof *mail);
    if (!mail)
        return NULL;
    *mail = (ql_mail){.mutex = PTHREAD_MUTEX_INITIALIZER, .changes = ql_event_count_new()};
    TAILQ_INIT(&mail->arrivals);
    if (mail->changes)
        return mail;
    ql_mail_free(mail);
    return NULL;
}

ql_mail *ql_mail_of(ql_node *node) {
    return ql_node_on_demand(&node->mail, node, make_mail, ql_mail_free);
}

ql_status ql_mail_say(ql_node *node, int to, ql_packet_kind kind, uint32_t number) {
    ql_packet_label label = {.kind = kind, .from = (uint16_t)node->id, .to = (uint16_t)to, .number = number};
    return ql_transit_route(node, ql_packet_new(label, NULL, 0));
}

const char *ql_mail_cause(const ql_node *node, ql_status status) {
    switch (status) {
    case QL_CLOSED:
        return atomic_load(&node->returned) ? "the caller's own program has returned"
                                            : "that node's program has returned";
    case QL_LINK_DOWN:
        return "a link on the way is down";
    case QL_TIMEOUT:
        return "the deadline passed";
    case QL_CANCELLED:
        return "the process was cancelled";
    default:
        return "out of memory";
    }
}

/* ---- Peers ---- */

/* The ids of a mesh's column share their low bits, so they are mixed. The count is a power of two. */
static size_t bucket_for(int id, size_t bucket_count) {
    return ((uint32_t)id * UINT32_C(0x9e3779b1) >> 16) & (bucket_count - 1);
}

static void link_peer(ql_mail_peer **buckets, size_t bucket_count, ql_mail_peer *peer) {
    ql_mail_peer **bucket = &buckets[bucket_for(peer->id, bucket_count)];
    peer->next_in_bucket = *bucket;
    *bucket = peer;
}

static bool grow_buckets(ql_mail *mail) {
    size_t count = mail->bucket_count ? 2 * mail->bucket_count : FIRST_BUCKETS;
    ql_mail_peer **buckets = (ql_mail_peer **)calloc(count, sizeof *buckets);
    if (!buckets)
        return false;
    for (size_t i = 0; i < mail->bucket_count; i++)
        for (ql_mail_peer *peer = mail->buckets[i], *next; peer; peer = next) {
            next = peer->next_in_bucket;
            link_peer(buckets, count, peer);
        }
    free((void *)mail->buckets);
    mail->buckets = buckets;
    mail->bucket_count = count;
    return true;
}

ql_mail_peer *ql_mail_peer_of(ql_mail *mail, int id) {
    ql_mail_peer *peer = mail->bucket_count ? mail->buckets[bucket_for(id, mail->bucket_count)] : NULL;
    while (peer && peer->id != id)
        peer = peer->next_in_bucket;
    if (peer)
        return peer;
    if ((mail->peer_count >= mail->bucket_count && !grow_buckets(mail)) ||
        !(peer = calloc(1, sizeof *peer))) {
        (void)ql_out_of_memory();
        return NULL;
    }
    peer->id = id;
    TAILQ_INIT(&peer->arrivals);
    link_peer(mail->buckets, mail->bucket_count, peer);
    mail->peer_count++;
    return peer;
}

/* ---- Packets that arrive; the caller of a static function here holds the mutex ---- */

ql_arrival *ql_mail_find_offer(const ql_mail_peer *peer, uint32_t number) {
    ql_arrival *each = number ? TAILQ_LAST(&peer->arrivals, ql_arrivals) : NULL;
    while (each && (each->last || each->label.number != number))
        each = TAILQ_PREV(each, ql_arrivals, among_senders);
    return each;
}

/* A message takes its offer's place in line. These two set *packet to NULL if they keep it. */
static ql_status store(ql_mail *mail, ql_mail_peer *peer, ql_packet_label label, ql_message **packet) {
    ql_arrival *arrival = label.kind == QL_PACKET_MESSAGE ? ql_mail_find_offer(peer, label.number) : NULL;
    if (!arrival) {
        if (!(arrival = calloc(1, sizeof *arrival)))
            return ql_out_of_memory();
        arrival->sender = peer;
        TAILQ_INSERT_TAIL(&mail->arrivals, arrival, among_all);
        TAILQ_INSERT_TAIL(&peer->arrivals, arrival, among_senders);
    }
    arrival->label = label;
    arrival->size = ql_packet_message_size(*packet);
    if (label.kind == QL_PACKET_OFFER)
        return QL_OK;
    for (size_t i = 0; i < arrival->pieces.count; i++)
        arrival->size += ql_packet_size(arrival->pieces.items[i]);
    arrival->last = *packet;
    *packet = NULL;
    return QL_OK;
}

static ql_status store_piece(ql_arrival *offer, ql_message **packet) {
    if (offer) {
        QL_TRY(ql_list_append(&offer->pieces, *packet));
        *packet = NULL;
    }
    return QL_OK;
}

static void note_answer(const ql_mail_peer *peer, ql_packet_label label) {
    for (ql_open_offer *offer = LIST_FIRST(&peer->offers); offer; offer = LIST_NEXT(offer, entry))
        if (offer->number == label.number) {
            offer->accepted = true;
            offer->pieces_under_way -= label.kind == QL_PACKET_STORED;
        }
}

static bool asks_to_be_told(ql_packet_label label) {
    return label.kind == QL_PACKET_MESSAGE || label.kind == QL_PACKET_OFFER || label.kind == QL_PACKET_WATCH;
}

static ql_status apply(ql_mail *mail, ql_packet_label label, ql_message **packet) {
    ql_mail_peer *peer = ql_mail_peer_of(mail, label.from);
    if (!peer)
        return QL_NO_MEMORY;
    peer->heard |= asks_to_be_told(label);
    ql_arrival *withdrawn;
    switch (label.kind) {
    case QL_PACKET_MESSAGE:
    case QL_PACKET_OFFER:
        return store(mail, peer, label, packet);
    case QL_PACKET_PIECE:
        return store_piece(ql_mail_find_offer(peer, label.number), packet);
    case QL_PACKET_ACCEPT:
    case QL_PACKET_STORED:
        note_answer(peer, label);
        break;
    case QL_PACKET_WITHDRAW:
        if ((withdrawn = ql_mail_find_offer(peer, label.number)))
            ql_arrival_free(ql_mail_remove(mail, withdrawn));
        break;
    case QL_PACKET_CREDIT:
        peer->spent -= label.number < peer->spent ? label.number : peer->spent;
        break;
    case QL_PACKET_RETURNED:
    case QL_PACKET_UNREACHABLE:
        if (peer->failure == QL_OK)
            peer->failure = label.kind == QL_PACKET_RETURNED ? QL_CLOSED : QL_LINK_DOWN;
        break;
    default:
        break;
    }
    return QL_OK;
}

ql_status ql_mail_hear(ql_node *node, ql_message *packet) {
    ql_packet_label label = ql_packet_label_of(packet);
    ql_mail *mail = ql_mail_of(node);
    if (!mail) {
        ql_message_free(packet);
        return QL_NO_MEMORY;
    }
    pthread_mutex_lock(&mail->mutex);
    bool returned = atomic_load(&node->returned);
    ql_status status = returned ? QL_OK : apply(mail, label, &packet);
    pthread_mutex_unlock(&mail->mutex);
    ql_message_free(packet);
    if (returned)
        return asks_to_be_told(label) ? ql_mail_say(node, label.from, QL_PACKET_RETURNED, 0) : QL_OK;
    if (status == QL_OK && label.kind == QL_PACKET_PIECE)
        return ql_mail_say(node, label.from, QL_PACKET_STORED, label.number);
    ql_event_count_advance(mail->changes);
    return status;
}

/* A peer that is used later learns of it when its first packet comes back. */
void ql_mail_lose_link(ql_node *node, int link) {
    ql_mail *mail = atomic_load(&node->mail);
    if (!mail)
        return;
    pthread_mutex_lock(&mail->mutex);
    for (size_t i = 0; i < mail->bucket_count; i++)
        for (ql_mail_peer *peer = mail->buckets[i]; peer; peer = peer->next_in_bucket)
            if (peer->failure == QL_OK && ql_node_route(node, peer->id) == link)
                peer->failure = QL_LINK_DOWN;
    pthread_mutex_unlock(&mail->mutex);
    ql_event_count_advance(mail->changes);
}

void ql_mail_end(ql_node *node) {
    ql_mail *mail = atomic_load(&node->mail);
    if (!mail)
        return;
    pthread_mutex_lock(&mail->mutex);
    drop_arrivals(mail);
    pthread_mutex_unlock(&mail->mutex);
    ql_event_count_advance(mail->changes);
    for (size_t i = 0; i < mail->bucket_count; i++)
        for (const ql_mail_peer *peer = mail->buckets[i]; peer; peer = peer->next_in_bucket)
            if (peer->heard)
                (void)ql_mail_say(node, peer->id, QL_PACKET_RETURNED, 0);
}
