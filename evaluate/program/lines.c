/* Commands and workers: a line of JSON goes in, and a RESULT or FAIL line comes out. */
#include "files/kept.h"
#include "program/reply.h"
#include "program/runner.h"

#include <quadlink/runtime.h>

#include <inttypes.h>

/* Once a list has taken this long, what it has finished goes to the journal before any more is begun. */
#define UNREPORTED_NS (2 * QL_MILLISECOND)
#define SILENCE_WORTH_A_REMARK_NS (5 * QL_SECOND)

static ql_status write_request(ql_runner *runner, const ql_try *try) {
    const ql_evaluation *candidate = try->evaluation;
    ql_writer *out = &runner->request;
    out->size = 0;
    ql_put_format(out, "{\"id\": %" PRIu64 ", \"seed\": %" PRIu32 ", \"parents\": [", candidate->id,
                  try->seed);
    for (uint32_t i = 0; i < candidate->parent_count; i++)
        ql_put_format(out, i ? ", %" PRIu64 : "%" PRIu64, candidate->parents[i]);
    static const char between[] = "], \"params\": ";
    ql_put_raw(out, between, strlen(between));
    ql_space_put_json(runner->program->problem.space, candidate->genome, out);
    ql_put_raw(out, "}\n", 2);
    return ql_writer_status(out);
}

static ql_status start(ql_runner *runner, const ql_try *try) {
    QL_TRY(ql_runner_prepare(runner, try->evaluation->id));
    ql_runner_plan(runner, runner->program->kind == QL_COMMAND ? try : NULL);
    return ql_runner_start(runner);
}

static void send_request(ql_runner *runner) {
    ql_output_reset(&runner->output);
    ql_runner_tell(runner, QL_HEARD_INPUT, runner->request.data, runner->request.size);
    ql_runner_send(runner);
}

static int64_t deadline_after(const ql_runner *runner, int64_t begun, int timeouts) {
    int64_t timeout_ns = runner->program->keys.timeout_ns;
    return timeout_ns ? begun + timeouts * timeout_ns : QL_FOREVER;
}

static ql_status read_answer(ql_runner *runner, ql_evaluation *evaluation) {
    const ql_writer *answer = &runner->output.answer;
    QL_TRY(ql_writer_status(answer));
    QL_TRY(ql_writer_status(&runner->output.line));
    if (answer->size > QL_LONGEST_ANSWER && answer->data[0] == 'R')
        return ql_fail(QL_FAILED, "the RESULT line passes the limit of 1 MiB; write large results to a file, "
                                  "and name it in fitness.keep");
    return ql_reply_read(&runner->program->problem, (char *)answer->data, evaluation, &runner->notes);
}

/* ---- A command ---- */

/* Its time counts from before the start: a quick command may have ended by when word of that comes back. */
static ql_status ask_command(ql_runner *runner, const ql_try *try, ql_evaluation *evaluation) {
    QL_TRY(start(runner, try));
    send_request(runner);
    ql_status status = ql_runner_converse(runner, false, deadline_after(runner, ql_real_now(), 1));
    if (status == QL_TIMEOUT)
        return ql_fail_by_timeout(runner, "");
    QL_TRY(status);
    const ql_output *output = &runner->output;
    bool gave_up = output->answer_count > 0 && output->answer.size > 0 && output->answer.data[0] == 'F';
    if (runner->ending.wait_status != 0 && !gave_up)
        return ql_fail_by_ending(runner, "");
    return output->answer_count ? read_answer(runner, evaluation)
                                : ql_fail_by_ending(runner, " but printed no line such as RESULT 1.5");
}

/* ---- A worker ---- */

static bool has_spoken(const ql_runner *runner) {
    return !ql_runner_is_running(runner) || runner->output.answer_count > 0;
}

/* The time that a new worker takes to come to its first read is no part of the evaluation's. */
static ql_status await_first_read(ql_runner *runner, int64_t *begun) {
    int64_t started = *begun, deadline = deadline_after(runner, started, QL_TIMEOUTS_TO_START);
    while (!has_spoken(runner) && ql_runner_unread(runner) == runner->request.size) {
        *begun = ql_real_now();
        if (*begun >= deadline)
            return ql_fail_by_timeout(runner, " ten times over without reading stdin");
        ql_status status =
            ql_runner_converse(runner, true, *begun + QL_MILLISECOND + (*begun - started) / 1000);
        QL_TRY(status == QL_TIMEOUT ? QL_OK : status);
    }
    return QL_OK;
}

static ql_status await_answer(ql_runner *runner, int64_t begun) {
    static const char remark[] = "no answer yet; a worker must flush stdout after each RESULT line\n";
    int64_t deadline = deadline_after(runner, begun, 1);
    if (runner->listener.hear && begun + SILENCE_WORTH_A_REMARK_NS < deadline &&
        ql_runner_converse(runner, true, begun + SILENCE_WORTH_A_REMARK_NS) == QL_TIMEOUT)
        ql_runner_tell(runner, QL_HEARD_REMARK, remark, strlen(remark));
    ql_status status = ql_runner_converse(runner, true, deadline);
    if (status != QL_TIMEOUT)
        return status;
    return ql_fail_by_timeout(runner,
                              runner->served ? "" : " before its first answer (does it flush stdout?)");
}

static ql_status exchange(ql_runner *runner, const ql_try *try, int64_t *begun) {
    if (!ql_runner_is_running(runner)) {
        QL_TRY(start(runner, try));
        *begun = ql_real_now();
    }
    send_request(runner);
    if (runner->served == 0)
        QL_TRY(await_first_read(runner, begun));
    return await_answer(runner, *begun);
}

static ql_status ask_worker(ql_runner *runner, const ql_try *try, ql_evaluation *evaluation, int64_t *begun) {
    QL_TRY(exchange(runner, try, begun));
    const ql_output *output = &runner->output;
    /* One that ended after its last answer has done nothing to this candidate. */
    if (output->answer_count == 0 && runner->served > 0 && ql_runner_unread(runner) == runner->request.size) {
        QL_TRY(ql_await_verdict(runner, QL_OK, 0));
        QL_TRY(exchange(runner, try, begun));
    }
    if (output->answer_count == 0)
        return ql_fail_by_ending(runner, " before it answered");

    /* An answer too many would give each later candidate the fitness of the one before it. A JSON parser may
     * leave the line's end unread. */
    if (output->answer_count > 1 || ql_runner_unread(runner) > 1) {
        ql_runner_stop(runner);
        runner->ending = (ql_warden_news){0};
        return ql_fail(QL_FAILED, "the worker answered out of turn; it must read a line from stdin, and then "
                                  "print exactly one RESULT or FAIL line");
    }
    runner->served++;
    ql_status status = read_answer(runner, evaluation);
    if (status == QL_FAILED || runner->listener.hear)
        ql_runner_drain(runner);
    return status;
}

/* ---- Either ---- */

static void take_kept_files(ql_runner *runner) {
    const ql_program *program = runner->program;
    const char *folders[] = {runner->scratch, runner->work};
    ql_writer_free(&runner->kept);
    for (size_t i = 0; i < 2 && folders[i][0]; i++) {
        if (ql_kept_take(program->keys.keep, folders[i], &program->bundle, &runner->kept) != QL_OK) {
            ql_put_text(&runner->notes, "not_kept");
            ql_put_text(&runner->notes, ql_error_text());
        }
    }
}

static ql_status try_once(ql_runner *runner, const ql_try *try, ql_evaluation *evaluation,
                          int64_t *spent_ns) {
    const ql_program *program = runner->program;
    runner->timed_out = false;
    runner->notes.size = 0;
    if (evaluation->improved)
        memmove(evaluation->improved, evaluation->genome, program->problem.genome_size);
    int64_t begun = ql_real_now();
    ql_status status = program->kind == QL_COMMAND ? ask_command(runner, try, evaluation)
                                                   : ask_worker(runner, try, evaluation, &begun);
    int64_t lasted_ns = ql_real_now() - begun;
    *spent_ns += lasted_ns;
    status = ql_await_verdict(runner, status, lasted_ns);
    if (!program->keys.keep || (status != QL_OK && status != QL_FAILED))
        return status;
    ql_error_slot cause = ql_error_take();
    take_kept_files(runner);
    ql_error_restore(&cause);
    return status;
}

static ql_status evaluate_one(ql_runner *runner, uint64_t seed, ql_evaluation *evaluation) {
    ql_try try = {evaluation, ql_candidate_seed(seed, evaluation->island, evaluation->id), 0};
    QL_TRY(write_request(runner, &try));
    int64_t spent_ns = 0;
    ql_status status;
    while ((status = try_once(runner, &try, evaluation, &spent_ns)) == QL_FAILED &&
           try.retry < runner->program->keys.retries)
        try.retry++;
    return status == QL_OK || status == QL_FAILED ? ql_record_verdict(runner, status, spent_ns, evaluation)
                                                  : status;
}

ql_status ql_lines_evaluate(ql_runner *runner, uint64_t seed, ql_evaluation *list, size_t count) {
    int64_t due = ql_real_now() + UNREPORTED_NS;
    bool late = false;
    for (size_t i = 0; i < count; i++) {
        if ((list[i].deferred = late))
            continue;
        QL_TRY(evaluate_one(runner, seed, &list[i]));
        late = runner->program->kind == QL_COMMAND || ql_real_now() >= due;
    }
    return QL_OK;
}
