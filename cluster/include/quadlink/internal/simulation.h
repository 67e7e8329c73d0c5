/* A whole cluster in one runtime on the virtual clock: every host is a group of processes with a modelled
 * exchange. The same seeds give the same run. All calls are for processes of that runtime.
 *
 * Here a host is known by the order in which it was started: the root is 0, then come the seats, and then the
 * joiners. The cluster numbers joiners in the order in which they reach the root, which may differ. */
#ifndef QUADLINK_INTERNAL_SIMULATION_H
#define QUADLINK_INTERNAL_SIMULATION_H

#include <quadlink/internal/cluster.h>

typedef struct ql_simulation ql_simulation;

typedef struct {
    ql_cluster_settings cluster; /* every host has one core */
    ql_link_costs costs;
    uint64_t seed;
    bool relayed; /* the seated hosts do not listen */
    /* The life of every host but the root, such as a call of ql_cluster_serve. */
    ql_status (*serve)(ql_exchange *exchange, const ql_ticket *ticket, void *arg);
    void *arg;
} ql_simulation_settings;

/* Founds the cluster and starts a host for each seat. They have yet to be awaited, so faults may strike them
 * on their way. */
ql_status ql_simulation_new(const ql_simulation_settings *settings, ql_simulation **simulation);
/* Frees the cluster, gives the hosts three timeouts to end, and then cancels them. QL_FAILED names one that
 * had not ended by itself. Accepts NULL. */
ql_status ql_simulation_free(ql_simulation *simulation);

/* The root's, for ql_cluster_await_seats and ql_cluster_run. */
ql_cluster *ql_simulation_cluster(const ql_simulation *simulation);
int ql_simulation_host_count(const ql_simulation *simulation);

/* Starts a host without a seat. `host` may be NULL. */
ql_status ql_simulation_join(ql_simulation *simulation, int nodes, bool listens, int *host);
/* Waits for a host other than the root to end, and gives what `serve` did, with its error text. */
ql_status ql_simulation_await(ql_simulation *simulation, int host);

/* Faults. They never wait, and do nothing to a host that has ended. Of the root, `kill` only closes the
 * connections. */
void ql_simulation_kill(ql_simulation *simulation, int host);
void ql_simulation_leave(ql_simulation *simulation, int host);
/* The host computes on, but nothing passes for `duration`, which may be QL_FOREVER. */
ql_status ql_simulation_silence(ql_simulation *simulation, int host, ql_time duration);
/* Between two hosts only. QL_FAULT_NONE mends it. */
void ql_simulation_cut(ql_simulation *simulation, int a, int b, ql_fault fault);

#endif
