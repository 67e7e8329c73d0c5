/* An unbounded queue of pointers, through which the world outside wakes a process. */
#ifndef QUADLINK_INTERNAL_MAILBOX_H
#define QUADLINK_INTERNAL_MAILBOX_H

#include <quadlink/runtime.h>

/* First in, first out. Any process or thread may post and close; one process at a time takes. */
typedef struct ql_mailbox ql_mailbox;

/* NULL if memory is short. */
ql_mailbox *ql_mailbox_new(void);
/* Items that remain are forgotten: drain those that need freeing with ql_mailbox_try_take. Accepts NULL. */
void ql_mailbox_free(ql_mailbox *mailbox);
/* Never waits, and works in a cancelled process. After QL_CLOSED or QL_NO_MEMORY the item is still the
 * caller's. */
ql_status ql_mailbox_post(ql_mailbox *mailbox, void *item);
/* Answers QL_CLOSED only once a closed mailbox is empty. */
ql_status ql_mailbox_take(ql_mailbox *mailbox, void **item, ql_time deadline);
/* False if it is empty. Never waits, and works on any thread and in a cancelled process. */
bool ql_mailbox_try_take(ql_mailbox *mailbox, void **item);
/* Refuses further posts, and wakes the taker. It may be repeated. */
void ql_mailbox_close(ql_mailbox *mailbox);

typedef struct ql_runtime ql_runtime;

/* Says that a foreign thread may still wake a process, so that no deadlock is reported until the matching
 * release, which any thread may call. ql_run does not return before then. A blocking call needs no hold.
 * Outside a runtime the result is NULL, which ql_runtime_release accepts. */
ql_runtime *ql_runtime_hold(void);
void ql_runtime_release(ql_runtime *runtime);

#endif
