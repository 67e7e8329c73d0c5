#include "host/link_table.h"

#include <quadlink/internal/error.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum {
    IN_USE,   /* the node is not done with its last peer */
    UNUSED,   /* a link of the topology that has never been joined, on which the node may wait already */
    AWAITING, /* the node is in ql_node_await_peer */
    UNPLUGGED
} slot_state;

/* One link of one of this host's nodes. It is joined once the root has said where it leads, and the node is
 * ready for a new peer. */
typedef struct ql_link_slot {
    ql_link_table *table;
    ql_node *node;
    int link;
    slot_state state;
    uint64_t wiring;              /* it does not change while there is a bridge */
    struct ql_link_slot *partner; /* a way, until it is joined */
    ql_stream *stream;            /* likewise */
    ql_bridge *bridge;
} ql_link_slot;

static void report(ql_link_table *table, const ql_control_message *control) {
    ql_event_loop_send(table->loop, table->root, control);
}

/* ---- In other processes ---- */

static uint64_t links_down(const ql_node *node) {
    uint64_t bits = 0;
    for (int link = 0; link < QL_LINKS; link++)
        bits |= (uint64_t)ql_link_is_down(node->links[link]) << link;
    return bits;
}

void ql_link_table_raise_alarm(ql_link_table *table, const ql_control_message *failure, const char *host) {
    if (!table->program->on_failure || atomic_exchange(&table->has_raised_alarm, true))
        return;
    char text[1024];
    if (failure)
        ql_control_explain_failure(failure, host, text, sizeof text);
    else
        snprintf(text, sizeof text, "lost %s", host);
    table->program->on_failure(table->program->arg, failure ? failure->value : EXIT_FAILURE, text);
}

static void on_return(void *owner, const ql_node *node, int exit_status, const char *cause) {
    ql_link_table *table = owner;
    if (exit_status != 0) {
        table->failed = true;
        ql_control_message failure = {.kind = QL_CONTROL_FAILED,
                                      .number = (uint64_t)node->id,
                                      .other = links_down(node),
                                      .value = exit_status,
                                      .text = cause};
        if (!table->root)
            ql_link_table_raise_alarm(table, &failure, NULL);
        report(table, &failure);
    } else if (table->program->notify ? node->id == 0 : atomic_fetch_sub(&table->running, 1) == 1) {
        report(table, &(ql_control_message){.kind = QL_CONTROL_FINISHED});
    }
}

static void on_await(void *owner, int node, int link) {
    ql_link_table *table = owner;
    ql_event_loop_post(table->loop,
                       &(ql_control_message){.kind = QL_CONTROL_AWAITED, .port = ql_port_number(node, link)});
}

static void on_unplug(void *owner, int node) {
    ql_link_table *table = owner;
    for (int link = 0; link < QL_LINKS; link++)
        ql_event_loop_post(table->loop, &(ql_control_message){.kind = QL_CONTROL_UNPLUG,
                                                              .port = ql_port_number(node, link)});
}

static void report_broken(void *arg) {
    ql_link_slot *slot = arg;
    report(slot->table, &(ql_control_message){.kind = QL_CONTROL_BROKEN, .number = slot->wiring});
}

/* ---- Slots ---- */

static ql_link *end_of(const ql_link_slot *slot) {
    return slot->node->links[slot->link];
}

static ql_status find_slot(ql_link_table *table, int port, ql_link_slot **slot) {
    ql_node *node = table->slots && port >= 0 ? ql_local_nodes_find(table->local, port / QL_LINKS) : NULL;
    if (!node)
        return ql_fail(QL_INVALID, "the root spoke of node %d, which is not on this host", port / QL_LINKS);
    *slot = &table->slots[ql_port_number((int)(node - table->local->nodes), port % QL_LINKS)];
    return QL_OK;
}

static void drop_stream(ql_link_slot *slot) {
    ql_bridge_free(slot->bridge);
    ql_stream_free(slot->stream);
    slot->bridge = NULL;
    slot->stream = NULL;
}

static void release(ql_link_slot *slot) {
    drop_stream(slot);
    ql_link_fail(end_of(slot));
    if (slot->partner)
        slot->partner->partner = NULL;
    slot->partner = NULL;
    slot->wiring = 0;
    if (slot->state == UNUSED)
        slot->state = IN_USE;
}

/* The node hears of its new peer only now, and the root only of wirings that its program asked for. */
static ql_status announce(ql_link_slot *slot) {
    bool awaited = slot->state == AWAITING;
    slot->state = IN_USE;
    slot->partner = NULL;
    if (!awaited)
        return QL_OK;
    report(slot->table, &(ql_control_message){.kind = QL_CONTROL_JOINED, .number = slot->wiring});
    return ql_mailbox_post(slot->node->new_peers[slot->link], NULL);
}

static ql_status join_memory(ql_link_slot *slot, ql_link_slot *partner) {
    QL_TRY(ql_link_reset(end_of(slot)));
    QL_TRY(ql_link_reset(end_of(partner)));
    QL_TRY(ql_link_join_memory(end_of(slot), end_of(partner)));
    QL_TRY(announce(slot));
    return announce(partner);
}

static ql_status join_stream(ql_link_slot *slot) {
    if (slot->state == AWAITING)
        QL_TRY(ql_link_reset(end_of(slot)));
    ql_stream *stream = slot->stream;
    slot->stream = NULL;
    ql_processor_enter(slot->node->processor); /* which pays for the link, in a simulation */
    ql_status status = ql_bridge_open(end_of(slot), stream, report_broken, slot, &slot->bridge);
    ql_processor_enter(NULL);
    return status == QL_OK ? announce(slot) : status;
}

static ql_status join_if_ready(ql_link_slot *slot) {
    if (slot->stream && (slot->state == AWAITING || slot->state == UNUSED))
        return join_stream(slot);
    if (slot->partner && slot->state == AWAITING && slot->partner->state == AWAITING)
        return join_memory(slot, slot->partner);
    return QL_OK;
}

/* ---- Orders ---- */

ql_status ql_link_table_obey(ql_link_table *table, const ql_control_message *control) {
    ql_link_slot *slot = NULL;
    QL_TRY(find_slot(table, control->port, &slot));
    if (slot->state == UNPLUGGED && control->kind != QL_CONTROL_RELEASE)
        return QL_OK;
    switch (control->kind) {
    case QL_CONTROL_CLAIM:
        if (control->value)
            slot->state = UNUSED;
        else
            release(slot);
        slot->wiring = control->number;
        break;
    case QL_CONTROL_JOIN_MEMORY:
        QL_TRY(find_slot(table, (int)control->other, &slot->partner));
        slot->partner->partner = slot;
        break;
    case QL_CONTROL_AWAITED:
        slot->state = AWAITING;
        break;
    case QL_CONTROL_UNPLUG:
        drop_stream(slot);
        slot->state = UNPLUGGED;
        break;
    default:
        release(slot);
    }
    return join_if_ready(slot);
}

ql_status ql_link_table_join_stream(ql_link_table *table, const ql_control_message *control, ql_peer *way) {
    ql_link_slot *slot = NULL;
    QL_TRY(find_slot(table, control->port, &slot));
    if (!way) {
        report_broken(slot);
        return QL_OK;
    }
    drop_stream(slot);
    QL_TRY(ql_stream_open(way->connection, control->number, &slot->stream));
    return join_if_ready(slot);
}

void ql_link_table_answer_survey(ql_link_table *table, const ql_control_message *survey) {
    ql_link_traffic traffic;
    bool is_still = table->local && ql_host_is_still(&traffic);
    ql_control_message answer = {.kind = QL_CONTROL_SURVEYED,
                                 .number = survey->number,
                                 .body = &traffic,
                                 .body_size = is_still ? sizeof traffic : 0};
    char *waits = NULL;
    size_t size;
    FILE *list = is_still && survey->value ? open_memstream(&waits, &size) : NULL;
    if (list) {
        answer.other = ql_group_describe_waits(table->local->group, list);
        fclose(list);
    }
    answer.text = waits;
    report(table, &answer);
    free(waits);
}

/* ---- Starting and stopping ---- */

ql_status ql_link_table_start(ql_link_table *table, const ql_topology *topology, int host, const int *ids,
                              int count, bool spread) {
    static const ql_local_nodes_calls calls = {on_return, on_await, on_unplug};
    ql_local_nodes_settings settings = {.topology = topology,
                                        .program = table->program,
                                        .host = host,
                                        .rewirable = spread && table->program->notify,
                                        .calls = &calls,
                                        .owner = table,
                                        .machine = table->machine};
    table->space_route.loop = table->loop;
    table->space =
        table->root ? ql_remote_space_new(ql_space_post, &table->space_route) : ql_shared_space_new();
    if (!(settings.space = table->space))
        return ql_out_of_memory();
    table->running = count;
    QL_TRY(ql_local_nodes_start(&settings, ids, count, &table->local));
    if (!spread)
        return QL_OK;
    if (!(table->slots = calloc((size_t)count * QL_LINKS, sizeof *table->slots)))
        return ql_out_of_memory();
    for (int i = 0; i < count * QL_LINKS; i++)
        table->slots[i] =
            (ql_link_slot){.table = table, .node = &table->local->nodes[i / QL_LINKS], .link = i % QL_LINKS};
    return QL_OK;
}

void ql_link_table_cancel(ql_link_table *table) {
    if (table->local)
        ql_group_cancel(table->local->group);
    if (table->root && table->space)
        ql_remote_space_cut(table->space);
}

void ql_link_table_cut(ql_link_table *table) {
    for (int i = 0; table->slots && i < table->local->count * QL_LINKS; i++)
        drop_stream(&table->slots[i]);
}

void ql_link_table_stop(ql_link_table *table) {
    ql_link_table_cut(table);
    ql_local_nodes_free(table->local);
    ql_shared_space_free(table->space);
    table->space = NULL;
    free(table->slots);
    table->local = NULL;
    table->slots = NULL;
}
