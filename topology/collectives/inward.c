/* Collectives whose data flows to the root: gather and reduce.
 *
 * Each node merges its own part with the streams from farther out, by id. The root therefore meets the
 * parts in order of id, and a reduction folds each in as it comes. Folding on the way would send less, but
 * the order, and so the rounding, would then depend on the wiring. */
#include "collectives/node_part.h"

#include <quadlink/internal/error.h>

enum { OWN = QL_LINKS, STREAMS };

typedef struct {
    ql_node_part next; /* received but not passed on, if it has a message */
    int awaited;       /* parts still to receive */
} stream;

static void absorb(const ql_collective *call, ql_node_part part) {
    if (call->flow == QL_FLOW_GATHER || part.owner == 0) {
        ql_node_part_unpack(call, part, ql_part_offset(call, part.owner));
        return;
    }
    call->combine(call->output, ql_message_data(part.message), call->size, call->arg);
    ql_message_free(part.message);
}

/* Takes the part with the lowest id. It has no message once the streams have run dry. */
static ql_status take_lowest(const ql_collective *call, stream *streams, ql_node_part *lowest) {
    stream *best = &streams[OWN];
    for (int link = 0; link < QL_LINKS; link++) {
        stream *from = &streams[link];
        if (!from->next.message && from->awaited > 0) {
            QL_TRY(ql_node_part_receive(call, link, &from->next));
            from->awaited--;
        }
        if (from->next.message && (!best->next.message || from->next.owner < best->next.owner))
            best = from;
    }
    *lowest = best->next;
    best->next.message = NULL;
    return QL_OK;
}

static ql_status merge(const ql_collective *call, stream *streams, int inward) {
    for (;;) {
        ql_node_part part;
        QL_TRY(take_lowest(call, streams, &part));
        if (!part.message)
            return QL_OK;
        if (inward >= 0)
            QL_TRY(ql_collective_send(call, inward, part.message));
        else
            absorb(call, part);
    }
}

ql_status ql_move_inward(const ql_collective *call) {
    int inward = ql_tree_link_towards(call->node, call->root);
    stream streams[STREAMS] = {[OWN].next = ql_node_part_pack(call, call->node->id, call->input, 0)};
    for (int link = 0; link < QL_LINKS; link++)
        streams[link].awaited = link == inward ? 0 : ql_nodes_beyond(call->node, link);
    ql_status status = streams[OWN].next.message ? merge(call, streams, inward) : ql_out_of_memory();
    for (int i = 0; i < STREAMS; i++)
        ql_message_free(streams[i].next.message);
    return status;
}
