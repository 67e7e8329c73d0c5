/* What the repeats of a plan say together. */
#ifndef TOOLS_PLAN_FORECAST_H
#define TOOLS_PLAN_FORECAST_H

#include "plan/net.h"

/* Fills `first`, which starts empty, with the first repeat's schedule. */
ql_status ql_forecast_make(const ql_plan *plan, ql_plan_model model, ql_forecast *forecast,
                           ql_schedule *first);
/* Only the mean time, on the plan's processors or on unlimited ones. */
ql_status ql_forecast_mean(const ql_plan *plan, ql_plan_model model, bool unlimited, double *mean_s);
/* Sets the forecast's `fewest_processors` and `unlimited_s`. */
ql_status ql_forecast_minimum(const ql_plan *plan, ql_plan_model model, ql_forecast *forecast);

#endif
