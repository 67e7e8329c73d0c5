/* Ends a host that has lost its root but cannot wind down, because a node computes or blocks without ever
 * waiting. Nobody else would: a cable that is cut does not end a host's stdin, and a task has no such stdin.
 */
#ifndef CLUSTER_LAUNCH_BACKSTOP_H
#define CLUSTER_LAUNCH_BACKSTOP_H

#include <quadlink/runtime.h>

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    int exit_status;
    int bell; /* an eventfd */
    atomic_bool tripped, disarmed;
    pthread_t thread;
} ql_backstop;

ql_status ql_backstop_arm(ql_backstop *backstop, int exit_status);
/* The program exits in a few seconds, unless it is disarmed. Any thread may call it, and it never waits. */
void ql_backstop_trip(ql_backstop *backstop);
/* Once nothing can trip it any more. */
void ql_backstop_disarm(ql_backstop *backstop);

#endif
