/* The threads and runtimes of a host. */
#ifndef CLUSTER_LAUNCH_THREADS_H
#define CLUSTER_LAUNCH_THREADS_H

#include <quadlink/internal/launch.h>

/* The scheduler threads for one of `sharers` hosts that have `cores` between them, or with 0 the machine's.
 * It is never more than this program may use, so a task that is bound to its own cores keeps them all. */
int ql_share_of_cores(int cores, int sharers);

/* ql_run for a body that can fail: its status and text become the caller's. */
ql_status ql_run_fallible(ql_status (*body)(void *), void *arg, const ql_settings *settings);
/* In a process: runs the body in another, which is cancelled once the `interrupted` callback says so or this
 * program's orders are withdrawn. */
ql_status ql_run_interruptibly(ql_status (*body)(void *), void *arg, const ql_launch_callbacks *callbacks);

#endif
