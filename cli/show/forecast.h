/* A plan's figures and its chart of processor use, for a terminal. */
#ifndef CLI_SHOW_FORECAST_H
#define CLI_SHOW_FORECAST_H

#include <quadlink/internal/plan.h>

void ql_print_study(const ql_plan_study *study);

#endif
