#include "program/lines.h"

#include "files/kept.h"
#include "program/matches.h"
#include "program/reply.h"
#include "program/turn.h"
#include "program/verdict.h"

#include <quadlink/internal/trace.h>
#include <quadlink/runtime.h>

static void put_request(const ql_runner *runner, uint64_t seed, const ql_evaluation *candidate,
                        ql_writer *out) {
    ql_put_chars(out, "{\"id\": ");
    ql_put_decimal(out, candidate->id);
    ql_put_chars(out, ", \"seed\": ");
    ql_put_decimal(out, ql_evaluation_seed(candidate, seed));
    ql_put_chars(out, ", \"parents\": [");
    for (uint32_t i = 0; i < candidate->parent_count; i++) {
        ql_put_chars(out, i ? ", " : "");
        ql_put_decimal(out, candidate->parents[i]);
    }
    ql_put_chars(out, "], \"params\": ");
    ql_space_put_json(runner->program->problem.space, candidate->genome, out);
    ql_put_raw(out, "}\n", 2);
}

static ql_status write_request(ql_runner *runner, uint64_t seed, const ql_evaluation *candidate) {
    runner->request.size = 0;
    put_request(runner, seed, candidate, &runner->request);
    runner->request_sent = runner->request.size; /* nothing goes out until ql_lines_send */
    return ql_writer_status(&runner->request);
}

void ql_lines_send(ql_runner *runner) {
    ql_output_reset(&runner->output);
    ql_matches_listen(runner);
    ql_runner_tell(runner, QL_HEARD_INPUT, runner->request.data, runner->request.size);
    ql_runner_send(runner);
}

int64_t ql_lines_deadline(const ql_runner *runner, int64_t begun_ns, int timeouts) {
    int64_t timeout_ns = runner->invocation->timeout_ns;
    return timeout_ns ? begun_ns + timeouts * timeout_ns : QL_FOREVER;
}

bool ql_lines_gave_up(const ql_runner *runner) {
    const ql_output *output = &runner->output;
    return output->answer_count > 0 && output->answer.size > 0 && output->answer.data[0] == 'F';
}

ql_status ql_lines_run_to_end(ql_runner *runner) {
    QL_TRY(ql_runner_start(runner));
    ql_lines_send(runner);
    ql_status status =
        ql_runner_converse(runner, false, ql_lines_deadline(runner, ql_stopwatch_read(&runner->watch), 1));
    if (status == QL_TIMEOUT)
        return ql_fail_by_timeout(runner, "");
    QL_TRY(status);
    return runner->ending.wait_status != 0 && !ql_lines_gave_up(runner) ? ql_fail_by_ending(runner, "")
                                                                        : QL_OK;
}

ql_results ql_lines_results(ql_runner *runner, ql_evaluation *evaluation) {
    return (ql_results){
        .problem = &runner->program->problem, .evaluation = evaluation, .notes = &runner->notes};
}

ql_status ql_lines_take_answer(ql_runner *runner, ql_evaluation *evaluation) {
    const ql_writer *answer = &runner->output.answer;
    QL_TRY(ql_output_status(&runner->output));
    const ql_output *output = &runner->output;
    if (output->answer_count == 0 && output->residuals_count + output->result_count > 0)
        return ql_fail(
            QL_FAILED,
            output->residuals_count
                ? "RESIDUALS needs a RESULT line beside it, with the results that the constraints name"
                : "RESULT has no line such as RESIDUALS 0.1 -0.2 beside it, which fitness.residuals asks "
                  "for");
    if (output->answer_count == 0 && strcmp(ql_writer_text(&output->doubtful), QL_RESIDUALS_WORD) == 0)
        return ql_fail(
            QL_FAILED,
            "the program printed RESIDUALS and no RESULT; to fit those, set fitness.residuals: true");
    if (runner->output.answer_count == 0 ||
        (runner->output.doubt == QL_POSSIBLE_ANSWER && runner->program->style->one_request))
        return ql_fail(QL_FAILED,
                       "it is unclear whether \"%s\" is the answer; print that on a line of its own, as in "
                       "RESULT 1.5, and reword other lines that look like it",
                       ql_writer_text(&runner->output.doubtful));
    bool fits = output->wants_residuals && answer->data[0] == 'R';
    if (output->too_long && fits)
        return ql_fail(
            QL_FAILED,
            "the answer has a line that passes the limit of 1 MiB; print fewer residuals, or fewer digits");
    if (output->too_long && answer->data[0] == 'R')
        return ql_fail(QL_FAILED, "the RESULT line passes the limit of 1 MiB; write large results to a file, "
                                  "and name it in fitness.keep");
    ql_results results = ql_lines_results(runner, evaluation);
    ql_status status =
        fits ? ql_results_take_residuals(&results, (char *)output->residuals.data, &runner->residuals)
             : QL_OK;
    if (status == QL_OK)
        status = ql_results_take_line(&results, (char *)answer->data);
    if (results.declined)
        runner->failure_kind = QL_TRACE_DECLINED;
    return status;
}

ql_status ql_lines_finish(ql_runner *runner, ql_evaluation *evaluation) {
    ql_results results = ql_lines_results(runner, evaluation);
    ql_status status = ql_results_finish(&results);
    if (results.declined)
        runner->failure_kind = QL_TRACE_DECLINED;
    return status;
}

ql_status ql_lines_read_answer(ql_runner *runner, ql_evaluation *evaluation) {
    ql_results results = ql_lines_results(runner, evaluation);
    ql_results_begin(&results);
    QL_TRY(ql_lines_take_answer(runner, evaluation));
    return ql_lines_finish(runner, evaluation);
}

/* A file that the program made unreadable is only noted. Any other fault is the machine's. */
static ql_status take_kept_files(ql_runner *runner, ql_evaluation *evaluation) {
    const ql_program *program = runner->program;
    const char *folders[] = {runner->scratch, runner->work};
    ql_writer_free(&runner->kept);
    if (program->folder.detached || !runner->warden.home[0] ||
        ql_path_join(runner->aside, runner->warden.home, "kept") != QL_OK)
        return QL_OK;
    ql_status fault = QL_OK;
    ql_error_slot cause = {0};
    ql_tree_remove(runner->aside);
    for (size_t i = 0; i < 2; i++) {
        ql_yaml *keep = program->keys.keep;
        ql_mirror *mirror = i > 0 ? runner->folder.mirror : NULL;
        ql_status status =
            folders[i][0] ? ql_kept_take(keep, folders[i], &program->bundle, runner->aside, &runner->kept)
            : mirror      ? ql_kept_take_written(keep, mirror, runner->aside, &runner->kept)
                          : QL_OK;
        if (status != QL_OK && status != QL_INVALID && fault == QL_OK) {
            fault = status;
            cause = ql_error_take();
        } else if (status == QL_INVALID) {
            runner->notes.failed |= ql_error_text_status() != QL_OK;
            ql_put_text(&runner->notes, "not_kept");
            ql_put_text(&runner->notes, ql_error_text());
        }
    }
    if (evaluation->is_control || fault != QL_OK) {
        /* These files were taken only so that a worker's next candidate is not credited with them. */
        ql_writer_free(&runner->kept);
        ql_tree_remove(runner->aside);
    }
    evaluation->kept_folder = runner->kept.size > 0 ? runner->aside : NULL;
    if (fault != QL_OK)
        ql_error_restore(&cause);
    return fault;
}

static void forget_outcome(ql_runner *runner) {
    runner->timed_out = false;
    runner->failure_kind = NULL;
    runner->notes.size = 0;
}

static ql_status ask_once(ql_runner *runner, ql_try *try) {
    const ql_evaluation *evaluation = try->evaluation;
    forget_outcome(runner);
    /* An answer that was not trusted may have left a note in the genome. */
    if (evaluation->improved)
        memmove(evaluation->improved, evaluation->genome, runner->program->problem.genome_size);
    try->begun_ns = ql_stopwatch_read(&runner->watch);
    runner->output.progress.bars = evaluation->bars;
    ql_status status = ql_heed_progress(runner, runner->program->style->ask(runner, try));
    int64_t lasted_ns = ql_stopwatch_read(&runner->watch) - try->begun_ns;
    runner->spent_ns += lasted_ns;
    return ql_await_verdict(runner, status, lasted_ns);
}

static ql_status try_once(ql_runner *runner, ql_try *try) {
    const ql_program *program = runner->program;
    ql_status status = QL_OK;
    for (bool again = true; again;)
        status = ql_runner_settle(runner, ask_once(runner, try),
                                  try->evaluation->is_control ? try->evaluation->id : 0, &again);
    if (!program->keys.keep || (status == QL_OK ? try->evaluation->unfinished : status != QL_FAILED))
        return status;
    ql_error_slot cause = ql_error_take();
    ql_status taken = take_kept_files(runner, try->evaluation);
    if (taken == QL_OK)
        ql_error_restore(&cause);
    ql_error_slot_clear(&cause);
    return taken == QL_OK ? status : taken;
}

/* ---- Several at once ---- */

/* Nothing may have to be done between two candidates, such as to take files or to change GPUs. */
static bool can_go_ahead(const ql_runner *runner) {
    const ql_program *program = runner->program;
    return runner->ahead.file >= 0 && ql_runner_is_running(runner) && !program->problem.prunes &&
           !program->keys.keep && !runner->folder.mirror && !runner->gpus && !runner->listener.hear;
}

static ql_status offer_ahead(ql_runner *runner, uint64_t seed, const ql_evaluation *list, size_t count) {
    ql_writer *text = &runner->ahead.text;
    size_t fitting = 0;
    for (text->size = 0; fitting < count && fitting < runner->ahead.room && !list[fitting].gpus; fitting++) {
        size_t size = text->size;
        ql_put_u8(text, fitting ? ',' : '[');
        put_request(runner, seed, &list[fitting], text);
        if (text->size >= QL_AHEAD_TEXT_BYTES) {
            text->size = size;
            break;
        }
    }
    ql_put_u8(text, ']');
    return fitting ? ql_ahead_offer(&runner->ahead, fitting, runner->program->problem.type->batching_ns)
                   : QL_OK;
}

/* The log of a failure shows its request, which is not the one on stdin if it went ahead. */
static ql_status record(ql_runner *runner, ql_status status, uint64_t seed, ql_evaluation *evaluation) {
    QL_TRY(status == QL_FAILED ? write_request(runner, seed, evaluation) : status);
    return ql_record_verdict(runner, status, evaluation);
}

static ql_status record_held(ql_runner *runner, uint64_t seed, ql_evaluation *list, size_t count) {
    const ql_ahead *ahead = &runner->ahead;
    for (size_t i = 0; i < count; i++) {
        ql_reader answer = ql_ahead_answer(ahead, i);
        size_t size = ql_reader_left(&answer);
        forget_outcome(runner);
        ql_output_reset(&runner->output);
        ql_output_add(&runner->output, ql_get_raw(&answer, size), size);
        runner->spent_ns = ql_ahead_begun(ahead, i + 1) - ql_ahead_begun(ahead, i);
        QL_TRY(record(runner, ql_lines_read_answer(runner, &list[i]), seed, &list[i]));
    }
    return QL_OK;
}

ql_status ql_lines_evaluate_some(void *workspace, uint64_t seed, ql_evaluation *list, size_t count,
                                 size_t *done) {
    ql_runner *runner = workspace;
    ql_try try = {list, ql_evaluation_seed(list, seed), .retry = list->retry};
    *done = 1;
    QL_TRY(ql_runner_use_gpus(runner, list->gpus));
    QL_TRY(write_request(runner, seed, list));
    runner->spent_ns = 0;
    ql_turn turn;
    QL_TRY(ql_turn_take(&turn, runner->program->folder.contested));
    ql_status status = can_go_ahead(runner) ? offer_ahead(runner, seed, list + 1, count - 1) : QL_OK;
    if (status == QL_OK)
        status = try_once(runner, &try);
    else
        status = ql_await_verdict(runner, status, 0); /* which stops a worker that has half an offer */
    ql_turn_end(&turn);
    *done += try.held;
    /* The last comes first, while the runner still has its output. */
    status = record(runner, status, seed, try.evaluation);
    if (try.held == 0)
        return status;
    ql_error_slot cause = ql_error_take();
    ql_status recorded = record_held(runner, seed, list, try.held);
    if (recorded == QL_OK)
        ql_error_restore(&cause);
    ql_error_slot_clear(&cause);
    return recorded == QL_OK ? status : recorded;
}

ql_status ql_lines_evaluate(const ql_problem *problem, void *runner, uint64_t seed, ql_evaluation *list,
                            size_t count) {
    (void)problem;
    for (size_t i = 0, done; i < count; i += done)
        QL_TRY(ql_lines_evaluate_some(runner, seed, &list[i], 1, &done));
    return QL_OK;
}
