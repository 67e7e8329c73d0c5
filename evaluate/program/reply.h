/* The meaning of what a program answers. An evaluation's results are gathered in parts, from lines and from
 * matches of patterns, and a later part replaces an earlier value or note of the same name. */
#ifndef EVALUATE_PROGRAM_REPLY_H
#define EVALUATE_PROGRAM_REPLY_H

#include <quadlink/internal/evaluation.h>
#include <quadlink/internal/list.h>

typedef QL_LIST(double) ql_residual_list;

/* All that has been gathered lives in the evaluation's values and in the notes, so each part may be taken
 * through a new one of these. QL_FAILED, below, gives the cause of the candidate's failure. */
typedef struct {
    const ql_problem *problem;
    ql_evaluation *evaluation;
    ql_writer *notes; /* as a trace holds them */
    bool declined;    /* the program meant the failure, by FAIL or by a value that is not finite */
} ql_results;

/* Makes every value missing, which is NaN, and forgets the notes. */
void ql_results_begin(ql_results *results);
/* Takes a RESULT or FAIL line apart in place. A `sites` note is stored in the improved genome too. */
ql_status ql_results_take_line(ql_results *results, char *line);
/* The same for a RESIDUALS line. The sum of their squares is the objective. */
ql_status ql_results_take_residuals(ql_results *results, char *line, ql_residual_list *residuals);
/* Takes one value or note. Messages say that `source` gave it. */
ql_status ql_results_take_text(ql_results *results, const char *source, const char *name, const char *text);
bool ql_results_have(const ql_results *results, const char *name);
/* Refuses what is missing, and completes the constraints. */
ql_status ql_results_finish(ql_results *results);

/* Makes a program's text fit for one line of a UTF-8 file, in place. */
void ql_make_presentable(char *text);

#endif
