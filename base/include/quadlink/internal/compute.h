/* Long computations in the layers that know nothing of processes. Within a runtime these calls share the
 * threads with its other processes. Anywhere else they simply compute in the caller. */
#ifndef QUADLINK_INTERNAL_COMPUTE_H
#define QUADLINK_INTERNAL_COMPUTE_H

#include <quadlink/status.h>
#include <stdbool.h>
#include <stddef.h>

typedef void ql_compute_body(size_t begin, size_t end, void *arg);

/* Call it every few tens of microseconds, to let others run. */
void ql_compute_pace(void);
/* Calls `body` for chunks of up to `grain` that cover [0, count) once, on all threads. */
ql_status ql_compute_in_parallel(size_t count, size_t grain, ql_compute_body *body, void *arg);
/* For a long call that cannot pace itself. QL_OK means that it ran. */
ql_status ql_compute_on_own_thread(void (*call)(void *), void *arg);

typedef struct {
    bool (*pace)(void);
    ql_status (*in_parallel)(size_t count, size_t grain, ql_compute_body *body, void *arg);
    ql_status (*on_own_thread)(void (*call)(void *), void *arg);
} ql_compute_calls;

/* For the runtime. The table lives for ever, and its calls work outside a process too. */
void ql_compute_use(const ql_compute_calls *calls);

#endif
