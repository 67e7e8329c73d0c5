/* Ends a host that has lost its root but cannot wind down, because a node computes or blocks without ever
 * waiting. Nobody else would: a cable that is cut does not end a host's stdin, and a task has no such stdin.
 */
#ifndef CLUSTER_LAUNCH_EXIT_WATCHDOG_H
#define CLUSTER_LAUNCH_EXIT_WATCHDOG_H

#include <quadlink/runtime.h>

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    int exit_status;
    int wakeup;           /* an eventfd */
    _Atomic ql_time left; /* QL_FOREVER unless it is tripped */
    atomic_bool disarmed;
    pthread_t thread;
} ql_exit_watchdog;

ql_status ql_exit_watchdog_arm(ql_exit_watchdog *watchdog, int exit_status);
/* The program exits a few seconds after this long, or sooner if it was to already. QL_FOREVER calls that off.
 * Any thread may call it, and it never waits. */
void ql_exit_watchdog_trip(ql_exit_watchdog *watchdog, ql_time within);
/* Once nothing can trip it any more. */
void ql_exit_watchdog_disarm(ql_exit_watchdog *watchdog);

#endif
