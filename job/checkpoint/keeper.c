#include "checkpoint/keeper.h"

#include "checkpoint/file.h"
#include "checkpoint/inputs.h"
#include "checkpoint/state.h"

#include <quadlink/internal/pace.h>
#include <stdlib.h>

#define DEFAULT_INTERVAL_NS (10 * QL_SECOND)

static void put_job(const ql_keeper *keeper, ql_writer *out) {
    size_t mark = ql_section_begin(out, QL_SECTION_JOB);
    ql_put_text(out, ql_writer_text(&keeper->job_text));
    ql_put_text(out, ql_writer_text(&keeper->given_text));
    ql_put_u64(out, keeper->former_digest);
    ql_section_end(out, mark);

    mark = ql_section_begin(out, QL_SECTION_INPUTS);
    ql_put_raw(out, keeper->inputs.data, keeper->inputs.size);
    ql_section_end(out, mark);

    if (keeper->machine) {
        mark = ql_section_begin(out, QL_SECTION_MACHINE);
        ql_put_text(out, keeper->machine->name);
        ql_section_end(out, mark);
    }
}

/* `ending` is NULL unless the run is finished. */
static ql_status save(ql_keeper *keeper, const ql_search_outcome *ending) {
    ql_history *history = keeper->history;
    if (history)
        QL_TRY(ql_history_sync(history));
    if (keeper->journal)
        QL_TRY(ql_journal_sync(keeper->journal));
    ql_writer out = {0};
    ql_checkpoint_begin(&out);
    put_job(keeper, &out);
    size_t mark = ql_section_begin(&out, QL_SECTION_HISTORY);
    ql_put_u64(&out, keeper->history_size);
    ql_section_end(&out, mark);
    if (keeper->job->problem->expensive) {
        mark = ql_section_begin(&out, QL_SECTION_JOURNAL);
        ql_put_u64(&out, keeper->journal ? ql_journal_synced_size(keeper->journal) : 0);
        ql_put_u32(&out, keeper->edition);
        ql_section_end(&out, mark);
    }
    ql_state_save(keeper->job, &keeper->state, &out);
    if (ending) {
        mark = ql_section_begin(&out, QL_SECTION_ENDING);
        ql_put_u64(&out, ql_history_size(history));
        ql_outcome_save(keeper->job, ending, &out);
        ql_section_end(&out, mark);
    }
    ql_status status = ql_checkpoint_store(&out, keeper->folder.path);
    ql_writer_free(&out);
    return status;
}

/* A checkpoint saves real time, whatever the search's own clock says. */
static int64_t time_spent(const ql_keeper *keeper, int64_t elapsed_ns) {
    return keeper->machine ? ql_real_now() : elapsed_ns;
}

/* A little early, since the clock is looked at only now and then. */
static void schedule(ql_keeper *keeper, int64_t elapsed_ns) {
    keeper->saved = keeper->recorded;
    if (__builtin_add_overflow(elapsed_ns, keeper->interval_ns - keeper->interval_ns / 20, &keeper->due_ns))
        keeper->due_ns = INT64_MAX;
}

ql_status ql_keeper_describe_job(ql_keeper *keeper, const ql_yaml *given) {
    ql_put_format(&keeper->job_text, "# The job with every default filled in. Running it repeats the run.\n");
    QL_TRY(ql_yaml_emit(keeper->job->document, &keeper->job_text));
    return ql_yaml_emit(given, &keeper->given_text);
}

ql_status ql_keeper_lay_out(ql_keeper *keeper) {
    ql_folder *folder = &keeper->folder;
    ql_folder_sweep(folder);
    QL_TRY(save(keeper, NULL));
    QL_TRY(ql_folder_remove(folder, QL_RESULT_FILE));
    (void)ql_folder_remove(folder, QL_REPORT_FILE); /* no search is held up for its page */
    QL_TRY(ql_folder_write(folder, QL_JOB_FILE, ql_writer_text(&keeper->job_text)));
    keeper->former_digest = 0;
    keeper->recorded = keeper->state.standing.progress.generation;
    keeper->flushed_ns = time_spent(keeper, keeper->state.standing.progress.elapsed_ns);
    schedule(keeper, keeper->flushed_ns);
    if (keeper->job->problem->expensive)
        QL_TRY(ql_journal_open(folder->path, keeper->job, keeper->edition, &keeper->state, &keeper->journal));
    return ql_history_open(folder->path, keeper->history_size, &keeper->history);
}

static ql_status begin_run(ql_keeper *keeper) {
    QL_TRY(ql_search_state_start(keeper->job, &keeper->state));
    QL_TRY(ql_keeper_describe_job(keeper, keeper->job->written));
    return ql_keeper_lay_out(keeper);
}

static ql_status start_or_resume(ql_keeper *keeper, const ql_job_settings *settings,
                                 ql_search_outcome *outcome) {
    const ql_job *job = keeper->job;
    if (settings->no_folder)
        return ql_search_state_start(job, &keeper->state);
    QL_TRY(ql_inputs_list(job, &keeper->inputs));
    QL_TRY(ql_folder_open(settings->folder, job->name, settings->resume, &keeper->folder));
    if (ql_folder_has(keeper->folder.path, QL_CHECKPOINT_FILE))
        return ql_keeper_resume(keeper, settings->accept_changes, outcome);
    ql_status status = begin_run(keeper);
    if (status != QL_OK)
        ql_folder_discard(&keeper->folder);
    return status;
}

ql_status ql_keeper_open(ql_keeper *keeper, ql_job *job, const ql_job_settings *settings,
                         const ql_machine *machine, ql_search_outcome *outcome) {
    *keeper =
        (ql_keeper){.job = job,
                    .machine = machine,
                    .interval_ns = settings->checkpoint_ns ? settings->checkpoint_ns : DEFAULT_INTERVAL_NS};
    ql_status status = start_or_resume(keeper, settings, outcome);
    if (status != QL_OK) {
        ql_search_outcome_clear(outcome);
        ql_keeper_close(keeper);
    }
    return status;
}

void ql_keeper_close(ql_keeper *keeper) {
    ql_search_state_clear(&keeper->state);
    ql_journal_close(keeper->journal);
    ql_history_free(keeper->history);
    ql_folder_close(&keeper->folder);
    ql_writer_free(&keeper->note);
    ql_writer_free(&keeper->job_text);
    ql_writer_free(&keeper->given_text);
    ql_writer_free(&keeper->inputs);
}

ql_status ql_keeper_add_generation(ql_keeper *keeper, const ql_search_progress *progress) {
    ql_history *history = keeper->history;
    if (!history)
        return QL_OK;
    QL_TRY(ql_history_add(history, progress));
    /* A generation that was cut short is not in the state, and a resumed run writes its row anew. */
    if (progress->generation == keeper->state.standing.progress.generation) {
        keeper->recorded = progress->generation;
        keeper->history_size = ql_history_size(history);
    }
    return QL_OK;
}

ql_status ql_keeper_add_entry(ql_keeper *keeper, const ql_entry *entry, bool more) {
    if (keeper->journal)
        return ql_journal_add(keeper->journal, entry, more);
    return keeper->folder.path ? ql_keep_leavings(keeper->folder.path, entry) : QL_OK;
}

typedef struct {
    ql_keeper *keeper;
    ql_status status;
} saving;

static void save_meanwhile(void *argument) {
    saving *call = argument;
    call->status = save(call->keeper, NULL);
}

static void sync_meanwhile(void *argument) {
    saving *call = argument;
    call->status = ql_journal_sync(call->keeper->journal);
}

ql_status ql_keeper_tend(ql_keeper *keeper, int64_t elapsed_ns) {
    if (!keeper->history)
        return QL_OK;
    elapsed_ns = time_spent(keeper, elapsed_ns);
    if (elapsed_ns >= keeper->due_ns && keeper->recorded != keeper->saved) {
        saving call = {.keeper = keeper};
        ql_time start = ql_real_now();
        QL_TRY(ql_blocking(save_meanwhile, &call));
        /* Counted from the write's end, so that a slow disk still leaves time to search. */
        schedule(keeper, elapsed_ns + ql_real_now() - start);
        return call.status;
    }
    /* Often enough to follow with tail -f, and for a power cut to cost next to no evaluations. */
    if (elapsed_ns - keeper->flushed_ns < QL_SECOND)
        return QL_OK;
    keeper->flushed_ns = elapsed_ns;
    saving call = {.keeper = keeper};
    if (keeper->journal && !ql_journal_is_synced(keeper->journal))
        QL_TRY(ql_blocking(sync_meanwhile, &call));
    QL_TRY(call.status);
    return ql_history_flush(keeper->history);
}

ql_status ql_keeper_end(ql_keeper *keeper, const ql_search_outcome *outcome, bool failed) {
    if (!keeper->history)
        return QL_OK;
    /* A failure may have come between a generation and its row. The last checkpoint then stands. */
    if (keeper->recorded != keeper->state.standing.progress.generation)
        return ql_history_sync(keeper->history);
    bool finished = !failed && outcome->standing.progress.stopped_by != QL_STOP_INTERRUPTED;
    return save(keeper, finished ? outcome : NULL);
}
