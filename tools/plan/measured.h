/* What a run's journal says about the times of its steps. */
#ifndef TOOLS_PLAN_MEASURED_H
#define TOOLS_PLAN_MEASURED_H

#include "plan/plan.h"

typedef QL_LIST(double) ql_seconds_list;

typedef struct {
    const char *name;
    int64_t cores, gpus;
    ql_seconds_list finished, ended_early; /* the second of trials that failed or were pruned in it */
} ql_measured_step;

/* The caller fills in the steps' names and needs and the next two fields, and zeroes the rest. */
typedef struct {
    ql_measured_step steps[QL_STEP_LIMIT];
    size_t step_count;
    bool has_steps; /* otherwise the one step stands for the whole evaluation */

    int64_t trials;                            /* that ran and have ended */
    int64_t generations, in_latest_generation; /* that have such trials, and those of the latest */
    int64_t nodes, gpus;                       /* the run had at least so many */
    double seconds;                            /* of the latest event */
} ql_measured_run;

/* The run may still be going. Clear it either way. */
ql_status ql_measured_run_read(const char *folder, ql_measured_run *run);
void ql_measured_run_clear(ql_measured_run *run);

#endif
