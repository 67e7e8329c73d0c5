#include "farm/node/station.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/node.h>
#include <quadlink/internal/pace.h>
#include <stdio.h>
#include <stdlib.h>

/* Blobs are stored by the first node of their host that the message reaches, and not by the node that it is
 * for. Otherwise a later batch for a nearer node of that host could arrive before the blobs that it needs. */
static ql_status unload_cargo(ql_station *station, ql_message *message, ql_envelope *envelope) {
    ql_time start = ql_work_clock();
    ql_reader cargo = ql_reader_of((const char *)envelope + envelope->cargo_offset,
                                   ql_message_size(message) - envelope->cargo_offset);
    envelope->cargo_offset = 0;
    ql_status status = ql_site_unload(station->site, &cargo);
    station->communicate_ns += ql_work_clock() - start;
    return status;
}

/* A route that was written before healing may end at the wrong node or turn back up. Such a message is
 * dropped: the master greets its node again, and learns of the loss. */
static ql_status route_down(ql_station *station, ql_message *message, ql_envelope *envelope, int link) {
    ql_status status = QL_OK;
    if (envelope->cargo_offset && envelope->host == (uint32_t)station->host)
        status = unload_cargo(station, message, envelope);
    if (status == QL_OK && envelope->hops_left == 0 && envelope->node == (uint32_t)station->id)
        return ql_uplink_receive(station, message, link);
    if (status == QL_OK && envelope->hops_left > 0) {
        int onward = ((const uint8_t *)(envelope + 1))[--envelope->hops_left] % QL_LINKS;
        if (onward != link && (status = ql_mailbox_post(station->gates[onward].queue, message)) == QL_OK)
            return QL_OK;
    }
    ql_message_free(message);
    return status;
}

void ql_station_route(ql_station *station, ql_message *message, int link) {
    ql_reader body;
    ql_envelope *envelope = ql_unseal(message, &body);
    ql_status status = QL_OK;
    if (!envelope || envelope->kind >= QL_FARM_FAILURE) {
        ql_message_free(message);
        status = ql_fail(QL_INVALID, "a malformed message arrived on link %d", link);
    } else if (ql_travels_up(envelope->kind)) {
        if (envelope->kind == QL_FARM_WELCOME)
            ql_uplink_discount_set_up(station);
        ql_uplink_forward(station, message);
    } else {
        if (envelope->kind == QL_FARM_BATCH && !station->at_work)
            station->at_work = true;
        status = route_down(station, message, envelope, link);
    }
    if (status != QL_OK)
        ql_uplink_fail(station, status);
}

static void read_link(ql_gate *gate) {
    ql_station *station = gate->station;
    ql_channel *input = ql_link_input(ql_node_link(station->node, gate->link), QL_PAIR_FARM);
    ql_message *message;
    ql_status status;
    while ((status = ql_receive_message(input, &message, QL_FOREVER)) == QL_OK) {
        atomic_fetch_add_explicit(&station->bytes_received, ql_message_size(message), memory_order_relaxed);
        ql_station_route(station, message, gate->link);
    }
    if (status == QL_NO_MEMORY)
        ql_uplink_fail(station, status);
}

static void write_link(void *arg) {
    ql_gate *gate = arg;
    ql_station *station = gate->station;
    ql_channel *output = ql_link_output(ql_node_link(station->node, gate->link), QL_PAIR_FARM);
    void *message;
    while (ql_mailbox_take(gate->queue, &message, QL_FOREVER) == QL_OK) {
        atomic_fetch_add_explicit(&station->bytes_sent, ql_message_size(message), memory_order_relaxed);
        ql_status status = ql_send_message(output, message, QL_FOREVER);
        if (status != QL_OK)
            ql_message_free(message);
        if (status == QL_NO_MEMORY)
            ql_uplink_fail(station, status);
    }
}

static ql_status spawn(ql_group *group, const char *role, ql_gate *gate, void (*body)(void *)) {
    char name[48];
    snprintf(name, sizeof name, "node %d %s %d", gate->station->id, role, gate->link);
    return ql_spawn(group, name, body, gate);
}

/* Serves one peer, until the link is down. */
static ql_status serve_peer(ql_gate *gate) {
    ql_group *sender = ql_group_new();
    ql_status status = sender ? spawn(sender, "sender", gate, write_link) : ql_out_of_memory();
    if (status == QL_OK)
        read_link(gate);
    ql_group_free(sender);
    ql_empty_message_queue(gate->queue);
    return status;
}

static void keep_gate(void *arg) {
    ql_gate *gate = arg;
    ql_node *node = gate->station->node;
    ql_status status = ql_link_peer(node, gate->link) >= 0 ? serve_peer(gate) : QL_OK;
    while (status == QL_OK && ql_node_may_be_rewired(node) &&
           (status = ql_node_await_peer(node, gate->link)) == QL_OK)
        status = serve_peer(gate);
    if (status != QL_OK && !ql_cancelled())
        ql_uplink_fail(gate->station, status);
}

static ql_status start_processes(ql_station *station) {
    station->work = ql_mailbox_new();
    station->failures = ql_mailbox_new();
    station->credits = ql_mailbox_new();
    station->processes = ql_group_new();
    if (!station->work || !station->failures || !station->credits || !station->processes)
        return ql_out_of_memory();
    if (ql_site_holdings(station->site)) {
        station->holder = (ql_holder_node){station->site, station->credits, .life = station->failures};
        ql_holdings_enrol(ql_site_holdings(station->site), &station->holder);
    }
    for (int link = 0; link < QL_LINKS; link++) {
        station->gates[link] = (ql_gate){station, link, ql_mailbox_new()};
        if (!station->gates[link].queue)
            return ql_out_of_memory();
    }
    for (int link = 0; link < QL_LINKS; link++)
        if (ql_link_peer(station->node, link) >= 0 || ql_node_may_be_rewired(station->node))
            QL_TRY(spawn(station->processes, "reader", &station->gates[link], keep_gate));
    char name[32];
    snprintf(name, sizeof name, "node %d worker", station->id);
    return ql_spawn(station->processes, name, ql_worker_main, station);
}

ql_status ql_station_start(ql_node *node, ql_site *site, ql_mailbox *inbox, ql_station **station) {
    *station = malloc(sizeof **station);
    if (!*station)
        return ql_out_of_memory();
    **station = (ql_station){.node = node,
                             .id = ql_node_id(node),
                             .host = ql_node_host(node),
                             .site = site,
                             .inbox = inbox,
                             .parent_link = -1,
                             .cancellation.lock = PTHREAD_MUTEX_INITIALIZER,
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    ql_status status = start_processes(*station);
    if (status != QL_OK) {
        ql_station_stop(*station);
        *station = NULL;
    }
    return status;
}

ql_status ql_station_await_failure(ql_station *station) {
    void *text = NULL;
    if (ql_mailbox_take(station->failures, &text, QL_FOREVER) == QL_CANCELLED ||
        (!text && station->holder.is_dismissed))
        return QL_CANCELLED;
    ql_error_format("%s", text ? (char *)text : "out of memory");
    free(text);
    return QL_FAILED;
}

void ql_station_stop(ql_station *station) {
    if (!station)
        return;
    ql_node_unplug(station->node);
    ql_group_free(station->processes);
    if (station->holder.stay)
        ql_holdings_withdraw(ql_site_holdings(station->site), &station->holder);
    for (int link = 0; link < QL_LINKS; link++)
        ql_free_message_queue(station->gates[link].queue);
    ql_free_message_queue(station->work);
    ql_message_free(station->diverted);
    ql_worker_free_stand_in(station);
    void *text;
    while (station->failures && ql_mailbox_try_take(station->failures, &text))
        free(text);
    ql_mailbox_free(station->failures);
    ql_mailbox_free(station->credits);
    ql_message_free(station->reply);
    ql_uplink_forget_reports(station);
    ql_cancellation_clear(&station->cancellation);
    pthread_mutex_destroy(&station->lock);
    free(station);
}
