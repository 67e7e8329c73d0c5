/* Judging a trial by what it reports from its middle. A study fixes a trial's bars from the reports of
 * earlier trials, and they are all that judging needs, so they can travel to the node that runs it.
 *
 * A report is a step, and a cost for each objective: less is better, infinity is worst, and NAN says that
 * the objective was not reported. Steps from one power of two up to the next make a rung, and only a trial's
 * first report in each rung counts. */
#ifndef QUADLINK_INTERNAL_BARS_H
#define QUADLINK_INTERNAL_BARS_H

#include <quadlink/internal/problem.h>

static inline bool ql_step_has_rung(double step) {
    return step > 0 && isfinite(step);
}

static inline int ql_rung_of(double step) {
    return ilogb(step);
}

static inline double ql_reported_cost(const ql_problem *problem, size_t objective, double value) {
    return !isfinite(value) ? INFINITY : problem->objectives[objective].maximize ? -value : value;
}

/* Whether a trial should stop at this report. Bars that are damaged stop nothing.
 *
 * Each bar is the latest step that it judges, as a double; how many peers must dominate a report, and how
 * many there are, as u32s; the cost that a leader had in each objective, which is always good enough; and
 * each peer's costs. */
bool ql_bars_stop(ql_reader bars, size_t objectives, double step, const double *costs);

#endif
