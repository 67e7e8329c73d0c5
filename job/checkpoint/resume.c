/* Taking a run up again. Everything that can refuse comes before the first write. */
#include "checkpoint/file.h"
#include "checkpoint/inputs.h"
#include "checkpoint/keeper.h"
#include "checkpoint/same_job.h"
#include "checkpoint/state.h"

#include <quadlink/internal/files.h>

#include <inttypes.h>
#include <xxhash.h>

typedef struct {
    ql_writer checkpoint;
    ql_stored_job job;
    ql_input_changes changes;
} stored_run;

static ql_status read_run(const char *folder, stored_run *run) {
    QL_TRY(ql_checkpoint_read(folder, &run->checkpoint));
    return ql_stored_job_read(folder, &run->checkpoint, &run->job);
}

static void clear_run(stored_run *run) {
    ql_writer_free(&run->checkpoint);
    ql_stored_job_clear(&run->job);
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
    if (status == QL_OK)
        drop_default_topology(run.job.given, *job);
    clear_run(&run);
    return status;
}

static const ql_yaml *seed_of(const ql_yaml *document) {
    return ql_yaml_get(ql_yaml_get(document, "search"), "seed");
}

ql_status ql_job_recall_seed(ql_job *job, const char *folder) {
    if (seed_of(job->written) || !ql_folder_has(folder, QL_CHECKPOINT_FILE))
        return QL_OK;
    stored_run run = {0};
    ql_status status = read_run(folder, &run);
    const ql_yaml *seed = status == QL_OK ? seed_of(run.job.document) : NULL;
    if (seed && seed->text)
        status = ql_job_set_text(job, "search.seed", seed->text, folder);
    clear_run(&run);
    return status;
}

/* ---- The refusals ---- */

static ql_status check_job_file(ql_keeper *keeper, const ql_stored_job *stored) {
    const char *folder = keeper->folder.path;
    if (!ql_folder_has(folder, QL_JOB_FILE))
        return QL_OK;
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, folder, QL_JOB_FILE));
    ql_writer text = {0};
    ql_status status = ql_file_read(path, SIZE_MAX / 2, &text);
    keeper->former_digest = XXH3_64bits(text.data, text.size);
    ql_writer_free(&text);
    QL_TRY(status);
    if (keeper->former_digest == XXH3_64bits(stored->text, strlen(stored->text)) ||
        keeper->former_digest == stored->former_digest)
        return QL_OK;
    return ql_fail(
        QL_INVALID,
        "%s has been edited, but is only a record of the run; move it away, and resuming writes it "
        "again. To change a limit, use --set, as in --set stop.generations=500",
        path);
}

static ql_status check_job(ql_keeper *keeper, stored_run *run, bool accept_changes) {
    const char *folder = keeper->folder.path;
    ql_reader stored = ql_section_find(&run->checkpoint, QL_SECTION_INPUTS, 0);
    ql_reader present = ql_reader_of(keeper->inputs.data, keeper->inputs.size);
    QL_TRY(ql_reader_status(&stored, "the checkpoint"));
    QL_TRY(check_job_file(keeper, &run->job));
    QL_TRY(ql_stored_job_match(&run->job, folder, keeper->job, stored, present));
    QL_TRY(ql_inputs_compare(stored, present, &run->changes));
    if (run->changes.names.size > 0 && !accept_changes)
        return ql_fail(QL_INVALID,
                       "the input of the run in %s has changed: %s; put back what was there, or go on with "
                       "--accept-changes",
                       folder, ql_writer_text(&run->changes.names));
    return QL_OK;
}

/* With `accept_changes`, a history that has lost rows goes on from its last whole one. */
static ql_status check_history(ql_keeper *keeper, const stored_run *run, bool accept_changes) {
    ql_reader in = ql_section_find(&run->checkpoint, QL_SECTION_HISTORY, 0);
    uint64_t size = ql_get_u64(&in);
    QL_TRY(ql_reader_status(&in, "the checkpoint"));
    keeper->history_size = ql_history_whole_rows(keeper->folder.path, size);
    if (keeper->history_size != size && !accept_changes)
        return ql_fail(QL_INVALID,
                       "%s/" QL_HISTORY_FILE
                       " is missing, truncated or edited; restore it from a copy, or go "
                       "on without the lost rows with --accept-changes",
                       keeper->folder.path);
    return QL_OK;
}

static ql_status check_journal(ql_keeper *keeper, const stored_run *run, bool accept_changes) {
    ql_reader in = ql_section_find(&run->checkpoint, QL_SECTION_JOURNAL, 0);
    uint64_t synced = ql_get_u64(&in);
    keeper->edition = ql_get_u32(&in) + run->changes.stale;
    return keeper->job->problem->expensive
               ? ql_journal_verify(keeper->folder.path, keeper->job->problem, accept_changes ? 0 : synced)
               : QL_OK;
}

/* One run's seconds are all of one kind. */
static ql_status check_machine(const ql_keeper *keeper, const stored_run *run) {
    ql_reader in = ql_section_find(&run->checkpoint, QL_SECTION_MACHINE, 0);
    const char *stored = ql_get_text(&in);
    if (strcmp(stored, keeper->machine ? keeper->machine->name : "") == 0)
        return QL_OK;
    if (in.failed)
        return ql_fail(QL_INVALID,
                       "the run in %s is a real one, and cannot go on as a simulation; leave out --machine",
                       keeper->folder.path);
    return ql_fail(QL_INVALID, "the run in %s was simulated on %s; give that --machine again",
                   keeper->folder.path, stored);
}

/* ---- Going on ---- */

/* Sets `finished`, and the outcome, if the run has ended and nothing asks for more. */
static ql_status read_ending(ql_keeper *keeper, const stored_run *run, ql_search_outcome *outcome) {
    ql_reader in = ql_section_find(&run->checkpoint, QL_SECTION_ENDING, 0);
    uint64_t history_size = ql_get_u64(&in);
    if (in.failed || run->changes.names.size > 0 || !ql_stored_job_stops_alike(&run->job, keeper->job) ||
        ql_history_whole_rows(keeper->folder.path, history_size) != history_size)
        return QL_OK;
    QL_TRY(ql_outcome_load(keeper->job, &in, outcome));
    keeper->finished = true;
    ql_put_format(&keeper->note, "resumed: the run is finished already; to extend it, raise a limit with "
                                 "--set stop.KEY=VALUE\n");
    ql_folder_sweep(&keeper->folder);
    return ql_folder_write(&keeper->folder, QL_JOB_FILE, run->job.text);
}

/* The first job stays the record of what the user chose, apart from the topology. */
static ql_status describe_job(ql_keeper *keeper, ql_yaml *given) {
    const ql_yaml *chosen = ql_yaml_get(keeper->job->written, "topology");
    ql_yaml_remove(given, "topology");
    if (chosen) {
        ql_yaml *copy = ql_yaml_copy(chosen);
        QL_TRY(copy ? ql_yaml_put(given, "topology", copy) : ql_out_of_memory());
    }
    return ql_keeper_describe_job(keeper, given);
}

static void write_note(ql_keeper *keeper, const ql_input_changes *changes) {
    const ql_search_progress *progress = &keeper->state.standing.progress;
    if (progress->generation < 0)
        ql_put_format(&keeper->note, "resumed: from the start\n");
    else
        ql_put_format(&keeper->note, "resumed: after generation %" PRId64 "\n", progress->generation);
    if (changes->names.size > 0)
        ql_put_format(&keeper->note, "note: going on with the changes to %s\n",
                      ql_writer_text(&changes->names));
    if (keeper->state.stale)
        ql_put_format(&keeper->note, "note: the %s is scored again; the history so far is of the old input\n",
                      keeper->job->method->type->shards ? "model" : "population");
}

static ql_status take_up(ql_keeper *keeper, stored_run *run, bool accept_changes,
                         ql_search_outcome *outcome) {
    QL_TRY(read_run(keeper->folder.path, run));
    QL_TRY(check_machine(keeper, run));
    QL_TRY(check_job(keeper, run, accept_changes));
    QL_TRY(check_history(keeper, run, accept_changes));
    QL_TRY(check_journal(keeper, run, accept_changes));
    QL_TRY(ql_search_state_start(keeper->job, &keeper->state));
    QL_TRY(ql_state_load(keeper->job, &run->checkpoint, &keeper->state));
    QL_TRY(read_ending(keeper, run, outcome));
    if (keeper->finished)
        return QL_OK;
    if (run->changes.stale)
        QL_TRY(ql_search_state_outdate(keeper->job, &keeper->state));
    write_note(keeper, &run->changes);
    QL_TRY(describe_job(keeper, run->job.given));
    return ql_keeper_lay_out(keeper);
}

ql_status ql_keeper_resume(ql_keeper *keeper, bool accept_changes, ql_search_outcome *outcome) {
    stored_run run = {0};
    ql_status status = take_up(keeper, &run, accept_changes, outcome);
    clear_run(&run);
    return status;
}
