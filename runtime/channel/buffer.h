/* The messages that a buffered channel holds, oldest first. The channel's lock guards them. */
#ifndef RUNTIME_CHANNEL_BUFFER_H
#define RUNTIME_CHANNEL_BUFFER_H

#include "scheduler/process.h"

/* A short message lies in its slot, so that it needs no allocation. */
typedef struct {
    ql_message *message; /* NULL if it is in `bytes` */
    size_t size;
    unsigned char bytes[QL_CACHE_LINE - sizeof(ql_message *) - sizeof(size_t)];
} ql_buffer_slot;

/* All zero has no room. */
typedef struct {
    ql_buffer_slot *slots; /* a ring */
    size_t first;
    atomic_size_t capacity, count; /* also read as hints */
} ql_message_buffer;

/* False if memory is short. */
bool ql_message_buffer_init(ql_message_buffer *buffer, size_t capacity);
/* Frees the messages too, and leaves the buffer all zero. */
void ql_message_buffer_free(ql_message_buffer *buffer);

/* Takes the slots of a larger buffer that is empty, in place of its own, and keeps its messages. */
void ql_message_buffer_move_to(ql_message_buffer *buffer, const ql_message_buffer *wider);

QL_INLINE bool ql_message_buffer_has_room(const ql_message_buffer *buffer) {
    return ql_peek(&buffer->count) < ql_peek(&buffer->capacity);
}

/* For a buffer with room. It takes over a whole message, and copies any other. False if memory is short. */
bool ql_message_buffer_push(ql_message_buffer *buffer, const ql_waiter *sender);

/* For a buffer that is not empty: the oldest message, as its sender would offer it. */
QL_INLINE ql_waiter ql_message_buffer_front(const ql_message_buffer *buffer) {
    ql_buffer_slot *slot = &buffer->slots[buffer->first];
    return (ql_waiter){.data = slot->message ? ql_message_data(slot->message) : slot->bytes,
                       .size = slot->size,
                       .message = slot->message};
}

/* Forgets the oldest message, which is the caller's if it is whole. */
QL_INLINE void ql_message_buffer_pop(ql_message_buffer *buffer) {
    buffer->first = buffer->first + 1 < buffer->capacity ? buffer->first + 1 : 0;
    ql_poke(&buffer->count, ql_peek(&buffer->count) - 1);
}

#endif
