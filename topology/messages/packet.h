/* What exchanges and routed messages put on a link: some bytes, and then a label, which leaves them aligned.
 */
#ifndef TOPOLOGY_MESSAGES_PACKET_H
#define TOPOLOGY_MESSAGES_PACKET_H

#include <quadlink/topology.h>

typedef enum {
    /* These two cross one link. */
    QL_PACKET_EXCHANGE = 1,
    QL_PACKET_NO_EXCHANGE, /* the program has returned without answering an exchange */
    /* The rest are routed. */
    QL_PACKET_MESSAGE,  /* or the last piece of one; `number` is that of its offer, or 0 */
    QL_PACKET_OFFER,    /* of a message that waits at its sender; the bytes are its size, as a uint32_t */
    QL_PACKET_ACCEPT,   /* a receiver wants the offer `number` */
    QL_PACKET_PIECE,    /* the next bytes of an accepted message */
    QL_PACKET_STORED,   /* a piece has arrived */
    QL_PACKET_WITHDRAW, /* its sender has given the offer up */
    QL_PACKET_CREDIT,   /* messages that cost `number` in all have been received */
    QL_PACKET_WATCH,    /* asks to be told when the program returns */
    QL_PACKET_RETURNED,
    QL_PACKET_UNREACHABLE /* sent in the name of `from` by a node whose link towards it is down */
} ql_packet_kind;

typedef struct {
    uint32_t kind;
    uint16_t from, to;
    int32_t tag;
    uint32_t number;
} ql_packet_label;

_Static_assert(sizeof(ql_packet_label) == QL_MESSAGE_LIMIT - QL_COLLECTIVE_LIMIT, "the limit leaves room");
_Static_assert(QL_NODE_LIMIT - 1 <= UINT16_MAX, "an id fits a label");

/* NULL if memory is short. */
ql_message *ql_packet_new(ql_packet_label label, const void *data, size_t size);
/* Whether a message from a link is a packet of a network with so many nodes. The calls below need that. */
bool ql_packet_is_sound(const ql_message *message, int node_count);
ql_packet_label ql_packet_label_of(const ql_message *packet);
/* Without the label. */
size_t ql_packet_size(const ql_message *packet);
/* The size of the message that a QL_PACKET_MESSAGE holds or a QL_PACKET_OFFER announces. */
size_t ql_packet_message_size(const ql_message *packet);

#endif
