/* How a candidate of result.json stands with its written constraints. */
#ifndef CLI_SHOW_CONSTRAINTS_H
#define CLI_SHOW_CONSTRAINTS_H

#include <jansson.h>

/* A line for each, such as `gain 81.2 (at least 80)`. */
void ql_print_constraints(const json_t *candidate);
/* Removes those of its `values` that such a line shows, apart from the objective. */
void ql_drop_constrained_values(json_t *candidate);

#endif
