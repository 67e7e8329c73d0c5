/* One run of a job, from checking it to storing its result. */
#include "checkpoint/keeper.h"
#include "hosts.h"
#include "report/report.h"
#include "result/result.h"

#include <math.h>

enum { THREAD_LIMIT = 1024 };

_Static_assert(ATOMIC_BOOL_LOCK_FREE == 2, "ql_job_interrupt must be safe in a signal handler");

typedef struct {
    ql_job *job;
    const ql_job_settings *settings;
    const ql_machine *machine; /* NULL unless the run is simulated */
    ql_keeper keeper;
    ql_status opening; /* of the keeper */
    bool begun;        /* the hosts have gathered, and the keeper is open */
    ql_progress progress;
    ql_search_outcome outcome;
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

static ql_status report(job_run *run, const ql_search_progress *progress) {
    if (!run->settings->progress)
        return QL_OK;
    run->progress = (ql_progress){
        .generation = progress->generation,
        .evaluations = progress->evaluations,
        .seconds = (double)progress->elapsed_ns / QL_SECOND,
        .objective =
            run->job->problem->objective_count > 1 ? "hypervolume" : run->job->problem->objectives[0].name,
        .best = progress->score,
        .mean = progress->mean,
        .fraction = progress->fraction,
        .machine = run->machine ? run->machine->name : NULL,
        .folder = run->keeper.folder.path,
        .note = run->keeper.note.size ? ql_writer_text(&run->keeper.note) : "",
    };
    return ql_blocking(call_progress, run);
}

static ql_status on_generation(void *context, const ql_search_progress *progress) {
    job_run *run = context;
    return ql_keeper_add_generation(&run->keeper, progress);
}

static ql_status on_entry(void *context, const ql_entry *entry, bool more) {
    job_run *run = context;
    return ql_keeper_add_entry(&run->keeper, entry, more);
}

static ql_status on_pause(void *context, const ql_search_progress *progress) {
    job_run *run = context;
    return ql_keeper_tend(&run->keeper, progress->elapsed_ns);
}

static ql_status on_tick(void *context, const ql_search_progress *progress) {
    job_run *run = context;
    QL_TRY(on_pause(run, progress));
    QL_TRY(report(run, progress));
    return atomic_load(&run->job->interrupted) ? QL_CANCELLED : QL_OK;
}

static void open_keeper(void *argument) {
    job_run *run = argument;
    run->opening = ql_keeper_open(&run->keeper, run->job, run->settings, run->machine, &run->outcome);
    run->begun = run->opening == QL_OK;
}

/* The folder waits for the hosts: it records a topology that may depend on them, and is not to be made if one
 * cannot start. */
static ql_status search(ql_cluster *cluster, void *argument) {
    job_run *run = argument;
    QL_TRY(ql_blocking(open_keeper, run));
    QL_TRY(run->opening);
    note(run, report(run, &run->outcome.standing.progress));
    if (run->keeper.finished)
        return QL_OK;
    ql_search_observer observer = {
        .generation = on_generation, .tick = on_tick, .pause = on_pause, .entry = on_entry, .context = run};
    note(run, ql_search_run(run->job, cluster, &run->keeper.state, &observer, &run->outcome));
    return QL_OK;
}

/* The page can be made again, so a run does not fail for want of it. */
static void write_page(const job_run *run) {
    if (ql_report_write(&run->keeper.folder, run->result->document) == QL_OK || !run->settings->say)
        return;
    ql_error_format("the result is saved, but not its report: %s", ql_error_text());
    run->settings->say(ql_error_text(), run->settings->context);
}

/* result.json goes after all that it describes, so that it can tell of any failure, and so that a folder
 * which has it is complete.
 */
static void conclude(job_run *run) {
    const ql_folder *folder = &run->keeper.folder;
    const ql_blob *best = run->outcome.standing.progress.best.genome;
    note(run, ql_result_new(run->job, run->machine, &run->outcome, folder->path, &run->result));
    ql_result *result = run->result;
    if (!result)
        return;
    note(run, ql_result_add_caveats(result, run->job, &run->keeper.state,
                                    run->outcome.standing.progress.stopped_by));
    if (run->job->trains_network && best)
        note(run, ql_result_add_network(result, run->job->method, best->data));
    if (folder->path && result->model)
        note(run, ql_folder_write(folder, QL_MODEL_FILE, result->model));
    if (run->outcome.standing.front)
        note(run, ql_result_add_front(result, run->job->problem, &run->outcome.standing));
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

static ql_status check_settings(const ql_job_settings *settings) {
    for (size_t i = 0; i < sizeof settings->reserved / sizeof *settings->reserved; i++)
        if (settings->reserved[i] != 0)
            return ql_fail(QL_MISUSE, "ql_job_run: the reserved settings must be zero");
    if (settings->no_folder && settings->folder)
        return ql_fail(QL_MISUSE, "ql_job_run: give either a folder or no_folder");
    if (settings->resume ? !settings->folder : settings->accept_changes)
        return ql_fail(QL_MISUSE, "ql_job_run: resume needs a folder, and accept_changes needs resume");
    if (settings->checkpoint_ns < 0)
        return ql_fail(QL_INVALID, "the time between checkpoints cannot be negative");
    if (settings->threads < 0 || settings->threads > THREAD_LIMIT)
        return ql_fail(QL_INVALID, "the number of threads must be from 1 to %d, not %d", THREAD_LIMIT,
                       settings->threads);
    return ql_job_check_role(settings);
}

ql_status ql_job_run(ql_job *job, const ql_job_settings *settings, ql_result **result) {
    static const ql_job_settings defaults;
    *result = NULL;
    job_run run = {.job = job, .settings = settings ? settings : &defaults};
    ql_search_outcome_clear(&run.outcome);
    QL_TRY(check_settings(run.settings));
    ql_machine machine;
    if (run.settings->machine) {
        QL_TRY(ql_machine_load(run.settings->machine, &machine));
        run.machine = &machine;
    }
    if (run.settings->resume)
        QL_TRY(ql_job_recall_seed(job, run.settings->folder));
    QL_TRY(ql_job_check(job));

    note(&run, ql_job_lead_hosts(job, run.settings, run.machine, search, &run));
    if (run.begun) {
        if (!run.keeper.finished)
            note(&run, ql_keeper_end(&run.keeper, &run.outcome, run.status != QL_OK));
        conclude(&run);
        ql_search_outcome_clear(&run.outcome);
        ql_keeper_close(&run.keeper);
    }
    atomic_store(&job->interrupted, false);
    if (run.status != QL_OK)
        ql_error_restore(&run.failure);
    *result = run.result;
    return run.status;
}

void ql_job_interrupt(ql_job *job) {
    atomic_store(&job->interrupted, true);
}
