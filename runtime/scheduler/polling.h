/* Giving way, so that a process that polls in a loop starves nobody. */
#ifndef RUNTIME_SCHEDULER_POLLING_H
#define RUNTIME_SCHEDULER_POLLING_H

#include "scheduler/worker.h"

/* Lets the processes that are ready, and those whose timers are due, run first. It ignores cancellation. */
void ql_give_way(ql_process *self);
/* The same for a call whose deadline has passed, which on the virtual clock may let time pass too. */
void ql_end_poll(ql_process *self);

#endif
