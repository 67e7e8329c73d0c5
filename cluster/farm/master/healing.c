/* Mends the spanning tree when hosts come and go.
 *
 * A node whose link to its parent has failed is an orphan. It keeps its own subtree, and goes on with the
 * tasks that it has. The master attaches it to a free link of a node that it can still reach, and then greets
 * the whole subtree again; the welcomes tell it which batches and reports were lost on the way. Only the
 * tasks of a lost host are run a second time. */
#include "farm/master/master.h"

#include <quadlink/internal/error.h>

/* ---- Taking the tree apart ---- */

static void lose_touch(ql_farm *farm, int node) {
    ql_member *member = &farm->members[node];
    if (member->state == QL_MEMBER_READY)
        farm->ready_count--;
    /* Its greeting may have carried the set-up for the whole host, and may have been lost. */
    if (member->state == QL_MEMBER_GREETED && !member->has_begun)
        ql_ledger_doubt(&farm->ledger, farm->settings.setup, member->host);
    ql_end_greeting(farm, member);
    farm->portioned -= member->portion;
    member->portion = 0;
    member->state = QL_MEMBER_OUT_OF_TOUCH;
    ql_members_recount(farm, member);
    ql_orphans_review(farm, node);
}

static void cut_from_parent(ql_farm *farm, int node) {
    ql_member *member = &farm->members[node];
    if (member->parent < 0)
        return;
    if (ql_member_is_reachable(member))
        for (int at = node; at >= 0; at = ql_members_next(farm, node, at))
            lose_touch(farm, at);
    farm->members[member->parent].children[member->parent_link] = -1;
    ql_orphans_review(farm, member->parent);
    farm->hosts.items[member->host].being_wired -= !member->wired;
    member->former_parent = farm->members[member->parent].id;
    member->parent = -1;
    member->wired = false;
    ql_orphans_add(farm, node);
}

static ql_status lose_node(ql_farm *farm, int node, bool took_leave) {
    ql_member *member = &farm->members[node];
    cut_from_parent(farm, node);
    for (int link = 0; link < QL_LINKS; link++)
        if (member->children[link] >= 0)
            cut_from_parent(farm, member->children[link]);
    member->state = QL_MEMBER_LOST;
    farm->begun_count -= member->has_begun;
    member->took_leave = took_leave;
    member->left = ql_now();
    farm->live_count--;
    /* A plain task has no record of its start, but the first on a node is the one that was running. */
    const ql_task_list *first = &member->batches[0].tasks;
    ql_task_slot *running = member->batch_count && first->count ? &farm->backlog.slots[first->first] : NULL;
    if (running && !running->tracked)
        running->attempt++;
    while (member->batch_count > 0)
        QL_TRY(ql_tasks_requeue(farm, &member->batches[--member->batch_count].tasks, !took_leave));
    ql_members_recount(farm, member);
    return QL_OK;
}

static ql_status lose_host(ql_farm *farm, int number, bool took_leave) {
    if ((size_t)number >= farm->hosts.count)
        return QL_OK; /* it had no nodes */
    ql_member_host *host = &farm->hosts.items[number];
    for (size_t i = 0; i < host->nodes.count; i++)
        QL_TRY(lose_node(farm, host->nodes.items[i], took_leave));
    host->orphan_count = 0;
    ql_list_free(&host->vacancies);
    QL_TRY(ql_departures_add(farm, number));
    QL_TRY(ql_tasks_unbind(farm, number));
    /* In a batch of quick tasks nobody can tell which was running, so they go one by one for a while. */
    farm->watched_timed = 0;
    ql_backlog_return_queue(&farm->backlog, number);
    QL_TRY(ql_ledger_forget_host(&farm->ledger, number));
    return ql_task_scheduler_set_host(&farm->scheduler, number, (ql_needs){0}, 0);
}

/* The node that this wiring joins to its parent, or -1 if the tree does not use it, or no longer does. */
static int child_of_wiring(const ql_farm *farm, const ql_cluster_event *event) {
    int node = ql_members_find(farm, event->node);
    /* For a link of the topology, the event may name either end. */
    if (node >= 0 && event->wiring == 0 && farm->members[node].up_link != event->link)
        node = farm->members[node].children[event->link];
    return node >= 0 && farm->members[node].parent >= 0 && farm->members[node].wiring == event->wiring ? node
                                                                                                       : -1;
}

/* ---- Putting it together ---- */

static ql_status attach(ql_farm *farm, int node, int parent) {
    ql_member *member = &farm->members[node];
    member->parent = parent;
    member->parent_link = ql_free_link_of(&farm->members[parent]);
    farm->members[parent].children[member->parent_link] = node;
    farm->hosts.items[member->host].being_wired++;
    ql_orphans_review(farm, parent);
    return ql_cluster_wire(farm->cluster, farm->members[parent].id, member->parent_link, member->id,
                           member->up_link, &member->wiring);
}

static ql_status take_in(ql_farm *farm, const ql_cluster_event *event) {
    int node = -1;
    switch (event->kind) {
    case QL_HOST_JOINED:
        if (event->node != farm->next_id)
            return ql_fail(QL_MISUSE, "a host joined with node %d, out of turn", event->node);
        QL_TRY(ql_members_add(farm, event->host, event->node_count));
        ql_absence_note_return(farm, event);
        break;
    case QL_HOST_HOLDS:
        return ql_offers_add(farm, event->host, event->held);
    case QL_HOST_LOST:
    case QL_HOST_LEFT:
        farm->hosts_lost += event->kind == QL_HOST_LOST;
        QL_TRY(ql_absence_begin(farm, event));
        return lose_host(farm, event->host, event->kind == QL_HOST_LEFT);
    case QL_WIRING_DOWN:
        if ((node = child_of_wiring(farm, event)) >= 0)
            cut_from_parent(farm, node);
        break;
    case QL_WIRING_UP:
        if ((node = child_of_wiring(farm, event)) < 0 || farm->members[node].wired)
            break;
        farm->members[node].wired = true;
        farm->hosts.items[farm->members[node].host].being_wired--;
        ql_orphans_review(farm, node);
        return ql_greet_subtree(farm, node);
    }
    return QL_OK;
}

ql_status ql_extend_tree(ql_farm *farm) {
    if (farm->settled)
        return QL_OK;
    QL_TRY(ql_greet_held_back(farm));
    for (int orphan, parent; ql_orphans_next(farm, &orphan, &parent);)
        QL_TRY(attach(farm, orphan, parent));
    return QL_OK;
}

ql_status ql_heal(ql_farm *farm, const ql_cluster_event *event) {
    QL_TRY(take_in(farm, event));
    return event->kind == QL_HOST_HOLDS ? QL_OK : ql_extend_tree(farm);
}

int ql_farm_hosts_lost(const ql_farm *farm) {
    return farm->hosts_lost;
}
