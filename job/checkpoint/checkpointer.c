#include "checkpoint/checkpointer.h"

#include "checkpoint/ending.h"
#include "checkpoint/file.h"
#include "checkpoint/inputs.h"

#include <quadlink/internal/pace.h>
#include <stdlib.h>

static void put_job(const ql_checkpointer *checkpointer, ql_writer *out) {
    size_t mark = ql_section_begin(out, QL_SECTION_JOB);
    ql_put_text(out, ql_writer_text(&checkpointer->job_text));
    ql_put_text(out, ql_writer_text(&checkpointer->given_text));
    ql_put_u64(out, checkpointer->former_digest);
    ql_section_end(out, mark);

    mark = ql_section_begin(out, QL_SECTION_INPUTS);
    ql_put_raw(out, checkpointer->inputs.data, checkpointer->inputs.size);
    out->failed |= ql_inputs_add_reads(checkpointer->job, out) != QL_OK;
    ql_section_end(out, mark);

    if (checkpointer->machine) {
        mark = ql_section_begin(out, QL_SECTION_MACHINE);
        ql_put_text(out, checkpointer->machine->name);
        ql_section_end(out, mark);
    }
}

/* The journal comes first, since what it holds was paid for. */
static ql_status sync_logs(ql_checkpointer *checkpointer) {
    QL_TRY(checkpointer->journal ? ql_journal_sync(checkpointer->journal) : QL_OK);
    return checkpointer->history ? ql_history_sync(checkpointer->history) : QL_OK;
}

static ql_status save(ql_checkpointer *checkpointer, bool finished) {
    QL_TRY(sync_logs(checkpointer));
    QL_TRY(finished && checkpointer->journal ? ql_journal_sync_table(checkpointer->journal) : QL_OK);
    checkpointer->inputs_edition = ql_inputs_edition(checkpointer->job);
    ql_writer out = {0};
    ql_checkpoint_begin(&out);
    put_job(checkpointer, &out);
    size_t mark = ql_section_begin(&out, QL_SECTION_HISTORY);
    ql_put_u64(&out, checkpointer->history_size);
    ql_section_end(&out, mark);
    if (checkpointer->job->problem->expensive) {
        mark = ql_section_begin(&out, QL_SECTION_JOURNAL);
        ql_put_u64(&out, checkpointer->journal ? ql_journal_synced_size(checkpointer->journal) : 0);
        ql_put_u32(&out, checkpointer->edition);
        ql_section_end(&out, mark);
    }
    if (ql_job_phase_count(checkpointer->job) > 1)
        ql_phases_save(&checkpointer->phases, checkpointer->job, &checkpointer->state, &out);
    ql_search_state_save(checkpointer->job, &checkpointer->state, &out);
    if (finished) {
        mark = ql_section_begin(&out, QL_SECTION_ENDING);
        ql_put_u64(&out, ql_history_size(checkpointer->history));
        ql_ending_save(checkpointer->state.study, &checkpointer->accounts, &out);
        ql_section_end(&out, mark);
        mark = ql_section_begin(&out, QL_SECTION_LIMITS);
        ql_ending_save_limits(&checkpointer->accounts, &out);
        ql_section_end(&out, mark);
    }
    ql_status status = ql_checkpoint_store(&out, &checkpointer->folder);
    ql_writer_free(&out);
    return status;
}

/* Until something succeeds, the failures may all be due to one cause that the user will mend. So the
 * checkpoint stays where it was, and a resumed run tries them again. */
static bool has_only_failures(const ql_checkpointer *checkpointer) {
    ql_study_facts facts = ql_study_look(checkpointer->state.study);
    return checkpointer->journal && facts.totals->progress.evaluations > 0 &&
           ql_study_has_only_failed(&facts, &facts.totals->progress);
}

/* A checkpoint saves real time, whatever the search's own clock says. */
static int64_t time_spent(const ql_checkpointer *checkpointer, int64_t elapsed_ns) {
    return checkpointer->machine ? ql_real_now() : elapsed_ns;
}

/* A little early, since the clock is looked at only now and then. */
static void schedule(ql_checkpointer *checkpointer, int64_t elapsed_ns) {
    checkpointer->saved = checkpointer->in_history;
    if (__builtin_add_overflow(elapsed_ns, checkpointer->interval_ns - checkpointer->interval_ns / 20,
                               &checkpointer->due_ns))
        checkpointer->due_ns = INT64_MAX;
}

ql_status ql_checkpointer_describe_job(ql_checkpointer *checkpointer, const ql_yaml *given) {
    ql_put_format(&checkpointer->job_text,
                  "# The job with every default filled in. Running it repeats the run.\n");
    QL_TRY(ql_yaml_emit(checkpointer->job->document, &checkpointer->job_text));
    return ql_yaml_emit(given, &checkpointer->given_text);
}

static ql_status rank(ql_checkpointer *checkpointer, const ql_event *event) {
    const ql_job *job = checkpointer->job;
    ql_study *study = checkpointer->state.study;
    if (!job->problem->expensive || !ql_event_is_ending(event))
        return QL_OK;
    QL_TRY(ql_sources_add(&checkpointer->sources, job->problem, event,
                          &ql_study_look(study).totals->progress.best));
    return checkpointer->journal ? ql_best_files_add(&checkpointer->best_files, job->method, study, event)
                                 : QL_OK;
}

static ql_status recall_event(void *context, const ql_event *event, uint32_t edition) {
    ql_checkpointer *checkpointer = context;
    checkpointer->best_files.has_losers = true;
    if (edition != checkpointer->edition)
        return QL_OK;
    QL_TRY(checkpointer->finished ? ql_study_recall(checkpointer->state.study, event) : QL_OK);
    return rank(checkpointer, event);
}

ql_status ql_checkpointer_recall(ql_checkpointer *checkpointer) {
    const ql_problem *problem = checkpointer->job->problem;
    ql_sources_clear(&checkpointer->sources);
    ql_best_files_clear(&checkpointer->best_files);
    return problem->expensive && checkpointer->folder.path
               ? ql_journal_recall(checkpointer->folder.path, problem, recall_event, checkpointer, NULL)
               : QL_OK;
}

static void schedule_first(ql_checkpointer *checkpointer) {
    ql_study *study = checkpointer->state.study;
    checkpointer->in_history = ql_study_look(study).generation;
    checkpointer->flushed_ns = time_spent(checkpointer, ql_study_progress(study).elapsed_ns);
    schedule(checkpointer, checkpointer->flushed_ns);
}

ql_status ql_checkpointer_lay_out(ql_checkpointer *checkpointer) {
    ql_folder *folder = &checkpointer->folder;
    ql_folder_sweep(folder);
    QL_TRY(save(checkpointer, false));
    QL_TRY(ql_folder_remove(folder, QL_RESULT_FILE));
    (void)ql_folder_remove(folder, QL_REPORT_FILE); /* no search is held up for its page */
    QL_TRY(ql_folder_write(folder, QL_JOB_FILE, ql_writer_text(&checkpointer->job_text)));
    checkpointer->former_digest = 0;
    ql_study *study = checkpointer->state.study;
    schedule_first(checkpointer);
    QL_TRY(ql_history_open(folder, checkpointer->history_size, &checkpointer->history));
    const ql_problem *problem = checkpointer->job->problem;
    if (!problem->expensive)
        return QL_OK;
    QL_TRY(ql_journal_open(folder, problem, checkpointer->edition, study, &checkpointer->journal));
    QL_TRY(ql_checkpointer_recall(checkpointer));
    /* The checkpoint above could not yet say how much of the journal a later resume must find. */
    return ql_study_progress(study).evaluations > 0 ? save(checkpointer, false) : QL_OK;
}

static ql_status remove_failure_log(void *folder, const ql_event *event) {
    if (event->kind == QL_EVENT_FAILED)
        ql_failure_log_remove(folder, event->trial.id);
    return QL_OK;
}

ql_status ql_checkpointer_begin_again(ql_checkpointer *checkpointer, ql_study_listener listener) {
    ql_search_state fresh;
    ql_status status = ql_search_state_start(checkpointer->job, listener, &fresh);
    if (status == QL_OK && checkpointer->job->resumes)
        status = ql_study_know(fresh.study, ql_study_look(checkpointer->state.study).known);
    ql_search_state_clear(checkpointer->job, status == QL_OK ? &checkpointer->state : &fresh);
    QL_TRY(status);
    checkpointer->state = fresh;
    ql_sources_clear(&checkpointer->sources);
    if (!checkpointer->history)
        return QL_OK;
    status = ql_journal_flush(checkpointer->journal);
    ql_journal_close(checkpointer->journal);
    ql_history_free(checkpointer->history);
    checkpointer->journal = NULL;
    checkpointer->history = NULL;
    checkpointer->history_size = 0;
    QL_TRY(status);
    /* The checkpoint must stop counting on the journal before that goes. */
    QL_TRY(save(checkpointer, false));
    QL_TRY(ql_journal_walk(checkpointer->folder.path, remove_failure_log, checkpointer->folder.path,
                           &(bool){false}));
    QL_TRY(ql_folder_remove(&checkpointer->folder, QL_JOURNAL_FILE));
    return ql_checkpointer_lay_out(checkpointer);
}

ql_status ql_checkpointer_next_phase(ql_checkpointer *checkpointer, ql_study_listener listener) {
    bool is_new;
    QL_TRY(
        ql_phases_advance(&checkpointer->phases, checkpointer->job, listener, &checkpointer->state, &is_new));
    if (!checkpointer->history)
        return QL_OK;
    schedule_first(checkpointer);
    if (!is_new)
        return save(checkpointer, false);
    /* The checkpoint must stop counting on the old rows before they go. */
    ql_history_free(checkpointer->history);
    checkpointer->history = NULL;
    checkpointer->history_size = 0;
    QL_TRY(save(checkpointer, false));
    return ql_history_open(&checkpointer->folder, 0, &checkpointer->history);
}

void ql_checkpointer_close(ql_checkpointer *checkpointer) {
    ql_phases_clear(&checkpointer->phases);
    ql_search_state_clear(checkpointer->job, &checkpointer->state);
    free(checkpointer->accounts.nodes);
    ql_sources_clear(&checkpointer->sources);
    ql_best_files_clear(&checkpointer->best_files);
    ql_journal_close(checkpointer->journal);
    ql_history_free(checkpointer->history);
    ql_folder_close(&checkpointer->folder);
    ql_writer_free(&checkpointer->note);
    ql_writer_free(&checkpointer->job_text);
    ql_writer_free(&checkpointer->given_text);
    ql_writer_free(&checkpointer->inputs);
}

ql_status ql_checkpointer_add(ql_checkpointer *checkpointer, const ql_event *event) {
    if (!checkpointer->history)
        return rank(checkpointer, event);
    if (event->kind != QL_EVENT_GENERATION && checkpointer->journal) {
        QL_TRY(ql_journal_add(checkpointer->journal, event));
        return rank(checkpointer, event);
    }
    QL_TRY(event->kind == QL_EVENT_FAILED ? ql_claim_verify(checkpointer->folder.claim) : QL_OK);
    if (event->kind != QL_EVENT_GENERATION)
        return ql_failure_log_write(checkpointer->folder.path, event);
    if (!ql_checkpointer_writes_history(checkpointer)) {
        checkpointer->in_history = ql_study_look(checkpointer->state.study).generation;
        return QL_OK;
    }
    QL_TRY(ql_history_add(checkpointer->history, event->progress));
    /* A generation that was cut short is not saved, and a resumed run writes its row anew. */
    if (event->generation == ql_study_look(checkpointer->state.study).generation) {
        checkpointer->in_history = event->generation;
        checkpointer->history_size = ql_history_size(checkpointer->history);
    }
    return QL_OK;
}

ql_status ql_checkpointer_keep(ql_checkpointer *checkpointer, uint64_t id, ql_reader piece) {
    return checkpointer->journal ? ql_journal_keep(checkpointer->journal, id, piece) : QL_OK;
}

typedef struct {
    ql_checkpointer *checkpointer;
    ql_status status;
} saving;

static void save_meanwhile(void *argument) {
    saving *call = argument;
    call->status = save(call->checkpointer, false);
}

static void sync_meanwhile(void *argument) {
    saving *call = argument;
    call->status = ql_journal_sync(call->checkpointer->journal);
}

static bool has_files_to_drop(ql_checkpointer *checkpointer) {
    return checkpointer->journal && ql_best_files_review(&checkpointer->best_files, checkpointer->job->method,
                                                         checkpointer->state.study);
}

static void drop_files(void *argument) {
    saving *call = argument;
    ql_checkpointer *checkpointer = call->checkpointer;
    call->status =
        ql_best_files_drop(&checkpointer->best_files, checkpointer->state.study, checkpointer->journal);
}

ql_status ql_checkpointer_tend(ql_checkpointer *checkpointer, int64_t elapsed_ns) {
    if (!checkpointer->history)
        return QL_OK;
    QL_TRY(ql_claim_check(checkpointer->folder.claim));
    elapsed_ns = time_spent(checkpointer, elapsed_ns);
    QL_TRY(checkpointer->journal ? ql_journal_flush(checkpointer->journal) : QL_OK);
    saving call = {.checkpointer = checkpointer};
    QL_TRY(has_files_to_drop(checkpointer) ? ql_blocking(drop_files, &call) : QL_OK);
    QL_TRY(call.status);
    /* A run that is killed must know what its program had read, or a resume could mix two functions. */
    bool has_new_inputs = ql_inputs_edition(checkpointer->job) != checkpointer->inputs_edition &&
                          ql_study_look(checkpointer->state.study).fit_to_save;
    bool is_due = elapsed_ns >= checkpointer->due_ns && checkpointer->in_history != checkpointer->saved;
    if ((is_due || has_new_inputs) && !has_only_failures(checkpointer)) {
        ql_time start = ql_real_now();
        QL_TRY(ql_blocking(save_meanwhile, &call));
        /* Counted from the write's end, so that a slow disk still leaves time to search. */
        schedule(checkpointer, elapsed_ns + ql_real_now() - start);
        return call.status;
    }
    /* Often enough to follow with tail -f, and for a power cut to cost next to no evaluations. */
    if (elapsed_ns - checkpointer->flushed_ns < QL_SECOND)
        return QL_OK;
    checkpointer->flushed_ns = elapsed_ns;
    if (checkpointer->journal && !ql_journal_is_synced(checkpointer->journal))
        QL_TRY(ql_blocking(sync_meanwhile, &call));
    QL_TRY(call.status);
    return ql_history_flush(checkpointer->history);
}

ql_status ql_checkpointer_end(ql_checkpointer *checkpointer, bool failed) {
    ql_study_facts facts = ql_study_look(checkpointer->state.study);
    if (!checkpointer->history)
        return QL_OK;
    QL_TRY(ql_claim_verify(checkpointer->folder.claim));
    if (checkpointer->journal)
        ql_journal_sweep(checkpointer->journal);
    saving call = {.checkpointer = checkpointer};
    if (has_files_to_drop(checkpointer))
        drop_files(&call);
    QL_TRY(call.status);
    /* If a failure caught the study in the middle of a change, the last checkpoint stands. */
    if (!facts.fit_to_save || has_only_failures(checkpointer))
        return sync_logs(checkpointer);
    return save(checkpointer, !failed && ql_job_is_in_last_phase(checkpointer->job) &&
                                  facts.totals->progress.stopped_by != QL_STOP_INTERRUPTED);
}
