/* Talking to whoever waits for a launch. */
#ifndef CLUSTER_LAUNCH_CALLBACKS_H
#define CLUSTER_LAUNCH_CALLBACKS_H

#include <quadlink/internal/error.h>
#include <quadlink/internal/launch.h>

/* How often the `interrupted` callback is polled. */
#define QL_POLL_INTERVAL (50 * QL_MILLISECOND)

/* Also true after ql_launch_interrupt, and once this program's orders are withdrawn. */
bool ql_is_interrupted(const ql_launch_callbacks *callbacks);
void ql_say(const ql_launch_callbacks *callbacks, const char *format, ...) QL_PRINTF(2, 3);
/* ql_say for a cluster's settings, whose context is the callbacks. */
void ql_say_line(const char *line, void *callbacks);

#endif
