/* What the machine, and not the candidate, did to a program. */
#ifndef EVALUATE_PROGRAM_SURROUNDINGS_H
#define EVALUATE_PROGRAM_SURROUNDINGS_H

#include "program/runner.h"

/* For a program that has just answered or ended. QL_SYSTEM, with the cause, if the machine ran out of
 * something meanwhile, so that neither an answer nor a failure can be trusted. A full disk is first
 * relieved of the node's private folders. */
ql_status ql_check_surroundings(ql_runner *runner, int64_t lasted_ns, bool with_disk);

/* If the shell could not run a file that exists, adds the reason to the error's text. */
void ql_explain_refusal_to_run(const ql_runner *runner);

#endif
