/* The public face of a study, for a caller that evaluates the trials itself.
 *
 *     open.c     makes one from a job
 *     turns.c    asks and tells
 *     storage.c  saves and restores */
#ifndef JOB_ASK_TELL_GA_H
#define JOB_ASK_TELL_GA_H

#include <quadlink/ga.h>
#include <quadlink/internal/job.h>
#include <quadlink/internal/study.h>

typedef QL_LIST(ql_candidate) ql_candidate_list;

struct ql_ga {
    ql_job *job; /* a checked copy of the user's */
    ql_study *study;
    ql_time started; /* when the study's clock stood at 0 */
    /* What the calls of those names last gave. */
    ql_candidate_list asked, best;
    QL_LIST(double) best_numbers;
    ql_writer params;
};

/* Takes over a job that has not been checked, even on failure. */
ql_status ql_ga_open(ql_job *job, ql_ga **ga);
/* QL_MISUSE for a search that is NULL, or that an earlier failure has left unfit to go on. */
ql_status ql_ga_check(const char *call, const ql_ga *ga);

#endif
