/* The tasks that have been submitted and have not ended, and the queues in which plain tasks wait for a node.
 */
#ifndef CLUSTER_FARM_MASTER_BACKLOG_H
#define CLUSTER_FARM_MASTER_BACKLOG_H

#include "farm/master/ledger.h"

typedef struct ql_tracked_task ql_tracked_task;

/* A slot is in at most one list at a time: a queue, a batch, or the spares. Lists link slots by index. */
typedef struct {
    uint64_t id;
    const void *input;
    ql_blob *const *blobs;
    ql_tracked_task *tracked; /* NULL for a plain task */
    uint32_t size;
    uint16_t blob_count, kind;
    uint32_t attempt;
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
    QL_LIST(ql_task_list) queues;
    size_t waiting; /* in all queues */
    /* The hosts other than the root whose queues have tasks, and some whose queues have run empty since. */
    QL_LIST(int) stocked;
    QL_LIST(bool) is_stocked; /* by host */
    size_t turn;              /* where the next search among those begins */
} ql_backlog;

static inline void ql_task_list_append(ql_backlog *backlog, ql_task_list *list, uint32_t slot) {
    if (list->count++ == 0)
        list->first = slot;
    else
        backlog->slots[list->last].next = slot;
    list->last = slot;
}

/* Removes the first slot of a list that is not empty. */
static inline uint32_t ql_task_list_take(ql_backlog *backlog, ql_task_list *list) {
    uint32_t slot = list->first;
    list->first = backlog->slots[slot].next;
    list->count--;
    return slot;
}

static inline void ql_backlog_free_slot(ql_backlog *backlog, uint32_t slot) {
    ql_task_list_append(backlog, &backlog->spare, slot);
}

void ql_backlog_clear(ql_backlog *backlog);
/* For the next host. */
ql_status ql_backlog_add_queue(ql_backlog *backlog);

/* Gives the task a slot, which is in no list. Slots may move. */
ql_status ql_backlog_add(ql_backlog *backlog, const ql_task *task, uint32_t *slot);
/* The host that holds most of the task's blobs, or 0 if none but the root does. */
int ql_backlog_best_host(const ql_backlog *backlog, uint32_t slot, const ql_ledger *ledger);
/* Puts a slot that is in no list into the queue of that host. */
void ql_backlog_queue(ql_backlog *backlog, uint32_t slot, const ql_ledger *ledger);
/* Adds and queues. */
ql_status ql_backlog_add_plain(ql_backlog *backlog, const ql_task *task, const ql_ledger *ledger);

/* For a host whose own queue is empty: the root's, or if that is empty too, the longest, or among many the
 * longest of a sample. */
ql_task_list *ql_backlog_queue_to_share(ql_backlog *backlog);

/* Takes the task that best suits the host out of the queues. One must be waiting. */
static inline uint32_t ql_backlog_draw(ql_backlog *backlog, int host) {
    ql_task_list *own = &backlog->queues.items[host];
    backlog->waiting--;
    return ql_task_list_take(backlog, own->count ? own : ql_backlog_queue_to_share(backlog));
}

/* Takes the task with this id out of the queues. False if it is not waiting there. */
bool ql_backlog_withdraw(ql_backlog *backlog, uint64_t id, uint32_t *slot);
/* Puts a list of tasks at the front of the root's queue, and empties it. */
void ql_backlog_return(ql_backlog *backlog, ql_task_list *tasks);
/* The same for the queue of a host that is gone. */
void ql_backlog_return_queue(ql_backlog *backlog, int host);

#endif
