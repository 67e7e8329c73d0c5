#include "launch/exit_watchdog.h"

#include "launch/callbacks.h"
#include "launch/children/records.h"
#include "launch/orders.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define GRACE (3 * QL_SECOND)

static void await_wakeup(const ql_exit_watchdog *watchdog, int milliseconds) {
    if (poll(&(struct pollfd){watchdog->wakeup, POLLIN, 0}, 1, milliseconds) > 0)
        eventfd_read(watchdog->wakeup, &(eventfd_t){0});
}

static void *keep_watch(void *argument) {
    ql_exit_watchdog *watchdog = argument;
    while (!watchdog->tripped && !watchdog->disarmed)
        await_wakeup(watchdog, -1);
    /* In steps, so that a time for which the whole program was stopped counts as only one. */
    for (ql_time waited = 0; waited < GRACE && !watchdog->disarmed; waited += QL_POLL_INTERVAL)
        await_wakeup(watchdog, QL_POLL_INTERVAL / QL_MILLISECOND);
    if (watchdog->disarmed)
        return NULL;
    if (ql_orders_were_accepted()) {
        ql_record_send_last(STDERR_FILENO, QL_RECORD_FAILED);
        ql_record_send_last(STDERR_FILENO, QL_RECORD_DONE);
    }
    _exit(watchdog->exit_status);
}

ql_status ql_exit_watchdog_arm(ql_exit_watchdog *watchdog, int exit_status) {
    *watchdog = (ql_exit_watchdog){.exit_status = exit_status, .wakeup = eventfd(0, EFD_CLOEXEC)};
    if (watchdog->wakeup < 0)
        return ql_fail(QL_SYSTEM, "cannot watch over this host: %m");
    ql_status status = ql_start_thread_without_signals(&watchdog->thread, keep_watch, watchdog);
    if (status != QL_OK)
        close(watchdog->wakeup);
    return status;
}

void ql_exit_watchdog_trip(ql_exit_watchdog *watchdog) {
    watchdog->tripped = true;
    eventfd_write(watchdog->wakeup, 1);
}

void ql_exit_watchdog_disarm(ql_exit_watchdog *watchdog) {
    watchdog->disarmed = true;
    eventfd_write(watchdog->wakeup, 1);
    pthread_join(watchdog->thread, NULL);
    close(watchdog->wakeup);
}
