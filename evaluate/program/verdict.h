/* Why an evaluation by a program failed, and the trace that it leaves. */
#ifndef EVALUATE_PROGRAM_VERDICT_H
#define EVALUATE_PROGRAM_VERDICT_H

#include "program/runner.h"

/* These give QL_FAILED, with a cause to which `besides` is added. The first is for a program that has ended,
 * and the second stops one that has not. */
ql_status ql_fail_by_ending(ql_runner *runner, const char *besides);
ql_status ql_fail_by_timeout(ql_runner *runner, const char *besides);
/* Passes a try's status on. If the program may have been signalled together with its host, this first waits a
 * little for the run to be cancelled, so that the candidate is not blamed. */
ql_status ql_await_verdict(ql_runner *runner, ql_status status, int64_t lasted_ns);
/* Gives the evaluation its trace and `failed`. `status` is QL_OK or QL_FAILED. */
ql_status ql_record_verdict(ql_runner *runner, ql_status status, ql_evaluation *evaluation);
/* Passes on the status of a try, unless a report has pruned it. Whatever the program did after that report
 * depends on how soon it was stopped, and so counts for nothing. */
ql_status ql_heed_progress(ql_runner *runner, ql_status status);

#endif
