/* The process that runs a node's own share of the tasks.
 *
 * A process that is cancelled stays cancelled. So from the first task that can be cancelled, the worker
 * leaves its loop to a child process, and starts another child each time that an order cancels one. Tasks
 * therefore cost no process of their own. */
#include "farm/node/outputs.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/pace.h>
#include <stdio.h>
#include <stdlib.h>

/* A report is sent once it is this large, which keeps it far below the limit on a message. */
#define REPORT_BYTES ((size_t)32 << 20)
/* A batch that was meant to be short and has run for this long hands back its other tasks. */
#define OVERDUE_NS (5 * QL_SHORT_BATCH_NS)

/* A held task whose result has been sent. */
typedef struct {
    uint64_t key;
    uint32_t report; /* the number of the one that has it */
} sent_result;

typedef struct ql_station_worker {
    ql_station *station;
    const ql_service *service;
    void *workspace;
    ql_time report_ns;
    ql_time task_ns; /* what the latest tasks took, each; 0 before the first */
    ql_outputs outputs;
    ql_holdings *holdings; /* NULL on the root */
    ql_time least_held_ns;
    QL_LIST(sent_result) unconfirmed;
    size_t unsent;  /* the last so many of those are in the report that is being written */
    uint32_t saves; /* as the latest tag gave them */

    /* The batch that is running. */
    ql_message *message; /* its tasks point into it; NULL between batches */
    uint32_t number;
    unsigned flags; /* those that any of its tasks has */
    QL_LIST(ql_task) tasks;
    QL_LIST(ql_blob *) blobs; /* a reference to each of its tasks' blobs, in order */
    bool lacks_blob;
    size_t done;
    ql_time spent_ns;

    /* The child, once there is one. */
    ql_group *child;
    bool interrupted; /* an order has cancelled it */
    ql_status child_status;
    ql_error_slot child_error;
} worker;

/* ---- Reading a batch ---- */

static ql_status fetch_blobs(worker *self, ql_reader *body, size_t count) {
    body->failed |= count > QL_TASK_BLOBS;
    for (size_t i = 0; i < count && !body->failed; i++) {
        QL_TRY(ql_list_append(&self->blobs, ql_site_fetch(self->station->site, ql_get_u64(body))));
        self->lacks_blob |= !self->blobs.items[self->blobs.count - 1];
    }
    ql_get_padding(body, QL_FARM_ALIGNMENT);
    return QL_OK;
}

static void decode_flags(worker *self, ql_reader *body, unsigned flags, ql_task *task) {
    self->flags |= flags;
    task->watched = flags & QL_FLAG_WATCHED;
    if (flags & QL_FLAG_TAG) {
        ql_task_tag tag;
        ql_get_into(body, &tag, sizeof tag);
        task->key = self->holdings ? tag.key : 0;
        task->is_held = task->key && tag.is_held;
        self->saves = tag.saves;
    }
    if (!(flags & QL_FLAG_GRANT))
        return;
    ql_task_grant grant;
    ql_get_into(body, &grant, sizeof grant);
    task->needs = (ql_needs){grant.cores, grant.gpus};
    if (!(task->given_gpus = grant.given_gpus))
        return;
    task->gpu_names = ql_get_text(body);
    ql_get_padding(body, QL_FARM_ALIGNMENT);
}

static ql_status decode_task(worker *self, ql_reader *body, ql_task *task) {
    ql_task_head head;
    ql_get_into(body, &head, sizeof head);
    *task = (ql_task){.id = head.id, .size = head.size, .blob_count = head.blob_count, .kind = head.kind};
    if (head.flags)
        decode_flags(self, body, head.flags, task);
    if (head.blob_count)
        QL_TRY(fetch_blobs(self, body, head.blob_count));
    task->input = ql_get_raw(body, head.size);
    ql_get_raw(body, -(size_t)head.size % QL_FARM_ALIGNMENT);
    return QL_OK;
}

static void give_up_saved(worker *self, uint32_t acknowledged) {
    const ql_holder_node *node = &self->station->holder;
    size_t count = 0;
    while (count < self->unconfirmed.count &&
           !ql_number_after(self->unconfirmed.items[count].report, acknowledged))
        ql_holdings_confirm(self->holdings, node, self->unconfirmed.items[count++].key, self->saves);
    if (count > 0)
        ql_list_remove(&self->unconfirmed, 0, count);
    ql_holdings_release(self->holdings, node, self->saves);
}

static ql_status decode_batch(worker *self) {
    ql_reader body;
    ql_unseal(self->message, &body);
    ql_batch_head batch;
    ql_get_into(&body, &batch, sizeof batch);
    body.failed |= batch.count == 0;
    QL_TRY(ql_reader_status(&body, "a batch"));
    QL_TRY(ql_list_reserve(&self->tasks, batch.count));
    ql_task *tasks = self->tasks.items;
    for (size_t i = 0; i < batch.count; i++)
        QL_TRY(decode_task(self, &body, &tasks[i]));
    QL_TRY(ql_reader_status(&body, "a batch"));
    for (size_t i = 0, used = 0; self->blobs.count && i < batch.count; used += tasks[i++].blob_count)
        tasks[i].blobs = self->blobs.items + used;
    if (self->holdings && self->flags & QL_FLAG_TAG)
        give_up_saved(self, batch.acknowledged);
    self->number = batch.number;
    self->outputs.batch = tasks;
    self->outputs.batch_count = self->tasks.count = batch.count;
    return QL_OK;
}

static ql_status take_batch(worker *self) {
    ql_time start = ql_work_clock();
    QL_TRY(decode_batch(self));
    self->station->communicate_ns += ql_work_clock() - start;
    return QL_OK;
}

static ql_status await_batch(worker *self) {
    void *message;
    QL_TRY(ql_mailbox_take(self->station->work, &message, QL_FOREVER));
    self->message = message;
    /* Messages for other nodes, and this node's last report, should be on their way before it computes. */
    QL_TRY(ql_yield());
    ql_offer_work();
    return take_batch(self);
}

static void drop_batch(worker *self) {
    for (size_t i = 0; i < self->blobs.count; i++)
        ql_blob_release(self->blobs.items[i]);
    ql_message_free(self->message);
    self->message = NULL;
    self->blobs.count = self->tasks.count = self->done = 0;
    self->flags = 0;
    self->lacks_blob = false;
    self->spent_ns = 0;
}

/* ---- Running it ---- */

static bool is_cancellable(const worker *self) {
    return self->flags & QL_FLAG_CANCELLABLE;
}

/* The master learns that a task has started from the report of the one before, so that must not wait. */
static ql_time report_interval(const worker *self) {
    return is_cancellable(self) && self->report_ns > QL_SHORT_BATCH_NS ? QL_SHORT_BATCH_NS : self->report_ns;
}

/* As many as are likely to end before the next report is due. Kernels are fastest on long lists. */
static size_t tasks_before_report(const worker *self, ql_time unreported_ns) {
    size_t count = self->task_ns ? (size_t)((report_interval(self) - unreported_ns) / self->task_ns) : 1;
    size_t left = self->tasks.count - self->done;
    return count < 1 ? 1 : count < left ? count : left;
}

/* Tasks that run several at a time are too quick to be worth holding. */
static ql_status run_tasks(worker *self, const ql_task *tasks, size_t count) {
    ql_outputs *outputs = &self->outputs;
    ql_holder_node *node = &self->station->holder;
    if (count > 1 || !tasks->key)
        return self->service->run(self->workspace, tasks, count, outputs);
    bool is_held = false;
    ql_status status =
        tasks->is_held ? ql_outputs_repeat_held(outputs, self->workspace, tasks, &is_held) : QL_OK;
    if (status == QL_OK && !is_held) {
        outputs->holding = ql_holding_begin(self->holdings, node, tasks, self->least_held_ns);
        status = outputs->holding || !node->is_orphan ? self->service->run(self->workspace, tasks, 1, outputs)
                                                      : QL_CANCELLED;
        is_held = outputs->holding && ql_holding_end(outputs->holding);
        outputs->holding = NULL;
    }
    if (node->is_orphan)
        return QL_CANCELLED;
    if (status != QL_OK || !is_held)
        return status;
    QL_TRY(ql_list_append(&self->unconfirmed, (sent_result){.key = tasks->key}));
    self->unsent++;
    return QL_OK;
}

static ql_status call_service(worker *self, size_t count, ql_time *unreported_ns) {
    ql_outputs *outputs = &self->outputs;
    size_t before = outputs->count;
    ql_time start = ql_work_clock();
    ql_status status = run_tasks(self, self->tasks.items + self->done, count);
    self->interrupted = is_cancellable(self) && ql_cancellation_end_call(&self->station->cancellation);
    if (status != QL_OK && !(status == QL_CANCELLED && self->interrupted))
        return status;
    QL_TRY(outputs->status);
    size_t finished = outputs->count - before;
    if (finished == 0 && !self->interrupted)
        return ql_fail(QL_MISUSE, "the service ran none of its tasks");
    ql_time spent = ql_work_clock() - start;
    self->station->compute_ns += spent;
    self->task_ns = spent / (ql_time)(finished ? finished : 1) + 1;
    self->spent_ns += spent;
    *unreported_ns += spent;
    self->done += finished;
    return QL_OK;
}

/* A held task that the root cancels must not run on. */
static void skip(worker *self, size_t count, uint32_t reason) {
    for (size_t i = self->done; reason == QL_OUTPUT_CANCELLED && i < self->done + count; i++)
        if (self->tasks.items[i].is_held)
            ql_holdings_drop(self->holdings, self->tasks.items[i].key);
    ql_outputs_skip(&self->outputs, count, reason);
    self->done += count;
}

static bool is_overdue(const worker *self) {
    return (self->flags & QL_FLAG_RETURNABLE) && self->spent_ns > OVERDUE_NS;
}

/* Runs tasks until a report is due, or a task is cancelled. */
static ql_status fill_report(worker *self) {
    ql_cancellation *cancellation = &self->station->cancellation;
    ql_time unreported_ns = 0;
    while (self->done < self->tasks.count && !is_overdue(self)) {
        size_t count = tasks_before_report(self, unreported_ns);
        if (is_cancellable(self))
            count = ql_cancellation_begin_call(cancellation, self->child, self->number, self->done, count);
        if (count == 0) {
            skip(self, ql_cancellation_count_marked(cancellation, self->number, self->done),
                 QL_OUTPUT_CANCELLED);
            break;
        }
        QL_TRY(call_service(self, count, &unreported_ns));
        if (self->interrupted)
            return QL_OK;
        if (unreported_ns + self->task_ns > report_interval(self) ||
            self->outputs.report.size >= REPORT_BYTES)
            break;
    }
    if (is_overdue(self))
        skip(self, self->tasks.count - self->done, QL_OUTPUT_RETURNED);
    return QL_OK;
}

/* After an interruption it answers QL_CANCELLED, and may be called again for the rest of the batch. */
static ql_status run_batch(worker *self) {
    ql_outputs *outputs = &self->outputs;
    if (self->lacks_blob) {
        ql_outputs_begin_report(outputs, 0);
        return ql_outputs_send_report(outputs);
    }
    while (self->done < self->tasks.count) {
        ql_outputs_begin_report(outputs, self->tasks.count - self->done);
        QL_TRY(fill_report(self));
        if (outputs->count > 0)
            QL_TRY(ql_outputs_send_report(outputs));
        else
            ql_writer_free(&outputs->report);
        for (; self->unsent > 0; self->unsent--)
            self->unconfirmed.items[self->unconfirmed.count - self->unsent].report =
                self->station->last_report;
        if (self->interrupted)
            return QL_CANCELLED;
        /* Lets the report leave before the next task takes the thread. */
        if (self->done < self->tasks.count)
            QL_TRY(ql_yield());
    }
    return QL_OK;
}

/* ---- The processes ---- */

/* QL_OK means that the batch in hand needs a child to run it. */
static ql_status run_batches(worker *self) {
    for (;; drop_batch(self)) {
        if (!self->message)
            QL_TRY(await_batch(self));
        if (is_cancellable(self) && !self->child)
            return QL_OK;
        QL_TRY(run_batch(self));
    }
}

static void child_main(void *arg) {
    worker *self = arg;
    self->child_status = run_batches(self);
    self->child_error = ql_error_take();
}

static ql_status run_child(worker *self) {
    char name[32];
    snprintf(name, sizeof name, "node %d tasks", self->station->id);
    self->interrupted = false;
    self->child = ql_group_new();
    ql_status status = self->child ? ql_spawn(self->child, name, child_main, self) : QL_NO_MEMORY;
    if (status == QL_OK)
        status = ql_group_join(self->child);
    ql_group_free(self->child);
    self->child = NULL;
    if (status == QL_OK && !(self->interrupted && self->child_status == QL_CANCELLED)) {
        status = self->child_status;
        ql_error_restore(&self->child_error);
    }
    ql_error_slot_clear(&self->child_error);
    return status;
}

static ql_status open_workspace(worker *self, const ql_node_greeting *greeting, void **context) {
    ql_station *station = self->station;
    self->report_ns = greeting->report_ns;
    self->holdings = ql_site_holdings(station->site);
    self->least_held_ns = greeting->least_held_ns;
    QL_TRY(ql_site_open(station->site, greeting->setup_id, context));
    return self->service->open_node(*context, station->id, &self->workspace);
}

static ql_status open_service(worker *self) {
    ql_station *station = self->station;
    void *message, *context;
    QL_TRY(ql_mailbox_take(station->work, &message, QL_FOREVER));
    ql_reader body;
    ql_unseal(message, &body);
    ql_node_greeting greeting;
    ql_get_into(&body, &greeting, sizeof greeting);
    ql_message_free(message);
    QL_TRY(open_workspace(self, &greeting, &context));
    ql_uplink_announce_open(station, self->service->offer ? self->service->offer(context, station->host)
                                                          : (ql_needs){0});
    return QL_OK;
}

static worker worker_for(ql_station *station) {
    return (worker){
        .station = station, .service = ql_site_service(station->site), .outputs = ql_outputs_for(station)};
}

static void clear_worker(worker *self) {
    if (self->workspace)
        self->service->close_node(self->workspace);
    ql_list_free(&self->tasks);
    ql_list_free(&self->blobs);
    ql_list_free(&self->unconfirmed);
    ql_writer_free(&self->outputs.report);
}

void ql_worker_main(void *arg) {
    ql_station *station = arg;
    worker self = worker_for(station);
    ql_status status = open_service(&self);
    if (status == QL_OK)
        status = run_batches(&self);
    while (status == QL_OK)
        status = run_child(&self);
    drop_batch(&self);
    if (status != QL_CANCELLED)
        ql_uplink_fail(station, status);
    clear_worker(&self);
}

/* ---- The master in the worker's place ---- */

/* It has a workspace of its own, since a cancelled worker closes the other at any moment. */
static ql_status open_stand_in(ql_station *station) {
    worker *self = station->stand_in = malloc(sizeof *self);
    if (!self)
        return ql_out_of_memory();
    *self = worker_for(station);
    self->outputs.last_product_id += UINT64_C(1) << 39; /* the second half of the node's ids */
    void *context;
    return open_workspace(self, &station->greeting, &context);
}

static ql_status run_diverted(ql_station *station) {
    QL_TRY(station->stand_in ? QL_OK : open_stand_in(station));
    worker *self = station->stand_in;
    self->message = station->diverted;
    station->diverted = NULL;
    ql_status status = take_batch(self);
    if (status == QL_OK)
        status = run_batch(self);
    drop_batch(self);
    return status;
}

ql_status ql_worker_run_diverted(ql_station *station) {
    ql_status status = run_diverted(station);
    if (status == QL_OK || status == QL_CANCELLED)
        return status;
    ql_message_free(station->diverted);
    station->diverted = NULL;
    ql_uplink_fail(station, status);
    return QL_OK;
}

void ql_worker_free_stand_in(ql_station *station) {
    if (station->stand_in)
        clear_worker(station->stand_in);
    free(station->stand_in);
}
