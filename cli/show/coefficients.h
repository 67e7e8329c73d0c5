#ifndef CLI_SHOW_COEFFICIENTS_H
#define CLI_SHOW_COEFFICIENTS_H

#include <quadlink/job.h>

/* Prints a linear model's coefficients and the warnings about them, or nothing for any other result. */
void ql_print_coefficients(const ql_result *result);

#endif
