#include "farm/master/backlog.h"

#include <quadlink/internal/error.h>
#include <stdlib.h>

static void prepend(ql_backlog *backlog, ql_task_list *list, uint32_t slot) {
    if (list->count++ == 0)
        list->last = slot;
    backlog->slots[slot].next = list->first;
    list->first = slot;
}

void ql_backlog_clear(ql_backlog *backlog) {
    free(backlog->slots);
    ql_list_free(&backlog->queues);
    ql_list_free(&backlog->stocked);
    ql_list_free(&backlog->is_stocked);
    *backlog = (ql_backlog){0};
}

ql_status ql_backlog_add_queue(ql_backlog *backlog) {
    QL_TRY(ql_list_reserve(&backlog->stocked, backlog->queues.count + 1 - backlog->stocked.count));
    QL_TRY(ql_list_append(&backlog->is_stocked, false));
    return ql_list_append(&backlog->queues, (ql_task_list){0});
}

static ql_status add_spares(ql_backlog *backlog) {
    uint32_t capacity = backlog->capacity ? 2 * backlog->capacity : 256;
    ql_task_slot *slots = capacity ? reallocarray(backlog->slots, capacity, sizeof *slots) : NULL;
    if (!slots)
        return ql_out_of_memory();
    memset(slots + backlog->capacity, 0, (capacity - backlog->capacity) * sizeof *slots);
    backlog->slots = slots;
    while (backlog->capacity < capacity)
        ql_backlog_free_slot(backlog, backlog->capacity++);
    return QL_OK;
}

static inline ql_status add(ql_backlog *backlog, const ql_task *task, uint32_t *slot) {
    if (backlog->spare.count == 0)
        QL_TRY(add_spares(backlog));
    *slot = ql_task_list_take(backlog, &backlog->spare);
    backlog->slots[*slot] = (ql_task_slot){.id = task->id,
                                           .input = task->input,
                                           .blobs = task->blobs,
                                           .size = (uint32_t)task->size,
                                           .blob_count = task->blob_count,
                                           .kind = task->kind,
                                           .attempt = 1};
    return QL_OK;
}

ql_status ql_backlog_add(ql_backlog *backlog, const ql_task *task, uint32_t *slot) {
    return add(backlog, task, slot);
}

static size_t bytes_held(const ql_task_slot *task, const ql_ledger *ledger, int host) {
    size_t bytes = 0;
    for (size_t i = 0; i < task->blob_count; i++)
        if (ql_ledger_holds(ledger, task->blobs[i], host))
            bytes += task->blobs[i]->size;
    return bytes;
}

static bool lacks_nothing(const ql_task_slot *task, const ql_ledger *ledger, int host) {
    for (size_t i = 0; i < task->blob_count; i++)
        if (!ql_ledger_holds(ledger, task->blobs[i], host))
            return false;
    return true;
}

/* Of the other hosts that hold the first blob, the one that lacks least, and then the one with the least to
 * do. The root is left for last because it can take any task without a blob having to travel. */
static int best_holder(const ql_backlog *backlog, const ql_task_slot *task, const ql_ledger *ledger) {
    enum { MOST_COMPARED = 8 }; /* a blob that very many hold will do well enough on any of them */
    const ql_task_list *queues = backlog->queues.items;
    const ql_holder *holders;
    size_t count = ql_ledger_holders(ledger, task->blobs[0], &holders), best_bytes = 0;
    int best = 0;
    for (size_t i = 0; i < count && i < MOST_COMPARED; i++) {
        int host = holders[(i + task->id) % count].host;
        size_t bytes = host ? bytes_held(task, ledger, host) : 0;
        bool less_busy = best && bytes == best_bytes && queues[host].count < queues[best].count;
        if (bytes > best_bytes || less_busy) {
            best = host;
            best_bytes = bytes;
        }
    }
    return best;
}

int ql_backlog_best_host(const ql_backlog *backlog, uint32_t slot, const ql_ledger *ledger) {
    const ql_task_slot *task = &backlog->slots[slot];
    return task->blob_count && backlog->queues.count > 1 ? best_holder(backlog, task, ledger) : 0;
}

void ql_backlog_queue(ql_backlog *backlog, uint32_t slot, const ql_ledger *ledger) {
    int host = ql_backlog_best_host(backlog, slot, ledger);
    /* A host begins on the tasks whose blobs it has, while the blobs of the rest are on their way. */
    if (host && lacks_nothing(&backlog->slots[slot], ledger, host))
        prepend(backlog, &backlog->queues.items[host], slot);
    else
        ql_task_list_append(backlog, &backlog->queues.items[host], slot);
    backlog->waiting++;
    if (host && !backlog->is_stocked.items[host]) {
        backlog->is_stocked.items[host] = true;
        backlog->stocked.items[backlog->stocked.count++] = host;
    }
}

ql_status ql_backlog_add_plain(ql_backlog *backlog, const ql_task *task, const ql_ledger *ledger) {
    uint32_t slot;
    QL_TRY(add(backlog, task, &slot));
    if (task->blob_count) {
        ql_backlog_queue(backlog, slot, ledger);
    } else {
        ql_task_list_append(backlog, backlog->queues.items, slot);
        backlog->waiting++;
    }
    return QL_OK;
}

ql_task_list *ql_backlog_queue_to_share(ql_backlog *backlog) {
    enum { MOST_COMPARED = 64 };
    ql_task_list *queues = backlog->queues.items, *longest = queues;
    if (queues[0].count > 0)
        return queues;
    bool takes_all = backlog->stocked.count <= MOST_COMPARED;
    size_t at = takes_all ? 0 : backlog->turn;
    for (size_t compared = 0; compared < MOST_COMPARED && compared < backlog->stocked.count;) {
        at = at < backlog->stocked.count ? at : 0;
        int host = backlog->stocked.items[at];
        ql_task_list *queue = &queues[host];
        if (queue->count == 0) {
            backlog->is_stocked.items[host] = false;
            backlog->stocked.items[at] = backlog->stocked.items[--backlog->stocked.count];
            continue;
        }
        if (queue->count > longest->count || (queue->count == longest->count && queue < longest))
            longest = queue;
        at++;
        compared++;
    }
    backlog->turn = at;
    return longest;
}

static bool withdraw_from(ql_backlog *backlog, ql_task_list *queue, uint64_t id, uint32_t *slot) {
    ql_task_slot *slots = backlog->slots;
    uint32_t before = 0, at = queue->first, passed = 0;
    for (; passed < queue->count && slots[at].id != id; passed++) {
        before = at;
        at = slots[at].next;
    }
    if (passed == queue->count)
        return false;
    *(passed ? &slots[before].next : &queue->first) = slots[at].next;
    if (queue->last == at)
        queue->last = before;
    queue->count--;
    backlog->waiting--;
    *slot = at;
    return true;
}

bool ql_backlog_withdraw(ql_backlog *backlog, uint64_t id, uint32_t *slot) {
    for (size_t host = 0; host < backlog->queues.count; host++)
        if (withdraw_from(backlog, &backlog->queues.items[host], id, slot))
            return true;
    return false;
}

void ql_backlog_return(ql_backlog *backlog, ql_task_list *tasks) {
    ql_task_list *queue = &backlog->queues.items[0];
    if (tasks->count == 0)
        return;
    backlog->slots[tasks->last].next = queue->first;
    queue->first = tasks->first;
    if (queue->count == 0)
        queue->last = tasks->last;
    queue->count += tasks->count;
    backlog->waiting += tasks->count;
    *tasks = (ql_task_list){0};
}

void ql_backlog_return_queue(ql_backlog *backlog, int host) {
    backlog->waiting -= backlog->queues.items[host].count;
    ql_backlog_return(backlog, &backlog->queues.items[host]);
}
