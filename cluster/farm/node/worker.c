/* The process that runs a node's own share of the tasks. */
#include "farm/node/station.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/pace.h>

/* A report is sent once it is this large, which keeps it far below the limit on a message. */
#define REPORT_BYTES ((size_t)32 << 20)

struct ql_outputs {
    ql_station *station;
    ql_writer report;
    size_t output_start;
    uint32_t count;
    uint64_t evaluations;
    uint64_t last_product_id; /* the node's id is in the high bits, so no two nodes give the same one */
    ql_status status;
};

typedef struct {
    ql_station *station;
    const ql_service *service;
    void *workspace;
    ql_time report_ns;
    ql_time task_ns; /* what the latest tasks took, each; 0 before the first */
    ql_writer tasks; /* the batch as an array of ql_task */
    ql_writer blobs; /* a reference to each of its tasks' blobs, in order */
    ql_outputs outputs;
} worker;

ql_writer *ql_output_begin(ql_outputs *outputs) {
    ql_put_u32(&outputs->report, 0);
    outputs->output_start = outputs->report.size;
    return &outputs->report;
}

void ql_output_end(ql_outputs *outputs, uint64_t evaluations, ql_blob *product) {
    ql_writer *report = &outputs->report;
    uint32_t size = (uint32_t)(report->size - outputs->output_start) | (product ? QL_HAS_PRODUCT : 0);
    if (!report->failed)
        memcpy(report->data + outputs->output_start - sizeof size, &size, sizeof size);
    if (product) {
        product->id = ++outputs->last_product_id;
        ql_put_u64(report, product->id);
        if (outputs->status == QL_OK)
            outputs->status = ql_site_store(outputs->station->site, product);
        ql_blob_release(product);
    }
    outputs->count++;
    outputs->evaluations += evaluations;
}

static void begin_report(ql_outputs *outputs, size_t expected_tasks) {
    ql_writer_reserve(&outputs->report, 128 + 16 * expected_tasks);
    ql_put_upward_envelope(&outputs->report, QL_FARM_REPORT, outputs->station->id);
    ql_put_space(&outputs->report, sizeof(ql_report_head));
    outputs->count = 0;
    outputs->evaluations = 0;
}

static ql_status send_report(ql_outputs *outputs) {
    return ql_uplink_report(outputs->station, &outputs->report, outputs->count, outputs->evaluations);
}

static void release_blobs(worker *self) {
    ql_blob **blobs = (ql_blob **)self->blobs.data;
    for (size_t i = 0; i < self->blobs.size / sizeof *blobs; i++)
        ql_blob_release(blobs[i]);
    self->blobs.size = 0;
}

static void fetch_blobs(worker *self, ql_reader *body, size_t count, bool *lacking) {
    for (size_t i = 0; i < count; i++) {
        ql_blob **slot = ql_put_space(&self->blobs, sizeof *slot);
        if (slot)
            *slot = ql_site_fetch(self->station->site, ql_get_u64(body));
        *lacking |= !slot || !*slot;
    }
    ql_get_padding(body, QL_FARM_ALIGNMENT);
}

/* The tasks point into the message. */
static ql_status decode_batch(worker *self, ql_reader *body, size_t *count, bool *lacking) {
    ql_batch_head batch;
    ql_get_into(body, &batch, sizeof batch);
    body->failed |= batch.count == 0 || batch.count > ql_reader_left(body) / sizeof(ql_task_head);
    QL_TRY(ql_reader_status(body, "a batch"));
    self->tasks.size = 0;
    ql_task *tasks = ql_put_space(&self->tasks, batch.count * sizeof *tasks);
    if (!tasks)
        return ql_out_of_memory();
    for (size_t i = 0; i < batch.count; i++) {
        ql_task_head head;
        ql_get_into(body, &head, sizeof head);
        body->failed |= head.blob_count > QL_TASK_BLOBS;
        if (head.blob_count && !body->failed)
            fetch_blobs(self, body, head.blob_count, lacking);
        tasks[i] =
            (ql_task){head.id, ql_get_raw(body, head.size), head.size, NULL, head.blob_count, head.kind};
        ql_get_raw(body, -(size_t)head.size % QL_FARM_ALIGNMENT);
    }
    QL_TRY(ql_writer_status(&self->blobs));
    QL_TRY(ql_reader_status(body, "a batch"));
    for (size_t i = 0, used = 0; self->blobs.size && i < batch.count; used += tasks[i++].blob_count)
        tasks[i].blobs = (ql_blob **)self->blobs.data + used;
    *count = batch.count;
    return QL_OK;
}

/* As many as are likely to end before the next report is due. Kernels are fastest on long lists. */
static size_t tasks_before_report(const worker *self, ql_time unreported_ns, size_t left) {
    size_t count = self->task_ns ? (size_t)((self->report_ns - unreported_ns) / self->task_ns) : 1;
    return count < 1 ? 1 : count < left ? count : left;
}

static ql_status run_tasks(worker *self, const ql_task *tasks, size_t count) {
    ql_outputs *outputs = &self->outputs;
    for (size_t done = 0; done < count;) {
        begin_report(outputs, count - done);
        ql_time unreported_ns = 0;
        do {
            size_t chunk = tasks_before_report(self, unreported_ns, count - done);
            size_t before = outputs->count;
            ql_time start = ql_work_clock();
            QL_TRY(self->service->run(self->workspace, tasks + done, chunk, outputs));
            QL_TRY(outputs->status);
            if ((chunk = outputs->count - before) == 0)
                return ql_fail(QL_MISUSE, "the service ran none of its tasks");
            ql_time spent = ql_work_clock() - start;
            self->station->compute_ns += spent;
            self->task_ns = spent / (ql_time)chunk + 1;
            unreported_ns += spent;
            done += chunk;
        } while (done < count && unreported_ns + self->task_ns <= self->report_ns &&
                 outputs->report.size < REPORT_BYTES);
        QL_TRY(send_report(outputs));
        /* Lets the report leave before the next task takes the thread. */
        if (done < count)
            QL_TRY(ql_yield());
    }
    return QL_OK;
}

static ql_status run_batch(worker *self, ql_message *message) {
    /* Messages for other nodes, and this node's last report, should be on their way before it computes. */
    QL_TRY(ql_yield());
    ql_offer_work();

    ql_time start = ql_work_clock();
    ql_reader body;
    ql_unseal(message, &body);
    size_t count = 0;
    bool lacking = false;
    QL_TRY(decode_batch(self, &body, &count, &lacking));
    self->station->communicate_ns += ql_work_clock() - start;
    if (!lacking)
        return run_tasks(self, (const ql_task *)self->tasks.data, count);
    begin_report(&self->outputs, 0);
    return send_report(&self->outputs);
}

static ql_status open_service(worker *self) {
    void *message, *context;
    QL_TRY(ql_mailbox_take(self->station->work, &message, QL_FOREVER));
    ql_reader body;
    ql_unseal(message, &body);
    ql_greeting greeting;
    ql_get_into(&body, &greeting, sizeof greeting);
    ql_message_free(message);
    self->report_ns = greeting.report_ns;
    QL_TRY(ql_site_open(self->station->site, greeting.setup_id, &context));
    QL_TRY(self->service->open_node(context, self->station->id, &self->workspace));
    ql_uplink_announce_open(self->station);
    return QL_OK;
}

void ql_worker_main(void *arg) {
    ql_station *station = arg;
    worker self = {.station = station,
                   .service = ql_site_service(station->site),
                   .outputs = {.station = station, .last_product_id = (uint64_t)(station->id + 1) << 40}};
    ql_status status = open_service(&self);
    void *message;
    while (status == QL_OK && (status = ql_mailbox_take(station->work, &message, QL_FOREVER)) == QL_OK) {
        status = run_batch(&self, message);
        release_blobs(&self);
        ql_message_free(message);
    }
    if (status != QL_CANCELLED)
        ql_uplink_fail(station, status);
    if (self.workspace)
        self.service->close_node(self.workspace);
    ql_writer_free(&self.tasks);
    ql_writer_free(&self.blobs);
    ql_writer_free(&self.outputs.report);
}
