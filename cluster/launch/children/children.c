/* The lock guards the children and the fields below it. The thread holds it except while it waits, so also
 * while it prints: a reader of our output that is slow holds up whoever asks for a child's state. */
#include "launch/callbacks.h"
#include "launch/children/child.h"
#include "launch/launchers/launcher.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Between the end of a child's stdin and its death. A host that hears of it takes a second at most. */
#define GRACE (1500 * QL_MILLISECOND)

struct ql_children {
    ql_children_settings settings;
    int count;
    int watch;  /* over `wakeup` and the children's streams */
    int wakeup; /* wakes the thread */
    pthread_t thread;
    bool running;

    pthread_mutex_t lock;
    bool ending, lenient; /* the second: with some patience */
    ql_time patience;     /* what is left of it once they are ending; below 0, the grace is being spent */
    int crash_status, logins, logins_at_once;
    bool restarts, abandoned;
    ql_child child[];
};

/* sshd drops connections at random once ten are logging in. Logins to different machines count together,
 * since they may all pass through one jump host. */
enum { LOGINS_AT_ONCE = 8, LOGIN_ATTEMPTS = 6 };
#define FIRST_LOGIN_PAUSE (250 * QL_MILLISECOND)

static bool is_logging_in(const ql_child *child) {
    return child->host->ssh && child->pid > 0 && !child->entered && !child->ended;
}

static bool must_queue(const ql_children *children, const ql_child *child) {
    return child->seat_is_filled || ql_now() < child->starts_at ||
           (child->host->ssh && children->logins >= children->logins_at_once);
}

/* A host that is cut off from an interrupted run keeps its work for the resume. */
static void dismiss(ql_child *child) {
    bool is_cut_off = child->host->ssh && child->admitted && !child->seat_is_filled;
    if (is_cut_off && ql_is_interrupted(child->settings->callbacks))
        return;
    if (child->settings->may_outlive && child->lifeline >= 0 && !child->dismissed)
        child->dismissed = ql_write_whole(child->lifeline, QL_DISMISSAL, strlen(QL_DISMISSAL));
}

/* The server allows fewer logins than usual, or other users are taking them. */
static void queue_again(ql_children *children, ql_child *child) {
    children->logins_at_once -= children->logins_at_once > 1;
    child->starts_at = ql_after(FIRST_LOGIN_PAUSE << child->dropped_logins++);
    ql_child_reset(child);
}

static void check_child(ql_children *children, ql_child *child) {
    if (children->restarts && !children->ending)
        ql_child_keep_seat_filled(child);
    if (child->pid == 0 && children->ending) {
        child->ended = true;
    } else if (child->pid == 0 && !must_queue(children, child)) {
        ql_child_start(child);
        children->logins += is_logging_in(child);
    }
    if (child->pid <= 0 || child->ended)
        return;
    if (children->ending)
        dismiss(child);
    if (children->ending && children->patience <= 0 && child->lifeline >= 0) {
        if (children->lenient)
            ql_say(children->settings.callbacks,
                   "%s has not finished main, and is being ended; the topology's timeout is how long it has",
                   child->name);
        ql_close_descriptor(&child->lifeline);
    }
    /* One that never read its orders will not notice their end. */
    if (children->ending && (children->patience <= -GRACE || (children->patience <= 0 && !child->entered)))
        ql_child_signal(child, SIGKILL);
    int wait_status = 0;
    if (!ql_child_reap(child, children->ending, &wait_status))
        return;
    ql_child_conclude(child, wait_status);
    if (child->login_dropped && child->dropped_logins + 1 < LOGIN_ATTEMPTS && !children->ending)
        queue_again(children, child);
    else if (child->spare && !children->ending)
        ql_child_plan_restart(child);
    if (child->crashed && !children->crash_status)
        children->crash_status = child->exit_status;
}

/* Gives the milliseconds until the children need another look, or -1 if all have ended for good. A child's
 * end shows as the end of its output, a moment before it can be reaped, unless its own children hold that
 * open. */
static int check_children(ql_children *children) {
    enum { SOON_MS = 5, LATER_MS = 100, AT_REST_MS = 500 };
    int later = children->restarts && !children->ending ? AT_REST_MS : LATER_MS;
    int pause = children->settings.print || children->ending ? -1 : later;
    const ql_launch_callbacks *callbacks = children->settings.callbacks;
    /* A second Ctrl-C ends this program at once, and its hosts must not take that for a crash. But they may
     * be another root's by now. */
    bool is_interrupted = children->settings.may_outlive && ql_is_interrupted(callbacks) &&
                          !(callbacks->is_replaced && callbacks->is_replaced(callbacks->context));
    children->logins = 0;
    for (int i = 0; i < children->count; i++)
        children->logins += is_logging_in(&children->child[i]);
    for (int i = 0; i < children->count; i++) {
        ql_child *child = &children->child[i];
        check_child(children, child);
        if (is_interrupted)
            dismiss(child);
        ql_watch_child(children->watch, child);
        if (!child->ended && pause != SOON_MS)
            pause = child->pid > 0 && child->streams[1].descriptor < 0 ? SOON_MS : later;
    }
    return pause;
}

/* Passes output on until the children need another look. That visits them all, so the more they are, the more
 * news it waits for. */
static void rest(ql_children *children, ql_time pause) {
    ql_time began = ql_now(), least = children->count * (10 * QL_MICROSECOND);
    pause = pause > least ? pause : least;
    for (ql_time left = pause, waited = 0; left > 0; left = began + pause - ql_now()) {
        bool ending = children->ending;
        if (ql_watch_wait(children->watch, &children->lock, left, &waited))
            pause = least;
        /* Time spent printing is not counted, or a slow reader would lose the last lines. Nor is time for
         * which the run was stopped. */
        ql_time most = 2 * left + QL_MILLISECOND;
        if (ending)
            children->patience -= waited < most ? waited : most;
    }
}

static void *supervise(void *argument) {
    ql_children *children = argument;
    pthread_mutex_lock(&children->lock);
    for (int pause = 0; !children->abandoned && (pause = check_children(children)) >= 0;)
        rest(children, pause * QL_MILLISECOND);
    pthread_mutex_unlock(&children->lock);
    return NULL;
}

ql_status ql_children_new(const ql_children_settings *settings, int capacity, ql_children **children) {
    ql_children *made = *children = calloc(1, sizeof *made + (size_t)capacity * sizeof *made->child);
    if (!made)
        return ql_out_of_memory();
    made->settings = *settings;
    made->logins_at_once = LOGINS_AT_ONCE;
    pthread_mutex_init(&made->lock, NULL);
    made->wakeup = eventfd(0, EFD_CLOEXEC);
    made->watch = epoll_create1(EPOLL_CLOEXEC);
    if (made->wakeup < 0 || made->watch < 0 || !ql_watch_arm(made->watch, made->wakeup, NULL))
        return ql_fail(QL_SYSTEM, "cannot watch over hosts: %m");
    return QL_OK;
}

ql_status ql_children_add(ql_children *children, int number, const ql_listed_host *host,
                          const char *const *command, const ql_orders *orders) {
    ql_child *child = &children->child[children->count++];
    *child = (ql_child){.settings = &children->settings,
                        .host = host,
                        .program = host->program ? host->program : command[0],
                        .is_root = orders->seat == 0,
                        .lifeline = -1,
                        .kill_pipe = {-1, -1}};
    snprintf(child->name, sizeof child->name, host->ssh ? "host %d (%.100s)" : "host %d", number, host->ssh);
    if (number < 0)
        snprintf(child->name, sizeof child->name, "this host");
    for (int i = 0; i < 2; i++) {
        child->streams[i] = (ql_child_stream){.child = child, .number = STDOUT_FILENO + i, .descriptor = -1};
        snprintf(child->streams[i].label, QL_LABEL_SIZE, number < 0 ? "this host" : "host %d", number);
    }
    ql_launcher_for(host)->write_command(host, command, &child->words);
    QL_TRY(ql_writer_status(&child->words));
    return ql_orders_encode(orders, &child->orders);
}

ql_status ql_children_start(ql_children *children) {
    QL_TRY(ql_start_thread_without_signals(&children->thread, supervise, children));
    children->running = true;
    return QL_OK;
}

ql_child_state ql_children_state(ql_children *children, int index) {
    pthread_mutex_lock(&children->lock);
    const ql_child *child = &children->child[index];
    ql_child_state state = {child->entered, child->ended, child->is_down, child->exit_status};
    pthread_mutex_unlock(&children->lock);
    return state;
}

ql_status ql_children_check(ql_children *children, int index) {
    pthread_mutex_lock(&children->lock);
    const ql_child *child = &children->child[index];
    ql_status status = !child->ended
                           ? QL_OK
                           : ql_fail(QL_FAILED, "%s could not start: %s", child->name,
                                     child->failure ? child->failure : "it ended before the run began");
    pthread_mutex_unlock(&children->lock);
    return status;
}

void ql_children_note_seat(ql_children *children, int index, bool filled) {
    children->child[index].seat_is_filled = filled;
}

void ql_children_keep_seats_filled(ql_children *children) {
    pthread_mutex_lock(&children->lock);
    children->restarts = true;
    pthread_mutex_unlock(&children->lock);
}

void ql_children_abandon(ql_children *children) {
    if (!children)
        return;
    pthread_mutex_lock(&children->lock);
    children->abandoned = children->settings.may_outlive;
    pthread_mutex_unlock(&children->lock);
}

void ql_children_signal(ql_children *children, int number) {
    pthread_mutex_lock(&children->lock);
    for (int i = 0; i < children->count; i++)
        ql_child_signal(&children->child[i], number);
    pthread_mutex_unlock(&children->lock);
}

static void clear_child(ql_child *child) {
    ql_child_reset(child);
    ql_writer_free(&child->words);
    ql_writer_free(&child->orders);
    ql_writer_free(&child->early_stderr);
}

int ql_children_free(ql_children *children, ql_time patience) {
    if (!children)
        return 0;
    if (children->running) {
        pthread_mutex_lock(&children->lock);
        children->ending = true;
        children->lenient = patience > 0;
        children->patience = patience;
        pthread_mutex_unlock(&children->lock);
        eventfd_write(children->wakeup, 1);
        pthread_join(children->thread, NULL);
    }
    int crash_status = children->crash_status;
    for (int i = 0; i < children->count; i++)
        clear_child(&children->child[i]);
    ql_close_descriptor(&children->wakeup);
    ql_close_descriptor(&children->watch);
    pthread_mutex_destroy(&children->lock);
    free(children);
    return crash_status;
}
