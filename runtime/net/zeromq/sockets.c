#include "net/zeromq/sockets.h"

#include "net/frame.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_LETTERS = 40, KEY_BYTES = 32, ROOM_FOR_CURVE = 256, REDIAL_MS = 50, IDLE_SECONDS = 60 };

#ifdef __SANITIZE_THREAD__
/* libzmq is not instrumented, so ThreadSanitizer sees its calls into libc, but not the atomics that order
 * them. */
__attribute__((weak, visibility("default"))) const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void) {
    return "called_from_lib:libzmq.so\ncalled_from_lib:libsodium.so\n";
}
#endif

static bool set(ql_socket *socket, int option, int value) {
    return zmq_setsockopt(socket->handle, option, &value, sizeof value) == 0;
}

static bool set_key(ql_socket *socket, int option, const char *key) {
    return zmq_setsockopt(socket->handle, option, key, KEY_LETTERS + 1) == 0;
}

/* Credits bound the queues, so no high-water mark is needed, and none can drop a frame or block a monitor. */
static bool open_socket(ql_socket *socket, void *context, int type) {
    *socket = (ql_socket){.handle = zmq_socket(context, type), .stirred = true};
    return socket->handle && set(socket, ZMQ_LINGER, 0) && set(socket, ZMQ_SNDHWM, 0) &&
           set(socket, ZMQ_RCVHWM, 0) &&
           zmq_getsockopt(socket->handle, ZMQ_FD, &socket->descriptor, &(size_t){sizeof(int)}) == 0;
}

void ql_socket_close(ql_socket *socket) {
    int cause = errno;
    if (socket->handle)
        zmq_close(socket->handle);
    *socket = (ql_socket){0};
    errno = cause;
}

bool ql_socket_receive(ql_socket *socket, zmq_msg_t *message) {
    while (socket->stirred && zmq_msg_recv(message, socket->handle, ZMQ_DONTWAIT) < 0)
        socket->stirred = errno == EINTR;
    return socket->stirred;
}

bool ql_socket_has_input(ql_socket *socket) {
    int events;
    if (socket->stirred && zmq_getsockopt(socket->handle, ZMQ_EVENTS, &events, &(size_t){sizeof events}) == 0)
        socket->stirred = events & ZMQ_POLLIN;
    return socket->stirred;
}

bool ql_socket_send(ql_socket *socket, const void *data, size_t size, int flags) {
    socket->stirred = true;
    while (zmq_send(socket->handle, data, size, flags | ZMQ_DONTWAIT) < 0)
        if (errno != EINTR)
            return false;
    return true;
}

/* libzmq orders the gift before the freeing, but ThreadSanitizer cannot see that. */
static atomic_uint gifts;

static void free_given(void *data, void *unused) {
    (void)unused;
    (void)atomic_load(&gifts);
    free(data);
}

bool ql_socket_give(ql_socket *socket, void *data, size_t size) {
    zmq_msg_t message;
    gifts++;
    if (zmq_msg_init_data(&message, data, size, free_given, NULL) != 0) {
        free(data);
        return false;
    }
    socket->stirred = true;
    int sent;
    while ((sent = zmq_msg_send(&message, socket->handle, ZMQ_DONTWAIT)) < 0 && errno == EINTR)
        continue;
    zmq_msg_close(&message);
    return sent >= 0;
}

/* ---- The gate: a handler of ZAP, ZeroMQ's RFC 27 ---- */

bool ql_gate_open(ql_socket *gate, void *context) {
    if (open_socket(gate, context, ZMQ_REP) && zmq_bind(gate->handle, "inproc://zeromq.zap.01") == 0)
        return true;
    ql_socket_close(gate);
    return false;
}

static bool holds(zmq_msg_t *part, const void *data, size_t size) {
    return zmq_msg_size(part) == size && memcmp(zmq_msg_data(part), data, size) == 0;
}

static void answer(ql_socket *gate, zmq_msg_t *request_id, bool admitted) {
    ql_socket_send(gate, "1.0", 3, ZMQ_SNDMORE);
    ql_socket_send(gate, zmq_msg_data(request_id), zmq_msg_size(request_id), ZMQ_SNDMORE);
    ql_socket_send(gate, admitted ? "200" : "400", 3, ZMQ_SNDMORE);
    for (int empty_parts = 3; empty_parts--;) /* a text, a user and metadata */
        ql_socket_send(gate, "", 0, empty_parts ? ZMQ_SNDMORE : 0);
}

void ql_gate_serve(ql_socket *gate, const ql_key *key) {
    enum { REQUEST_ID = 1, MECHANISM = 5, CREDENTIAL = 6 };
    uint8_t wanted[KEY_BYTES];
    if (!gate->stirred || !zmq_z85_decode(wanted, key->public_key))
        return;
    zmq_msg_t part, request_id;
    zmq_msg_init(&part);
    zmq_msg_init(&request_id);
    for (int index = 0, proofs = 0; ql_socket_receive(gate, &part);) {
        bool last = !zmq_msg_more(&part);
        proofs += (index == MECHANISM && holds(&part, "CURVE", 5)) ||
                  (index == CREDENTIAL && holds(&part, wanted, sizeof wanted));
        if (index++ == REQUEST_ID)
            zmq_msg_move(&request_id, &part);
        if (last) {
            answer(gate, &request_id, proofs == 2);
            index = proofs = 0;
        }
    }
    zmq_msg_close(&part);
    zmq_msg_close(&request_id);
}

/* ---- Ports ---- */

/* Keep-alive frees the descriptor of a peer that vanished, since a ROUTER cannot hang up. */
static bool open_port(ql_monitored_socket *port, void *context, int type, const ql_key *key, int events) {
    static atomic_ullong serial;
    char name[48];
    snprintf(name, sizeof name, "inproc://monitor-%llu", serial++);
    ql_socket *data = &port->data;
    *port = (ql_monitored_socket){0};
    return open_socket(data, context, type) && set_key(data, ZMQ_CURVE_SECRETKEY, key->secret_key) &&
           zmq_setsockopt(data->handle, ZMQ_MAXMSGSIZE, &(int64_t){QL_FRAME_LIMIT + ROOM_FOR_CURVE},
                          sizeof(int64_t)) == 0 &&
           set(data, ZMQ_TCP_KEEPALIVE, 1) && set(data, ZMQ_TCP_KEEPALIVE_IDLE, IDLE_SECONDS) &&
           open_socket(&port->monitor, context, ZMQ_PAIR) &&
           zmq_socket_monitor(data->handle, name, events) == 0 &&
           zmq_connect(port->monitor.handle, name) == 0;
}

/* libzmq wants an address even though it is given the descriptor. */
bool ql_monitored_socket_listen(ql_monitored_socket *port, void *context, const ql_key *key, int descriptor) {
    ql_socket *data = &port->data;
    if (open_port(port, context, ZMQ_ROUTER, key, ZMQ_EVENT_DISCONNECTED) && set(data, ZMQ_CURVE_SERVER, 1) &&
        zmq_setsockopt(data->handle, ZMQ_ZAP_DOMAIN, "quadlink", 8) == 0 &&
        set(data, ZMQ_ROUTER_MANDATORY, 1) && set(data, ZMQ_USE_FD, descriptor) &&
        zmq_bind(data->handle, "tcp://127.0.0.1:*") == 0)
        return true;
    ql_monitored_socket_close(port);
    return false;
}

/* The handshake has no limit of its own: a listener that is only slow must not pass for one that refuses. */
bool ql_monitored_socket_dial(ql_monitored_socket *port, void *context, const ql_key *key,
                              const char *numeric_address) {
    const int events = ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_HANDSHAKE_SUCCEEDED |
                       ZMQ_EVENT_HANDSHAKE_FAILED_AUTH | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                       ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL;
    ql_socket *data = &port->data;
    if (open_port(port, context, ZMQ_DEALER, key, events) &&
        set_key(data, ZMQ_CURVE_PUBLICKEY, key->public_key) &&
        set_key(data, ZMQ_CURVE_SERVERKEY, key->public_key) && set(data, ZMQ_HANDSHAKE_IVL, 0) &&
        set(data, ZMQ_RECONNECT_IVL, REDIAL_MS) &&
        set(data, ZMQ_IPV6, strchr(numeric_address, '[') != NULL) &&
        zmq_connect(data->handle, numeric_address) == 0)
        return true;
    ql_monitored_socket_close(port);
    return false;
}

bool ql_monitored_socket_next_event(ql_monitored_socket *port, int *event, int *value) {
    zmq_msg_t part;
    zmq_msg_init(&part);
    bool found = false;
    while (!found && ql_socket_receive(&port->monitor, &part)) {
        uint16_t number;
        /* The last part of each event is its address. */
        found = zmq_msg_more(&part) && zmq_msg_size(&part) == sizeof number + sizeof *value;
        if (found) {
            memcpy(&number, zmq_msg_data(&part), sizeof number);
            memcpy(value, (char *)zmq_msg_data(&part) + sizeof number, sizeof *value);
            *event = number;
        }
    }
    zmq_msg_close(&part);
    return found;
}

/* Monitoring stops first: an event with nobody to read it would block libzmq's own thread. */
void ql_monitored_socket_close(ql_monitored_socket *port) {
    int cause = errno;
    if (port->data.handle)
        zmq_socket_monitor(port->data.handle, NULL, 0);
    ql_socket_close(&port->monitor);
    ql_socket_close(&port->data);
    errno = cause;
}
