/* Finding the QL_PARAM_ variables that a command reads and does not get. */
#ifndef EVALUATE_PROGRAM_VARIABLES_H
#define EVALUATE_PROGRAM_VARIABLES_H

#include <quadlink/internal/evaluation.h>

/* Both take a ql_program. The first gives QL_INVALID for a name that is plainly misspelt or a parameter that
 * templates leave out, and the second appends a note about one that may be. */
ql_status ql_check_variables(const ql_problem *problem);
void ql_describe_variables(const ql_problem *problem, ql_writer *out);

#endif
