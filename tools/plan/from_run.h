/* The plan that describes a run. */
#ifndef TOOLS_PLAN_FROM_RUN_H
#define TOOLS_PLAN_FROM_RUN_H

#include <quadlink/internal/yaml.h>

/* The run may be finished, interrupted or still going, and its folder is only read. The document is an
 * ordinary plan that needs nothing else. */
ql_status ql_plan_from_run(const char *folder, ql_yaml **document);

#endif
