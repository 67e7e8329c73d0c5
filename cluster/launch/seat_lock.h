/* A root cannot tell whether a host that it has lost still lingers, and starts another. This keeps the two
 * from working on one machine at once. */
#ifndef CLUSTER_LAUNCH_SEAT_LOCK_H
#define CLUSTER_LAUNCH_SEAT_LOCK_H

#include "launch/orders.h"

/* False if another program on this machine has the seat. Otherwise *descriptor holds it until it is closed,
 * or is -1 where the system cannot tell. */
bool ql_seat_lock_take(const ql_orders *orders, int *descriptor);

#endif
