#include "launch/exit_watchdog.h"

#include "launch/callbacks.h"
#include "launch/children/records.h"
#include "launch/labels.h"
#include "launch/orders.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define GRACE (3 * QL_SECOND)

static void await_wakeup(const ql_exit_watchdog *watchdog, int milliseconds) {
    if (poll(&(struct pollfd){watchdog->wakeup, POLLIN, 0}, 1, milliseconds) > 0)
        eventfd_read(watchdog->wakeup, &(eventfd_t){0});
}

static void *keep_watch(void *argument) {
    ql_exit_watchdog *watchdog = argument;
    /* In steps, so that a time for which the whole program was stopped counts as only one. */
    for (ql_time left; !watchdog->disarmed && (left = watchdog->left) > 0;) {
        ql_time step = left > 2 * GRACE ? QL_SECOND : QL_POLL_INTERVAL;
        await_wakeup(watchdog, left == QL_FOREVER ? -1 : (int)(step / QL_MILLISECOND));
        if (left != QL_FOREVER)
            atomic_compare_exchange_strong(&watchdog->left, &left, left - step);
    }
    if (watchdog->disarmed)
        return NULL;
    pthread_mutex_lock(&watchdog->lock);
    if (watchdog->last_words[0])
        ql_labels_pass(STDERR_FILENO, watchdog->last_words, strcspn(watchdog->last_words, "\n"), NULL);
    else if (ql_orders_were_accepted())
        ql_record_send_last(STDERR_FILENO, QL_RECORD_FAILED);
    if (ql_orders_were_accepted())
        ql_record_send_last(STDERR_FILENO, QL_RECORD_DONE);
    _exit(watchdog->exit_status);
}

ql_status ql_exit_watchdog_arm(ql_exit_watchdog *watchdog, int exit_status) {
    *watchdog = (ql_exit_watchdog){.lock = PTHREAD_MUTEX_INITIALIZER,
                                   .exit_status = exit_status,
                                   .left = QL_FOREVER,
                                   .wakeup = eventfd(0, EFD_CLOEXEC)};
    if (watchdog->wakeup < 0)
        return ql_fail(QL_SYSTEM, "cannot watch over this host: %m");
    ql_status status = ql_start_thread_without_signals(&watchdog->thread, keep_watch, watchdog);
    if (status != QL_OK)
        close(watchdog->wakeup);
    return status;
}

void ql_exit_watchdog_trip(ql_exit_watchdog *watchdog, ql_time within) {
    ql_time wanted = within < QL_FOREVER - GRACE ? within + GRACE : QL_FOREVER, left = watchdog->left;
    while ((within == QL_FOREVER || wanted < left) &&
           !atomic_compare_exchange_weak(&watchdog->left, &left, wanted))
        continue;
    eventfd_write(watchdog->wakeup, 1);
}

void ql_exit_watchdog_fail(ql_exit_watchdog *watchdog, int exit_status, const char *text) {
    if (pthread_mutex_trylock(&watchdog->lock) != 0) /* another call has done so, or the program is exiting */
        return;
    watchdog->exit_status = exit_status;
    snprintf(watchdog->last_words, sizeof watchdog->last_words, "quadlink: %s", text);
    pthread_mutex_unlock(&watchdog->lock);
    ql_exit_watchdog_trip(watchdog, 0);
}

void ql_exit_watchdog_disarm(ql_exit_watchdog *watchdog) {
    watchdog->disarmed = true;
    eventfd_write(watchdog->wakeup, 1);
    pthread_join(watchdog->thread, NULL);
    close(watchdog->wakeup);
}
