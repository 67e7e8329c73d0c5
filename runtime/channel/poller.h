/* Waiting for descriptors. One thread watches them all for a runtime, from the first wait on.
 *
 * - Each descriptor has a wait point for reading and one for writing, which last as long as the runtime.
 * - A waiter is queued before the kernel is asked to watch, and the kernel reports a descriptor that is ready
 *   already, so no event is lost.
 * - Being woken is only a hint, and the process then looks for itself. So a watch that outlives its waiter,
 *   or its descriptor, does no harm, and is never withdrawn.
 * - The mutex is taken after a process's own point, and nobody is woken under it. */
#ifndef RUNTIME_CHANNEL_POLLER_H
#define RUNTIME_CHANNEL_POLLER_H

#include "scheduler/wait.h"

typedef struct {
    ql_wait_point point;
    atomic_uint_fast64_t served; /* as a channel's */
} ql_descriptor_point;

/* All zero but for the mutex is unused. */
typedef struct ql_poller {
    pthread_mutex_t mutex;        /* guards the rest, and changes to what the kernel watches */
    ql_descriptor_point **points; /* for each descriptor, NULL or a pair */
    size_t count;
    bool started;
    int epoll, stop;
    pthread_t thread;
} ql_poller;

/* QL_OK if the descriptor is ready, and QL_TIMEOUT, with no text, if it is not. */
ql_status ql_descriptor_poll(int descriptor, ql_readiness readiness);
/* NULL if the descriptor is not open, or memory is short. */
ql_descriptor_point *ql_poller_point(ql_poller *poller, int descriptor, ql_readiness readiness);
/* Sees that those who are queued at the descriptor's points are woken when it is ready. */
ql_status ql_poller_watch(ql_poller *poller, int descriptor);
/* Nobody waits any more. */
void ql_poller_close(ql_poller *poller);

#endif
