/* The run's object space on one host. Its messages are control messages, and pass through the event loop on
 * both sides. So the root deals with a host's calls and with its loss in one order: a commit either comes
 * before the loss and counts, or is never read. */
#ifndef CLUSTER_HOST_SPACE_H
#define CLUSTER_HOST_SPACE_H

#include "event_loop.h"

#include <quadlink/internal/shared_space.h>

/* Where a space's messages go: to the loop, which passes them on. */
typedef struct {
    ql_event_loop *loop;
    uint64_t identity; /* on the root, of the host that they are for */
} ql_space_route;

/* Its context is a route. */
ql_space_send ql_space_post;

/* A simulated node's way to the space, along the spanning tree. NULL if memory is short. */
ql_object_space *ql_space_on_machine(ql_object_space *space, const ql_machine *machine, int hops);

#endif
