/* Arithmetic on times. */
#ifndef RUNTIME_SCHEDULER_TIMES_H
#define RUNTIME_SCHEDULER_TIMES_H

#include <quadlink/runtime.h>

/* The time that lies `duration` after `start`, which is not negative. It stops at QL_FOREVER. */
static inline ql_time ql_later(ql_time start, ql_time duration) {
    return duration > QL_FOREVER - start ? QL_FOREVER : start + duration;
}

static inline ql_time ql_earlier_of(ql_time a, ql_time b) {
    return a < b ? a : b;
}

static inline ql_time ql_later_of(ql_time a, ql_time b) {
    return a > b ? a : b;
}

#endif
