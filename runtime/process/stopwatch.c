#include "scheduler/times.h"

#include <quadlink/internal/pace.h>
#include <quadlink/internal/processor.h>
#include <quadlink/internal/stopwatch.h>

/* A gap counts for something, so that a limit is reached even on a starved machine. */
#define COUNTED_OF_A_GAP (QL_STOPWATCH_STEP / 10)

ql_stopwatch ql_stopwatch_start(void) {
    ql_time now = ql_now();
    return (ql_stopwatch){.read_at = now, .behind = now, .is_virtual = ql_clock_is_virtual()};
}

ql_time ql_stopwatch_read(ql_stopwatch *watch) {
    ql_time now = watch->is_virtual ? ql_now() : ql_real_now(), gap = now - watch->read_at;
    if (gap > 2 * QL_STOPWATCH_STEP && !watch->is_virtual)
        watch->behind += gap - COUNTED_OF_A_GAP;
    watch->read_at = now;
    return now - watch->behind;
}

ql_time ql_stopwatch_next(const ql_stopwatch *watch, ql_time limit) {
    ql_time end = ql_later(watch->behind, limit);
    return watch->is_virtual || limit == QL_FOREVER ? end
                                                    : ql_earlier_of(end, watch->read_at + QL_STOPWATCH_STEP);
}
