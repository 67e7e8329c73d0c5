/* Runs some of an evaluation's steps in its folder, and gathers what each gives. */
#ifndef EVALUATE_PROGRAM_STEP_RESULTS_H
#define EVALUATE_PROGRAM_STEP_RESULTS_H

#include "program/runner.h"

/* The `ask` of steps. If some remain, the results so far are left with the trial's folder. */
ql_status ql_steps_ask(ql_runner *runner, ql_try *try);

#endif
