/* A part is one node's data in a collective, followed by that node's id, which leaves the data aligned.
 * Nodes pass parts on without copying them, and hold no more than one for each link. */
#ifndef TOPOLOGY_COLLECTIVES_NODE_PART_H
#define TOPOLOGY_COLLECTIVES_NODE_PART_H

#include "collectives/collective.h"

typedef struct {
    ql_message *message;
    int owner;
} ql_node_part;

/* Its message is NULL when out of memory. */
ql_node_part ql_node_part_pack(const ql_collective *call, int owner, const void *data, size_t offset);
/* Checks its size and owner. After a failure there is no message to free. */
ql_status ql_node_part_receive(const ql_collective *call, int link, ql_node_part *part);
/* Copies the data to that offset in the call's output, and frees the message. */
void ql_node_part_unpack(const ql_collective *call, ql_node_part part, size_t offset);

#endif
