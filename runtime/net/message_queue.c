#include "net/connection.h"

#include <quadlink/internal/message.h>

#include <stdlib.h>

ql_queued_message *ql_queued_lent(const void *data, size_t size, const void *lender) {
    ql_queued_message *queued = malloc(sizeof *queued);
    if (queued)
        *queued = (ql_queued_message){.data = data, .size = size, .lender = lender};
    return queued;
}

ql_queued_message *ql_queued_of(ql_message *message) {
    ql_queued_message *queued =
        message ? ql_queued_lent(ql_message_data(message), ql_message_size(message), NULL) : NULL;
    if (queued)
        queued->message = message;
    else
        ql_message_free(message);
    return queued;
}

bool ql_queued_own(ql_queued_message *queued) {
    if (!queued->message && !(queued->message = ql_message_copy(queued->data, queued->size)))
        return false;
    queued->data = ql_message_data(queued->message);
    queued->lender = NULL;
    return true;
}

ql_message *ql_queued_unwrap(ql_queued_message *queued) {
    ql_message *message = queued->message;
    free(queued);
    return message;
}

void ql_queued_free(ql_queued_message *queued) {
    for (ql_queued_message *next; queued; queued = next) {
        next = queued->next;
        ql_message_free(ql_queued_unwrap(queued));
    }
}

void ql_message_queue_append(ql_message_queue *queue, ql_queued_message *chain) {
    *(queue->first ? &queue->last->next : &queue->first) = chain;
    for (; chain; chain = chain->next)
        queue->last = chain;
}

ql_queued_message *ql_message_queue_take(ql_message_queue *queue) {
    ql_queued_message *queued = queue->first;
    if (queued) {
        queue->first = queued->next;
        queued->next = NULL;
    }
    return queued;
}

void ql_message_queue_clear(ql_message_queue *queue) {
    ql_queued_free(queue->first);
    *queue = (ql_message_queue){0};
}
