/* Lets a host sleep until there may be a reason to end. */
#ifndef CLUSTER_LAUNCH_INTERRUPTION_H
#define CLUSTER_LAUNCH_INTERRUPTION_H

#include <quadlink/internal/launch.h>

bool ql_launch_was_interrupted(void);

/* Has every sleeper look again. Any thread may call it, and so may a signal handler. */
void ql_launch_wake(void);
/* From a process: sleeps for at most `longest`, unless the count of wakings differs from *wakings, and
 * updates that. So whoever tests a condition between two calls misses no waking. */
ql_status ql_launch_await_waking(unsigned *wakings, ql_time longest);

#endif
