/* A limit on waiting for another program, which leaves out time for which this one was stopped. When a whole
 * run is suspended and continued, a plain deadline has passed although the other has had no time to answer.
 *
 *     ql_patience patience = ql_patience_of(limit);
 *     do
 *         status = wait_until(ql_patience_next(&patience));
 *     while (status == QL_TIMEOUT && ql_patience_remains(&patience));
 */
#ifndef QUADLINK_INTERNAL_PATIENCE_H
#define QUADLINK_INTERNAL_PATIENCE_H

#include <quadlink/runtime.h>

typedef struct {
    ql_time left, counted_at;
} ql_patience;

/* `limit` may be QL_FOREVER. */
ql_patience ql_patience_of(ql_time limit);
/* The latest deadline for the next wait, which is a fraction of a second away. */
ql_time ql_patience_next(const ql_patience *patience);
/* Counts the time since the last call, but no more than such a wait could have taken. */
bool ql_patience_remains(ql_patience *patience);

#endif
