#include "files/kept.h"
#include "kind.h"
#include "program/runner.h"

#include <quadlink/internal/search_keys.h>
#include <quadlink/runtime.h>

#include <stdlib.h>

/* ---- As a problem ---- */

typedef struct {
    ql_runner *runner;
    uint64_t seed;
    ql_evaluation *list;
    size_t count;
    ql_status status;
} errand;

static void open_meanwhile(void *arg) {
    errand *self = arg;
    self->status = ql_warden_open(&self->runner->warden);
}

static ql_status open_node(const ql_problem *problem, int node, void **workspace) {
    errand work = {.runner = ql_runner_new(ql_program_of(problem), node)};
    if (!work.runner)
        return ql_out_of_memory();
    ql_status status = ql_blocking(open_meanwhile, &work);
    status = status == QL_OK ? work.status : status;
    if (status == QL_OK)
        *workspace = work.runner;
    else
        ql_runner_free(work.runner);
    return status;
}

static void close_node(void *workspace) {
    ql_runner *runner = workspace;
    ql_runner_dismiss(runner);
    runner->next = atomic_exchange(&ql_program_of(&runner->program->problem)->leaving, runner);
}

static void evaluate_meanwhile(void *arg) {
    errand *self = arg;
    self->status = (self->runner->program->kind == QL_LIBRARY ? ql_library_evaluate : ql_lines_evaluate)(
        self->runner, self->seed, self->list, self->count);
}

static ql_status evaluate(const ql_problem *problem, void *workspace, uint64_t seed, ql_evaluation *list,
                          size_t count) {
    for (size_t i = 0; i < count; i++)
        if (list[i].improved)
            memmove(list[i].improved, list[i].genome, problem->genome_size);
    errand work = {workspace, seed, list, count, QL_OK};
    QL_TRY(ql_blocking(evaluate_meanwhile, &work));
    return work.status;
}

static void destroy(ql_problem *problem) {
    ql_program *self = ql_program_of(problem);
    for (ql_runner *runner = self->leaving, *next; runner; runner = next) {
        next = runner->next;
        ql_runner_free(runner);
    }
    ql_bundle_clear(&self->bundle);
    ql_goals_clear(problem);
    ql_space_free(problem->space);
    free(self);
}

static const ql_problem_type type = {
    .open = open_node, .close = close_node, .evaluate = evaluate, .destroy = destroy};

ql_program *ql_program_of(const ql_problem *problem) {
    return problem->type == &type ? (ql_program *)problem : NULL;
}

/* ---- Its keys ---- */

#define FIELD(name) offsetof(ql_program_keys, name)
/* clang-format off */
#define PROGRAM_SETTINGS                                                                                     \
    QL_GOAL_SETTINGS,                                                                                        \
    {"files", QL_SETTING_NODE, FIELD(files), .form = "a list of paths",                                      \
     .help = "files and folders that travel to each host; the program runs in a private copy of them"},      \
    {"folder", QL_SETTING_PATH, FIELD(folder), .fallback = "./",                                             \
     .help = "where the program runs without `files`, and the top of those that it has"},                    \
    {"cores", QL_SETTING_INTEGER, FIELD(cores), 1, 4096, .fallback = "1",                                    \
     .help = "the cores that one evaluation uses; the default topology has a node for each so many"},        \
    {"timeout", QL_SETTING_DURATION, FIELD(timeout_ns), 1e6, 365 * 86400e9,                                  \
     .help = "an evaluation that takes longer is ended, and has failed"},                                    \
    {"retries", QL_SETTING_INTEGER, FIELD(retries), 0, 1000, .fallback = "0",                                \
     .help = "further tries of a failed evaluation, with the same id and seed; it counts once"}
#define KEEP_SETTING                                                                                         \
    {"keep", QL_SETTING_NODE, FIELD(keep), .form = "a list of names or patterns",                            \
     .help = "files to bring back to `evaluations/ID/` in the run folder"}
/* clang-format on */

const ql_setting ql_command_settings[] = {
    {"command", QL_SETTING_TEXT, FIELD(text), .help = "a shell command, started for each evaluation"},
    PROGRAM_SETTINGS,
    KEEP_SETTING,
    {0}};
const ql_setting ql_worker_settings[] = {
    {"worker", QL_SETTING_TEXT, FIELD(text), .help = "a shell command, started once on each node"},
    PROGRAM_SETTINGS,
    KEEP_SETTING,
    {0}};
const ql_setting ql_library_settings[] = {
    {"library", QL_SETTING_PATH, FIELD(text), .help = "a shared object that has `quadlink_fitness`"},
    PROGRAM_SETTINGS,
    {0}};

static const ql_setting *const tables[] = {
    [QL_COMMAND] = ql_command_settings, [QL_WORKER] = ql_worker_settings, [QL_LIBRARY] = ql_library_settings};

const char *ql_program_key(const ql_program *program) {
    return tables[program->kind][0].name;
}

static ql_status check_parameter_names(const ql_program *self) {
    const ql_space *space = self->problem.space;
    for (size_t i = 0; self->problem.expensive && i < ql_space_parameter_count(space); i++) {
        const char *name = ql_space_parameter_name(space, i);
        if (ql_is_evaluation_column(name))
            return ql_yaml_fail(self->map,
                                "evaluations.csv has a column \"%s\" of its own; give that "
                                "parameter another name, such as my_%s",
                                name, name);
    }
    return self->kind == QL_COMMAND ? ql_environment_check(self) : QL_OK;
}

static ql_status read_keys(ql_program *self, ql_yaml *fitness) {
    enum { LONGEST_COMMAND = 100000 };
    ql_program_keys *keys = &self->keys;
    const ql_yaml *given = ql_yaml_get(fitness, ql_program_key(self));
    if (self->kind != QL_LIBRARY && given->kind == QL_YAML_LIST)
        return ql_yaml_fail(given, "%s must be one text for the shell, as in python3 wing.py, not a list",
                            ql_program_key(self));
    QL_TRY(ql_settings_read(tables[self->kind], fitness, keys));
    if (!keys->text[strspn(keys->text, " \t\r\n")])
        return ql_yaml_fail(given, "%s is empty; give one, as in python3 wing.py", ql_program_key(self));
    if (strlen(keys->text) > LONGEST_COMMAND)
        return ql_yaml_fail(given, "%s passes the limit of %d bytes; put it in a script",
                            ql_program_key(self), LONGEST_COMMAND);
    for (size_t i = 0; i < ql_listed_count(keys->files); i++)
        QL_TRY(ql_yaml_path(ql_listed_item(keys->files, i), "an item of files", &(const char *){NULL}));
    QL_TRY(ql_kept_check(keys->keep));
    QL_TRY(check_parameter_names(self));
    return ql_goals_read(&keys->goals, &self->problem);
}

static ql_status read_program(ql_program_kind kind, ql_yaml *fitness, ql_space *space, ql_problem **problem) {
    ql_program *self = malloc(sizeof *self);
    if (!self)
        return ql_out_of_memory();
    *self = (ql_program){.problem = {.type = &type, .space = space, .expensive = kind != QL_LIBRARY},
                         .kind = kind,
                         .map = fitness};
    ql_status status = read_keys(self, fitness);
    if (status == QL_OK) {
        *problem = &self->problem;
    } else {
        self->problem.space = NULL;
        destroy(&self->problem);
    }
    return status;
}

static ql_status read_command(ql_yaml *fitness, ql_space *space, ql_problem **problem) {
    return read_program(QL_COMMAND, fitness, space, problem);
}

static ql_status read_worker(ql_yaml *fitness, ql_space *space, ql_problem **problem) {
    return read_program(QL_WORKER, fitness, space, problem);
}

static ql_status read_library(ql_yaml *fitness, ql_space *space, ql_problem **problem) {
    return read_program(QL_LIBRARY, fitness, space, problem);
}

const ql_fitness_kind ql_fitness_command = {"command", read_command};
const ql_fitness_kind ql_fitness_worker = {"worker", read_worker};
const ql_fitness_kind ql_fitness_library = {"library", read_library};

/* ---- On the root ---- */

ql_status ql_program_gather(ql_program *program) {
    const ql_program_keys *keys = &program->keys;
    struct stat facts;
    if (stat(keys->folder, &facts) != 0 || !S_ISDIR(facts.st_mode))
        return ql_yaml_fail(ql_yaml_get(program->map, "folder"),
                            "there is no folder %s; if the job has moved, say where with "
                            "--set fitness.folder=DIR",
                            keys->folder);
    QL_TRY(ql_bundle_read(&program->bundle, keys->folder, keys->files));
    if (program->kind != QL_LIBRARY)
        return QL_OK;
    ql_runner *runner = ql_runner_new(program, 0);
    ql_status status = runner ? ql_library_load(runner) : ql_out_of_memory();
    ql_runner_free(runner);
    return status == QL_FAILED ? ql_yaml_fail(ql_yaml_get(program->map, "library"), "%s", ql_error_text())
                               : status;
}

void ql_program_describe(const ql_program *program, ql_writer *out) {
    enum { SHOWN = 80 };
    const char *text = program->keys.text;
    size_t length = program->kind == QL_LIBRARY ? strlen(text) : strcspn(text, "\n");
    bool whole =
        program->kind == QL_LIBRARY || (length <= SHOWN && !text[length + strspn(text + length, "\n")]);
    ql_put_format(out, "%s: %.*s%s\n", ql_program_key(program), whole || length < SHOWN ? (int)length : SHOWN,
                  text, whole ? "" : " ...");
    size_t files = 0, bytes = 0;
    for (size_t i = 0; i < program->bundle.count; i++) {
        files += !program->bundle.entries[i].is_folder;
        bytes += program->bundle.entries[i].size;
    }
    if (program->keys.files)
        ql_put_format(out, "files: %zu, of %zu bytes in all\n", files, bytes);
    if (program->kind == QL_COMMAND)
        ql_environment_describe(program, out);
}
