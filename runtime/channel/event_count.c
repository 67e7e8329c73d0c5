#include <quadlink/internal/event_count.h>

#include "scheduler/wait.h"

#include <stdlib.h>

struct ql_event_count {
    ql_wait_point point;
    atomic_uint value; /* changes under the point's lock */
};

typedef struct {
    ql_event_count *count;
    unsigned seen;
    const char *awaits;
} request;

ql_event_count *ql_event_count_new(void) {
    ql_event_count *count = calloc(1, sizeof *count);
    if (!count)
        (void)ql_out_of_memory();
    return count;
}

void ql_event_count_free(ql_event_count *count) {
    if (count)
        ql_point_retire(&count->point);
    free(count);
}

unsigned ql_event_count_read(const ql_event_count *count) {
    return atomic_load(&count->value);
}

void ql_event_count_advance(ql_event_count *count) {
    ql_lock_take(&count->point.lock);
    atomic_store_explicit(&count->value, ql_peek(&count->value) + 1, memory_order_release);
    ql_point_release_all(&count->point, QL_OK);
}

static ql_status attempt_await(ql_process *self, void *object) {
    const request *asked = object;
    ql_wait_point *point = &asked->count->point;
    if (!ql_point_enter(self, point))
        return ql_wait_failure(QL_CANCELLED);
    if (ql_peek(&asked->count->value) == asked->seen)
        return ql_point_wait(self, point, asked->awaits);
    ql_point_leave(self, point);
    return QL_OK;
}

ql_status ql_event_count_await(ql_event_count *count, unsigned seen, const char *awaits, ql_time deadline) {
    ql_process *self = ql_this_process();
    if (!self)
        return ql_not_a_process();
    return ql_attempt_until(self, attempt_await, &(request){.count = count, .seen = seen, .awaits = awaits},
                            deadline);
}

ql_status ql_check_caller(void) {
    if (!ql_this_process())
        return ql_not_a_process();
    return ql_cancelled() ? ql_wait_failure(QL_CANCELLED) : QL_OK;
}
