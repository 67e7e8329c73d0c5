/* One node's side of a user's program. Call these inside ql_blocking, except ql_runner_new and
 * ql_runner_dismiss. Any that waits may give QL_CANCELLED.
 *
 * QL_FAILED means that the candidate has failed, and the error's text is the cause. Any other error is the
 * host's own. */
#ifndef EVALUATE_PROGRAM_RUNNER_H
#define EVALUATE_PROGRAM_RUNNER_H

#include "deck/decks.h"
#include "deck/readings.h"
#include "files/bundle.h"
#include "files/trial_folder.h"
#include "kind.h"
#include "process/protocol.h"
#include "process/timekeeper.h"
#include "process/warden.h"
#include "program/ahead.h"
#include "program/folder.h"
#include "program/output.h"
#include "program/reply.h"

#include <quadlink/internal/model_files.h>
#include <quadlink/internal/stopwatch.h>

#include <stdatomic.h>

typedef struct ql_runner ql_runner;

/* One try at an evaluation. */
typedef struct {
    ql_evaluation *evaluation;
    uint32_t seed;
    int64_t retry;    /* 0 at first */
    int64_t begun_ns; /* by the runner's watch; a kind advances it to leave out the start of its program */
    size_t held; /* evaluations before this one that a worker has answered in the same try; see ahead.h */
} ql_try;

/* How a kind of program is run. */
typedef struct {
    const ql_fitness_kind *kind;
    /* Appends the executable and then its arguments, with ql_put_word. `text` is the value of the kind's key.
     */
    void (*put_arguments)(const char *text, ql_writer *plan);
    /* Sends the request, which is a line of JSON, and reads the answer into the evaluation. NULL where stdin
     * and stdout carry only our own messages, which users are then not shown. */
    ql_status (*ask)(ql_runner *runner, ql_try *try);
    bool one_request; /* stdin is closed after the first */
} ql_program_style;

/* What is started: a whole program, or one of its steps. */
typedef struct {
    const char *text;
    char subject[64]; /* for messages, as in "the command" or "step solve" */
    int64_t cores, gpus, timeout_ns;
    const char *timeout; /* as the job has it */
} ql_invocation;

typedef struct {
    ql_yaml *steps;
    ql_yaml *shell;   /* the text for the shell as the job gives it; NULL for a library */
    const char *text; /* that text, or the library's path */
    const char *folder;
    ql_yaml *files, *keep;
    ql_yaml *templates, *read;
    int64_t cores, timeout_ns;
    bool in_place;
} ql_program_keys;

typedef struct {
    ql_problem problem;
    ql_goal_keys goals;
    ql_program_keys keys;
    const ql_program_style *style;
    const ql_yaml *map; /* `fitness` */
    ql_bundle bundle;
    ql_job_folder folder;
    ql_decks decks;
    ql_readings readings;
    ql_model_encoder *encode_model; /* NULL until the job has set it */
    ql_invocation whole;
    ql_invocation *steps; /* beside the problem's */
    ql_writer commands;   /* of all the steps, which are then its text */
    ql_parking parking;
    ql_timekeeper *timekeeper;
    _Atomic int threads; /* of this host, once a node has opened */
    /* The runners of nodes that have closed. A node may not wait, so their programs all leave at once, and
     * are awaited when the problem is freed. */
    ql_runner *_Atomic leaving;
    _Atomic int64_t full_ns; /* by ql_real_now, when a node of this host last found the scratch disk full */
} ql_program;

/* The key that names its kind, such as "command". */
static inline const char *ql_program_key(const ql_program *program) {
    return program->style->kind->keys->name;
}

/* This host's nodes for each of its threads, and at least 1. A node whose program sleeps, or waits for
 * another machine, may share a core with hundreds, and must then look at its program that much less often. */
static inline int64_t ql_program_crowding(const ql_program *program) {
    int64_t threads = program->threads, nodes = (int64_t)program->parking.nodes;
    return threads > 0 && nodes > threads ? nodes / threads : 1;
}

struct ql_runner {
    const ql_program *program;
    int node;
    ql_listener listener;
    ql_runner *next; /* among those that are leaving */

    ql_warden warden;
    ql_warden_news ending; /* of the last program that ended */
    char work[PATH_MAX];   /* the private folder with the job's files; "" without them */
    char scratch[PATH_MAX];
    char aside[PATH_MAX]; /* holds the kept files until they are sent */
    time_t stamp;         /* of the files in `work` */
    ql_node_folder folder;
    ql_trial_folder trial;     /* with steps, it holds `work` and `scratch` */
    ql_error_slot trial_fault; /* why it could not be brought */

    const ql_invocation *invocation;
    char *gpus; /* as in ql_evaluation, of the program that is running or about to */

    /* Each is -1 while it is closed. We keep the far end of stdin open too: then a program that does not read
     * cannot make us die of SIGPIPE, and we can see how much it has read. A command needs neither end once
     * its request is sent. */
    int input, input_far_end, out, errors;
    ql_writer request;
    size_t request_sent;
    uint64_t served;     /* candidates that the running program has answered */
    bool omits_line_end; /* a worker has answered without one */
    ql_ahead ahead;
    ql_output output;
    ql_scan *scans; /* of stdout, for each of the readings; that of a file has no pattern */

    ql_stopwatch watch; /* times the program, by the real clock */

    /* Of the current evaluation. */
    const char *failure_kind; /* a status of trace.h for the failure that is being recorded, or NULL */
    bool timed_out;
    int64_t spent_ns; /* on all its tries */
    ql_writer plan, notes, kept, remarks;
    ql_residual_list residuals;

    ql_loader_batch *batch; /* a library's */
    size_t batch_bytes;
    int batch_descriptor;
};

/* NULL when out of memory. */
ql_runner *ql_runner_new(const ql_program *program, int node);
/* Ends the program's input, and does not wait. */
void ql_runner_dismiss(ql_runner *runner);
/* Waits until no process or folder is left. Accepts NULL. */
void ql_runner_free(ql_runner *runner);

static inline bool ql_runner_is_running(const ql_runner *runner) {
    return runner->warden.program != 0;
}

/* Stops a program that was started with other GPUs. */
ql_status ql_runner_use_gpus(ql_runner *runner, const char *gpus);
/* Gives it a warden, and so a home for private folders. */
ql_status ql_runner_open_warden(ql_runner *runner);
/* Makes fresh private folders, named after this id. Those of steps are left to the caller. */
ql_status ql_runner_prepare(ql_runner *runner, uint64_t id);
/* Stops the program, publishes what it wrote in its mirror, and removes the private folders. */
void ql_runner_give_up_space(ql_runner *runner);
/* Where the program runs, once that is prepared. */
const char *ql_runner_folder(const ql_runner *runner);
/* Passes on the status of a try, once what the program did in the job's folder has been published and
 * checked. Sets `*again` if the try must be repeated; the program has then been stopped. */
ql_status ql_runner_settle(ql_runner *runner, ql_status status, uint64_t control, bool *again);
/* Starts what `plan` says. */
ql_status ql_runner_start(ql_runner *runner);
/* Sends the request from its start, as far as that can be done without waiting. */
void ql_runner_send(ql_runner *runner);
/* The bytes of the request that the program has not read. */
size_t ql_runner_unread(const ql_runner *runner);
/* Passes input and output until the program has ended, or with `until_answer` has answered. It stops one that
 * is pruned. QL_TIMEOUT once the deadline, by the runner's watch, has passed; the program then runs on. */
ql_status ql_runner_converse(ql_runner *runner, bool until_answer, int64_t deadline);
/* Reads what the program has printed so far. */
void ql_runner_drain(ql_runner *runner);
/* Ends the program, if one is running, with all that it started. */
void ql_runner_stop(ql_runner *runner);
void ql_runner_tell(const ql_runner *runner, ql_heard kind, const void *text, size_t size);

/* A worker or a library may take this many timeouts to start. */
enum { QL_TIMEOUTS_TO_START = 10 };

#endif
