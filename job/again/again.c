#include "again/again.h"

#include "checkpoint/file.h"
#include "checkpoint/inputs.h"
#include "result/evolved.h"

#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/files.h>
#include <quadlink/internal/folder.h>
#include <quadlink/internal/tree.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

typedef struct {
    ql_job *job;
    const ql_again_settings *settings;
    ql_writer checkpoint, inputs;
    ql_input_changes changes;
    ql_recorded recorded;
    char folder[PATH_MAX]; /* "" if there are no files to leave */
    int logs[2];           /* of stdout and stderr */
    int log_error;
} again;

/* ---- The job ---- */

static ql_status set_job_key(ql_job *job, const char *assignment) {
    static const char flag[] = "--set ";
    size_t length = strcspn(assignment, "=");
    char *origin;
    if (!assignment[length])
        return ql_fail(QL_INVALID, "--set %s: write KEY=VALUE, with no space around the =", assignment);
    if (asprintf(&origin, "%s%.*s", flag, (int)length, assignment) < 0)
        return ql_out_of_memory();
    ql_status status = ql_job_set(job, origin + strlen(flag), assignment + length + 1, origin);
    free(origin);
    return status;
}

static ql_status prepare_job(again *self) {
    const ql_again_settings *settings = self->settings;
    if (ql_job_get(self->job, "network"))
        return ql_fail(QL_INVALID,
                       "the run in %s trained a network, and has no fitness to run again; quadlink predict "
                       "applies its " QL_MODEL_FILE,
                       settings->run_folder);
    for (size_t i = 0; i < settings->assignment_count; i++)
        if (ql_sets_job_key(self->job, settings->assignments[i]))
            QL_TRY(set_job_key(self->job, settings->assignments[i]));
    QL_TRY(ql_job_check(self->job));
    ql_fitness_detach(self->job->problem);
    return ql_fitness_renew(self->job->problem);
}

static ql_status find_changes(again *self, ql_reader sections) {
    ql_reader stored = ql_section_find(sections, QL_SECTION_INPUTS);
    QL_TRY(ql_reader_status(&stored, "the checkpoint"));
    QL_TRY(ql_inputs_list(self->job, &self->inputs));
    QL_TRY(ql_inputs_recall_reads(self->job, stored));
    QL_TRY(ql_inputs_add_reads(self->job, &self->inputs));
    return ql_inputs_compare(stored, ql_reader_of(self->inputs.data, self->inputs.size), &self->changes);
}

/* ---- The folder ---- */

static ql_status open_given_folder(char *path) {
    if (!*path)
        return ql_fail(QL_INVALID, "--in needs the name of a folder");
    if (!ql_folder_make_parents(path, 0) || (mkdir(path, 0777) != 0 && errno != EEXIST))
        return ql_fail(QL_INVALID, "cannot make the folder %s: %m", path);
    DIR *listing = opendir(path);
    if (!listing)
        return ql_fail(QL_INVALID, "cannot open the folder %s: %m", path);
    bool is_empty = true;
    for (const struct dirent *found; is_empty && (found = readdir(listing));)
        is_empty = strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0;
    closedir(listing);
    return is_empty ? QL_OK
                    : ql_fail(QL_INVALID,
                              "%s already holds files, which are never overwritten; give --in a new or an "
                              "empty folder",
                              path);
}

/* It is not in the working folder, since that is usually the job's. */
static ql_status make_own_folder(char path[PATH_MAX], uint64_t id) {
    const char *parent = getenv("TMPDIR");
    char name[64];
    snprintf(name, sizeof name, "quadlink-eval-%" PRIu64 "-XXXXXX", id);
    QL_TRY(ql_path_join(path, parent && *parent ? parent : "/tmp", name));
    return mkdtemp(path) ? QL_OK : ql_fail(QL_SYSTEM, "cannot make %s: %m; name a folder with --in", path);
}

static ql_status open_folder(again *self) {
    const char *given = self->settings->folder;
    bool has_files = ql_fitness_is_users(self->job->problem);
    if (given) {
        QL_TRY(ql_path_join(self->folder, "", given));
        QL_TRY(open_given_folder(self->folder));
    } else if (has_files) {
        QL_TRY(make_own_folder(self->folder, self->recorded.trial.id));
    }
    for (size_t i = 0; i < 2 && has_files; i++) {
        char path[PATH_MAX];
        QL_TRY(ql_path_join(path, self->folder, i ? QL_LEFT_ERRORS_FILE : QL_LEFT_OUTPUT_FILE));
        if ((self->logs[i] = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) < 0)
            return ql_fail(QL_SYSTEM, "cannot write %s: %m", path);
    }
    return QL_OK;
}

static void hear(ql_trial_stream stream, const char *text, size_t size, void *context) {
    again *self = context;
    int log = stream == QL_TRIAL_OUTPUT ? self->logs[0] : stream == QL_TRIAL_ERRORS ? self->logs[1] : -1;
    if (log >= 0 && !ql_write_whole(log, text, size))
        self->log_error = errno;
    if (self->settings->listen)
        self->settings->listen(stream, text, size, self->settings->context);
}

/* ---- The evaluation ---- */

static ql_status add_record(const again *self, bool varied, ql_result *result) {
    json_t *recorded = self->recorded.outcome, *document = result->document;
    const char *status = ql_json_member_text(recorded, "status");
    int failed = json_object_set_new(document, "id", json_integer((json_int_t)self->recorded.trial.id));
    failed |= json_object_set(document, "recorded", recorded);
    if (!varied && strcmp(status, "unfinished") != 0 && strcmp(status, QL_TRACE_PRUNED) != 0)
        failed |= json_object_set_new(document, "same",
                                      json_boolean(json_equal(json_object_get(recorded, "values"),
                                                              json_object_get(document, "values"))));
    if (self->changes.stale)
        failed |=
            json_object_set_new(document, "changed", ql_json_text(ql_writer_text(&self->changes.names)));
    if (self->folder[0])
        failed |= json_object_set_new(document, "folder", ql_json_text(self->folder)) ||
                  !(result->folder = strdup(self->folder));
    return failed ? ql_out_of_memory() : ql_result_seal(result, NULL);
}

/* A file of the same name that the program has left stays as it is. */
static ql_status store_model(const char *file, const char *text, const void *folder) {
    char path[PATH_MAX];
    QL_TRY(ql_path_join(path, folder, file));
    return access(path, F_OK) == 0 ? QL_OK : ql_file_replace(path, text, strlen(text));
}

static ql_status evaluate(again *self, ql_result **result) {
    const ql_again_settings *settings = self->settings;
    QL_TRY(prepare_job(self));
    QL_TRY(ql_checkpoint_read(settings->run_folder, &self->checkpoint));
    ql_reader sections = ql_checkpoint_sections(&self->checkpoint);
    QL_TRY(find_changes(self, sections));
    QL_TRY(ql_recorded_find(&self->recorded, self->job, settings->run_folder, sections, settings->which));
    ql_chosen_trial *trial = &self->recorded.trial;
    uintptr_t original = (uintptr_t)trial->genome;
    QL_TRY(ql_vary_candidate(self->job, settings->assignments, settings->assignment_count, &trial->genome));
    QL_TRY(open_folder(self));
    ql_status status = ql_try_chosen(self->job, trial, self->folder, hear, self, result);
    if (status != QL_OK && self->folder[0])
        return ql_fail(status, "%s; its files so far are in %s", ql_error_text(), self->folder);
    QL_TRY(status);
    if (self->log_error)
        return ql_fail(QL_SYSTEM, "cannot write the program's output in %s: %s", self->folder,
                       strerror(self->log_error));
    QL_TRY(ql_result_add_evolved(*result, self->job->problem->space, trial->genome->data,
                                 self->folder[0] ? store_model : NULL, self->folder));
    return add_record(self, (uintptr_t)trial->genome != original, *result);
}

ql_status ql_job_evaluate_again(ql_job *job, const ql_again_settings *settings, ql_result **result) {
    *result = NULL;
    again self = {.job = job, .settings = settings, .logs = {-1, -1}};
    ql_status status = evaluate(&self, result);
    if (status != QL_OK) {
        ql_result_free(*result);
        *result = NULL;
    }
    ql_close_descriptor(&self.logs[0]);
    ql_close_descriptor(&self.logs[1]);
    ql_writer_free(&self.checkpoint);
    ql_writer_free(&self.inputs);
    ql_writer_free(&self.changes.names);
    ql_recorded_clear(&self.recorded);
    return status;
}
