/* The other hosts' side: finding the root as a started host, as a task of a step, or as one that joins. */
#include "launch/callbacks.h"
#include "launch/children/records.h"
#include "launch/exit_watchdog.h"
#include "launch/seat_lock.h"
#include "launch/seat_table.h"
#include "launch/step_file.h"
#include "launch/threads.h"

#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/procfs.h>
#include <quadlink/internal/stopwatch.h>

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The root may have a large table to read before it listens. */
#define STEP_FILE_PATIENCE (600 * QL_SECOND)
#define SHORT_PATIENCE (2 * QL_SECOND)
#define JOIN_PATIENCE (8 * QL_SECOND)

typedef struct {
    const ql_serve_options *options;
    ql_orders orders;
    ql_step step;      /* a task's */
    bool started;      /* by a root, which reads our stderr */
    bool wait;         /* a joiner's */
    int nodes;         /* a joiner's */
    char *orders_path; /* of one that the root submitted */
    ql_writer gpus;
    int run_folder; /* a descriptor of it, for a started host on the root's own machine; otherwise -1 */
    atomic_bool admitted;
    uint64_t failed_in;        /* the exchange of the root in whose run this host has just failed, or 0 */
    ql_exit_watchdog watchdog; /* not for a joiner, which only its user may end */
} service;

/* The first line is that of its admission. */
static void on_line(const char *line, void *context) {
    service *host = context;
    host->admitted = true;
    if (host->started)
        ql_record_send(STDERR_FILENO, QL_RECORD_ADMITTED, "");
    else if (host->orders.seat < 0)
        ql_say(&host->options->callbacks, "%s", line);
}

static void expect_end(void *context, ql_time within) {
    ql_exit_watchdog_trip(&((service *)context)->watchdog, within);
}

static void on_linger(void *context, const char *folder, bool has_root) {
    service *host = context;
    if (!host->started) {
        ql_launch_tell_of_root(folder, has_root);
        return;
    }
    ql_orders_outlive_starter();
    if (host->run_folder < 0 && !host->orders.label[0])
        host->run_folder = open(folder, O_PATH | O_CLOEXEC);
}

/* A folder that was only moved can still be resumed. */
static bool is_run_deleted(void *context) {
    struct stat facts;
    return fstat(((service *)context)->run_folder, &facts) == 0 && facts.st_nlink == 0;
}

/* A task's status is 0 however the run ends, as in follow_first_task. */
static ql_status serve_with_watchdog(service *host, ql_exchange *exchange, ql_ticket *ticket) {
    QL_TRY(ql_exit_watchdog_arm(&host->watchdog, host->started ? EXIT_FAILURE : EXIT_SUCCESS));
    ticket->expect_end = expect_end;
    ql_status status = host->options->serve(exchange, ticket, host->options->arg);
    ql_exit_watchdog_disarm(&host->watchdog);
    return status;
}

static ql_status choose_gpus(service *host) {
    const ql_orders *orders = &host->orders;
    return ql_gpus_choose(host->options->gpus ? host->options->gpus : orders->placement.gpus,
                          host->started ? orders->place : host->step.place,
                          host->started ? orders->sharers : host->step.sharers, &host->gpus);
}

static ql_status serve_once(service *host, ql_time patience) {
    const ql_orders *orders = &host->orders;
    int cores = host->options->cores ? host->options->cores : orders->placement.cores;
    QL_TRY(choose_gpus(host));
    ql_ticket ticket = {.program = host->options->program,
                        .root = orders->root,
                        .listen = orders->listen,
                        .seat = orders->seat,
                        .slurm_job = host->orders_path ? (uint64_t)ql_environment_number("SLURM_JOB_ID") : 0,
                        .cores = cores ? cores : ql_thread_count(),
                        .gpus = ql_writer_text(&host->gpus),
                        .nodes = host->nodes,
                        .deadline = ql_after(patience),
                        .say = on_line,
                        .on_linger = on_linger,
                        .context = host,
                        .descriptors = ql_descriptors_count(),
                        .failed_in = &host->failed_in,
                        .is_futile = host->started ? is_run_deleted : NULL,
                        .label = orders->label,
                        .is_started = host->started};
    ql_exchange *exchange = NULL;
    host->admitted = false;
    host->failed_in = 0;
    QL_TRY(ql_descriptors_check(ticket.descriptors, 0, "this host", 1, "connection"));
    ql_descriptors_allow(0);
    QL_TRY(ql_exchange_open(&orders->key, orders->timeout, &exchange));
    ql_status status = orders->seat < 0 ? host->options->serve(exchange, &ticket, host->options->arg)
                                        : serve_with_watchdog(host, exchange, &ticket);
    if (status == QL_TIMEOUT && !host->admitted)
        ql_error_format(
            "cannot reach the root at %s; see that it listens there and that no firewall is in the way",
            orders->root);
    ql_exchange_close(exchange);
    return status;
}

static ql_status serve_as_started(void *argument) {
    service *host = argument;
    return serve_once(host, host->orders.patience);
}

static ql_status serve_as_task(void *argument) {
    service *host = argument;
    ql_orders *orders = &host->orders;
    ql_time limit = STEP_FILE_PATIENCE;
    for (ql_stopwatch watch = ql_stopwatch_start();;) {
        ql_orders before = *orders;
        ql_status status = ql_step_file_read(&host->step, orders);
        bool living = status == QL_OK && before.edition && orders->edition != before.edition &&
                      memcmp(&orders->key, &before.key, sizeof before.key) == 0;
        ql_orders_clear(&before);
        if (status == QL_OK) {
            QL_TRY(ql_step_file_object(&host->step, orders));
            orders->seat = host->step.rank;
            status = serve_once(host, living ? orders->patience : SHORT_PATIENCE);
            limit -= status == QL_TIMEOUT ? SHORT_PATIENCE : 0; /* so long a gap would pass for a stop */
        }
        if (status == QL_OK || host->admitted || living || ql_stopwatch_read(&watch) >= limit)
            return status;
        QL_TRY(ql_sleep(QL_POLL_INTERVAL));
    }
}

/* A host that has failed would most likely do so again, and each time the run would send it the job, and keep
 * a record of its nodes. */
static void sit_out_run(const service *host) {
    ql_exchange *exchange = NULL;
    ql_status status = ql_exchange_open(&host->orders.key, host->orders.timeout, &exchange);
    while (status == QL_OK) {
        ql_connection *root = NULL;
        status =
            ql_exchange_dial(exchange, host->orders.root, host->failed_in, ql_after(JOIN_PATIENCE), &root);
        ql_connection_free(root);
        if (status == QL_OK)
            status = ql_sleep(QL_SECOND);
    }
    ql_exchange_close(exchange);
}

static ql_status serve_as_joiner(void *argument) {
    service *host = argument;
    if (!host->wait)
        return serve_once(host, JOIN_PATIENCE);
    const ql_launch_callbacks *callbacks = &host->options->callbacks;
    for (bool news = true, hindered = false;; news = host->admitted) {
        if (news)
            ql_say(callbacks, "waiting for %s run at %s", host->failed_in ? "the next" : "a",
                   host->orders.root);
        if (host->failed_in)
            sit_out_run(host);
        ql_status status = serve_once(host, JOIN_PATIENCE);
        /* A run that is ending drops those that dial it, but a refusal would only be repeated. */
        if (ql_cancelled() || (!host->admitted && status == QL_INVALID))
            return status;
        if (host->admitted)
            ql_say(callbacks, "%s", status == QL_OK ? "the run has ended" : ql_error_text());
        else if (status == QL_SYSTEM && !hindered)
            ql_say(callbacks, "still waiting, but %s", ql_error_text());
        hindered = status == QL_SYSTEM;
        QL_TRY(ql_sleep((hindered ? 20 : 5) * QL_POLL_INTERVAL));
    }
}

static ql_status read_submitted_orders(service *host) {
    ql_orders_clear(&host->orders);
    ql_status status = ql_orders_read_file(host->orders_path, &host->orders);
    return status != QL_TIMEOUT
               ? status
               : ql_fail(QL_FAILED,
                         "cannot read %s; the run has ended, or this machine does not share its folder",
                         host->orders_path);
}

/* A resumed root may be at another address, so the orders are read again while no root answers. */
static ql_status serve_as_submitted(void *argument) {
    service *host = argument;
    for (ql_time began = ql_now();;) {
        ql_status status = serve_once(host, JOIN_PATIENCE);
        if (host->admitted || ql_cancelled() || ql_now() - began >= host->orders.patience)
            return status;
        QL_TRY(ql_sleep(5 * QL_POLL_INTERVAL));
        uint64_t edition = host->orders.edition;
        ql_error_slot cause = ql_error_take();
        ql_status reading = read_submitted_orders(host);
        if (reading == QL_OK && status == QL_INVALID && host->orders.edition == edition) {
            ql_error_restore(&cause); /* a refusal would only be repeated */
            return status;
        }
        ql_error_slot_clear(&cause);
        QL_TRY(reading);
    }
}

typedef struct {
    service *host;
    ql_status (*body)(void *);
} duty;

static ql_status do_duty(void *argument) {
    const duty *task = argument;
    return ql_run_interruptibly(task->body, task->host, &task->host->options->callbacks);
}

static ql_status run_service(service *host, ql_status (*body)(void *), int share_of_cores) {
    int given = host->options->threads ? host->options->threads : host->orders.placement.threads;
    ql_status status = ql_run_fallible(do_duty, &(duty){host, body},
                                       &(ql_settings){.threads = given ? given : share_of_cores});
    ql_writer_free(&host->gpus);
    return status;
}

bool ql_launch_is_started_host(void) {
    return getenv(QL_HOST_VARIABLE) || getenv(QL_SUBMITTED_VARIABLE);
}

static ql_status obey_root(service *host) {
    ql_status status = ql_orders_accept(QL_HOST_VARIABLE, &host->orders);
    int seat_lock = host->run_folder = -1;
    if (status == QL_OK && host->orders.run) {
        signal(SIGPIPE, SIG_IGN); /* its output goes to a root that it may outlive */
        if (!ql_seat_lock_take(&host->orders, &seat_lock)) {
            ql_record_send(STDERR_FILENO, QL_RECORD_SPARE, "");
            status = ql_fail(QL_FAILED, "an earlier host of this run is still there, and has not come back");
        }
    }
    if (status == QL_OK)
        status =
            run_service(host, serve_as_started, ql_share_of_cores(ql_usable_cores(), host->orders.sharers));
    ql_close_descriptor(&seat_lock);
    ql_close_descriptor(&host->run_folder);
    if (status != QL_OK)
        ql_record_send(STDERR_FILENO, QL_RECORD_FAILED, ql_error_text());
    ql_record_send(STDERR_FILENO, QL_RECORD_DONE, "");
    return status;
}

/* What it prints is the job's output, which the root shows if jobs keep failing. */
static ql_status obey_submitter(service *host, const char *orders_path) {
    host->orders_path = strdup(orders_path);
    unsetenv(QL_SUBMITTED_VARIABLE);
    ql_status status = host->orders_path ? read_submitted_orders(host) : ql_out_of_memory();
    if (status == QL_OK)
        status = run_service(host, serve_as_submitted, 0);
    if (status != QL_OK && status != QL_CANCELLED)
        fprintf(stderr, "quadlink: %s\n", ql_error_text());
    free(host->orders_path);
    return status;
}

static ql_status follow_first_task(service *host) {
    const ql_step *step = &host->step;
    if (!ql_step_find(&host->step) || step->rank == 0)
        return ql_fail(QL_MISUSE, "this program was not started as a host, so it needs an address to join");
    if (access(".", W_OK) != 0)
        return ql_fail(QL_SYSTEM, "task %d: the tasks of %s need a working folder that they may write",
                       step->rank, step->starter);
    ql_status status = run_service(host, serve_as_task, ql_share_of_cores(step->cores, step->sharers));
    if (status == QL_OK || status == QL_CANCELLED || (host->admitted && status == QL_FAILED))
        return QL_OK;
    if (!host->admitted)
        return ql_fail(status, "task %d: %s", step->rank, ql_error_text());
    ql_say(&host->options->callbacks, "task %d: %s", step->rank, ql_error_text());
    return QL_OK;
}

ql_status ql_launch_serve(const ql_serve_options *options) {
    service host = {.options = options, .started = getenv(QL_HOST_VARIABLE) != NULL};
    const char *submitted = getenv(QL_SUBMITTED_VARIABLE);
    ql_status status = host.started ? obey_root(&host)
                       : submitted  ? obey_submitter(&host, submitted)
                                    : follow_first_task(&host);
    ql_orders_clear(&host.orders);
    return status;
}

ql_status ql_launch_join(const ql_serve_options *options, const char *address, const char *key_file,
                         int nodes, bool wait) {
    service host = {.options = options, .wait = wait, .nodes = nodes};
    host.orders = (ql_orders){
        .seat = -1, .root = address, .listen = ql_listen_like(address), .timeout = 30 * QL_SECOND};
    QL_TRY(ql_key_read(key_file, &host.orders.key));
    return run_service(&host, serve_as_joiner, 0);
}
