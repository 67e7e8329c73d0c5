#include "farm/master/master.h"

#include <quadlink/internal/error.h>
#include <stdlib.h>

static ql_status add_host(ql_farm *farm) {
    int number = (int)farm->hosts.count;
    QL_TRY(ql_task_scheduler_set_host(&farm->scheduler, number, (ql_needs){0}, 0));
    QL_TRY(ql_backlog_add_queue(&farm->backlog));
    return ql_list_append(&farm->hosts, (ql_member_host){0});
}

/* The list of members has room. A lost node may still be in the line for tasks, and its successor stays
 * there. */
static ql_status add_member(ql_farm *farm, int host, int *node) {
    int id = farm->next_id++;
    *node =
        farm->unused_nodes.count ? farm->unused_nodes.items[--farm->unused_nodes.count] : farm->member_count;
    ql_member *member = &farm->members[*node];
    if (*node == farm->member_count)
        farm->members[farm->member_count++] = (ql_member){0};
    *member = (ql_member){.id = id,
                          .host = host,
                          .parent = -1,
                          .former_parent = -1,
                          .children = {-1, -1, -1, -1},
                          .in_line = member->in_line,
                          .next_in_line = member->next_in_line};
    farm->live_count++;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the table holds pointers, and nobody follows this one */
    if (*node != id && !ql_id_map_add(&farm->places, (uint64_t)id, (void *)(intptr_t)*node))
        return ql_out_of_memory();
    return ql_list_append(&farm->hosts.items[host].nodes, *node);
}

static ql_status make_room(ql_farm *farm, int count) {
    size_t wanted = (size_t)farm->member_count + (size_t)count;
    if (wanted <= farm->member_room)
        return QL_OK;
    wanted += (size_t)farm->member_count / 2;
    ql_member *members = reallocarray(farm->members, wanted, sizeof *members);
    if (!members)
        return ql_out_of_memory();
    farm->members = members;
    farm->member_room = wanted;
    return QL_OK;
}

ql_status ql_members_add(ql_farm *farm, int host, int count) {
    QL_TRY(make_room(farm, count));
    bool may_heal = ql_cluster_is_spread(farm->cluster);
    QL_TRY(may_heal ? ql_list_reserve(&farm->vacancies, farm->member_room - farm->vacancies.count) : QL_OK);
    if (host >= 0)
        ql_ledger_admit_host(&farm->ledger, host);
    for (int i = 0, node; i < count; i++) {
        int home = host < 0 ? ql_cluster_host_of(farm->cluster, i) : host;
        while (farm->hosts.count <= (size_t)home)
            QL_TRY(add_host(farm));
        QL_TRY(add_member(farm, home, &node));
        ql_member_host *own = &farm->hosts.items[home];
        QL_TRY(may_heal ? ql_list_reserve(&own->vacancies, own->nodes.count) : QL_OK);
        if (host >= 0)
            ql_orphans_add(farm, node);
    }
    return QL_OK;
}

int ql_members_find(const ql_farm *farm, int id) {
    if (id < 0 || (id < farm->member_count && farm->members[id].id == id))
        return id < 0 ? -1 : id;
    int node = (int)(intptr_t)ql_id_map_get(&farm->places, (uint64_t)id);
    return node ? node : -1;
}

void ql_members_forget(ql_farm *farm, int node) {
    ql_id_map_remove(&farm->places, (uint64_t)farm->members[node].id);
    farm->members[node].id = -1;
    farm->unused_nodes.items[farm->unused_nodes.count++] = node;
}

void ql_members_clear(ql_farm *farm) {
    for (size_t host = 0; host < farm->hosts.count; host++) {
        ql_list_free(&farm->hosts.items[host].nodes);
        ql_list_free(&farm->hosts.items[host].vacancies);
    }
    ql_list_free(&farm->hosts);
    ql_list_free(&farm->vacancies);
    ql_list_free(&farm->held_back);
    ql_list_free(&farm->unused_nodes);
    ql_id_map_clear(&farm->places);
    free(farm->members);
}

void ql_members_recount(ql_farm *farm, ql_member *member) {
    if (member->batch_count == 0 && member->has_grant) {
        ql_task_scheduler_release(&farm->scheduler, member->grant);
        member->has_grant = false;
    }
    bool idle = member->batch_count == 0 && member->state == QL_MEMBER_READY;
    if (idle != member->idle)
        ql_task_scheduler_count_idle(&farm->scheduler, member->host, idle ? 1 : -1);
    member->idle = idle;
}

void ql_members_withdraw_portions(ql_farm *farm) {
    for (int node = 0; node < farm->member_count && farm->portioned > 0; node++) {
        farm->portioned -= farm->members[node].portion;
        farm->members[node].portion = 0;
    }
}

int ql_farm_ready_nodes(const ql_farm *farm) {
    return farm->ready_count;
}

int ql_farm_host_count(const ql_farm *farm) {
    return (int)farm->hosts.count;
}

bool ql_farm_has_host(const ql_farm *farm, int host) {
    return host >= 0 && (size_t)host < farm->hosts.count && farm->scheduler.hosts.items[host].nodes > 0;
}

int ql_farm_host_nodes(const ql_farm *farm, int host) {
    return farm->scheduler.hosts.items[host].nodes;
}

bool ql_farm_host_holds(const ql_farm *farm, int host, ql_needs needs) {
    if (!ql_farm_has_host(farm, host))
        return false;
    ql_needs offer = farm->scheduler.hosts.items[host].offer;
    return needs.cores <= offer.cores && needs.gpus <= offer.gpus;
}

void ql_farm_rest_host(ql_farm *farm, int host, bool rests) {
    if (ql_farm_has_host(farm, host))
        ql_task_scheduler_rest(&farm->scheduler, host, rests);
}

/* ---- The spanning tree ---- */

static int child_from(const ql_farm *farm, int node, int link) {
    for (; link < QL_LINKS; link++) {
        int child = farm->members[node].children[link];
        if (child >= 0 && farm->members[child].wired)
            return child;
    }
    return -1;
}

int ql_members_skip(const ql_farm *farm, int top, int at) {
    int next = -1;
    for (; next < 0 && at != top; at = farm->members[at].parent)
        next = child_from(farm, farm->members[at].parent, farm->members[at].parent_link + 1);
    return next;
}

int ql_members_next(const ql_farm *farm, int top, int at) {
    int child = child_from(farm, at, 0);
    return child >= 0 ? child : ql_members_skip(farm, top, at);
}

/* ---- Messages ---- */

void ql_members_address(const ql_farm *farm, int node, uint32_t kind, ql_writer *writer) {
    ql_envelope envelope = {
        .kind = kind, .node = (uint32_t)farm->members[node].id, .host = (uint32_t)farm->members[node].host};
    ql_put_space(writer, sizeof envelope);
    for (int at = node; at != 0; at = farm->members[at].parent, envelope.route_length++)
        ql_put_u8(writer, (uint8_t)farm->members[at].parent_link);
    envelope.hops_left = envelope.route_length;
    ql_put_padding(writer, QL_FARM_ALIGNMENT);
    if (!writer->failed)
        memcpy(writer->data, &envelope, sizeof envelope);
}

static void load_cargo(ql_farm *farm, ql_writer *writer, const ql_writer *cargo) {
    ql_envelope *envelope = (ql_envelope *)writer->data;
    ql_id_list discards = ql_ledger_take_discards(&farm->ledger, (int)envelope->host);
    if (discards.count || cargo->size) {
        envelope->cargo_offset = (uint32_t)writer->size;
        ql_put_u64(writer, discards.count);
        ql_put_raw(writer, discards.items, discards.count * sizeof *discards.items);
        ql_put_raw(writer, cargo->data, cargo->size);
    }
    ql_list_free(&discards);
}

ql_status ql_members_send(ql_farm *farm, ql_writer *writer, ql_writer *cargo) {
    if (!writer->failed)
        load_cargo(farm, writer, cargo);
    ql_writer_free(cargo);
    ql_message *message;
    QL_TRY(ql_seal(writer, &message));
    ql_station_route(farm->station, message, -1);
    return QL_OK;
}
