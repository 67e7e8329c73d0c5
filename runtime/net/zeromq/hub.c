/* Each turn takes the processes' requests, empties the sockets, services the lines that have news, and
 * sleeps. Credits are given only while a line is serviced, so emptying a socket always comes to an end. A few
 * times in each timeout a turn is a sweep, which services every line, for its ping or its verdict. */
#include "net/zeromq/hub.h"

#include <errno.h>
#include <poll.h>
#include <quadlink/internal/list.h>
#include <search.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIRST_PROBE_GAP (250 * QL_MICROSECOND)

/* ---- Requests ---- */

static void take_listener(ql_hub *hub, int descriptor) {
    bool listens = (hub->gate.handle || ql_gate_open(&hub->gate, hub->context)) &&
                   ql_monitored_socket_listen(&hub->router, hub->context, &hub->key, descriptor);
    int failure = listens ? 0 : errno;
    ql_net_lock();
    hub->listen_failure = failure;
    hub->new_listener = -1;
    ql_condition_broadcast(&hub->progress);
    ql_net_unlock();
}

/* Time for which this host was stopped or starved of a core must not count as its peers' silence. A turn that
 * begins late cannot tell when that time began, so it counts none since the turn before. */
static void read_clock(ql_hub *hub) {
    ql_time before = hub->now;
    hub->now = ql_real_now();
    ql_time excused = hub->now - hub->wakes_at > hub->timeout / 8 ? hub->now - before : 0;
    for (ql_line *line = LIST_FIRST(&hub->lines); line && excused; line = LIST_NEXT(line, among_all))
        line->heard_at = ql_earlier_of(line->heard_at + excused, hub->now);
    if (hub->closing_since)
        hub->closing_since += excused;
    hub->wakes_at = QL_FOREVER;
}

static void take_requests(ql_hub *hub) {
    ql_net_lock();
    hub->woken = hub->asleep = false;
    hub->greeting = (ql_wire_greeting){hub->exchange.version, hub->exchange.id};
    ql_time timeout = ql_later_of(hub->exchange.timeout, 1);
    bool begins_closing = hub->exchange.closing && !hub->closing_since;
    int listener = hub->new_listener;
    ql_dial *dials = hub->new_dials;
    hub->new_dials = NULL;
    ql_hub_take_alerts(hub);
    ql_net_unlock();

    /* Peers hear of a new timeout at once, and are judged by it only from now on. */
    bool is_new = timeout != hub->timeout;
    for (ql_line *line = LIST_FIRST(&hub->lines); line && is_new; line = LIST_NEXT(line, among_all)) {
        line->heard_at = hub->now;
        line->spoke_at = 0;
    }
    hub->timeout = timeout;
    if (is_new || begins_closing)
        hub->sweeps_at = 0;
    if (listener >= 0)
        take_listener(hub, listener);
    for (ql_dial *next; dials; dials = next) {
        next = dials->next;
        ql_dial_begin(hub, dials);
    }
    if (begins_closing)
        hub->closing_since = hub->now;
}

/* ---- The ROUTER ---- */

/* An event names only a descriptor, which may be a stranger's or in use again, so it is grounds for a probe
 * and no more. */
static void serve_router(ql_hub *hub) {
    for (int event, descriptor; ql_monitored_socket_next_event(&hub->router, &event, &descriptor);) {
        hub->router.data.stirred = true;
        ql_hub_empty_router(hub);
        ql_line *line;
        LIST_FOREACH(line, &hub->by_descriptor[(unsigned)descriptor % QL_DESCRIPTOR_BUCKETS], in_bucket) {
            if (line->descriptor == descriptor) {
                line->probe_at = hub->now;
                line->probe_gap = FIRST_PROBE_GAP;
                ql_line_activate(line);
            }
        }
    }
    ql_hub_empty_router(hub);
}

/* ---- The lines ---- */

static void free_line(ql_hub *hub, ql_line *line) {
    LIST_REMOVE(line, among_all);
    if (line->route) {
        LIST_REMOVE(line, in_bucket);
        tdelete(line, &hub->routes, ql_compare_keys);
    }
    ql_hub_unshare(hub, &line->port.data);
    ql_monitored_socket_close(&line->port);
    free(line);
}

static void service_lines(ql_hub *hub) {
    ql_line *line;
    if (hub->now >= hub->sweeps_at) {
        hub->sweeps_at = QL_FOREVER;
        LIST_FOREACH(line, &hub->lines, among_all)
        ql_line_activate(line);
    }
    for (ql_line **place = &hub->active; (line = *place);) {
        if (line->state != QL_LINE_GONE)
            ql_line_service(line);
        line->active = line->state != QL_LINE_GONE && (!line->route || line->severed || line->probe_gap);
        if (line->active)
            place = &line->next_active;
        else
            *place = line->next_active;
        if (line->state == QL_LINE_GONE)
            free_line(hub, line);
    }
    hub->wakes_at = ql_earlier_of(hub->wakes_at, hub->sweeps_at);
}

/* ---- Sleeping ---- */

/* What the thread polls, kept from turn to turn for its memory. */
typedef struct {
    QL_LIST(struct pollfd) descriptors;
    QL_LIST(ql_socket *) sockets; /* one for each descriptor */
    bool any_stirred;
} watch_list;

static void watch(watch_list *list, ql_socket *socket) {
    if (!socket->handle)
        return;
    /* A socket that there is no memory to list is read on every turn instead, and the thread stays awake. */
    if (ql_list_reserve(&list->sockets, 1) == QL_OK &&
        ql_list_append(&list->descriptors, (struct pollfd){socket->descriptor, POLLIN, 0}) == QL_OK)
        list->sockets.items[list->sockets.count++] = socket;
    else
        socket->stirred = true;
    list->any_stirred |= socket->stirred;
}

static void watch_data(ql_hub *hub, watch_list *list, ql_socket *socket, bool is_open) {
    if (socket->shared || (socket->handle && is_open && ql_hub_share(hub, socket)))
        list->any_stirred |= socket->stirred;
    else
        watch(list, socket);
}

static void list_sockets(ql_hub *hub, watch_list *list, ql_socket *alarm, ql_socket *arrivals) {
    list->descriptors.count = list->sockets.count = 0;
    list->any_stirred = false;
    watch(list, alarm);
    watch(list, arrivals);
    watch(list, &hub->gate);
    watch_data(hub, list, &hub->router.data, true);
    watch(list, &hub->router.monitor);
    for (ql_line *line = hub->active; line; line = line->next_active) {
        watch_data(hub, list, &line->port.data, line->state == QL_LINE_OPEN);
        watch(list, &line->port.monitor);
    }
}

static void take_turn(ql_hub *hub) {
    hub->thread_wants_turn = true;
    pthread_mutex_lock(&hub->turn);
    hub->thread_wants_turn = false;
}

static void await_news(ql_hub *hub, watch_list *list) {
    ql_socket alarm = {.handle = hub, .descriptor = hub->alarm};
    ql_socket arrivals = {.handle = hub, .descriptor = hub->arrivals};
    list_sockets(hub, list, &alarm, &arrivals);
    ql_hub_plan_nap(hub);
    ql_net_lock();
    bool sleeps = hub->asleep = !hub->woken && !list->any_stirred;
    ql_net_unlock();
    hub->wakes_at = sleeps ? ql_later_of(hub->wakes_at, hub->now) : hub->now;

    struct pollfd *descriptors = list->descriptors.items;
    size_t count = list->descriptors.count;
    ql_time nap = hub->wakes_at - hub->now;
    struct timespec limit = {nap / QL_SECOND, nap % QL_SECOND};
    bool has_limit = hub->wakes_at != QL_FOREVER;
    pthread_mutex_unlock(&hub->turn);
    bool has_news = ppoll(descriptors, count, has_limit ? &limit : NULL, NULL) > 0;
    take_turn(hub);
    for (size_t i = 0; has_news && i < count; i++)
        list->sockets.items[i]->stirred |= descriptors[i].revents != 0;
    ql_hub_stir_shared(hub, arrivals.stirred);
    if (alarm.stirred)
        eventfd_read(hub->alarm, &(eventfd_t){0});
}

/* From Linux 6.12 a thread that asks for short turns gets a core as soon as it wakes, where it would
 * otherwise wait a millisecond or more behind one that computes. It gains no greater share. libzmq's threads
 * inherit this. */
static void ask_for_short_turns(void) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } attributes = {0}; /* the kernel's sched_attr, whose header clashes with glibc's */
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime_ns = 100 * QL_MICROSECOND;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void *ql_hub_run(void *arg) {
    ql_hub *hub = arg;
    ask_for_short_turns();
    hub->whereabouts = ql_own_whereabouts();
    watch_list list = {0};
    ql_hub_admit_workers(hub);
    take_turn(hub);
    for (;;) {
        read_clock(hub);
        take_requests(hub);
        ql_gate_serve(&hub->gate, &hub->key);
        serve_router(hub);
        service_lines(hub);
        if (hub->closing_since && LIST_EMPTY(&hub->lines))
            break;
        await_news(hub, &list);
    }
    pthread_mutex_unlock(&hub->turn);
    ql_hub_exclude_workers(hub);
    ql_list_free(&list.descriptors);
    ql_list_free(&list.sockets);
    ql_monitored_socket_close(&hub->router);
    ql_socket_close(&hub->gate);
    while (zmq_ctx_term(hub->context) != 0 && errno == EINTR)
        continue;
    ql_net_lock();
    hub->ended = true;
    ql_condition_broadcast(&hub->progress);
    ql_net_unlock();
    return NULL;
}
