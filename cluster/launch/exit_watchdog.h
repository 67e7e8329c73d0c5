/* Ends a host whose run is over but that cannot wind down, because a node computes or blocks without ever
 * waiting. Nobody else would: a cable that is cut does not end a host's stdin, a task has no such stdin, and
 * nobody but the root knows that its run has failed. */
#ifndef CLUSTER_LAUNCH_EXIT_WATCHDOG_H
#define CLUSTER_LAUNCH_EXIT_WATCHDOG_H

#include <quadlink/runtime.h>

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    pthread_mutex_t lock; /* guards the next two */
    int exit_status;
    char last_words[1024];
    int wakeup;           /* an eventfd */
    _Atomic ql_time left; /* QL_FOREVER unless it is tripped */
    atomic_bool disarmed;
    pthread_t thread;
} ql_exit_watchdog;

ql_status ql_exit_watchdog_arm(ql_exit_watchdog *watchdog, int exit_status);
/* The program exits a few seconds after this long, or sooner if it was to already. QL_FOREVER calls that off.
 * Any thread may call it, and it never waits. */
void ql_exit_watchdog_trip(ql_exit_watchdog *watchdog, ql_time within);
/* Trips it at once. If it has to end the program, it prints the text's first line and gives this status. */
void ql_exit_watchdog_fail(ql_exit_watchdog *watchdog, int exit_status, const char *text);
/* Once nothing can trip it any more. */
void ql_exit_watchdog_disarm(ql_exit_watchdog *watchdog);

#endif
