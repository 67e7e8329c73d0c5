#include "net/frame.h"

#include <quadlink/internal/codec.h>
#include <quadlink/internal/message.h>

#include <stdlib.h>

enum {
    WINDOW = 64,    /* frames that may be unacknowledged before only empty ones are sent */
    REPORT_AT = 16, /* unacknowledged frames that call for an empty one, if there is no other */
    HEADER_SIZE = 24,
    RECORD_HEADER_SIZE = 16
};

/* As a record's `remaining`. */
#define STREAM_END UINT32_MAX

static const char magic[8] = {'Q', 'U', 'A', 'D', 'L', 'I', 'N', 'K'};
static const char damaged[] = "a damaged frame arrived", no_memory[] = "out of memory";

static unsigned char *put(unsigned char *at, const void *data, size_t size) {
    return size ? mempcpy(at, data, size) : at;
}

/* ---- Greetings ---- */

void ql_wire_greeting_write(ql_wire_greeting greeting, unsigned char bytes[QL_WIRE_GREETING_SIZE]) {
    unsigned char *at = put(bytes, magic, sizeof magic);
    at = put(at, &greeting.version, sizeof greeting.version);
    put(at, &greeting.id, sizeof greeting.id);
}

bool ql_wire_greeting_read(const void *data, size_t size, ql_wire_greeting *greeting) {
    ql_reader reader = ql_reader_of(data, size);
    const void *start = ql_get_raw(&reader, sizeof magic);
    greeting->version = ql_get_u32(&reader);
    greeting->id = ql_get_u64(&reader);
    return !reader.failed && memcmp(start, magic, sizeof magic) == 0;
}

bool ql_is_farewell(const void *data, size_t size) {
    return size == QL_FAREWELL_SIZE && memcmp(data, QL_FAREWELL, size) == 0;
}

/* ---- Writing ---- */

/* Writes as much of the stream's first message as fits in `room`, or else its end. */
static unsigned char *put_record(unsigned char *at, size_t room, ql_stream *stream) {
    const ql_queued_message *queued = stream->outbox.first;
    size_t left = queued ? queued->size - stream->sent : 0;
    uint32_t length = (uint32_t)(left < room ? left : room);
    uint32_t remaining = queued ? (uint32_t)(left - length) : STREAM_END;
    at = put(at, &stream->number, sizeof stream->number);
    at = put(at, &length, sizeof length);
    at = put(at, &remaining, sizeof remaining);
    if (length)
        at = put(at, queued->data + stream->sent, length);
    stream->sent += length;
    if (remaining == 0) {
        ql_queued_free(ql_message_queue_take(&stream->outbox));
        stream->sent = 0;
    }
    ql_stream_end_turn(stream, remaining == STREAM_END);
    return at;
}

size_t ql_frame_write(ql_framing *framing, ql_connection *connection, ql_time timeout, bool ping,
                      unsigned char frame[QL_FRAME_LIMIT]) {
    bool has_cargo = connection->first_turn && framing->sent - framing->acknowledged < WINDOW;
    if (!has_cargo && !ping && framing->received - framing->reported < REPORT_AT)
        return 0;
    uint64_t header[] = {framing->sent++, framing->reported = framing->received, (uint64_t)timeout};
    unsigned char *at = put(frame, header, HEADER_SIZE), *full = frame + QL_FRAME_LIMIT - RECORD_HEADER_SIZE;
    for (ql_stream *stream; has_cargo && at < full && (stream = ql_connection_begin_turn(connection));)
        at = put_record(at, (size_t)(full - at), stream);
    return (size_t)(at - frame);
}

/* ---- Reading ---- */

/* The room follows what has arrived, never what is announced. It doubles, to keep the copying linear. */
static bool gather(ql_stream *stream, const void *data, size_t length, size_t remaining) {
    size_t needed = stream->gathered + length;
    if (needed > stream->room) {
        size_t room = needed + (remaining < needed ? remaining : needed);
        unsigned char *larger = realloc(stream->gathering, room);
        if (!larger)
            return false;
        stream->gathering = larger;
        stream->room = room;
    }
    if (length)
        memcpy(stream->gathering + stream->gathered, data, length);
    stream->gathered = needed;
    stream->missing = remaining;
    return true;
}

static ql_message *take_gathered(ql_stream *stream) {
    ql_message *message = ql_message_adopt(stream->gathering, stream->gathered);
    stream->gathering = NULL;
    stream->gathered = stream->room = 0;
    return message;
}

static const char *read_piece(ql_stream *stream, const void *data, size_t length, size_t remaining) {
    if (stream->missing ? length + remaining != stream->missing : length + remaining > QL_MESSAGE_LIMIT)
        return damaged;
    bool whole = !stream->missing && !remaining;
    if (!whole && !gather(stream, data, length, remaining))
        return no_memory;
    if (remaining)
        return NULL;
    ql_queued_message *queued = ql_queued_of(whole ? ql_message_copy(data, length) : take_gathered(stream));
    if (!queued)
        return no_memory;
    ql_stream_deliver(stream, queued);
    return NULL;
}

static const char *read_record(ql_connection *connection, ql_reader *reader) {
    uint64_t number = ql_get_u64(reader);
    uint32_t length = ql_get_u32(reader), remaining = ql_get_u32(reader);
    const void *data = ql_get_raw(reader, length);
    if (reader->failed || (remaining == STREAM_END && length))
        return damaged;
    ql_stream *stream = ql_connection_stream(connection, number);
    if (!stream)
        return no_memory;
    if (stream->end_heard)
        return damaged;
    if (remaining != STREAM_END)
        return read_piece(stream, data, length, remaining);
    ql_stream_hear_end(stream);
    return NULL;
}

const char *ql_frame_parse(ql_framing *framing, ql_connection *connection, const void *frame, size_t size) {
    ql_reader reader = ql_reader_of(frame, size);
    uint64_t sequence = ql_get_u64(&reader), acknowledged = ql_get_u64(&reader);
    ql_time timeout = ql_get_i64(&reader);
    if (reader.failed || size > QL_FRAME_LIMIT || timeout <= 0 || acknowledged < framing->acknowledged ||
        acknowledged > framing->sent)
        return damaged;
    if (sequence != framing->received++)
        return "a frame was lost";
    framing->acknowledged = acknowledged;
    framing->peer_timeout = timeout;
    const char *reason = NULL;
    while (!reason && ql_reader_left(&reader))
        reason = read_record(connection, &reader);
    return reason;
}
