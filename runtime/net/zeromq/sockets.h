/* libzmq's sockets, set up as Quadlink needs them. No call here waits. */
#ifndef RUNTIME_NET_ZEROMQ_SOCKETS_H
#define RUNTIME_NET_ZEROMQ_SOCKETS_H

#include <quadlink/internal/net.h>

#include <zmq.h>

/* Its descriptor tells only of changes, and a send can use one up. So after either, the socket is `stirred`
 * until a receive has found it empty. All zero is closed. */
typedef struct {
    void *handle;
    int descriptor;
    bool stirred;
    bool shared; /* see ql_hub_share */
} ql_socket;

/* A socket that faces the network, and the monitor that tells of its connections. */
typedef struct {
    ql_socket data, monitor;
} ql_monitored_socket;

/* These three answer false, with errno set and nothing left open, on failure. */

/* The gate admits only the cluster's key. It must be open before a socket listens. */
bool ql_gate_open(ql_socket *gate, void *context);
/* Takes the listening descriptor over if it succeeds. */
bool ql_monitored_socket_listen(ql_monitored_socket *port, void *context, const ql_key *key, int descriptor);
bool ql_monitored_socket_dial(ql_monitored_socket *port, void *context, const ql_key *key,
                              const char *numeric_address);

void ql_gate_serve(ql_socket *gate, const ql_key *key);
/* False if there is none. `event` is a ZMQ_EVENT_*. */
bool ql_monitored_socket_next_event(ql_monitored_socket *port, int *event, int *value);

/* Into an initialised message. False if there is none. */
bool ql_socket_receive(ql_socket *socket, zmq_msg_t *message);
/* Whether a receive would find something. It leaves the socket stirred only if so. */
bool ql_socket_has_input(ql_socket *socket);
/* Sends bytes from malloc without a copy, and takes them over in any case. */
bool ql_socket_give(ql_socket *socket, void *data, size_t size);
bool ql_socket_send(ql_socket *socket, const void *data, size_t size, int flags);

/* What has not left is dropped. Both may be repeated. */
void ql_socket_close(ql_socket *socket);
void ql_monitored_socket_close(ql_monitored_socket *port);

#endif
