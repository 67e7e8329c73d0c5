/* Simulated processors. On the virtual clock, the ql_charge calls of the processes on one processor take
 * turns in order of arrival; a process on none charges without contention. They do nothing on the real clock.
 */
#ifndef QUADLINK_INTERNAL_PROCESSOR_H
#define QUADLINK_INTERNAL_PROCESSOR_H

#include <quadlink/runtime.h>

typedef struct ql_processor ql_processor;

/* NULL if memory is short. */
ql_processor *ql_processor_new(void);
/* No process may charge to it afterwards. Accepts NULL. */
void ql_processor_free(ql_processor *processor);
/* Puts the calling process, and those that it spawns from now on, on the processor, or with NULL on none. */
void ql_processor_enter(ql_processor *processor);

/* A pointer that the processes on the caller's processor share, on either clock: it tells code that is given
 * no argument whose work it is doing. Set it before spawning. NULL where the caller is on no processor. */
void ql_processor_set_owner(void *owner);
void *ql_processor_owner(void);

/* Whether the caller runs on the virtual clock. */
bool ql_clock_is_virtual(void);

#endif
