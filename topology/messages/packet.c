#include "messages/packet.h"

#include <string.h>

ql_message *ql_packet_new(ql_packet_label label, const void *data, size_t size) {
    ql_message *packet = ql_message_new(size + sizeof label);
    if (!packet)
        return NULL;
    char *bytes = ql_message_data(packet);
    if (size)
        memcpy(bytes, data, size);
    memcpy(bytes + size, &label, sizeof label);
    return packet;
}

size_t ql_packet_size(const ql_message *packet) {
    return ql_message_size(packet) - sizeof(ql_packet_label);
}

ql_packet_label ql_packet_label_of(const ql_message *packet) {
    ql_packet_label label;
    memcpy(&label, (const char *)ql_message_data(packet) + ql_packet_size(packet), sizeof label);
    return label;
}

size_t ql_packet_message_size(const ql_message *packet) {
    if (ql_packet_label_of(packet).kind != QL_PACKET_OFFER)
        return ql_packet_size(packet);
    uint32_t size;
    memcpy(&size, ql_message_data(packet), sizeof size);
    return size;
}

bool ql_packet_is_sound(const ql_message *message, int node_count) {
    if (ql_message_size(message) < sizeof(ql_packet_label))
        return false;
    ql_packet_label label = ql_packet_label_of(message);
    if (label.kind < QL_PACKET_EXCHANGE || label.kind > QL_PACKET_UNREACHABLE || label.from >= node_count ||
        label.to >= node_count || label.tag < 0)
        return false;
    if (label.kind == QL_PACKET_OFFER)
        return ql_packet_size(message) == sizeof(uint32_t) &&
               ql_packet_message_size(message) <= QL_COLLECTIVE_LIMIT;
    return label.kind == QL_PACKET_EXCHANGE || label.kind == QL_PACKET_MESSAGE ||
           label.kind == QL_PACKET_PIECE || !ql_packet_size(message);
}
