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
/* A second's worth of each kind of work. With 0 it is free, as it is on a new processor. */
typedef struct {
    double operations;
    double breeding; /* in bytes */
} ql_speeds;

void ql_processor_set_speeds(ql_processor *processor, ql_speeds speeds);
/* Puts the calling process, and those that it spawns from now on, on the processor, or with NULL on none. */
void ql_processor_enter(ql_processor *processor);

/* As ql_charge, from any process, but ahead of such charges, even one under way. That is how a computing node
 * still talks. Interruptions take turns among themselves. */
ql_status ql_processor_interrupt(ql_processor *processor, ql_time work);

/* Charges by the speeds of the caller's processor. Breeding interrupts, since on the real clock the master
 * never waits for an evaluation on its own node either. */
ql_status ql_charge_operations(double count);
ql_status ql_charge_breeding(double bytes);

/* To the nearest nanosecond; 0 if `per_second` is. */
ql_time ql_time_for(double amount, double per_second);

/* A pointer that the processes on the caller's processor share, on either clock: it tells code that is given
 * no argument whose work it is doing. Set it before spawning. NULL where the caller is on no processor. */
void ql_processor_set_owner(void *owner);
void *ql_processor_owner(void);

/* Whether the caller runs on the virtual clock. */
bool ql_clock_is_virtual(void);

#endif
