/* Whether each host can open the descriptors that its part in the run takes. Hosts give their counts when
 * they greet, so the root can refuse a run, or a joiner, before any node starts. */
#include "root/root.h"

#include <quadlink/internal/graph.h>
#include <stdlib.h>

/* Three sockets of ZeroMQ and the connection, at the end that dials. */
enum { FOR_EACH_NEIGHBOUR = 4 };

static ql_status check_host(const ql_cluster *cluster, ql_host *member, int nodes, int neighbours) {
    member->descriptors_wanted =
        (size_t)nodes * (size_t)cluster->descriptors_per_node + (size_t)neighbours * FOR_EACH_NEIGHBOUR;
    return ql_descriptors_check(member->descriptors, member->descriptors_wanted,
                                member->peer || ql_cluster_is_spread(cluster) ? member->title : "this run",
                                nodes, "node");
}

/* Every host has a connection to the root already, and links to the same host share one. */
static ql_status check_seat(const ql_cluster *cluster, const ql_topology *topology, const int *hosts,
                            ql_host *member) {
    int nodes = 0, links = 0, others = cluster->settings.seat_count - 2;
    for (int node = 0; node < topology->node_count; node++) {
        if (hosts[node] != member->number)
            continue;
        nodes++;
        for (int link = 0; link < QL_LINKS; link++) {
            int peer = topology->peers[node][link].node;
            links += peer >= 0 && hosts[peer] != 0 && hosts[peer] != member->number;
        }
    }
    return check_host(cluster, member, nodes, !member->peer ? 0 : links < others ? links : others);
}

static ql_status check_seats(const ql_cluster *cluster, const ql_topology *topology, int *hosts) {
    const ql_cluster_settings *settings = &cluster->settings;
    QL_TRY(ql_place_nodes(topology, settings->seats, cluster->cores, settings->seat_count, hosts));
    for (int seat = 0; seat < settings->seat_count; seat++)
        if (cluster->seating[seat].member)
            QL_TRY(check_seat(cluster, topology, hosts, cluster->seating[seat].member));
    return QL_OK;
}

ql_status ql_cluster_reserve_descriptors(ql_cluster *cluster, const ql_topology *topology, int per_node) {
    ql_host *root = cluster->seating[0].member;
    root->descriptors = ql_descriptors_count();
    cluster->descriptors_per_node = per_node;
    int *hosts = calloc((size_t)topology->node_count, sizeof *hosts);
    ql_status status = hosts ? check_seats(cluster, topology, hosts) : ql_out_of_memory();
    free(hosts);
    if (status == QL_OK)
        ql_descriptors_allow(root->descriptors_wanted + (cluster->settings.open ? QL_HOST_LIMIT : 0));
    return status;
}

ql_status ql_joiner_check_descriptors(const ql_cluster *cluster, ql_host *joiner) {
    const ql_host *root = cluster->seating[0].member;
    QL_TRY(ql_descriptors_check(root->descriptors, root->descriptors_wanted + cluster->joiners.count + 1,
                                "the root", cluster->member_count, "host"));
    return check_host(cluster, joiner, joiner->node_count, QL_LINKS);
}
