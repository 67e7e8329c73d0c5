/* The time for which any of a node's links was moving a message. Links work side by side, so a moment counts
 * once however many were busy, and the total never exceeds the time that has passed. */
#ifndef QUADLINK_INTERNAL_WIRE_CLOCK_H
#define QUADLINK_INTERNAL_WIRE_CLOCK_H

#include <quadlink/runtime.h>

#include <stdatomic.h>

enum { QL_WIRE_INTERVALS = 8 };

typedef struct {
    ql_time begin, end;
} ql_interval;

/* All zero is unused. */
typedef struct {
    _Atomic ql_time total;                 /* any thread may read it */
    ql_interval recent[QL_WIRE_INTERVALS]; /* apart, and in order */
    int count;
} ql_wire_clock;

/* Intervals may come in any order, but only one at a time. Accepts a NULL clock. */
void ql_wire_clock_add(ql_wire_clock *clock, ql_interval interval);

#endif
