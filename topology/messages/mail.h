/* A node's routed messages.
 *
 * Each pair of nodes has a window in each direction. A message that fits it goes at once, and is stored at
 * its destination, which gives the room back as it is received. Any other is only offered, and goes when a
 * receiver accepts it or there is room. So a full window delays no message that a receiver is asking for,
 * and a node stores a window from each sender, and what its receivers have accepted.
 *
 * Only the sender decides whether a message goes, so it can give up without hearing from anyone.
 *
 * The mutex guards all but `changes`, which advances after every change that a process may wait for. It is
 * never held while a packet is routed. Once the node has `returned`, no peer is added or marked as heard. */
#ifndef TOPOLOGY_MESSAGES_MAIL_H
#define TOPOLOGY_MESSAGES_MAIL_H

#include "messages/transit.h"

#include <pthread.h>
#include <quadlink/internal/event_count.h>
#include <sys/queue.h>

enum {
    QL_MAIL_OVERHEAD = 64,           /* what a message costs of a window, beside its bytes */
    QL_MAIL_CREDIT_BATCH = 64 << 10, /* room is given back once there is this much */
    QL_MAIL_WINDOW = QL_SEND_BUFFER + QL_MAIL_CREDIT_BATCH
};

/* A message that has not been received, or the offer of one, which it will replace. */
typedef struct ql_arrival {
    TAILQ_ENTRY(ql_arrival) among_all, among_senders;
    struct ql_mail_peer *sender;
    ql_packet_label label;
    ql_message *packet;
    bool accepted;
} ql_arrival;
typedef TAILQ_HEAD(ql_arrivals, ql_arrival) ql_arrivals;

/* A send that waits. It lives on its process's stack. */
typedef struct ql_open_offer {
    LIST_ENTRY(ql_open_offer) entry;
    uint32_t number;
    bool accepted;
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

/* The caller of these three holds the mutex. The first adds the peer if it is new; NULL if memory is short.
 */
ql_mail_peer *ql_mail_peer_of(ql_mail *mail, int id);
/* NULL if the peer has no such offer here. */
ql_arrival *ql_mail_find_offer(const ql_mail_peer *peer, uint32_t number);
/* Frees it, and gives its packet. */
ql_message *ql_mail_remove(ql_mail *mail, ql_arrival *arrival);

/* Routes a packet that has no bytes. */
ql_status ql_mail_say(ql_node *node, int to, ql_packet_kind kind, uint32_t number);
/* Why a send or a receive failed. */
const char *ql_mail_cause(const ql_node *node, ql_status status);

#endif
