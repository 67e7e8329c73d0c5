/* A suspended flow of control, and the switch from one to another. */
#ifndef RUNTIME_MACHINE_CONTEXT_H
#define RUNTIME_MACHINE_CONTEXT_H

#include "machine/lock.h"

#include <quadlink/status.h>

#include <stddef.h>

#ifdef __has_feature
#define QL_HAS_FEATURE(name) __has_feature(name)
#else
#define QL_HAS_FEATURE(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || QL_HAS_FEATURE(address_sanitizer)
#define QL_ADDRESS_SANITIZER
#define QL_SANITIZED
#elif defined(__SANITIZE_THREAD__) || QL_HAS_FEATURE(thread_sanitizer)
#define QL_THREAD_SANITIZER
#define QL_SANITIZED
#endif

typedef struct ql_context ql_context;
struct ql_context {
    void *stack_pointer;
#ifdef QL_SANITIZED
    void *shadow; /* ThreadSanitizer's fiber, or AddressSanitizer's fake stack */
    const void *bottom;
    size_t size;
    ql_context *previous; /* who switched to this one, and the lock that it left */
    ql_lock *to_release;
    bool ended;
#endif
};

/* Where a thread keeps what, like the registers, belongs to whichever context it is running. */
typedef struct {
    int *error_number;
    void *exceptions;       /* C++'s list of caught exceptions, and its count of those in flight */
    void *no_exceptions[2]; /* stands in for them in a program without C++ */
} ql_thread_state;

/* For the calling thread. */
void ql_thread_state_locate(ql_thread_state *state);

/* Saves the registers, the floating-point environment and the thread's state on the stack, and the stack
 * pointer in *save; moves to the stack `target`; only then frees `release`, after which another thread may
 * resume what was saved. The call that saved `target` returns `result`. */
ql_status ql_jump(void **save, void *target, ql_lock *release, ql_status result,
                  const ql_thread_state *thread);

/* Makes a context that will call `entry` with itself, on the stack [bottom, top). `entry` starts with
 * ql_context_arrive, and ends with ql_context_end and a switch. It has the caller's floating-point
 * environment, no exception, and an errno of 0. */
void ql_context_prepare(ql_context *context, char *bottom, char *top, void (*entry)(ql_context *));

#ifdef QL_SANITIZED

/* Makes `context` stand for the calling thread's own stack. */
void ql_context_adopt_thread(ql_context *context);
ql_status ql_context_switch(ql_context *from, ql_context *to, ql_lock *release, ql_status result,
                            const ql_thread_state *thread);
void ql_context_arrive(ql_context *context);
/* The running context's next switch is its last. */
void ql_context_end(ql_context *context);
/* Forgets a suspended context that will never be resumed. */
void ql_context_discard(ql_context *context);

#else

QL_INLINE ql_status ql_context_switch(ql_context *from, ql_context *to, ql_lock *release, ql_status result,
                                      const ql_thread_state *thread) {
    return ql_jump(&from->stack_pointer, to->stack_pointer, release, result, thread);
}
#define ql_context_adopt_thread(context) ((void)(context))
#define ql_context_arrive(context) ((void)(context))
#define ql_context_end(context) ((void)(context))
#define ql_context_discard(context) ((void)(context))

#endif
#endif
