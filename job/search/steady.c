/* The steady-state model: the method is told each result as it comes, and the node that is free gets a new
 * child, so none waits for a slow one. A generation is just as many results as the population has members.
 *
 * The brood serves as a pool of places, one for each candidate under way. */
#include "search/driver.h"

#include <quadlink/internal/pace.h>
#include <stdlib.h>

typedef struct {
    ql_driver *driver;
    size_t *free_places, free_count;
    uint64_t repeats; /* candidates in a row that were known already */
} pool;

static size_t under_way(const pool *self) {
    return self->driver->brood.count - self->free_count;
}

static uint64_t generation_end(const ql_driver *driver, int64_t generation) {
    uint64_t end;
    return __builtin_mul_overflow((uint64_t)(generation + 1), (uint64_t)driver->job->method->population, &end)
               ? UINT64_MAX
               : end;
}

static bool is_exhausted(const pool *self) {
    return self->repeats >= QL_BARREN_LIMIT * (uint64_t)self->driver->job->method->population;
}

/* Nothing is begun that a budget would leave no room for. */
static bool wants_more(const pool *self) {
    const ql_driver *driver = self->driver;
    const ql_search_progress *progress = &driver->standing->progress;
    int64_t last = driver->job->stop.generations;
    return self->free_count > 0 && under_way(self) < (size_t)ql_farm_ready_nodes(driver->farm) &&
           !is_exhausted(self) && under_way(self) < ql_stop_allowance(driver->job, progress) &&
           (last < 0 || progress->evaluations + under_way(self) < generation_end(driver, last));
}

static void vacate(pool *self, size_t place) {
    ql_scored *child = &self->driver->brood.children[place];
    ql_blob_release(child->genome);
    *child = (ql_scored){0};
    self->free_places[self->free_count++] = place;
}

/* A candidate that is known already is dropped, which also keeps copies out of the population. */
static ql_status breed(pool *self) {
    ql_driver *driver = self->driver;
    const ql_problem *problem = driver->job->problem;
    ql_search_state *state = driver->state;
    ql_recipe recipe;
    QL_TRY(state->steps->plan_one(state->method, state->next_id++, &recipe));
    size_t place = self->free_places[--self->free_count];
    ql_scored *child = &driver->brood.children[place];
    *child = (ql_scored){.id = recipe.id, .genome = ql_blob_new(problem->genome_size)};
    if (!child->genome)
        return ql_out_of_memory();
    ql_method_make(driver->job->method, &recipe, child->genome->data);
    QL_TRY(ql_method_charge(driver->job->method, 1));
    if (problem->expensive && ql_cache_find(&state->cache, problem, child)) {
        self->repeats++;
        vacate(self, place);
        return QL_OK;
    }
    self->repeats = 0;
    return ql_candidate_submit(driver, place, &recipe);
}

static ql_status close_generation(ql_driver *driver, ql_stop_reason otherwise) {
    const ql_scored *members;
    size_t count = driver->state->steps->members(driver->state->method, &members);
    return ql_driver_close_generation(driver, members, count, otherwise);
}

static bool is_generation_over(const ql_driver *driver) {
    const ql_search_progress *progress = &driver->standing->progress;
    return progress->stopped_by == QL_RUNNING &&
           progress->evaluations >= generation_end(driver, progress->generation + 1);
}

/* The child's effort is the brood's. */
static ql_status tell(ql_driver *driver, const ql_scored *child) {
    QL_TRY(driver->state->steps->tell_one(driver->state->method, child));
    QL_TRY(ql_driver_absorb(driver, child, 1));
    return is_generation_over(driver) ? close_generation(driver, QL_RUNNING) : QL_OK;
}

/* A goal need not wait for the end of its generation. */
static ql_stop_reason reason_to_stop(const pool *self) {
    const ql_driver *driver = self->driver;
    ql_stop_reason reason = ql_stop_check(driver->job, driver->standing);
    if (reason == QL_STOP_TIME && driver->standing->progress.generation < 0)
        return QL_RUNNING;
    return reason == QL_RUNNING && is_exhausted(self) && under_way(self) == 0 ? QL_STOP_EXHAUSTED : reason;
}

/* What the journal has beyond the checkpoint. */
static ql_status tell_untold(pool *self) {
    ql_driver *driver = self->driver;
    const ql_scored *untold = (const ql_scored *)driver->state->untold.data;
    for (size_t i = 0; i < driver->state->untold.size / sizeof *untold; i++) {
        if (driver->standing->progress.stopped_by != QL_RUNNING || reason_to_stop(self) != QL_RUNNING)
            break;
        driver->brood.effort = (ql_effort){.evaluations = 1, .failures = untold[i].failed};
        QL_TRY(tell(driver, &untold[i]));
    }
    return QL_OK;
}

static ql_status take_a_turn(pool *self) {
    ql_driver *driver = self->driver;
    /* Results that came with the one that stopped a run may fill a generation, which its resumption closes.
     */
    if (is_generation_over(driver))
        return close_generation(driver, QL_RUNNING);
    ql_time start = ql_work_clock();
    while (wants_more(self))
        QL_TRY(breed(self));
    ql_farm_add_computing(driver->farm, ql_work_clock() - start);
    if (is_exhausted(self) && under_way(self) == 0)
        return QL_OK;

    ql_task_result *results;
    size_t count;
    QL_TRY(ql_driver_collect(driver, &results, &count));
    start = ql_work_clock();
    for (size_t i = 0; i < count; i++) {
        QL_TRY(ql_candidate_accept(driver, &results[i], i + 1 < count));
        QL_TRY(tell(driver, &driver->brood.children[results[i].id]));
        vacate(self, results[i].id);
        self->repeats = 0;
    }
    ql_farm_add_computing(driver->farm, ql_work_clock() - start);
    return ql_driver_tick(driver);
}

/* The results since the last whole generation get a row of their own, which the state does not count. */
static ql_status stop(ql_driver *driver, ql_stop_reason reason) {
    QL_TRY(ql_driver_leave_state(driver));
    ql_search_progress *progress = &driver->standing->progress;
    if (reason != QL_STOP_INTERRUPTED && progress->evaluations > generation_end(driver, progress->generation))
        return close_generation(driver, reason);
    progress->stopped_by = reason;
    return ql_driver_absorb(driver, NULL, 0);
}

static ql_status run(pool *self) {
    ql_driver *driver = self->driver;
    QL_TRY(tell_untold(self));
    while (driver->standing->progress.stopped_by == QL_RUNNING) {
        ql_stop_reason reason = reason_to_stop(self);
        ql_status status = reason == QL_RUNNING ? take_a_turn(self) : stop(driver, reason);
        if (status == QL_CANCELLED || status == QL_TIMEOUT)
            status = stop(driver, status == QL_TIMEOUT ? QL_STOP_TIME : QL_STOP_INTERRUPTED);
        QL_TRY(status);
    }
    return QL_OK;
}

ql_status ql_run_steadily(ql_driver *driver) {
    /* Hosts may join, so there is a place for every node that a run can have. */
    size_t nodes = (size_t)ql_farm_ready_nodes(driver->farm),
           places = nodes > QL_NODE_LIMIT ? nodes : QL_NODE_LIMIT;
    QL_TRY(ql_brood_begin(&driver->brood, driver->job->problem, NULL, places));
    pool self = {.driver = driver, .free_places = calloc(places, sizeof(size_t))};
    if (!self.free_places)
        return ql_out_of_memory();
    for (size_t place = places; place > 0; place--)
        vacate(&self, place - 1);
    ql_status status = run(&self);
    free(self.free_places);
    return status;
}
