/* One run of a job, from checking it to storing its result. */
#include "checkpoint/checkpointer.h"
#include "hosts.h"
#include "page.h"
#include "result/evolved.h"
#include <quadlink/internal/report.h>

#include <inttypes.h>
#include <math.h>

enum { THREAD_LIMIT = 1024 };

_Static_assert(ATOMIC_BOOL_LOCK_FREE == 2, "ql_job_interrupt must be safe in a signal handler");

typedef struct {
    ql_job *job;
    const ql_job_settings *settings;
    const ql_machine *machine; /* NULL unless the run is simulated */
    ql_checkpointer checkpointer;
    ql_run_page page;
    ql_step_store step_store;
    ql_submission submission;
    ql_job_legacy legacy;
    ql_claim *_Atomic claim; /* of the checkpointer's folder, once that is open */
    bool has_stragglers;     /* hosts that may not have heard of the end */
    char real_folder[PATH_MAX];
    ql_cluster *cluster; /* while the search goes on */
    ql_status opening;   /* of the checkpointer */
    bool begun;          /* the hosts have gathered, and the checkpointer is open */
    bool said_no_effect;
    ql_progress progress;
    ql_phase_title training; /* of that */
    ql_result *result;
    ql_status status;      /* the first failure */
    ql_error_slot failure; /* its text, which must outlive the process that met it; NULL until then */
} job_run;

/* A run carries on after a failure in order to save what it can, and reports the first. */
static void note(job_run *run, ql_status status) {
    if (status == QL_OK || run->status != QL_OK)
        return;
    run->status = status;
    run->failure = ql_error_take();
}

static void call_progress(void *argument) {
    job_run *run = argument;
    run->settings->progress(&run->progress, run->settings->context);
}

static ql_status report(job_run *run, const ql_search_progress *progress, const char *waiting) {
    if (!run->settings->progress)
        return QL_OK;
    ql_phase_effort others = ql_phases_other_effort(&run->checkpointer.phases);
    double fraction = ql_stop_fraction(&run->job->stop, progress);
    run->training = ql_job_phase_title(run->job);
    run->progress = (ql_progress){
        .generation = progress->generation,
        .evaluations = others.evaluations + progress->evaluations,
        .seconds = (double)(others.elapsed_ns + progress->elapsed_ns) / QL_SECOND,
        .objective =
            run->job->problem->objective_count > 1 ? "hypervolume" : run->job->problem->objectives[0].name,
        .best = progress->score,
        .mean = progress->mean,
        .violation = progress->violation,
        .fraction =
            fraction > 0 ? ((double)run->job->phase + fraction) / (double)ql_job_phase_count(run->job) : 0,
        .failures = progress->failures,
        .waiting = waiting,
        .machine = run->machine ? run->machine->name : NULL,
        .folder = run->checkpointer.folder.path,
        .note = run->checkpointer.note.size ? ql_writer_text(&run->checkpointer.note) : "",
        .training = run->training.text,
    };
    return ql_blocking(call_progress, run);
}

/* A small population may well begin with nothing but failures. This many say that the program is broken,
 * unless the way in which they failed says otherwise. */
static ql_status give_up_if_all_failed(const job_run *run, const ql_search_progress *progress) {
    enum { FAILURES_BEFORE_GIVING_UP = 20 };
    bool may_go_on = progress->evaluations < FAILURES_BEFORE_GIVING_UP ||
                     progress->evaluations < run->checkpointer.accounts.failures_to_bear;
    ql_study_facts facts = ql_study_look(run->checkpointer.state.study);
    if (!ql_study_has_only_failed(&facts, progress) || (progress->stopped_by == QL_RUNNING && may_go_on))
        return QL_OK;
    if (!facts.first_failure)
        return ql_fail(QL_FAILED, "every evaluation failed (%" PRIu64 " in all): none gave a finite value",
                       progress->evaluations);
    return ql_fail(QL_FAILED, "every evaluation failed (%" PRIu64 " in all); the first, id %" PRIu64 ": %s",
                   progress->evaluations, facts.first_failure_id, facts.first_failure);
}

static ql_status on_event(void *context, const ql_event *event) {
    job_run *run = context;
    /* A replay passes generations that the run has already decided to go on from. */
    QL_TRY(event->kind == QL_EVENT_GENERATION && run->begun ? give_up_if_all_failed(run, event->progress)
                                                            : QL_OK);
    QL_TRY(ql_checkpointer_add(&run->checkpointer, event));
    if (ql_checkpointer_writes_history(&run->checkpointer))
        ql_run_page_add(&run->page, event);
    return run->job->problem->steps && ql_event_is_ending(event)
               ? ql_step_store_drop(&run->step_store, event->trial.id)
               : QL_OK;
}

static ql_status on_pause(void *context, int64_t elapsed_ns) {
    job_run *run = context;
    return ql_checkpointer_tend(&run->checkpointer, elapsed_ns);
}

static ql_status on_brief_pause(void *context) {
    ql_journal *journal = ((job_run *)context)->checkpointer.journal;
    return journal ? ql_journal_flush_events(journal) : QL_OK;
}

static bool is_saved(void *context) {
    const ql_journal *journal = ((job_run *)context)->checkpointer.journal;
    return !journal || ql_journal_is_synced(journal);
}

static void say_no_effect(void *argument) {
    job_run *run = argument;
    run->said_no_effect = true;
    run->settings->say(
        "no parameter has had an effect so far: every candidate has scored the same; check that "
        "the fitness reads the parameters, and by their exact names",
        run->settings->context);
}

static ql_status on_tick(void *context, const ql_search_progress *progress, const char *waiting) {
    job_run *run = context;
    if (run->settings->say && !run->said_no_effect && !run->job->trains_network &&
        ql_nothing_has_effect(progress))
        QL_TRY(ql_blocking(say_no_effect, run));
    QL_TRY(report(run, progress, waiting));
    QL_TRY(ql_job_legacy_tend(&run->legacy, &run->checkpointer.folder, run->cluster));
    return atomic_load(&run->job->interrupted) ? QL_CANCELLED : QL_OK;
}

typedef struct {
    job_run *run;
    json_t *document;
    ql_writer text;
} posting;

static void post_text(void *argument) {
    const posting *self = argument;
    ql_claim_post(self->run->claim, self->text.data, self->text.size);
    ql_run_page_tend(&self->run->page, self->document);
}

static ql_status post_status(void *context, const ql_search_progress *progress, json_t *activity) {
    job_run *run = context;
    json_t *document =
        ql_json_merge(ql_progress_json(run->job, run->machine, progress, &run->checkpointer.sources),
                      json_incref(activity));
    if (!document)
        return ql_out_of_memory();
    posting work = {run, .document = document};
    ql_put_json(&work.text, document, JSON_COMPACT);
    ql_status status = ql_writer_status(&work.text);
    if (status == QL_OK)
        status = ql_blocking(post_text, &work);
    ql_writer_free(&work.text);
    json_decref(document);
    return status;
}

static ql_status on_piece(void *context, uint64_t id, ql_reader piece) {
    job_run *run = context;
    return ql_checkpointer_keep(&run->checkpointer, id, piece);
}

static void say(void *context, const char *line) {
    const ql_job_settings *settings = ((job_run *)context)->settings;
    if (settings->say)
        settings->say(line, settings->context);
}

static ql_status serve_requests(void *context, ql_request_handler *handle, void *master) {
    job_run *run = context;
    return ql_claim_serve(run->checkpointer.folder.claim, handle, master);
}

static void empty_checkpointer(void *argument) {
    job_run *run = argument;
    ql_run_page_clear(&run->page);
    run->opening = ql_checkpointer_begin_again(&run->checkpointer, (ql_study_listener){on_event, run});
    if (run->opening == QL_OK)
        ql_run_page_begin(&run->page);
}

static ql_status begin_again(void *context) {
    job_run *run = context;
    QL_TRY(ql_blocking(empty_checkpointer, run));
    return run->opening;
}

static void open_checkpointer(void *argument) {
    job_run *run = argument;
    run->opening = ql_checkpointer_open(&run->checkpointer, run->job, run->settings, run->machine,
                                        (ql_study_listener){on_event, run});
    run->begun = run->opening == QL_OK;
    run->claim = run->begun ? run->checkpointer.folder.claim : NULL;
    if (run->begun)
        ql_run_page_begin(&run->page);
}

static bool is_replaced(void *context) {
    return ql_claim_was_taken_over(((job_run *)context)->claim);
}

static void start_submitter(void *argument) {
    job_run *run = argument;
    const char *folder = run->checkpointer.folder.path;
    if (folder && run->submission.submitter)
        run->opening =
            ql_submitter_start(run->submission.submitter, folder, &run->submission.orders, is_replaced, run);
}

static ql_status fail_if_nothing_ended(const ql_study *study) {
    ql_search_progress progress = ql_study_progress(study);
    if (progress.stopped_by == QL_STOP_EXHAUSTED && progress.evaluations == 0 && isnan(progress.score))
        return ql_fail(QL_INVALID, QL_NO_POINT_TEXT);
    return progress.stopped_by == QL_STOP_TIME && progress.evaluations == 0 && isnan(progress.score)
               ? ql_fail(QL_FAILED, "stop.time passed before any evaluation had ended; allow more time")
               : QL_OK;
}

static void advance_checkpointer(void *argument) {
    job_run *run = argument;
    run->opening = ql_checkpointer_next_phase(&run->checkpointer, (ql_study_listener){on_event, run});
    /* Many short phases must not put the page off for ever. */
    ql_time next_write = run->page.next_write;
    if (run->opening == QL_OK)
        ql_run_page_begin(&run->page);
    run->page.next_write = next_write;
}

static ql_status next_phase(void *context) {
    job_run *run = context;
    QL_TRY(fail_if_nothing_ended(run->checkpointer.state.study));
    QL_TRY(ql_blocking(advance_checkpointer, run));
    return run->opening;
}

/* Before any host is given work, a later root must be able to find it, and it the folder. */
static ql_status prepare_for_succession(job_run *run, ql_cluster *cluster) {
    const ql_folder *own = &run->checkpointer.folder;
    run->cluster = cluster;
    run->legacy.own.submit = run->settings->submit;
    run->legacy.own.submit_limit = run->settings->submit_limit;
    if (!run->legacy.own.run)
        ql_job_legacy_remove(own);
    if (own->path && ql_cluster_linger(cluster) > 0 && realpath(own->path, run->real_folder)) {
        ql_cluster_set_folder(cluster, run->real_folder);
        ql_launch_tell_of_root(run->real_folder, true);
    }
    return ql_job_legacy_tend(&run->legacy, own, cluster);
}

/* The folder waits for the hosts: it records a topology that may depend on them, and is not to be made if one
 * cannot start. */
static ql_status search(ql_cluster *cluster, void *argument) {
    job_run *run = argument;
    QL_TRY(ql_blocking(open_checkpointer, run));
    QL_TRY(run->opening);
    ql_checkpointer *checkpointer = &run->checkpointer;
    ql_search_progress progress = checkpointer->finished
                                      ? ql_study_progress(checkpointer->state.study)
                                      : (ql_search_progress){.generation = -1, .score = NAN, .mean = NAN};
    note(run, checkpointer->finished ? QL_OK : prepare_for_succession(run, cluster));
    note(run, report(run, &progress, ""));
    note(run, ql_blocking(start_submitter, run));
    note(run, run->opening);
    if (!checkpointer->finished && run->opening != QL_OK) {
        note(run, ql_study_end(checkpointer->state.study, QL_RUNNING));
    } else if (!checkpointer->finished) {
        ql_search_callbacks callbacks = {on_pause,
                                         on_brief_pause,
                                         on_tick,
                                         say,
                                         run,
                                         .keep = on_piece,
                                         .serve = serve_requests,
                                         .begin_again = checkpointer->edition == 0 ? begin_again : NULL,
                                         .next_phase = next_phase,
                                         .post = run->claim ? post_status : NULL,
                                         .step_store = &run->step_store,
                                         .submitter =
                                             run->settings->submit ? run->submission.submitter : NULL,
                                         .awaits_joiners = run->settings->listen != NULL,
                                         .is_saved = is_saved,
                                         .edition = checkpointer->edition,
                                         .root_defers = run->job->takes_over && ql_launch_is_task()};
        note(run,
             ql_search_run(run->job, cluster, &checkpointer->state, &callbacks, &checkpointer->accounts));
        checkpointer->accounts.earlier_evaluations += checkpointer->phases.earlier.evaluations;
        checkpointer->accounts.earlier_ns += checkpointer->phases.earlier.elapsed_ns;
    }
    note(run, fail_if_nothing_ended(checkpointer->state.study));
    run->has_stragglers = ql_cluster_has_stragglers(cluster);
    return QL_OK;
}

static void write_page(job_run *run) {
    if (ql_run_page_finish(&run->page, run->result) == QL_OK || !run->settings->say)
        return;
    ql_error_format("the result is saved, but not its report: %s", ql_error_text());
    run->settings->say(ql_error_text(), run->settings->context);
}

/* The loss of the folder is the true cause of whatever failed to be written there, so it replaces any other
 * failure. */
static const ql_folder *folder_to_write(job_run *run) {
    static const ql_folder none;
    ql_status status = ql_claim_verify(run->checkpointer.folder.claim);
    if (status == QL_OK)
        return &run->checkpointer.folder;
    ql_error_slot_clear(&run->failure);
    run->status = QL_OK;
    note(run, status);
    return &none;
}

static ql_status store_model(const char *file, const char *text, const void *folder) {
    return ql_folder_write(folder, file, text);
}

static bool is_unfinished(const job_run *run) {
    return run->status != QL_OK ||
           ql_study_progress(run->checkpointer.state.study).stopped_by == QL_STOP_INTERRUPTED;
}

/* result.json goes after all that it describes, so that it can tell of any failure, and so that a folder
 * which has it is complete.
 */
static void conclude(job_run *run) {
    const ql_folder *folder = folder_to_write(run);
    ql_study_facts facts = ql_study_look(run->checkpointer.state.study);
    const ql_phases *phases = &run->checkpointer.phases;
    bool has_ended = !is_unfinished(run);
    note(run, ql_result_new(run->job, run->machine, &facts, &run->checkpointer.accounts, folder->path,
                            &run->result));
    ql_result *result = run->result;
    if (!result)
        return;
    if (!run->job->trains_network)
        note(run, ql_result_add_sources(result, run->job->problem, &facts, &run->checkpointer.sources));
    note(run, ql_result_add_caveats(result, run->job, &facts, &run->checkpointer.accounts));
    note(run, ql_result_add_fit(result, run->job->problem, &facts));
    note(run, ql_result_add_importance(result, run->job, run->checkpointer.state.study));
    note(run, ql_phases_add_to_result(phases, run->job, run->checkpointer.state.study, result->document));
    if (run->job->trains_network)
        note(run, ql_result_add_network(result, run->job, &facts.totals->progress.best, phases->scored,
                                        has_ended));
    if (folder->path && result->model)
        note(run, ql_folder_write(folder, QL_MODEL_FILE, result->model));
    const void *saved = ql_genome_to_save(&facts);
    if (saved && !run->job->trains_network)
        note(run, ql_result_add_evolved(result, run->job->problem->space, saved,
                                        folder->path ? store_model : NULL, folder));
    if (facts.totals->front)
        note(run, ql_result_add_front(result, run->job->problem, facts.totals, &run->checkpointer.sources));
    if (folder->path && result->front)
        note(run, ql_folder_write(folder, QL_FRONT_FILE, result->front));

    ql_status status = ql_result_seal(result, run->failure.text);
    if (status == QL_OK && folder->path && (status = ql_folder_write(folder, QL_RESULT_FILE, result->json))) {
        note(run, status);
        status = ql_result_seal(result, run->failure.text);
    } else if (status == QL_OK && folder->path) {
        write_page(run);
    }
    note(run, status);
    if (status != QL_OK) {
        ql_result_free(result);
        run->result = NULL;
    }
}

static void close_step_store(job_run *run) {
    ql_stop_reason reason = ql_study_progress(run->checkpointer.state.study).stopped_by;
    if (run->job->problem->steps)
        ql_step_store_close(&run->step_store, is_unfinished(run) || reason == QL_STOP_TIME);
}

static ql_status check_settings(const ql_job_settings *settings) {
    for (size_t i = 0; i < sizeof settings->reserved / sizeof *settings->reserved; i++)
        if (settings->reserved[i] != 0)
            return ql_fail(QL_MISUSE, "ql_job_run: the reserved settings must be zero");
    if (settings->no_folder && settings->folder)
        return ql_fail(QL_MISUSE, "ql_job_run: give either a folder or no_folder");
    if (settings->resume ? !settings->folder : settings->accept_changes)
        return ql_fail(QL_MISUSE, "ql_job_run: resume needs a folder, and accept_changes needs resume");
    if (settings->retry_failed && !settings->resume)
        return ql_fail(QL_MISUSE, "ql_job_run: retry_failed needs resume");
    if (settings->checkpoint_ns < 0)
        return ql_fail(QL_INVALID, "the time between checkpoints cannot be negative");
    if (settings->threads < 0 || settings->threads > THREAD_LIMIT)
        return ql_fail(QL_INVALID, "the number of threads must be from 1 to %d, not %d", THREAD_LIMIT,
                       settings->threads);
    QL_TRY(ql_job_check_offer(settings->cores, settings->gpus));
    return ql_job_check_role(settings);
}

/* A run that is resumed is claimed before its hosts are summoned, or they could be taken from a living root.
 */
static ql_status gather_and_search(job_run *run, ql_job_settings *settings) {
    if (settings->resume && ql_folder_has(settings->folder, QL_CHECKPOINT_FILE)) {
        QL_TRY(ql_job_claim_folder(run->job, settings));
        QL_TRY(ql_job_legacy_read(&run->legacy, settings->folder));
        ql_job_inherit_placement(run->job, &run->legacy.inherited, settings);
    }
    return ql_job_lead_hosts(
        run->job, settings,
        &(ql_job_leader){run->machine, &run->legacy, &run->submission, &run->claim, search, run});
}

ql_status ql_job_run(ql_job *job, const ql_job_settings *settings, ql_result **result) {
    ql_job_settings own = settings ? *settings : (ql_job_settings){0};
    *result = NULL;
    job_run run = {.job = job, .settings = &own};
    run.page.checkpointer = &run.checkpointer;
    run.step_store.folder = &run.checkpointer.folder;
    QL_TRY(check_settings(run.settings));
    ql_machine machine;
    if (run.settings->machine) {
        QL_TRY(ql_machine_load(run.settings->machine, &machine));
        run.machine = &machine;
    }
    /* A job that was loaded from one run and starts another must read its known results after all. */
    if (job->resumes && !(run.settings->resume && ql_folder_has(run.settings->folder, QL_CHECKPOINT_FILE))) {
        job->resumes = false;
        ql_job_uncheck(job);
    }
    if (run.settings->resume)
        QL_TRY(ql_job_recall_seed(job, run.settings->folder));
    QL_TRY(ql_job_check(job));
    ql_job_phase of_last_run;
    QL_TRY(ql_job_enter_phase(job, 0, &of_last_run));
    ql_job_phase_clear(&of_last_run);
    if (run.settings->retry_failed && !job->problem->expensive)
        return ql_fail(
            QL_INVALID,
            "only an expensive fitness keeps its failed candidates, so this run has none to try again");
    QL_TRY(ql_fitness_renew(job->problem));

    note(&run, gather_and_search(&run, &own));
    if (is_replaced(&run))
        ql_launch_tell_of_root(run.real_folder, false);
    ql_folder_close(&job->claimed);
    ql_job_legacy_clear(&run.legacy);
    if (run.begun) {
        if (!run.has_stragglers || !is_unfinished(&run))
            ql_job_legacy_remove(&run.checkpointer.folder);
        if (!run.checkpointer.finished)
            note(&run, ql_checkpointer_end(&run.checkpointer, run.status != QL_OK));
        close_step_store(&run);
        conclude(&run);
    }
    /* After the result is saved, since Slurm may be slow, and while the folder is still ours. */
    ql_submitter_free(run.submission.submitter);
    ql_writer_free(&run.submission.orders);
    ql_run_page_clear(&run.page);
    if (run.begun)
        ql_checkpointer_close(&run.checkpointer);
    atomic_store(&job->interrupted, false);
    if (run.status != QL_OK)
        ql_error_restore(&run.failure);
    *result = run.result;
    return run.status;
}

void ql_job_interrupt(ql_job *job) {
    atomic_store(&job->interrupted, true);
}

ql_status ql_job_report(const char *folder) {
    return ql_report_write_again(folder);
}
