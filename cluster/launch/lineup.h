/* The hosts that a run will have: from the placement, or else the step, or else the topology. */
#ifndef CLUSTER_LAUNCH_LINEUP_H
#define CLUSTER_LAUNCH_LINEUP_H

#include "launch/launchers/launcher.h"

#include <quadlink/internal/launch.h>

#define QL_LOOPBACK "tcp://127.0.0.1:*"
#define QL_EVERYWHERE "tcp://*:*"

typedef struct {
    ql_host_list list; /* by seat, so never empty */
    ql_seat *seats;
    bool in_step; /* then the hosts are running already */
    ql_step step;
    char *names; /* behind those from the placement */
} ql_lineup;

/* Clear the lineup either way. */
ql_status ql_lineup_draw_up(const ql_launch *launch, ql_lineup *lineup);
void ql_lineup_clear(ql_lineup *lineup);

/* The hosts on the seat's machine, itself included. */
int ql_lineup_sharers(const ql_lineup *lineup, int seat);
/* Whether all are on the root's machine. */
bool ql_lineup_is_local(const ql_lineup *lineup);

/* Where a host should listen for its neighbours when the root is at this address: on no more than loopback if
 * the root is. */
const char *ql_listen_like(const char *address);

#endif
