#include "search/driver.h"

#include <inttypes.h>
#include <math.h>
#include <quadlink/internal/pace.h>
#include <stdlib.h>

/* A small population may well begin with nothing but failures. This many say that the program is broken. */
enum { FAILURES_BEFORE_GIVING_UP = 20 };

ql_status ql_standing_start(const ql_job *job, ql_standing *standing) {
    *standing = (ql_standing){.progress = {.generation = -1, .score = NAN, .mean = NAN},
                              .best_values = calloc(job->problem->value_count, sizeof(double)),
                              .improved_in = -1};
    if (!standing->best_values)
        return ql_out_of_memory();
    return job->problem->objective_count > 1 ? ql_front_new(job->method, &standing->front) : QL_OK;
}

void ql_standing_clear(ql_standing *standing) {
    ql_blob_release(standing->progress.best.genome);
    free(standing->best_values);
    ql_front_free(standing->front);
    *standing = (ql_standing){.progress = {.generation = -1, .score = NAN, .mean = NAN}};
}

void ql_standing_set_best(ql_standing *standing, const ql_problem *problem, const ql_scored *best) {
    ql_search_progress *progress = &standing->progress;
    ql_blob_hold(best->genome);
    ql_blob_release(progress->best.genome);
    progress->best = *best;
    progress->best.values =
        memcpy(standing->best_values, best->values, problem->value_count * sizeof(double));
    progress->score = best->values[0];
}

ql_status ql_driver_leave_state(ql_driver *driver) {
    const ql_standing *told = driver->standing;
    ql_standing *last = driver->standing = &driver->outcome->standing;
    if (told == last)
        return QL_OK;
    last->progress = told->progress;
    last->progress.best = (ql_scored){0};
    last->improved_in = told->improved_in;
    last->barren = told->barren;
    if (told->progress.best.genome)
        ql_standing_set_best(last, driver->job->problem, &told->progress.best);
    if (!told->front)
        return QL_OK;
    ql_front *copy = NULL;
    QL_TRY(ql_front_copy(told->front, &copy));
    ql_front_free(last->front);
    last->front = copy;
    return QL_OK;
}

static void add_effort(ql_search_progress *progress, const ql_effort *effort) {
    progress->evaluations += effort->evaluations;
    progress->gradient_passes += effort->gradient_passes;
    progress->failures += effort->failures;
}

/* Of equals, the one found first stays the best. */
static const ql_scored *best_of(const ql_driver *driver, const ql_scored *children, size_t count) {
    const ql_scored *best = &driver->standing->progress.best;
    if (driver->standing->front || count == 0)
        return best;
    const ql_problem *problem = driver->job->problem;
    /* Without constraints, one comparison dismisses nearly every child. */
    double sign = problem->objectives[0].maximize ? -1 : 1, bar = INFINITY;
    for (const ql_scored *child = children; child < children + count; child++) {
        if (!child->values || child->failed || (sign * child->values[0] > bar && !child->solved))
            continue;
        if (!best->genome || ql_better(problem, child, best))
            best = child;
        if (problem->value_count == 1)
            bar = sign * best->values[0];
    }
    return best;
}

static void read_clock(const ql_driver *driver, ql_search_progress *progress) {
    progress->elapsed_ns = ql_now() - driver->started;
    progress->hosts_lost = driver->hosts_lost_earlier + (uint64_t)ql_farm_hosts_lost(driver->farm);
    progress->fraction = ql_stop_fraction(&driver->job->stop, progress);
}

ql_status ql_driver_tick(ql_driver *driver) {
    ql_time now = ql_now(), allowed = driver->job->stop.time_ns;
    bool simulated = driver->next_real_tick != QL_FOREVER;
    if (now < driver->next_tick && !(simulated && ql_real_now() >= driver->next_real_tick))
        return QL_OK;
    ql_search_progress progress = driver->standing->progress;
    add_effort(&progress, &driver->brood.effort);
    progress.best = *best_of(driver, driver->brood.children, driver->brood.count);
    if (progress.best.genome)
        progress.score = progress.best.values[0];
    read_clock(driver, &progress);
    QL_TRY(driver->observer->tick(driver->observer->context, &progress));

    /* The first population is always finished, so that there is an answer. */
    bool timed = allowed >= 0 && progress.generation >= 0 && !driver->untimed;
    if (timed && progress.elapsed_ns >= allowed)
        return QL_TIMEOUT;
    if (simulated) {
        /* When a tick comes must change nothing on the virtual clock. */
        driver->next_real_tick = ql_real_now() + QL_TICK_NS;
        driver->next_tick = allowed >= 0 && progress.elapsed_ns < allowed
                                ? ql_after(allowed - progress.elapsed_ns)
                                : QL_FOREVER;
        return QL_OK;
    }
    ql_time left = timed ? allowed - progress.elapsed_ns : QL_TICK_NS;
    driver->next_tick = now + (left < QL_TICK_NS ? left : QL_TICK_NS);
    return QL_OK;
}

double ql_mean_objective(const ql_scored *members, size_t count) {
    double sum = 0;
    size_t summed = 0;
    for (size_t i = 0; i < count; i++) {
        if (members[i].values && !members[i].failed) {
            sum += members[i].values[0];
            summed++;
        }
    }
    return summed ? sum / (double)summed : NAN;
}

ql_status ql_driver_absorb(ql_driver *driver, const ql_scored *children, size_t count) {
    ql_standing *standing = driver->standing;
    ql_search_progress *progress = &standing->progress;
    const ql_scored *best = best_of(driver, children, count);
    if (best != &progress->best) {
        ql_standing_set_best(standing, driver->job->problem, best);
        standing->improved_in = progress->generation + 1;
    }
    add_effort(progress, &driver->brood.effort);
    driver->brood.effort = (ql_effort){0};
    read_clock(driver, progress);
    return standing->front ? ql_front_add(standing->front, children, count) : QL_OK;
}

static void measure_front(ql_standing *standing) {
    const ql_scored *members;
    if (ql_front_members(standing->front, &members) == 0)
        return;
    bool advanced = ql_front_has_advanced(standing->front);
    double hypervolume = ql_front_hypervolume(standing->front);
    if (hypervolume > standing->progress.score || isnan(standing->progress.score) ||
        (hypervolume == 0 && advanced))
        standing->improved_in = standing->progress.generation;
    standing->progress.score = hypervolume;
}

static ql_status give_up(const ql_driver *driver) {
    const ql_search_state *state = driver->state;
    uint64_t count = driver->standing->progress.evaluations;
    if (!state->first_failure)
        return ql_fail(QL_FAILED, "every evaluation failed (%" PRIu64 " in all): none gave a finite value",
                       count);
    return ql_fail(QL_FAILED, "every evaluation failed (%" PRIu64 " in all); the first, id %" PRIu64 ": %s",
                   count, state->first_failure_id, state->first_failure);
}

ql_status ql_driver_close_generation(ql_driver *driver, const ql_scored *members, size_t count,
                                     ql_stop_reason otherwise) {
    ql_search_progress *progress = &driver->standing->progress;
    progress->generation++;
    progress->mean = ql_mean_objective(members, count);
    progress->fraction = ql_stop_fraction(&driver->job->stop, progress);
    if (driver->standing->front)
        measure_front(driver->standing);
    ql_stop_reason reason = ql_stop_check(driver->job, driver->standing);
    reason = reason == QL_RUNNING ? otherwise : reason;
    if (isnan(progress->score) &&
        (reason != QL_RUNNING || progress->evaluations >= FAILURES_BEFORE_GIVING_UP))
        return give_up(driver);
    progress->stopped_by = reason;
    return driver->observer->generation(driver->observer->context, progress);
}

ql_status ql_driver_pause(ql_driver *driver) {
    const ql_search_observer *observer = driver->observer;
    const ql_search_progress *progress = &driver->standing->progress;
    return observer->pause && progress->stopped_by == QL_RUNNING
               ? observer->pause(observer->context, progress)
               : QL_OK;
}
