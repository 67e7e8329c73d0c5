/* Recording a failure's text, which ql_error_text returns. A text names the place, the cause and the way out,
 * in lower case and without a final stop: `job.yaml:6:3: unknown key "populaton"; did you mean "population"?`
 */
#ifndef QUADLINK_INTERNAL_ERROR_H
#define QUADLINK_INTERNAL_ERROR_H

#include <quadlink/status.h>

#define QL_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Records the text and gives the status: `return ql_fail(QL_INVALID, "...")`. The arguments may include
 * ql_error_text(), to add a place to the last failure, and the format may hold %m. */
#define ql_fail(status, ...) (ql_error_format(__VA_ARGS__), (ql_status)(status))
#define ql_out_of_memory() (ql_error_constant("out of memory"), (ql_status)QL_NO_MEMORY)

/* Returns the call's status from the enclosing function unless it is QL_OK. */
#define QL_TRY(call)                                                                                         \
    do {                                                                                                     \
        ql_status tried_status = (call);                                                                     \
        if (tried_status != QL_OK)                                                                           \
            return tried_status;                                                                             \
    } while (0)

void ql_error_format(const char *format, ...) QL_PRINTF(1, 2);
/* Records a text that lives for ever, without allocating. */
void ql_error_constant(const char *text);
/* QL_NO_MEMORY if there was no room for the last failure's text. Check it before storing that text as data.
 */
ql_status ql_error_text_status(void);

/* Where one process or thread keeps its last failure. All zero is empty. */
typedef struct {
    const char *text;
    char *owned; /* the allocation behind `text`, if it has one */
} ql_error_slot;

void ql_error_slot_clear(ql_error_slot *slot);

/* These carry a failure's text past calls that may fail in their turn, or to another process. Neither
 * allocates. The first leaves the caller with no last failure, and what it gives must be restored or cleared.
 * The second empties `kept`. */
ql_error_slot ql_error_take(void);
void ql_error_restore(ql_error_slot *kept);

/* Lets the runtime give each process a slot of its own. Where `locate` returns NULL, the thread's is used. */
void ql_error_use_slots(ql_error_slot *(*locate)(void));

#endif
