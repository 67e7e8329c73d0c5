#include "memo.h"

#include <quadlink/internal/message.h>

ql_message *ql_memo_encode(const ql_memo *memo) {
    ql_writer writer = {0};
    ql_put_u8(&writer, (uint8_t)memo->kind);
    ql_put_u64(&writer, memo->number);
    ql_put_u64(&writer, memo->other);
    ql_put_u32(&writer, (uint32_t)memo->port);
    ql_put_u32(&writer, (uint32_t)memo->value);
    ql_put_text(&writer, memo->text ? memo->text : "");
    ql_put_raw(&writer, memo->body, memo->body_size);
    if (!writer.failed)
        return ql_message_adopt(writer.data, writer.size);
    ql_writer_free(&writer);
    return NULL;
}

bool ql_memo_decode(const ql_message *message, ql_memo *memo) {
    ql_reader reader = ql_reader_of(ql_message_data(message), ql_message_size(message));
    memo->kind = ql_get_u8(&reader);
    memo->number = ql_get_u64(&reader);
    memo->other = ql_get_u64(&reader);
    memo->port = (int)ql_get_u32(&reader);
    memo->value = (int)ql_get_u32(&reader);
    memo->text = ql_get_text(&reader);
    memo->body_size = ql_reader_left(&reader);
    memo->body = ql_get_raw(&reader, memo->body_size);
    return !reader.failed;
}

void ql_put_greeting(ql_writer *writer, const ql_greeting *greeting) {
    ql_put_text(writer, greeting->release);
    ql_put_text(writer, greeting->program);
    ql_put_text(writer, greeting->name);
    ql_put_text(writer, greeting->addresses);
    ql_put_u32(writer, (uint32_t)greeting->seat);
    ql_put_u32(writer, (uint32_t)greeting->cores);
    ql_put_u32(writer, (uint32_t)greeting->nodes);
    ql_put_u64(writer, greeting->exchange);
}

void ql_get_greeting(ql_reader *reader, ql_greeting *greeting) {
    greeting->release = ql_get_text(reader);
    greeting->program = ql_get_text(reader);
    greeting->name = ql_get_text(reader);
    greeting->addresses = ql_get_text(reader);
    greeting->seat = (int)ql_get_u32(reader);
    greeting->cores = (int)ql_get_u32(reader);
    greeting->nodes = (int)ql_get_u32(reader);
    greeting->exchange = ql_get_u64(reader);
}
