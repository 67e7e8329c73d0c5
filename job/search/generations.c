#include "search/driver.h"

#include <quadlink/internal/pace.h>

/* The method is not told of such a generation, but its results count. */
static ql_status close_short_generation(ql_driver *driver, ql_stop_reason reason) {
    const ql_brood *brood = &driver->brood;
    bool has_row = reason != QL_STOP_INTERRUPTED && brood->effort.evaluations > 0;
    QL_TRY(ql_driver_leave_state(driver));
    QL_TRY(ql_driver_absorb(driver, brood->children, brood->count));
    if (has_row)
        return ql_driver_close_generation(driver, brood->children, brood->count, reason);
    driver->standing->progress.stopped_by = reason;
    return QL_OK;
}

static ql_status tell_generation(ql_driver *driver) {
    const ql_search_state *state = driver->state;
    const ql_brood *brood = &driver->brood;
    QL_TRY(state->steps->tell(state->method, brood->children, brood->count));
    driver->standing->barren = brood->effort.evaluations > 0 ? 0 : driver->standing->barren + 1;
    QL_TRY(ql_driver_absorb(driver, brood->children, brood->count));
    const ql_scored *members;
    size_t count = state->steps->members(state->method, &members);
    return ql_driver_close_generation(driver, members, count, QL_RUNNING);
}

static ql_status run_generation(ql_driver *driver) {
    const ql_recipe *recipes;
    size_t count;
    ql_time start = ql_work_clock();
    QL_TRY(driver->state->steps->plan(driver->state->method, &recipes, &count));
    ql_farm_add_computing(driver->farm, ql_work_clock() - start);

    bool whole = false;
    ql_status status = ql_driver_tick(driver);
    if (status == QL_OK)
        status = ql_score_generation(driver, recipes, count,
                                     ql_stop_allowance(driver->job, &driver->standing->progress), &whole);
    if (status == QL_CANCELLED || status == QL_TIMEOUT)
        return close_short_generation(driver, status == QL_TIMEOUT ? QL_STOP_TIME : QL_STOP_INTERRUPTED);
    QL_TRY(status);
    if (!whole)
        return close_short_generation(driver, QL_STOP_EVALUATIONS);

    start = ql_work_clock();
    QL_TRY(tell_generation(driver));
    ql_farm_add_computing(driver->farm, ql_work_clock() - start);
    return ql_driver_pause(driver);
}

ql_status ql_run_generations(ql_driver *driver) {
    while (driver->standing->progress.stopped_by == QL_RUNNING)
        QL_TRY(run_generation(driver));
    return QL_OK;
}
