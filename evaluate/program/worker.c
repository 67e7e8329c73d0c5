/* A shell command that is started once on each node, and answers one candidate after another. */
#include "process/reading.h"
#include "program/environment.h"
#include "program/lines.h"
#include "program/program.h"
#include "program/sources.h"
#include "program/verdict.h"

#include <quadlink/internal/pace.h>

#define SILENCE_WORTH_A_REMARK_NS (5 * QL_SECOND)

static bool has_spoken(const ql_runner *runner) {
    return !ql_runner_is_running(runner) || runner->output.answer_count > 0;
}

/* The time that a new worker takes to start does not count towards its first evaluation. */
static ql_status await_first_read(ql_runner *runner, int64_t *begun) {
    int64_t started = *begun, deadline = ql_lines_deadline(runner, started, QL_TIMEOUTS_TO_START);
    while (!has_spoken(runner) && ql_runner_unread(runner) == runner->request.size) {
        *begun = ql_stopwatch_read(&runner->watch);
        if (*begun >= deadline)
            return ql_fail_by_timeout(runner, " ten times over without reading stdin");
        int64_t step = QL_MILLISECOND + (*begun - started) / 1000 * ql_program_crowding(runner->program);
        ql_status status = ql_runner_converse(runner, true, *begun + step);
        QL_TRY(status == QL_TIMEOUT ? QL_OK : status);
    }
    return QL_OK;
}

/* A worker that waits for its next candidate has said all that it will, so a last line needs no line end.
 * Output that ends at a whole block may have been cut there by a buffer that was not flushed. */
static bool has_finished_speaking(ql_runner *runner) {
    enum { SMALLEST_BUFFER = 1024 };
    ql_output *output = &runner->output;
    if (ql_runner_unread(runner) > 1 || !ql_output_may_have_answered(output) ||
        !ql_waits_to_read(runner->warden.program, runner->input_far_end))
        return false;
    ql_runner_drain(runner);
    if (output->printed % SMALLEST_BUFFER == 0)
        return output->answer_count > 0;
    if (output->answer_count == 0)
        ql_output_finish(output);
    return output->answer_count > 0 || output->doubt != QL_NO_ANSWER;
}

static ql_status await_answer(ql_runner *runner, int64_t begun) {
    static const char remark[] = "no answer yet; a worker must flush stdout after each RESULT line\n";
    int64_t deadline = ql_lines_deadline(runner, begun, 1), now = ql_stopwatch_read(&runner->watch);
    /* A timer that is due soon costs the kernel more to set, so only a worker that may need it gets one. */
    int64_t first_look =
        runner->served == 0 || runner->omits_line_end ? 5 * QL_MILLISECOND : QL_STOPWATCH_STEP;
    bool remarked = false;
    ql_status status;
    do {
        int64_t look = now + first_look + (now - begun) / 16;
        status = ql_runner_converse(runner, true, look < deadline ? look : deadline);
        if (status == QL_TIMEOUT && has_finished_speaking(runner)) {
            runner->omits_line_end = true;
            return QL_OK;
        }
        now = ql_stopwatch_read(&runner->watch);
        if (status == QL_TIMEOUT && !remarked && (remarked = now - begun > SILENCE_WORTH_A_REMARK_NS))
            ql_runner_tell(runner, QL_HEARD_REMARK, remark, strlen(remark));
    } while (status == QL_TIMEOUT && now < deadline);
    if (status != QL_TIMEOUT)
        return status;
    return ql_fail_by_timeout(runner,
                              runner->served ? "" : " before its first answer (does it flush stdout?)");
}

/* The try passes to the candidate after those held, which may have begun at the very end of the offer. */
static ql_status await_answer_ahead(ql_runner *runner, ql_try *try) {
    ql_ahead *ahead = &runner->ahead;
    ql_status status = await_answer(runner, try->begun_ns + runner->program->problem.type->batching_ns);
    QL_TRY(ql_ahead_collect(ahead, &try->held));
    try->evaluation += try->held;
    try->begun_ns += ql_ahead_begun(ahead, try->held) - ql_ahead_begun(ahead, 0);
    return status;
}

static ql_status exchange(ql_runner *runner, ql_try *try) {
    if (!ql_runner_is_running(runner)) {
        QL_TRY(ql_runner_prepare(runner, try->evaluation->id));
        ql_runner_plan(runner, NULL);
        QL_TRY(ql_runner_start(runner));
        try->begun_ns = ql_stopwatch_read(&runner->watch);
    }
    ql_lines_send(runner);
    if (runner->served == 0)
        QL_TRY(await_first_read(runner, &try->begun_ns));
    return runner->ahead.offered ? await_answer_ahead(runner, try) : await_answer(runner, try->begun_ns);
}

static ql_status ask(ql_runner *runner, ql_try *try) {
    QL_TRY(exchange(runner, try));
    const ql_output *output = &runner->output;
    /* A worker that ended after its last answer never read this candidate, so it is started again. */
    if (output->answer_count == 0 && !ql_runner_is_running(runner) && runner->served > 0 &&
        ql_runner_unread(runner) == runner->request.size) {
        QL_TRY(ql_await_verdict(runner, QL_OK, 0));
        QL_TRY(exchange(runner, try));
    }
    if (output->answer_count == 0 && !ql_runner_is_running(runner))
        return ql_fail_by_ending(runner, " before it answered");

    /* An extra answer would give each later candidate the fitness of the one before it. A JSON parser may
     * leave the line's end unread. */
    if (output->answer_count > 1 || ql_runner_unread(runner) > 1) {
        ql_runner_stop(runner);
        runner->ending = (ql_warden_news){0};
        return ql_fail(QL_FAILED, "the worker answered out of turn; it must read a line from stdin, and then "
                                  "print exactly one RESULT or FAIL line");
    }
    if (runner->served++ == 0)
        ql_ahead_open(&runner->ahead, runner->scratch);
    ql_status status = ql_lines_read_answer(runner, try->evaluation);
    if (status == QL_FAILED || runner->listener.hear)
        ql_runner_drain(runner);
    return status;
}

static ql_status read_worker(ql_problem *problem, const ql_yaml *fitness) {
    static const ql_program_style style = {&ql_worker_fitness, ql_put_shell_arguments, .ask = ask};
    return ql_program_read(problem, fitness, &style);
}

static const ql_setting settings[] = {
    QL_SHELL_SETTINGS("worker", "a shell command, started once on each node"), {0}};

const ql_fitness_kind ql_worker_fitness = {
    QL_PROGRAM_KIND,
    .type.evaluate = ql_lines_evaluate,
    .type.evaluate_some = ql_lines_evaluate_some,
    .type.batching_ns = 2 * QL_MILLISECOND,
    .keys = settings,
    .always_expensive = true,
    .read = read_worker,
    .gather = ql_program_gather,
    .describe = ql_program_describe,
    .visit_sources = ql_visit_files_and_scripts,
};
