/* Which trials are not worth finishing, by successive halving (Li and others, 2020). A trial is judged at its
 * second report, its fourth, its eighth and so on. It may go on if it is in the better half of the latest
 * that were judged at the same step. */
#ifndef GA_STUDY_PRUNING_H
#define GA_STUDY_PRUNING_H

#include <quadlink/internal/study.h>

typedef struct {
    uint64_t id;
    int64_t step;
    double value;
} ql_judged_report;

typedef QL_LIST(ql_judged_report) ql_reports;

/* A report that is noted again replaces the old one. */
ql_status ql_reports_note(ql_reports *reports, const ql_event *report);
/* Whether the report's trial should stop. Only trials with ids below `horizon` are compared with it. */
bool ql_reports_condemn(const ql_reports *reports, const ql_problem *problem, const ql_event *report,
                        uint64_t horizon);

#endif
