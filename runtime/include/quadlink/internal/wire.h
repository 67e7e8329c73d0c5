/* A modelled link without a connection under it: a wire from one simulated processor to another. It is light
 * enough for tens of thousands of nodes, and cannot be struck by faults as a modelled network can.
 *
 * A message costs the sender's processor its part, waits for the line and crosses it, costs the receiver's
 * processor the same, and is then offered. The send ends one latency after it is taken. On a
 * buffered output that has room, the send ends once its own processor has done its part. */
#ifndef QUADLINK_INTERNAL_WIRE_H
#define QUADLINK_INTERNAL_WIRE_H

#include <quadlink/internal/net.h>
#include <quadlink/internal/processor.h>

typedef struct ql_wire ql_wire;

typedef struct {
    ql_link *end; /* unjoined */
    ql_processor *processor;
} ql_wire_end;

/* For the virtual clock. A wire has no jitter. Free it even after a failure. */
ql_status ql_wire_lay(ql_wire_end a, ql_wire_end b, const ql_link_costs *costs, ql_wire **wire);
/* Takes both ends down, and waits for their senders. Call it before they are freed. Accepts NULL. */
void ql_wire_free(ql_wire *wire);

#endif
