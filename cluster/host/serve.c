/* The life of a host other than the root: it greets, obeys until the run is over, and leaves. */
#include "host/switchboard.h"

#include <limits.h>
#include <quadlink/internal/error.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* For a connection that says nothing, before the root has given the run's own. */
#define FIRST_TIMEOUT (30 * QL_SECOND)

typedef struct {
    const ql_ticket *ticket;
    ql_desk desk;
    ql_switchboard board;
    ql_topology *topology;
    uint64_t root_exchange;
    bool over; /* the root has said so, or is lost */
} guest;

static ql_status greet(guest *host) {
    const ql_ticket *ticket = host->ticket;
    ql_exchange *exchange = host->desk.exchange;
    char name[HOST_NAME_MAX + 1] = "unnamed";
    gethostname(name, sizeof name - 1);
    ql_writer body = {0};
    ql_put_greeting(&body, &(ql_greeting){.release = QL_VERSION,
                                          .program = ticket->program ? ticket->program : "",
                                          .name = name,
                                          .addresses = ql_exchange_addresses(exchange),
                                          .seat = ticket->seat,
                                          .cores = ticket->cores > 0 ? ticket->cores : ql_thread_count(),
                                          .nodes = ticket->nodes,
                                          .exchange = ql_exchange_id(exchange)});
    ql_status status = ql_writer_status(&body);
    if (status == QL_OK)
        ql_desk_send(&host->desk, host->board.root,
                     &(ql_memo){.kind = QL_MEMO_HELLO, .body = body.data, .body_size = body.size});
    ql_writer_free(&body);
    return status;
}

static void say_admitted(const ql_ticket *ticket, int number) {
    char line[48];
    snprintf(line, sizeof line, "joined the run as host %d", number);
    if (ticket->say)
        ticket->say(line, ticket->context);
}

static ql_status start(guest *host, const ql_memo *order) {
    ql_reader body = ql_reader_of(order->body, order->body_size);
    if (host->topology)
        return ql_fail(QL_INVALID, "the root started this host twice");
    QL_TRY(ql_get_topology(&body, &host->topology));
    size_t count = ql_reader_left(&body) / sizeof(uint32_t);
    int *ids = calloc(count + 1, sizeof *ids);
    if (!ids)
        return ql_out_of_memory();
    bool sound = count >= 1 && count <= QL_NODE_LIMIT;
    for (size_t i = 0; sound && i < count; i++) {
        ids[i] = (int)ql_get_u32(&body);
        sound = ids[i] > (i ? ids[i - 1] : 0) && ids[i] < QL_NODE_ID_LIMIT;
    }
    ql_status status =
        sound ? ql_switchboard_start(&host->board, host->topology, order->value, ids, (int)count, true)
              : ql_fail(QL_INVALID, "the list of nodes that the root sent is damaged");
    free(ids);
    return status;
}

/* NULL if it is lost. */
static ql_contact *find_pair(guest *host, uint64_t pair) {
    ql_contact *contact;
    LIST_FOREACH(contact, &host->desk.contacts, entry)
    if (pair != 0 && contact->pair == pair && !contact->dropped)
        break;
    return contact;
}

static ql_status end(guest *host, const ql_memo *memo) {
    host->over = true;
    if (memo->kind == QL_MEMO_REFUSAL)
        return ql_fail(QL_INVALID, "this host was refused: %s", memo->text);
    if (memo->kind == QL_MEMO_CLOSED)
        return ql_fail(QL_LINK_DOWN, "lost the root: %s", memo->text);
    return memo->value ? ql_fail(QL_FAILED, "%s", memo->text) : QL_OK;
}

static ql_status hear_root(guest *host, const ql_memo *memo) {
    ql_contact *neighbour = NULL;
    switch (memo->kind) {
    case QL_MEMO_TERMS:
        host->root_exchange = memo->other;
        host->desk.timeout = (ql_time)memo->number;
        ql_exchange_set_timeout(host->desk.exchange, host->desk.timeout);
        return QL_OK;
    case QL_MEMO_WELCOME:
        say_admitted(host->ticket, memo->value);
        return QL_OK;
    case QL_MEMO_START:
        return start(host, memo);
    case QL_MEMO_CLAIM:
    case QL_MEMO_JOIN_MEMORY:
    case QL_MEMO_RELEASE:
        return ql_switchboard_obey(&host->board, memo);
    case QL_MEMO_JOIN_STREAM:
        return ql_switchboard_join_stream(&host->board, memo,
                                          memo->other ? find_pair(host, memo->other) : host->board.root);
    case QL_MEMO_DIAL:
        return ql_desk_dial_neighbour(&host->desk, memo);
    case QL_MEMO_HANG_UP:
        if ((neighbour = find_pair(host, memo->number)))
            ql_contact_drop(neighbour);
        return QL_OK;
    case QL_MEMO_REFUSAL:
    case QL_MEMO_END:
    case QL_MEMO_CLOSED:
        return end(host, memo);
    default:
        return ql_fail(QL_INVALID, "the root sent a damaged message");
    }
}

/* A neighbour's loss needs no answer: its streams go down, and that is reported. */
static ql_status hear_others(guest *host, ql_contact *from, const ql_memo *memo) {
    ql_desk *desk = &host->desk;
    if (memo->kind == QL_MEMO_REACHED) {
        ql_desk_send(desk, host->board.root,
                     &(ql_memo){.kind = QL_MEMO_DIALLED, .number = memo->number, .value = from != NULL});
    } else if (!from) {
        return ql_switchboard_obey(&host->board, memo);
    } else if (memo->kind == QL_MEMO_INTRODUCTION) {
        from->pair = memo->number;
        ql_desk_send(desk, from, memo);
    } else if (memo->kind == QL_MEMO_HELLO) {
        ql_desk_send(
            desk, from,
            &(ql_memo){.kind = QL_MEMO_REFUSAL,
                       .text = "that address is not the root's; give the one at which the run listens"});
        ql_contact_drop(from);
    }
    return QL_OK;
}

static ql_status take_part(guest *host) {
    const ql_ticket *ticket = host->ticket;
    if (ticket->listen)
        QL_TRY(ql_exchange_listen(host->desk.exchange, ticket->listen));
    QL_TRY(ql_desk_open(&host->desk));
    QL_TRY(ql_desk_dial_root(&host->desk, ticket->root, ticket->deadline, &host->board.root));
    ql_connection_watch(host->board.root->connection, ticket->parted, ticket->context);
    QL_TRY(greet(host));
    while (!host->over) {
        const ql_letter *letter = NULL;
        QL_TRY(ql_desk_take(&host->desk, QL_FOREVER, &letter));
        QL_TRY(letter->from == host->board.root ? hear_root(host, &letter->memo)
                                                : hear_others(host, letter->from, &letter->memo));
    }
    return QL_OK;
}

ql_status ql_cluster_serve(ql_exchange *exchange, const ql_ticket *ticket, const ql_node_program *program) {
    guest host = {.ticket = ticket,
                  .desk = {.exchange = exchange, .timeout = FIRST_TIMEOUT},
                  .board = {.desk = &host.desk, .program = program}};
    ql_status status = take_part(&host);
    ql_error_slot cause = ql_error_take();
    if (ticket->failed_in && (host.board.failed || (!host.over && status != QL_CANCELLED)))
        *ticket->failed_in = host.root_exchange;
    if (host.board.root && !host.over)
        ql_desk_send(&host.desk, host.board.root,
                     &(ql_memo){.kind = QL_MEMO_GOODBYE, .text = status == QL_CANCELLED ? NULL : cause.text});
    ql_switchboard_cancel(&host.board);
    ql_desk_close(&host.desk, NULL);
    ql_switchboard_stop(&host.board);
    ql_desk_clear(&host.desk);
    ql_topology_free(host.topology);
    ql_error_restore(&cause);
    return status;
}
