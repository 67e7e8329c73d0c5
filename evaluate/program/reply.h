/* The meaning of a program's RESULT or FAIL line. */
#ifndef EVALUATE_PROGRAM_REPLY_H
#define EVALUATE_PROGRAM_REPLY_H

#include <quadlink/internal/evaluation.h>
#include <quadlink/internal/list.h>

typedef QL_LIST(double) ql_residual_list;

/* Reads a RESIDUALS line, and makes the sum of their squares the objective. The rest is as for the next call,
 * which must follow it. */
ql_status ql_residuals_read(const ql_problem *problem, char *line, ql_evaluation *evaluation,
                            ql_residual_list *residuals, bool *declined);

/* Sets the evaluation's values, appends the notes as a trace holds them, and stores a `sites` note in the
 * improved genome. The line is taken apart in place. QL_FAILED gives the cause of the candidate's failure.
 * `*declined` says whether the program meant that, by FAIL or by a value that is not finite. */
ql_status ql_reply_read(const ql_problem *problem, char *line, ql_evaluation *evaluation, ql_writer *notes,
                        bool *declined);

/* Makes a program's text fit for one line of a UTF-8 file, in place. */
void ql_make_presentable(char *text);

#endif
