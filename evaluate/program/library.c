/* A shared object, which each node loads in a process of its own. */
#include "program/batches.h"
#include "program/program.h"
#include "program/sources.h"

static void put_arguments(const char *text, ql_writer *plan) {
    (void)text;
    ql_put_word(plan, QL_LOADER_PROGRAM);
    ql_put_word(plan, QL_LOADER_NAME);
}

static ql_status read_library(ql_problem *problem, const ql_yaml *fitness) {
    static const ql_program_style style = {&ql_library_fitness, .put_arguments = put_arguments};
    return ql_program_read(problem, fitness, &style);
}

/* Loads it once, so that a library which cannot be loaded is a fault in the job and not a failed run. */
static ql_status gather(ql_problem *problem, const ql_fitness_callback *unused) {
    const ql_program *program = (const ql_program *)problem;
    QL_TRY(ql_program_gather(problem, unused));
    ql_runner *runner = ql_runner_new(program, 0);
    ql_status status = runner ? ql_library_load(runner) : ql_out_of_memory();
    ql_runner_free(runner);
    return status == QL_FAILED ? ql_yaml_fail(ql_yaml_get(program->map, "library"), "%s", ql_error_text())
                               : status;
}

static ql_status visit_sources(const ql_problem *problem, ql_source_visitor *visit, void *context) {
    const char *path = ((const ql_program *)problem)->keys.text;
    QL_TRY(ql_visit_files(problem, visit, context));
    return visit(&(ql_fitness_source){.key = "library", .name = basename(path), .path = path}, context);
}

static const ql_setting settings[] = {{"library", QL_SETTING_PATH, offsetof(ql_program, keys.text),
                                       .help = "a shared object that has `quadlink_fitness`"},
                                      QL_PROGRAM_SETTINGS,
                                      QL_EXPENSIVE_SETTING,
                                      {0}};

const ql_fitness_kind ql_library_fitness = {
    QL_PROGRAM_KIND,
    .type.evaluate = ql_library_evaluate,
    .keys = settings,
    .read = read_library,
    .gather = gather,
    .describe = ql_program_describe,
    .visit_sources = visit_sources,
};
