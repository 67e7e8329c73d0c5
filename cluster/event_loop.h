/* Everything that happens to a host arrives in its event loop as an event. One process, the event loop's
 * owner, reads the events in order, and it alone touches the host's state. Whatever must wait (accepting,
 * dialling, receiving) is left to helper processes, so that no peer can hold the owner up. */
#ifndef CLUSTER_EVENT_LOOP_H
#define CLUSTER_EVENT_LOOP_H

#include "control_message.h"

#include <quadlink/internal/mailbox.h>
#include <quadlink/internal/net.h>
#include <sys/queue.h>

typedef struct ql_event_loop ql_event_loop;

/* A connection, with its stream of control messages. It lasts until the event after its QL_CONTROL_CLOSED is
 * taken. */
typedef struct ql_peer {
    ql_event_loop *loop;
    ql_connection *connection;
    ql_stream *stream;
    ql_time deadline;       /* for its first control message */
    bool dropped;           /* the owner hears no more of it */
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
    ql_mailbox *events; /* closed when one was lost for want of memory */
    ql_group *helpers;
    LIST_HEAD(, ql_peer) peers;
    ql_host_event *current;
};

/* For an event loop with its first three fields set. It accepts connections if the exchange listens. */
ql_status ql_event_loop_open(ql_event_loop *loop);
/* Stops the helpers, sends `farewell`, which may be NULL, to every peer, and closes their connections.
 * Others may still post and send. It may be repeated. */
void ql_event_loop_close(ql_event_loop *loop, const ql_control_message *farewell);
/* Once it is closed, and nobody uses it. Accepts one that was never opened. */
void ql_event_loop_clear(ql_event_loop *loop);

/* The event lasts until the next is taken. */
ql_status ql_event_loop_take(ql_event_loop *loop, ql_time deadline, const ql_host_event **event);

/* Any process may call these two, and any thread the first. They never wait; a failure reaches the owner as
 * the loss of the peer, or as its own failure. */
void ql_event_loop_post(ql_event_loop *loop, const ql_control_message *control);
/* With NULL it posts. */
void ql_event_loop_send(ql_event_loop *loop, ql_peer *peer, const ql_control_message *control);

/* Dials the root, and waits for it. */
ql_status ql_event_loop_dial_root(ql_event_loop *loop, const char *addresses, ql_time deadline,
                                  ql_peer **root);
/* Obeys QL_CONTROL_DIAL without waiting. QL_CONTROL_REACHED follows. */
ql_status ql_event_loop_dial_neighbour(ql_event_loop *loop, const ql_control_message *order);

/* Closes the connection, after what has been sent. The caller forgets the peer. */
void ql_peer_drop(ql_peer *peer);

#endif
