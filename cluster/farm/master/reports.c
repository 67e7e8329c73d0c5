#include "farm/master/master.h"

#include <quadlink/internal/error.h>

/* Any other is a repeat, or follows one that was lost. In that case the node will send both again. */
static bool is_next(const ql_member *member, uint32_t number) {
    return number == member->last_report + 1;
}

/* ---- Outputs ---- */

/* The ledger keeps the product alive for the caller. */
static ql_status find_local_product(ql_farm *farm, ql_task_result *result) {
    result->product = ql_site_fetch(farm->ledger.root, result->product_id);
    if (!result->product)
        return ql_fail(QL_INVALID, "node %d reports a product that it does not have", result->node);
    ql_status status = ql_ledger_record(&farm->ledger, result->product, 0);
    ql_blob_release(result->product);
    return status;
}

/* `word` is the output's size and flag. The list of results has room. */
static inline ql_status finish(ql_farm *farm, int node, uint32_t slot, uint32_t word, ql_reader *body) {
    const ql_task_slot *task = &farm->backlog.slots[slot];
    uint32_t size = word & ~QL_HAS_PRODUCT;
    ql_task_result *result = &farm->pending.results.items[farm->pending.results.count];
    *result = (ql_task_result){.id = task->id,
                               .output = ql_get_raw(body, size),
                               .size = size,
                               .node = node,
                               .host = farm->members[node].host,
                               .attempt = task->attempt};
    if (word & QL_HAS_PRODUCT)
        result->product_id = ql_get_u64(body);
    if (body->failed)
        return ql_reader_status(body, "a report");
    if (result->product_id && result->host == 0)
        QL_TRY(find_local_product(farm, result));
    farm->pending.results.count++;
    return QL_OK;
}

static ql_status accept_plain_outputs(ql_farm *farm, int node, ql_reader *body, size_t count) {
    ql_task_list *tasks = &farm->members[node].batches[0].tasks;
    QL_TRY(ql_list_reserve(&farm->pending.results, count));
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = ql_task_list_take(&farm->backlog, tasks);
        QL_TRY(finish(farm, node, slot, ql_get_u32(body), body));
        ql_backlog_free_slot(&farm->backlog, slot);
    }
    return QL_OK;
}

static ql_status accept_tracked_outputs(ql_farm *farm, int node, ql_reader *body, size_t count,
                                        size_t *finished) {
    ql_task_list *tasks = &farm->members[node].batches[0].tasks, unfinished = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = ql_task_list_take(&farm->backlog, tasks), word = ql_get_u32(body);
        ql_tracked_task *task = farm->backlog.slots[slot].tracked;
        if (word == QL_OUTPUT_CANCELLED || word == QL_OUTPUT_RETURNED) {
            ql_task_list_append(&farm->backlog, &unfinished, slot);
            continue;
        }
        if (task)
            QL_TRY(ql_task_start(farm, task));
        QL_TRY(ql_list_reserve(&farm->pending.results, 1));
        QL_TRY(finish(farm, node, slot, word, body));
        ql_task_free(farm, slot);
        ++*finished;
    }
    return ql_tasks_requeue(farm, &unfinished, false);
}

static void learn_time(ql_time *mean_ns, ql_time work, size_t finished) {
    ql_time each = work / (ql_time)(finished ? finished : 1) + 1;
    /* A cancelled task shows only that tasks can take at least that long. */
    if (finished > 0 || each > *mean_ns)
        *mean_ns = *mean_ns ? *mean_ns + (each - *mean_ns) / 4 : each;
}

static ql_status accept_outputs(ql_farm *farm, int node, const ql_report_head *head, ql_reader *body) {
    const ql_member *member = &farm->members[node];
    const ql_sent_batch *batch = &member->batches[0];
    size_t finished = batch->tracked ? 0 : head->count;
    QL_TRY(batch->tracked ? accept_tracked_outputs(farm, node, body, head->count, &finished)
                          : accept_plain_outputs(farm, node, body, head->count));
    ql_time work = head->tally.compute_ns - member->tally.compute_ns;
    if (batch->returnable) {
        learn_time(&farm->watched_ns, work, finished);
        farm->watched_timed += finished;
    } else if (!batch->scheduled) {
        learn_time(&farm->task_ns, work, finished);
    }
    return QL_OK;
}

ql_status ql_accept_report(ql_farm *farm, int node, ql_reader *body) {
    ql_member *member = &farm->members[node];
    ql_report_head head;
    ql_get_into(body, &head, sizeof head);
    QL_TRY(ql_reader_status(body, "a report"));
    if (!is_next(member, head.number))
        return QL_OK;
    if (member->batch_count == 0 || head.count > member->batches[0].tasks.count)
        return ql_fail(QL_INVALID, "node %d reports tasks that it was not given", node);
    member->last_report = head.number;

    QL_TRY(head.count ? accept_outputs(farm, node, &head, body)
                      : ql_tasks_take_back(farm, member->host, &member->batches[0]));
    member->evaluations += head.evaluations;
    member->tally = head.tally;
    if (member->batches[0].tasks.count > 0)
        return ql_task_start_first(farm, node);
    member->batch_count--;
    memmove(member->batches, member->batches + 1, (size_t)member->batch_count * sizeof *member->batches);
    ql_members_recount(farm, member);
    QL_TRY(ql_task_start_first(farm, node));
    return ql_dispatch_to(farm, node);
}

/* ---- Progress ---- */

static ql_tracked_task *watched_task_at(const ql_farm *farm, const ql_member *member, uint32_t position) {
    const ql_task_slot *slots = farm->backlog.slots;
    ql_task_list tasks = member->batch_count ? member->batches[0].tasks : (ql_task_list){0};
    for (uint32_t i = 0, slot = tasks.first; i < tasks.count; i++, slot = slots[slot].next)
        if (slots[slot].tracked && slots[slot].tracked->position == position)
            return slots[slot].tracked->watched ? slots[slot].tracked : NULL;
    return NULL;
}

ql_status ql_accept_progress(ql_farm *farm, int node, ql_reader *body) {
    ql_member *member = &farm->members[node];
    ql_progress_head head;
    ql_get_into(body, &head, sizeof head);
    QL_TRY(ql_reader_status(body, "a task's progress"));
    if (!is_next(member, head.number))
        return QL_OK;
    ql_tracked_task *task = watched_task_at(farm, member, head.position);
    if (!task)
        return ql_fail(QL_INVALID, "node %d reports the progress of a task that it is not running", node);
    member->last_report = head.number;

    QL_TRY(ql_task_start(farm, task));
    ql_task_result progress = ql_task_event_of(farm, task->slot, QL_TASK_PROGRESS);
    progress.question = head.number;
    progress.size = ql_reader_left(body);
    progress.output = ql_get_raw(body, progress.size);
    QL_TRY(ql_list_append(&farm->pending.results, progress));
    farm->progress_pending++;
    return QL_OK;
}
