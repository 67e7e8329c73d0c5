/* Runs one node program on each kind of platform that users have, and on random wirings. */
#ifndef TESTS_TOPOLOGY_PLATFORMS_H
#define TESTS_TOPOLOGY_PLATFORMS_H

#include "topology/network.h"

#include <string.h>

typedef enum {
    IN_MEMORY, /* the first three are on the virtual clock */
    ON_A_MACHINE,
    ON_MODELLED_HOSTS,
    ON_REAL_THREADS,
    ON_REAL_HOSTS
} platform;

/* That sanitizer is slow to start the processes of links, and finds nothing on the virtual clock's one
 * thread. */
#ifdef __SANITIZE_THREAD__
#define SIMULATED_PLATFORMS ON_A_MACHINE
#else
#define SIMULATED_PLATFORMS ON_REAL_THREADS
#endif

/* The call fails with this status, and its error text holds `text`. */
#define REQUIRE_ERROR(call, status, text) REQUIRE((call) == (status) && strstr(ql_error_text(), text))

/* As run_network. The program's argument points to the seed. There are three hosts, or one for each node. */
ql_status run_on(platform where, const char *description, uint64_t seed, int (*program)(ql_node *, void *));

/* Writes a topology file of 1 to 9 nodes, often with double links and self-links, and gives its name. */
const char *random_wiring(uint64_t seed);

/* A number below `bound` that depends on the four others alone, so that every node can work it out. */
uint32_t drawn(uint64_t seed, int a, int b, int c, uint32_t bound);

/* Checks the program on random wirings on the virtual clock, and on a few of them on the real one. */
void assert_runs_anywhere(int (*program)(ql_node *, void *));

#endif
