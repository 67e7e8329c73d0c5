#include "search/driver.h"

#include <math.h>
#include <quadlink/internal/pace.h>
#include <stdlib.h>

#define TICK_NS (100 * QL_MILLISECOND)

static void add_effort(ql_search_progress *progress, const ql_effort *effort) {
    progress->evaluations += effort->evaluations;
    progress->gradient_passes += effort->gradient_passes;
    progress->failures += effort->failures;
}

/* Of equals, the one found first stays the best. */
static const ql_scored *best_of(const ql_driver *driver) {
    const ql_scored *best = &driver->standing->progress.best;
    for (size_t i = 0; i < driver->brood.count; i++) {
        const ql_scored *child = &driver->brood.children[i];
        if (child->values && !child->failed &&
            (!best->genome || ql_better(driver->job->problem, child, best)))
            best = child;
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
    if (now < driver->next_tick)
        return QL_OK;
    ql_search_progress progress = driver->standing->progress;
    add_effort(&progress, &driver->brood.effort);
    progress.best = *best_of(driver);
    read_clock(driver, &progress);
    QL_TRY(driver->observer->tick(driver->observer->context, &progress));

    /* The first population is always finished, so that there is an answer. */
    bool timed = allowed >= 0 && progress.generation >= 0 && !driver->state->stale;
    if (timed && progress.elapsed_ns >= allowed)
        return QL_TIMEOUT;
    ql_time left = timed ? allowed - progress.elapsed_ns : TICK_NS;
    driver->next_tick = now + (left < TICK_NS ? left : TICK_NS);
    return QL_OK;
}

static double mean_of(const ql_scored *members, size_t count) {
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

/* From here on the standing is a copy, and the state stays as the method was last told. */
static void leave_state(ql_driver *driver) {
    ql_standing *last = &driver->last;
    if (driver->standing == last)
        return;
    last->progress = driver->standing->progress;
    last->improved_in = driver->standing->improved_in;
    ql_scored *best = &last->progress.best;
    if (best->genome) {
        best->values =
            memcpy(last->best_values, best->values, driver->job->problem->value_count * sizeof(double));
        ql_blob_hold(best->genome);
    }
    driver->standing = last;
}

/* Moves what the brood has brought into the standing. */
static void absorb_brood(ql_driver *driver) {
    ql_standing *standing = driver->standing;
    ql_search_progress *progress = &standing->progress;
    const ql_scored *best = best_of(driver);
    if (best != &progress->best) {
        ql_blob_release(progress->best.genome);
        memcpy(standing->best_values, best->values, driver->job->problem->value_count * sizeof(double));
        progress->best = *best;
        progress->best.values = standing->best_values;
        ql_blob_hold(best->genome);
        standing->improved_in = progress->generation + 1;
    }
    add_effort(progress, &driver->brood.effort);
    driver->brood.effort = (ql_effort){0};
    read_clock(driver, progress);
}

/* `otherwise` is the reason to give if no rule has a better one. */
static ql_status close_generation(ql_driver *driver, double mean, ql_stop_reason otherwise) {
    ql_search_progress *progress = &driver->standing->progress;
    absorb_brood(driver);
    progress->generation++;
    progress->mean = mean;
    progress->fraction = ql_stop_fraction(&driver->job->stop, progress);
    if (!progress->best.genome)
        return ql_fail(QL_FAILED, "all %llu evaluations of the first population failed",
                       (unsigned long long)progress->evaluations);
    ql_stop_reason reason = ql_stop_check(driver->job, driver->standing);
    progress->stopped_by = reason == QL_RUNNING ? otherwise : reason;
    return driver->observer->generation(driver->observer->context, progress);
}

/* The method is not told of such a generation, but its results count. */
static ql_status close_short_generation(ql_driver *driver, ql_stop_reason reason) {
    leave_state(driver);
    if (reason != QL_STOP_INTERRUPTED && driver->brood.effort.evaluations > 0)
        return close_generation(driver, mean_of(driver->brood.children, driver->brood.count), reason);
    absorb_brood(driver);
    driver->standing->progress.stopped_by = reason;
    return QL_OK;
}

/* Shortens the generation to what `stop.evaluations` still allows. False if it had to. */
static bool fit_budget(const ql_driver *driver, size_t *count, int64_t *local_generations) {
    int64_t budget = driver->job->stop.evaluations;
    uint64_t left = (uint64_t)budget - driver->standing->progress.evaluations;
    if (budget < 0 || left / *count > (uint64_t)*local_generations)
        return true;
    *local_generations = left < *count ? 0 : (int64_t)(left / *count) - 1;
    *count = left < *count ? left : *count;
    return false;
}

static ql_status run_generation(ql_driver *driver) {
    const ql_method *method = driver->job->method;
    const ql_recipe *recipes;
    size_t count;
    ql_time start = ql_work_clock();
    QL_TRY(method->type->plan(driver->state->method, &recipes, &count));
    ql_farm_add_computing(driver->farm, ql_work_clock() - start);

    int64_t local_generations = method->local_generations;
    bool whole = fit_budget(driver, &count, &local_generations);
    ql_status status = ql_driver_tick(driver);
    if (status == QL_OK)
        status = ql_score_generation(driver, recipes, count, local_generations);
    if (status == QL_CANCELLED || status == QL_TIMEOUT)
        return close_short_generation(driver, status == QL_TIMEOUT ? QL_STOP_TIME : QL_STOP_INTERRUPTED);
    QL_TRY(status);
    if (!whole)
        return close_short_generation(driver, QL_STOP_EVALUATIONS);

    start = ql_work_clock();
    QL_TRY(method->type->tell(driver->state->method, driver->brood.children, count));
    const ql_scored *members;
    count = method->type->members(driver->state->method, &members);
    status = close_generation(driver, mean_of(members, count), QL_RUNNING);
    ql_farm_add_computing(driver->farm, ql_work_clock() - start);
    const ql_search_observer *observer = driver->observer;
    bool pauses = status == QL_OK && observer->pause && driver->standing->progress.stopped_by == QL_RUNNING;
    return pauses ? observer->pause(observer->context, &driver->standing->progress) : status;
}

/* Gives a stale population its fitness under the problem as it now is. Each member has been counted once
 * already, so this spends none of the budget. */
static ql_status score_again(ql_driver *driver) {
    const ql_method_type *method = driver->job->method->type;
    ql_search_state *state = driver->state;
    const ql_recipe *next;
    const ql_scored *members;
    size_t count;
    QL_TRY(method->plan(state->method, &next, &count));
    uint64_t next_id = next[0].id;
    count = method->members(state->method, &members);
    ql_status status = ql_score_members(driver, members, count);
    driver->brood.effort = (ql_effort){0};
    if (status == QL_CANCELLED)
        return close_short_generation(driver, QL_STOP_INTERRUPTED);
    QL_TRY(status);
    for (size_t i = 0; i < count; i++)
        driver->brood.children[i].id = members[i].id;
    QL_TRY(method->adopt(state->method, driver->brood.children, count, next_id));
    absorb_brood(driver);
    state->standing.improved_in = state->standing.progress.generation;
    state->standing.progress.mean = mean_of(driver->brood.children, count);
    state->stale = false;
    return QL_OK;
}

/* A resumed search may have met a rule already. */
static ql_status take_up_state(ql_driver *driver) {
    if (driver->state->stale)
        QL_TRY(score_again(driver));
    ql_search_progress *progress = &driver->standing->progress;
    if (progress->generation >= 0 && progress->stopped_by == QL_RUNNING)
        progress->stopped_by = ql_stop_check(driver->job, driver->standing);
    return QL_OK;
}

typedef struct {
    ql_driver driver;
    ql_search_outcome *outcome;
} search;

/* The search's clock starts once the nodes have the job. The user may lose patience before that. */
static ql_status await_nodes(ql_driver *driver) {
    ql_status status;
    while ((status = ql_farm_await_nodes(driver->farm, ql_after(TICK_NS))) == QL_TIMEOUT)
        if ((status = driver->observer->tick(driver->observer->context, &driver->standing->progress)) !=
            QL_OK)
            break;
    if (status != QL_CANCELLED)
        return status;
    driver->standing->progress.stopped_by = QL_STOP_INTERRUPTED;
    return QL_OK;
}

static ql_status lead_search(ql_farm *farm, void *arg) {
    search *run = arg;
    ql_driver *driver = &run->driver;
    driver->farm = farm;
    ql_status status = await_nodes(driver);
    driver->next_tick = ql_now();
    driver->started = driver->next_tick - driver->standing->progress.elapsed_ns;
    if (status == QL_OK && driver->standing->progress.stopped_by == QL_RUNNING)
        status = take_up_state(driver);
    while (status == QL_OK && driver->standing->progress.stopped_by == QL_RUNNING)
        status = run_generation(driver);
    leave_state(driver);
    if (status != QL_OK)
        absorb_brood(driver);

    /* The accounts are wanted after a failure too, but must not replace its text. */
    char *cause = status == QL_OK ? NULL : strdup(ql_error_text());
    ql_status settled = ql_farm_settle(farm, &run->outcome->nodes, &run->outcome->node_count);
    if (cause)
        ql_error_format("%s", cause);
    free(cause);
    return status == QL_OK ? settled : status;
}

static ql_status run_farm(search *run, ql_cluster *cluster) {
    const ql_job *job = run->driver.job;
    ql_writer encoded = {0};
    ql_status status = ql_job_encode(job, &encoded);
    ql_farm_settings settings = {.service = &ql_search_service,
                                 .setup = status == QL_OK ? ql_blob_copy(encoded.data, encoded.size) : NULL,
                                 .equal_shares = job->method->shares == QL_SHARES_EQUAL,
                                 .report_ns = TICK_NS};
    ql_writer_free(&encoded);
    if (status == QL_OK)
        status = settings.setup ? ql_farm_run(cluster, job->topology, &settings, lead_search, run)
                                : ql_out_of_memory();
    ql_blob_release(settings.setup);
    return status;
}

ql_status ql_search_run(const ql_job *job, ql_cluster *cluster, ql_search_state *state,
                        const ql_search_observer *observer, ql_search_outcome *outcome) {
    ql_search_progress *told = &state->standing.progress;
    *outcome = (ql_search_outcome){.progress.generation = -1,
                                   .best_values = calloc(job->problem->value_count, sizeof(double)),
                                   .earlier_evaluations = told->evaluations,
                                   .earlier_ns = told->elapsed_ns};
    if (!outcome->best_values)
        return ql_out_of_memory();
    search run = {.driver = {.job = job,
                             .observer = observer,
                             .state = state,
                             .standing = &state->standing,
                             .last.best_values = outcome->best_values,
                             .hosts_lost_earlier = told->hosts_lost},
                  .outcome = outcome};
    ql_driver *driver = &run.driver;
    ql_status status = run_farm(&run, cluster);
    leave_state(driver);
    outcome->progress = driver->last.progress;
    /* These were spent, even on a generation that will be planned again. */
    told->elapsed_ns = outcome->progress.elapsed_ns;
    told->hosts_lost = outcome->progress.hosts_lost;
    ql_brood_clear(&driver->brood);
    ql_writer_free(&driver->portions);
    return status;
}

void ql_search_outcome_clear(ql_search_outcome *outcome) {
    ql_blob_release(outcome->progress.best.genome);
    free(outcome->best_values);
    free(outcome->nodes);
    *outcome = (ql_search_outcome){0};
}
