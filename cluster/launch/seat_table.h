/* The hosts that a run will have: from the placement, or else the step, or else the topology. */
#ifndef CLUSTER_LAUNCH_SEAT_TABLE_H
#define CLUSTER_LAUNCH_SEAT_TABLE_H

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
} ql_seat_table;

/* Clear the table either way. */
ql_status ql_seat_table_make(const ql_launch *launch, ql_seat_table *table);
void ql_seat_table_clear(ql_seat_table *table);

/* The hosts on the seat's machine, itself included. */
int ql_seat_table_sharers(const ql_seat_table *table, int seat);
/* Which of those it is, from 0. */
int ql_seat_table_place(const ql_seat_table *table, int seat);
/* Whether all are on the root's machine. */
bool ql_seat_table_is_local(const ql_seat_table *table);

/* Where a host should listen for its neighbours when the root is at this address: on no more than loopback if
 * the root is. */
const char *ql_listen_like(const char *address);

#endif
