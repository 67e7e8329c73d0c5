/* An evaluation's side of `templates` and `read`. Each call does nothing for a job without its key. What they
 * gather lives in the evaluation's values and the runner's notes, which have been begun; see reply.h. */
#ifndef EVALUATE_PROGRAM_MATCHES_H
#define EVALUATE_PROGRAM_MATCHES_H

#include "program/runner.h"

/* Before an evaluation's first program: removes the files that patterns will read, so that no old one passes
 * for a result, and fills the templates. */
ql_status ql_runner_write_decks(ql_runner *runner, const ql_try *try, const char *folder);
/* As each program starts, once the request is written. */
void ql_matches_listen(ql_runner *runner);
/* When each has ended: takes what the patterns on stdout have matched, and leaves the others missing. */
ql_status ql_matches_take_output(ql_runner *runner, ql_evaluation *evaluation);
/* After the last: the same for the patterns on files, of which each must match. */
ql_status ql_matches_take_files(ql_runner *runner, ql_evaluation *evaluation, const char *folder);
/* Then: refuses whatever is still missing, with the nearest lines that this runner has seen. */
ql_status ql_matches_require(ql_runner *runner, ql_evaluation *evaluation);

/* Whether there is a pattern for every objective, and for every result that the constraints name. */
bool ql_matches_suffice(const ql_program *program);

#endif
