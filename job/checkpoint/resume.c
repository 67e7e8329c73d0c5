/* Starting a run, or taking one up again. The job, its inputs and its files are checked before the first
 * write. */
#include "checkpoint/checkpointer.h"
#include "checkpoint/ending.h"
#include "checkpoint/file.h"
#include "checkpoint/inputs.h"
#include "checkpoint/same_job.h"

#include <quadlink/internal/files.h>

#include <inttypes.h>
#include <xxhash.h>

typedef struct {
    ql_writer checkpoint;
    ql_stored_job job;
    ql_writer inputs; /* as they are now */
    ql_input_changes changes;
} stored_run;

static ql_status read_run(const char *folder, stored_run *run) {
    QL_TRY(ql_checkpoint_read(folder, &run->checkpoint));
    return ql_stored_job_read(folder, &run->checkpoint, &run->job);
}

static void clear_run(stored_run *run) {
    ql_writer_free(&run->checkpoint);
    ql_stored_job_clear(&run->job);
    ql_writer_free(&run->inputs);
    ql_writer_free(&run->changes.names);
}

/* ---- The job, before it is checked ---- */

static ql_status refuse_missing(const char *folder) {
    if (!ql_folder_has(folder, "."))
        return ql_fail(QL_INVALID, "cannot open the run folder %s: %m", folder);
    return ql_fail(QL_INVALID,
                   "%s has no checkpoint, so it holds no run to resume; name a run's folder, or start the "
                   "job with quadlink run",
                   folder);
}

/* A topology that nobody chose is chosen afresh, to suit the machines that resume the run. */
static void drop_default_topology(const ql_yaml *given, ql_job *job) {
    const ql_yaml *chosen = ql_yaml_get(given, "topology");
    if (!chosen)
        ql_yaml_remove(job->written, "topology");
    else if (chosen->kind == QL_YAML_MAP && !ql_yaml_get(chosen, "shape"))
        ql_yaml_remove(job->written, "topology.shape");
}

/* This cannot wait for the comparison with the stored job, by when the table has been read. */
static ql_status recall_reading(ql_job *job, const ql_yaml *stored) {
    const ql_yaml *literal = ql_yaml_get(ql_yaml_get(stored, "network"), "literal");
    const ql_yaml *network = ql_yaml_get(job->written, "network");
    if (!literal || !literal->text || strcmp(literal->text, "true") != 0 || !network ||
        ql_yaml_get(network, "literal"))
        return QL_OK;
    return ql_job_set(job, "network.literal", "true", "the stored run");
}

ql_status ql_job_load_run(const char *folder, ql_job **job) {
    *job = NULL;
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, folder, QL_JOB_FILE));
    if (!*folder || !ql_folder_has(folder, QL_CHECKPOINT_FILE))
        return refuse_missing(folder);
    stored_run run = {0};
    ql_status status = read_run(folder, &run);
    if (status == QL_OK)
        status = ql_job_parse(path, run.job.text, job);
    if (status == QL_OK) {
        drop_default_topology(run.job.given, *job);
        ql_parameters_upgrade(ql_yaml_get((*job)->written, "parameters"));
        (*job)->resumes = true;
        status = recall_reading(*job, run.job.document);
    }
    clear_run(&run);
    return status;
}

static const char *search_key(const ql_yaml *document, const char *name) {
    const ql_yaml *value = ql_yaml_get(ql_yaml_get(document, "search"), name);
    return !value ? NULL : value->text ? value->text : "";
}

/* A seed that was drawn, a `parallel` that followed the placement, and `refit` stay as the run began. */
static ql_status recall_choices(ql_job *job, const char *folder, const ql_yaml *stored) {
    const char *seed = search_key(stored, "seed"), *parallel = search_key(stored, "parallel");
    if (seed && !search_key(job->written, "seed"))
        QL_TRY(ql_job_set_text(job, "search.seed", seed, folder));
    const ql_yaml *refit = ql_yaml_get(ql_yaml_get(stored, "network"), "refit");
    const ql_yaml *network = ql_yaml_get(job->written, "network");
    if (refit && refit->text && strcmp(refit->text, "false") == 0 && network &&
        !ql_yaml_get(network, "refit"))
        QL_TRY(ql_job_set(job, "network.refit", "false", folder));
    const char *given = search_key(job->written, "parallel");
    bool decides = parallel && ql_search_model_named(ql_yaml_get(stored, "search")) == QL_MODEL_GLOBAL;
    if (decides && (!given || strcmp(given, "all") == 0))
        QL_TRY(ql_job_set_text(job, "search.parallel", parallel, folder));
    return QL_OK;
}

ql_status ql_job_recall_seed(ql_job *job, const char *folder) {
    if (!ql_folder_has(folder, QL_CHECKPOINT_FILE))
        return QL_OK;
    /* The job must equal the stored one, which an earlier release may have accepted. */
    ql_parameters_upgrade(ql_yaml_get(job->written, "parameters"));
    job->resumes = true;
    stored_run run = {0};
    ql_status status = read_run(folder, &run);
    if (status == QL_OK)
        status = recall_choices(job, folder, run.job.document);
    if (status == QL_OK)
        status = recall_reading(job, run.job.document);
    clear_run(&run);
    return status;
}

/* ---- The refusals ---- */

static ql_status check_job_file(ql_checkpointer *checkpointer, const ql_stored_job *stored) {
    const char *folder = checkpointer->folder.path;
    if (!ql_folder_has(folder, QL_JOB_FILE))
        return QL_OK;
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, folder, QL_JOB_FILE));
    ql_writer text = {0};
    ql_status status = ql_file_read(path, SIZE_MAX / 2, &text);
    checkpointer->former_digest = XXH3_64bits(text.data, text.size);
    ql_writer_free(&text);
    QL_TRY(status);
    if (checkpointer->former_digest == XXH3_64bits(stored->text, strlen(stored->text)) ||
        checkpointer->former_digest == stored->former_digest)
        return QL_OK;
    return ql_fail(
        QL_INVALID,
        "%s has been edited, but is only a record of the run; move it away, and resuming writes it "
        "again. To change a limit, use --set, as in --set stop.evaluations=500",
        path);
}

static ql_status note_result(void *has_results, const ql_event *event) {
    *(bool *)has_results |= event->kind == QL_EVENT_DONE || event->kind == QL_EVENT_PRUNED;
    return QL_OK;
}

/* Whether its evaluations have all failed, so that mending the program can spoil nothing. */
static bool has_only_failures(const ql_checkpointer *checkpointer) {
    bool has_results = false, whole = false;
    return checkpointer->job->problem->expensive && !ql_job_get(checkpointer->job, "search.known") &&
           ql_folder_has(checkpointer->folder.path, QL_FAILURES_FOLDER) &&
           ql_journal_walk(checkpointer->folder.path, note_result, &has_results, &whole) == QL_OK && whole &&
           !has_results;
}

static ql_status check_job(ql_checkpointer *checkpointer, stored_run *run, bool accept_changes) {
    const char *folder = checkpointer->folder.path;
    ql_reader stored = ql_section_find(ql_checkpoint_sections(&run->checkpoint), QL_SECTION_INPUTS);
    ql_reader present = ql_reader_of(checkpointer->inputs.data, checkpointer->inputs.size);
    QL_TRY(ql_reader_status(&stored, "the checkpoint"));
    QL_TRY(check_job_file(checkpointer, &run->job));
    QL_TRY(ql_stored_job_match(&run->job, folder, checkpointer->job, stored, present));
    QL_TRY(ql_inputs_recall_reads(checkpointer->job, stored));
    ql_put_raw(&run->inputs, checkpointer->inputs.data, checkpointer->inputs.size);
    QL_TRY(ql_inputs_add_reads(checkpointer->job, &run->inputs));
    QL_TRY(ql_writer_status(&run->inputs));
    QL_TRY(ql_inputs_compare(stored, ql_reader_of(run->inputs.data, run->inputs.size), &run->changes));
    if (run->changes.names.size > 0 && !accept_changes && !has_only_failures(checkpointer))
        return ql_fail(QL_INVALID,
                       "the input of the run in %s has changed: %s; put back what was there, or go on with "
                       "--accept-changes",
                       folder, ql_writer_text(&run->changes.names));
    return QL_OK;
}

/* With `accept_changes`, a history that has lost rows goes on from its last whole one. */
static ql_status check_history(ql_checkpointer *checkpointer, const stored_run *run, bool accept_changes) {
    ql_reader in = ql_section_find(ql_checkpoint_sections(&run->checkpoint), QL_SECTION_HISTORY);
    uint64_t size = ql_get_u64(&in);
    QL_TRY(ql_reader_status(&in, "the checkpoint"));
    checkpointer->history_size = ql_history_whole_rows(checkpointer->folder.path, size);
    if (checkpointer->history_size != size && !accept_changes)
        return ql_fail(QL_INVALID,
                       "%s/" QL_HISTORY_FILE
                       " is missing, truncated or edited; restore it from a copy, or go "
                       "on without the lost rows with --accept-changes",
                       checkpointer->folder.path);
    return QL_OK;
}

static ql_status check_journal(ql_checkpointer *checkpointer, const stored_run *run, bool accept_changes) {
    ql_reader in = ql_section_find(ql_checkpoint_sections(&run->checkpoint), QL_SECTION_JOURNAL);
    uint64_t synced = ql_get_u64(&in);
    checkpointer->edition = ql_get_u32(&in) + run->changes.stale;
    return checkpointer->job->problem->expensive
               ? ql_journal_verify(checkpointer->folder.path, checkpointer->job->problem,
                                   accept_changes ? 0 : synced)
               : QL_OK;
}

/* One run's seconds are all of one kind. */
static ql_status check_machine(const ql_checkpointer *checkpointer, const stored_run *run) {
    ql_reader in = ql_section_find(ql_checkpoint_sections(&run->checkpoint), QL_SECTION_MACHINE);
    const char *stored = ql_get_text(&in);
    if (strcmp(stored, checkpointer->machine ? checkpointer->machine->name : "") == 0)
        return QL_OK;
    if (in.failed)
        return ql_fail(QL_INVALID,
                       "the run in %s is a real one, and cannot go on as a simulation; leave out --machine",
                       checkpointer->folder.path);
    return ql_fail(QL_INVALID, "the run in %s was simulated on %s; give that --machine again",
                   checkpointer->folder.path, stored);
}

/* ---- Going on ---- */

/* Sets `finished`, and reads the ending, if the run has ended and nothing asks for more. */
static ql_status read_ending(ql_checkpointer *checkpointer, const stored_run *run) {
    ql_reader in = ql_section_find(ql_checkpoint_sections(&run->checkpoint), QL_SECTION_ENDING);
    uint64_t history_size = ql_get_u64(&in);
    if (in.failed || run->changes.names.size > 0 ||
        !ql_stored_job_stops_alike(&run->job, checkpointer->job) ||
        ql_history_whole_rows(checkpointer->folder.path, history_size) != history_size)
        return QL_OK;
    QL_TRY(ql_ending_load(&in, checkpointer->state.study, &checkpointer->accounts));
    ql_ending_load_limits(ql_section_find(ql_checkpoint_sections(&run->checkpoint), QL_SECTION_LIMITS),
                          &checkpointer->accounts);
    checkpointer->finished = true;
    QL_TRY(ql_checkpointer_recall(checkpointer));
    ql_put_format(&checkpointer->note,
                  "resumed: the run is finished already; to extend it, raise a limit with "
                  "--set stop.KEY=VALUE\n");
    ql_folder_sweep(&checkpointer->folder);
    return ql_folder_write(&checkpointer->folder, QL_JOB_FILE, run->job.text);
}

/* The first job stays the record of what the user chose, apart from the topology. */
static ql_status describe_job(ql_checkpointer *checkpointer, ql_yaml *given) {
    const ql_yaml *chosen = ql_yaml_get(checkpointer->job->written, "topology");
    ql_yaml_remove(given, "topology");
    if (chosen) {
        ql_yaml *copy = ql_yaml_copy(chosen);
        QL_TRY(copy ? ql_yaml_put(given, "topology", copy) : ql_out_of_memory());
    }
    return ql_checkpointer_describe_job(checkpointer, given);
}

static void write_note(ql_checkpointer *checkpointer, const ql_input_changes *changes) {
    ql_study_facts facts = ql_study_look(checkpointer->state.study);
    if (facts.generation < 0)
        ql_put_format(&checkpointer->note, "resumed: %s\n",
                      ql_study_progress(checkpointer->state.study).evaluations ? "in generation 0"
                                                                               : "from the start");
    else
        ql_put_format(&checkpointer->note, "resumed: after generation %" PRId64 "\n", facts.generation);
    if (changes->names.size > 0)
        ql_put_format(&checkpointer->note, "note: going on with the changes to %s\n",
                      ql_writer_text(&changes->names));
    if (facts.stale)
        ql_put_format(&checkpointer->note,
                      "note: the %s is scored again; the history so far is of the old input\n",
                      checkpointer->job->trainer ? "model" : "population");
}

static ql_status load_state(ql_checkpointer *checkpointer, const stored_run *run,
                            ql_study_listener listener) {
    ql_job *job = checkpointer->job;
    ql_reader sections = ql_checkpoint_sections(&run->checkpoint);
    if (ql_job_phase_count(job) == 1) {
        QL_TRY(ql_search_state_start(job, listener, &checkpointer->state));
        return ql_search_state_load(job, sections, &checkpointer->state);
    }
    ql_training_change change = run->changes.stale                          ? QL_OTHER_TABLE
                                : ql_stored_job_stops_alike(&run->job, job) ? QL_SAME_TRAINING
                                                                            : QL_OTHER_LIMITS;
    return ql_phases_resume(&checkpointer->phases, job, sections, change, listener, &checkpointer->state);
}

static ql_status take_up(ql_checkpointer *checkpointer, stored_run *run, const ql_job_settings *settings,
                         ql_study_listener listener) {
    bool accept_changes = settings->accept_changes;
    QL_TRY(read_run(checkpointer->folder.path, run));
    QL_TRY(check_machine(checkpointer, run));
    QL_TRY(check_job(checkpointer, run, accept_changes));
    QL_TRY(check_history(checkpointer, run, accept_changes));
    QL_TRY(check_journal(checkpointer, run, accept_changes));
    /* The checkpoint has the known results that the run began with. */
    checkpointer->job->resumes = true;
    ql_points_clear(&checkpointer->job->known);
    QL_TRY(load_state(checkpointer, run, listener));
    QL_TRY(settings->retry_failed ? QL_OK : read_ending(checkpointer, run));
    if (checkpointer->finished)
        return QL_OK;
    if (run->changes.stale)
        QL_TRY(ql_study_outdate(checkpointer->state.study));
    QL_TRY(describe_job(checkpointer, run->job.given));
    QL_TRY(ql_checkpointer_lay_out(checkpointer));
    write_note(checkpointer, &run->changes);
    if (!settings->retry_failed)
        return QL_OK;
    uint64_t count;
    QL_TRY(ql_journal_retry_failures(checkpointer->journal, checkpointer->state.study, &count));
    ql_put_format(&checkpointer->note, "note: failed evaluations to try again: %" PRIu64 "\n", count);
    return QL_OK;
}

/* ---- Opening ---- */

static ql_status begin_run(ql_checkpointer *checkpointer, ql_study_listener listener) {
    static const char *const sifted[] = {QL_KEPT_FOLDER, QL_PARKED_FOLDER, NULL};
    if (checkpointer->job->problem->keep_best)
        QL_TRY(ql_folder_refuse_names(checkpointer->folder.path, sifted));
    QL_TRY(ql_search_state_start(checkpointer->job, listener, &checkpointer->state));
    QL_TRY(ql_checkpointer_describe_job(checkpointer, checkpointer->job->written));
    return ql_checkpointer_lay_out(checkpointer);
}

ql_status ql_job_claim_folder(ql_job *job, const ql_job_settings *settings) {
    ql_claim_wait wait = {settings->say, settings->context, .interrupted = &job->interrupted};
    return job->claimed.path
               ? QL_OK
               : ql_folder_open(settings->folder, job->name, settings->resume, &wait, &job->claimed);
}

static ql_status start_or_resume(ql_checkpointer *checkpointer, const ql_job_settings *settings,
                                 ql_study_listener listener) {
    ql_job *job = checkpointer->job;
    if (settings->no_folder)
        return ql_search_state_start(job, listener, &checkpointer->state);
    QL_TRY(ql_inputs_list(job, &checkpointer->inputs));
    QL_TRY(ql_job_claim_folder(job, settings));
    checkpointer->folder = job->claimed;
    job->claimed = (ql_folder){0};
    stored_run run = {0};
    bool resumes = ql_folder_has(checkpointer->folder.path, QL_CHECKPOINT_FILE);
    ql_status status =
        resumes ? take_up(checkpointer, &run, settings, listener) : begin_run(checkpointer, listener);
    clear_run(&run);
    if (status != QL_OK && !resumes)
        ql_folder_discard(&checkpointer->folder);
    return status;
}

ql_status ql_checkpointer_open(ql_checkpointer *checkpointer, ql_job *job, const ql_job_settings *settings,
                               const ql_machine *machine, ql_study_listener listener) {
    const int64_t usual_interval_ns = 10 * QL_SECOND;
    *checkpointer = (ql_checkpointer){.job = job,
                                      .machine = machine,
                                      .interval_ns = settings->checkpoint_ns ? settings->checkpoint_ns
                                                                             : usual_interval_ns};
    ql_status status = start_or_resume(checkpointer, settings, listener);
    if (status != QL_OK)
        ql_checkpointer_close(checkpointer);
    return status;
}
