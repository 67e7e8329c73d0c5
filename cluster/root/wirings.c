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
    LIST_ENTRY(ql_pair) entry;
} ql_pair;

typedef struct {
    const ql_host *host;
    int port;
} wiring_end;

enum { NEAR, FAR, ENDS };

typedef struct ql_wiring {
    uint64_t number;
    bool of_topology;
    wiring_end ends[ENDS];
    int joined_ends;
    ql_pair *pair; /* NULL within a host, and to the root */
    ql_relay *relay;
    LIST_ENTRY(ql_wiring) entry;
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

/* Finds or makes the pair, and counts one more wiring on it. NULL if memory is short. */
static ql_pair *use_pair(ql_cluster *cluster, const ql_host *near, const ql_host *far) {
    ql_pair *pair;
    LIST_FOREACH(pair, &cluster->pairs, entry)
    if ((pair->near == near && pair->far == far) || (pair->near == far && pair->far == near)) {
        pair->wiring_count++;
        return pair;
    }
    if (!(pair = malloc(sizeof *pair)))
        return NULL;
    *pair = (ql_pair){.number = ++cluster->last_pair,
                      .near = near,
                      .far = far,
                      .state = near->addresses[0] ? DIALLING : RELAYED,
                      .wiring_count = 1};
    LIST_INSERT_HEAD(&cluster->pairs, pair, entry);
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

static void free_wiring(ql_wiring *wiring) {
    if (wiring->pair && --wiring->pair->wiring_count == 0) {
        LIST_REMOVE(wiring->pair, entry);
        free(wiring->pair);
    }
    ql_relay_free(wiring->relay);
    LIST_REMOVE(wiring, entry);
    free(wiring);
}

/* ---- Ending wirings ---- */

static void drop(ql_cluster *cluster, ql_wiring *wiring) {
    for (const wiring_end *end = wiring->ends; end < wiring->ends + ENDS; end++) {
        release(cluster, end);
        if (wiring->pair && wiring->pair->wiring_count == 1)
            hang_up(cluster, end->host, wiring->pair->number);
    }
    free_wiring(wiring);
}

static void tell(const ql_cluster *cluster, const ql_wiring *wiring, ql_cluster_event_kind kind) {
    const wiring_end *end = &wiring->ends[FAR];
    ql_root_notify(cluster, &(ql_cluster_event){.kind = kind,
                                                .host = end->host->number,
                                                .node = end->port / QL_LINKS,
                                                .link = end->port % QL_LINKS,
                                                .wiring = wiring->of_topology ? 0 : wiring->number});
}

static void break_wiring(ql_cluster *cluster, const ql_wiring *broken) {
    if (ql_host_is_disconnected(broken->ends[NEAR].host) || ql_host_is_disconnected(broken->ends[FAR].host))
        return;
    uint64_t number = broken->number;
    uint64_t pair = broken->pair && broken->pair->state == DIRECT ? broken->pair->number : 0;
    for (ql_wiring *wiring = LIST_FIRST(&cluster->wirings), *next; wiring; wiring = next) {
        next = LIST_NEXT(wiring, entry);
        if (wiring->number == number || (wiring->pair && wiring->pair->number == pair)) {
            tell(cluster, wiring, QL_WIRING_DOWN);
            drop(cluster, wiring);
        }
    }
}

void ql_wirings_drop_host(ql_cluster *cluster, const ql_host *member) {
    for (ql_wiring *wiring = LIST_FIRST(&cluster->wirings), *next; wiring; wiring = next) {
        next = LIST_NEXT(wiring, entry);
        if (wiring->ends[NEAR].host == member || wiring->ends[FAR].host == member)
            drop(cluster, wiring);
    }
}

static bool has_port(const ql_wiring *wiring, int port) {
    return wiring->ends[NEAR].port == port || wiring->ends[FAR].port == port;
}

static void drop_rivals(ql_cluster *cluster, const ql_wiring *latest) {
    for (ql_wiring *wiring = LIST_FIRST(&cluster->wirings), *next; wiring; wiring = next) {
        next = LIST_NEXT(wiring, entry);
        if (wiring != latest &&
            (has_port(wiring, latest->ends[NEAR].port) || has_port(wiring, latest->ends[FAR].port)))
            drop(cluster, wiring);
    }
}

void ql_wirings_clear(ql_cluster *cluster) {
    for (ql_wiring *wiring = LIST_FIRST(&cluster->wirings), *next; wiring; wiring = next) {
        next = LIST_NEXT(wiring, entry);
        free_wiring(wiring);
    }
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
    const ql_host *near = ql_cluster_find_host(cluster, near_port / QL_LINKS);
    const ql_host *far = ql_cluster_find_host(cluster, far_port / QL_LINKS);
    if (!near || !far) {
        /* A lost host's link goes down, like any other, whether or not it was ever up. */
        if (near || far)
            release(cluster, near ? &(wiring_end){near, near_port} : &(wiring_end){far, far_port});
        return QL_OK;
    }
    ql_wiring *wiring = malloc(sizeof *wiring);
    if (!wiring)
        return ql_out_of_memory();
    *wiring = (ql_wiring){
        .number = number, .of_topology = of_topology, .ends = {{near, near_port}, {far, far_port}}};
    LIST_INSERT_HEAD(&cluster->wirings, wiring, entry);
    if (near != far && near->peer && far->peer && !(wiring->pair = use_pair(cluster, near, far)))
        return ql_out_of_memory();
    if (!of_topology)
        drop_rivals(cluster, wiring);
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
    ql_pair *pair;
    LIST_FOREACH(pair, &cluster->pairs, entry)
    if (pair->number == report->number && pair->state == DIALLING)
        break;
    if (!pair) {
        hang_up(cluster, sender, report->number);
        return QL_OK;
    }
    pair->state = report->value ? DIRECT : RELAYED;
    ql_wiring *wiring;
    LIST_FOREACH(wiring, &cluster->wirings, entry)
    if (wiring->pair == pair)
        QL_TRY(give_way(cluster, wiring));
    return QL_OK;
}

static ql_wiring *find_wiring(const ql_cluster *cluster, uint64_t number) {
    ql_wiring *wiring;
    LIST_FOREACH(wiring, &cluster->wirings, entry)
    if (wiring->number == number)
        break;
    return wiring;
}

ql_status ql_wirings_hear(ql_cluster *cluster, const ql_host *sender, const ql_control_message *control) {
    if (control->kind == QL_CONTROL_WIRE)
        return make_wiring(cluster, control->number, control->port, (int)control->other, false);
    if (control->kind == QL_CONTROL_DIALLED)
        return settle_pair(cluster, sender, control);
    ql_wiring *wiring = find_wiring(cluster, control->number);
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
