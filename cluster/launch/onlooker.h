/* Talking to whoever waits for a launch. */
#ifndef CLUSTER_LAUNCH_ONLOOKER_H
#define CLUSTER_LAUNCH_ONLOOKER_H

#include <quadlink/internal/error.h>
#include <quadlink/internal/launch.h>

/* How often an onlooker is asked whether it is interrupted. */
#define QL_GLANCE (50 * QL_MILLISECOND)

/* Also true once this program's orders are withdrawn. */
bool ql_is_interrupted(const ql_onlooker *onlooker);
void ql_say(const ql_onlooker *onlooker, const char *format, ...) QL_PRINTF(2, 3);
/* ql_say for a cluster's settings, whose context is the onlooker. */
void ql_say_line(const char *line, void *onlooker);

#endif
