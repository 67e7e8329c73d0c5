/* What the runtime knows of a process. The record lies at the top of the process's own stack, so that a
 * parked process costs one page. */
#ifndef RUNTIME_SCHEDULER_PROCESS_H
#define RUNTIME_SCHEDULER_PROCESS_H

#include "machine/context.h"
#include "machine/stack.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/mailbox.h>
#include <quadlink/internal/processor.h>

typedef struct ql_process ql_process;
typedef struct ql_worker ql_worker;
typedef struct ql_waiter ql_waiter;
typedef struct ql_guard_waiter ql_guard_waiter;
typedef struct ql_blocking_call ql_blocking_call;

/* A place where processes wait; wait.h gives the rules. All zero is empty. */
typedef struct {
    ql_lock lock;             /* guards the queue, and the state of the object that holds this point */
    ql_waiter *_Atomic first; /* a ring, in order of arrival */
} ql_wait_point;

/* A process's place in one point's queue, with what it has to give or where it wants what it takes. */
struct ql_waiter {
    ql_waiter *next, *previous;
    ql_process *process;
    void *data;
    size_t size; /* of a sender's data, or of a receiver's buffer */
    union {
        ql_message *message;       /* a sender's, if it sends one whole */
        ql_message **message_slot; /* a receiver's, if it wants one whole */
    };
    size_t *size_slot;  /* a receiver's, or NULL */
    unsigned char side; /* a ql_side, while it is queued at a channel */
    bool in_choice;     /* one of several for the same process, of which only one may be claimed */
    atomic_bool queued; /* kept only in a choice */
};

struct ql_process {
    /* These and `waiter` are all that a message touches. */
    _Alignas(QL_CACHE_LINE) ql_context context;
    ql_process *next_ready;
    ql_worker *worker; /* the last to run it */
    ql_runtime *runtime;
    ql_wait_point *_Atomic approaching; /* where an interrupter should look for it */
    ql_wait_point *_Atomic parked_at;   /* written under that point's lock */
    const char *awaits;                 /* for the deadlock report */
    unsigned place_on_trail;            /* of its last turn; see trail.h */
    unsigned char wake_status;          /* a ql_status */
    atomic_bool cancelled;
    atomic_bool expired; /* the deadline of the current call has passed */
    bool borrows_guard;
    _Alignas(QL_CACHE_LINE) ql_waiter waiter;

    const ql_process *heard_by;      /* see serving.h; only ever compared */
    ql_wait_point own_point;         /* where it parks during a choice */
    ql_waiter *_Atomic chosen;       /* the choice's claim: NULL while it is open */
    ql_guard_waiter *choice_waiters; /* kept from one choice to the next */
    size_t choice_capacity;
    size_t timer_index; /* its place in the heap of timers, or 0; under their lock */

    void (*body)(void *);
    void *arg;
    ql_stack *stack;
    ql_group *group;
    ql_process *next_member, *previous_member; /* under the group's lock */
    ql_processor *processor;
    ql_time set_aside;      /* how far its work clock lags */
    ql_time polled_until;   /* on the virtual clock, when its last poll ended, */
    int64_t polls;          /* and how many it has made with no other wait that took time */
    uint64_t meetings_seen; /* the runtime's, at that poll */
    ql_blocking_call *call; /* the one under way */
    ql_error_slot error;
    char name[32];
};

enum { QL_PREFETCHED_STACK = 3 * QL_CACHE_LINE };

/* Starts to fetch what a message touches: the record's first lines, the saved registers and the frame above.
 */
QL_INLINE void ql_process_prefetch(const char *process, const char *stack_pointer) {
    ql_prefetch(process);
    ql_prefetch(process + offsetof(ql_process, waiter));
    for (size_t offset = 0; offset < QL_PREFETCHED_STACK; offset += QL_CACHE_LINE)
        ql_prefetch(stack_pointer + offset);
}

static inline ql_process *ql_process_on(const ql_stack *stack) {
    return (ql_process *)stack->top - 1;
}

#endif
