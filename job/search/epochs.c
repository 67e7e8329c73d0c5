/* The loop of a trainer; see shards.h. */
#include "search/master.h"

#include <math.h>
#include <quadlink/internal/pace.h>
#include <quadlink/internal/processor.h>
#include <quadlink/internal/shards.h>
#include <stdlib.h>

static ql_status cut_shards(ql_master *master) {
    const ql_trainer *trainer = master->job->trainer;
    if (!(master->shards = calloc(ql_shard_count(trainer), sizeof *master->shards)))
        return ql_out_of_memory();
    for (size_t i = 0; i < ql_shard_count(trainer); i++) {
        ql_time start = ql_work_clock();
        QL_TRY(trainer->type->cut(trainer, i, &master->shards[i].blobs[QL_SHARD_ROWS]));
        ql_farm_add_computing(master->farm, ql_work_clock() - start);
        if (!ql_pace())
            return QL_CANCELLED;
    }
    return QL_OK;
}

void ql_epochs_clear(ql_master *master) {
    for (size_t i = 0; master->shards && i < ql_shard_count(master->job->trainer); i++) {
        ql_blob_release(master->shards[i].blobs[QL_SHARD_ROWS]);
        ql_writer_free(&master->shards[i].output);
    }
    free(master->shards);
    ql_blob_release(master->briefing);
    master->shards = NULL;
    master->briefing = NULL;
}

static ql_status submit_shards(ql_master *master) {
    const ql_trainer *trainer = master->job->trainer;
    ql_blob_release(master->briefing);
    master->briefing = NULL;
    QL_TRY(trainer->type->brief(master->training, &master->briefing));
    for (size_t i = 0; i < ql_shard_count(trainer); i++) {
        ql_shard *shard = &master->shards[i];
        shard->blobs[QL_SHARD_BRIEFING] = master->briefing;
        shard->arrived = false;
        ql_task task = {.id = i, .kind = QL_TASK_SHARD, .blobs = shard->blobs, .blob_count = QL_SHARD_BLOBS};
        QL_TRY(ql_master_submit(master, task));
    }
    return QL_OK;
}

/* An output waits for those of all earlier shards. `*folded` counts the shards that are done with. */
static ql_status fold_results(ql_master *master, const ql_task_result *results, size_t count,
                              size_t *folded) {
    const ql_trainer *trainer = master->job->trainer;
    for (size_t i = 0; i < count; i++) {
        ql_shard *shard = &master->shards[results[i].id];
        shard->output.size = 0;
        ql_put_raw(&shard->output, results[i].output, results[i].size);
        QL_TRY(ql_writer_status(&shard->output));
        shard->arrived = true;
    }
    for (; *folded < ql_shard_count(trainer) && master->shards[*folded].arrived; ++*folded) {
        const ql_writer *output = &master->shards[*folded].output;
        ql_reader in = ql_reader_of(output->data, output->size);
        QL_TRY(trainer->type->fold(master->training, *folded, &in));
        QL_TRY(ql_charge_operations((double)output->size / sizeof(float)));
    }
    return QL_OK;
}

static bool is_running(const ql_master *master) {
    return ql_study_stopped(master->study) == QL_RUNNING;
}

/* Gives up when the time runs out. */
static ql_status pass_over_shards(ql_master *master, bool *whole) {
    size_t folded = 0, count;
    QL_TRY(submit_shards(master));
    while (!(*whole = folded == ql_shard_count(master->job->trainer)) && is_running(master)) {
        ql_task_result *results;
        QL_TRY(ql_master_collect(master, &results, &count));
        ql_time start = ql_work_clock();
        QL_TRY(fold_results(master, results, count, &folded));
        ql_farm_add_computing(master->farm, ql_work_clock() - start);
    }
    return QL_OK;
}

static ql_status close_epoch(ql_master *master, const ql_epoch *epoch, uint64_t evaluations) {
    ql_scored model = {.id = (uint64_t)(ql_study_look(master->study).generation + 1),
                       .genome = epoch->genome,
                       .values = &epoch->loss,
                       .failed = !isfinite(epoch->loss),
                       .solved = epoch->solved || epoch->final};
    ql_master_read_clock(master);
    return ql_study_add_generation(master->study, &model,
                                   &(ql_effort){evaluations, epoch->gradient_passes, 0, 0});
}

/* An epoch that is cut short has scored no model, so nothing of it counts. */
static ql_status run_epoch(ql_master *master) {
    const ql_trainer *trainer = master->job->trainer;
    ql_epoch epoch = {.unfinished = true};
    uint64_t evaluations = 0;
    ql_status status = QL_OK;
    for (bool whole; status == QL_OK && epoch.unfinished; evaluations += ql_shard_count(trainer)) {
        QL_TRY(pass_over_shards(master, &whole));
        if (!whole)
            return QL_OK;
        epoch = (ql_epoch){0};
        ql_time start = ql_work_clock();
        status = trainer->type->conclude(master->training, &epoch);
        ql_farm_add_computing(master->farm, ql_work_clock() - start);
    }
    if (status == QL_OK)
        status = close_epoch(master, &epoch, evaluations);
    else if (epoch.diverged)
        QL_TRY(ql_study_end(master->study, QL_STOP_DIVERGED));
    ql_blob_release(epoch.genome);
    return status;
}

ql_status ql_run_epochs(ql_master *master) {
    /* Once the rows have changed there is no best, so one more epoch is run whatever the budget. */
    if (ql_study_look(master->study).stale)
        master->job->trainer->type->outdate(master->training);
    QL_TRY(is_running(master) ? cut_shards(master) : QL_OK);
    while (is_running(master))
        QL_TRY(run_epoch(master));
    return QL_OK;
}
