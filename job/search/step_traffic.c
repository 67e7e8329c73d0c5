#include "search/step_traffic.h"

static ql_status fetch(void *context, uint64_t offset, size_t most, ql_reader *bytes) {
    const ql_running_task *running = context;
    ql_writer question = {0};
    ql_put_u8(&question, QL_PROGRESS_FETCH);
    ql_put_u64(&question, offset);
    ql_put_u32(&question, (uint32_t)most);
    ql_status status = ql_writer_status(&question);
    if (status == QL_OK)
        status = ql_output_ask(running->outputs, running->task, question.data, question.size, bytes);
    ql_writer_free(&question);
    return status;
}

static ql_status store(void *context, uint64_t offset, const ql_writer *bytes) {
    const ql_running_task *running = context;
    QL_TRY(ql_output_await_room(running->outputs));
    ql_writer message = {0};
    ql_put_u8(&message, QL_PROGRESS_STORE);
    ql_put_u64(&message, offset);
    ql_put_raw(&message, bytes->data, bytes->size);
    ql_status status = ql_writer_status(&message);
    if (status == QL_OK)
        status = ql_output_progress(running->outputs, running->task, message.data, message.size);
    ql_writer_free(&message);
    return status;
}

ql_step_route ql_step_route_of(ql_running_task *running) {
    return (ql_step_route){fetch, store, running};
}

bool ql_is_step_traffic(const ql_task_result *progress) {
    return progress->size > 0 && *(const uint8_t *)progress->output >= QL_PROGRESS_STORE;
}

ql_status ql_step_traffic_serve(ql_farm *farm, ql_step_store *store, const ql_task_result *progress) {
    enum { LONGEST_REPLY = 16 << 20 };
    ql_reader in = ql_reader_of(progress->output, progress->size);
    bool fetches = ql_get_u8(&in) == QL_PROGRESS_FETCH;
    uint64_t offset = ql_get_u64(&in);
    size_t most = fetches ? ql_get_u32(&in) : 0;
    in.failed |= most > LONGEST_REPLY || offset > INT64_MAX;
    QL_TRY(ql_reader_status(&in, "a message about a trial's files"));
    if (!fetches)
        return ql_step_store_write(store, progress->id, offset, in);
    ql_writer reply = {0};
    ql_status status = ql_step_store_read(store, progress->id, offset, most, &reply);
    if (status == QL_OK)
        status = ql_farm_reply(farm, progress, reply.data, reply.size);
    ql_writer_free(&reply);
    return status;
}
