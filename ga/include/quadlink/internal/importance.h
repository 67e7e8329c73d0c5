/* How much each parameter matters to an objective: Sobol's total-effect index over the whole
 * space, as a share of the sum of them all. docs/report.md has the method and its limits. */
#ifndef QUADLINK_INTERNAL_IMPORTANCE_H
#define QUADLINK_INTERNAL_IMPORTANCE_H

#include <quadlink/internal/sample.h>

/* Writes a share for each parameter. They add up to 1, or are all 0 if the trials say nothing. The order of
 * the sample does not matter, and the work is bounded whatever the problem. */
ql_status ql_importance_measure(const ql_problem *problem, const ql_sample *sample, size_t objective,
                                double *shares);

#endif
