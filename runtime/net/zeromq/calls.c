#include "net/zeromq/address.h"
#include "net/zeromq/hub.h"

#include <quadlink/internal/stopwatch.h>
#include <quadlink/internal/threads.h>

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <unistd.h>

/* How long the other addresses get after one has refused us: it may have led to some other cluster. */
#define SECOND_OPINION (3 * QL_SECOND)

/* Three for each line that we dial. */
enum { MOST_SOCKETS = 1 << 14 };

/* A look-up of names, for ql_blocking. */
typedef struct {
    const char *addresses;
    ql_writer *result;
    int descriptor;
    ql_status status;
} inquiry;

/* ---- Listening ---- */

static void bind_address(void *arg) {
    inquiry *task = arg;
    task->status = ql_address_listen(task->addresses, &task->descriptor, task->result);
}

static ql_status hand_over_listener(ql_hub *hub, const char *address, int descriptor) {
    ql_net_lock();
    hub->new_listener = descriptor;
    ql_hub_wake(hub);
    while (hub->new_listener >= 0)
        ql_condition_wait_uncancellable(&hub->progress, "waits to listen on exchange");
    int failure = hub->listen_failure;
    ql_net_unlock();
    if (!failure)
        return QL_OK;
    close(descriptor);
    return ql_fail(QL_SYSTEM, "cannot listen on %s: %s", address, zmq_strerror(failure));
}

static ql_status listen_hub(ql_exchange *exchange, const char *address, char **addresses) {
    QL_TRY(ql_check_may_wait());
    ql_writer reachable_at = {0};
    inquiry task = {.addresses = address, .result = &reachable_at};
    QL_TRY(ql_blocking(bind_address, &task));
    ql_status status =
        task.status == QL_OK ? hand_over_listener((ql_hub *)exchange, address, task.descriptor) : task.status;
    *addresses = NULL;
    if (status == QL_OK)
        return ql_writer_take_text(&reachable_at, addresses);
    ql_writer_free(&reachable_at);
    return status;
}

/* ---- Dialling ---- */

static void resolve(void *arg) {
    inquiry *task = arg;
    task->status = ql_addresses_resolve(task->addresses, task->result);
}

/* The caller holds the mutex. */
static ql_status await_answer(ql_dial *dial, const char *addresses, ql_time limit) {
    ql_status status = QL_OK;
    ql_stopwatch watch = ql_stopwatch_start();
    while (status == QL_OK && dial->attempts && !dial->connection) {
        if (dial->failure == QL_INVALID)
            limit = ql_earlier_of(limit, ql_stopwatch_read(&watch) + SECOND_OPINION);
        status = ql_condition_wait(&dial->changed, "dials a host with", ql_stopwatch_next(&watch, limit));
        if (ql_stopwatch_read(&watch) < limit && status == QL_TIMEOUT)
            status = QL_OK;
    }
    if (dial->connection)
        return QL_OK;
    if (status != QL_OK && status != QL_TIMEOUT)
        return status;
    if (dial->failure != QL_OK && (dial->failure != QL_TIMEOUT || !dial->attempts))
        return ql_fail(dial->failure, "%s", dial->text);
    return ql_fail(
        QL_TIMEOUT,
        "%s is unreachable: nothing answered; check the address, and that no firewall blocks the port",
        addresses);
}

static ql_status dial_hub(ql_exchange *exchange, const char *addresses, uint64_t expected, ql_time deadline,
                          ql_connection **connection) {
    ql_hub *hub = (ql_hub *)exchange;
    ql_time limit = deadline == QL_FOREVER ? deadline : ql_later_of(deadline - ql_now(), 0);
    ql_dial *dial = malloc(sizeof *dial);
    if (!dial)
        return ql_out_of_memory();
    *dial = (ql_dial){.expected = expected, .changed.foreign = true};
    inquiry task = {.addresses = addresses, .result = &dial->addresses};
    ql_status status = ql_blocking(resolve, &task);
    status = status == QL_OK ? task.status : status;
    ql_net_lock();
    if (status == QL_OK) {
        dial->attempts = 1;
        dial->next = hub->new_dials;
        hub->new_dials = dial;
        ql_hub_wake(hub);
        status = await_answer(dial, addresses, limit);
    }
    *connection = dial->connection;
    dial->abandoned = true;
    if (dial->attempts)
        ql_hub_wake(hub);
    else
        ql_dial_free(dial);
    ql_net_unlock();
    return status;
}

/* ---- Lifetime ---- */

static void notice_change(ql_exchange *exchange) {
    ql_hub_wake((ql_hub *)exchange);
}

static void destroy(ql_hub *hub) {
    if (hub->alarm >= 0)
        close(hub->alarm);
    if (hub->arrivals >= 0)
        close(hub->arrivals);
    pthread_mutex_destroy(&hub->turn);
    explicit_bzero(&hub->key, sizeof hub->key);
    free(hub->exchange.addresses);
    free(hub);
}

/* A process parks meanwhile, since bridges may still have messages to send. */
static void close_hub(ql_exchange *exchange) {
    ql_hub *hub = (ql_hub *)exchange;
    ql_net_lock();
    ql_hub_wake(hub);
    while (!hub->ended && ql_this_process())
        ql_condition_wait_uncancellable(&hub->progress, "waits to close exchange");
    ql_net_unlock();
    pthread_join(hub->thread, NULL);
    destroy(hub);
}

static ql_status start(ql_hub *hub) {
    if ((hub->alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0 ||
        (hub->arrivals = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
        getentropy(&hub->exchange.id, sizeof hub->exchange.id) != 0 || !(hub->context = zmq_ctx_new()))
        return ql_fail(QL_SYSTEM, "cannot prepare for the network: %m");
    hub->exchange.id |= 1;
    zmq_ctx_set(hub->context, ZMQ_MAX_SOCKETS, MOST_SOCKETS);
    ql_status status = ql_start_thread_without_signals(&hub->thread, ql_hub_run, hub);
    if (status != QL_OK)
        zmq_ctx_term(hub->context);
    return status;
}

ql_status ql_exchange_open(const ql_key *key, ql_time timeout, ql_exchange **exchange) {
    static const ql_exchange_kind kind = {listen_hub, dial_hub, notice_change, close_hub};
    *exchange = NULL;
    if (ql_clock_is_virtual())
        return ql_fail(QL_MISUSE, "a real network cannot follow the virtual clock; use a modelled one");
    ql_hub *hub = calloc(1, sizeof *hub);
    if (!hub)
        return ql_out_of_memory();
    hub->exchange =
        (ql_exchange){.kind = &kind, .version = QL_WIRE_VERSION, .timeout = timeout, .changed.foreign = true};
    hub->key = *key;
    hub->new_listener = hub->arrivals = -1;
    hub->send_directly = ql_line_send_directly;
    pthread_mutex_init(&hub->turn, NULL);
    hub->progress.foreign = true;
    ql_status status = start(hub);
    if (status == QL_OK)
        *exchange = &hub->exchange;
    else
        destroy(hub);
    return status;
}
