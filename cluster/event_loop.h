/* A host's event loop. Every message from a peer, every new or lost connection and every request from the
 * host's own processes becomes an event. One process, the loop's owner, takes the events in order, and it
 * alone touches the host's state. Whatever must wait (accepting, dialling, receiving) is left to helper
 * processes, so that no peer can hold the owner up. */
#ifndef CLUSTER_EVENT_LOOP_H
#define CLUSTER_EVENT_LOOP_H

#include "control_message.h"

#include <quadlink/internal/mailbox.h>
#include <quadlink/internal/net.h>
#include <sys/queue.h>

typedef struct ql_event_loop ql_event_loop;

/* Another host, as a connection with its stream of control messages. It is freed when the owner, having been
 * given its QL_CONTROL_CLOSED, takes the next event. */
typedef struct ql_peer {
    ql_event_loop *loop;
    ql_connection *connection;
    ql_stream *stream;
    ql_time patience;       /* for its first control message */
    bool dropped;           /* its further events are discarded */
    uint64_t pair;          /* a neighbour's; otherwise 0 */
    struct ql_host *member; /* on the root, once the host is admitted */
    LIST_ENTRY(ql_peer) entry;
} ql_peer;

typedef struct {
    ql_control_message control;
    ql_peer *from; /* NULL: this host */
    ql_message *message;
} ql_host_event;

struct ql_event_loop {
    ql_exchange *exchange; /* NULL on a host that is alone */
    ql_time timeout;
    bool is_root;
    ql_succession succession; /* the root's */
    ql_mailbox *events;       /* closed if memory ran out and an event was lost */
    ql_group *helpers;
    LIST_HEAD(, ql_peer) peers;
    ql_host_event *current;
};

/* Set the fields up to `succession` first. It accepts connections if the exchange listens. */
ql_status ql_event_loop_open(ql_event_loop *loop);
/* Stops the helpers, sends `last`, which may be NULL, to every peer, and closes their connections.
 * Others may still post and send. It may be repeated. */
void ql_event_loop_close(ql_event_loop *loop, const ql_control_message *last);
/* Frees a loop that is closed and that nobody uses any more. Accepts one that was never opened. */
void ql_event_loop_clear(ql_event_loop *loop);

/* The event lasts until the next is taken. */
ql_status ql_event_loop_take(ql_event_loop *loop, ql_time deadline, const ql_host_event **event);

/* Any process may call these two, and any thread the first. They never wait; a failure reaches the owner as
 * the loss of the peer, or as its own failure. */
void ql_event_loop_post(ql_event_loop *loop, const ql_control_message *control);
/* With a NULL peer the message goes to this host's own loop. */
void ql_event_loop_send(ql_event_loop *loop, ql_peer *peer, const ql_control_message *control);

/* Dials the root after a pause, without waiting. QL_CONTROL_REACHED follows. */
ql_status ql_event_loop_dial_root(ql_event_loop *loop, const char *addresses, ql_time pause,
                                  ql_time patience);
/* From a helper of the root's loop: sends the host the terms, so that it dials this root. */
ql_status ql_event_loop_summon(ql_event_loop *loop, ql_known_host host);
/* Obeys QL_CONTROL_DIAL without waiting. QL_CONTROL_REACHED follows. */
ql_status ql_event_loop_dial_neighbour(ql_event_loop *loop, const ql_control_message *order);

/* Closes the connection, after what has been sent. The caller forgets the peer. */
void ql_peer_drop(ql_peer *peer);

#endif
