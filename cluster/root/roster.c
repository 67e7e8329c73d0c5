/* The hosts that a later root must summon, and the summoning of those that an earlier root had. A host that
 * lingers dials only the address that it knows, and a root on another machine or port must tell it the new
 * one. */
#include "root/root.h"

#include <time.h>

enum { SUMMONERS = 256 };
#define LONGEST_PAUSE (120 * QL_SECOND)

typedef struct {
    int64_t gone_by; /* as in ql_known_host */
    char addresses[];
} entry;

typedef struct ql_summons {
    ql_known_host host;
    atomic_bool has_come, is_awaited;
} summons;

/* ---- The list ---- */

static int64_t end_of_lingering(const ql_cluster *cluster) {
    return time(NULL) + ql_cluster_linger(cluster) / QL_SECOND + 1;
}

static ql_status enter(ql_roster *roster, ql_known_host host) {
    size_t size = strlen(host.addresses) + 1;
    entry *made = malloc(sizeof *made + size);
    if (!made)
        return ql_out_of_memory();
    made->gone_by = host.gone_by;
    memcpy(made->addresses, host.addresses, size);
    pthread_mutex_lock(&roster->lock);
    free(ql_id_map_remove(&roster->entries, host.identity));
    bool added = ql_id_map_add(&roster->entries, host.identity, made);
    roster->has_changed = true;
    pthread_mutex_unlock(&roster->lock);
    if (added)
        return QL_OK;
    free(made);
    return ql_out_of_memory();
}

static void stop_awaiting(ql_roster *roster, summons *call) {
    if (atomic_exchange(&call->is_awaited, false))
        roster->awaited--;
}

ql_status ql_roster_add(ql_roster *roster, const ql_host *member) {
    summons *call = member->exchange ? ql_id_map_get(&roster->inherited, member->exchange) : NULL;
    if (call) {
        call->has_come = true;
        stop_awaiting(roster, call);
    }
    return member->exchange && member->addresses[0]
               ? enter(roster, (ql_known_host){member->exchange, .addresses = member->addresses})
               : QL_OK;
}

void ql_roster_remove(ql_cluster *cluster, const ql_host *member, bool fell_silent) {
    ql_roster *roster = &cluster->roster;
    pthread_mutex_lock(&roster->lock);
    entry *found = member->exchange ? ql_id_map_get(&roster->entries, member->exchange) : NULL;
    if (found && fell_silent && roster->entries.count <= QL_HOST_LIMIT)
        found->gone_by = end_of_lingering(cluster);
    else if (found)
        free(ql_id_map_remove(&roster->entries, member->exchange));
    roster->has_changed |= found != NULL;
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
    int64_t now = time(NULL);
    pthread_mutex_lock(&roster->lock);
    roster->has_changed = false;
    for (size_t i = 0; ql_cluster_linger(cluster) > 0 && i < roster->entries.capacity; i++) {
        const entry *each = roster->entries.slots[i].value;
        if (each && (!each->gone_by || each->gone_by > now))
            visit((ql_known_host){roster->entries.slots[i].id, each->addresses, each->gone_by}, arg);
    }
    pthread_mutex_unlock(&roster->lock);
}

void ql_cluster_note_straggler(ql_cluster *cluster) {
    pthread_mutex_lock(&cluster->roster.lock);
    cluster->roster.has_straggler = true;
    pthread_mutex_unlock(&cluster->roster.lock);
}

bool ql_cluster_has_stragglers(ql_cluster *cluster) {
    ql_roster *roster = &cluster->roster;
    int64_t now = time(NULL);
    pthread_mutex_lock(&roster->lock);
    bool found = roster->has_straggler;
    for (size_t i = 0; !found && i < roster->entries.capacity; i++)
        found = roster->entries.slots[i].value && ((entry *)roster->entries.slots[i].value)->gone_by > now;
    pthread_mutex_unlock(&roster->lock);
    return found && ql_cluster_linger(cluster) > 0;
}

void ql_roster_clear(ql_roster *roster) {
    for (size_t i = 0; i < roster->entries.capacity; i++)
        free(roster->entries.slots[i].value);
    ql_id_map_clear(&roster->entries);
    ql_id_map_clear(&roster->inherited);
    free(roster->summonses);
    pthread_mutex_destroy(&roster->lock);
}

/* ---- Summoning ---- */

/* Each summoner has every so many hosts. One that does not answer may be cut off, so it is tried again at
 * growing intervals for as long as it may linger. */
static void summon(void *arg) {
    ql_cluster *cluster = arg;
    ql_roster *roster = &cluster->roster;
    size_t first = roster->next_summons++;
    ql_time pause = cluster->loop.timeout < QL_SECOND ? cluster->loop.timeout : QL_SECOND;
    for (ql_time end = ql_after(ql_cluster_linger(cluster));; pause *= pause < LONGEST_PAUSE / 2 ? 2 : 1) {
        bool any = false;
        for (size_t i = first; i < cluster->settings.inherited_count; i += SUMMONERS) {
            summons *call = &roster->summonses[i];
            any |= !call->has_come;
            if (!call->has_come && ql_event_loop_summon(&cluster->loop, call->host) != QL_OK)
                stop_awaiting(roster, call);
        }
        if (!any || ql_now() >= end || ql_sleep(pause) != QL_OK)
            return;
    }
}

static ql_status inherit(ql_cluster *cluster, summons *call) {
    ql_roster *roster = &cluster->roster;
    ql_known_host *host = &call->host;
    host->gone_by = host->gone_by ? host->gone_by : end_of_lingering(cluster);
    call->has_come =
        !host->identity || host->gone_by <= time(NULL) || ql_id_map_get(&roster->inherited, host->identity);
    if (call->has_come)
        return QL_OK;
    call->is_awaited = true;
    roster->awaited++;
    return ql_id_map_add(&roster->inherited, host->identity, call) ? enter(roster, *host)
                                                                   : ql_out_of_memory();
}

ql_status ql_roster_open(ql_cluster *cluster) {
    ql_roster *roster = &cluster->roster;
    size_t count = cluster->settings.inherited_count;
    roster->has_changed = true;
    if (count > 0 && !(roster->summonses = calloc(count, sizeof *roster->summonses)))
        return ql_out_of_memory();
    for (size_t i = 0; i < count; i++) {
        roster->summonses[i].host = cluster->settings.inherited[i];
        QL_TRY(inherit(cluster, &roster->summonses[i]));
    }
    for (size_t i = 0; i < count && i < SUMMONERS; i++)
        QL_TRY(ql_spawn(cluster->loop.helpers, "cluster summoner", summon, cluster));
    return QL_OK;
}
