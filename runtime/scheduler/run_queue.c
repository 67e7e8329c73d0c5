#include "scheduler/run_queue.h"

#include "machine/fence.h"

enum {
    UNDISTURBED_UNTIL_PRIVATE = 2048, /* by then the locks have cost about as much as a membarrier */
    LARGEST_THEFT = 64,               /* the owner waits while the thief walks the list */
    DEEPEST_SHUFFLE = 32
};

void ql_run_queue_init(ql_run_queue *queue, bool may_be_private) {
    *queue = (ql_run_queue){.may_be_private = may_be_private, .shared = !may_be_private};
}

static void release_as_owner(ql_run_queue *queue) {
    if (++queue->undisturbed > UNDISTURBED_UNTIL_PRIVATE && queue->may_be_private)
        ql_poke(&queue->shared, false);
    ql_lock_release(&queue->lock);
}

void ql_run_queue_push_shared(ql_run_queue *queue, ql_lane lane, ql_process *process) {
    ql_lock_take(&queue->lock);
    ql_run_queue_add(queue, lane, process);
    release_as_owner(queue);
}

ql_process *ql_run_queue_pop_shared(ql_run_queue *queue, ql_lane lane) {
    if (!ql_peek(&queue->length))
        return NULL;
    ql_lock_take(&queue->lock);
    ql_process *process = ql_run_queue_remove(queue, lane);
    release_as_owner(queue);
    return process;
}

void ql_run_queue_push_list(ql_run_queue *queue, ql_lane lane, ql_process_list list) {
    ql_lock_take(&queue->lock);
    for (ql_process *process; (process = ql_process_list_pop(&list));)
        ql_run_queue_add(queue, lane, process);
    ql_lock_release(&queue->lock);
}

void ql_run_queue_push_first(ql_run_queue *queue, ql_process *process) {
    ql_process_list *list = &queue->lanes[QL_LANE_WOKEN];
    ql_lock_take(&queue->lock);
    process->next_ready = list->first;
    list->first = process;
    if (!list->length++)
        list->last = process;
    ql_poke(&queue->length, ql_peek(&queue->length) + 1);
    release_as_owner(queue);
}

void ql_run_queue_shuffle_in(ql_run_queue *queue, ql_process *process, uint64_t random) {
    ql_process_list *list = &queue->lanes[QL_LANE_WOKEN];
    size_t place = random % (list->length + 1);
    if (place == list->length || place > DEEPEST_SHUFFLE) {
        ql_run_queue_add(queue, QL_LANE_WOKEN, process);
        return;
    }
    ql_process **link = &list->first;
    while (place--)
        link = &(*link)->next_ready;
    process->next_ready = *link;
    *link = process;
    list->length++;
    ql_poke(&queue->length, ql_peek(&queue->length) + 1);
}

void ql_run_queue_share(ql_run_queue *queue) {
    ql_lock_take(&queue->lock);
    ql_poke(&queue->shared, true);
    queue->undisturbed = 0;
    ql_lock_release(&queue->lock);
}

/* The caller holds the lock. Afterwards the owner has either finished its private operation or seen `shared`.
 */
static bool end_privacy(ql_run_queue *queue) {
    atomic_store(&queue->shared, true);
    if (!ql_fence_threads()) {
        atomic_store(&queue->shared, false);
        return false;
    }
    for (unsigned steps = 0; atomic_load_explicit(&queue->in_use, memory_order_acquire);)
        ql_back_off(&steps);
    return true;
}

bool ql_run_queue_steal(ql_run_queue *own, ql_run_queue *victim) {
    ql_process_list loot = {0};
    ql_lane lane = QL_LANE_WOKEN;
    ql_lock_take(&victim->lock);
    if (ql_peek(&victim->shared) || end_privacy(victim)) {
        if (!victim->lanes[lane].length)
            lane = QL_LANE_PACED;
        size_t half = (victim->lanes[lane].length + 1) / 2;
        while (loot.length < half && loot.length < LARGEST_THEFT) {
            ql_prefetch(victim->lanes[lane].first); /* or the line would come twice: to read, and to write */
            ql_process *process = ql_process_list_pop(&victim->lanes[lane]);
            ql_process_prefetch((const char *)process, process->context.stack_pointer);
            ql_process_list_append(&loot, process);
        }
        ql_poke(&victim->length, ql_peek(&victim->length) - (unsigned)loot.length);
        victim->undisturbed = 0;
    }
    ql_lock_release(&victim->lock);
    if (loot.length)
        ql_run_queue_push_list(own, lane, loot);
    return loot.length > 0;
}
