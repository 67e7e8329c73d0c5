#include "farm/master/master.h"

#include <quadlink/internal/error.h>

/* A batch shorter than this would spend too much of its time in transit. */
#define LEAST_LOCAL_BATCH_NS (50 * QL_MICROSECOND)
#define LEAST_REMOTE_BATCH_NS (2 * QL_MILLISECOND)
/* Less work than this is over before another thread could have begun it. */
#define LEAST_WORK_FOR_A_THREAD_NS (50 * QL_MICROSECOND)
/* Beside tasks longer than this a round trip is nothing, and a task sent ahead could wait behind a slow one.
 */
#define LONGEST_TASK_SENT_AHEAD_NS (5 * QL_MILLISECOND)
/* Forwarding begins only once a whole message has arrived, and no message may near the limit on size. */
#define BATCH_BYTES ((size_t)32 << 20)

static size_t divide_up(size_t amount, size_t ways) {
    return (amount + ways - 1) / ways;
}

static ql_status put_task(ql_farm *farm, const ql_task *task, int host, ql_writer *writer, ql_writer *cargo) {
    ql_task_head head = {task->id, (uint32_t)task->size, task->kind, task->blob_count};
    ql_put_raw(writer, &head, sizeof head);
    for (size_t i = 0; i < task->blob_count; i++) {
        QL_TRY(ql_ledger_supply(&farm->ledger, task->blobs[i], host, cargo));
        ql_put_u64(writer, task->blobs[i]->id);
    }
    if (task->blob_count % 2)
        ql_put_u64(writer, 0);
    ql_put_raw(writer, task->input, task->size);
    if (task->size % QL_FARM_ALIGNMENT)
        ql_put_padding(writer, QL_FARM_ALIGNMENT);
    return QL_OK;
}

/* Sends up to `wanted` tasks, and at least one. */
static ql_status send_batch(ql_farm *farm, int node, size_t wanted) {
    ql_member *member = &farm->members[node];
    ql_batch *batch = &member->batches[member->batch_count++];
    *batch = (ql_batch){.number = ++member->last_batch};

    ql_writer writer = {0}, cargo = {0};
    ql_members_address(farm, node, QL_FARM_BATCH, &writer);
    size_t head_offset = writer.size;
    ql_put_space(&writer, sizeof(ql_batch_head));
    ql_status status = QL_OK;
    do {
        const ql_task *task = ql_backlog_draw(&farm->backlog, member->host, &batch->tasks);
        if (batch->tasks.count == 1) {
            size_t likely = wanted * (task->size + 2 * sizeof(ql_task_head) + 8 * (size_t)task->blob_count);
            ql_writer_reserve(&writer, likely < BATCH_BYTES ? likely : BATCH_BYTES);
        }
        status = put_task(farm, task, member->host, &writer, &cargo);
    } while (status == QL_OK && batch->tasks.count < wanted && writer.size + cargo.size < BATCH_BYTES);

    if (farm->settings.equal_shares) {
        member->portion -= batch->tasks.count;
        farm->portioned -= batch->tasks.count;
    }
    ql_batch_head head = {member->epoch, member->last_report, batch->number, batch->tasks.count};
    if (!writer.failed)
        memcpy(writer.data + head_offset, &head, sizeof head);
    if (status == QL_OK)
        return ql_members_send(farm, &writer, &cargo);
    ql_writer_free(&writer);
    ql_writer_free(&cargo);
    return status;
}

/* ---- Equal shares ---- */

static ql_status send_portion(ql_farm *farm, int node) {
    ql_member *member = &farm->members[node];
    while (member->portion > 0 && member->batch_count < QL_BATCHES_AT_ONCE)
        QL_TRY(send_batch(farm, node, member->portion));
    return QL_OK;
}

/* A portion is never taken back from a node that is there, so none is dealt while orphans are on their way
 * back. */
static bool is_healing(const ql_farm *farm) {
    for (int node = 0; farm->ready_count < farm->live_count && node < farm->member_count; node++) {
        const ql_member *member = &farm->members[node];
        if (member->has_begun && member->state != QL_MEMBER_READY && member->state != QL_MEMBER_LOST)
            return true;
    }
    return false;
}

static ql_status deal_portions(ql_farm *farm) {
    size_t fresh = farm->backlog.waiting - farm->portioned;
    if (fresh == 0 || farm->ready_count == 0 || is_healing(farm))
        return QL_OK;
    size_t each = fresh / (size_t)farm->ready_count;
    for (size_t extra = fresh % (size_t)farm->ready_count; extra > 0;) {
        farm->next_extra = (farm->next_extra + 1) % farm->member_count;
        if (farm->members[farm->next_extra].state == QL_MEMBER_READY) {
            farm->members[farm->next_extra].portion++;
            extra--;
        }
    }
    farm->portioned += fresh;
    /* The farthest nodes first and the master last: their portions take longest to arrive. */
    for (int node = farm->member_count - 1; node >= 0; node--) {
        if (farm->members[node].state == QL_MEMBER_READY) {
            farm->members[node].portion += each;
            QL_TRY(send_portion(farm, node));
        }
    }
    return QL_OK;
}

/* ---- Balanced shares ---- */

/* Batches shrink as the work runs out, so that the nodes finish together: each takes half of what would be
 * its equal share of the rest (Hummel, Schonberg and Flynn's "factoring"). Quick tasks are not worth that
 * many messages, and go out in one batch for each of the `claimants`. */
static size_t balanced_batch(const ql_farm *farm, const ql_member *member, size_t claimants) {
    size_t waiting = farm->backlog.waiting;
    if (farm->ready_count == 1)
        return waiting;
    if (farm->task_ns == 0)
        return 1;
    size_t size = divide_up(waiting, 2 * (size_t)farm->ready_count);
    bool distant = member->host || farm->settings.distant;
    size_t least = (size_t)((distant ? LEAST_REMOTE_BATCH_NS : LEAST_LOCAL_BATCH_NS) / farm->task_ns);
    size_t most = divide_up(waiting, claimants);
    if (farm->task_ns > LONGEST_TASK_SENT_AHEAD_NS && size > 1)
        size = divide_up(size, 4); /* users' programs vary far more in length than kernels do */
    size = size > least ? size : least;
    return size < most ? size : most;
}

static ql_status send_ahead(ql_farm *farm, int node) {
    const ql_member *member = &farm->members[node];
    size_t ready = (size_t)farm->ready_count;
    bool worthwhile = member->host != 0 && farm->task_ns > 0 && farm->task_ns <= LONGEST_TASK_SENT_AHEAD_NS;
    if (!worthwhile || member->batch_count != 1 || farm->backlog.waiting < ready + (size_t)farm->hungry_count)
        return QL_OK;
    return send_batch(farm, node, balanced_batch(farm, member, ready));
}

/* Where nodes only share one host's threads, a little work is quickest in one batch for each thread, or in
 * just one. The nodes then take turns. */
static size_t count_worth_feeding(const ql_farm *farm) {
    size_t hungry = (size_t)farm->hungry_count, threads = (size_t)ql_thread_count();
    if (!farm->shares_threads || farm->task_ns == 0 || farm->task_ns >= LEAST_LOCAL_BATCH_NS)
        return hungry;
    size_t work_ns = farm->backlog.waiting * (size_t)farm->task_ns;
    size_t ways = work_ns / LEAST_WORK_FOR_A_THREAD_NS;
    if (ways > threads)
        ways = divide_up(work_ns, threads * LEAST_LOCAL_BATCH_NS) * threads;
    return ways < 1 ? 1 : ways < hungry ? ways : hungry;
}

static ql_status feed_hungry(ql_farm *farm) {
    int first_fed = farm->first_hungry, fed = 0;
    size_t claimants = count_worth_feeding(farm);
    for (; farm->hungry_count > 0 && farm->backlog.waiting > 0; farm->hungry_count--, fed++) {
        int node = farm->first_hungry;
        ql_member *member = &farm->members[node];
        farm->first_hungry = member->next_hungry;
        member->hungry = false;
        if (member->state == QL_MEMBER_READY)
            QL_TRY(send_batch(farm, node, balanced_batch(farm, member, claimants)));
        claimants -= claimants > 1;
    }
    for (int node = first_fed; fed > 0; fed--, node = farm->members[node].next_hungry)
        if (farm->members[node].state == QL_MEMBER_READY)
            QL_TRY(send_ahead(farm, node));
    return QL_OK;
}

static void join_hungry(ql_farm *farm, int node) {
    if (farm->members[node].hungry)
        return;
    farm->members[node].hungry = true;
    if (farm->hungry_count++ == 0)
        farm->first_hungry = node;
    else
        farm->members[farm->last_hungry].next_hungry = node;
    farm->last_hungry = node;
}

ql_status ql_dispatch_to(ql_farm *farm, int node) {
    if (farm->members[node].state != QL_MEMBER_READY)
        return QL_OK;
    if (farm->settings.equal_shares)
        return send_portion(farm, node);
    if (farm->members[node].batch_count > 0)
        return send_ahead(farm, node);
    join_hungry(farm, node);
    return QL_OK;
}

void ql_dispatch_take_back(ql_farm *farm, int host, ql_batch *batch) {
    const ql_task_slot *slots = farm->backlog.slots;
    for (uint32_t i = 0, slot = batch->tasks.first; i < batch->tasks.count; i++, slot = slots[slot].next)
        for (size_t b = 0; b < slots[slot].task.blob_count; b++)
            ql_ledger_doubt(&farm->ledger, slots[slot].task.blobs[b], host);
    ql_backlog_return(&farm->backlog, &batch->tasks);
}

ql_status ql_dispatch(ql_farm *farm) {
    if (farm->backlog.waiting == 0 || farm->settled)
        return QL_OK;
    return farm->settings.equal_shares ? deal_portions(farm) : feed_hungry(farm);
}

ql_status ql_farm_submit(ql_farm *farm, const ql_task *task) {
    if (task->blob_count > QL_TASK_BLOBS)
        return ql_fail(QL_MISUSE, "a task may have %d blobs, not %d", QL_TASK_BLOBS, task->blob_count);
    if (task->size > QL_MESSAGE_LIMIT)
        return ql_fail(QL_TOO_BIG, "a task of %zu bytes passes the limit of 1 GiB on a message", task->size);
    return ql_backlog_add(&farm->backlog, task, &farm->ledger);
}
