#include "program/step_results.h"

#include "program/environment.h"
#include "program/lines.h"
#include "program/matches.h"
#include "program/networks.h"
#include "program/verdict.h"

#include <quadlink/internal/trace.h>

#include <stdio.h>

/* ---- The results so far ---- */

/* `log` has the end of what the steps printed. One that fails often only shows an earlier one's fault. */
static ql_status save_results(ql_runner *runner, const ql_evaluation *evaluation, const ql_writer *log) {
    const ql_problem *problem = &runner->program->problem;
    ql_writer *out = &runner->trial.results;
    out->size = 0;
    ql_put_raw(out, evaluation->values, problem->value_count * sizeof(double));
    if (evaluation->improved)
        ql_put_raw(out, evaluation->improved, problem->genome_size);
    ql_put_bytes(out, runner->notes.data, runner->notes.size);
    ql_put_bytes(out, runner->residuals.items, runner->residuals.count * sizeof(double));
    ql_put_bytes(out, log->data, log->size);
    ql_reader reports = ql_progress_reports(&runner->output.progress);
    ql_put_raw(out, reports.at, ql_reader_left(&reports));
    return log->failed || runner->notes.failed ? ql_out_of_memory() : ql_writer_status(out);
}

static void get_into_writer(ql_reader *in, ql_writer *out) {
    size_t size;
    const void *bytes = ql_get_bytes(in, &size);
    out->size = 0;
    ql_put_raw(out, bytes, size);
}

static ql_status restore_results(ql_runner *runner, ql_evaluation *evaluation, ql_writer *log) {
    const ql_problem *problem = &runner->program->problem;
    ql_reader in = ql_reader_of(runner->trial.results.data, runner->trial.results.size);
    ql_get_into(&in, evaluation->values, problem->value_count * sizeof(double));
    if (evaluation->improved)
        ql_get_into(&in, evaluation->improved, problem->genome_size);
    get_into_writer(&in, &runner->notes);
    size_t size;
    const void *residuals = ql_get_bytes(&in, &size);
    runner->residuals.count = 0;
    QL_TRY(ql_list_reserve(&runner->residuals, size / sizeof(double)));
    if ((runner->residuals.count = size / sizeof(double)) > 0)
        memcpy(runner->residuals.items, residuals, runner->residuals.count * sizeof(double));
    get_into_writer(&in, log);
    runner->output.progress.earlier = in;
    in.failed |= ql_reader_left(&in) % ((1 + problem->objective_count) * sizeof(double)) != 0;
    return ql_reader_status(&in, "the results of the earlier steps");
}

static void put_end_of(const ql_runner *runner, ql_tail tail, const char *stream, ql_writer *log) {
    enum { SHOWN = 2 << 10 };
    char heading[96];
    snprintf(heading, sizeof heading, "%s of the earlier %s", stream, runner->invocation->subject);
    if (tail.bytes.size > SHOWN) {
        tail.bytes.data += tail.bytes.size - SHOWN;
        tail.bytes.size = SHOWN;
    }
    ql_tail_put_log(&tail, heading, log);
}

/* ---- One step ---- */

/* RESULT and RESIDUALS may come from different steps, so either counts without the other. */
static ql_status take_lines(ql_runner *runner, ql_evaluation *evaluation) {
    ql_output *output = &runner->output;
    if (output->answer_count > 0)
        return ql_lines_take_answer(runner, evaluation);
    if (output->residuals_count + output->result_count == 0)
        return QL_OK;
    if (output->too_long)
        return ql_fail(QL_FAILED, "%s printed an answer that passes the limit of 1 MiB",
                       runner->invocation->subject);
    ql_results results = ql_lines_results(runner, evaluation);
    ql_status status =
        output->residuals_count > 0
            ? ql_results_take_residuals(&results, (char *)output->residuals.data, &runner->residuals)
            : ql_results_take_line(&results, (char *)output->answer.data);
    if (results.declined)
        runner->failure_kind = QL_TRACE_DECLINED;
    return status;
}

static ql_status enter_folder(ql_runner *runner) {
    char heading[80];
    ql_runner_tell(runner, QL_HEARD_SETTING, heading,
                   (size_t)snprintf(heading, sizeof heading, "%s\n", runner->invocation->subject));
    QL_TRY(ql_path_join(runner->work, runner->trial.top, "work"));
    return ql_path_join(runner->scratch, runner->trial.top, "scratch");
}

static ql_status run_step(ql_runner *runner, ql_try *try, ql_writer *log) {
    ql_evaluation *evaluation = try->evaluation;
    QL_TRY(enter_folder(runner));
    ql_runner_plan(runner, try);
    ql_put_raw(&runner->remarks, log->data, log->size);
    if (runner->invocation == runner->program->steps) {
        QL_TRY(ql_runner_write_models(runner, try));
        QL_TRY(ql_runner_write_decks(runner, try, runner->work));
    }
    QL_TRY(ql_lines_run_to_end(runner));
    bool gave_up = ql_lines_gave_up(runner);
    ql_status status = take_lines(runner, evaluation);
    /* As for a command, a simulator may print RESULT in its own sense. */
    if (status == QL_FAILED && !gave_up && !runner->failure_kind && ql_matches_suffice(runner->program))
        status = restore_results(runner, evaluation, log);
    QL_TRY(status);
    return ql_matches_take_output(runner, evaluation);
}

static ql_status leave_for_next_step(ql_runner *runner, const ql_evaluation *evaluation, ql_writer *log) {
    put_end_of(runner, runner->output.out, "stdout", log);
    put_end_of(runner, runner->output.errors, "stderr", log);
    QL_TRY(save_results(runner, evaluation, log));
    ql_status status = ql_listing_take(&runner->trial.after, runner->trial.top);
    return status == QL_INVALID ? ql_fail(QL_FAILED, "%s left files that cannot be passed on: %s",
                                          runner->invocation->subject, ql_error_text())
                                : status;
}

static ql_status finish(ql_runner *runner, ql_evaluation *evaluation) {
    const ql_problem *problem = &runner->program->problem;
    const ql_output *output = &runner->output;
    QL_TRY(ql_matches_take_files(runner, evaluation, runner->work));
    bool lacks_answer = problem->residuals ? runner->residuals.count == 0
                                           : isnan(*evaluation->values) && output->answer_count == 0 &&
                                                 runner->program->readings.count == 0;
    if (lacks_answer && output->doubt)
        return ql_lines_take_answer(runner, evaluation);
    if (lacks_answer)
        return ql_fail_by_ending(runner, problem->residuals
                                             ? ", but no step printed a line such as RESIDUALS 0.1 -0.2"
                                             : ", but no step printed the objective, as in RESULT 1.5");
    QL_TRY(ql_matches_require(runner, evaluation));
    return ql_lines_finish(runner, evaluation);
}

/* ---- Several ---- */

static ql_status run_steps(ql_runner *runner, ql_try *try, ql_writer *log) {
    const ql_program *program = runner->program;
    ql_evaluation *evaluation = try->evaluation;
    size_t count = program->problem.step_count, end = evaluation->end_step ? evaluation->end_step : count;
    if (evaluation->first_step == 0) {
        ql_results results = ql_lines_results(runner, evaluation);
        ql_results_begin(&results);
        runner->residuals.count = 0;
        QL_TRY(save_results(runner, evaluation, log));
    }
    for (size_t step = evaluation->first_step; step < end; step++) {
        QL_TRY(restore_results(runner, evaluation, log));
        if (step > evaluation->first_step)
            QL_TRY(ql_trial_folder_move(&runner->trial, runner->warden.home, evaluation->id));
        runner->invocation = &program->steps[step];
        QL_TRY(run_step(runner, try, log));
        QL_TRY(step + 1 < count ? leave_for_next_step(runner, evaluation, log) : finish(runner, evaluation));
    }
    if ((evaluation->unfinished = end < count)) {
        memset(evaluation->values, 0, program->problem.value_count * sizeof(double));
        if (evaluation->improved)
            memmove(evaluation->improved, evaluation->genome, program->problem.genome_size);
    }
    return QL_OK;
}

ql_status ql_steps_ask(ql_runner *runner, ql_try *try) {
    const ql_evaluation *evaluation = try->evaluation;
    QL_TRY(ql_runner_prepare(runner, evaluation->id));
    if (evaluation->has_folder && runner->trial_fault.text)
        return ql_fail(QL_SYSTEM, "%s", runner->trial_fault.text);
    if (!evaluation->has_folder)
        QL_TRY(ql_trial_folder_begin(&runner->trial, runner->warden.home, evaluation->id,
                                     &runner->program->bundle, runner->stamp));
    ql_writer log = {0};
    ql_status status = run_steps(runner, try, &log);
    ql_writer_free(&log);
    runner->output.progress.earlier = (ql_reader){0};
    return status;
}
