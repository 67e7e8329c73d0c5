#include "launch/backstop.h"

#include "launch/children/records.h"
#include "launch/onlooker.h"
#include "launch/orders.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define GRACE (3 * QL_SECOND)

static void await_bell(const ql_backstop *backstop, int milliseconds) {
    if (poll(&(struct pollfd){backstop->bell, POLLIN, 0}, 1, milliseconds) > 0)
        eventfd_read(backstop->bell, &(eventfd_t){0});
}

static void *keep_watch(void *argument) {
    ql_backstop *backstop = argument;
    while (!backstop->tripped && !backstop->disarmed)
        await_bell(backstop, -1);
    /* In steps, so that a time for which the whole program was stopped counts as only one. */
    for (ql_time waited = 0; waited < GRACE && !backstop->disarmed; waited += QL_GLANCE)
        await_bell(backstop, QL_GLANCE / QL_MILLISECOND);
    if (backstop->disarmed)
        return NULL;
    if (ql_orders_were_accepted()) {
        ql_record_send_last(STDERR_FILENO, QL_RECORD_FAILED);
        ql_record_send_last(STDERR_FILENO, QL_RECORD_DONE);
    }
    _exit(backstop->exit_status);
}

ql_status ql_backstop_arm(ql_backstop *backstop, int exit_status) {
    *backstop = (ql_backstop){.exit_status = exit_status, .bell = eventfd(0, EFD_CLOEXEC)};
    if (backstop->bell < 0)
        return ql_fail(QL_SYSTEM, "cannot watch over this host: %m");
    ql_status status = ql_start_deaf_thread(&backstop->thread, keep_watch, backstop);
    if (status != QL_OK)
        close(backstop->bell);
    return status;
}

void ql_backstop_trip(ql_backstop *backstop) {
    backstop->tripped = true;
    eventfd_write(backstop->bell, 1);
}

void ql_backstop_disarm(ql_backstop *backstop) {
    backstop->disarmed = true;
    eventfd_write(backstop->bell, 1);
    pthread_join(backstop->thread, NULL);
    close(backstop->bell);
}
