/* The loop of the methods that split the rows; see shards.h. */
#include "search/driver.h"

#include <math.h>
#include <quadlink/internal/pace.h>
#include <quadlink/internal/processor.h>
#include <quadlink/internal/shards.h>
#include <stdlib.h>

static ql_status cut_shards(ql_driver *driver) {
    const ql_method *method = driver->job->method;
    if (!(driver->shards = calloc(ql_shard_count(method), sizeof *driver->shards)))
        return ql_out_of_memory();
    for (size_t i = 0; i < ql_shard_count(method); i++) {
        ql_time start = ql_work_clock();
        QL_TRY(method->type->shards->cut(method, i, &driver->shards[i].blobs[QL_SHARD_ROWS]));
        ql_farm_add_computing(driver->farm, ql_work_clock() - start);
        if (!ql_pace())
            return QL_CANCELLED;
    }
    return QL_OK;
}

void ql_epochs_clear(ql_driver *driver) {
    for (size_t i = 0; driver->shards && i < ql_shard_count(driver->job->method); i++) {
        ql_blob_release(driver->shards[i].blobs[QL_SHARD_ROWS]);
        ql_writer_free(&driver->shards[i].output);
    }
    free(driver->shards);
    ql_blob_release(driver->briefing);
}

static ql_status submit_shards(ql_driver *driver) {
    const ql_method *method = driver->job->method;
    ql_blob_release(driver->briefing);
    driver->briefing = NULL;
    QL_TRY(method->type->shards->brief(driver->state->method, &driver->briefing));
    for (size_t i = 0; i < ql_shard_count(method); i++) {
        ql_shard *shard = &driver->shards[i];
        shard->blobs[QL_SHARD_BRIEFING] = driver->briefing;
        shard->arrived = false;
        ql_task task = {.id = i, .kind = QL_TASK_SHARD, .blobs = shard->blobs, .blob_count = QL_SHARD_BLOBS};
        QL_TRY(ql_farm_submit(driver->farm, &task));
    }
    return QL_OK;
}

/* An output waits for those of all earlier shards. `*folded` counts the shards that are done with. */
static ql_status fold_results(ql_driver *driver, const ql_task_result *results, size_t count,
                              size_t *folded) {
    const ql_method *method = driver->job->method;
    for (size_t i = 0; i < count; i++) {
        ql_shard *shard = &driver->shards[results[i].id];
        shard->output.size = 0;
        ql_put_raw(&shard->output, results[i].output, results[i].size);
        QL_TRY(ql_writer_status(&shard->output));
        shard->arrived = true;
    }
    for (; *folded < ql_shard_count(method) && driver->shards[*folded].arrived; ++*folded) {
        const ql_writer *output = &driver->shards[*folded].output;
        ql_reader in = ql_reader_of(output->data, output->size);
        QL_TRY(method->type->shards->fold(driver->state->method, *folded, &in));
        QL_TRY(ql_charge_operations((double)output->size / sizeof(float)));
    }
    return QL_OK;
}

static ql_status pass_over_shards(ql_driver *driver) {
    QL_TRY(submit_shards(driver));
    for (size_t folded = 0; folded < ql_shard_count(driver->job->method);) {
        ql_task_result *results;
        size_t count;
        QL_TRY(ql_driver_tick(driver));
        QL_TRY(ql_driver_collect(driver, &results, &count));
        ql_time start = ql_work_clock();
        QL_TRY(fold_results(driver, results, count, &folded));
        ql_farm_add_computing(driver->farm, ql_work_clock() - start);
    }
    return QL_OK;
}

static ql_status close_epoch(ql_driver *driver, const ql_epoch *epoch, uint64_t evaluations) {
    ql_scored model = {.id = (uint64_t)(driver->standing->progress.generation + 1),
                       .genome = epoch->genome,
                       .values = &epoch->loss,
                       .failed = !isfinite(epoch->loss),
                       .solved = epoch->solved};
    driver->brood.effort = (ql_effort){.evaluations = evaluations, .gradient_passes = epoch->gradient_passes};
    driver->state->stale = driver->untimed = false;
    QL_TRY(ql_driver_absorb(driver, &model, 1));
    driver->standing->progress.best.solved |= epoch->final;
    return ql_driver_close_generation(driver, &model, 1, QL_RUNNING);
}

/* An epoch that is cut short has scored no model, so nothing of it counts. */
static ql_status run_epoch(ql_driver *driver) {
    const ql_method *method = driver->job->method;
    ql_epoch epoch = {.unfinished = true};
    uint64_t evaluations = 0;
    ql_status status = QL_OK;
    while (status == QL_OK && epoch.unfinished) {
        QL_TRY(pass_over_shards(driver));
        evaluations += ql_shard_count(method);
        epoch = (ql_epoch){0};
        ql_time start = ql_work_clock();
        status = method->type->shards->conclude(driver->state->method, &epoch);
        ql_farm_add_computing(driver->farm, ql_work_clock() - start);
    }
    if (status == QL_OK)
        status = close_epoch(driver, &epoch, evaluations);
    else if (epoch.diverged)
        driver->standing->progress.stopped_by = QL_STOP_DIVERGED;
    ql_blob_release(epoch.genome);
    return status == QL_OK ? ql_driver_pause(driver) : status;
}

ql_status ql_run_epochs(ql_driver *driver) {
    ql_search_state *state = driver->state;
    ql_search_progress *progress = &driver->standing->progress;
    /* Once the rows have changed there is no best, so one more epoch is run whatever the budget. */
    progress->stopped_by = QL_RUNNING;
    driver->untimed = state->stale;
    if (state->stale)
        state->steps->revalue(state->method, NULL, 0);
    else if (progress->generation >= 0)
        progress->stopped_by = ql_stop_check(driver->job, driver->standing);
    ql_status status = progress->stopped_by == QL_RUNNING ? cut_shards(driver) : QL_OK;
    while (status == QL_OK && progress->stopped_by == QL_RUNNING)
        status = run_epoch(driver);
    if (status != QL_TIMEOUT)
        return status;
    QL_TRY(ql_driver_leave_state(driver));
    driver->standing->progress.stopped_by = QL_STOP_TIME;
    return ql_driver_absorb(driver, NULL, 0);
}
