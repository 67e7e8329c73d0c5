/* The order of turns for a server and its clients, when several threads share jobs of a few microseconds.
 *
 * In order of arrival, a server that has heard one client parks until that client comes for its answer, and
 * then waits behind the client's job. Only one job is ever ready, so it is the server that idle threads
 * steal, once a job, and the cache misses eat the gain. Three rules let it answer everybody in one go
 * instead, and leave a batch of jobs to steal:
 *
 * - A sender that has been heard goes to the front of the queue, to come for its answer.
 * - If it then receives from the process that heard it, it goes to the back, and that process carries on.
 * - An ALT with nothing ready goes to the back once before it queues on all its channels.
 *
 * A process goes to the front only once until it has been at the back, so nobody starves, and senders that
 * expect no answer keep the usual order. The rules hold while a worker's `short_jobs` is set. */
#ifndef RUNTIME_SCHEDULER_SERVING_H
#define RUNTIME_SCHEDULER_SERVING_H

#include "scheduler/worker.h"

/* Stands for ql_wake, once the caller has a parked sender's message. It may switch, and answers QL_OK. */
ql_status ql_serving_wake_sender(ql_process *self, ql_process *sender);
/* Lets those that are ready run first. */
void ql_serving_stand_back(ql_process *self);

/* The caller is about to wait for a sender, who will wake it at the back, unless its time is up. */
QL_INLINE void ql_serving_note_wait(ql_process *self) {
    if (!ql_peek(&self->expired))
        self->heard_by = NULL;
}

#endif
