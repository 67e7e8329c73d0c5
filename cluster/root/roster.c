/* The hosts that a later root must summon, and the summoning of those that an earlier root had. A host that
 * lingers dials only the address that it knows, and a root on another machine or port must tell it the new
 * one.
 */
#include "root/root.h"

enum { SUMMONERS = 256, MOST_SUMMONSES = 10 };

typedef struct ql_summons {
    ql_known_host host;
    atomic_bool has_come, is_awaited;
} summons;

/* ---- Summoning ---- */

static void stop_awaiting(ql_roster *roster, summons *call) {
    if (atomic_exchange(&call->is_awaited, false))
        roster->awaited--;
}

/* Each summoner has every so many hosts. One that does not answer may be cut off for a while, so it is tried
 * again at growing intervals. */
static void summon(void *arg) {
    ql_cluster *cluster = arg;
    ql_roster *roster = &cluster->roster;
    size_t first = roster->next_summons++;
    ql_time pause = cluster->loop.timeout < QL_SECOND ? cluster->loop.timeout : QL_SECOND;
    for (int round = 0; round < MOST_SUMMONSES; round++, pause *= 2) {
        bool any = false;
        for (size_t i = first; i < cluster->settings.inherited_count; i += SUMMONERS) {
            summons *call = &roster->summonses[i];
            any |= !call->has_come;
            if (!call->has_come && ql_event_loop_summon(&cluster->loop, call->host) != QL_OK)
                stop_awaiting(roster, call);
        }
        if (!any || ql_sleep(pause) != QL_OK)
            return;
    }
}

ql_status ql_roster_open(ql_cluster *cluster) {
    ql_roster *roster = &cluster->roster;
    size_t count = cluster->settings.inherited_count;
    roster->has_changed = true;
    if (count > 0 && !(roster->summonses = calloc(count, sizeof *roster->summonses)))
        return ql_out_of_memory();
    for (size_t i = 0; i < count; i++) {
        summons *call = &roster->summonses[i];
        call->host = cluster->settings.inherited[i];
        call->has_come = !call->host.identity || ql_id_map_get(&roster->inherited, call->host.identity);
        if (!call->has_come && !ql_id_map_add(&roster->inherited, call->host.identity, call))
            return ql_out_of_memory();
        call->is_awaited = !call->has_come;
        roster->awaited += call->is_awaited;
    }
    for (size_t i = 0; i < count && i < SUMMONERS; i++)
        QL_TRY(ql_spawn(cluster->loop.helpers, "cluster summoner", summon, cluster));
    return QL_OK;
}

/* ---- The list ---- */

ql_status ql_roster_add(ql_roster *roster, const ql_host *member) {
    summons *call = member->exchange ? ql_id_map_get(&roster->inherited, member->exchange) : NULL;
    if (call) {
        call->has_come = true;
        stop_awaiting(roster, call);
    }
    if (!member->exchange || !member->addresses[0])
        return QL_OK;
    char *addresses = strdup(member->addresses);
    pthread_mutex_lock(&roster->lock);
    free(ql_id_map_remove(&roster->addresses, member->exchange));
    bool added = addresses && ql_id_map_add(&roster->addresses, member->exchange, addresses);
    roster->has_changed = true;
    pthread_mutex_unlock(&roster->lock);
    if (added)
        return QL_OK;
    free(addresses);
    return ql_out_of_memory();
}

void ql_roster_remove(ql_roster *roster, const ql_host *member, bool fell_silent) {
    pthread_mutex_lock(&roster->lock);
    if (member->exchange && (!fell_silent || roster->addresses.count > QL_HOST_LIMIT)) {
        free(ql_id_map_remove(&roster->addresses, member->exchange));
        roster->has_changed = true;
    }
    pthread_mutex_unlock(&roster->lock);
}

bool ql_cluster_roster_has_changed(ql_cluster *cluster) {
    pthread_mutex_lock(&cluster->roster.lock);
    bool has_changed = cluster->roster.has_changed;
    pthread_mutex_unlock(&cluster->roster.lock);
    return has_changed;
}

void ql_cluster_visit_roster(ql_cluster *cluster, void (*visit)(ql_known_host host, void *arg), void *arg) {
    ql_roster *roster = &cluster->roster;
    pthread_mutex_lock(&roster->lock);
    roster->has_changed = false;
    for (size_t i = 0; ql_cluster_linger(cluster) > 0 && i < roster->addresses.capacity; i++)
        if (roster->addresses.slots[i].id)
            visit((ql_known_host){roster->addresses.slots[i].id, roster->addresses.slots[i].value}, arg);
    pthread_mutex_unlock(&roster->lock);
}

void ql_roster_clear(ql_roster *roster) {
    for (size_t i = 0; i < roster->addresses.capacity; i++)
        free(roster->addresses.slots[i].value);
    ql_id_map_clear(&roster->addresses);
    ql_id_map_clear(&roster->inherited);
    free(roster->summonses);
    pthread_mutex_destroy(&roster->lock);
}
