/* Passes a wiring's messages between two hosts that can reach only the root. It holds little: links are
 * rendezvous, so a sender waits for the far end. */
#ifndef CLUSTER_ROOT_RELAY_H
#define CLUSTER_ROOT_RELAY_H

#include "event_loop.h"

typedef struct ql_relay ql_relay;

/* If either stream goes down, the event loop gets QL_CONTROL_BROKEN. After a failure *relay is still to be
 * freed. */
ql_status ql_relay_open(ql_peer *a, ql_peer *b, uint64_t wiring, ql_relay **relay);
/* Accepts NULL. */
void ql_relay_free(ql_relay *relay);

#endif
