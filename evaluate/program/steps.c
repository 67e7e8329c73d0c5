/* Shell commands that are run one after another for each evaluation, each with its own cores. */
#include "program/environment.h"
#include "program/lines.h"
#include "program/program.h"
#include "program/sources.h"
#include "program/step_results.h"
#include "program/variables.h"

#include <stdio.h>
#include <stdlib.h>

/* ---- Reading ---- */

typedef struct {
    ql_fitness_step step;
    ql_yaml *command;
    int64_t timeout_ns;
} step_keys;

static const ql_setting step_settings[] = {
    {"name", QL_SETTING_TEXT, offsetof(step_keys, step.name), .help = ""},
    {"command", QL_SETTING_NODE, offsetof(step_keys, command), .help = ""},
    {"cores", QL_SETTING_INTEGER, offsetof(step_keys, step.cores), 1, 4096, .help = ""},
    {"gpus", QL_SETTING_INTEGER, offsetof(step_keys, step.gpus), 0, 64, .help = ""},
    {"timeout", QL_SETTING_DURATION, offsetof(step_keys, timeout_ns), 1e6, 365 * 86400e9, .help = ""},
    {"retries", QL_SETTING_INTEGER, offsetof(step_keys, step.retries), 0, 1000, .help = ""},
    {0}};

static ql_status check_name(const ql_problem *problem, const ql_yaml *name) {
    enum { LONGEST = 48 };
    if (!*name->text || strlen(name->text) > LONGEST || strpbrk(name->text, "\r\n\t"))
        return ql_yaml_fail(name, "a step's name is one line of 1 to %d bytes, such as solve", LONGEST);
    for (size_t i = 0; i < problem->step_count; i++)
        if (problem->steps[i].name && strcmp(problem->steps[i].name, name->text) == 0)
            return ql_yaml_fail(name, "two steps are called \"%s\"; rename one", name->text);
    return QL_OK;
}

static ql_status add_step(ql_program *self, const ql_yaml *fitness, ql_yaml *map) {
    static const char form[] = "a step needs a name and a command, as in {name: solve, command: ccx beam}";
    ql_problem *problem = &self->problem;
    if (map->kind != QL_YAML_MAP)
        return ql_yaml_fail(map, form);
    step_keys keys = {{NULL, self->keys.cores, problem->gpus, problem->retries}, NULL, self->keys.timeout_ns};
    QL_TRY(ql_settings_read(step_settings, map, &keys));
    if (!keys.step.name || !keys.command)
        return ql_yaml_fail(map, form);
    QL_TRY(check_name(problem, ql_yaml_get(map, "name")));
    const ql_yaml *timeout = ql_yaml_get(ql_yaml_get(map, "timeout") ? map : fitness, "timeout");
    ql_invocation *invocation = &self->steps[problem->step_count];
    *invocation = (ql_invocation){
        NULL, "", keys.step.cores, keys.step.gpus, keys.timeout_ns, timeout ? timeout->text : NULL};
    snprintf(invocation->subject, sizeof invocation->subject, "step %s", keys.step.name);
    QL_TRY(ql_shell_text_read(keys.command, "command", &invocation->text));
    ((ql_fitness_step *)problem->steps)[problem->step_count++] = keys.step;
    /* Each starts in the trial's folder, whatever the one before has done. */
    ql_put_format(&self->commands, "(\n%s\n)\n", invocation->text);
    return ql_writer_status(&self->commands);
}

static ql_status read_steps(ql_problem *problem, const ql_yaml *fitness) {
    static const ql_program_style style = {&ql_steps_fitness, ql_put_shell_arguments, ql_steps_ask,
                                           .one_request = true};
    ql_program *self = (ql_program *)problem;
    ql_yaml *list = self->keys.shell = self->keys.steps;
    if (list->kind != QL_YAML_LIST || list->count == 0 || list->count > QL_MOST_STEPS)
        return ql_yaml_fail(list,
                            "steps must be a list of 1 to %d, as in [{name: mesh, command: gmsh wing.geo}]",
                            QL_MOST_STEPS);
    pthread_mutex_init(&self->parking.lock, NULL);
    problem->steps = calloc(list->count, sizeof *problem->steps);
    if (!(self->steps = calloc(list->count, sizeof *self->steps)) || !problem->steps)
        return ql_out_of_memory();
    for (size_t i = 0; i < list->count; i++)
        QL_TRY(add_step(self, fitness, list->items[i]));
    self->keys.text = ql_writer_text(&self->commands);
    if (!self->keys.files)
        self->keys.files = ql_yaml_get(fitness, "folder");
    QL_TRY(ql_program_read(problem, fitness, &style));
    return ql_environment_check(self);
}

/* ---- Files ---- */

static bool takes_whole_folder(const ql_program *self) {
    return !ql_yaml_get(self->map, "files");
}

static ql_status gather(ql_problem *problem, const ql_fitness_callback *callback) {
    ql_status status = ql_program_gather(problem, callback);
    if (status == QL_INVALID && takes_whole_folder((ql_program *)problem) &&
        strstr(ql_error_text(), " MiB; "))
        ql_error_format("%s. Steps get the job's whole folder, unless fitness.files lists what they need",
                        ql_error_text());
    return status;
}

typedef struct {
    const ql_program *program;
    ql_mentions mentions;
    ql_source_visitor *visit;
    void *context;
} sifting;

static bool is_mentioned(const ql_mentions *mentions, const char *name) {
    char part[PATH_MAX];
    for (size_t length; *name; name += length + (name[length] == '/')) {
        length = strcspn(name, "/");
        snprintf(part, sizeof part, "%.*s", (int)length, name);
        if (ql_mentions_name(mentions, part))
            return true;
    }
    return false;
}

/* The job's folder also holds logs, notes and the job itself, and a change to those must not stop a resume. A
 * file that is named by its absolute path is not used as a copy, and is most likely a log. */
static ql_status visit_if_used(const ql_fitness_source *source, void *context) {
    sifting *self = context;
    char path[PATH_MAX];
    QL_TRY(ql_path_join(path, self->program->folder.path, source->name));
    bool is_used = !strstr(ql_writer_text(&self->mentions.text), path) &&
                   is_mentioned(&self->mentions, source->name) && !ql_is_written_by_program(path);
    return is_used ? self->visit(source, self->context) : QL_OK;
}

static ql_status visit_sources(const ql_problem *problem, ql_source_visitor *visit, void *context) {
    const ql_program *program = (const ql_program *)problem;
    if (!takes_whole_folder(program))
        return ql_visit_files_and_scripts(problem, visit, context);
    sifting self = {.program = program, .visit = visit, .context = context};
    for (const ql_deck *deck = program->decks.items; deck < program->decks.items + program->decks.count;
         deck++)
        ql_put_format(&self.mentions.text, "%s\n", ql_writer_text(&deck->text));
    ql_status status = ql_mentions_read(&self.mentions, program->keys.text, program->keys.folder);
    if (status == QL_OK)
        status = ql_visit_files(problem, visit_if_used, &self);
    ql_mentions_clear(&self.mentions);
    return status == QL_OK ? ql_visit_scripts(program, NULL, visit, context) : status;
}

/* ---- The kind ---- */

static void describe(const ql_problem *problem, ql_writer *out) {
    ql_program_describe(problem, out);
    ql_environment_describe((const ql_program *)problem, out);
    ql_describe_variables(problem, out);
}

static const ql_setting settings[] = {{"steps", QL_SETTING_NODE, offsetof(ql_program, keys.steps),
                                       .form = "a list",
                                       .help = "[commands to run in turn](programs.md#steps), each `{name, "
                                               "command, cores, gpus, timeout, retries}`"},
                                      QL_LINE_SETTINGS,
                                      {0}};

const ql_fitness_kind ql_steps_fitness = {
    QL_PROGRAM_KIND,
    .type.evaluate = ql_lines_evaluate,
    .keys = settings,
    .always_expensive = true,
    .read = read_steps,
    .gather = gather,
    .describe = describe,
    .check_code = ql_check_variables,
    .visit_sources = visit_sources,
};
