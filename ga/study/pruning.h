/* What trials have reported, and what follows from it: which trials are not worth finishing, by successive
 * halving (Li and others, 2020), and where those would have ended. See bars.h for the words.
 *
 * A `horizon` limits a call to the trials with lower ids. */
#ifndef GA_STUDY_PRUNING_H
#define GA_STUDY_PRUNING_H

#include <quadlink/internal/bars.h>
#include <quadlink/internal/list.h>

typedef struct {
    uint64_t id;
    double step, cost;
} ql_kept_report;

/* One objective in one rung, in order of id. */
typedef struct {
    int rung;
    size_t objective;
    QL_LIST(ql_kept_report) reports;
} ql_report_series;

/* All zero is empty. */
typedef QL_LIST(ql_report_series) ql_reports;

void ql_reports_clear(ql_reports *reports);
/* Whether the trial has no report of an earlier step in this one's rung. */
bool ql_reports_is_first(const ql_reports *reports, uint64_t id, double step);
/* It replaces any that the trial has in that rung, so an attempt that is repeated counts once. */
ql_status ql_reports_note(ql_reports *reports, size_t objective, ql_kept_report report);
/* For a trial that has ended and was not pruned. Only a feasible one sets a standard for others, so the
 * reports of the rest are dropped. */
ql_status ql_reports_end(ql_reports *reports, const ql_problem *problem, const ql_scored *trial);

void ql_reports_put_bars(const ql_reports *reports, size_t objectives, uint64_t horizon, ql_writer *out);
/* The objectives with which a pruned trial might have ended. They are finite. */
void ql_reports_estimate(const ql_reports *reports, const ql_problem *problem, uint64_t id, uint64_t horizon,
                         double *values);

void ql_reports_save(const ql_reports *reports, ql_writer *out);
ql_status ql_reports_load(ql_reports *reports, size_t objectives, ql_reader *in);

#endif
