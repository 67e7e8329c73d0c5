#include "scheduler/wait.h"

#include <errno.h>
#include <poll.h>

typedef struct {
    int descriptor;
    ql_time deadline;
    ql_status status;
} watch;

/* Never inlined, since it reads errno and its caller changes threads. */
__attribute__((noinline)) static ql_status poll_until(int descriptor, int cancel_descriptor,
                                                      ql_time deadline) {
    struct pollfd watched[] = {{descriptor, POLLIN, 0}, {cancel_descriptor, POLLIN, 0}};
    int ready;
    do {
        ql_time now = ql_real_now(), left = deadline > now ? deadline - now : 0;
        struct timespec limit = {left / QL_SECOND, left % QL_SECOND};
        ready = ppoll(watched, 2, deadline == QL_FOREVER ? NULL : &limit, NULL);
    } while (ready < 0 && errno == EINTR);
    if (ready < 0)
        return ql_fail(QL_SYSTEM, "cannot wait for descriptor %d: %m", descriptor);
    if (descriptor < 0 || watched[0].revents & POLLNVAL)
        return ql_fail(QL_MISUSE, "cannot wait for descriptor %d, which is not open", descriptor);
    return watched[0].revents ? QL_OK : watched[1].revents ? QL_CANCELLED : QL_TIMEOUT;
}

static void keep_watch(void *arg) {
    watch *task = arg;
    int cancel_descriptor = ql_cancel_descriptor();
    task->status = cancel_descriptor < 0
                       ? ql_fail(QL_SYSTEM, "cannot wait for descriptor %d: %m", task->descriptor)
                       : poll_until(task->descriptor, cancel_descriptor, task->deadline);
}

ql_status ql_wait_readable(int descriptor, ql_time deadline) {
    ql_process *self = ql_this_process();
    if (!self)
        return ql_not_a_process();
    watch task = {descriptor, deadline, ql_cancelled() ? QL_CANCELLED : poll_until(descriptor, -1, 0)};
    if (task.status == QL_TIMEOUT && deadline > ql_now())
        QL_TRY(self->runtime->virtual_clock ? ql_sleep_until(deadline) : ql_blocking(keep_watch, &task));
    return task.status == QL_TIMEOUT || task.status == QL_CANCELLED ? ql_wait_failure(task.status)
                                                                    : task.status;
}
