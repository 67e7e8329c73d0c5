/* A futex wakes every sleeper, may be used in a signal handler, and needs no descriptor. */
#include "launch/interruption.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_bool interrupted;
static atomic_uint waking_count;

void ql_launch_wake(void) {
    int cause = errno;
    waking_count++;
    syscall(SYS_futex, &waking_count, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    errno = cause;
}

void ql_launch_interrupt(void) {
    interrupted = true;
    ql_launch_wake();
}

bool ql_launch_was_interrupted(void) {
    return interrupted;
}

typedef struct {
    unsigned wakings;
    ql_time longest;
} nap;

static void sleep_on_futex(void *arg) {
    const nap *self = arg;
    struct timespec limit = {self->longest / QL_SECOND, self->longest % QL_SECOND};
    syscall(SYS_futex, &waking_count, FUTEX_WAIT_PRIVATE, self->wakings,
            self->longest == QL_FOREVER ? NULL : &limit, NULL, 0);
}

ql_status ql_launch_await_waking(unsigned *wakings, ql_time longest) {
    ql_status status = ql_blocking(sleep_on_futex, &(nap){*wakings, longest});
    *wakings = waking_count;
    return status;
}
