#include "scheduler/timers.h"

#include "scheduler/wait.h"

#include <stdlib.h>

static void place(ql_timers *timers, size_t index, ql_timer timer) {
    timers->heap[index] = timer;
    timer.process->timer_index = index;
}

/* Fills the hole at `index` with the timer, moving it up or down to where it belongs. */
static void settle(ql_timers *timers, size_t index, ql_timer timer) {
    const ql_timer *heap = timers->heap;
    for (; index > 1 && timer.deadline < heap[index / 2].deadline; index /= 2)
        place(timers, index, heap[index / 2]);
    for (size_t child; (child = 2 * index) <= timers->count; index = child) {
        if (child < timers->count && heap[child + 1].deadline < heap[child].deadline)
            child++;
        if (timer.deadline <= heap[child].deadline)
            break;
        place(timers, index, heap[child]);
    }
    place(timers, index, timer);
}

static void publish_earliest(ql_timers *timers) {
    ql_poke(&timers->earliest, timers->count ? timers->heap[1].deadline : QL_FOREVER);
}

static void remove_timer(ql_timers *timers, ql_process *process) {
    size_t hole = process->timer_index;
    ql_timer last = timers->heap[timers->count--];
    process->timer_index = 0;
    if (hole <= timers->count)
        settle(timers, hole, last);
    publish_earliest(timers);
}

static bool make_room(ql_timers *timers) {
    if (timers->count + 1 < timers->capacity)
        return true;
    size_t capacity = timers->capacity ? 2 * timers->capacity : 64;
    ql_timer *heap = realloc(timers->heap, capacity * sizeof *heap);
    if (!heap)
        return false;
    timers->heap = heap;
    timers->capacity = capacity;
    return true;
}

ql_status ql_timer_start(ql_timers *timers, ql_process *process, ql_time deadline) {
    ql_lock_take(&timers->lock);
    bool has_room = make_room(timers);
    if (has_room) {
        settle(timers, ++timers->count, (ql_timer){deadline, process});
        publish_earliest(timers);
    }
    ql_lock_release(&timers->lock);
    return has_room ? QL_OK : ql_out_of_memory();
}

void ql_timer_stop(ql_timers *timers, ql_process *process) {
    ql_lock_take(&timers->lock);
    if (process->timer_index)
        remove_timer(timers, process);
    ql_poke(&process->expired, false);
    ql_lock_release(&timers->lock);
}

/* Holding the timers' lock keeps each process inside the call that set its timer. */
void ql_timers_fire(ql_timers *timers, ql_time now) {
    ql_lock_take(&ql_interrupt_lock);
    ql_lock_take(&timers->lock);
    while (timers->count && timers->heap[1].deadline <= now) {
        ql_process *process = timers->heap[1].process;
        remove_timer(timers, process);
        ql_interrupt(process, QL_TIMEOUT);
    }
    ql_lock_release(&timers->lock);
    ql_lock_release(&ql_interrupt_lock);
}
