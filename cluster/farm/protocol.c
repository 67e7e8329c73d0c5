#include "farm/protocol.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/message.h>

void ql_put_upward_envelope(ql_writer *writer, uint32_t kind, int node) {
    ql_envelope envelope = {.kind = kind, .node = (uint32_t)node};
    ql_put_raw(writer, &envelope, sizeof envelope);
    ql_put_padding(writer, QL_FARM_ALIGNMENT);
}

ql_status ql_seal(ql_writer *writer, ql_message **message) {
    *message = NULL;
    ql_status status = ql_writer_status(writer);
    if (status == QL_OK && writer->size > QL_MESSAGE_LIMIT)
        status = ql_fail(QL_TOO_BIG, "a message of %zu bytes passes the limit of 1 GiB", writer->size);
    if (status != QL_OK) {
        ql_writer_free(writer);
        return status;
    }
    *message = ql_message_adopt(writer->data, writer->size);
    *writer = (ql_writer){0};
    return *message ? QL_OK : ql_out_of_memory();
}

ql_envelope *ql_unseal(ql_message *message, ql_reader *body) {
    ql_envelope *envelope = ql_message_data(message);
    size_t size = ql_message_size(message);
    *body = ql_reader_of(envelope, size);
    if (!ql_get_raw(body, sizeof *envelope))
        return NULL;
    ql_get_raw(body, envelope->route_length);
    ql_get_padding(body, QL_FARM_ALIGNMENT);
    bool sound =
        !body->failed && envelope->hops_left <= envelope->route_length && envelope->cargo_offset <= size;
    return sound ? envelope : NULL;
}

void ql_post_to_master(ql_mailbox *inbox, ql_writer *writer) {
    ql_message *message;
    if (ql_seal(writer, &message) == QL_OK && ql_mailbox_post(inbox, message) == QL_OK)
        return;
    ql_message_free(message);
    ql_mailbox_close(inbox);
}

void ql_empty_message_queue(ql_mailbox *queue) {
    void *message;
    while (ql_mailbox_try_take(queue, &message))
        ql_message_free(message);
}

void ql_free_message_queue(ql_mailbox *queue) {
    if (queue)
        ql_empty_message_queue(queue);
    ql_mailbox_free(queue);
}
