#include "control_message.h"

#include <quadlink/internal/message.h>
#include <stdio.h>

ql_message *ql_control_encode(const ql_control_message *control) {
    ql_writer writer = {0};
    ql_put_u8(&writer, (uint8_t)control->kind);
    ql_put_u64(&writer, control->number);
    ql_put_u64(&writer, control->other);
    ql_put_u32(&writer, (uint32_t)control->port);
    ql_put_u32(&writer, (uint32_t)control->value);
    ql_put_text(&writer, control->text ? control->text : "");
    ql_put_raw(&writer, control->body, control->body_size);
    ql_put_raw(&writer, control->tail, control->tail_size);
    if (!writer.failed)
        return ql_message_adopt(writer.data, writer.size);
    ql_writer_free(&writer);
    return NULL;
}

bool ql_control_decode(const ql_message *message, ql_control_message *control) {
    ql_reader reader = ql_reader_of(ql_message_data(message), ql_message_size(message));
    *control = (ql_control_message){.kind = ql_get_u8(&reader)};
    control->number = ql_get_u64(&reader);
    control->other = ql_get_u64(&reader);
    control->port = (int)ql_get_u32(&reader);
    control->value = (int)ql_get_u32(&reader);
    control->text = ql_get_text(&reader);
    control->body_size = ql_reader_left(&reader);
    control->body = ql_get_raw(&reader, control->body_size);
    return !reader.failed;
}

int ql_control_explain_failure(const ql_control_message *failure, const char *host, char *text, size_t size) {
    return snprintf(text, size, "node %d%s%s failed with status %d%s%s", (int)failure->number,
                    host ? " on " : "", host ? host : "", failure->value,
                    failure->text[0] ? "; its last error was: " : "", failure->text);
}

void ql_put_host_greeting(ql_writer *writer, const ql_host_greeting *greeting) {
    ql_put_text(writer, greeting->release);
    ql_put_text(writer, greeting->program);
    ql_put_text(writer, greeting->name);
    ql_put_text(writer, greeting->addresses);
    ql_put_u32(writer, (uint32_t)greeting->seat);
    ql_put_u32(writer, (uint32_t)greeting->cores);
    ql_put_u32(writer, (uint32_t)greeting->nodes);
    ql_put_u64(writer, greeting->exchange);
    ql_put_u32(writer, greeting->descriptors.open);
    ql_put_u32(writer, greeting->descriptors.hard_limit);
    ql_put_text(writer, greeting->gpus ? greeting->gpus : "");
    ql_put_u8(writer, greeting->returns);
    ql_put_text(writer, greeting->label ? greeting->label : "");
    ql_put_bytes(writer, greeting->held.at, ql_reader_left(&greeting->held));
}

void ql_get_host_greeting(ql_reader *reader, ql_host_greeting *greeting) {
    greeting->release = ql_get_text(reader);
    greeting->program = ql_get_text(reader);
    greeting->name = ql_get_text(reader);
    greeting->addresses = ql_get_text(reader);
    greeting->seat = (int)ql_get_u32(reader);
    greeting->cores = (int)ql_get_u32(reader);
    greeting->nodes = (int)ql_get_u32(reader);
    greeting->exchange = ql_get_u64(reader);
    greeting->descriptors.open = ql_get_u32(reader);
    greeting->descriptors.hard_limit = ql_get_u32(reader);
    greeting->gpus = ql_get_text(reader);
    greeting->returns = ql_get_u8(reader);
    greeting->label = ql_get_text(reader);
    size_t size = 0;
    const void *held = ql_get_bytes(reader, &size);
    greeting->held = ql_reader_of(held, size);
}
