/* Finding the QL_PARAM_ variables that a command reads and does not get. */
#ifndef EVALUATE_PROGRAM_VARIABLES_H
#define EVALUATE_PROGRAM_VARIABLES_H

#include <quadlink/internal/evaluation.h>

/* See ql_fitness_check_code. It takes a ql_program. */
ql_status ql_check_variables(const ql_problem *problem);

#endif
