/* Which of a node's tasks are cancelled. The process that reads the master's orders marks them, and the
 * worker asks before each call of the service. A task is known by its batch's number and its position there.
 */
#ifndef CLUSTER_FARM_NODE_CANCELLATION_H
#define CLUSTER_FARM_NODE_CANCELLATION_H

#include "farm/protocol.h"

#include <pthread.h>

typedef struct {
    uint32_t number, count;
    bool *cancelled; /* by position; NULL while none is */
} ql_batch_marks;

/* All zero but the lock is an empty one. Any thread may use it, and the lock guards the rest. */
typedef struct {
    pthread_mutex_t lock;
    ql_batch_marks batches[QL_BATCHES_AT_ONCE]; /* by number, modulo their count */
    /* The service call that is under way: its process's group or NULL, its batch, and its tasks' positions.
     */
    ql_group *caller;
    uint32_t number, first, end;
    bool interrupted;
} ql_cancellation;

void ql_cancellation_clear(ql_cancellation *self);

/* For each batch that the node accepts. */
void ql_cancellation_open_batch(ql_cancellation *self, uint32_t number, uint32_t count);
/* Marks the `count` positions that the reader holds, and cancels a call that runs any of them. A batch that
 * the node no longer has is ignored. */
ql_status ql_cancellation_mark(ql_cancellation *self, uint32_t number, ql_reader *positions, uint32_t count);

/* How many tasks from `first` on are cancelled, before one that is not. */
size_t ql_cancellation_count_marked(ql_cancellation *self, uint32_t number, size_t first);
/* Begins a call by the only process of `caller`, for at most `count` tasks from `first` on. It gives how many
 * of them come before one that is cancelled. With 0, no call has begun. */
size_t ql_cancellation_begin_call(ql_cancellation *self, ql_group *caller, uint32_t number, size_t first,
                                  size_t count);
/* Whether the caller's group was cancelled during the call. */
bool ql_cancellation_end_call(ql_cancellation *self);

#endif
