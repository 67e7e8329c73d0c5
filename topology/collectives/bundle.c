#include "collectives/bundle.h"

#include <quadlink/internal/error.h>

/* A bundle saves a trip through the tree, but is not passed on until it is whole. Unless node 0 is the root
 * it also makes a detour, and a scatter's goes whole to every node, so those must be smaller to gain. */
enum { LARGEST_BUNDLE = 32 << 10, LARGEST_WASTEFUL_BUNDLE = 1 << 10, ALIGNMENT = 16 };

static bool flows_inward(const ql_collective *call) {
    return call->flow == QL_FLOW_GATHER || call->flow == QL_FLOW_REDUCE;
}

bool ql_bundle_suffices(const ql_collective *call) {
    int count = ql_node_count(call->node);
    size_t size = flows_inward(call) ? ql_part_offset(call, count) + (size_t)count * sizeof(uint32_t)
                                     : ql_root_size(call);
    return size <=
           (call->root == 0 && call->flow != QL_FLOW_SCATTER ? LARGEST_BUNDLE : LARGEST_WASTEFUL_BUNDLE);
}

void ql_bundle_put_own(const ql_collective *call, ql_writer *bundle) {
    int id = call->node->id;
    if (flows_inward(call)) {
        ql_put_u32(bundle, (uint32_t)id);
        ql_put_raw(bundle, call->input, ql_part_size(call, id));
    } else if (id == call->root) {
        ql_put_raw(bundle, call->input, ql_root_size(call));
    }
}

/* Where a part lies once they are in order of id. Values are aligned for `combine`, as a message is. */
static size_t place_of(const ql_collective *call, int id) {
    if (call->flow != QL_FLOW_REDUCE)
        return ql_part_offset(call, id);
    return (size_t)id * (call->size ? (call->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT);
}

static ql_status sort_parts(const ql_collective *call, const ql_writer *bundle, ql_writer *sorted) {
    int count = ql_node_count(call->node);
    size_t size = place_of(call, count);
    if (size == 0)
        return QL_OK;
    unsigned char *places = ql_put_space(sorted, size);
    if (!places)
        return ql_out_of_memory();
    memset(places, 0, size);
    ql_reader in = ql_reader_of(bundle->data, bundle->size);
    for (int i = 0; i < count; i++) {
        uint32_t owner = ql_get_u32(&in);
        if (owner >= (uint32_t)count)
            return ql_collective_refuse_damage(call);
        ql_get_into(&in, places + place_of(call, (int)owner), ql_part_size(call, (int)owner));
    }
    return in.failed || ql_reader_left(&in) > 0 ? ql_collective_refuse_damage(call) : QL_OK;
}

static void fold(const ql_collective *call, const ql_writer *sorted, void *total) {
    if (call->size)
        memcpy(total, sorted->data, call->size);
    for (int id = 1; id < ql_node_count(call->node); id++)
        call->combine(total, sorted->data + place_of(call, id), call->size, call->arg);
}

ql_status ql_bundle_turn(const ql_collective *call, ql_writer *bundle) {
    if (!flows_inward(call))
        return QL_OK;
    ql_writer sorted = {0};
    ql_status status = sort_parts(call, bundle, &sorted);
    ql_writer_free(bundle);
    *bundle = sorted;
    if (status == QL_OK && call->flow == QL_FLOW_REDUCE && call->everywhere) {
        fold(call, bundle, call->output);
        bundle->size = 0;
        ql_put_raw(bundle, call->output, call->size);
    }
    return status;
}

bool ql_bundle_goes_down(const ql_collective *call, int link) {
    return !flows_inward(call) || call->everywhere || ql_tree_link_towards(call->node, call->root) == link;
}

ql_status ql_bundle_open(const ql_collective *call, const ql_writer *bundle) {
    int id = call->node->id;
    if (flows_inward(call) && !call->everywhere && id != call->root)
        return QL_OK;
    bool folds = call->flow == QL_FLOW_REDUCE && !call->everywhere, is_cut = call->flow == QL_FLOW_SCATTER;
    if (bundle->size != (folds ? place_of(call, ql_node_count(call->node)) : ql_root_size(call)))
        return ql_collective_refuse_damage(call);
    size_t size = is_cut ? ql_part_size(call, id) : bundle->size;
    /* A broadcast only reads the root's data. */
    if (call->flow == QL_FLOW_BROADCAST && id == call->root)
        return QL_OK;
    if (folds)
        fold(call, bundle, call->output);
    else if (size)
        memcpy(call->output, bundle->data + (is_cut ? ql_part_offset(call, id) : 0), size);
    return QL_OK;
}
