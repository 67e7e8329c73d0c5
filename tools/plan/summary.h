/* The answer for a plan that names its kind of selection: how long it takes, and what limits it. */
#ifndef TOOLS_PLAN_SUMMARY_H
#define TOOLS_PLAN_SUMMARY_H

#include "plan/plan.h"

#include <quadlink/internal/plan.h>

/* Sets the outcome's `limit` and `summary` from its forecasts and from two further ones. */
ql_status ql_plan_summarise(const ql_plan *plan, ql_plan_outcome *outcome);

#endif
