/* What a program is started with: its folder, its arguments and its environment. */
#ifndef EVALUATE_PROGRAM_ENVIRONMENT_H
#define EVALUATE_PROGRAM_ENVIRONMENT_H

#include "program/runner.h"

#define QL_PARAMETER_PREFIX "QL_PARAM_"

void ql_put_variable_name(ql_writer *out, const char *parameter);
/* Refuses parameters that would share a variable. */
ql_status ql_environment_check(const ql_program *program);
/* Appends a note on each parameter whose variable is spelt differently from its name. */
void ql_environment_describe(const ql_program *program, ql_writer *out);

/* The `put_arguments` of the kinds that the shell runs. */
void ql_put_shell_arguments(const char *text, ql_writer *plan);
/* Writes the runner's `plan`. With a `try`, the environment also has the candidate. */
void ql_runner_plan(ql_runner *runner, const ql_try *try);

#endif
