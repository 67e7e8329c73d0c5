/* A shell command that is started for each evaluation. */
#include "program/environment.h"
#include "program/lines.h"
#include "program/matches.h"
#include "program/networks.h"
#include "program/program.h"
#include "program/sources.h"
#include "program/variables.h"
#include "program/verdict.h"

/* A simulator that knows nothing of us may print RESULT in its own sense. So where the patterns give all that
 * is needed, a line that cannot be read is passed over. */
static ql_status read_with_patterns(ql_runner *runner, ql_evaluation *evaluation, bool gave_up) {
    ql_results results = ql_lines_results(runner, evaluation);
    ql_results_begin(&results);
    ql_status status = runner->output.answer_count ? ql_lines_take_answer(runner, evaluation) : QL_OK;
    if (status == QL_FAILED && !gave_up && !runner->failure_kind && ql_matches_suffice(runner->program))
        ql_results_begin(&results);
    else
        QL_TRY(status);
    QL_TRY(ql_matches_take_output(runner, evaluation));
    QL_TRY(ql_matches_take_files(runner, evaluation, ql_runner_folder(runner)));
    QL_TRY(ql_matches_require(runner, evaluation));
    return ql_lines_finish(runner, evaluation);
}

/* Its time includes its start, since a quick command may have ended before we hear that it has started. */
static ql_status ask(ql_runner *runner, ql_try *try) {
    QL_TRY(ql_runner_prepare(runner, try->evaluation->id));
    ql_runner_plan(runner, try);
    QL_TRY(ql_runner_write_models(runner, try));
    QL_TRY(ql_runner_write_decks(runner, try, ql_runner_folder(runner)));
    QL_TRY(ql_lines_run_to_end(runner));
    const ql_output *output = &runner->output;
    if (runner->program->readings.count > 0 && (output->answer_count || !output->wants_residuals))
        return read_with_patterns(runner, try->evaluation, ql_lines_gave_up(runner));
    return output->answer_count || output->doubt
               ? ql_lines_read_answer(runner, try->evaluation)
               : ql_fail_by_ending(runner, output->wants_residuals
                                               ? " but printed no line such as RESIDUALS 0.1 -0.2"
                                               : " but printed no line such as RESULT 1.5");
}

static ql_status read_command(ql_problem *problem, const ql_yaml *fitness) {
    static const ql_program_style style = {&ql_command_fitness, ql_put_shell_arguments, ask,
                                           .one_request = true};
    QL_TRY(ql_program_read(problem, fitness, &style));
    return ql_environment_check((const ql_program *)problem);
}

static void describe(const ql_problem *problem, ql_writer *out) {
    ql_program_describe(problem, out);
    ql_environment_describe((const ql_program *)problem, out);
    ql_describe_variables(problem, out);
}

static const ql_setting settings[] = {
    QL_SHELL_SETTINGS("command", "a shell command, started for each evaluation"), {0}};

const ql_fitness_kind ql_command_fitness = {
    QL_PROGRAM_KIND,
    .type.evaluate = ql_lines_evaluate,
    .keys = settings,
    .always_expensive = true,
    .read = read_command,
    .gather = ql_program_gather,
    .describe = describe,
    .check_code = ql_check_variables,
    .visit_sources = ql_visit_files_and_scripts,
};
