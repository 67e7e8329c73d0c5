/* A task that waits ends at once. One that is on a node is marked, and ends when the node reports it or is
 * lost. An order may be lost with a link, so the orders are repeated whenever the node is welcomed back. */
#include "farm/master/master.h"

#include <quadlink/internal/error.h>

/* ---- Orders ---- */

static ql_status send_order(ql_farm *farm, int node, uint32_t batch, const uint32_t *positions,
                            size_t count) {
    const ql_member *member = &farm->members[node];
    if (member->state != QL_MEMBER_READY)
        return QL_OK;
    ql_writer writer = {0}, cargo = {0};
    ql_members_address(farm, node, QL_FARM_CANCEL, &writer);
    ql_batch_head head = {member->epoch, member->last_report, batch, (uint32_t)count};
    ql_put_raw(&writer, &head, sizeof head);
    ql_put_raw(&writer, positions, count * sizeof *positions);
    return ql_members_send(farm, &writer, &cargo);
}

static ql_status remind_of_batch(ql_farm *farm, int node, const ql_sent_batch *batch) {
    const ql_task_slot *slots = farm->backlog.slots;
    QL_LIST(uint32_t) positions = {0};
    QL_TRY(ql_list_reserve(&positions, batch->tasks.count));
    for (uint32_t i = 0, slot = batch->tasks.first; i < batch->tasks.count; i++, slot = slots[slot].next)
        if (slots[slot].tracked && slots[slot].tracked->cancelled)
            positions.items[positions.count++] = slots[slot].tracked->position;
    ql_status status =
        positions.count ? send_order(farm, node, batch->number, positions.items, positions.count) : QL_OK;
    ql_list_free(&positions);
    return status;
}

/* The later batch comes first, or the node could begin it as soon as the earlier one had stopped. */
ql_status ql_cancel_remind(ql_farm *farm, int node) {
    const ql_member *member = &farm->members[node];
    for (int i = member->batch_count - 1; i >= 0; i--)
        if (member->batches[i].tracked)
            QL_TRY(remind_of_batch(farm, node, &member->batches[i]));
    return QL_OK;
}

/* ---- The calls ---- */

static ql_status drop_from_scheduler(ql_farm *farm, ql_tracked_task *task) {
    ql_task_scheduler_remove(&farm->scheduler, &task->request);
    return ql_task_end_cancelled(farm, task->slot);
}

ql_status ql_farm_cancel(ql_farm *farm, uint64_t id) {
    ql_tracked_task *task = id == UINT64_MAX ? NULL : ql_id_map_get(&farm->tracked, id + 1);
    if (task && task->node >= 0) {
        task->cancelled = true;
        farm->absences_due = 0;
        return task->is_absent ? QL_OK : send_order(farm, task->node, task->batch, &task->position, 1);
    }
    if (task && task->scheduled)
        return drop_from_scheduler(farm, task);
    uint32_t slot;
    if (!ql_backlog_withdraw(&farm->backlog, id, &slot))
        return QL_OK;
    ql_members_withdraw_portions(farm);
    return ql_task_end_cancelled(farm, slot);
}

static ql_status drop_waiting(ql_farm *farm, bool spares_held) {
    ql_task_list spared = {0};
    ql_task_scheduler_remove(&farm->scheduler, &farm->backlog_turn);
    for (ql_task_request *request; (request = ql_task_scheduler_oldest(&farm->scheduler)) ||
                                   (request = ql_task_scheduler_too_large(&farm->scheduler));) {
        ql_tracked_task *task = (ql_tracked_task *)request;
        if (!spares_held || !task->is_held) {
            QL_TRY(drop_from_scheduler(farm, task));
            continue;
        }
        ql_task_scheduler_remove(&farm->scheduler, request);
        ql_task_list_append(&farm->backlog, &spared, task->slot);
    }
    return ql_tasks_requeue(farm, &spared, false);
}

static ql_status cancel_many(ql_farm *farm, bool spares_started) {
    QL_TRY(drop_waiting(farm, spares_started));
    ql_members_withdraw_portions(farm);
    while (farm->backlog.waiting > 0)
        QL_TRY(ql_task_end_cancelled(farm, ql_backlog_draw(&farm->backlog, 0)));
    /* The tracked tasks that remain are on nodes, or spared. */
    bool any = false;
    farm->absences_due = 0;
    for (size_t i = 0; i < farm->tracked.capacity; i++) {
        ql_tracked_task *task = farm->tracked.slots[i].value;
        if (task && !task->cancelled && !(spares_started && (task->started || task->is_held)))
            task->cancelled = any = true;
    }
    for (int node = 0; any && node < farm->member_count; node++)
        QL_TRY(ql_cancel_remind(farm, node));
    return QL_OK;
}

ql_status ql_farm_cancel_all(ql_farm *farm) {
    return cancel_many(farm, false);
}

ql_status ql_farm_cancel_unstarted(ql_farm *farm) {
    return cancel_many(farm, true);
}
