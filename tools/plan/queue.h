/* Which waiting step starts next. Like a cluster's scheduler, it is told how long each step is expected to
 * take, and never how long it will. An individual has at most one step waiting or running. */
#ifndef TOOLS_PLAN_QUEUE_H
#define TOOLS_PLAN_QUEUE_H

#include <quadlink/runtime.h>

typedef struct ql_step_queue ql_step_queue;

/* NULL if memory is short. */
ql_step_queue *ql_step_queue_new(size_t individuals, int64_t processors, bool backfill);
/* Accepts NULL. */
void ql_step_queue_free(ql_step_queue *queue);

void ql_step_queue_add(ql_step_queue *queue, uint32_t individual, int64_t width, double expected_ns);
/* Chooses a step for which processors are free, and counts it as running. False if none may start now. */
bool ql_step_queue_start(ql_step_queue *queue, ql_time now, uint32_t *individual);
void ql_step_queue_finish(ql_step_queue *queue, uint32_t individual);

#endif
