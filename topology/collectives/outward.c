/* Collectives whose data flows from the root: broadcast and scatter. */
#include "collectives/node_part.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/message.h>
#include <string.h>

/* Each piece is passed on while the next is on its way. An allgather may also exceed the largest message. */
enum { PIECE_SIZE = 1 << 20 };

static ql_status receive_piece(const ql_collective *call, int link, void *piece, size_t size) {
    ql_message *message = NULL;
    QL_TRY(ql_collective_receive(call, link, &message));
    bool fits = ql_message_size(message) == size;
    if (fits)
        memcpy(piece, ql_message_data(message), size);
    ql_message_free(message);
    return fits ? QL_OK : ql_collective_refuse_damage(call);
}

ql_status ql_move_broadcast(const ql_collective *call) {
    int inward = ql_tree_link_towards(call->node, call->root);
    for (size_t done = 0, total = ql_root_size(call); done < total; done += PIECE_SIZE) {
        char *piece = (char *)call->output + done;
        size_t size = total - done < PIECE_SIZE ? total - done : PIECE_SIZE;
        if (inward >= 0)
            QL_TRY(receive_piece(call, inward, piece, size));
        for (int link = 0; link < QL_LINKS; link++)
            if (link != inward && ql_nodes_beyond(call->node, link) > 0)
                QL_TRY(ql_collective_send(call, link, ql_message_copy(piece, size)));
    }
    return QL_OK;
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
    int count = ql_node_count(call->node);
    /* The root's own part comes last, in case its buffer lies over another's part. */
    for (int turn = 1; turn <= count; turn++) {
        int owner = (call->root + turn) % count;
        QL_TRY(deliver(call, ql_node_part_pack(call, owner, call->input, ql_part_offset(call, owner))));
    }
    return QL_OK;
}

ql_status ql_move_scatter(const ql_collective *call) {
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
