/* The pipe that brings a started program its orders, and whose end tells it that its starter has gone. */
#include "launch/children/records.h"
#include "launch/interruption.h"
#include "launch/orders.h"

#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/error.h>
#include <quadlink/internal/procfs.h>

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static int lifeline = -1;
static atomic_bool withdrawn, outlives;

static void *watch_lifeline(void *unused) {
    (void)unused;
    bool is_dismissed = false;
    while (ql_read_whole(lifeline, &(char){0}, 1))
        is_dismissed = true;
    if (outlives && !is_dismissed)
        return NULL;
    withdrawn = true;
    ql_launch_wake();
    sleep(1);
    ql_record_send(STDERR_FILENO, QL_RECORD_DONE, "");
    _exit(EXIT_FAILURE);
}

void ql_orders_outlive_starter(void) {
    outlives = true;
}

bool ql_orders_were_accepted(void) {
    return lifeline >= 0;
}

bool ql_orders_withdrawn(void) {
    return withdrawn;
}

ql_status ql_orders_accept(const char *variable, ql_orders *orders) {
    *orders = (ql_orders){0};
    int given = ql_environment_number(variable);
    unsetenv(variable);
    ql_record_send(STDERR_FILENO, QL_RECORD_ENTERED, "");
    /* Moved out of the way, so that neither users' code nor its children read it. */
    lifeline = fcntl(given, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (lifeline < 0)
        return ql_fail(QL_SYSTEM, "%s is set, but leads to no orders: %m", variable);
    close(given);
    if (given == STDIN_FILENO)
        open("/dev/null", O_RDONLY);
    QL_TRY(ql_orders_read(lifeline, orders));
    pthread_t watcher;
    QL_TRY(ql_start_thread_without_signals(&watcher, watch_lifeline, NULL));
    pthread_detach(watcher);
    return QL_OK;
}
