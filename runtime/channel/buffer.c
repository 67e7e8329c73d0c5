#include "channel/buffer.h"

#include <quadlink/internal/message.h>

#include <stdlib.h>
#include <string.h>

bool ql_message_buffer_init(ql_message_buffer *buffer, size_t capacity) {
    bool countable = capacity <= PTRDIFF_MAX / sizeof(ql_buffer_slot);
    ql_buffer_slot *slots = countable ? aligned_alloc(QL_CACHE_LINE, capacity * sizeof *slots) : NULL;
    *buffer = (ql_message_buffer){.slots = slots, .capacity = slots ? capacity : 0};
    return slots != NULL;
}

void ql_message_buffer_free(ql_message_buffer *buffer) {
    for (; ql_peek(&buffer->count); ql_message_buffer_pop(buffer))
        ql_message_free(buffer->slots[buffer->first].message);
    free(buffer->slots);
    buffer->slots = NULL;
    buffer->first = 0;
    ql_poke(&buffer->capacity, 0);
}

void ql_message_buffer_move_to(ql_message_buffer *buffer, const ql_message_buffer *wider) {
    for (size_t i = 0; i < buffer->count; i++)
        wider->slots[i] = buffer->slots[(buffer->first + i) % buffer->capacity];
    free(buffer->slots);
    buffer->slots = wider->slots;
    buffer->first = 0;
    ql_poke(&buffer->capacity, wider->capacity);
}

bool ql_message_buffer_push(ql_message_buffer *buffer, const ql_waiter *sender) {
    size_t count = ql_peek(&buffer->count), place = buffer->first + count;
    ql_buffer_slot *slot = &buffer->slots[place < buffer->capacity ? place : place - buffer->capacity];
    slot->message = sender->message;
    slot->size = sender->size;
    if (!slot->message && slot->size > sizeof slot->bytes) {
        if (!(slot->message = ql_message_copy(sender->data, sender->size)))
            return false;
    } else if (!slot->message && slot->size) {
        memcpy(slot->bytes, sender->data, sender->size);
    }
    ql_poke(&buffer->count, count + 1);
    return true;
}
