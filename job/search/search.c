#include "search/driver.h"

#include <stdlib.h>

/* A user's program that is quicker than this has its results reported, and journalled, a few at a time. */
#define RECORDED_REPORT_NS (2 * QL_MILLISECOND)

/* Gives a stale population its fitness under the problem as it now is. Each member has been counted once
 * already, so this spends none of the budget. */
static ql_status score_again(ql_driver *driver) {
    ql_search_state *state = driver->state;
    const ql_recipe *next;
    const ql_scored *members;
    size_t count;
    QL_TRY(state->steps->plan(state->method, &next, &count));
    uint64_t next_id = next[0].id;
    count = state->steps->members(state->method, &members);
    driver->untimed = true;
    /* In evaluations.csv an id must lead to one row, so there these lie beyond the search's and the
     * finalists'. */
    uint64_t first_id = driver->job->problem->expensive ? UINT64_C(2000000000000) + next_id : 0;
    ql_status status = ql_score_copies(driver, members, count, first_id);
    driver->untimed = false;
    driver->brood.effort = (ql_effort){0};
    QL_TRY(status);
    for (size_t i = 0; i < count; i++)
        driver->brood.children[i].id = members[i].id;
    if (state->steps->adopt)
        QL_TRY(state->steps->adopt(state->method, driver->brood.children, count, next_id));
    else
        state->steps->revalue(state->method, driver->brood.children, count);
    QL_TRY(ql_driver_absorb(driver, driver->brood.children, count));
    state->standing.improved_in = state->standing.progress.generation;
    state->standing.progress.mean = ql_mean_objective(driver->brood.children, count);
    state->stale = false;
    return QL_OK;
}

/* The search's clock starts once the nodes have the job. The user may lose patience before that. */
static ql_status await_nodes(ql_driver *driver) {
    const ql_search_progress *progress = &driver->standing->progress;
    ql_status status;
    while ((status = ql_farm_await_nodes(driver->farm, ql_after(QL_TICK_NS))) == QL_TIMEOUT)
        if ((status = driver->observer->tick(driver->observer->context, progress)) != QL_OK)
            break;
    driver->next_tick = ql_now();
    driver->started = driver->next_tick - progress->elapsed_ns;
    return status;
}

static ql_status search(ql_driver *driver) {
    QL_TRY(await_nodes(driver));
    if (driver->job->method->type->shards)
        return ql_run_epochs(driver);
    if (driver->state->stale)
        QL_TRY(score_again(driver));
    if (driver->job->method->model == QL_MODEL_STEADY_STATE)
        return ql_run_steadily(driver);
    /* A resumed search may have met a rule already. */
    if (driver->standing->progress.generation >= 0)
        driver->standing->progress.stopped_by = ql_stop_check(driver->job, driver->standing);
    QL_TRY(ql_run_generations(driver));
    QL_TRY(ql_driver_leave_state(driver));
    if (driver->in_place)
        return QL_OK;
    ql_brood_shorten(&driver->brood, 0);
    return ql_test_finalists(driver);
}

static ql_status lead_search(ql_farm *farm, void *arg) {
    ql_driver *driver = arg;
    driver->farm = farm;
    ql_status status = search(driver);

    /* The best so far and the accounts are wanted after a failure too, but must not replace its text. */
    ql_error_slot cause = ql_error_take();
    ql_status ended = ql_driver_leave_state(driver);
    if (ended == QL_OK && status != QL_OK)
        ended = ql_driver_absorb(driver, driver->brood.children, driver->brood.count);
    if (ended == QL_OK)
        ended = ql_farm_settle(farm, &driver->outcome->nodes, &driver->outcome->node_count);
    if (status == QL_CANCELLED) {
        driver->standing->progress.stopped_by = QL_STOP_INTERRUPTED;
        status = QL_OK;
    }
    if (status != QL_OK)
        ql_error_restore(&cause);
    ql_error_slot_clear(&cause);
    return status == QL_OK ? ended : status;
}

/* Early reports serve the display and bound what a lost host costs. A simulation needs neither, so there
 * equal shares are exactly the classic scheme: one message to each node, and one back. */
static ql_time report_interval(const ql_job *job, const ql_cluster *cluster) {
    if (job->problem->expensive)
        return RECORDED_REPORT_NS;
    return ql_cluster_is_simulated(cluster) && job->method->shares == QL_SHARES_EQUAL ? QL_FOREVER
                                                                                      : QL_TICK_NS;
}

/* Equal shares are the classic scheme and keep their messages. Users' code is slow, and leaves traces. */
static bool can_work_in_place(const ql_job *job, const ql_cluster *cluster) {
    return !ql_cluster_is_spread(cluster) && !ql_cluster_is_simulated(cluster) &&
           job->method->shares == QL_SHARES_BALANCED && !ql_fitness_is_users(job->problem) &&
           !job->problem->noisy && !job->problem->expensive;
}

static ql_status run_farm(ql_driver *driver, ql_cluster *cluster) {
    const ql_job *job = driver->job;
    ql_writer encoded = {0};
    ql_status status = ql_job_encode(job, &encoded);
    ql_farm_settings settings = {.service = driver->in_place ? &ql_in_place_service : &ql_search_service,
                                 .setup = status == QL_OK ? ql_blob_copy(encoded.data, encoded.size) : NULL,
                                 .equal_shares = job->method->shares == QL_SHARES_EQUAL,
                                 .report_ns = report_interval(job, cluster),
                                 .out_of_process = ql_fitness_is_users(job->problem)};
    ql_writer_free(&encoded);
    if (status == QL_OK)
        status = settings.setup ? ql_farm_run(cluster, job->topology, &settings, lead_search, driver)
                                : ql_out_of_memory();
    ql_blob_release(settings.setup);
    return status;
}

ql_status ql_search_run(const ql_job *job, ql_cluster *cluster, ql_search_state *state,
                        const ql_search_observer *observer, ql_search_outcome *outcome) {
    ql_search_progress *told = &state->standing.progress;
    *outcome = (ql_search_outcome){.earlier_evaluations = told->evaluations, .earlier_ns = told->elapsed_ns};
    QL_TRY(ql_standing_start(job, &outcome->standing));
    ql_driver driver = {.job = job,
                        .observer = observer,
                        .next_real_tick = ql_cluster_is_simulated(cluster) ? 0 : QL_FOREVER,
                        .state = state,
                        .outcome = outcome,
                        .rewrites_genomes = ql_rewrites_genomes(job->method),
                        .in_place = can_work_in_place(job, cluster),
                        .standing = &state->standing,
                        .hosts_lost_earlier = told->hosts_lost};
    ql_status status = run_farm(&driver, cluster);
    ql_status left = ql_driver_leave_state(&driver);
    /* These were spent, even on a generation that will be planned again. */
    told->elapsed_ns = outcome->standing.progress.elapsed_ns;
    told->hosts_lost = outcome->standing.progress.hosts_lost;
    ql_brood_clear(&driver.brood);
    ql_writer_free(&driver.copies);
    ql_writer_free(&driver.inputs);
    ql_candidates_clear(&driver);
    ql_epochs_clear(&driver);
    return status == QL_OK ? left : status;
}

void ql_search_outcome_clear(ql_search_outcome *outcome) {
    ql_standing_clear(&outcome->standing);
    ql_finalists_clear(outcome);
    free(outcome->nodes);
    *outcome = (ql_search_outcome){.standing = outcome->standing};
}
