/* Connections and streams, as their carrier and the bridges see them. A carrier empties the outboxes, and
 * reports what arrives. The mutex of condition.h guards everything, and the caller of each function here
 * holds it.
 *
 * Each end of a stream says once that it has ended, and answers the other's end with its own. The record goes
 * when both are said, since only then can nothing more arrive under its number. */
#ifndef RUNTIME_NET_CONNECTION_H
#define RUNTIME_NET_CONNECTION_H

#include "net/condition.h"

#include <quadlink/internal/net.h>

typedef enum {
    QL_QUEUED_PLAIN,
    QL_QUEUED_HEADING, /* the next message belongs with it */
    QL_QUEUED_RECEIPT  /* a carrier may let it overtake */
} ql_queued_role;

/* A message in a queue. */
typedef struct ql_queued_message {
    struct ql_queued_message *next;
    ql_message *message; /* holds the bytes, unless they are only lent */
    const void *lender;  /* who lent the bytes; see ql_stream_recall */
    const unsigned char *data;
    size_t size;
    ql_queued_role role;
    ql_time arrived_at;
} ql_queued_message;

typedef struct {
    ql_queued_message *first, *last;
} ql_message_queue;

struct ql_stream {
    uint64_t number; /* first, as the key of the connection's tree */
    ql_connection *connection;
    ql_message_queue inbox, outbox;
    ql_condition changed; /* for the receiver */
    ql_stream *next_turn; /* among those with something to send */
    bool has_turn;
    bool opened, freed;
    bool bridged; /* it may send after the connection is closed here, until it is ending */
    bool ending;  /* nothing more joins the outbox or the inbox */
    bool end_sent, end_heard;
    ql_arrival_watcher *watcher;
    void *watcher_arg;

    /* For a carrier of frames: how much of the first message has left, and the message that is arriving. */
    size_t sent, gathered, room, missing;
    unsigned char *gathering;
    /* For the model: when the wire is free, and when all that is on it will have arrived. */
    ql_time wire_free_at, drained_at;
};

struct ql_connection {
    /* Tells the carrier that there is something to send, or that the connection is closing. */
    void (*alert)(void *carrier);
    /* The same from a process that may do the sending itself, and frees the mutex meanwhile. May be NULL. */
    void (*send_directly)(void *carrier, bool is_receipt);
    void *carrier; /* NULL once it has let go */
    ql_link_costs costs;
    bool foreign;  /* the carrier is a thread outside the runtime */
    void *streams; /* a tree of tsearch */
    ql_stream *first_turn, *last_turn;
    size_t bridges;       /* bridged streams that are not ending */
    size_t references;    /* the owner, the carrier, and each stream between its opening and its freeing */
    char down_reason[80]; /* empty while the connection is up; written once */
    void (*on_down)(void *arg);
    void *on_down_arg;
    ql_connection *next_arrival;
};

#define QL_CONNECTION_CLOSED "the connection closed"

/* ---- For carriers ---- */

/* Kept by an owner and by the carrier. NULL if memory is short. */
ql_connection *ql_connection_new(void (*alert)(void *carrier), void *carrier);
/* Drops a reference, and frees the connection with the last. */
void ql_connection_let_go(ql_connection *connection);
/* The owner's ql_connection_free. */
void ql_connection_disown(ql_connection *connection);
/* Takes it down, drops what has not left, and lets go of it for the carrier. */
void ql_connection_lose(ql_connection *connection, const char *reason);
void ql_connection_lose_to_silence(ql_connection *connection, ql_time timeout);
/* Whether it was closed at this end and has nothing more to send. */
bool ql_connection_is_spent(const ql_connection *connection);

/* The stream whose turn it is to send, or NULL. With an empty outbox, what it sends is its end. */
ql_stream *ql_connection_begin_turn(ql_connection *connection);
/* The stream may be gone afterwards. */
void ql_stream_end_turn(ql_stream *stream, bool sent_end);

/* Finds or makes the record. NULL if memory is short. */
ql_stream *ql_connection_stream(ql_connection *connection, uint64_t number);
/* Takes the message over. */
void ql_stream_deliver(ql_stream *stream, ql_queued_message *queued);
/* The stream may be gone afterwards. */
void ql_stream_hear_end(ql_stream *stream);

/* ---- For bridges ---- */

/* Takes a chain of queued messages over in any case, and queues them with nothing between. */
ql_status ql_stream_post(ql_stream *stream, ql_queued_message *chain);
/* The same from a process, which may put them on the wire itself, and frees the mutex while it does. */
ql_status ql_stream_post_directly(ql_stream *stream, ql_queued_message *chain);
/* Makes sure that nothing which this lender posted is read again. */
void ql_stream_recall(ql_stream *stream, const void *lender);
ql_status ql_stream_take(ql_stream *stream, ql_queued_message **queued, ql_time deadline);
/* Takes it down at both ends, after what is queued. It may be repeated. */
void ql_stream_end(ql_stream *stream);

/* ---- Queued messages; these need no mutex ---- */

/* Takes the message over in any case. NULL if it is NULL or memory is short. */
ql_queued_message *ql_queued_of(ql_message *message);
ql_queued_message *ql_queued_lent(const void *data, size_t size, const void *lender);
/* Copies bytes that were only lent, so that the lender may reuse them. False if memory is short. */
bool ql_queued_own(ql_queued_message *queued);
/* Frees the queue's record, and gives the message that it held. */
ql_message *ql_queued_unwrap(ql_queued_message *queued);
/* With those that follow it. Accepts NULL. */
void ql_queued_free(ql_queued_message *queued);

void ql_message_queue_append(ql_message_queue *queue, ql_queued_message *chain);
/* NULL if it is empty. */
ql_queued_message *ql_message_queue_take(ql_message_queue *queue);
void ql_message_queue_clear(ql_message_queue *queue);

/* Orders records that begin with a uint64_t, for tsearch. */
int ql_compare_keys(const void *a, const void *b);

#endif
