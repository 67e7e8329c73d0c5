#include "event_loop.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/stopwatch.h>
#include <stdlib.h>

/* How long a neighbour may take to answer before the root relays instead. */
#define DIAL_PATIENCE (2 * QL_SECOND)

/* ---- Events ---- */

static void free_event(ql_host_event *event) {
    if (event)
        ql_message_free(event->message);
    free(event);
}

/* Takes `message` over. It holds the text and body of `control`. */
static bool deliver(ql_event_loop *loop, ql_peer *from, const ql_control_message *control,
                    ql_message *message) {
    ql_host_event *event = message ? malloc(sizeof *event) : NULL;
    if (event) {
        *event = (ql_host_event){*control, from, message};
        if (ql_mailbox_post(loop->events, event) == QL_OK)
            return true;
    }
    free(event);
    ql_message_free(message);
    ql_mailbox_close(loop->events);
    return false;
}

static bool post_about(ql_event_loop *loop, ql_peer *peer, const ql_control_message *control) {
    ql_message *message = ql_control_encode(control);
    ql_control_message copy = {0};
    if (message)
        ql_control_decode(message, &copy);
    return deliver(loop, peer, &copy, message);
}

void ql_event_loop_post(ql_event_loop *loop, const ql_control_message *control) {
    post_about(loop, NULL, control);
}

void ql_event_loop_send(ql_event_loop *loop, ql_peer *peer, const ql_control_message *control) {
    if (!peer) {
        ql_event_loop_post(loop, control);
        return;
    }
    ql_message *message = ql_control_encode(control);
    if (!message || ql_stream_send(peer->stream, message) != QL_OK)
        ql_connection_close(peer->connection);
}

/* ---- Peers ---- */

static void free_peer(ql_peer *peer) {
    ql_stream_free(peer->stream);
    ql_connection_free(peer->connection);
    free(peer);
}

/* Takes the connection over. NULL if memory is short. */
static ql_peer *new_peer(ql_event_loop *loop, ql_connection *connection) {
    ql_stream *stream = NULL;
    ql_peer *peer = malloc(sizeof *peer);
    if (peer && ql_stream_open(connection, 0, &stream) == QL_OK) {
        *peer = (ql_peer){.loop = loop, .connection = connection, .stream = stream, .patience = QL_FOREVER};
        return peer;
    }
    free(peer);
    ql_connection_free(connection);
    return NULL;
}

void ql_peer_drop(ql_peer *peer) {
    peer->dropped = true;
    ql_connection_close(peer->connection);
}

static ql_status receive_control(ql_peer *peer, ql_time limit, ql_control_message *control,
                                 ql_message **message) {
    ql_stopwatch watch = ql_stopwatch_start();
    ql_status status;
    do
        status = ql_stream_receive(peer->stream, message, ql_stopwatch_next(&watch, limit));
    while (status == QL_TIMEOUT && ql_stopwatch_read(&watch) < limit);
    QL_TRY(status);
    if (ql_control_decode(*message, control) && control->kind < QL_CONTROL_ACCEPTED)
        return QL_OK;
    ql_message_free(*message);
    return QL_INVALID;
}

static void read_messages(void *arg) {
    ql_peer *peer = arg;
    ql_control_message control;
    ql_message *message;
    ql_status status;
    for (ql_time limit = peer->patience; (status = receive_control(peer, limit, &control, &message)) == QL_OK;
         limit = QL_FOREVER)
        deliver(peer->loop, peer, &control, message);
    if (status == QL_CANCELLED)
        return;
    const char *reason =
        status == QL_INVALID ? "it sent a damaged message" : ql_connection_down_reason(peer->connection);
    post_about(
        peer->loop, peer,
        &(ql_control_message){.kind = QL_CONTROL_CLOSED, .text = reason ? reason : "the connection closed"});
}

static ql_status start_reading(ql_event_loop *loop, ql_peer *peer) {
    return ql_spawn(loop->helpers, "cluster reader", read_messages, peer);
}

/* ---- Accepting and dialling ---- */

static void send_terms(ql_event_loop *loop, ql_peer *peer) {
    ql_event_loop_send(loop, peer,
                       &(ql_control_message){.kind = QL_CONTROL_TERMS,
                                             .number = (uint64_t)loop->timeout,
                                             .other = ql_exchange_id(loop->exchange),
                                             .text = ql_exchange_addresses(loop->exchange),
                                             .body = &loop->succession,
                                             .body_size = sizeof loop->succession});
}

static void accept_hosts(void *arg) {
    ql_event_loop *loop = arg;
    ql_connection *connection;
    while (ql_exchange_accept(loop->exchange, QL_FOREVER, &connection) == QL_OK) {
        ql_peer *peer = new_peer(loop, connection);
        /* The host must keep to the timeout from now on, even if the root is too busy to admit it. */
        if (peer && loop->is_root)
            send_terms(loop, peer);
        if (peer && !post_about(loop, peer, &(ql_control_message){.kind = QL_CONTROL_ACCEPTED}))
            free_peer(peer);
    }
}

static ql_status dial(ql_event_loop *loop, ql_known_host host, ql_time patience, ql_peer **peer) {
    ql_connection *connection;
    QL_TRY(ql_exchange_dial(loop->exchange, host.addresses, host.identity, ql_after(patience), &connection));
    return (*peer = new_peer(loop, connection)) ? QL_OK : ql_out_of_memory();
}

static ql_time patience_with_hosts(const ql_event_loop *loop) {
    return loop->timeout < DIAL_PATIENCE ? loop->timeout : DIAL_PATIENCE;
}

ql_status ql_event_loop_summon(ql_event_loop *loop, ql_known_host host) {
    ql_peer *peer = NULL;
    QL_TRY(dial(loop, host, patience_with_hosts(loop), &peer));
    send_terms(loop, peer);
    free_peer(peer);
    return QL_OK;
}

typedef struct {
    ql_event_loop *loop;
    uint64_t pair, exchange; /* both are 0 for the root */
    ql_time pause, patience;
    char *addresses;
} dialling;

/* The answer shows that the neighbour knows the pair, so the root may name it in orders to both. */
static bool introduce(ql_peer *peer, const dialling *call) {
    ql_control_message control = {.kind = QL_CONTROL_INTRODUCTION, .number = call->pair};
    ql_event_loop_send(call->loop, peer, &control);
    ql_message *answer;
    if (receive_control(peer, call->patience, &control, &answer) != QL_OK)
        return false;
    ql_message_free(answer);
    peer->pair = call->pair;
    return control.kind == QL_CONTROL_INTRODUCTION;
}

static void make_call(void *arg) {
    dialling *call = arg;
    ql_peer *peer = NULL;
    ql_status status = call->pause > 0 ? ql_sleep(call->pause) : QL_OK;
    if (status == QL_OK)
        status = dial(call->loop, (ql_known_host){call->exchange, .addresses = call->addresses},
                      call->patience, &peer);
    if (peer && call->pair && !introduce(peer, call)) {
        free_peer(peer);
        peer = NULL;
    }
    ql_control_message outcome = {.kind = QL_CONTROL_REACHED,
                                  .number = call->pair,
                                  .value = (int)status,
                                  .text = status == QL_OK ? NULL : ql_error_text()};
    if (!post_about(call->loop, peer, &outcome) && peer)
        free_peer(peer);
    free(call);
}

static ql_status start_call(dialling wanted, const char *addresses) {
    size_t size = strlen(addresses) + 1;
    dialling *call = malloc(sizeof *call + size);
    if (!call)
        return ql_out_of_memory();
    *call = wanted;
    call->addresses = memcpy(call + 1, addresses, size);
    ql_status status = ql_spawn(wanted.loop->helpers, "cluster dialler", make_call, call);
    if (status != QL_OK)
        free(call);
    return status;
}

ql_status ql_event_loop_dial_root(ql_event_loop *loop, const char *addresses, ql_time pause,
                                  ql_time patience) {
    return start_call((dialling){loop, .pause = pause, .patience = patience}, addresses);
}

ql_status ql_event_loop_dial_neighbour(ql_event_loop *loop, const ql_control_message *order) {
    return start_call((dialling){loop, order->number, order->other, .patience = patience_with_hosts(loop)},
                      order->text);
}

/* ---- The event loop ---- */

static void post_refusal(void *loop, const char *reason) {
    ql_event_loop_post(loop, &(ql_control_message){.kind = QL_CONTROL_HOST_REFUSED, .text = reason});
}

ql_status ql_event_loop_open(ql_event_loop *loop) {
    if (!(loop->events = ql_mailbox_new()))
        return ql_out_of_memory();
    if (!loop->exchange)
        return QL_OK;
    if (!(loop->helpers = ql_group_new()))
        return ql_out_of_memory();
    if (loop->is_root)
        ql_exchange_watch_refusals(loop->exchange, post_refusal, loop);
    return ql_exchange_addresses(loop->exchange)[0]
               ? ql_spawn(loop->helpers, "cluster acceptor", accept_hosts, loop)
               : QL_OK;
}

/* If the event announces a new peer, adds that to the loop's list. */
static bool adopt(ql_event_loop *loop, const ql_host_event *event) {
    if (!event->from ||
        (event->control.kind != QL_CONTROL_ACCEPTED && event->control.kind != QL_CONTROL_REACHED))
        return false;
    LIST_INSERT_HEAD(&loop->peers, event->from, entry);
    if (event->control.kind == QL_CONTROL_ACCEPTED)
        event->from->patience = loop->timeout;
    return true;
}

static void discard_current(ql_event_loop *loop) {
    if (loop->current && loop->current->control.kind == QL_CONTROL_CLOSED) {
        LIST_REMOVE(loop->current->from, entry);
        free_peer(loop->current->from);
    }
    free_event(loop->current);
    loop->current = NULL;
}

ql_status ql_event_loop_take(ql_event_loop *loop, ql_time deadline, const ql_host_event **event) {
    do {
        discard_current(loop);
        void *item;
        ql_status status = ql_mailbox_take(loop->events, &item, deadline);
        if (status != QL_OK)
            return status == QL_CLOSED ? ql_out_of_memory() : status;
        *event = loop->current = item;
        if (adopt(loop, *event))
            QL_TRY(start_reading(loop, (*event)->from));
    } while ((*event)->from && (*event)->from->dropped);
    return QL_OK;
}

static void discard_unread(ql_event_loop *loop) {
    for (void *event; loop->events && ql_mailbox_try_take(loop->events, &event); free_event(event))
        adopt(loop, event);
}

void ql_event_loop_close(ql_event_loop *loop, const ql_control_message *last) {
    if (loop->is_root && loop->helpers)
        ql_exchange_watch_refusals(loop->exchange, NULL, NULL);
    ql_group_free(loop->helpers);
    loop->helpers = NULL;
    discard_unread(loop);
    ql_peer *peer;
    LIST_FOREACH(peer, &loop->peers, entry) {
        if (last && !peer->dropped)
            ql_event_loop_send(loop, peer, last);
        ql_peer_drop(peer);
    }
}

void ql_event_loop_clear(ql_event_loop *loop) {
    discard_current(loop);
    discard_unread(loop);
    for (ql_peer *peer = LIST_FIRST(&loop->peers), *next; peer; peer = next) {
        next = LIST_NEXT(peer, entry);
        free_peer(peer);
    }
    ql_mailbox_free(loop->events);
    *loop = (ql_event_loop){0};
}
