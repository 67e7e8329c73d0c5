#ifndef CLI_SHOW_IMPORTANCE_H
#define CLI_SHOW_IMPORTANCE_H

#include <quadlink/job.h>

/* A line with the most important parameters, for each objective that has shares for several. */
void ql_print_importance(const ql_result *result);

#endif
