/* What the machine, and not the candidate, did to a program. */
#ifndef EVALUATE_PROGRAM_SURROUNDINGS_H
#define EVALUATE_PROGRAM_SURROUNDINGS_H

#include "program/runner.h"

/* For a program that has just answered or ended. QL_SYSTEM, with the cause, if the machine ran out of
 * something meanwhile, so that neither an answer nor a failure can be trusted. */
ql_status ql_check_surroundings(const ql_runner *runner, bool with_disk);

/* If the shell could not run a file that exists, adds the reason to the error's text. */
void ql_explain_refusal_to_run(const ql_runner *runner);

#endif
