/* Making sure that nothing which a group started is still running. */
#ifndef QUADLINK_INTERNAL_DRAIN_H
#define QUADLINK_INTERNAL_DRAIN_H

#include <quadlink/runtime.h>

/* If any process is left in the group, or in a group nested in it that its maker never freed, cancels them
 * all and waits for them to end. Works in a cancelled process. Accepts NULL. */
void ql_group_drain(ql_group *group);

#endif
