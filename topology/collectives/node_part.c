#include "collectives/node_part.h"

#include <quadlink/internal/codec.h>
#include <quadlink/internal/error.h>

ql_node_part ql_node_part_pack(const ql_collective *call, int owner, const void *data) {
    uint32_t label = (uint32_t)owner;
    ql_message *message = ql_message_new(call->size + sizeof label);
    if (message) {
        unsigned char *bytes = ql_message_data(message);
        if (call->size)
            memcpy(bytes, data, call->size);
        memcpy(bytes + call->size, &label, sizeof label);
    }
    return (ql_node_part){message, owner};
}

ql_status ql_node_part_receive(const ql_collective *call, int link, ql_node_part *part) {
    *part = (ql_node_part){0};
    ql_message *message = NULL;
    QL_TRY(ql_collective_receive(call, link, &message));
    ql_reader in = ql_reader_of(ql_message_data(message), ql_message_size(message));
    ql_get_raw(&in, call->size);
    uint32_t owner = ql_get_u32(&in);
    if (in.failed || ql_reader_left(&in) > 0 || owner >= (uint32_t)ql_node_count(call->node)) {
        ql_message_free(message);
        return ql_fail(QL_INVALID, "%s on node %d received a damaged message", call->name, call->node->id);
    }
    *part = (ql_node_part){message, (int)owner};
    return QL_OK;
}

void ql_node_part_unpack(const ql_collective *call, ql_node_part part, int index) {
    if (call->size)
        memcpy((char *)call->output + (size_t)index * call->size, ql_message_data(part.message), call->size);
    ql_message_free(part.message);
}
