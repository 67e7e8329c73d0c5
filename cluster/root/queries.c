/* Questions about a cluster and its hosts. They change nothing. */
#include "root/root.h"

#include <stdio.h>

int ql_cluster_seats_taken(const ql_cluster *cluster) {
    return cluster->seats_taken;
}

bool ql_cluster_seat_taken(const ql_cluster *cluster, int seat) {
    return seat >= 0 && seat < cluster->settings.seat_count && cluster->seating[seat].taken;
}

int ql_cluster_default_nodes(const ql_cluster *cluster, int cores_per_node) {
    int64_t total = 0;
    for (int seat = 0; seat < cluster->settings.seat_count; seat++) {
        int asked = cluster->settings.seats[seat].nodes;
        total += asked > 0 ? asked : ql_nodes_for_cores(cluster->cores[seat], cores_per_node);
    }
    return total < QL_NODE_LIMIT ? (int)total : QL_NODE_LIMIT;
}

int ql_cluster_seat_count(const ql_cluster *cluster) {
    return cluster->settings.seat_count;
}

bool ql_cluster_is_simulated(const ql_cluster *cluster) {
    return cluster->settings.machine != NULL;
}

int ql_cluster_first_hosts(const ql_cluster *cluster) {
    return cluster->settings.machine ? ql_topology_node_count(cluster->topology)
                                     : cluster->settings.seat_count;
}

int ql_cluster_host_of(const ql_cluster *cluster, int node) {
    if (!cluster->topology || node < 0 || node >= ql_topology_node_count(cluster->topology))
        return -1;
    return cluster->settings.machine ? node : cluster->hosts[node];
}

ql_host_title ql_cluster_host_title(ql_cluster *cluster, int host) {
    ql_host_title title;
    pthread_mutex_lock(&cluster->records_lock);
    if ((size_t)host < cluster->records.count && cluster->records.items[host].title)
        snprintf(title.text, sizeof title.text, "%s", cluster->records.items[host].title);
    else
        snprintf(title.text, sizeof title.text, "host %d", host);
    pthread_mutex_unlock(&cluster->records_lock);
    return title;
}

ql_needs ql_cluster_host_offer(ql_cluster *cluster, int host) {
    pthread_mutex_lock(&cluster->records_lock);
    ql_needs offer =
        (size_t)host < cluster->records.count ? cluster->records.items[host].offer : (ql_needs){0};
    pthread_mutex_unlock(&cluster->records_lock);
    return offer;
}

uint64_t ql_cluster_host_job(ql_cluster *cluster, int host) {
    pthread_mutex_lock(&cluster->records_lock);
    uint64_t job = (size_t)host < cluster->records.count ? cluster->records.items[host].slurm_job : 0;
    pthread_mutex_unlock(&cluster->records_lock);
    return job;
}

void ql_cluster_put_gpu_names(ql_cluster *cluster, int host, uint64_t gpus, ql_writer *out) {
    pthread_mutex_lock(&cluster->records_lock);
    const char *name = (size_t)host < cluster->records.count ? cluster->records.items[host].gpus : NULL;
    for (const char *comma = ""; name && *name && gpus; gpus >>= 1) {
        size_t length = strcspn(name, ",");
        if (gpus & 1) {
            ql_put_format(out, "%s%.*s", comma, (int)length, name);
            comma = ",";
        }
        name += length + (name[length] == ',');
    }
    pthread_mutex_unlock(&cluster->records_lock);
    ql_put_u8(out, 0);
}

bool ql_cluster_is_spread(const ql_cluster *cluster) {
    return cluster->settings.seat_count > 1 || cluster->settings.open ||
           cluster->settings.inherited_count > 0;
}

ql_time ql_cluster_timeout(const ql_cluster *cluster) {
    return cluster->settings.timeout;
}

ql_time ql_cluster_linger(const ql_cluster *cluster) {
    return cluster->settings.succession.linger;
}

bool ql_host_is_disconnected(const ql_host *member) {
    return member->peer && ql_connection_down_reason(member->peer->connection);
}

bool ql_cluster_is_open(const ql_cluster *cluster) {
    return cluster->settings.open;
}

int ql_cluster_cores_per_node(const ql_cluster *cluster) {
    return cluster->node_needs.cores > 1 ? cluster->node_needs.cores : 1;
}
