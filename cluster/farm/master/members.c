#include "farm/master/master.h"

#include <quadlink/internal/error.h>
#include <stdlib.h>

static ql_status add_host(ql_farm *farm) {
    int number = (int)farm->hosts.count;
    QL_TRY(ql_task_scheduler_set_host(&farm->scheduler, number, (ql_needs){0}, 0));
    QL_TRY(ql_list_append(&farm->backlog.queues, (ql_task_list){0}));
    return ql_list_append(&farm->hosts, (ql_member_host){0});
}

ql_status ql_members_add(ql_farm *farm, int host, int count) {
    ql_member *members = reallocarray(farm->members, (unsigned)(farm->member_count + count), sizeof *members);
    if (!members)
        return ql_out_of_memory();
    farm->members = members;
    int first = farm->member_count;
    for (int node = first; node < first + count; node++) {
        int home = host < 0 ? ql_cluster_host_of(farm->cluster, node) : host;
        while (farm->hosts.count <= (size_t)home)
            QL_TRY(add_host(farm));
        QL_TRY(ql_list_append(&farm->hosts.items[home].nodes, node));
        members[farm->member_count++] =
            (ql_member){.host = home, .parent = -1, .former_parent = -1, .children = {-1, -1, -1, -1}};
        farm->live_count++;
    }
    return QL_OK;
}

void ql_members_clear(ql_farm *farm) {
    for (size_t host = 0; host < farm->hosts.count; host++)
        ql_list_free(&farm->hosts.items[host].nodes);
    ql_list_free(&farm->hosts);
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

int ql_members_next(const ql_farm *farm, int top, int at) {
    int next = child_from(farm, at, 0);
    for (; next < 0 && at != top; at = farm->members[at].parent)
        next = child_from(farm, farm->members[at].parent, farm->members[at].parent_link + 1);
    return next;
}

/* ---- Messages ---- */

void ql_members_address(const ql_farm *farm, int node, uint32_t kind, ql_writer *writer) {
    ql_envelope envelope = {.kind = kind, .node = (uint32_t)node, .host = (uint32_t)farm->members[node].host};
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
