/* A parcel is one node's data in a collective, followed by that node's id, which leaves the data aligned.
 * Nodes pass parcels on without copying them, and hold no more than one for each link. */
#ifndef TOPOLOGY_COLLECTIVES_PARCEL_H
#define TOPOLOGY_COLLECTIVES_PARCEL_H

#include "collectives/collective.h"

typedef struct {
    ql_message *message;
    int owner;
} ql_parcel;

/* Its message is NULL when out of memory. */
ql_parcel ql_parcel_pack(const ql_collective *call, int owner, const void *data);
/* Checks its size and owner. After a failure there is no message to free. */
ql_status ql_parcel_receive(const ql_collective *call, int link, ql_parcel *parcel);
/* Copies the data to the `index`th place of the call's output, and frees the message. */
void ql_parcel_unpack(const ql_collective *call, ql_parcel parcel, int index);

#endif
