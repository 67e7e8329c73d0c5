#include <quadlink/internal/error.h>

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static ql_error_slot *(*_Atomic locate_slot)(void);
static _Thread_local ql_error_slot thread_slot;
static pthread_key_t thread_slot_key; /* only its destructor matters: it frees a finished thread's text */
static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static char lost_text[] = "out of memory"; /* known by its address, so it must not be merged with a literal */

void ql_error_slot_clear(ql_error_slot *slot) {
    free(slot->owned);
    *slot = (ql_error_slot){0};
}

static void clear_at_thread_exit(void *slot) {
    ql_error_slot_clear(slot);
}

static void create_key(void) {
    pthread_key_create(&thread_slot_key, clear_at_thread_exit);
}

/* Never inlined: a process may change threads between two calls, so the thread-local's address must not be
 * kept. */
__attribute__((noinline)) static ql_error_slot *current_slot(void) {
    ql_error_slot *(*locate)(void) = atomic_load(&locate_slot);
    ql_error_slot *slot = locate ? locate() : NULL;
    if (slot)
        return slot;
    pthread_once(&key_once, create_key);
    pthread_setspecific(thread_slot_key, &thread_slot);
    return &thread_slot;
}

void ql_error_use_slots(ql_error_slot *(*locate)(void)) {
    atomic_store(&locate_slot, locate);
}

void ql_error_format(const char *format, ...) {
    int cause = errno;
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);

    ql_error_slot *slot = current_slot();
    ql_error_slot_clear(slot);
    slot->owned = text;
    slot->text = text ? text : lost_text;
    errno = cause;
}

void ql_error_constant(const char *text) {
    ql_error_slot *slot = current_slot();
    if (slot->owned)
        ql_error_slot_clear(slot);
    slot->text = text;
}

ql_status ql_error_text_status(void) {
    return current_slot()->text == lost_text ? QL_NO_MEMORY : QL_OK;
}

ql_error_slot ql_error_take(void) {
    ql_error_slot *slot = current_slot(), taken = {slot->text ? slot->text : "", slot->owned};
    *slot = (ql_error_slot){0};
    return taken;
}

void ql_error_restore(ql_error_slot *kept) {
    ql_error_slot *slot = current_slot();
    ql_error_slot_clear(slot);
    *slot = *kept;
    *kept = (ql_error_slot){0};
}

const char *ql_error_text(void) {
    const char *text = current_slot()->text;
    return text ? text : "";
}

const char *ql_status_name(ql_status status) {
    static const char *const names[] = {
        [QL_OK] = "QL_OK",
        [QL_TIMEOUT] = "QL_TIMEOUT",
        [QL_CLOSED] = "QL_CLOSED",
        [QL_CANCELLED] = "QL_CANCELLED",
        [QL_LINK_DOWN] = "QL_LINK_DOWN",
        [QL_DEADLOCK] = "QL_DEADLOCK",
        [QL_TOO_BIG] = "QL_TOO_BIG",
        [QL_MISUSE] = "QL_MISUSE",
        [QL_NO_MEMORY] = "QL_NO_MEMORY",
        [QL_INVALID] = "QL_INVALID",
        [QL_SYSTEM] = "QL_SYSTEM",
        [QL_FAILED] = "QL_FAILED",
        [QL_UNCONFIRMED] = "QL_UNCONFIRMED",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "an unknown status";
}
