#include "plan/forecast.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#define NEAR_ENOUGH 1.01
/* The search for the minimum tries every count in turn while that costs at most this many steps. */
#define SCAN_BUDGET 2e6
#define MOST_PROCESSORS_TRIED (1 << 20)

typedef struct {
    double total_s, active_s;
} means;

/* The simulation's schedule is for the first repeat. `totals_s` may be NULL. */
static ql_status repeat(ql_plan_simulation simulation, double *totals_s, means *mean) {
    int64_t repeats = simulation.plan->repeats;
    means sum = {0};
    for (; simulation.repeat < repeats; simulation.repeat++) {
        QL_TRY(ql_plan_simulate(&simulation));
        simulation.schedule = NULL;
        sum.total_s += simulation.total_s;
        sum.active_s += simulation.active_s;
        if (totals_s)
            totals_s[simulation.repeat] = simulation.total_s;
    }
    *mean = (means){sum.total_s / (double)repeats, sum.active_s / (double)repeats};
    return QL_OK;
}

static int ascending(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static void describe_spread(double *totals_s, size_t count, ql_forecast *forecast) {
    qsort(totals_s, count, sizeof *totals_s, ascending);
    forecast->mean_s = gsl_stats_mean(totals_s, 1, count);
    forecast->sd_s = count > 1 ? gsl_stats_sd_m(totals_s, 1, count, forecast->mean_s) : 0;
    forecast->min_s = totals_s[0];
    forecast->p05_s = gsl_stats_quantile_from_sorted_data(totals_s, 1, count, 0.05);
    forecast->median_s = gsl_stats_median_from_sorted_data(totals_s, 1, count);
    forecast->p95_s = gsl_stats_quantile_from_sorted_data(totals_s, 1, count, 0.95);
    forecast->max_s = totals_s[count - 1];
}

ql_status ql_forecast_make(const ql_plan *plan, ql_plan_model model, ql_forecast *forecast,
                           ql_schedule *first) {
    double *totals_s = calloc((size_t)plan->repeats, sizeof *totals_s);
    if (!totals_s)
        return ql_out_of_memory();
    means mean;
    ql_plan_simulation simulation = {
        .plan = plan, .model = model, .processors = plan->processors, .schedule = first};
    ql_status status = repeat(simulation, totals_s, &mean);
    if (status == QL_OK) {
        describe_spread(totals_s, (size_t)plan->repeats, forecast);
        forecast->utilization = fmin(1, mean.active_s / (mean.total_s * (double)plan->processors));
        forecast->idle_to_active = 1 / forecast->utilization - 1;
    }
    free(totals_s);
    return status;
}

ql_status ql_forecast_mean(const ql_plan *plan, ql_plan_model model, bool unlimited, double *mean_s) {
    means mean = {0};
    QL_TRY(repeat(
        (ql_plan_simulation){
            .plan = plan, .model = model, .processors = plan->processors, .unlimited = unlimited},
        NULL, &mean));
    *mean_s = mean.total_s;
    return QL_OK;
}

static int64_t common_divisor(int64_t divisor, int64_t other) {
    while (other) {
        int64_t rest = divisor % other;
        divisor = other;
        other = rest;
    }
    return divisor;
}

/* Only multiples of this many processors can be in use. Any further processor may bring a GPU. */
static int64_t common_width(const ql_plan *plan) {
    int64_t divisor = plan->widest;
    for (size_t i = 0; i < plan->step_count; i++)
        divisor = common_divisor(divisor, plan->steps[i].gpus ? 1 : plan->steps[i].parallel);
    for (size_t i = 0; i < plan->hosts.kind_count; i++)
        divisor = common_divisor(divisor, plan->hosts.kinds[i].cores);
    return divisor;
}

static ql_status try_count(const ql_plan *plan, ql_plan_model model, int64_t processors, double goal_s,
                           bool *suffices) {
    *suffices = false;
    for (const ql_plan_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (!ql_plan_hosts_hold(&plan->hosts, processors, (ql_needs){(int)step->parallel, (int)step->gpus}))
            return QL_OK;
    means mean = {0};
    ql_status status =
        repeat((ql_plan_simulation){.plan = plan, .model = model, .processors = processors}, NULL, &mean);
    *suffices = status == QL_OK && mean.total_s <= goal_s;
    return status == QL_INVALID ? QL_OK : status; /* outlasting the clock is just too slow */
}

/* One more processor can lengthen a schedule (Graham's anomaly), so halving the range may step over the least
 * count. It is used only until the rest can be tried from the bottom up. */
ql_status ql_forecast_minimum(const ql_plan *plan, ql_plan_model model, ql_forecast *forecast) {
    ql_plan_simulation simulation = {.plan = plan, .model = model, .unlimited = true};
    means unlimited;
    QL_TRY(repeat(simulation, NULL, &unlimited));
    double goal_s = NEAR_ENOUGH * unlimited.total_s;

    /* In units, `high` is known to suffice. With fewer than `low`, a step or the work itself would not fit.
     */
    int64_t unit = common_width(plan), high = ql_plan_plenty(plan) / unit;
    int64_t low = (int64_t)ceil(fmax((double)plan->widest, unlimited.active_s / goal_s) / (double)unit);
    double steps = (double)(plan->repeats * plan->offspring) * (double)plan->step_count;
    /* Hosts can leave cores that no step fits, or lack GPUs, and then more are needed. */
    for (bool suffices = plan->hosts.kind_count == 0; !suffices; high *= suffices ? 1 : 2) {
        QL_TRY(try_count(plan, model, high * unit, goal_s, &suffices));
        if (!suffices && high * unit > MOST_PROCESSORS_TRIED)
            return ql_fail(QL_INVALID,
                           "over %d processors on such hosts are still slower than unlimited ones; give the "
                           "hosts more GPUs, or leave out --minimum",
                           MOST_PROCESSORS_TRIED);
    }
    while (low < high) {
        int64_t tried = (double)(high - low) * steps > SCAN_BUDGET ? low + (high - low) / 2 : low;
        bool suffices = false;
        QL_TRY(try_count(plan, model, tried * unit, goal_s, &suffices));
        if (suffices)
            high = tried;
        else
            low = tried + 1;
    }
    forecast->fewest_processors = high * unit;
    forecast->unlimited_s = unlimited.total_s;
    return QL_OK;
}
