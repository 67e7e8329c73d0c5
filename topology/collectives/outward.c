/* Collectives whose data flows from the root: broadcast and scatter. */
#include "collectives/node_part.h"

#include <quadlink/internal/error.h>

static ql_status move_broadcast(const ql_collective *call) {
    int inward = ql_tree_link_towards(call->node, call->root);
    if (inward >= 0) {
        ql_node_part part;
        QL_TRY(ql_node_part_receive(call, inward, &part));
        ql_node_part_unpack(call, part, 0);
    }
    for (int link = 0; link < QL_LINKS; link++)
        if (link != inward && ql_nodes_beyond(call->node, link) > 0)
            QL_TRY(ql_collective_send(call, link, ql_node_part_pack(call, call->root, call->output).message));
    return QL_OK;
}

ql_status ql_broadcast(ql_node *node, int root, void *data, size_t size, ql_time deadline) {
    return ql_collective_run(&(ql_collective){node, "ql_broadcast", root, size, deadline, .output = data,
                                              .missing = size && !data ? "data" : NULL,
                                              .move = move_broadcast});
}

static ql_status deliver(const ql_collective *call, ql_node_part part) {
    if (!part.message)
        return ql_out_of_memory();
    if (part.owner != call->node->id)
        return ql_collective_send(call, ql_tree_link_towards(call->node, part.owner), part.message);
    ql_node_part_unpack(call, part, 0);
    return QL_OK;
}

static ql_status deal_parts(const ql_collective *call) {
    const char *parts = call->size ? call->input : "";
    int count = ql_node_count(call->node);
    /* The root's own part comes last, in case its buffer lies over another's part. */
    for (int turn = 1; turn <= count; turn++) {
        int owner = (call->root + turn) % count;
        QL_TRY(deliver(call, ql_node_part_pack(call, owner, parts + (size_t)owner * call->size)));
    }
    return QL_OK;
}

static ql_status move_scatter(const ql_collective *call) {
    int inward = ql_tree_link_towards(call->node, call->root);
    if (inward < 0)
        return deal_parts(call);
    for (int left = ql_node_count(call->node) - ql_nodes_beyond(call->node, inward); left > 0; left--) {
        ql_node_part part;
        QL_TRY(ql_node_part_receive(call, inward, &part));
        QL_TRY(deliver(call, part));
    }
    return QL_OK;
}

ql_status ql_scatter(ql_node *node, int root, const void *parts, void *part, size_t size, ql_time deadline) {
    const char *missing = !part ? "part" : node->id == root && !parts ? "parts" : NULL;
    return ql_collective_run(&(ql_collective){node, "ql_scatter", root, size, deadline, parts, part,
                                              .missing = size ? missing : NULL, .move = move_scatter});
}
