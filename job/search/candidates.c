#include "search/driver.h"

#include <quadlink/internal/pace.h>

static ql_blob **parcel_of(ql_driver *driver, size_t child) {
    const ql_blob *none = NULL;
    while (driver->parcels.size / sizeof none <= child && !driver->parcels.failed)
        ql_put_raw(&driver->parcels, &none, sizeof none);
    return driver->parcels.failed ? NULL : (ql_blob **)driver->parcels.data + child;
}

void ql_candidates_clear(ql_driver *driver) {
    ql_blob **parcels = (ql_blob **)driver->parcels.data;
    for (size_t i = 0; i < driver->parcels.size / sizeof *parcels; i++)
        ql_blob_release(parcels[i]);
    ql_writer_free(&driver->parcels);
}

ql_status ql_candidate_submit(ql_driver *driver, size_t child, const ql_recipe *recipe) {
    const ql_problem *problem = driver->job->problem;
    const ql_scored *candidate = &driver->brood.children[child];
    ql_candidate_head head = {
        candidate->id, {recipe->parents[0], recipe->parents[1]}, recipe->parent_count, 0};
    ql_blob **parcel = parcel_of(driver, child);
    if (!parcel || (!*parcel && !(*parcel = ql_blob_new(sizeof head + problem->genome_size))))
        return ql_out_of_memory();
    memcpy((*parcel)->data, &head, sizeof head);
    memcpy((*parcel)->data + sizeof head, candidate->genome->data, problem->genome_size);
    if (problem->expensive)
        QL_TRY(ql_cache_put(&driver->state->cache, problem, candidate));
    ql_task task = {
        .id = child, .kind = QL_TASK_CANDIDATE, .input = (*parcel)->data, .size = (*parcel)->size};
    return ql_farm_submit(driver->farm, &task);
}

ql_status ql_candidate_note_failure(ql_driver *driver, const ql_scored *child, int node,
                                    const ql_trace *trace) {
    const ql_search_observer *observer = driver->observer;
    ql_search_state_note_failure(driver->state, child->id, trace);
    if (driver->job->problem->expensive || ql_reader_left(&trace->log) == 0 || !observer->entry)
        return QL_OK;
    return observer->entry(observer->context, &(ql_entry){.candidate = *child, .node = node, .trace = *trace},
                           false);
}

/* Whatever signal interrupted the run may have caused this failure too. It is left for the resumed run to do
 * again. */
static bool is_doubtful(ql_driver *driver, const ql_task_result *result) {
    if (!driver->job->problem->expensive || !atomic_load(&driver->job->interrupted))
        return false;
    ql_scored *child = &driver->brood.children[result->id], unscored = *child;
    ql_reader in = ql_reader_of(result->output, result->size);
    ql_brood_get_fitness(&driver->brood, driver->job->problem, result->id, &in);
    bool failed = child->failed;
    *child = unscored;
    return failed;
}

ql_status ql_candidate_accept(ql_driver *driver, const ql_task_result *result, bool more) {
    const ql_problem *problem = driver->job->problem;
    if (is_doubtful(driver, result))
        return ql_fail(QL_CANCELLED, "the run was interrupted");
    ql_entry entry = {.node = result->node,
                      .ended_s = (double)(ql_now() - driver->started) / QL_SECOND,
                      .generation = driver->standing->progress.generation + 1};
    QL_TRY(ql_read_outcome(driver, result->id, result, &entry.trace));
    if (!problem->expensive)
        return QL_OK;
    if (!entry.trace.status)
        return ql_fail(QL_INVALID, "node %d sent a result without its trace", result->node);
    const ql_candidate_head *head = (const void *)((ql_blob **)driver->parcels.data)[result->id]->data;
    entry.candidate = driver->brood.children[result->id];
    entry.number =
        driver->state->stale ? 0 : driver->standing->progress.evaluations + driver->brood.effort.evaluations;
    entry.parent_count = head->parent_count;
    memcpy(entry.parents, head->parents, sizeof entry.parents);
    QL_TRY(ql_cache_put(&driver->state->cache, problem, &entry.candidate));
    const ql_search_observer *observer = driver->observer;
    return observer->entry ? observer->entry(observer->context, &entry, more) : QL_OK;
}

static void recall(ql_driver *driver, size_t child, const ql_cached *known) {
    const ql_problem *problem = driver->job->problem;
    ql_cache_copy(known, problem, &driver->brood.children[child],
                  ql_brood_score(&driver->brood, problem, child));
}

/* In order of id, so that which of two twins is the original never depends on timing. An entry under the
 * child's own id was made before a resume, and counts now as it would have then. */
static ql_status submit_unknown(ql_driver *driver, uint64_t allowed, size_t *awaited, bool *whole) {
    ql_brood *brood = &driver->brood;
    for (size_t i = 0; i < brood->count; i++) {
        const ql_cached *known =
            ql_cache_find(&driver->state->cache, driver->job->problem, &brood->children[i]);
        if (known && known->id != brood->children[i].id)
            continue;
        if (allowed-- == 0) {
            ql_brood_shorten(brood, i);
            *whole = false;
        } else if (known && known->scored) {
            recall(driver, i, known);
            brood->effort.evaluations++;
            brood->effort.failures += known->failed;
        } else {
            QL_TRY(ql_candidate_submit(driver, i, &driver->recipes[i]));
            ++*awaited;
        }
    }
    return QL_OK;
}

static ql_status accept_all(ql_driver *driver, const ql_task_result *results, size_t count) {
    ql_status outcome = QL_OK;
    for (size_t i = 0; i < count; i++) {
        ql_status status = ql_candidate_accept(driver, &results[i], i + 1 < count);
        if (status == QL_CANCELLED)
            outcome = status; /* the others have been paid for */
        else
            QL_TRY(status);
    }
    return outcome;
}

ql_status ql_score_candidates(ql_driver *driver, uint64_t allowed, bool *whole) {
    size_t awaited = 0, count = 0;
    *whole = true;
    QL_TRY(submit_unknown(driver, allowed, &awaited, whole));
    for (; awaited > 0; awaited -= count) {
        ql_task_result *results;
        QL_TRY(ql_driver_tick(driver));
        QL_TRY(ql_driver_collect(driver, &results, &count));
        ql_time start = ql_work_clock();
        QL_TRY(accept_all(driver, results, count));
        ql_farm_add_computing(driver->farm, ql_work_clock() - start);
    }
    for (size_t i = 0; i < driver->brood.count; i++) {
        const ql_scored *child = &driver->brood.children[i];
        if (!child->values)
            recall(driver, i, ql_cache_find(&driver->state->cache, driver->job->problem, child));
    }
    return QL_OK;
}
