/* Which orphan is attached next, and where. The nodes that have a free link are kept in heaps, one for the
 * farm and one for each host. The hosts whose orphans are worth another try wait in a line. */
#include "farm/master/master.h"

/* ---- Vacancies ---- */

int ql_free_link_of(const ql_member *member) {
    for (int link = 0; link < QL_LINKS; link++)
        if (link != member->up_link && member->children[link] < 0)
            return link;
    return -1;
}

/* A node's depth does not change while it is reachable. */
static bool is_shallower(const ql_farm *farm, int node, int other) {
    int difference = farm->members[node].depth - farm->members[other].depth;
    return difference ? difference < 0 : node < other;
}

static void put(ql_farm *farm, ql_node_list *heap, int which, size_t place, int node) {
    heap->items[place] = node;
    farm->members[node].heap_places[which] = (int)place + 1;
}

/* Fills the hole at that place. */
static void settle(ql_farm *farm, ql_node_list *heap, int which, size_t place, int node) {
    for (; place > 0 && is_shallower(farm, node, heap->items[(place - 1) / 2]); place = (place - 1) / 2)
        put(farm, heap, which, place, heap->items[(place - 1) / 2]);
    for (size_t child; (child = 2 * place + 1) < heap->count; place = child) {
        child += child + 1 < heap->count && is_shallower(farm, heap->items[child + 1], heap->items[child]);
        if (!is_shallower(farm, heap->items[child], node))
            break;
        put(farm, heap, which, place, heap->items[child]);
    }
    put(farm, heap, which, place, node);
}

static void set_listed(ql_farm *farm, ql_node_list *heap, int which, int node, bool listed) {
    int place = farm->members[node].heap_places[which];
    if (listed && !place) {
        settle(farm, heap, which, heap->count++, node);
    } else if (!listed && place) {
        farm->members[node].heap_places[which] = 0;
        int last = heap->items[--heap->count];
        if (last != node)
            settle(farm, heap, which, (size_t)place - 1, last);
    }
}

void ql_orphans_review(ql_farm *farm, int node) {
    if (!ql_cluster_is_spread(farm->cluster))
        return;
    const ql_member *member = &farm->members[node];
    ql_member_host *host = &farm->hosts.items[member->host];
    bool has_room = ql_member_is_reachable(member) && ql_free_link_of(member) >= 0;
    set_listed(farm, &farm->vacancies, 0, node, has_room);
    set_listed(farm, &host->vacancies, 1, node, has_room);
    if (host->orphan_count == 0 || host->is_due)
        return;
    host->is_due = true;
    *(farm->due_hosts++ ? &farm->hosts.items[farm->last_due].next_due : &farm->first_due) = member->host;
    farm->last_due = member->host;
}

/* ---- Orphans ---- */

void ql_orphans_add(ql_farm *farm, int node) {
    ql_member_host *host = &farm->hosts.items[farm->members[node].host];
    *(host->orphan_count++ ? &farm->members[host->last_orphan].next_orphan : &host->first_orphan) = node;
    host->last_orphan = node;
    ql_orphans_review(farm, node);
}

/* The shallowest reachable node with a free link, and one on the orphan's own host before any other, since
 * links in memory cost nothing. While another node of that host is being attached, it waits for that one. */
bool ql_orphans_next(ql_farm *farm, int *orphan, int *parent) {
    while (farm->due_hosts > 0 && farm->vacancies.count > 0) {
        ql_member_host *host = &farm->hosts.items[farm->first_due];
        if (host->orphan_count > 0 && (host->vacancies.count > 0 || host->being_wired == 0)) {
            *parent = host->vacancies.count > 0 ? host->vacancies.items[0] : farm->vacancies.items[0];
            *orphan = host->first_orphan;
            host->first_orphan = farm->members[*orphan].next_orphan;
            host->orphan_count--;
            return true;
        }
        host->is_due = false;
        farm->first_due = host->next_due;
        farm->due_hosts--;
    }
    return false;
}
