/* One worker's ready processes. Only the owner adds; any worker may take.
 *
 * An atomic instruction costs a third of a message, so a queue that nobody steals from is private: its owner
 * only raises `in_use` and checks `shared`, with no fence between. A thief makes up for that with membarrier,
 * which fences every running thread, and so needs no help from an owner that is busy computing. From then on
 * both use the lock, until the owner has been left alone for a while. */
#ifndef RUNTIME_SCHEDULER_RUN_QUEUE_H
#define RUNTIME_SCHEDULER_RUN_QUEUE_H

#include "scheduler/process.h"

typedef struct {
    ql_process *first, *last;
    size_t length;
} ql_process_list;

/* Processes that ql_pace set aside stand behind those that were woken, so that computing delays no talk. */
typedef enum { QL_LANE_WOKEN, QL_LANE_PACED, QL_LANES } ql_lane;

typedef struct {
    ql_lock lock;
    atomic_bool in_use, shared;
    bool may_be_private;
    unsigned undisturbed; /* the owner's locked operations since the last theft */
    atomic_uint length;   /* of both lanes */
    atomic_uint turns;    /* how many the owner has taken; it wraps */
    ql_process_list lanes[QL_LANES];
} ql_run_queue;

QL_INLINE void ql_process_list_append(ql_process_list *list, ql_process *process) {
    if (list->length++)
        list->last->next_ready = process;
    else
        list->first = process;
    list->last = process;
}

QL_INLINE ql_process *ql_process_list_pop(ql_process_list *list) {
    if (!list->length)
        return NULL;
    list->length--;
    ql_process *process = list->first;
    list->first = process->next_ready;
    return process;
}

/* A queue with thieves may be private only if ql_fence_prepare has succeeded. */
void ql_run_queue_init(ql_run_queue *queue, bool may_be_private);

/* The owner's calls. */
void ql_run_queue_push_shared(ql_run_queue *queue, ql_lane lane, ql_process *process);
ql_process *ql_run_queue_pop_shared(ql_run_queue *queue, ql_lane lane);
void ql_run_queue_push_list(ql_run_queue *queue, ql_lane lane, ql_process_list list);
/* Puts the process before all the woken. */
void ql_run_queue_push_first(ql_run_queue *queue, ql_process *process);
/* Puts the process at a place among the woken that `random` decides. Only for a queue with no thieves. */
void ql_run_queue_shuffle_in(ql_run_queue *queue, ql_process *process, uint64_t random);
/* Spares the next thief its membarrier. */
void ql_run_queue_share(ql_run_queue *queue);

/* Moves up to half of the victim's processes to the caller's own queue. False if there were none. */
bool ql_run_queue_steal(ql_run_queue *own, ql_run_queue *victim);

QL_INLINE void ql_run_queue_add(ql_run_queue *queue, ql_lane lane, ql_process *process) {
    ql_process_list_append(&queue->lanes[lane], process);
    ql_poke(&queue->length, ql_peek(&queue->length) + 1);
}

QL_INLINE ql_process *ql_run_queue_remove(ql_run_queue *queue, ql_lane lane) {
    ql_process *process = ql_process_list_pop(&queue->lanes[lane]);
    if (process) {
        ql_poke(&queue->length, ql_peek(&queue->length) - 1);
        ql_poke(&queue->turns, ql_peek(&queue->turns) + 1);
    }
    return process;
}

QL_INLINE void ql_run_queue_end_private(ql_run_queue *queue) {
    atomic_store_explicit(&queue->in_use, false, memory_order_release);
}

QL_INLINE bool ql_run_queue_begin_private(ql_run_queue *queue) {
    atomic_store_explicit(&queue->in_use, true, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    if (!QL_RARELY(atomic_load_explicit(&queue->shared, memory_order_acquire)))
        return true;
    ql_run_queue_end_private(queue);
    return false;
}

QL_INLINE void ql_run_queue_push(ql_run_queue *queue, ql_lane lane, ql_process *process) {
    if (!ql_run_queue_begin_private(queue)) {
        ql_run_queue_push_shared(queue, lane, process);
        return;
    }
    ql_run_queue_add(queue, lane, process);
    ql_run_queue_end_private(queue);
}

/* NULL if the lane is empty. */
QL_INLINE ql_process *ql_run_queue_pop(ql_run_queue *queue, ql_lane lane) {
    if (!ql_run_queue_begin_private(queue))
        return ql_run_queue_pop_shared(queue, lane);
    ql_process *process = ql_run_queue_remove(queue, lane);
    ql_run_queue_end_private(queue);
    return process;
}

#endif
