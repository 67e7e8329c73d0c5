#include "farm/master/master.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/wiring.h>
#include <stdlib.h>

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

/* A node passes nothing up until it has been greeted, so parents must be greeted before their children. */
static ql_status greet(ql_farm *farm, int node) {
    ql_member *member = &farm->members[node];
    ql_writer writer = {0}, cargo = {0};
    ql_status status = ql_ledger_supply(&farm->ledger, farm->settings.setup, member->host, &cargo);
    if (status != QL_OK) {
        ql_writer_free(&cargo);
        return status;
    }
    ql_greeting greeting = {.setup_id = farm->settings.setup->id,
                            .report_ns = farm->settings.report_ns,
                            .epoch = ++member->epoch,
                            .acknowledged = member->last_report};
    ql_members_address(farm, node, QL_FARM_GREETING, &writer);
    ql_put_raw(&writer, &greeting, sizeof greeting);
    return ql_members_send(farm, &writer, &cargo);
}

static ql_status greet_in_order(ql_farm *farm, const ql_topology *topology) {
    int *by_rank = calloc((size_t)farm->member_count, sizeof *by_rank);
    if (!by_rank)
        return ql_out_of_memory();
    for (int node = 0; node < farm->member_count; node++)
        by_rank[ql_topology_place(topology, node)->rank] = node;
    ql_status status = QL_OK;
    for (int rank = 0; rank < farm->member_count && status == QL_OK; rank++)
        status = greet(farm, by_rank[rank]);
    free(by_rank);
    return status;
}

ql_status ql_members_enrol(ql_farm *farm, const ql_topology *topology) {
    int count = ql_topology_node_count(topology);
    farm->members = calloc((size_t)count, sizeof *farm->members);
    if (!farm->members)
        return ql_out_of_memory();
    farm->member_count = count;
    for (int node = 0; node < count; node++) {
        const ql_tree_place *place = ql_topology_place(topology, node);
        farm->members[node] = (ql_member){.parent = place->parent, .parent_link = place->parent_link};
    }
    QL_TRY(ql_backlog_add_host(&farm->backlog));
    return greet_in_order(farm, topology);
}

ql_status ql_members_welcome(ql_farm *farm, int node, ql_reader *body) {
    ql_member *member = &farm->members[node];
    ql_welcome welcome;
    ql_get_into(body, &welcome, sizeof welcome);
    QL_TRY(ql_reader_status(body, "a welcome"));
    if (member->state != QL_MEMBER_GREETED || welcome.epoch != member->epoch)
        return QL_OK;
    member->state = QL_MEMBER_READY;
    farm->ready_count++;
    return ql_dispatch_to(farm, node);
}
