#include "program/program.h"

#include "files/kept.h"

#include <quadlink/runtime.h>

#include <stdio.h>
#include <stdlib.h>

/* ---- Reading ---- */

static ql_status check_text(const ql_yaml *node, const char *key, const char *text) {
    enum { LONGEST_COMMAND = 100000 };
    if (!text[strspn(text, " \t\r\n")])
        return ql_yaml_fail(node, "%s is empty; give one, as in python3 wing.py", key);
    return strlen(text) <= LONGEST_COMMAND
               ? QL_OK
               : ql_yaml_fail(node, "%s passes the limit of %d bytes; put it in a script", key,
                              LONGEST_COMMAND);
}

ql_status ql_shell_text_read(const ql_yaml *node, const char *key, const char **text) {
    if (node->kind == QL_YAML_LIST)
        return ql_yaml_fail(node, "%s must be one text for the shell, as in python3 wing.py, not a list",
                            key);
    QL_TRY(ql_yaml_text(node, key, text));
    return check_text(node, key, *text);
}

ql_status ql_program_read(ql_problem *problem, const ql_yaml *fitness, const ql_program_style *style) {
    ql_program *self = (ql_program *)problem;
    ql_program_keys *keys = &self->keys;
    self->style = style;
    self->map = fitness;
    if (!(self->timekeeper = ql_timekeeper_new()))
        return ql_out_of_memory();
    const char *key = ql_program_key(self);
    if (!keys->steps)
        QL_TRY(keys->shell ? ql_shell_text_read(keys->shell, key, &keys->text)
                           : check_text(ql_yaml_get(fitness, key), key, keys->text));
    const ql_yaml *timeout = ql_yaml_get(fitness, "timeout");
    self->whole = (ql_invocation){
        keys->text, "", keys->cores, problem->gpus, keys->timeout_ns, timeout ? timeout->text : NULL};
    snprintf(self->whole.subject, sizeof self->whole.subject, "the %s", key);
    if (problem->gpus > 0 && !problem->expensive)
        return ql_yaml_fail(ql_yaml_get(fitness, "gpus"),
                            "GPUs are given to evaluations one at a time, which needs expensive: true");
    for (size_t i = 0; i < ql_listed_count(keys->files); i++)
        QL_TRY(ql_yaml_path(ql_listed_item(keys->files, i), "an item of files", &(const char *){NULL}));
    QL_TRY(ql_kept_check(keys->keep));
    if (!style->one_request && (keys->templates || keys->read))
        return ql_yaml_fail(keys->templates ? keys->templates : keys->read,
                            "a worker takes neither templates nor read, which need a program that starts and "
                            "ends with each evaluation; use command in place of worker");
    QL_TRY(ql_decks_read(&self->decks, keys->templates));
    QL_TRY(ql_readings_read(&self->readings, keys->read));
    if (problem->keep_best && ql_listed_count(keys->keep) == 0)
        return ql_yaml_fail(ql_yaml_get(fitness, "keep_best"),
                            "keep_best needs keep, which names the files, as in keep: [out.vtk]");
    self->goals.printed = style->ask != NULL;
    return ql_goals_read(&self->goals, problem);
}

static void add_once(ql_writer *names, const char *name) {
    for (size_t at = 0; at < names->size; at += strlen(ql_writer_text(names) + at) + 1)
        if (strcmp(ql_writer_text(names) + at, name) == 0)
            return;
    ql_put_word(names, name);
}

static void list_own_files(const ql_program *self, ql_writer *names) {
    for (size_t i = 0; i < self->decks.count; i++)
        add_once(names, self->decks.items[i].name);
    for (size_t i = 0; i < self->readings.count; i++)
        if (self->readings.items[i].file)
            add_once(names, self->readings.items[i].file);
}

/* In a folder that evaluations share, one would overwrite another's deck, or read its results. */
static ql_status keep_own_files_apart(ql_program *self) {
    ql_writer *names = &self->folder.mentions.own_files;
    list_own_files(self, names);
    if (names->size == 0 || self->keys.files || self->folder.mirrored)
        return ql_writer_status(names);
    return ql_yaml_fail(self->decks.count ? self->keys.templates : self->keys.read,
                        "each evaluation needs its own %s, but they share the job's folder, since %s list "
                        "what the program needs in fitness.files",
                        ql_writer_text(names),
                        self->keys.in_place ? "in_place is set; remove that, or"
                                            : "the program takes file locks;");
}

static ql_status open_folder(ql_program *self) {
    const ql_program_keys *keys = &self->keys;
    bool isolated = self->folder.detached || (self->problem.expensive && !keys->in_place);
    ql_job_folder_clear(&self->folder);
    for (size_t i = 0; i < self->decks.count; i++)
        ql_mentions_add_upward_lines(&self->folder.mentions, ql_writer_text(&self->decks.items[i].text),
                                     self->decks.items[i].text.size);
    QL_TRY(ql_job_folder_open(&self->folder, keys->folder,
                              !isolated     ? NULL
                              : keys->shell ? keys->text
                                            : "",
                              keys->files ? &self->bundle : NULL));
    return keep_own_files_apart(self);
}

/* A command that runs in place may build its own executable, which nothing then tells from the user's. */
static ql_status watch_script(const ql_fitness_source *script, void *context) {
    const ql_program *self = context;
    bool may_be_built = self->keys.shell && !self->keys.files && !self->folder.mirrored &&
                        !strchr(basename(script->name), '.');
    return !script->path || may_be_built
               ? QL_OK
               : ql_watch_add(self->folder.watch, self->keys.shell ? script->name : script->path,
                              QL_FILE_SCRIPT);
}

/* Every host is to find the files as they are now, even one that joins next week. */
static ql_status start_watching(ql_program *self) {
    const ql_mentions *mentions = &self->folder.mentions;
    for (size_t i = 0; self->folder.mirrored && i < mentions->files.count; i++)
        QL_TRY(ql_watch_add(self->folder.watch, mentions->files.items[i], QL_FILE_NAMED));
    /* A library that is among the files is loaded from its copy. */
    return self->keys.shell || !self->keys.files
               ? self->style->kind->visit_sources(&self->problem, watch_script, self)
               : QL_OK;
}

/* The job's whole folder may hold what a run by hand has left, which must not pass for a trial's output. */
static ql_status read_files(ql_program *self) {
    ql_writer outputs = {0};
    if (self->keys.files && !ql_yaml_get(self->map, "files")) {
        list_own_files(self, &outputs);
        for (size_t i = 0; i < ql_listed_count(self->keys.keep); i++)
            add_once(&outputs, ql_listed_item(self->keys.keep, i)->text);
    }
    ql_status status = ql_writer_status(&outputs);
    if (status == QL_OK)
        status = ql_bundle_read(&self->bundle, self->keys.folder, self->keys.files, &outputs);
    ql_writer_free(&outputs);
    return status;
}

ql_status ql_program_gather(ql_problem *problem, const ql_fitness_callback *unused) {
    (void)unused;
    ql_program *self = (ql_program *)problem;
    struct stat facts;
    if (stat(self->keys.folder, &facts) != 0 || !S_ISDIR(facts.st_mode))
        return ql_yaml_fail(ql_yaml_get(self->map, "folder"),
                            "there is no folder %s; if the job has moved, say where with "
                            "--set fitness.folder=DIR",
                            self->keys.folder);
    QL_TRY(read_files(self));
    QL_TRY(ql_decks_gather(&self->decks, self->keys.folder, problem->space));
    return open_folder(self);
}

void ql_program_encode(const ql_problem *problem, ql_writer *out) {
    ql_bundle_encode(&((const ql_program *)problem)->bundle, out);
    ql_decks_encode(&((const ql_program *)problem)->decks, out);
    ql_watch_encode(ql_program_watch(problem), out);
}

ql_status ql_program_decode(ql_problem *problem, ql_reader *in) {
    ql_program *self = (ql_program *)problem;
    QL_TRY(ql_bundle_decode(&self->bundle, in));
    QL_TRY(ql_decks_decode(&self->decks, in, problem->space));
    QL_TRY(open_folder(self));
    return ql_watch_decode(self->folder.watch, in);
}

ql_watch *ql_program_watch(const ql_problem *problem) {
    return ((const ql_program *)problem)->folder.watch;
}

int ql_program_cores(const ql_problem *problem) {
    int64_t least = problem->steps ? problem->steps->cores : ((const ql_program *)problem)->keys.cores;
    for (size_t i = 0; problem->steps && i < problem->step_count; i++)
        least = problem->steps[i].cores < least ? problem->steps[i].cores : least;
    return (int)least;
}

/* A path is shown whole, and a text for the shell only as far as it fits a line. */
static void describe_text(const ql_program *self, const char *text, ql_writer *out) {
    enum { SHOWN = 80 };
    size_t line = strcspn(text, "\n"), shown = !self->keys.shell ? strlen(text) : line < SHOWN ? line : SHOWN;
    bool whole = !text[shown + strspn(text + shown, "\n")];
    ql_put_format(out, ": %.*s%s\n", (int)shown, text, whole ? "" : " ...");
}

void ql_program_describe(const ql_problem *problem, ql_writer *out) {
    const ql_program *self = (const ql_program *)problem;
    for (const ql_invocation *step = self->steps; step && step < self->steps + problem->step_count; step++) {
        ql_put_format(out, "%s, on %d core%s", step->subject, (int)step->cores, step->cores == 1 ? "" : "s");
        if (step->gpus > 0)
            ql_put_format(out, " and %d GPU%s", (int)step->gpus, step->gpus == 1 ? "" : "s");
        describe_text(self, step->text, out);
    }
    if (!self->steps) {
        ql_put_chars(out, ql_program_key(self));
        describe_text(self, self->keys.text, out);
    }
    size_t files = 0, bytes = 0;
    for (size_t i = 0; i < self->bundle.count; i++) {
        files += !self->bundle.entries[i].is_folder;
        bytes += self->bundle.entries[i].size;
    }
    if (self->keys.files)
        ql_put_format(out, "files: %zu, of %zu bytes in all\n", files, bytes);
    if (!self->folder.contested[0])
        return;
    if (self->keys.files || self->folder.mirrored)
        ql_put_format(out,
                      "note: every evaluation may write to %s, so they run one at a time; use a relative "
                      "path or $QL_SCRATCH",
                      self->folder.contested);
    else
        ql_put_format(out, "note: the program takes file locks, so its evaluations share the job's folder "
                           "and run one at a time");
    ql_put_format(
        out, "; if they cannot disturb each other, set fitness.in_place: true to run them in parallel\n");
}

/* ---- Nodes ---- */

typedef struct {
    ql_runner *runner;
    ql_status status;
} opening;

static void open_warden(void *arg) {
    opening *self = arg;
    self->status = ql_warden_open(&self->runner->warden);
}

ql_status ql_program_open(const ql_problem *problem, int node, void **workspace) {
    opening work = {.runner = ql_runner_new((const ql_program *)problem, node)};
    if (!work.runner)
        return ql_out_of_memory();
    ((ql_program *)problem)->parking.nodes++;
    ((ql_program *)problem)->threads = ql_thread_count();
    ql_status status = ql_blocking(open_warden, &work);
    status = status == QL_OK ? work.status : status;
    if (status == QL_OK)
        *workspace = work.runner;
    else
        ql_runner_free(work.runner);
    return status;
}

void ql_program_listen(void *workspace, ql_listener listener) {
    ((ql_runner *)workspace)->listener = listener;
}

void ql_program_detach(ql_problem *problem) {
    ((ql_program *)problem)->folder.detached = true;
}

void ql_program_close(void *workspace) {
    ql_runner *runner = workspace;
    ql_runner_dismiss(runner);
    runner->next = atomic_exchange(&((ql_program *)runner->program)->leaving, runner);
}

static void await_leaving(ql_program *self) {
    for (ql_runner *runner = atomic_exchange(&self->leaving, NULL), *next; runner; runner = next) {
        next = runner->next;
        ql_runner_free(runner);
    }
}

ql_status ql_program_renew(ql_problem *problem) {
    ql_program *self = (ql_program *)problem;
    await_leaving(self);
    ql_parking_clear(&self->parking);
    QL_TRY(open_folder(self));
    return start_watching(self);
}

void ql_program_destroy(ql_problem *problem) {
    ql_program *self = (ql_program *)problem;
    await_leaving(self);
    ql_timekeeper_free(self->timekeeper);
    ql_parking_clear(&self->parking);
    ql_writer_free(&self->commands);
    free(self->steps);
    free((void *)problem->steps);
    ql_bundle_clear(&self->bundle);
    ql_decks_clear(&self->decks);
    ql_readings_clear(&self->readings);
    ql_job_folder_clear(&self->folder);
    ql_destroy_with_goals(problem);
}

void ql_fitness_set_model_encoder(ql_problem *problem, ql_model_encoder *encode) {
    if (problem->type->open == ql_program_open)
        ((ql_program *)problem)->encode_model = encode;
}
