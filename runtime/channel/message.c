#include <quadlink/internal/message.h>

#include "channel/channel.h"

#include <stdlib.h>
#include <string.h>

struct ql_message {
    void *data; /* `bytes`, or an adopted buffer */
    size_t size;
    _Alignas(16) unsigned char bytes[];
};

ql_status ql_check_message_size(size_t size) {
    if (size > QL_MESSAGE_LIMIT)
        return ql_fail(QL_TOO_BIG, "a message of %zu bytes is past the limit of 1 GiB; send it in parts",
                       size);
    return QL_OK;
}

static ql_message *allocate(size_t size, size_t own_bytes) {
    if (ql_check_message_size(size) != QL_OK)
        return NULL;
    ql_message *message = malloc(sizeof *message + own_bytes);
    if (!message) {
        (void)ql_out_of_memory();
        return NULL;
    }
    message->data = message->bytes;
    message->size = size;
    return message;
}

ql_message *ql_message_new(size_t size) {
    return allocate(size, size);
}

ql_message *ql_message_adopt(void *malloced, size_t size) {
    /* A spare byte, so that `bytes` cannot be the address of the next allocation. */
    ql_message *message = allocate(size, 1);
    if (!message)
        free(malloced);
    else if (malloced)
        message->data = malloced;
    return message;
}

ql_message *ql_message_copy(const void *data, size_t size) {
    ql_message *message = ql_message_new(size);
    if (message && size)
        memcpy(message->data, data, size);
    return message;
}

void *ql_message_data(const ql_message *message) {
    return message->data;
}

size_t ql_message_size(const ql_message *message) {
    return message->size;
}

void ql_message_free(ql_message *message) {
    if (message && message->data != message->bytes)
        free(message->data);
    free(message);
}
