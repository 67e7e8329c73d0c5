/* The real clock and the virtual one. */
#include "scheduler/times.h"
#include "scheduler/worker.h"

#include <time.h>

ql_time ql_real_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * QL_SECOND + now.tv_nsec;
}

ql_time ql_now(void) {
    ql_process *process = ql_acting_process();
    return process ? ql_runtime_now(process->runtime) : ql_real_now();
}

bool ql_clock_is_virtual(void) {
    ql_process *process = ql_acting_process();
    return process && process->runtime->virtual_clock;
}

ql_time ql_after(ql_time duration) {
    return ql_later(ql_now(), duration);
}
