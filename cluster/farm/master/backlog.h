/* The tasks that have been submitted and have no result yet, and the queues in which they wait for a node. */
#ifndef CLUSTER_FARM_MASTER_BACKLOG_H
#define CLUSTER_FARM_MASTER_BACKLOG_H

#include "farm/master/ledger.h"

/* A task is in exactly one list at a time: a queue, a batch, or the spares. Lists link slots by index. */
typedef struct {
    ql_task task;
    uint32_t next;
} ql_task_slot;

/* All zero is an empty list. */
typedef struct {
    uint32_t first, last, count;
} ql_task_list;

/* All zero is an empty backlog. */
typedef struct {
    ql_task_slot *slots;
    uint32_t capacity;
    ql_task_list spare;
    /* One for each host, with the tasks whose blobs it holds. The root holds every blob, so its queue also
     * has the tasks that no other host is suited to. */
    ql_task_list *queues;
    size_t host_count;
    size_t waiting; /* in all queues */
} ql_backlog;

void ql_backlog_clear(ql_backlog *backlog);
ql_status ql_backlog_add_host(ql_backlog *backlog);

ql_status ql_backlog_add(ql_backlog *backlog, const ql_task *task, const ql_ledger *ledger);
/* Moves the task that best suits the host to the end of `batch`, and returns it. One must be waiting. */
const ql_task *ql_backlog_draw(ql_backlog *backlog, int host, ql_task_list *batch);
/* Removes the batch's first task, which has its result, and returns its id. */
uint64_t ql_backlog_finish(ql_backlog *backlog, ql_task_list *batch);
/* Puts what is left of a batch at the front of the root's queue, and empties it. */
void ql_backlog_return(ql_backlog *backlog, ql_task_list *batch);
/* The same for the queue of a host that is gone. */
void ql_backlog_return_queue(ql_backlog *backlog, int host);

#endif
