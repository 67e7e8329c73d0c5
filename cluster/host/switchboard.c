#include "host/switchboard.h"

#include <quadlink/internal/error.h>
#include <stdlib.h>

typedef enum {
    IN_USE,   /* the node is not done with its last peer */
    UNUSED,   /* a link of the topology that has never been joined, on which the node may wait already */
    AWAITING, /* the node is in ql_node_await_peer */
    UNPLUGGED
} socket_state;

/* A port of this host. It is joined once it has both a way to its peer and a node that is ready. */
typedef struct ql_socket {
    ql_switchboard *board;
    ql_node *node;
    int link;
    socket_state state;
    uint64_t wiring;           /* it does not change while there is a bridge */
    struct ql_socket *partner; /* a way, until it is joined */
    ql_stream *stream;         /* likewise */
    ql_bridge *bridge;
} ql_socket;

static void report(ql_switchboard *board, const ql_memo *memo) {
    ql_desk_send(board->desk, board->root, memo);
}

/* ---- In other processes ---- */

static uint64_t links_down(const ql_node *node) {
    uint64_t bits = 0;
    for (int link = 0; link < QL_LINKS; link++)
        bits |= (uint64_t)ql_link_is_down(node->links[link]) << link;
    return bits;
}

static void on_return(void *owner, const ql_node *node, int exit_status, const char *cause) {
    ql_switchboard *board = owner;
    if (exit_status != 0) {
        board->failed = true;
        report(board, &(ql_memo){.kind = QL_MEMO_FAILED,
                                 .number = (uint64_t)node->id,
                                 .other = links_down(node),
                                 .value = exit_status,
                                 .text = cause});
    } else if (board->program->notify ? node->id == 0 : atomic_fetch_sub(&board->running, 1) == 1) {
        report(board, &(ql_memo){.kind = QL_MEMO_FINISHED});
    }
}

static void on_await(void *owner, int node, int link) {
    ql_switchboard *board = owner;
    ql_desk_post(board->desk, &(ql_memo){.kind = QL_MEMO_AWAITED, .port = ql_port_number(node, link)});
}

static void on_unplug(void *owner, int node) {
    ql_switchboard *board = owner;
    for (int link = 0; link < QL_LINKS; link++)
        ql_desk_post(board->desk, &(ql_memo){.kind = QL_MEMO_UNPLUG, .port = ql_port_number(node, link)});
}

static void report_broken(void *arg) {
    ql_socket *socket = arg;
    report(socket->board, &(ql_memo){.kind = QL_MEMO_BROKEN, .number = socket->wiring});
}

/* ---- Sockets ---- */

static ql_link *end_of(const ql_socket *socket) {
    return socket->node->links[socket->link];
}

static ql_status find_socket(ql_switchboard *board, int port, ql_socket **socket) {
    ql_node *node = board->sockets && port >= 0 ? ql_crew_node(board->crew, port / QL_LINKS) : NULL;
    if (!node)
        return ql_fail(QL_INVALID, "the root spoke of node %d, which is not on this host", port / QL_LINKS);
    *socket = &board->sockets[ql_port_number((int)(node - board->crew->nodes), port % QL_LINKS)];
    return QL_OK;
}

static void drop_stream(ql_socket *socket) {
    ql_bridge_free(socket->bridge);
    ql_stream_free(socket->stream);
    socket->bridge = NULL;
    socket->stream = NULL;
}

static void release(ql_socket *socket) {
    drop_stream(socket);
    ql_link_fail(end_of(socket));
    if (socket->partner)
        socket->partner->partner = NULL;
    socket->partner = NULL;
    socket->wiring = 0;
    if (socket->state == UNUSED)
        socket->state = IN_USE;
}

/* The node hears of its new peer only now, and the root only of wirings that its program asked for. */
static ql_status announce(ql_socket *socket) {
    bool awaited = socket->state == AWAITING;
    socket->state = IN_USE;
    socket->partner = NULL;
    if (!awaited)
        return QL_OK;
    report(socket->board, &(ql_memo){.kind = QL_MEMO_JOINED, .number = socket->wiring});
    return ql_mailbox_post(socket->node->new_peers[socket->link], NULL);
}

static ql_status join_memory(ql_socket *socket, ql_socket *partner) {
    QL_TRY(ql_link_reset(end_of(socket)));
    QL_TRY(ql_link_reset(end_of(partner)));
    QL_TRY(ql_link_join_memory(end_of(socket), end_of(partner)));
    QL_TRY(announce(socket));
    return announce(partner);
}

static ql_status join_stream(ql_socket *socket) {
    if (socket->state == AWAITING)
        QL_TRY(ql_link_reset(end_of(socket)));
    ql_stream *stream = socket->stream;
    socket->stream = NULL;
    ql_processor_enter(socket->node->processor); /* which pays for the link, in a simulation */
    ql_status status = ql_bridge_open(end_of(socket), stream, report_broken, socket, &socket->bridge);
    ql_processor_enter(NULL);
    return status == QL_OK ? announce(socket) : status;
}

static ql_status join_if_ready(ql_socket *socket) {
    if (socket->stream && (socket->state == AWAITING || socket->state == UNUSED))
        return join_stream(socket);
    if (socket->partner && socket->state == AWAITING && socket->partner->state == AWAITING)
        return join_memory(socket, socket->partner);
    return QL_OK;
}

/* ---- Orders ---- */

ql_status ql_switchboard_obey(ql_switchboard *board, const ql_memo *memo) {
    ql_socket *socket = NULL;
    QL_TRY(find_socket(board, memo->port, &socket));
    if (socket->state == UNPLUGGED && memo->kind != QL_MEMO_RELEASE)
        return QL_OK;
    switch (memo->kind) {
    case QL_MEMO_CLAIM:
        if (memo->value)
            socket->state = UNUSED;
        else
            release(socket);
        socket->wiring = memo->number;
        break;
    case QL_MEMO_JOIN_MEMORY:
        QL_TRY(find_socket(board, (int)memo->other, &socket->partner));
        socket->partner->partner = socket;
        break;
    case QL_MEMO_AWAITED:
        socket->state = AWAITING;
        break;
    case QL_MEMO_UNPLUG:
        drop_stream(socket);
        socket->state = UNPLUGGED;
        break;
    default:
        release(socket);
    }
    return join_if_ready(socket);
}

ql_status ql_switchboard_join_stream(ql_switchboard *board, const ql_memo *memo, ql_contact *way) {
    ql_socket *socket = NULL;
    QL_TRY(find_socket(board, memo->port, &socket));
    if (!way) {
        report_broken(socket);
        return QL_OK;
    }
    drop_stream(socket);
    QL_TRY(ql_stream_open(way->connection, memo->number, &socket->stream));
    return join_if_ready(socket);
}

/* ---- Starting and stopping ---- */

ql_status ql_switchboard_start(ql_switchboard *board, const ql_topology *topology, int host, const int *ids,
                               int count, bool spread) {
    static const ql_crew_calls calls = {on_return, on_await, on_unplug};
    ql_crew_settings settings = {topology, board->program, host,          spread && board->program->notify,
                                 &calls,   board,          board->machine};
    board->running = count;
    QL_TRY(ql_crew_start(&settings, ids, count, &board->crew));
    if (!spread)
        return QL_OK;
    if (!(board->sockets = calloc((size_t)count * QL_LINKS, sizeof *board->sockets)))
        return ql_out_of_memory();
    for (int i = 0; i < count * QL_LINKS; i++)
        board->sockets[i] =
            (ql_socket){.board = board, .node = &board->crew->nodes[i / QL_LINKS], .link = i % QL_LINKS};
    return QL_OK;
}

void ql_switchboard_cancel(ql_switchboard *board) {
    if (board->crew)
        ql_group_cancel(board->crew->group);
}

void ql_switchboard_stop(ql_switchboard *board) {
    for (int i = 0; board->sockets && i < board->crew->count * QL_LINKS; i++)
        drop_stream(&board->sockets[i]);
    ql_crew_free(board->crew);
    free(board->sockets);
    board->crew = NULL;
    board->sockets = NULL;
}
