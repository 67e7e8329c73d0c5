#include "farm/master/backlog.h"

#include <quadlink/internal/error.h>
#include <stdlib.h>

static void append(ql_backlog *backlog, ql_task_list *list, uint32_t slot) {
    if (list->count++ == 0)
        list->first = slot;
    else
        backlog->slots[list->last].next = slot;
    list->last = slot;
}

static void prepend(ql_backlog *backlog, ql_task_list *list, uint32_t slot) {
    if (list->count++ == 0)
        list->last = slot;
    backlog->slots[slot].next = list->first;
    list->first = slot;
}

static uint32_t take_first(ql_backlog *backlog, ql_task_list *list) {
    uint32_t slot = list->first;
    list->first = backlog->slots[slot].next;
    list->count--;
    return slot;
}

void ql_backlog_clear(ql_backlog *backlog) {
    free(backlog->slots);
    free(backlog->queues);
    *backlog = (ql_backlog){0};
}

ql_status ql_backlog_add_host(ql_backlog *backlog) {
    ql_task_list *queues = reallocarray(backlog->queues, backlog->host_count + 1, sizeof *queues);
    if (!queues)
        return ql_out_of_memory();
    backlog->queues = queues;
    queues[backlog->host_count++] = (ql_task_list){0};
    return QL_OK;
}

static ql_status add_spares(ql_backlog *backlog) {
    uint32_t capacity = backlog->capacity ? 2 * backlog->capacity : 256;
    ql_task_slot *slots = capacity ? reallocarray(backlog->slots, capacity, sizeof *slots) : NULL;
    if (!slots)
        return ql_out_of_memory();
    memset(slots + backlog->capacity, 0, (capacity - backlog->capacity) * sizeof *slots);
    backlog->slots = slots;
    while (backlog->capacity < capacity)
        append(backlog, &backlog->spare, backlog->capacity++);
    return QL_OK;
}

static size_t bytes_held(const ql_task *task, const ql_ledger *ledger, int host) {
    size_t bytes = 0;
    for (size_t i = 0; i < task->blob_count; i++)
        if (ql_ledger_holds(ledger, task->blobs[i], host))
            bytes += task->blobs[i]->size;
    return bytes;
}

static bool lacks_nothing(const ql_task *task, const ql_ledger *ledger, int host) {
    for (size_t i = 0; i < task->blob_count; i++)
        if (!ql_ledger_holds(ledger, task->blobs[i], host))
            return false;
    return true;
}

/* Of the other hosts that hold the first blob, the one that lacks least, and then the one with the least to
 * do. The root is left for last because it can take any task for nothing. */
static int best_host(const ql_backlog *backlog, const ql_task *task, const ql_ledger *ledger) {
    enum { MOST_COMPARED = 8 }; /* a blob that very many hold will do well enough on any of them */
    const ql_holder *holders;
    size_t count = ql_ledger_holders(ledger, task->blobs[0], &holders), best_bytes = 0;
    int best = 0;
    for (size_t i = 0; i < count && i < MOST_COMPARED; i++) {
        int host = holders[(i + task->id) % count].host;
        size_t bytes = host ? bytes_held(task, ledger, host) : 0;
        bool less_busy =
            best && bytes == best_bytes && backlog->queues[host].count < backlog->queues[best].count;
        if (bytes > best_bytes || less_busy) {
            best = host;
            best_bytes = bytes;
        }
    }
    return best;
}

ql_status ql_backlog_add(ql_backlog *backlog, const ql_task *task, const ql_ledger *ledger) {
    if (backlog->spare.count == 0)
        QL_TRY(add_spares(backlog));
    uint32_t slot = take_first(backlog, &backlog->spare);
    backlog->slots[slot].task = *task;
    int host = task->blob_count && backlog->host_count > 1 ? best_host(backlog, task, ledger) : 0;
    /* A host begins on those that need no cargo, while the cargo of the rest is on its way. */
    (host && lacks_nothing(task, ledger, host) ? prepend : append)(backlog, &backlog->queues[host], slot);
    backlog->waiting++;
    return QL_OK;
}

static ql_task_list *longest_queue(ql_backlog *backlog) {
    ql_task_list *longest = backlog->queues;
    for (size_t host = 1; host < backlog->host_count; host++)
        if (backlog->queues[host].count > longest->count)
            longest = &backlog->queues[host];
    return longest;
}

const ql_task *ql_backlog_draw(ql_backlog *backlog, int host, ql_task_list *batch) {
    ql_task_list *queue = &backlog->queues[host];
    if (queue->count == 0)
        queue = backlog->queues[0].count ? &backlog->queues[0] : longest_queue(backlog);
    uint32_t slot = take_first(backlog, queue);
    append(backlog, batch, slot);
    backlog->waiting--;
    return &backlog->slots[slot].task;
}

uint64_t ql_backlog_finish(ql_backlog *backlog, ql_task_list *batch) {
    uint32_t slot = take_first(backlog, batch);
    append(backlog, &backlog->spare, slot);
    return backlog->slots[slot].task.id;
}

void ql_backlog_return(ql_backlog *backlog, ql_task_list *batch) {
    ql_task_list *queue = &backlog->queues[0];
    if (batch->count == 0)
        return;
    backlog->slots[batch->last].next = queue->first;
    queue->first = batch->first;
    if (queue->count == 0)
        queue->last = batch->last;
    queue->count += batch->count;
    backlog->waiting += batch->count;
    *batch = (ql_task_list){0};
}

void ql_backlog_return_queue(ql_backlog *backlog, int host) {
    backlog->waiting -= backlog->queues[host].count;
    ql_backlog_return(backlog, &backlog->queues[host]);
}
