/* Joins ports. A wiring first claims both, which takes their old links down, and then connects them: through
 * memory, the connection to the root, a pair's connection, or a relay.
 *
 * A wiring is forgotten as its ends are released, so reports of what the root did itself find nothing. A
 * pair lasts as long as it has wirings. One that breaks takes them all down, and the next wiring between its
 * hosts dials afresh, and is relayed if that fails. */
#include "root/relay.h"
#include "root/root.h"
#include <quadlink/internal/graph.h>

#include <stdlib.h>

typedef struct ql_pair {
    uint64_t number;
    const ql_host *near, *far; /* `far` dials */
    enum { DIALLING, DIRECT, RELAYED } state;
    int wiring_count;
    LIST_HEAD(, ql_wiring) wirings;
} ql_pair;

typedef struct ql_wiring_end {
    ql_host *host;
    int port;
    struct ql_wiring *wiring;
    LIST_ENTRY(ql_wiring_end) on_host;
} wiring_end;

enum { NEAR, FAR, ENDS };

typedef struct ql_wiring {
    uint64_t number;
    bool of_topology;
    wiring_end ends[ENDS];
    int joined_ends;
    ql_pair *pair; /* NULL within a host, and to the root */
    ql_relay *relay;
    LIST_ENTRY(ql_wiring) on_pair;
} ql_wiring;

/* Gives an order about one end. The root's own link table obeys at once. */
static ql_status order_end(ql_cluster *cluster, const wiring_end *end, ql_control_message order) {
    order.port = end->port;
    if (!end->host->peer)
        return ql_link_table_obey(&cluster->table, &order);
    ql_root_order(cluster, end->host, &order);
    return QL_OK;
}

static void release(ql_cluster *cluster, const wiring_end *end) {
    (void)order_end(cluster, end, (ql_control_message){.kind = QL_CONTROL_RELEASE}); /* it needs no memory */
}

/* ---- Pairs ---- */

static uint64_t key_of_hosts(const ql_host *one, const ql_host *other) {
    uint64_t a = (uint64_t)one->number, b = (uint64_t)other->number;
    return a < b ? a << 32 | b : b << 32 | a;
}

static void free_pair(ql_cluster *cluster, ql_pair *pair) {
    ql_id_map_remove(&cluster->pairs, pair->number);
    ql_id_map_remove(&cluster->pairs_by_hosts, key_of_hosts(pair->near, pair->far));
    free(pair);
}

/* Finds or makes it. NULL if memory is short. */
static ql_pair *pair_for(ql_cluster *cluster, const ql_host *near, const ql_host *far) {
    ql_pair *pair = ql_id_map_get(&cluster->pairs_by_hosts, key_of_hosts(near, far));
    if (pair || !(pair = malloc(sizeof *pair)))
        return pair;
    *pair = (ql_pair){.number = ++cluster->last_pair,
                      .near = near,
                      .far = far,
                      .state = near->addresses[0] ? DIALLING : RELAYED};
    if (!ql_id_map_add(&cluster->pairs, pair->number, pair) ||
        !ql_id_map_add(&cluster->pairs_by_hosts, key_of_hosts(near, far), pair)) {
        free_pair(cluster, pair);
        return NULL;
    }
    if (pair->state == DIALLING)
        ql_root_order(cluster, far,
                      &(ql_control_message){.kind = QL_CONTROL_DIAL,
                                            .number = pair->number,
                                            .other = near->exchange,
                                            .text = near->addresses});
    return pair;
}

static void hang_up(ql_cluster *cluster, const ql_host *host, uint64_t pair) {
    ql_root_order(cluster, host, &(ql_control_message){.kind = QL_CONTROL_HANG_UP, .number = pair});
}

/* ---- The records of wirings ---- */

static uint64_t key_of_port(const wiring_end *end) {
    return (uint64_t)end->port + 1;
}

static bool is_listed_on_host(const wiring_end *end) {
    return end == &end->wiring->ends[NEAR] || end->host != end->wiring->ends[NEAR].host;
}

static void free_wiring(ql_cluster *cluster, ql_wiring *wiring) {
    if (wiring->pair)
        LIST_REMOVE(wiring, on_pair);
    if (wiring->pair && --wiring->pair->wiring_count == 0)
        free_pair(cluster, wiring->pair);
    for (wiring_end *end = wiring->ends; end < wiring->ends + ENDS; end++) {
        if (is_listed_on_host(end))
            LIST_REMOVE(end, on_host);
        if (ql_id_map_get(&cluster->wirings_by_port, key_of_port(end)) == wiring)
            ql_id_map_remove(&cluster->wirings_by_port, key_of_port(end));
    }
    ql_relay_free(wiring->relay);
    ql_id_map_remove(&cluster->wirings, wiring->number);
    free(wiring);
}

/* It has yet to be listed under its ports. */
static ql_status record_wiring(ql_cluster *cluster, ql_wiring plan, ql_wiring **made) {
    ql_wiring *wiring = malloc(sizeof *wiring);
    if (!wiring || !ql_id_map_add(&cluster->wirings, plan.number, wiring)) {
        free(wiring);
        return ql_out_of_memory();
    }
    *(*made = wiring) = plan;
    for (wiring_end *end = wiring->ends; end < wiring->ends + ENDS; end++) {
        end->wiring = wiring;
        if (is_listed_on_host(end))
            LIST_INSERT_HEAD(&end->host->wiring_ends, end, on_host);
    }
    const ql_host *near = plan.ends[NEAR].host, *far = plan.ends[FAR].host;
    if (near == far || !near->peer || !far->peer)
        return QL_OK;
    if (!(wiring->pair = pair_for(cluster, near, far)))
        return ql_out_of_memory();
    LIST_INSERT_HEAD(&wiring->pair->wirings, wiring, on_pair);
    wiring->pair->wiring_count++;
    return QL_OK;
}

/* ---- Ending wirings ---- */

static void drop(ql_cluster *cluster, ql_wiring *wiring) {
    for (const wiring_end *end = wiring->ends; end < wiring->ends + ENDS; end++) {
        release(cluster, end);
        if (wiring->pair && wiring->pair->wiring_count == 1)
            hang_up(cluster, end->host, wiring->pair->number);
    }
    free_wiring(cluster, wiring);
}

static void tell(const ql_cluster *cluster, const ql_wiring *wiring, ql_cluster_event_kind kind) {
    const wiring_end *end = &wiring->ends[FAR];
    ql_root_notify(cluster, &(ql_cluster_event){.kind = kind,
                                                .host = end->host->number,
                                                .node = end->port / QL_LINKS,
                                                .link = end->port % QL_LINKS,
                                                .wiring = wiring->of_topology ? 0 : wiring->number});
}

static void break_wiring(ql_cluster *cluster, ql_wiring *broken) {
    if (ql_host_is_disconnected(broken->ends[NEAR].host) || ql_host_is_disconnected(broken->ends[FAR].host))
        return;
    bool takes_pair = broken->pair && broken->pair->state == DIRECT;
    for (ql_wiring *wiring = takes_pair ? LIST_FIRST(&broken->pair->wirings) : broken, *next; wiring;
         wiring = next) {
        next = takes_pair ? LIST_NEXT(wiring, on_pair) : NULL;
        tell(cluster, wiring, QL_WIRING_DOWN);
        drop(cluster, wiring);
    }
}

void ql_wirings_drop_host(ql_cluster *cluster, const ql_host *member) {
    for (wiring_end *end = LIST_FIRST(&member->wiring_ends), *next; end; end = next) {
        next = LIST_NEXT(end, on_host);
        drop(cluster, end->wiring);
    }
}

/* Ends any wiring that had one of its ports. */
static ql_status take_ports(ql_cluster *cluster, ql_wiring *latest) {
    for (const wiring_end *end = latest->ends; end < latest->ends + ENDS; end++) {
        ql_wiring *rival = ql_id_map_get(&cluster->wirings_by_port, key_of_port(end));
        if (rival)
            drop(cluster, rival);
        if (!ql_id_map_add(&cluster->wirings_by_port, key_of_port(end), latest))
            return ql_out_of_memory();
    }
    return QL_OK;
}

void ql_wirings_clear(ql_cluster *cluster) {
    for (size_t i = 0; i < cluster->wirings.capacity; i++)
        while (cluster->wirings.slots[i].value)
            free_wiring(cluster, cluster->wirings.slots[i].value);
    ql_id_map_clear(&cluster->wirings);
    ql_id_map_clear(&cluster->wirings_by_port);
    ql_id_map_clear(&cluster->pairs);
    ql_id_map_clear(&cluster->pairs_by_hosts);
}

/* ---- Making wirings ---- */

static ql_status order_stream(ql_cluster *cluster, const ql_wiring *wiring, int side) {
    const wiring_end *end = &wiring->ends[side];
    ql_control_message order = {.kind = QL_CONTROL_JOIN_STREAM,
                                .number = wiring->number,
                                .port = end->port,
                                .other =
                                    wiring->pair && wiring->pair->state == DIRECT ? wiring->pair->number : 0};
    return end->host->peer
               ? order_end(cluster, end, order)
               : ql_link_table_join_stream(&cluster->table, &order, wiring->ends[!side].host->peer);
}

static ql_status give_way(ql_cluster *cluster, ql_wiring *wiring) {
    const wiring_end *near = &wiring->ends[NEAR], *far = &wiring->ends[FAR];
    if (near->host == far->host)
        return order_end(cluster, near,
                         (ql_control_message){.kind = QL_CONTROL_JOIN_MEMORY, .other = (uint64_t)far->port});
    if (wiring->pair && wiring->pair->state == DIALLING)
        return QL_OK;
    if (wiring->pair && wiring->pair->state == RELAYED)
        QL_TRY(ql_relay_open(near->host->peer, far->host->peer, wiring->number, &wiring->relay));
    QL_TRY(order_stream(cluster, wiring, NEAR));
    return order_stream(cluster, wiring, FAR);
}

static ql_status make_wiring(ql_cluster *cluster, uint64_t number, int near_port, int far_port,
                             bool of_topology) {
    wiring_end near = {.host = ql_cluster_find_host(cluster, near_port / QL_LINKS), .port = near_port};
    wiring_end far = {.host = ql_cluster_find_host(cluster, far_port / QL_LINKS), .port = far_port};
    if (!near.host || !far.host) {
        /* A lost host's link goes down, like any other, whether or not it was ever up. */
        if (near.host || far.host)
            release(cluster, near.host ? &near : &far);
        return QL_OK;
    }
    ql_wiring *wiring = NULL;
    QL_TRY(record_wiring(
        cluster, (ql_wiring){.number = number, .of_topology = of_topology, .ends = {near, far}}, &wiring));
    QL_TRY(take_ports(cluster, wiring));
    for (const wiring_end *end = wiring->ends; end < wiring->ends + ENDS; end++)
        QL_TRY(order_end(
            cluster, end,
            (ql_control_message){.kind = QL_CONTROL_CLAIM, .number = number, .value = of_topology}));
    return give_way(cluster, wiring);
}

ql_status ql_wirings_start(ql_cluster *cluster) {
    const ql_topology *topology = cluster->topology;
    for (int node = 0; node < topology->node_count; node++)
        for (int link = 0; link < QL_LINKS; link++) {
            ql_port peer = topology->peers[node][link];
            if (!ql_topology_link_begins(topology, node, link) ||
                cluster->hosts[node] == cluster->hosts[peer.node])
                continue;
            int ports[ENDS] = {ql_port_number(node, link), ql_port_number(peer.node, peer.link)};
            bool peer_is_nearer = topology->places[peer.node].depth < topology->places[node].depth;
            QL_TRY(make_wiring(cluster, ++cluster->last_wiring, ports[peer_is_nearer], ports[!peer_is_nearer],
                               true));
        }
    return QL_OK;
}

static ql_status settle_pair(ql_cluster *cluster, const ql_host *sender, const ql_control_message *report) {
    ql_pair *pair = ql_id_map_get(&cluster->pairs, report->number);
    if (!pair || pair->state != DIALLING) {
        hang_up(cluster, sender, report->number);
        return QL_OK;
    }
    pair->state = report->value ? DIRECT : RELAYED;
    ql_wiring *wiring;
    LIST_FOREACH(wiring, &pair->wirings, on_pair)
    QL_TRY(give_way(cluster, wiring));
    return QL_OK;
}

ql_status ql_wirings_hear(ql_cluster *cluster, const ql_host *sender, const ql_control_message *control) {
    if (control->kind == QL_CONTROL_WIRE)
        return make_wiring(cluster, control->number, control->port, (int)control->other, false);
    if (control->kind == QL_CONTROL_DIALLED)
        return settle_pair(cluster, sender, control);
    ql_wiring *wiring = ql_id_map_get(&cluster->wirings, control->number);
    if (wiring && control->kind == QL_CONTROL_BROKEN)
        break_wiring(cluster, wiring);
    else if (wiring && ++wiring->joined_ends == ENDS)
        tell(cluster, wiring, QL_WIRING_UP);
    return QL_OK;
}

ql_status ql_cluster_wire(ql_cluster *cluster, int parent, int parent_link, int child, int child_link,
                          uint64_t *wiring) {
    if (!ql_cluster_is_spread(cluster) || !cluster->program || !cluster->program->notify)
        return ql_fail(QL_MISUSE, "links change only in a program that heals, on several hosts");
    if (parent < 0 || child < 0 || parent >= QL_NODE_ID_LIMIT || child >= QL_NODE_ID_LIMIT ||
        parent_link < 0 || child_link < 0 || parent_link >= QL_LINKS || child_link >= QL_LINKS ||
        (parent == child && parent_link == child_link))
        return ql_fail(QL_MISUSE, "cannot wire %d.%d to %d.%d", parent, parent_link, child, child_link);
    *wiring = ++cluster->last_wiring;
    ql_event_loop_post(&cluster->loop,
                       &(ql_control_message){.kind = QL_CONTROL_WIRE,
                                             .number = *wiring,
                                             .port = ql_port_number(parent, parent_link),
                                             .other = (uint64_t)ql_port_number(child, child_link)});
    return QL_OK;
}
