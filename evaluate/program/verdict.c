#include "program/verdict.h"

#include "program/last_words.h"
#include "program/reply.h"
#include "program/surroundings.h"

#include <quadlink/internal/exit_status.h>
#include <quadlink/internal/pace.h>
#include <quadlink/internal/trace.h>

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

/* The last line that a program printed usually says why it failed. */
static ql_status fail_with_last_line(const ql_runner *runner, const char *how, const char *besides) {
    enum { SHOWN = 200 };
    ql_last_words words = ql_last_words_of(&runner->output, runner->program->style->ask != NULL);
    const char *line = words.line, *earlier = words.before_traceback;
    size_t size = words.size, earlier_size = words.size_before_traceback;
    return ql_fail(QL_FAILED, "%s %s%s%s%.*s%s%.*s", runner->invocation->subject, how, besides,
                   size ? "; its last line was: " : "", size < SHOWN ? (int)size : SHOWN, line,
                   earlier_size ? " Before the traceback: " : "",
                   earlier_size < SHOWN ? (int)earlier_size : SHOWN, earlier);
}

/* A shell reports its child's death as an exit status. 0 if there was none. */
static int fatal_signal(int wait_status) {
    if (WIFSIGNALED(wait_status))
        return WTERMSIG(wait_status);
    return WEXITSTATUS(wait_status) > QL_EXIT_SIGNALLED ? WEXITSTATUS(wait_status) - QL_EXIT_SIGNALLED : 0;
}

/* What a shell, the dynamic loader or an interpreter says about a program that never got as far as its
 * candidate. A message that is missing here only makes a hopeless run last a little longer. */
static bool could_not_start(const ql_runner *runner) {
    enum { NOT_EXECUTABLE = 126, NOT_FOUND = 127 };
    static const char *const signs[] = {"ModuleNotFoundError", "ImportError",      "SyntaxError",
                                        "Syntax error",        "IndentationError", "can't open file"};
    int status = WIFEXITED(runner->ending.wait_status) ? WEXITSTATUS(runner->ending.wait_status) : 0;
    size_t size;
    const char *line = ql_tail_last_line(&runner->output.errors, &size);
    for (size_t i = 0; size > 0 && i < sizeof signs / sizeof *signs; i++)
        if (memmem(line, size, signs[i], strlen(signs[i])))
            return true;
    return status == NOT_EXECUTABLE || status == NOT_FOUND;
}

static const char *kind_of_ending(const ql_runner *runner) {
    int number = fatal_signal(runner->ending.wait_status);
    if (number == SIGKILL || ql_is_stop_signal(number))
        return QL_TRACE_KILLED;
    return could_not_start(runner) ? QL_TRACE_BROKEN : NULL;
}

ql_status ql_fail_by_ending(ql_runner *runner, const char *besides) {
    int wait_status = runner->ending.wait_status;
    runner->failure_kind = kind_of_ending(runner);
    char how[96];
    if (WIFSIGNALED(wait_status)) {
        snprintf(how, sizeof how, "was ended by signal %d (%s)", WTERMSIG(wait_status),
                 strsignal(WTERMSIG(wait_status)));
    } else {
        snprintf(how, sizeof how, "exited with status %d", WEXITSTATUS(wait_status));
    }
    ql_status status = fail_with_last_line(runner, how, besides);
    ql_explain_refusal_to_run(runner);
    return status;
}

ql_status ql_fail_by_timeout(ql_runner *runner, const char *besides) {
    ql_runner_stop(runner);
    runner->timed_out = true;
    char how[96];
    snprintf(how, sizeof how, "ran past its timeout of %.40s", runner->invocation->timeout);
    return fail_with_last_line(runner, how, besides);
}

ql_status ql_heed_progress(ql_runner *runner, ql_status status) {
    const ql_progress *progress = &runner->output.progress;
    if (runner->listener.hear && (status == QL_OK || progress->read + progress->unread > 0)) {
        ql_writer text = {0};
        ql_progress_describe(progress, &text);
        ql_runner_tell(runner, QL_HEARD_REMARK, text.data, text.size);
        ql_writer_free(&text);
    }
    if (!progress->pruned || (status != QL_OK && status != QL_FAILED))
        return status;
    runner->ending = (ql_warden_news){0};
    runner->timed_out = false;
    runner->failure_kind = QL_TRACE_PRUNED;
    runner->notes.size = 0;
    ql_progress_put_notes(progress, &runner->notes);
    return ql_fail(QL_FAILED, "it was pruned");
}

/* A batch system signals every process of a job, in no order, and a host takes about a tenth of a second to
 * cancel its nodes. A program may also catch the signal and fail in any way at all, so every failure waits a
 * little for a cancellation, in proportion to how long it ran. */
static int64_t time_to_await_cancellation(const ql_runner *runner, ql_status status, int64_t lasted_ns) {
    const int64_t when_asked = QL_SECOND, otherwise = 250 * QL_MILLISECOND;
    int number = runner->timed_out ? 0 : fatal_signal(runner->ending.wait_status);
    if (runner->ending.signalled || ql_is_stop_signal(number))
        return when_asked;
    if (status == QL_OK || runner->timed_out || runner->output.progress.pruned)
        return 0;
    int64_t share = number == SIGKILL ? otherwise / 5 + lasted_ns / 4 : lasted_ns / 4;
    return share < otherwise ? share : otherwise;
}

ql_status ql_await_verdict(ql_runner *runner, ql_status status, int64_t lasted_ns) {
    /* A worker that answers within microseconds writes no files, and a look at the disk would slow it. */
    bool with_disk = status != QL_OK || lasted_ns == 0 || lasted_ns >= 200 * QL_MICROSECOND;
    /* A full disk may already have shown while the program's folders were made. */
    if ((status == QL_OK || status == QL_FAILED || (status == QL_SYSTEM && runner->warden.pid)) &&
        runner->program->problem.expensive && ql_check_surroundings(runner, lasted_ns, with_disk) != QL_OK)
        status = QL_SYSTEM;
    if (status != QL_OK && status != QL_FAILED) {
        ql_runner_stop(runner);
        runner->ending = (ql_warden_news){0};
        return status;
    }
    int64_t wait_ns = time_to_await_cancellation(runner, status, lasted_ns);
    runner->ending = (ql_warden_news){0};
    if (wait_ns < QL_MILLISECOND)
        return status;
    struct pollfd cancellation = {ql_cancel_descriptor(), POLLIN, 0};
    for (int64_t deadline = ql_real_now() + wait_ns; wait_ns > 0; wait_ns = deadline - ql_real_now())
        if (poll(&cancellation, 1, (int)(wait_ns / QL_MILLISECOND) + 1) > 0)
            return ql_fail(QL_CANCELLED, "the evaluation was cancelled");
    return status;
}

static void put_log(const ql_runner *runner, ql_writer *log) {
    enum { SHOWN = 32 << 10 };
    const ql_writer *request = &runner->request;
    ql_put_raw(log, runner->remarks.data, runner->remarks.size);
    if (!runner->program->style->ask) {
        ql_tail_put_log(&runner->output.errors, "stderr", log);
        return;
    }
    if (request->size <= SHOWN)
        ql_put_format(log, "\nstdin:\n%.*s", (int)request->size, ql_writer_text(request));
    ql_output_put_log(&runner->output, log);
}

ql_status ql_record_verdict(ql_runner *runner, ql_status status, ql_evaluation *evaluation) {
    const ql_problem *problem = &runner->program->problem;
    ql_writer cause = {0}, log = {0};
    evaluation->failed = status != QL_OK;
    if (evaluation->failed) {
        QL_TRY(ql_error_text_status());
        QL_TRY(ql_output_status(&runner->output));
        ql_put_format(&cause, "%s", ql_error_text());
        if (!cause.failed)
            ql_make_presentable((char *)cause.data);
        if (!runner->output.progress.pruned)
            put_log(runner, &log);
        memset(evaluation->values, 0, problem->value_count * sizeof(double));
        if (evaluation->improved)
            memmove(evaluation->improved, evaluation->genome, problem->genome_size);
    }
    ql_trace trace = {.status = !evaluation->failed    ? "ok"
                                : runner->timed_out    ? QL_TRACE_TIMEOUT
                                : runner->failure_kind ? runner->failure_kind
                                                       : "failed",
                      .cause = cause.size ? ql_writer_text(&cause) : "",
                      .seconds = (double)runner->spent_ns / QL_SECOND,
                      .notes = ql_reader_of(runner->notes.data, runner->notes.size),
                      .log = ql_reader_of(log.data, log.size),
                      .files = ql_reader_of(runner->kept.data, runner->kept.size),
                      .reports = ql_progress_reports(&runner->output.progress)};
    if (!evaluation->failed)
        trace.residuals = ql_reader_of(runner->residuals.items, runner->residuals.count * sizeof(double));
    runner->failure_kind = NULL;
    bool whole = !cause.failed && !log.failed && !runner->notes.failed && !runner->kept.failed;
    evaluation->trace = whole ? ql_trace_blob(&trace) : NULL;
    ql_writer_free(&cause);
    ql_writer_free(&log);
    ql_writer_free(&runner->kept);
    return evaluation->trace ? QL_OK : ql_out_of_memory();
}
