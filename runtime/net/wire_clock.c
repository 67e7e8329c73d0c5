#include <quadlink/internal/wire_clock.h>

#include <string.h>

static ql_time length_of(ql_interval interval) {
    return interval.end - interval.begin;
}

/* The oldest interval moves up against the next. It keeps its length, so a long message that began before
 * both is still charged only for the gaps. */
static void fuse_oldest(ql_wire_clock *clock) {
    clock->recent[1].begin -= length_of(clock->recent[0]);
    memmove(clock->recent, clock->recent + 1, (size_t)--clock->count * sizeof *clock->recent);
}

void ql_wire_clock_add(ql_wire_clock *clock, ql_interval interval) {
    if (!clock || length_of(interval) <= 0)
        return;
    if (clock->count == QL_WIRE_INTERVALS)
        fuse_oldest(clock);
    ql_interval *recent = clock->recent;
    int first = 0;
    while (first < clock->count && recent[first].end < interval.begin)
        first++;
    ql_time counted = 0;
    int past = first;
    for (; past < clock->count && recent[past].begin <= interval.end; past++) {
        counted += length_of(recent[past]);
        interval.begin = recent[past].begin < interval.begin ? recent[past].begin : interval.begin;
        interval.end = recent[past].end > interval.end ? recent[past].end : interval.end;
    }
    memmove(recent + first + 1, recent + past, (size_t)(clock->count - past) * sizeof *recent);
    recent[first] = interval;
    clock->count += first + 1 - past;
    atomic_fetch_add_explicit(&clock->total, length_of(interval) - counted, memory_order_relaxed);
}
