#include "farm/node/outputs.h"

#include <quadlink/internal/error.h>

ql_outputs ql_outputs_for(ql_station *station) {
    return (ql_outputs){.station = station, .last_product_id = (uint64_t)(station->id + 1) << 40};
}

ql_writer *ql_output_begin(ql_outputs *outputs) {
    ql_put_u32(&outputs->report, 0);
    outputs->output_start = outputs->report.size;
    return &outputs->report;
}

ql_writer *ql_output_hold(ql_outputs *outputs) {
    const ql_writer *report = &outputs->report;
    return outputs->holding && !report->failed
               ? ql_holding_set_output(outputs->holding, report->data + outputs->output_start,
                                       report->size - outputs->output_start)
               : NULL;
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
    outputs->output_start = 0;
    outputs->count++;
    outputs->evaluations += evaluations;
}

static ql_status find_position(const ql_outputs *outputs, const ql_task *task, uint32_t *position) {
    size_t place = ((uintptr_t)task - (uintptr_t)outputs->batch) / sizeof *task;
    *position = (uint32_t)place;
    return place < outputs->batch_count
               ? QL_OK
               : ql_fail(QL_MISUSE,
                         "progress needs the task that the farm gave to the service, and not a copy");
}

ql_status ql_output_progress(ql_outputs *outputs, const ql_task *task, const void *data, size_t size) {
    uint32_t position;
    QL_TRY(find_position(outputs, task, &position));
    if (outputs->holding)
        ql_holding_add_progress(outputs->holding, data, size);
    return task->watched ? ql_uplink_progress(outputs->station, position, data, size) : QL_OK;
}

ql_status ql_output_ask(ql_outputs *outputs, const ql_task *task, const void *data, size_t size,
                        ql_reader *answer) {
    uint32_t position;
    QL_TRY(find_position(outputs, task, &position));
    return task->watched ? ql_uplink_ask(outputs->station, position, data, size, answer)
                         : ql_fail(QL_MISUSE, "only a watched task can ask the master");
}

ql_status ql_output_await_room(ql_outputs *outputs) {
    return ql_uplink_await_credit(outputs->station);
}

static ql_status repeat(ql_outputs *outputs, const ql_task *task, const ql_holding *holding,
                        ql_writer *piece) {
    for (size_t i = 0; i < ql_holding_progress_count(holding); i++) {
        QL_TRY(ql_output_await_room(outputs));
        if (!ql_holding_read_progress(holding, i, piece))
            return ql_fail(QL_SYSTEM, "cannot read the files that this host held for the root: %m");
        QL_TRY(ql_output_progress(outputs, task, piece->data, piece->size));
    }
    const ql_writer *output = ql_holding_output(holding);
    ql_put_raw(ql_output_begin(outputs), output->data, output->size);
    ql_output_end(outputs, 1, NULL);
    return QL_OK;
}

ql_status ql_outputs_repeat_held(ql_outputs *outputs, void *workspace, const ql_task *task, bool *was_held) {
    ql_station *station = outputs->station;
    ql_holding *holding = NULL;
    ql_status status =
        ql_holding_await(ql_site_holdings(station->site), &station->holder, task->key, &holding);
    *was_held = false;
    if (!holding)
        return status;
    const ql_service *service = ql_site_service(station->site);
    ql_writer piece = {0};
    if ((*was_held = !service->stands || service->stands(workspace, ql_holding_evidence(holding))))
        status = repeat(outputs, task, holding, &piece);
    ql_writer_free(&piece);
    ql_holding_let_go(holding);
    return status;
}

void ql_outputs_begin_report(ql_outputs *outputs, size_t expected_tasks) {
    ql_writer_reserve(&outputs->report, 128 + 16 * expected_tasks);
    ql_put_upward_envelope(&outputs->report, QL_FARM_REPORT, outputs->station->id);
    ql_put_space(&outputs->report, sizeof(ql_report_head));
    outputs->output_start = 0;
    outputs->count = 0;
    outputs->evaluations = 0;
}

void ql_outputs_skip(ql_outputs *outputs, size_t count, uint32_t reason) {
    for (size_t i = 0; i < count; i++)
        ql_put_u32(&outputs->report, reason);
    outputs->count += (uint32_t)count;
}

ql_status ql_outputs_send_report(ql_outputs *outputs) {
    if (outputs->output_start && !outputs->report.failed)
        outputs->report.size = outputs->output_start - sizeof(uint32_t);
    return ql_uplink_report(outputs->station, &outputs->report, outputs->count, outputs->evaluations);
}
