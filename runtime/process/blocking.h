/* The ordinary threads that make a runtime's blocking calls: as many as have ever been under way at once. */
#ifndef RUNTIME_PROCESS_BLOCKING_H
#define RUNTIME_PROCESS_BLOCKING_H

#include "machine/floating.h"
#include "scheduler/process.h"

/* It lives on the stack of the process, which waits for it. */
struct ql_blocking_call {
    ql_wait_point point; /* its lock guards `done` and `cancel_descriptor` */
    bool done;
    int cancel_descriptor; /* -1 until the call asks for one */
    ql_time owed;          /* simulated work done inside the call, which is charged when it returns */
    ql_floating floating;  /* these two go from the process to the call, and back */
    int error_number;
    ql_process *process;
    void (*function)(void *);
    void *arg;
};

typedef struct ql_helper ql_helper;

/* All zero is empty. */
typedef struct ql_helper_pool {
    ql_lock lock;
    ql_helper *idle;
} ql_helper_pool;

/* Ends the threads. No call is under way. */
void ql_helper_pool_drain(ql_helper_pool *pool);

#endif
