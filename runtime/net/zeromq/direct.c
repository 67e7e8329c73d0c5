/* Waking the hub's thread costs about as much as the rest of a message's journey. So a process sends its own
 * message if the turn is free, and a worker that has nothing to run reads the sockets itself.
 *
 * - Workers only move frames. Dialling, pings, timeouts and the freeing of lines stay with the thread, which
 *   is woken whenever a worker leaves a line in any state but open.
 * - While a worker listens, the shared sockets are muted, so that they do not wake the thread as well. Each
 *   worker unmutes them before it runs a process or sleeps.
 * - A send or a receive may use up a socket's signal, so whoever leaves one stirred and unmuted looks into
 * it, and wakes the thread if it has input.
 * - A receipt that is sent alone delays the reply behind it. So where replies have long been prompt, it is
 * held back to share their frame, and the thread naps in case none comes.
 *
 * Locks are taken in this order: `hubs_lock`, a hub's turn, the mutex of condition.h. */
#include "net/zeromq/hub.h"
#include "scheduler/idle.h"

#include <sys/epoll.h>

#define PROMPT (50 * QL_MICROSECOND)
#define NAP (500 * QL_MICROSECOND)
enum {
    MOST_SHARED = 8,      /* each costs a listening worker some system calls */
    MOST_FRAMES = 8,      /* that a worker sends at once; the thread sends the rest */
    SEQUELS_TO_TRUST = 64 /* so that a nap is small beside what holding back has saved */
};

static pthread_mutex_t hubs_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, ql_hub) hubs;

/* ---- Shared sockets ---- */

static bool set_watch(ql_hub *hub, ql_socket *socket, int operation) {
    struct epoll_event event = {.events = hub->muted ? 0 : EPOLLIN, .data.ptr = socket};
    return epoll_ctl(hub->arrivals, operation, socket->descriptor, &event) == 0;
}

bool ql_hub_share(ql_hub *hub, ql_socket *socket) {
    socket->shared = hub->shared_count < MOST_SHARED && set_watch(hub, socket, EPOLL_CTL_ADD);
    hub->shared_count += socket->shared;
    return socket->shared;
}

void ql_hub_unshare(ql_hub *hub, ql_socket *socket) {
    if (socket->shared)
        set_watch(hub, socket, EPOLL_CTL_DEL);
    hub->shared_count -= socket->shared;
    socket->shared = false;
}

static void visit_shared(ql_hub *hub, void (*visit)(ql_hub *hub, ql_socket *socket)) {
    if (hub->router.data.shared)
        visit(hub, &hub->router.data);
    for (ql_line *line = hub->active; line; line = line->next_active)
        if (line->port.data.shared)
            visit(hub, &line->port.data);
}

static void stir(ql_hub *hub, ql_socket *socket) {
    (void)hub;
    socket->stirred = true;
}

/* The worker that has muted them may be kept from its core. */
void ql_hub_stir_shared(ql_hub *hub, bool any_is_readable) {
    struct epoll_event events[MOST_SHARED];
    if (hub->muted)
        visit_shared(hub, stir);
    else if (any_is_readable)
        for (int count = epoll_wait(hub->arrivals, events, MOST_SHARED, 0); count > 0; count--)
            stir(hub, events[count - 1].data.ptr);
}

/* ---- A worker's turn ---- */

static void wake_thread(ql_hub *hub) {
    ql_net_lock();
    ql_hub_wake(hub);
    ql_net_unlock();
}

static bool try_turn(ql_hub *hub) {
    return !hub->thread_wants_turn && pthread_mutex_trylock(&hub->turn) == 0;
}

/* Sets the hub's clock, and gives the thread's own reading, from which that judges whether the host was
 * stopped. */
static ql_time begin_turn(ql_hub *hub) {
    ql_time threads_now = hub->now;
    hub->now = ql_real_now();
    if (hub->receipt_at && hub->now - hub->receipt_at > PROMPT)
        hub->prompt_sequels = 0;
    else if (hub->receipt_at && hub->prompt_sequels < SEQUELS_TO_TRUST)
        hub->prompt_sequels++;
    hub->receipt_at = 0;
    return threads_now;
}

static void end_turn(ql_hub *hub, ql_time threads_now) {
    hub->now = threads_now;
    pthread_mutex_unlock(&hub->turn);
}

static bool is_sound(const ql_line *line) {
    return line->state == QL_LINE_OPEN && !line->severed;
}

static void hand_back(ql_hub *hub, ql_socket *socket) {
    if (!(socket->shared && hub->muted) && ql_socket_has_input(socket))
        wake_thread(hub);
}

/* ---- Sending ---- */

void ql_hub_plan_nap(ql_hub *hub) {
    hub->naps = hub->now - hub->held_back_at < NAP;
    if (hub->naps)
        hub->wakes_at = ql_earlier_of(hub->wakes_at, hub->now + NAP);
}

static void send_now(ql_hub *hub, ql_line *line) {
    ql_line_speak(line, false, MOST_FRAMES);
    hand_back(hub, line->route ? &hub->router.data : &line->port.data);
    if (!is_sound(line)) {
        ql_line_activate(line);
        wake_thread(hub);
    }
}

void ql_line_send_directly(void *carrier, bool is_receipt) {
    ql_line *line = carrier;
    ql_hub *hub = line->hub;
    ql_line_begin_alert(line);
    if (!try_turn(hub)) {
        ql_hub_wake(hub);
        return;
    }
    ql_net_unlock();
    ql_time threads_now = begin_turn(hub);
    if (is_receipt && hub->prompt_sequels == SEQUELS_TO_TRUST) {
        hub->held_back_at = hub->now;
        if (!hub->naps)
            wake_thread(hub);
    } else {
        send_now(hub, line);
    }
    hub->receipt_at = is_receipt ? ql_real_now() : 0;
    end_turn(hub, threads_now);
    ql_net_lock();
}

/* ---- Listening ---- */

static void apply_muting(ql_hub *hub, ql_socket *socket) {
    set_watch(hub, socket, EPOLL_CTL_MOD);
    hand_back(hub, socket);
}

static void set_muted(ql_hub *hub, bool muted) {
    if (hub->muted == muted)
        return;
    hub->muted = muted;
    visit_shared(hub, apply_muting);
}

static void serve(ql_hub *hub) {
    ql_net_lock();
    ql_hub_take_alerts(hub);
    ql_net_unlock();
    hub->has_heard = hub->timing_changed = false;
    visit_shared(hub, stir);
    if (hub->router.data.shared)
        ql_hub_empty_router(hub);
    bool needs_thread = false;
    for (ql_line *line = hub->active; line; line = line->next_active) {
        if (line->port.data.shared)
            ql_line_empty_port(line);
        if (is_sound(line) && line->has_news)
            send_now(hub, line);
        needs_thread |= !is_sound(line);
    }
    if (hub->has_heard && (needs_thread || hub->timing_changed))
        wake_thread(hub);
}

static void poll_hubs(void) {
    if (pthread_mutex_trylock(&hubs_lock) != 0)
        return;
    ql_hub *hub;
    LIST_FOREACH(hub, &hubs, among_hubs) {
        if (!try_turn(hub))
            continue;
        ql_time threads_now = begin_turn(hub);
        set_muted(hub, true);
        serve(hub);
        end_turn(hub, threads_now);
    }
    pthread_mutex_unlock(&hubs_lock);
}

static void leave_hubs(void) {
    pthread_mutex_lock(&hubs_lock);
    ql_hub *hub;
    LIST_FOREACH(hub, &hubs, among_hubs) {
        pthread_mutex_lock(&hub->turn);
        set_muted(hub, false);
        pthread_mutex_unlock(&hub->turn);
    }
    pthread_mutex_unlock(&hubs_lock);
}

void ql_hub_admit_workers(ql_hub *hub) {
    static const ql_network_poller poller = {.poll = poll_hubs, .leave = leave_hubs};
    ql_set_network_poller(&poller);
    pthread_mutex_lock(&hubs_lock);
    LIST_INSERT_HEAD(&hubs, hub, among_hubs);
    pthread_mutex_unlock(&hubs_lock);
}

void ql_hub_exclude_workers(ql_hub *hub) {
    pthread_mutex_lock(&hubs_lock);
    LIST_REMOVE(hub, among_hubs);
    pthread_mutex_unlock(&hubs_lock);
}
