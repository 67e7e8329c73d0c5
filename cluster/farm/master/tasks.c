#include "farm/master/master.h"

#include <inttypes.h>
#include <quadlink/internal/error.h>

/* ---- Needs that cannot be met ---- */

static bool may_get_larger_host(const ql_farm *farm) {
    if (ql_cluster_is_open(farm->cluster) || farm->absences.count > 0)
        return true;
    for (size_t host = 0; host < farm->hosts.count; host++)
        if (farm->hosts.items[host].nodes.count > 0 && !farm->hosts.items[host].has_offered)
            return true;
    return false;
}

static const char *plural(int count) {
    return count == 1 ? "" : "s";
}

/* It names the host that has the most of the GPUs needed, and of those the one with the most cores. */
static ql_status refuse(const ql_farm *farm, ql_needs needs) {
    ql_needs nearest = {0};
    int nearest_gpus = -1;
    for (size_t host = 0; host < farm->scheduler.hosts.count; host++) {
        const ql_host_load *load = &farm->scheduler.hosts.items[host];
        int gpus = load->offer.gpus < needs.gpus ? load->offer.gpus : needs.gpus;
        if (load->nodes &&
            (gpus > nearest_gpus || (gpus == nearest_gpus && load->offer.cores > nearest.cores))) {
            nearest = load->offer;
            nearest_gpus = gpus;
        }
    }
    if (needs.cores == 0)
        return ql_fail(QL_INVALID, "a task needs %d GPU%s, but no host offers more than %d", needs.gpus,
                       plural(needs.gpus), nearest.gpus);
    if (needs.gpus == 0)
        return ql_fail(QL_INVALID, "a task needs %d core%s, but no host offers more than %d", needs.cores,
                       plural(needs.cores), nearest.cores);
    return ql_fail(
        QL_INVALID,
        "a task needs %d core%s and %d GPU%s, but the host that comes nearest offers %d core%s and "
        "%d GPU%s",
        needs.cores, plural(needs.cores), needs.gpus, plural(needs.gpus), nearest.cores,
        plural(nearest.cores), nearest.gpus, plural(nearest.gpus));
}

ql_status ql_tasks_check_needs(const ql_farm *farm) {
    const ql_task_request *request = ql_task_scheduler_too_large(&farm->scheduler);
    return request && !may_get_larger_host(farm) ? refuse(farm, request->needs) : QL_OK;
}

/* ---- Submitting ---- */

static bool needs_placing(const ql_task *task) {
    return task->needs.cores || task->needs.gpus || task->preferred.number_from_1 ||
           task->avoided.number_from_1 || task->only.number_from_1;
}

static ql_status check_tracked(const ql_farm *farm, const ql_task *task) {
    if (task->needs.cores < 0 || task->needs.gpus < 0)
        return ql_fail(QL_MISUSE, "a task cannot need %d cores and %d GPUs", task->needs.cores,
                       task->needs.gpus);
    if (task->id == UINT64_MAX || ql_id_map_get(&farm->tracked, task->id + 1))
        return ql_fail(QL_MISUSE, "the task id %" PRIu64 " is in use", task->id);
    if (task->only.number_from_1 && !ql_farm_has_host(farm, ql_chosen_host(task->only)))
        return ql_fail(QL_MISUSE, "host %d is not in the run", ql_chosen_host(task->only));
    if (!ql_task_scheduler_can_hold(&farm->scheduler, task->needs) && !may_get_larger_host(farm))
        return refuse(farm, task->needs);
    return QL_OK;
}

/* Inlined, it would slow the submission of plain tasks. */
__attribute__((noinline)) static ql_status submit_tracked(ql_farm *farm, const ql_task *task) {
    QL_TRY(check_tracked(farm, task));
    uint32_t slot;
    QL_TRY(ql_backlog_add(&farm->backlog, task, &slot));
    ql_tracked_task *tracked = malloc(sizeof *tracked);
    if (!tracked || !ql_id_map_add(&farm->tracked, task->id + 1, tracked)) {
        free(tracked);
        ql_task_free(farm, slot);
        return ql_out_of_memory();
    }
    farm->backlog.slots[slot].tracked = tracked;
    *tracked = (ql_tracked_task){.request = {.needs = task->needs,
                                             .preferred = task->preferred,
                                             .avoided = task->avoided,
                                             .only = task->only,
                                             .rank = task->rank},
                                 .slot = slot,
                                 .watched = task->watched,
                                 .scheduled = needs_placing(task) || !farm->settings.equal_shares,
                                 .node = -1,
                                 .key = task->watched ? task->key : 0};
    if (farm->offers.count > 0)
        ql_offers_claim(farm, tracked);
    if (!tracked->scheduled) {
        ql_backlog_queue(&farm->backlog, slot, &farm->ledger);
        return QL_OK;
    }
    int holder = ql_backlog_best_host(&farm->backlog, slot, &farm->ledger);
    if (holder != 0 && ql_chosen_host(task->preferred) < 0)
        tracked->request.preferred = ql_choose_host(holder);
    ql_status status = ql_task_scheduler_add(&farm->scheduler, &tracked->request);
    if (status != QL_OK)
        ql_task_free(farm, slot);
    return status;
}

ql_status ql_farm_submit(ql_farm *farm, const ql_task *task) {
    if (task->blob_count > QL_TASK_BLOBS)
        return ql_fail(QL_MISUSE, "a task may have %d blobs, not %d", QL_TASK_BLOBS, task->blob_count);
    if (task->size > QL_MESSAGE_LIMIT)
        return ql_fail(QL_TOO_BIG, "a task of %zu bytes passes the limit of 1 GiB on a message", task->size);
    if (task->watched || needs_placing(task))
        return submit_tracked(farm, task);
    return ql_backlog_add_plain(&farm->backlog, task, &farm->ledger);
}

/* ---- Attempts ---- */

ql_task_result ql_task_event_of(const ql_farm *farm, uint32_t slot, ql_task_event event) {
    const ql_task_slot *task = &farm->backlog.slots[slot];
    int node = task->tracked ? task->tracked->node : -1;
    return (ql_task_result){.id = task->id,
                            .node = node,
                            .host = node < 0 ? -1 : farm->members[node].host,
                            .event = event,
                            .attempt = task->attempt};
}

ql_status ql_task_start(ql_farm *farm, ql_tracked_task *task) {
    if (task->started)
        return QL_OK;
    task->started = true;
    task->started_at = task->key ? ql_now() : 0;
    if (!task->watched)
        return QL_OK;
    return ql_list_append(&farm->pending.results, ql_task_event_of(farm, task->slot, QL_TASK_STARTED));
}

ql_status ql_task_start_first(ql_farm *farm, int node) {
    const ql_member *member = &farm->members[node];
    if (member->batch_count == 0 || !member->batches[0].tracked)
        return QL_OK;
    ql_tracked_task *first = farm->backlog.slots[member->batches[0].tasks.first].tracked;
    return first && !first->cancelled ? ql_task_start(farm, first) : QL_OK;
}

void ql_task_free(ql_farm *farm, uint32_t slot) {
    if (farm->backlog.slots[slot].tracked) {
        farm->taking_back -= farm->backlog.slots[slot].tracked->is_held;
        free(ql_id_map_remove(&farm->tracked, farm->backlog.slots[slot].id + 1));
    }
    ql_backlog_free_slot(&farm->backlog, slot);
}

static ql_status end_task(ql_farm *farm, uint32_t slot, ql_task_event event) {
    ql_task_result ending = ql_task_event_of(farm, slot, event);
    ql_task_free(farm, slot);
    return ql_list_append(&farm->pending.results, ending);
}

ql_status ql_task_end_cancelled(ql_farm *farm, uint32_t slot) {
    return end_task(farm, slot, QL_TASK_CANCELLED);
}

ql_status ql_tasks_unbind(ql_farm *farm, int host) {
    for (ql_task_request *request; (request = ql_task_scheduler_bound_to(&farm->scheduler, host));) {
        ql_task_scheduler_remove(&farm->scheduler, request);
        QL_TRY(ql_task_end_cancelled(farm, ((ql_tracked_task *)request)->slot));
    }
    return QL_OK;
}

static ql_status return_attempt(ql_farm *farm, ql_tracked_task *task) {
    ql_task_result event = ql_task_event_of(farm, task->slot, QL_TASK_RETURNED);
    bool is_news = task->started && task->watched;
    farm->backlog.slots[task->slot].attempt += task->started;
    task->started = false;
    task->node = -1;
    return is_news ? ql_list_append(&farm->pending.results, event) : QL_OK;
}

ql_status ql_tasks_requeue(ql_farm *farm, ql_task_list *tasks, bool host_was_lost) {
    ql_task_list for_backlog = {0};
    while (tasks->count > 0) {
        uint32_t slot = ql_task_list_take(&farm->backlog, tasks);
        ql_tracked_task *task = farm->backlog.slots[slot].tracked;
        if (task && (task->cancelled || (host_was_lost && task->watched && task->started))) {
            QL_TRY(end_task(farm, slot, task->cancelled ? QL_TASK_CANCELLED : QL_TASK_LOST));
            continue;
        }
        if (task)
            QL_TRY(return_attempt(farm, task));
        if (task && task->scheduled)
            QL_TRY(ql_task_scheduler_add(&farm->scheduler, &task->request));
        else
            ql_task_list_append(&farm->backlog, &for_backlog, slot);
    }
    ql_backlog_return(&farm->backlog, &for_backlog);
    return QL_OK;
}

ql_status ql_tasks_take_back(ql_farm *farm, int host, ql_sent_batch *batch) {
    const ql_task_slot *slots = farm->backlog.slots;
    for (uint32_t i = 0, slot = batch->tasks.first; i < batch->tasks.count; i++, slot = slots[slot].next)
        for (size_t b = 0; b < slots[slot].blob_count; b++)
            ql_ledger_doubt(&farm->ledger, slots[slot].blobs[b], host);
    return ql_tasks_requeue(farm, &batch->tasks, false);
}

void ql_tasks_clear(ql_farm *farm) {
    for (size_t i = 0; i < farm->tracked.capacity; i++)
        free(farm->tracked.slots[i].value);
    ql_id_map_clear(&farm->tracked);
    ql_task_scheduler_clear(&farm->scheduler);
    ql_backlog_clear(&farm->backlog);
}
