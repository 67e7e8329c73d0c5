/* The numbers of joiners, which are used again once the program has forgotten them, and the ids of their
 * nodes, which never are: a message from a node that has gone may still be on its way. */
#include "root/root.h"

int ql_numbering_take(ql_cluster *cluster) {
    pthread_mutex_lock(&cluster->records_lock);
    int number = ql_chosen_host(cluster->first_unused);
    if (number >= 0)
        cluster->first_unused = cluster->records.items[number].next_unused;
    pthread_mutex_unlock(&cluster->records_lock);
    return number >= 0 ? number : cluster->next_host++;
}

void ql_cluster_forget_host(ql_cluster *cluster, int host) {
    if (host < cluster->settings.seat_count)
        return;
    pthread_mutex_lock(&cluster->records_lock);
    ql_host_record *record = &cluster->records.items[host];
    free(record->title);
    free(record->gpus);
    *record = (ql_host_record){.next_unused = cluster->first_unused};
    cluster->first_unused = ql_choose_host(host);
    pthread_mutex_unlock(&cluster->records_lock);
}

ql_status ql_numbering_give_nodes(ql_cluster *cluster, ql_host *joiner) {
    QL_TRY(ql_list_append(&cluster->joiners, joiner));
    joiner->first_node = cluster->next_node;
    cluster->next_node += joiner->node_count;
    return QL_OK;
}

static int compare_with_joiner(const void *node, const void *item) {
    const ql_host *joiner = *(ql_host *const *)item;
    int offset = *(const int *)node - joiner->first_node;
    return offset < 0 ? -1 : offset >= joiner->node_count;
}

static ql_host **find_joiner(const ql_cluster *cluster, int node) {
    if (cluster->joiners.count == 0)
        return NULL;
    return (ql_host **)bsearch(&node, (const void *)cluster->joiners.items, cluster->joiners.count,
                               sizeof(ql_host *), compare_with_joiner);
}

void ql_numbering_take_nodes(ql_cluster *cluster, const ql_host *member) {
    ql_host **found = find_joiner(cluster, member->first_node);
    if (found)
        ql_list_remove(&cluster->joiners, (size_t)(found - cluster->joiners.items), 1);
}

ql_host *ql_cluster_find_host(const ql_cluster *cluster, int node) {
    if (node < ql_topology_node_count(cluster->topology))
        return cluster->seating[cluster->hosts[node]].member;
    ql_host **found = find_joiner(cluster, node);
    return found ? *found : NULL;
}
