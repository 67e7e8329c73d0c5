#include "net/note.h"

#include <quadlink/internal/codec.h>
#include <quadlink/internal/message.h>

ql_message *ql_note_encode(ql_note note) {
    unsigned char bytes[2 + sizeof note.value] = {(unsigned char)note.kind, (unsigned char)note.pair};
    memcpy(bytes + 2, &note.value, sizeof note.value);
    return ql_message_copy(bytes, sizeof bytes);
}

bool ql_note_decode(const void *data, size_t size, ql_note *note) {
    ql_reader reader = ql_reader_of(data, size);
    note->kind = ql_get_u8(&reader);
    note->pair = ql_get_u8(&reader);
    note->value = ql_get_i64(&reader);
    return !reader.failed && !ql_reader_left(&reader) && note->kind >= QL_NOTE_OFFER &&
           note->kind <= QL_NOTE_ALIVE && note->pair < QL_LINK_PAIRS && note->value >= 0;
}
