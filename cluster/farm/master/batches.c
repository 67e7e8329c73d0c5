#include "farm/master/master.h"

#include <quadlink/internal/error.h>

/* Forwarding begins only once a whole message has arrived, and no message may near the limit on size. */
#define BATCH_BYTES ((size_t)32 << 20)

/* A batch that is being written. */
typedef struct {
    int node;
    ql_member *member;
    ql_sent_batch *batch;
    ql_writer writer, cargo;
    size_t head_offset;
} draft;

static void begin_batch(ql_farm *farm, int node, draft *self) {
    ql_member *member = &farm->members[node];
    *self = (draft){.node = node, .member = member, .batch = &member->batches[member->batch_count++]};
    *self->batch = (ql_sent_batch){.number = ++member->last_batch};
    if (!member->has_grant)
        member->grant = ql_task_scheduler_take_share(&farm->scheduler, member->host);
    member->has_grant = true;
    ql_members_recount(farm, member);
    ql_members_address(farm, node, QL_FARM_BATCH, &self->writer);
    self->head_offset = self->writer.size;
    ql_put_space(&self->writer, sizeof(ql_batch_head));
}

static bool has_needs(const ql_task_request *request) {
    return request->needs.cores || request->needs.gpus;
}

static void put_tracked_head(ql_farm *farm, draft *self, ql_task_head head, ql_tracked_task *task) {
    task->node = self->node;
    task->batch = self->batch->number;
    task->position = self->batch->tasks.count;
    self->batch->tracked = true;
    head.flags = QL_FLAG_CANCELLABLE | (task->watched ? QL_FLAG_WATCHED : 0) |
                 (self->batch->returnable ? QL_FLAG_RETURNABLE : 0) |
                 (has_needs(&task->request) ? QL_FLAG_GRANT : 0) | (task->key ? QL_FLAG_TAG : 0);
    ql_put_raw(&self->writer, &head, sizeof head);
    if (task->key)
        ql_put_raw(&self->writer, &(ql_task_tag){task->key, farm->saves, task->is_held}, sizeof(ql_task_tag));
    if (task->key && !task->is_held && farm->hosts.items[self->member->host].offered.count > 0)
        self->writer.failed |= ql_offers_decline(farm, self->member->host, false) != QL_OK;
    ql_task_grant grant = {task->request.needs.cores, task->request.needs.gpus, self->member->grant.gpus};
    if (!(head.flags & QL_FLAG_GRANT))
        return;
    ql_put_raw(&self->writer, &grant, sizeof grant);
    if (!grant.given_gpus)
        return;
    ql_writer names = {0};
    ql_cluster_put_gpu_names(farm->cluster, self->member->host, grant.given_gpus, &names);
    ql_put_text(&self->writer, ql_writer_text(&names));
    ql_put_padding(&self->writer, QL_FARM_ALIGNMENT);
    self->writer.failed |= names.failed;
    ql_writer_free(&names);
}

/* Makes room for `wanted` tasks like the first. */
static void reserve_room(const ql_farm *farm, draft *self, uint32_t slot, size_t wanted) {
    const ql_task_slot *task = &farm->backlog.slots[slot];
    size_t likely = wanted * (task->size + 2 * sizeof(ql_task_head) + 8 * (size_t)task->blob_count);
    ql_writer_reserve(&self->writer, likely < BATCH_BYTES ? likely : BATCH_BYTES);
}

static ql_status put_blobs(ql_farm *farm, draft *self, const ql_task_slot *task) {
    for (size_t i = 0; i < task->blob_count; i++) {
        QL_TRY(ql_ledger_supply(&farm->ledger, task->blobs[i], self->member->host, &self->cargo));
        ql_put_u64(&self->writer, task->blobs[i]->id);
    }
    if (task->blob_count % 2)
        ql_put_u64(&self->writer, 0);
    return QL_OK;
}

static inline ql_status put_task(ql_farm *farm, draft *self, uint32_t slot) {
    const ql_task_slot *task = &farm->backlog.slots[slot];
    ql_writer *writer = &self->writer;
    ql_task_head head = {task->id, task->size, task->kind, (uint8_t)task->blob_count, 0};
    if (task->tracked)
        put_tracked_head(farm, self, head, task->tracked);
    else
        ql_put_raw(writer, &head, sizeof head);
    ql_task_list_append(&farm->backlog, &self->batch->tasks, slot);
    if (task->blob_count)
        QL_TRY(put_blobs(farm, self, task));
    ql_put_raw(writer, task->input, task->size);
    if (task->size % QL_FARM_ALIGNMENT)
        ql_put_padding(writer, QL_FARM_ALIGNMENT);
    return QL_OK;
}

static bool has_room(const draft *self, size_t wanted) {
    return self->batch->tasks.count < wanted && self->writer.size + self->cargo.size < BATCH_BYTES;
}

/* `status` is that of putting the tasks in. */
static ql_status end_batch(ql_farm *farm, draft *self, ql_status status) {
    if (status != QL_OK) {
        ql_writer_free(&self->writer);
        ql_writer_free(&self->cargo);
        return status;
    }
    const ql_member *member = self->member;
    ql_batch_head head = {member->epoch, member->last_report, self->batch->number, self->batch->tasks.count};
    if (!self->writer.failed)
        memcpy(self->writer.data + self->head_offset, &head, sizeof head);
    QL_TRY(ql_members_send(farm, &self->writer, &self->cargo));
    return ql_task_start_first(farm, self->node);
}

/* ---- From the backlog's queues ---- */

/* Batches shrink as the work runs out, so that the nodes finish together: each takes half of what would be
 * its equal share of the rest (Hummel, Schonberg and Flynn's "factoring"). Quick tasks are not worth that
 * many messages, and go out in one batch for each of the claimants. */
size_t ql_balanced_batch_size(const ql_farm *farm, const ql_member *member, size_t claimants) {
    size_t waiting = farm->backlog.waiting;
    if (farm->ready_count == 1)
        return waiting;
    if (farm->task_ns == 0)
        return 1;
    size_t size = ql_divide_up(waiting, 2 * (size_t)farm->ready_count);
    bool is_far = member->host || farm->settings.out_of_process;
    size_t least = (size_t)((is_far ? QL_SHORT_BATCH_NS : QL_SHORT_LOCAL_BATCH_NS) / farm->task_ns);
    size_t most = ql_divide_up(waiting, claimants);
    if (farm->task_ns > QL_LONG_TASK_NS && size > 1)
        size = ql_divide_up(size, 4); /* users' programs vary far more in length than kernels do */
    size = size > least ? size : least;
    return size < most ? size : most;
}

ql_status ql_send_from_backlog(ql_farm *farm, int node, size_t wanted) {
    draft self;
    begin_batch(farm, node, &self);
    int host = self.member->host;
    uint32_t slot = ql_backlog_draw(&farm->backlog, host);
    reserve_room(farm, &self, slot, wanted);
    ql_status status;
    while ((status = put_task(farm, &self, slot)) == QL_OK && has_room(&self, wanted))
        slot = ql_backlog_draw(&farm->backlog, host);
    return end_batch(farm, &self, status);
}

/* ---- From the task scheduler ---- */

/* A follower runs on the share that its node holds already. It must be the oldest, or it would overtake a
 * wide task without the scheduler's knowledge. */
ql_tracked_task *ql_next_follower(ql_farm *farm, int host) {
    ql_task_request *request = ql_task_scheduler_oldest(&farm->scheduler);
    if (!request || request == &farm->backlog_turn || has_needs(request) || request->only.number_from_1 ||
        farm->scheduler.hosts.items[host].rests)
        return NULL;
    int preferred = ql_chosen_host(request->preferred);
    ql_tracked_task *task = (ql_tracked_task *)request;
    bool suits = (preferred < 0 || preferred == host) && ql_chosen_host(request->avoided) != host;
    return task->watched && suits ? task : NULL;
}

ql_status ql_send_scheduled(ql_farm *farm, int node, ql_tracked_task *first, size_t wanted) {
    draft self;
    begin_batch(farm, node, &self);
    self.batch->scheduled = true;
    self.batch->returnable = first->watched && !has_needs(&first->request) && !first->is_held;
    wanted = self.batch->returnable ? wanted : 1;
    reserve_room(farm, &self, first->slot, wanted);
    ql_status status = put_task(farm, &self, first->slot);
    ql_tracked_task *next;
    while (status == QL_OK && has_room(&self, wanted) && (next = ql_next_follower(farm, self.member->host))) {
        ql_task_scheduler_remove(&farm->scheduler, &next->request);
        status = put_task(farm, &self, next->slot);
    }
    return end_batch(farm, &self, status);
}
