/* The life of a host other than the root: it greets, obeys until the run is over, and leaves. */
#include "host/link_table.h"

#include <limits.h>
#include <quadlink/internal/error.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* For a connection that says nothing, before the root has given the run's own. */
#define FIRST_TIMEOUT (30 * QL_SECOND)

typedef struct {
    const ql_ticket *ticket;
    ql_event_loop loop;
    ql_link_table table;
    ql_topology *topology;
    uint64_t root_exchange;
    bool over; /* the root has said so, or is lost */
} guest;

static ql_status greet(guest *host) {
    const ql_ticket *ticket = host->ticket;
    ql_exchange *exchange = host->loop.exchange;
    char name[HOST_NAME_MAX + 1] = "unnamed";
    gethostname(name, sizeof name - 1);
    ql_writer body = {0};
    ql_put_host_greeting(&body,
                         &(ql_host_greeting){.release = QL_VERSION,
                                             .program = ticket->program ? ticket->program : "",
                                             .name = name,
                                             .addresses = ql_exchange_addresses(exchange),
                                             .gpus = ticket->gpus,
                                             .seat = ticket->seat,
                                             .cores = ticket->cores > 0 ? ticket->cores : ql_thread_count(),
                                             .nodes = ticket->nodes,
                                             .exchange = ql_exchange_id(exchange),
                                             .descriptors = ticket->descriptors});
    ql_status status = ql_writer_status(&body);
    if (status == QL_OK)
        ql_event_loop_send(&host->loop, host->table.root,
                           &(ql_control_message){.kind = QL_CONTROL_HELLO,
                                                 .number = ticket->slurm_job,
                                                 .body = body.data,
                                                 .body_size = body.size});
    ql_writer_free(&body);
    return status;
}

static void say_admitted(const ql_ticket *ticket, int number) {
    char line[48];
    snprintf(line, sizeof line, "joined the run as host %d", number);
    if (ticket->say)
        ticket->say(line, ticket->context);
}

static ql_status start(guest *host, const ql_control_message *order) {
    ql_reader body = ql_reader_of(order->body, order->body_size);
    if (host->topology)
        return ql_fail(QL_INVALID, "the root started this host twice");
    if (host->ticket->descriptors.hard_limit)
        ql_descriptors_allow(order->number);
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
        sound ? ql_link_table_start(&host->table, host->topology, order->value, ids, (int)count, true)
              : ql_fail(QL_INVALID, "the list of nodes that the root sent is damaged");
    free(ids);
    return status;
}

/* NULL if it is lost. */
static ql_peer *find_pair(guest *host, uint64_t pair) {
    ql_peer *peer;
    LIST_FOREACH(peer, &host->loop.peers, entry)
    if (pair != 0 && peer->pair == pair && !peer->dropped)
        break;
    return peer;
}

static ql_status end(guest *host, const ql_control_message *control) {
    host->over = true;
    if (control->kind == QL_CONTROL_REFUSAL)
        return ql_fail(QL_INVALID, "this host was refused: %s", control->text);
    if (control->kind == QL_CONTROL_CLOSED)
        return ql_fail(QL_LINK_DOWN, "lost the root: %s", control->text);
    return control->value ? ql_fail(QL_FAILED, "%s", control->text) : QL_OK;
}

static ql_status hear_root(guest *host, const ql_control_message *control) {
    ql_peer *neighbour = NULL;
    switch (control->kind) {
    case QL_CONTROL_TERMS:
        host->root_exchange = control->other;
        host->loop.timeout = (ql_time)control->number;
        ql_exchange_set_timeout(host->loop.exchange, host->loop.timeout);
        return QL_OK;
    case QL_CONTROL_WELCOME:
        say_admitted(host->ticket, control->value);
        return QL_OK;
    case QL_CONTROL_START:
        return start(host, control);
    case QL_CONTROL_CLAIM:
    case QL_CONTROL_JOIN_MEMORY:
    case QL_CONTROL_RELEASE:
        return ql_link_table_obey(&host->table, control);
    case QL_CONTROL_JOIN_STREAM:
        return ql_link_table_join_stream(&host->table, control,
                                         control->other ? find_pair(host, control->other) : host->table.root);
    case QL_CONTROL_DIAL:
        return ql_event_loop_dial_neighbour(&host->loop, control);
    case QL_CONTROL_HANG_UP:
        if ((neighbour = find_pair(host, control->number)))
            ql_peer_drop(neighbour);
        return QL_OK;
    case QL_CONTROL_REFUSAL:
    case QL_CONTROL_END:
    case QL_CONTROL_CLOSED:
        return end(host, control);
    default:
        return ql_fail(QL_INVALID, "the root sent a damaged message");
    }
}

/* A neighbour's loss needs no answer: its streams go down, and that is reported. */
static ql_status hear_others(guest *host, ql_peer *from, const ql_control_message *control) {
    ql_event_loop *loop = &host->loop;
    if (control->kind == QL_CONTROL_REACHED) {
        ql_event_loop_send(loop, host->table.root,
                           &(ql_control_message){
                               .kind = QL_CONTROL_DIALLED, .number = control->number, .value = from != NULL});
    } else if (!from) {
        return ql_link_table_obey(&host->table, control);
    } else if (control->kind == QL_CONTROL_INTRODUCTION) {
        from->pair = control->number;
        ql_event_loop_send(loop, from, control);
    } else if (control->kind == QL_CONTROL_HELLO) {
        ql_event_loop_send(
            loop, from,
            &(ql_control_message){
                .kind = QL_CONTROL_REFUSAL,
                .text = "that address is not the root's; give the one at which the run listens"});
        ql_peer_drop(from);
    }
    return QL_OK;
}

static ql_status take_part(guest *host) {
    const ql_ticket *ticket = host->ticket;
    if (ticket->listen)
        QL_TRY(ql_exchange_listen(host->loop.exchange, ticket->listen));
    QL_TRY(ql_event_loop_open(&host->loop));
    QL_TRY(ql_event_loop_dial_root(&host->loop, ticket->root, ticket->deadline, &host->table.root));
    ql_connection_watch(host->table.root->connection, ticket->on_root_lost, ticket->context);
    QL_TRY(greet(host));
    while (!host->over) {
        const ql_host_event *event = NULL;
        QL_TRY(ql_event_loop_take(&host->loop, QL_FOREVER, &event));
        QL_TRY(event->from == host->table.root ? hear_root(host, &event->control)
                                               : hear_others(host, event->from, &event->control));
    }
    return QL_OK;
}

ql_status ql_cluster_serve(ql_exchange *exchange, const ql_ticket *ticket, const ql_node_program *program) {
    guest host = {.ticket = ticket,
                  .loop = {.exchange = exchange, .timeout = FIRST_TIMEOUT},
                  .table = {.loop = &host.loop, .program = program}};
    ql_status status = take_part(&host);
    ql_error_slot cause = ql_error_take();
    if (ticket->failed_in && (host.table.failed || (!host.over && status != QL_CANCELLED)))
        *ticket->failed_in = host.root_exchange;
    if (host.table.root && !host.over)
        ql_event_loop_send(&host.loop, host.table.root,
                           &(ql_control_message){.kind = QL_CONTROL_GOODBYE,
                                                 .text = status == QL_CANCELLED ? NULL : cause.text});
    ql_link_table_cancel(&host.table);
    ql_event_loop_close(&host.loop, NULL);
    ql_link_table_stop(&host.table);
    ql_event_loop_clear(&host.loop);
    ql_topology_free(host.topology);
    ql_error_restore(&cause);
    return status;
}
