/* Waiting for a change in state that the runtime does not know. Read the count, look at the state, and wait
 * with that reading: whoever changes the state advances the count afterwards, so no change is missed. */
#ifndef QUADLINK_INTERNAL_EVENT_COUNT_H
#define QUADLINK_INTERNAL_EVENT_COUNT_H

#include <quadlink/runtime.h>

typedef struct ql_event_count ql_event_count;

/* NULL if memory is short. */
ql_event_count *ql_event_count_new(void);
/* Nobody may be waiting. Accepts NULL. */
void ql_event_count_free(ql_event_count *count);

unsigned ql_event_count_read(const ql_event_count *count);
/* Wakes all who wait. Any thread may call it. */
void ql_event_count_advance(ql_event_count *count);
/* Waits until the count differs from `seen`. In a deadlock report, `awaits` stands between the process's name
 * and the count's address. */
ql_status ql_event_count_await(ql_event_count *count, unsigned seen, const char *awaits, ql_time deadline);

/* Whether the caller may begin a call that can wait: QL_MISUSE outside a process, or QL_CANCELLED. */
ql_status ql_check_caller(void);

#endif
