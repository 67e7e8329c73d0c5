#include "program/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { READ_END, WRITE_END };

ql_runner *ql_runner_new(const ql_program *program, int node) {
    enum { CLEARLY_PAST_S = 60, YEAR_2000 = 946684800 };
    ql_runner *runner = calloc(1, sizeof *runner);
    if (!runner || !(runner->scans = calloc(program->readings.count + 1, sizeof *runner->scans))) {
        free(runner);
        return NULL;
    }
    for (size_t i = 0; i < program->readings.count; i++)
        runner->scans[i].pattern =
            program->readings.items[i].file ? NULL : program->readings.items[i].pattern;
    runner->program = program;
    runner->invocation = &program->whole;
    runner->node = node;
    runner->output.wants_residuals = program->problem.residuals && program->style->ask;
    runner->output.wants_results = ql_reported_count(&program->problem) > 1 && program->readings.count == 0;
    runner->output.progress.problem = program->style->ask ? &program->problem : NULL;
    runner->output.ends_at_answer = !program->style->one_request;
    /* On any host and after any resume, what a step has made must be newer than the job's files. */
    runner->stamp = program->steps ? YEAR_2000 : time(NULL) - CLEARLY_PAST_S;
    runner->input = runner->input_far_end = runner->out = runner->errors = runner->batch_descriptor = -1;
    runner->ahead.file = -1;
    return runner;
}

static void close_pipes(ql_runner *runner) {
    ql_close_descriptor(&runner->input);
    ql_close_descriptor(&runner->input_far_end);
    ql_close_descriptor(&runner->out);
    ql_close_descriptor(&runner->errors);
    ql_close_descriptor(&runner->ahead.file);
}

void ql_runner_dismiss(ql_runner *runner) {
    ql_close_descriptor(&runner->input);
    ql_warden_dismiss(&runner->warden);
}

void ql_runner_free(ql_runner *runner) {
    if (!runner)
        return;
    ql_runner_dismiss(runner);
    /* A worker may write its files as it leaves. */
    if (runner->folder.mirror && ql_runner_is_running(runner))
        ql_warden_await_end(&runner->warden);
    ql_mirror_free(runner->folder.mirror);
    ql_warden_close(&runner->warden);
    close_pipes(runner);
    if (runner->batch)
        munmap(runner->batch, runner->batch_bytes);
    ql_close_descriptor(&runner->batch_descriptor);
    ql_output_clear(&runner->output);
    for (size_t i = 0; i < runner->program->readings.count; i++)
        ql_scan_clear(&runner->scans[i]);
    free(runner->scans);
    free(runner->gpus);
    ql_trial_folder_clear(&runner->trial);
    ql_error_slot_clear(&runner->trial_fault);
    ql_writer_free(&runner->request);
    ql_writer_free(&runner->ahead.text);
    ql_writer_free(&runner->plan);
    ql_writer_free(&runner->notes);
    ql_list_free(&runner->residuals);
    ql_writer_free(&runner->kept);
    ql_writer_free(&runner->remarks);
    free(runner);
}

void ql_runner_tell(const ql_runner *runner, ql_heard kind, const void *text, size_t size) {
    if (runner->listener.hear)
        runner->listener.hear(kind, text, size, runner->listener.context);
}

/* ---- Starting ---- */

/* The previous folder is cleaned and renamed, which is cheaper than making another. If that fails, as when a
 * container has left another user's files in it, a new one is made. */
static ql_status renew_folder(const ql_runner *runner, const char *kind, uint64_t id,
                              const ql_bundle *content, char folder[PATH_MAX]) {
    char name[48], path[PATH_MAX];
    snprintf(name, sizeof name, "%s-%" PRIu64, kind, id);
    QL_TRY(ql_path_join(path, runner->warden.home, name));
    bool reused =
        folder[0] && ql_bundle_lay_out(content, folder, runner->stamp) == QL_OK && rename(folder, path) == 0;
    if (!reused) {
        mkdir(runner->warden.home, 0700); /* whatever tidies /tmp may have taken it */
        snprintf(name, sizeof name, "%s-%" PRIu64 "-XXXXXX", kind, id);
        if (access(path, F_OK) == 0 &&
            (ql_path_join(path, runner->warden.home, name) != QL_OK || !mkdtemp(path)))
            return ql_fail(QL_SYSTEM, "cannot make a private folder in %s: %m", runner->warden.home);
        QL_TRY(ql_bundle_lay_out(content, path, runner->stamp));
    }
    memcpy(folder, path, strlen(path) + 1);
    return QL_OK;
}

ql_status ql_runner_open_warden(ql_runner *runner) {
    /* Between programs a warden has nothing to say, so a readable socket means that it was killed. */
    if (runner->warden.pid && poll(&(struct pollfd){runner->warden.socket, POLLIN, 0}, 1, 0) > 0)
        ql_warden_close(&runner->warden);
    return runner->warden.pid ? QL_OK : ql_warden_open(&runner->warden);
}

ql_status ql_runner_prepare(ql_runner *runner, uint64_t id) {
    ql_output_reset(&runner->output);
    QL_TRY(ql_runner_open_warden(runner));
    if (runner->program->folder.mirrored && !runner->folder.mirror &&
        access(runner->program->keys.folder, X_OK) != 0)
        return ql_fail(
            QL_SYSTEM,
            "cannot start the fitness in %s: %m; a host that lacks the job's folder needs fitness.files",
            runner->program->keys.folder);
    QL_TRY(ql_node_folder_begin(&runner->folder, &runner->program->folder, runner->warden.home));
    if (runner->program->steps)
        return QL_OK;
    if (runner->program->keys.files)
        QL_TRY(renew_folder(runner, "work", id, &runner->program->bundle, runner->work));
    return renew_folder(runner, "scratch", id, &(ql_bundle){0}, runner->scratch);
}

const char *ql_runner_folder(const ql_runner *runner) {
    if (runner->folder.mirror)
        return ql_mirror_folder(runner->folder.mirror);
    return runner->work[0] ? runner->work : runner->program->keys.folder;
}

static bool open_pipe(int *ours, int *theirs, int our_end) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *ours = ends[our_end];
    *theirs = ends[!our_end];
    return fcntl(*ours, F_SETFL, O_NONBLOCK) == 0;
}

ql_status ql_runner_start(ql_runner *runner) {
    close_pipes(runner);
    runner->served = runner->output.printed = runner->output.line.size = 0;
    int out = -1, errors = -1;
    ql_status status =
        open_pipe(&runner->input, &runner->input_far_end, WRITE_END) &&
                open_pipe(&runner->out, &out, READ_END) && open_pipe(&runner->errors, &errors, READ_END)
            ? ql_warden_start(&runner->warden, &runner->plan,
                              (int[]){runner->input_far_end, out, errors, runner->batch_descriptor})
            : ql_fail(QL_SYSTEM, "cannot make a pipe to the fitness: %m");
    ql_close_descriptor(&out);
    ql_close_descriptor(&errors);
    if (status == QL_SYSTEM && !runner->work[0] && access(runner->program->keys.folder, X_OK) != 0)
        ql_error_format("%s; a host that lacks the job's folder needs fitness.files", ql_error_text());
    return status;
}

/* ---- Talking ---- */

static void send_more(ql_runner *runner) {
    const ql_writer *request = &runner->request;
    ssize_t sent =
        write(runner->input, request->data + runner->request_sent, request->size - runner->request_sent);
    runner->request_sent += sent > 0 ? (size_t)sent : 0;
    if (runner->request_sent == request->size && runner->program->style->one_request) {
        ql_close_descriptor(&runner->input);
        ql_close_descriptor(&runner->input_far_end);
    }
}

void ql_runner_send(ql_runner *runner) {
    runner->request_sent = 0;
    send_more(runner);
}

size_t ql_runner_unread(const ql_runner *runner) {
    int waiting = 0;
    ioctl(runner->input_far_end, FIONREAD, &waiting);
    return runner->request.size - runner->request_sent + (size_t)waiting;
}

/* Whether there was anything. */
static bool receive(ql_runner *runner, int *stream) {
    char chunk[1 << 13]; /* each page of a frame is touched on entry, which a quick worker would feel */
    bool is_out = stream == &runner->out;
    if (!is_out)
        ql_ahead_halt(&runner->ahead);
    ssize_t got = *stream < 0 ? -1 : TEMP_FAILURE_RETRY(read(*stream, chunk, sizeof chunk));
    if (got == 0)
        ql_close_descriptor(stream);
    if (got <= 0)
        return false;
    (is_out ? ql_output_add : ql_output_add_errors)(&runner->output, chunk, (size_t)got);
    for (size_t i = 0; is_out && i < runner->program->readings.count; i++)
        if (runner->scans[i].pattern)
            ql_scan_add(&runner->scans[i], chunk, (size_t)got);
    if (!is_out || runner->program->style->ask)
        ql_runner_tell(runner, is_out ? QL_HEARD_OUTPUT : QL_HEARD_ERRORS, chunk, (size_t)got);
    return true;
}

void ql_runner_drain(ql_runner *runner) {
    /* Enough to empty the largest pipe. The limit ends the loop if a program never stops printing. */
    enum { MOST_CHUNKS = 256 };
    for (int i = 0; i < MOST_CHUNKS && receive(runner, &runner->out);)
        i++;
    for (int i = 0; i < MOST_CHUNKS && receive(runner, &runner->errors);)
        i++;
}

/* The chores are to tend the mirror, and to answer a worker whose pipe was full. */
static ql_time time_without_chores(const ql_runner *runner) {
    if (!runner->program->style->one_request && runner->output.progress.questions > 0)
        return QL_STOPWATCH_STEP;
    ql_time until_tending =
        runner->folder.mirror ? runner->folder.tend_ns - runner->watch.read_at : QL_FOREVER;
    return until_tending > QL_STOPWATCH_STEP ? until_tending : QL_STOPWATCH_STEP;
}

static ql_status pass_once(ql_runner *runner, int cancellation, int64_t deadline) {
    enum { OUT, ERRORS, WARDEN, CANCELLATION, INPUT, COUNT };
    struct pollfd watched[COUNT] = {
        [OUT] = {runner->out, POLLIN, 0},
        [ERRORS] = {runner->errors, POLLIN, 0},
        [WARDEN] = {runner->warden.socket, POLLIN, 0},
        [CANCELLATION] = {cancellation, POLLIN, 0},
        [INPUT] = {runner->request_sent < runner->request.size ? runner->input : -1, POLLOUT, 0}};
    int64_t left = deadline - ql_stopwatch_read(&runner->watch);
    ql_time quiet = time_without_chores(runner);
    if (ql_timekeeper_poll(runner->program->timekeeper, &runner->watch, watched, COUNT,
                           left < quiet ? left : quiet) < 0 &&
        errno != EINTR)
        return ql_fail(QL_SYSTEM, "cannot wait for the fitness: %m");
    if (watched[CANCELLATION].revents)
        return ql_fail(QL_CANCELLED, "the evaluation was cancelled");
    if (watched[INPUT].revents)
        send_more(runner);
    if (watched[OUT].revents)
        receive(runner, &runner->out);
    if (watched[ERRORS].revents)
        receive(runner, &runner->errors);
    if (watched[WARDEN].revents) {
        runner->ending = ql_warden_await_end(&runner->warden);
        ql_runner_drain(runner);
        ql_output_finish(&runner->output);
    }
    return left > 0 ? QL_OK : QL_TIMEOUT;
}

/* A worker that asks whether to go on is told, and any other program is stopped once it is pruned. */
static void act_on_progress(ql_runner *runner) {
    ql_progress *progress = &runner->output.progress;
    const char *word = progress->pruned ? "STOP\n" : "GO\n";
    bool is_worker = !runner->program->style->one_request;
    for (; is_worker && progress->questions > 0 && write(runner->input, word, strlen(word)) > 0;
         progress->questions--)
        ql_runner_tell(runner, QL_HEARD_INPUT, word, strlen(word));
    if (progress->pruned && !(is_worker && (progress->stops_itself || runner->output.answer_count > 0)))
        ql_runner_stop(runner);
}

ql_status ql_runner_converse(ql_runner *runner, bool until_answer, int64_t deadline) {
    int cancellation = ql_cancel_descriptor();
    ql_status status = QL_OK;
    /* An answer that has already arrived when the deadline passes still counts. */
    while (ql_runner_is_running(runner) && !(until_answer && runner->output.answer_count > 0)) {
        QL_TRY(status);
        ql_node_folder_tend(&runner->folder, ql_program_crowding(runner->program));
        status = pass_once(runner, cancellation, deadline);
        QL_TRY(ql_output_status(&runner->output));
        if (status != QL_CANCELLED)
            act_on_progress(runner);
    }
    return QL_OK;
}

void ql_runner_stop(ql_runner *runner) {
    if (!ql_runner_is_running(runner))
        return;
    ql_warden_stop(&runner->warden);
    /* Reading goes on, so that its last output reaches the log and it does not block on a full pipe. */
    while (ql_runner_is_running(runner))
        if (pass_once(runner, -1, QL_FOREVER) != QL_OK)
            runner->ending = ql_warden_await_end(&runner->warden);
}

ql_status ql_runner_use_gpus(ql_runner *runner, const char *gpus) {
    if (gpus && runner->gpus ? strcmp(gpus, runner->gpus) == 0 : !gpus && !runner->gpus)
        return QL_OK;
    ql_runner_stop(runner);
    runner->ending = (ql_warden_news){0};
    free(runner->gpus);
    runner->gpus = gpus ? strdup(gpus) : NULL;
    return runner->gpus || !gpus ? QL_OK : ql_out_of_memory();
}

void ql_runner_give_up_space(ql_runner *runner) {
    ql_runner_stop(runner);
    ql_mirror_free(runner->folder.mirror);
    runner->folder.mirror = NULL;
    (void)ql_bundle_lay_out(&(ql_bundle){0}, runner->warden.home, runner->stamp);
}

ql_status ql_runner_settle(ql_runner *runner, ql_status status, uint64_t control, bool *again) {
    static const char complaint[] = "No such file";
    *again = false;
    if (status != QL_OK && status != QL_FAILED)
        return status;
    const ql_writer *errors = &runner->output.errors.bytes;
    ql_mirror_outcome outcome = {
        .running = ql_runner_is_running(runner),
        .succeeded = status == QL_OK,
        .failed = status == QL_FAILED,
        .control = control,
        .out = &runner->output.out.bytes,
        .errors = errors,
        .missed = (status == QL_FAILED && !runner->timed_out && !runner->output.progress.pruned) ||
                  (errors->size > 0 && memmem(errors->data, errors->size, complaint, strlen(complaint)))};
    if (runner->program->keys.keep)
        runner->folder.settle_ns = 0; /* or its files could be credited to a later evaluation */
    ql_error_slot cause = ql_error_take();
    ql_status settled = ql_node_folder_settle(&runner->folder, &runner->program->folder, outcome, again);
    if (settled == QL_OK)
        ql_error_restore(&cause);
    ql_error_slot_clear(&cause);
    if (settled != QL_OK || *again) {
        ql_runner_stop(runner);
        runner->ending = (ql_warden_news){0};
    }
    *again &= settled == QL_OK;
    return settled == QL_OK ? status : settled;
}
