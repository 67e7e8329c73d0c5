/* Measures a wait for another program, and leaves out time for which this one was stopped or frozen. When a
 * whole run is suspended and continued, a plain deadline has passed although the other has had no time to
 * answer. Nothing tells a process that it was stopped, so the waiter reads the stopwatch at every step, and a
 * much longer gap between two readings gives it away.
 *
 *     ql_stopwatch watch = ql_stopwatch_start();
 *     do
 *         status = wait_until(ql_stopwatch_next(&watch, limit));
 *     while (status == QL_TIMEOUT && ql_stopwatch_read(&watch) < limit);
 *
 * A stopwatch has one user at a time, and a reading costs no more than one of the clock. */
#ifndef QUADLINK_INTERNAL_STOPWATCH_H
#define QUADLINK_INTERNAL_STOPWATCH_H

#include <quadlink/runtime.h>

/* The longest that a waiter may plan to go without a reading. */
#define QL_STOPWATCH_STEP (100 * QL_MILLISECOND)

/* One that is all zeros follows the real clock, even in a simulation, and begins at an arbitrary reading. */
typedef struct {
    ql_time read_at; /* the clock's time at the last reading */
    ql_time behind;  /* the clock's time less the reading */
    bool is_virtual; /* nothing stops a program on the virtual clock, so nothing is left out */
} ql_stopwatch;

/* Begins at 0, and follows ql_now. */
ql_stopwatch ql_stopwatch_start(void);
ql_time ql_stopwatch_read(ql_stopwatch *watch);
/* The clock's deadline for the next step of a wait that ends at the reading `limit`, which may be QL_FOREVER.
 */
ql_time ql_stopwatch_next(const ql_stopwatch *watch, ql_time limit);

#endif
