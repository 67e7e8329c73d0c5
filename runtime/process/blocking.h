/* The ordinary threads that make a runtime's blocking calls: as many as have ever been under way at once. */
#ifndef RUNTIME_PROCESS_BLOCKING_H
#define RUNTIME_PROCESS_BLOCKING_H

#include "scheduler/process.h"

typedef struct ql_helper ql_helper;

/* All zero is empty. */
typedef struct ql_helper_pool {
    ql_lock lock;
    ql_helper *idle;
} ql_helper_pool;

/* Ends the threads. No call is under way. */
void ql_helper_pool_drain(ql_helper_pool *pool);

/* Notes simulated work done inside a blocking call, which is charged when the call returns. */
void ql_blocking_owe(ql_blocking_call *call, ql_time work);

#endif
