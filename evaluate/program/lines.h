/* Commands and workers: a line of JSON goes in, and a RESULT or FAIL line comes out. */
#ifndef EVALUATE_PROGRAM_LINES_H
#define EVALUATE_PROGRAM_LINES_H

#include "program/runner.h"

/* The `evaluate` of a program whose style has `ask`. */
ql_status ql_lines_evaluate(const ql_problem *problem, void *runner, uint64_t seed, ql_evaluation *list,
                            size_t count);
/* The `evaluate_some` of a worker, whose workspace is its runner. */
ql_status ql_lines_evaluate_some(void *workspace, uint64_t seed, ql_evaluation *list, size_t count,
                                 size_t *done);

/* ---- For `ask` ---- */

/* Forgets the program's earlier output, and starts to send it the request. */
void ql_lines_send(ql_runner *runner);
/* When this many of the job's timeouts have passed since `begun_ns`. */
int64_t ql_lines_deadline(const ql_runner *runner, int64_t begun_ns, int timeouts);
/* Starts what the runner's plan says, and fails unless it ends well or gives up in time. */
ql_status ql_lines_run_to_end(ql_runner *runner);
/* Whether its answer is FAIL. */
bool ql_lines_gave_up(const ql_runner *runner);
/* The evaluation's results, with the runner's notes. */
ql_results ql_lines_results(ql_runner *runner, ql_evaluation *evaluation);
/* Adds the answer that the program has printed to the results, which have been begun. */
ql_status ql_lines_take_answer(ql_runner *runner, ql_evaluation *evaluation);
/* Refuses the results if one is missing, and completes the constraints. */
ql_status ql_lines_finish(ql_runner *runner, ql_evaluation *evaluation);
/* Begins, takes and finishes, for a program whose one answer has all the results. */
ql_status ql_lines_read_answer(ql_runner *runner, ql_evaluation *evaluation);

#endif
