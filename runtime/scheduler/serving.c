#include "scheduler/serving.h"

/* The queue stays locked until the caller's registers are saved, or a thief could resume it too soon. */
static ql_status give_way(ql_worker *worker, ql_process *self, ql_process *next) {
    worker->switches_left--;
    self->wake_status = QL_OK;
    ql_run_queue_add(&worker->queue, QL_LANE_WOKEN, self);
    return ql_hand_over(worker, self, next, &worker->queue.lock);
}

ql_status ql_serving_wake_sender(ql_process *self, ql_process *sender) {
    ql_worker *worker = self->worker;
    if (sender->runtime != self->runtime || worker->switches_left <= 0) {
        ql_wake(sender, QL_OK);
        return QL_OK;
    }
    sender->wake_status = QL_OK;
    if (self->heard_by == sender) {
        self->heard_by = NULL;
        ql_lock_take(&worker->queue.lock);
        return give_way(worker, self, sender);
    }
    bool had_its_chance = sender->heard_by != NULL;
    sender->heard_by = self;
    if (had_its_chance)
        ql_wake(sender, QL_OK);
    else
        ql_run_queue_push_first(&worker->queue, sender);
    return QL_OK;
}

void ql_serving_stand_back(ql_process *self) {
    ql_worker *worker = self->worker;
    if (worker->switches_left <= 0)
        return;
    ql_lock_take(&worker->queue.lock);
    ql_process *next = ql_run_queue_remove(&worker->queue, QL_LANE_WOKEN);
    if (next)
        give_way(worker, self, next);
    else
        ql_lock_release(&worker->queue.lock);
}
