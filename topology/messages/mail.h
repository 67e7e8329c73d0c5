/* A node's routed messages.
 *
 * Each pair of nodes has a window in each direction. A message that fits it goes at once, and is stored at
 * its destination, which gives the room back as it is received. Any other is only offered, and goes when a
 * receiver accepts it or there is room. So a full window delays no message that a receiver is asking for,
 * and a node stores a window from each sender, and what its receivers have accepted.
 *
 * A large message goes in pieces, a few at a time. So the nodes on the way hold little of it, and other
 * packets pass between the pieces. It counts as sent with its last piece. Only the sender decides whether
 * that goes, so it can give up without hearing from anyone.
 *
 * The mutex guards all but `changes`, which advances after every change that a process may wait for. It is
 * never held while a packet is routed. Once the node has `returned`, no peer is added or marked as heard. */
#ifndef TOPOLOGY_MESSAGES_MAIL_H
#define TOPOLOGY_MESSAGES_MAIL_H

#include "messages/transit.h"

#include <pthread.h>
#include <quadlink/internal/event_count.h>
#include <quadlink/internal/list.h>
#include <sys/queue.h>

enum {
    QL_MAIL_OVERHEAD = 64,           /* what a message costs of a window, beside its bytes */
    QL_MAIL_CREDIT_BATCH = 64 << 10, /* room is given back once there is this much */
    QL_MAIL_WINDOW = QL_SEND_BUFFER + QL_MAIL_CREDIT_BATCH,
    QL_MAIL_PIECE = 64 << 10,
    QL_MAIL_PIECES_UNDER_WAY = 8
};

typedef QL_LIST(ql_message *) ql_pieces;

/* A message that has not been received, or the offer of one. */
typedef struct ql_arrival {
    TAILQ_ENTRY(ql_arrival) among_all, among_senders;
    struct ql_mail_peer *sender;
    ql_packet_label label;
    size_t size;      /* of the whole message */
    ql_pieces pieces; /* those before the last */
    ql_message *last; /* NULL while it is only offered */
    bool accepted;
} ql_arrival;
typedef TAILQ_HEAD(ql_arrivals, ql_arrival) ql_arrivals;

/* A send that waits. It lives on its process's stack. */
typedef struct ql_open_offer {
    LIST_ENTRY(ql_open_offer) entry;
    uint32_t number;
    bool accepted;
    int pieces_under_way;
} ql_open_offer;

typedef struct ql_mail_peer {
    struct ql_mail_peer *next_in_bucket;
    int id;
    ql_status failure;   /* QL_CLOSED or QL_LINK_DOWN once nothing more can pass */
    bool heard, watched; /* whether it has asked to know when this program returns, and the reverse */
    size_t spent;        /* of the window towards it */
    size_t owed;         /* room in its window that has not been given back */
    ql_arrivals arrivals;
    LIST_HEAD(, ql_open_offer) offers;
} ql_mail_peer;

typedef struct {
    pthread_mutex_t mutex;
    ql_event_count *changes;
    ql_arrivals arrivals; /* oldest first */
    ql_mail_peer **buckets;
    size_t bucket_count, peer_count;
    uint32_t last_offer;
} ql_mail;

/* NULL if memory is short. */
ql_mail *ql_mail_of(ql_node *node);
/* As in ql_packet_handlers. */
ql_status ql_mail_hear(ql_node *node, ql_message *packet);
void ql_mail_lose_link(ql_node *node, int link);
/* The node's program has returned. */
void ql_mail_end(ql_node *node);
/* Accepts NULL. */
void ql_mail_free(void *part);

/* The caller of these three holds the mutex. The first adds the peer if it is new; NULL if memory is short.
 */
ql_mail_peer *ql_mail_peer_of(ql_mail *mail, int id);
/* NULL if the peer has no such offer here. */
ql_arrival *ql_mail_find_offer(const ql_mail_peer *peer, uint32_t number);
/* Takes it off its lists, and gives it to the caller. */
ql_arrival *ql_mail_remove(ql_mail *mail, ql_arrival *arrival);

void ql_arrival_free(ql_arrival *arrival);

/* Routes a packet that has no bytes. */
ql_status ql_mail_say(ql_node *node, int to, ql_packet_kind kind, uint32_t number);
/* Why a send or a receive failed. */
const char *ql_mail_cause(const ql_node *node, ql_status status);

#endif
