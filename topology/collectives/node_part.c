#include "collectives/node_part.h"

#include <quadlink/internal/error.h>
#include <string.h>

ql_node_part ql_node_part_pack(const ql_collective *call, int owner, const void *data, size_t offset) {
    uint32_t label = (uint32_t)owner;
    size_t size = ql_part_size(call, owner);
    ql_message *message = ql_message_new(size + sizeof label);
    if (message) {
        unsigned char *bytes = ql_message_data(message);
        if (size)
            memcpy(bytes, (const char *)data + offset, size);
        memcpy(bytes + size, &label, sizeof label);
    }
    return (ql_node_part){.message = message, .owner = owner};
}

ql_status ql_node_part_receive(const ql_collective *call, int link, ql_node_part *part) {
    *part = (ql_node_part){0};
    ql_message *message = NULL;
    QL_TRY(ql_collective_receive(call, link, &message));
    size_t size = ql_message_size(message);
    uint32_t owner = UINT32_MAX;
    if (size >= sizeof owner)
        memcpy(&owner, (const char *)ql_message_data(message) + size - sizeof owner, sizeof owner);
    if (owner >= (uint32_t)ql_node_count(call->node) ||
        size - sizeof owner != ql_part_size(call, (int)owner)) {
        ql_message_free(message);
        return ql_collective_refuse_damage(call);
    }
    *part = (ql_node_part){.message = message, .owner = (int)owner};
    return QL_OK;
}

void ql_node_part_unpack(const ql_collective *call, ql_node_part part, size_t offset) {
    size_t size = ql_part_size(call, part.owner);
    if (size)
        memcpy((char *)call->output + offset, ql_message_data(part.message), size);
    ql_message_free(part.message);
}
