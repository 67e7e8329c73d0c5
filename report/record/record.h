/* The inside of a run's record. */
#ifndef REPORT_RECORD_RECORD_H
#define REPORT_RECORD_RECORD_H

#include "record/curve.h"
#include "record/sample.h"

#include <quadlink/internal/causes.h>
#include <quadlink/internal/chart.h>
#include <quadlink/internal/run_record.h>

typedef struct {
    uint64_t id;
    int step, node;
    double seconds;
} ql_recorded_step;

struct ql_run_record {
    const ql_problem *problem;
    ql_curve history;
    bool was_infeasible; /* in some row of the history */

    /* The rest is only for an expensive fitness. These four begin again with each edition of the program. */
    ql_trial_sample sample;
    ql_curve improvements; /* of the one objective, by feasible trials; `evaluations` is the trial's place */
    QL_LIST(ql_recorded_step) steps; /* the first few thousand */
    uint32_t edition;
    uint64_t outdated; /* the trials of earlier editions */

    ql_causes causes;
    uint64_t counts[QL_ENDED_PRUNED + 1]; /* of each kind of ending */
    ql_lanes *lanes;                      /* NULL until something has ended */
    double latest_s;
    QL_LIST(double) starts_s; /* with steps, when each node last began one */
};

/* How the timeline shows them. */
ql_colour ql_ending_colour(ql_ending_kind kind);
ql_colour ql_step_colour(size_t step);

/* The finer of the two curves. */
static inline const ql_curve *ql_run_record_curve(const ql_run_record *record) {
    return record->sample.ended > 0 && record->problem->objective_count == 1 ? &record->improvements
                                                                             : &record->history;
}

#endif
