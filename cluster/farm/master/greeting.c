/* A node gets tasks once it has answered the master's greeting with a welcome. It is greeted at the start,
 * and again whenever its way to the master has changed. */
#include "farm/master/master.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/wiring.h>

/* A greeting that carries the set-up has its own copy, which the root holds until it is delivered. Hundreds
 * of hosts and a large table would not fit its memory at once. */
enum { SETUP_BYTES_AT_ONCE = 64 << 20, FEWEST_SETUPS_AT_ONCE = 4 };

static bool has_room_for_setup(const ql_farm *farm) {
    return farm->setups_under_way < FEWEST_SETUPS_AT_ONCE ||
           (farm->setups_under_way + 1) * farm->settings.setup->size <= SETUP_BYTES_AT_ONCE;
}

bool ql_can_greet_more(const ql_farm *farm) {
    return farm->held_back.count > 0 && has_room_for_setup(farm);
}

void ql_end_greeting(ql_farm *farm, ql_member *member) {
    farm->setups_under_way -= member->brings_setup;
    member->brings_setup = false;
}

/* A host that holds a result lingers for it, which is too much for one that is made again in a moment. */
static uint32_t least_held(const ql_farm *farm) {
    ql_time share = ql_cluster_timeout(farm->cluster) / 100, most = 100 * QL_MILLISECOND;
    return (uint32_t)(share < most ? share : most);
}

/* A node passes nothing up until it has been greeted, so parents must be greeted before their children. */
static ql_status greet(ql_farm *farm, int node) {
    ql_member *member = &farm->members[node];
    /* Simulated hosts share the root's set-up. Thousands of copies would not fit in memory, and the time to
     * send them is left out of the accounts anyway. */
    int host = ql_cluster_is_simulated(farm->cluster) ? 0 : member->host;
    bool needs_setup = host != 0 && !ql_ledger_holds(&farm->ledger, farm->settings.setup, host);
    if (needs_setup && !has_room_for_setup(farm)) {
        bool is_listed = member->is_held_back;
        member->is_held_back = true;
        return is_listed ? QL_OK : ql_list_append(&farm->held_back, node);
    }
    member->brings_setup = needs_setup;
    farm->setups_under_way += needs_setup;
    ql_writer writer = {0}, cargo = {0};
    ql_status status = ql_ledger_supply(&farm->ledger, farm->settings.setup, host, &cargo);
    if (status != QL_OK) {
        ql_writer_free(&cargo);
        return status;
    }
    ql_node_greeting greeting = {.setup_id = farm->settings.setup->id,
                                 .report_ns = farm->settings.report_ns,
                                 .epoch = ++member->epoch,
                                 .acknowledged = member->last_report,
                                 .keep_reports = ql_cluster_is_spread(farm->cluster),
                                 .least_held_ns = least_held(farm)};
    member->state = QL_MEMBER_GREETED;
    member->depth = node == 0 ? 0 : farm->members[member->parent].depth + 1;
    ql_orphans_review(farm, node);
    ql_members_address(farm, node, QL_FARM_GREETING, &writer);
    ql_put_raw(&writer, &greeting, sizeof greeting);
    return ql_members_send(farm, &writer, &cargo);
}

ql_status ql_greet_subtree(ql_farm *farm, int top) {
    for (int node = top; node >= 0;) {
        const ql_member *member = &farm->members[node];
        if (member->state == QL_MEMBER_OUT_OF_TOUCH &&
            (node == 0 || (member->wired && ql_member_is_reachable(&farm->members[member->parent]))))
            QL_TRY(greet(farm, node));
        node = ql_member_is_reachable(member) ? ql_members_next(farm, top, node)
                                              : ql_members_skip(farm, top, node);
    }
    return QL_OK;
}

/* Since it was listed, a node may have been greeted, cut from its parent, or lost. */
ql_status ql_greet_held_back(ql_farm *farm) {
    while (ql_can_greet_more(farm)) {
        int node = farm->held_back.items[farm->first_held_back++];
        if (2 * farm->first_held_back >= farm->held_back.count) {
            ql_list_remove(&farm->held_back, 0, farm->first_held_back);
            farm->first_held_back = 0;
        }
        farm->members[node].is_held_back = false;
        if (farm->members[node].state == QL_MEMBER_OUT_OF_TOUCH)
            QL_TRY(ql_greet_subtree(farm, node));
    }
    return QL_OK;
}

ql_status ql_greet_topology(ql_farm *farm, const ql_topology *topology) {
    QL_TRY(ql_members_add(farm, -1, ql_topology_node_count(topology)));
    for (int node = 0; node < farm->member_count; node++) {
        const ql_tree_place *place = ql_topology_place(topology, node);
        ql_member *member = &farm->members[node];
        member->parent = place->parent;
        member->parent_link = place->parent_link;
        member->up_link = place->up_link;
        member->wired = true;
        if (node != 0)
            farm->members[place->parent].children[place->parent_link] = node;
    }
    return ql_greet_subtree(farm, 0);
}

/* ---- Welcomes ---- */

/* The first welcome from a host decides what it offers. */
static ql_status accept_offer(ql_farm *farm, int number, ql_needs offer) {
    ql_member_host *host = &farm->hosts.items[number];
    if (host->has_offered)
        return QL_OK;
    host->has_offered = true;
    int nodes = (int)host->nodes.count;
    if (farm->settings.whole_hosts)
        offer = ql_cluster_host_offer(farm->cluster, number);
    if (offer.cores <= 0)
        offer.cores = nodes * ql_cluster_cores_per_node(farm->cluster);
    offer.gpus = offer.gpus > 0 ? offer.gpus : 0;
    QL_TRY(ql_task_scheduler_set_host(&farm->scheduler, number, offer, nodes));
    return ql_absence_end(farm, number);
}

ql_status ql_accept_welcome(ql_farm *farm, int node, ql_reader *body) {
    ql_member *member = &farm->members[node];
    ql_welcome welcome;
    ql_needs offer = {0};
    ql_get_into(body, &welcome, sizeof welcome);
    if (ql_reader_left(body) > 0)
        ql_get_into(body, &offer, sizeof offer);
    QL_TRY(ql_reader_status(body, "a welcome"));
    if (member->state != QL_MEMBER_GREETED || welcome.epoch != member->epoch)
        return QL_OK;
    QL_TRY(accept_offer(farm, member->host, offer));
    while (member->batch_count > 0 &&
           ql_number_after(member->batches[member->batch_count - 1].number, welcome.last_batch))
        QL_TRY(ql_tasks_take_back(farm, member->host, &member->batches[--member->batch_count]));
    member->last_batch = welcome.last_batch;
    if (!member->has_begun)
        member->joined = ql_now();
    farm->begun_count += !member->has_begun;
    member->has_begun = true;
    ql_end_greeting(farm, member);
    member->state = QL_MEMBER_READY;
    farm->ready_count++;
    ql_members_recount(farm, member);
    QL_TRY(ql_cancel_remind(farm, node));
    QL_TRY(ql_credit_send(farm, node));
    return ql_dispatch_to(farm, node);
}
