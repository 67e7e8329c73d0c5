#include "machine/context.h"

#include "machine/floating.h"

#include <errno.h>
#include <stdint.h>

#ifdef QL_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif
#ifdef QL_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

void ql_jump_start(void);

/* Of the Itanium C++ ABI, section 2.2.2. It is weak, so that C programs need no C++ library. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern void *__cxa_get_globals(void) __attribute__((weak));

void ql_thread_state_locate(ql_thread_state *state) {
    *state = (ql_thread_state){.error_number = &errno,
                               .exceptions = __cxa_get_globals ? __cxa_get_globals() : state->no_exceptions};
}

/* What ql_jump pops. */
typedef struct {
    void *exceptions[2];
    ql_floating floating;
    int64_t error_number;
    ql_context *argument;
    void (*entry)(ql_context *);
#ifdef __x86_64__
    uint64_t other_registers[3];
#else
    uint64_t other_registers[16];
#endif
    void *frame_pointer;
    void (*resume_at)(void);
} first_frame;

void ql_context_prepare(ql_context *context, char *bottom, char *top, void (*entry)(ql_context *)) {
    first_frame *frame = (first_frame *)top - 1;
    *frame = (first_frame){
        .floating = ql_floating_get(), .argument = context, .entry = entry, .resume_at = ql_jump_start};
    *context = (ql_context){.stack_pointer = frame};
    (void)bottom;
#ifdef QL_ADDRESS_SANITIZER
    context->bottom = bottom;
    context->size = (size_t)(top - bottom);
#endif
#ifdef QL_THREAD_SANITIZER
    context->shadow = __tsan_create_fiber(0);
#endif
}

#ifdef QL_SANITIZED

void ql_context_adopt_thread(ql_context *context) {
    *context = (ql_context){0};
#ifdef QL_THREAD_SANITIZER
    context->shadow = __tsan_get_current_fiber();
#endif
}

/* ThreadSanitizer cannot see a release in assembly, so here the lock is freed on arrival instead. */
ql_status ql_context_switch(ql_context *from, ql_context *to, ql_lock *release, ql_status result,
                            const ql_thread_state *thread) {
    static ql_lock no_lock;
    to->previous = from;
    to->to_release = release;
#ifdef QL_ADDRESS_SANITIZER
    __sanitizer_start_switch_fiber(from->ended ? NULL : &from->shadow, to->bottom, to->size);
#else
    __tsan_switch_to_fiber(to->shadow, 0);
#endif
    result = ql_jump(&from->stack_pointer, to->stack_pointer, &no_lock, result, thread);
    ql_context_arrive(from);
    return result;
}

void ql_context_arrive(ql_context *context) {
    ql_context *previous = context->previous;
#ifdef QL_ADDRESS_SANITIZER
    __sanitizer_finish_switch_fiber(context->shadow, &previous->bottom, &previous->size);
#endif
    if (previous->ended)
        ql_context_discard(previous);
    ql_lock_release(context->to_release);
}

void ql_context_end(ql_context *context) {
    context->ended = true;
}

void ql_context_discard(ql_context *context) {
#ifdef QL_ADDRESS_SANITIZER
    /* The frames that never returned are still poisoned, and the stack will be used again. */
    const char *top = (const char *)context->bottom + context->size;
    __asan_unpoison_memory_region(context->stack_pointer, (size_t)(top - (char *)context->stack_pointer));
#else
    __tsan_destroy_fiber(context->shadow);
#endif
}

#endif
