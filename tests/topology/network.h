/* Runs node programs for tests. cmocka's checks cannot be used inside a process, so a program reports a
 * failed check as its status. */
#ifndef TESTS_TOPOLOGY_NETWORK_H
#define TESTS_TOPOLOGY_NETWORK_H

#include <quadlink/topology.h>

/* Ends the node's program, with the line's number as its status, unless the condition holds. */
#define REQUIRE(condition)                                                                                   \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            return __LINE__;                                                                                 \
    } while (0)

#define ON_THREADS ((ql_settings){.threads = 4})
#define SIMULATED ((ql_settings){.virtual_clock = true, .seed = 7})

/* ql_run's failure, or else what ql_topology_run gave, with its error text. */
ql_status run_network(const char *description, ql_settings settings, int (*program)(ql_node *, void *),
                      void *arg);

#endif
