/* One node's side of a user's program. Apart from making and dismissing one, a process makes these calls
 * inside ql_blocking. Any that waits may give QL_CANCELLED.
 *
 * QL_FAILED means that the candidate has failed, and the error's text is the cause. Any other error is the
 * host's own. */
#ifndef EVALUATE_PROGRAM_RUNNER_H
#define EVALUATE_PROGRAM_RUNNER_H

#include "process/loader.h"
#include "process/warden.h"
#include "program/output.h"
#include "program/program.h"

struct ql_runner {
    const ql_program *program;
    int node;
    ql_listener listener;
    ql_runner *next; /* among those that are leaving */

    ql_warden warden;
    ql_warden_news ending; /* of the last program that ended */
    char work[PATH_MAX];   /* the private folder with the job's files; "" without them */
    char scratch[PATH_MAX];
    time_t stamp; /* of the files in `work` */

    /* Each is -1 while it is closed. We keep the far end of stdin open too: then a program that does not read
     * cannot make us die of SIGPIPE, and we can see how much it has read. */
    int input, input_far_end, out, errors;
    ql_writer request;
    size_t request_sent;
    uint64_t served; /* candidates that the running program has answered */
    ql_output output;

    /* Of the evaluation in hand. */
    bool timed_out;
    ql_writer plan, notes, kept, remarks;

    ql_loader_batch *batch; /* a library's */
    size_t batch_bytes;
    int batch_descriptor;
};

/* ---- runner.c ---- */

/* NULL when out of memory. */
ql_runner *ql_runner_new(const ql_program *program, int node);
/* Ends the program's input, and does not wait. */
void ql_runner_dismiss(ql_runner *runner);
/* Waits until no process or folder is left. Accepts NULL. */
void ql_runner_free(ql_runner *runner);

static inline bool ql_runner_is_running(const ql_runner *runner) {
    return runner->warden.program != 0;
}

/* Makes fresh private folders, named after this id. */
ql_status ql_runner_prepare(ql_runner *runner, uint64_t id);
/* Starts what `plan` says. */
ql_status ql_runner_start(ql_runner *runner);
/* Sends the request from its start, as far as that can be done without waiting. */
void ql_runner_send(ql_runner *runner);
/* The bytes of the request that the program has not read. */
size_t ql_runner_unread(const ql_runner *runner);
/* Passes input and output until the program has ended, or with `until_answer` has answered. QL_TIMEOUT once
 * the deadline, by ql_real_now, has passed; the program then runs on. */
ql_status ql_runner_converse(ql_runner *runner, bool until_answer, int64_t deadline);
/* Takes in what the program has printed so far. */
void ql_runner_drain(ql_runner *runner);
/* Ends the program, if one is running, with all that it started. */
void ql_runner_stop(ql_runner *runner);
void ql_runner_tell(const ql_runner *runner, ql_heard kind, const void *text, size_t size);

/* ---- environment.c ---- */

/* Refuses parameters that would share a variable. */
ql_status ql_environment_check(const ql_program *program);
/* Notes those whose variable is spelt differently. */
void ql_environment_describe(const ql_program *program, ql_writer *out);

/* What a command learns from its environment. */
typedef struct {
    const ql_evaluation *evaluation;
    uint32_t seed;
    int64_t retry; /* 0 at first */
} ql_try;

/* Writes `plan`. Only a command has a `try`. */
void ql_runner_plan(ql_runner *runner, const ql_try *try);

/* ---- verdict.c ---- */

/* These give QL_FAILED. The first is for a program that has ended, and adds `besides` to how. */
ql_status ql_fail_by_ending(const ql_runner *runner, const char *besides);
/* Stops the program. */
ql_status ql_fail_by_timeout(ql_runner *runner, const char *besides);
/* Passes a try's status on, but first waits for the cancellation that is on its way if the program has been
 * signalled together with its host. */
ql_status ql_await_verdict(ql_runner *runner, ql_status status, int64_t lasted_ns);
/* Gives the evaluation its trace and `failed`. `status` is QL_OK or QL_FAILED. */
ql_status ql_record_verdict(ql_runner *runner, ql_status status, int64_t lasted_ns,
                            ql_evaluation *evaluation);

/* ---- lines.c and library.c ---- */

ql_status ql_lines_evaluate(ql_runner *runner, uint64_t seed, ql_evaluation *list, size_t count);
ql_status ql_library_evaluate(ql_runner *runner, uint64_t seed, ql_evaluation *list, size_t count);
/* QL_FAILED says why the library cannot be loaded. */
ql_status ql_library_load(ql_runner *runner);

/* A worker or a library may take this many timeouts to start. */
enum { QL_TIMEOUTS_TO_START = 10 };

#endif
