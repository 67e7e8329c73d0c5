/* A long run may see any number of joiners come and go. The latest to have gone are remembered. Each earlier
 * one is forgotten: its nodes' accounts are added to one that they all share, and its number and theirs are
 * given to later hosts. */
#include "farm/master/master.h"

ql_node_account ql_account_of(const ql_farm *farm, int node, ql_time end) {
    const ql_member *member = &farm->members[node];
    ql_node_account account = {.id = node,
                               .host = member->host,
                               .evaluations = member->evaluations,
                               .compute_ns = member->tally.compute_ns + (node == 0 ? farm->own_work_ns : 0),
                               .communicate_ns = member->tally.communicate_ns,
                               .bytes_sent = member->tally.bytes_sent,
                               .bytes_received = member->tally.bytes_received,
                               .parent = member->parent >= 0 ? member->parent
                                                             : ql_members_find(farm, member->former_parent)};
    if (member->state == QL_MEMBER_LOST) {
        account.fate = member->took_leave ? QL_NODE_LEFT : QL_NODE_LOST;
        account.gone_ns = member->left > farm->members[0].joined ? member->left - farm->members[0].joined : 0;
    }
    /* A node's processes may run side by side on several threads, so its busy time can pass its whole time.
     */
    if (member->state == QL_MEMBER_LOST && member->left < end)
        end = member->left;
    ql_time idle =
        (member->has_begun ? end - member->joined : 0) - account.compute_ns - account.communicate_ns;
    account.idle_ns = idle > 0 ? idle : 0;
    return account;
}

ql_status ql_departures_add(ql_farm *farm, int number) {
    ql_member_host *host = &farm->hosts.items[number];
    if (number < ql_cluster_seat_count(farm->cluster)) {
        ql_list_free(&host->nodes);
        return QL_OK;
    }
    QL_TRY(ql_list_append(&farm->departures, (ql_departure){number, host->nodes}));
    host->nodes = (ql_node_list){0};
    return QL_OK;
}

/* Tens of thousands of nodes add up to 292 years in a few days. */
static void add_time(int64_t *sum, int64_t time) {
    if (__builtin_add_overflow(*sum, time, sum))
        *sum = INT64_MAX;
}

static void merge(ql_node_account *sum, ql_node_account account) {
    sum->evaluations += account.evaluations;
    add_time(&sum->compute_ns, account.compute_ns);
    add_time(&sum->communicate_ns, account.communicate_ns);
    add_time(&sum->idle_ns, account.idle_ns);
    sum->bytes_sent += account.bytes_sent;
    sum->bytes_received += account.bytes_received;
    sum->gone_ns = account.gone_ns > sum->gone_ns ? account.gone_ns : sum->gone_ns;
}

/* The list of unused nodes has room. */
static void forget(ql_farm *farm, ql_departure *departure) {
    for (size_t i = departure->nodes.count; i-- > 0;) {
        int node = departure->nodes.items[i];
        merge(&farm->merged, ql_account_of(farm, node, QL_FOREVER));
        ql_members_forget(farm, node);
    }
    farm->merged.merged_hosts++;
    ql_list_free(&departure->nodes);
    ql_member_host *host = &farm->hosts.items[departure->host];
    *host = (ql_member_host){.is_due = host->is_due, .next_due = host->next_due};
    ql_cluster_forget_host(farm->cluster, departure->host);
}

static bool is_awaited(const ql_farm *farm, int host) {
    for (size_t i = 0; i < farm->absences.count; i++)
        if (farm->absences.items[i].host == host)
            return true;
    return false;
}

/* One that must be kept goes to the back, so that it is not asked about again for a long time. */
ql_status ql_departures_forget(ql_farm *farm) {
    const ql_farm_settings *settings = &farm->settings;
    while (farm->departures.count > QL_REMEMBERED_HOSTS) {
        ql_departure oldest = farm->departures.items[0];
        QL_TRY(ql_list_reserve(&farm->unused_nodes, oldest.nodes.count));
        ql_list_remove(&farm->departures, 0, 1);
        if (is_awaited(farm, oldest.host) ||
            (settings->let_go && !settings->let_go(settings->let_go_context, oldest.host, oldest.nodes.items,
                                                   oldest.nodes.count))) {
            farm->departures.items[farm->departures.count++] = oldest;
            break;
        }
        forget(farm, &oldest);
    }
    return QL_OK;
}

void ql_departures_clear(ql_farm *farm) {
    for (size_t i = 0; i < farm->departures.count; i++)
        ql_list_free(&farm->departures.items[i].nodes);
    ql_list_free(&farm->departures);
}
