#include "launch/threads.h"

#include "launch/callbacks.h"
#include "launch/interruption.h"

#include <quadlink/internal/net.h>
#include <unistd.h>

int ql_share_of_cores(int cores, int sharers) {
    long share = (cores > 0 ? cores : sysconf(_SC_NPROCESSORS_ONLN)) / (sharers > 1 ? sharers : 1);
    int usable = ql_usable_cores();
    return share < 1 ? 1 : share < usable ? (int)share : usable;
}

typedef struct {
    ql_status (*body)(void *);
    void *arg;
    atomic_bool ended;
    ql_status status;
    ql_error_slot failure; /* outlives the process that met it */
} fallible;

static void run_body(void *argument) {
    fallible *call = argument;
    call->status = call->body(call->arg);
    call->failure = ql_error_take();
    call->ended = true;
    ql_launch_wake();
}

/* A failure of what ran the body, such as a deadlock, is the cause of the body's own. */
static ql_status outcome(fallible *call, ql_status runner) {
    if (runner == QL_OK && call->status != QL_OK)
        runner = ql_fail(call->status, "%s", call->failure.text);
    ql_error_slot_clear(&call->failure);
    return runner;
}

ql_status ql_run_fallible(ql_status (*body)(void *), void *arg, const ql_settings *settings) {
    fallible call = {.body = body, .arg = arg};
    return outcome(&call, ql_run(run_body, &call, settings));
}

ql_status ql_run_interruptibly(ql_status (*body)(void *), void *arg, const ql_launch_callbacks *callbacks) {
    fallible call = {.body = body, .arg = arg};
    ql_group *group = ql_group_new();
    ql_status status = group ? ql_spawn(group, "host", run_body, &call) : ql_out_of_memory();
    ql_host_overlook_blocking(true);
    for (unsigned wakings = 0; status == QL_OK && !call.ended && !ql_is_interrupted(callbacks);)
        status = ql_launch_await_waking(&wakings, callbacks->interrupted ? QL_POLL_INTERVAL : QL_FOREVER);
    ql_host_overlook_blocking(false);
    ql_group_free(group);
    return outcome(&call, status);
}
