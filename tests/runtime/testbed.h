/* Hosts within one test program, on a modelled network or over ZeroMQ on loopback. */
#ifndef TESTS_RUNTIME_TESTBED_H
#define TESTS_RUNTIME_TESTBED_H

#include "scenario.h"

#include <quadlink/internal/net.h>

#define LOOPBACK "tcp://127.0.0.1:*"

/* All zero is empty. */
typedef struct {
    ql_network_model *model; /* NULL over ZeroMQ */
    ql_key key;
    ql_exchange *hosts[3];
    ql_connection *dialled[2], *accepted[2]; /* the two ends of the connection from host i to host i + 1 */
} testbed;

extern const ql_link_costs typical_costs;

/* Up to three hosts, each of which has dialled the next. NULL costs mean ZeroMQ. */
testbed testbed_chain(int count, const ql_link_costs *costs, ql_time timeout);
/* One more exchange on the same network, which the caller closes. */
ql_exchange *testbed_exchange(const testbed *bed, ql_time timeout);
/* Leaves it empty. */
void testbed_free(testbed *bed);

/* A scenario that leaves the virtual clock out if its network is `real`. */
#define on_network(real, body, arg)                                                                          \
    {                                                                                                        \
#body, run_on_network, NULL, NULL, &(scenario) {                                                     \
            body, arg, (real) ? &(ql_settings){.threads = 4} : NULL                                          \
        }                                                                                                    \
    }
void run_on_network(void **state);

ql_stream *open_stream(ql_connection *connection, uint64_t number);
/* A message whose bytes follow from its size, and a check of one, which frees it. */
ql_message *patterned(size_t size);
void expect_patterned(ql_message *message, size_t size);
/* Receives such a message. */
void expect_arrival(ql_stream *stream, size_t size);
/* Waits until the stream is down, with nothing left to receive. */
void expect_down(ql_stream *stream, const char *text);

#endif
