/* A stopwatch must be read ten times a second to notice that the host was stopped; see stopwatch.h. One
 * thread does that for all of a host's nodes, so that each can sleep for as long as its program has nothing
 * to say. The thread runs only while some node sleeps. */
#ifndef EVALUATE_PROCESS_TIMEKEEPER_H
#define EVALUATE_PROCESS_TIMEKEEPER_H

#include <quadlink/internal/stopwatch.h>

#include <poll.h>

typedef struct ql_timekeeper ql_timekeeper;

/* NULL when out of memory. */
ql_timekeeper *ql_timekeeper_new(void);
/* Nobody may be waiting. Accepts NULL. */
void ql_timekeeper_free(ql_timekeeper *keeper);

/* As ppoll, for any thread, but it may give 0 early. `watch` follows the real clock and has just been read.
 * It goes on as if it had been read at every step of the wait. */
int ql_timekeeper_poll(ql_timekeeper *keeper, ql_stopwatch *watch, struct pollfd *watched, size_t count,
                       ql_time patience);

#endif
