/* One repeat of a plan, as a timed Petri net on the virtual clock. */
#ifndef TOOLS_PLAN_NET_H
#define TOOLS_PLAN_NET_H

#include "plan/plan.h"

#include <quadlink/internal/plan.h>
#include <quadlink/runtime.h>

/* One step of one mutation. All are numbered from 0. */
typedef struct {
    ql_time start, stop;
    uint32_t individual, mutation, step;
    uint32_t host;
    uint32_t first_processor; /* where the step's `parallel` processors begin in its schedule's list */
} ql_firing;

/* What ran where, in order of starting. All zero is empty. */
typedef struct {
    ql_firing *firings;
    uint32_t *processors;
    size_t firing_count, processor_count;
    ql_time end;
} ql_schedule;

void ql_schedule_clear(ql_schedule *schedule);

typedef struct {
    const ql_plan *plan;
    ql_plan_model model;
    int64_t processors; /* in place of the plan's; they must hold each step */
    bool unlimited;     /* in place of those, one host on which no step waits */
    uint32_t repeat;
    ql_schedule *schedule; /* an empty one to fill, or NULL */

    double total_s, active_s; /* the results; the second is summed over the processors */
} ql_plan_simulation;

/* QL_INVALID if the plan outlasts the clock. */
ql_status ql_plan_simulate(ql_plan_simulation *simulation);

static inline double ql_plan_seconds(ql_time time) {
    return (double)time / QL_SECOND;
}

#endif
