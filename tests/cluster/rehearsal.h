/* Clusters on the modelled network, for tests. A test is a script that runs as a process, and gives the line
 * of its first failed check. */
#ifndef TESTS_CLUSTER_REHEARSAL_H
#define TESTS_CLUSTER_REHEARSAL_H

#include "topology/network.h"

#include <quadlink/internal/codec.h>
#include <quadlink/internal/simulation.h>

#define TIMEOUT (10 * QL_SECOND)
#define LATENCY QL_MILLISECOND
/* Ample for any exchange of messages, and far short of every timeout. */
#define MOMENT (100 * QL_MILLISECOND)

/* The call fails with this status, and its error text holds `text`. */
#define REQUIRE_FAILURE(call, status, text) REQUIRE((call) == (status) && strstr(ql_error_text(), text))

typedef struct rehearsal {
    /* Set by the test. */
    const char *topology;
    int seats;
    bool open, relayed;
    uint64_t seed;
    ql_node_program program; /* its `arg` is the rehearsal */
    /* Replaces ql_cluster_serve. */
    ql_status (*serve)(ql_exchange *exchange, const ql_ticket *ticket, struct rehearsal *stage);
    void *own;

    ql_simulation *simulation;
    ql_cluster *cluster;
    ql_topology *wiring;
    ql_writer said; /* the root's lines */
    int exit_status;
} rehearsal;

/* Founds the cluster, runs the script, and checks that it passed and that every host then ended. */
void rehearse(rehearsal *stage, int (*script)(rehearsal *stage));
/* Awaits the seats, and runs the program. */
ql_status perform(rehearsal *stage);
bool was_said(const rehearsal *stage, const char *text);

#endif
