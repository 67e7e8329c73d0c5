#include "farm/master/master.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/wiring.h>
#include <stdlib.h>

/* A greeting that carries the set-up has its own copy, which the root holds until it is delivered. Hundreds
 * of hosts and a large table would not fit its memory at once. */
enum { SETUP_BYTES_AT_ONCE = 64 << 20, FEWEST_SETUPS_AT_ONCE = 4 };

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
    ql_writer discards = ql_ledger_take_discards(&farm->ledger, (int)envelope->host);
    if (discards.size || cargo->size) {
        envelope->cargo_offset = (uint32_t)writer->size;
        ql_put_u64(writer, discards.size / sizeof(uint64_t));
        ql_put_raw(writer, discards.data, discards.size);
        ql_put_raw(writer, cargo->data, cargo->size);
    }
    ql_writer_free(&discards);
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

static bool has_room_for_setup(const ql_farm *farm) {
    return farm->setups_under_way < FEWEST_SETUPS_AT_ONCE ||
           (farm->setups_under_way + 1) * farm->settings.setup->size <= SETUP_BYTES_AT_ONCE;
}

bool ql_members_may_catch_up(const ql_farm *farm) {
    return farm->holds_back && has_room_for_setup(farm);
}

void ql_members_end_greeting(ql_farm *farm, ql_member *member) {
    farm->setups_under_way -= member->brings_setup;
    member->brings_setup = false;
}

/* A node passes nothing up until it has been greeted, so parents must be greeted before their children. */
static ql_status greet(ql_farm *farm, int node) {
    ql_member *member = &farm->members[node];
    /* Simulated hosts share the root's job. Thousands of copies would not fit, and their journey is not
     * timed. */
    int host = ql_cluster_is_simulated(farm->cluster) ? 0 : member->host;
    bool needs_setup = host != 0 && !ql_ledger_holds(&farm->ledger, farm->settings.setup, host);
    if (needs_setup && !has_room_for_setup(farm)) {
        farm->holds_back = true;
        return QL_OK;
    }
    member->brings_setup = needs_setup;
    farm->setups_under_way += needs_setup;
    ql_writer writer = {0}, cargo = {0};
    ql_status status = ql_ledger_supply(&farm->ledger, farm->settings.setup, host, &cargo);
    if (status != QL_OK) {
        ql_writer_free(&cargo);
        return status;
    }
    ql_greeting greeting = {.setup_id = farm->settings.setup->id,
                            .report_ns = farm->settings.report_ns,
                            .epoch = ++member->epoch,
                            .acknowledged = member->last_report,
                            .keep_reports = ql_cluster_is_spread(farm->cluster)};
    member->state = QL_MEMBER_GREETED;
    member->depth = node == 0 ? 0 : farm->members[member->parent].depth + 1;
    ql_members_address(farm, node, QL_FARM_GREETING, &writer);
    ql_put_raw(&writer, &greeting, sizeof greeting);
    return ql_members_send(farm, &writer, &cargo);
}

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

ql_status ql_members_greet(ql_farm *farm, int top) {
    for (int node = top; node >= 0; node = ql_members_next(farm, top, node)) {
        const ql_member *member = &farm->members[node];
        if (member->state == QL_MEMBER_OUT_OF_TOUCH &&
            (node == 0 || ql_member_is_reachable(&farm->members[member->parent])))
            QL_TRY(greet(farm, node));
    }
    return QL_OK;
}

ql_status ql_members_add(ql_farm *farm, int host, int count) {
    ql_member *members = reallocarray(farm->members, (unsigned)(farm->member_count + count), sizeof *members);
    if (!members)
        return ql_out_of_memory();
    farm->members = members;
    for (int i = 0; i < count; i++)
        members[farm->member_count++] =
            (ql_member){.host = host, .parent = -1, .former_parent = -1, .children = {-1, -1, -1, -1}};
    farm->live_count += count;
    while (farm->backlog.host_count <= (size_t)host)
        QL_TRY(ql_backlog_add_host(&farm->backlog));
    return QL_OK;
}

ql_status ql_members_enrol(ql_farm *farm, const ql_topology *topology) {
    QL_TRY(ql_members_add(farm, ql_cluster_first_hosts(farm->cluster) - 1, ql_topology_node_count(topology)));
    for (int node = 0; node < farm->member_count; node++) {
        const ql_tree_place *place = ql_topology_place(topology, node);
        ql_member *member = &farm->members[node];
        member->host = ql_cluster_host_of(farm->cluster, node);
        member->parent = place->parent;
        member->parent_link = place->parent_link;
        member->up_link = place->up_link;
        member->wired = true;
        if (node != 0)
            farm->members[place->parent].children[place->parent_link] = node;
    }
    return ql_members_greet(farm, 0);
}

ql_status ql_members_welcome(ql_farm *farm, int node, ql_reader *body) {
    ql_member *member = &farm->members[node];
    ql_welcome welcome;
    ql_get_into(body, &welcome, sizeof welcome);
    QL_TRY(ql_reader_status(body, "a welcome"));
    if (member->state != QL_MEMBER_GREETED || welcome.epoch != member->epoch)
        return QL_OK;
    while (member->batch_count > 0 &&
           ql_number_after(member->batches[member->batch_count - 1].number, welcome.last_batch))
        ql_dispatch_take_back(farm, member->host, &member->batches[--member->batch_count]);
    member->last_batch = welcome.last_batch;
    if (!member->has_begun)
        member->joined = ql_now();
    member->has_begun = true;
    ql_members_end_greeting(farm, member);
    member->state = QL_MEMBER_READY;
    farm->ready_count++;
    QL_TRY(ql_dispatch_to(farm, node));
    return ql_members_may_catch_up(farm) ? ql_extend_tree(farm) : QL_OK;
}

ql_status ql_farm_await_nodes(ql_farm *farm, ql_time deadline) {
    while (farm->ready_count < farm->live_count)
        QL_TRY(ql_farm_step(farm, deadline));
    ql_time start = ql_now();
    for (int node = 0; node < farm->member_count; node++)
        farm->members[node].joined = start;
    return QL_OK;
}

int ql_farm_ready_nodes(const ql_farm *farm) {
    return farm->ready_count;
}
