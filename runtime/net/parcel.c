#include "net/connection.h"

#include <quadlink/internal/message.h>

#include <stdlib.h>

ql_parcel *ql_parcel_lent(const void *data, size_t size, const void *lender) {
    ql_parcel *parcel = malloc(sizeof *parcel);
    if (parcel)
        *parcel = (ql_parcel){.data = data, .size = size, .lender = lender};
    return parcel;
}

ql_parcel *ql_parcel_of(ql_message *message) {
    ql_parcel *parcel =
        message ? ql_parcel_lent(ql_message_data(message), ql_message_size(message), NULL) : NULL;
    if (parcel)
        parcel->message = message;
    else
        ql_message_free(message);
    return parcel;
}

bool ql_parcel_own(ql_parcel *parcel) {
    if (!parcel->message && !(parcel->message = ql_message_copy(parcel->data, parcel->size)))
        return false;
    parcel->data = ql_message_data(parcel->message);
    parcel->lender = NULL;
    return true;
}

ql_message *ql_parcel_unwrap(ql_parcel *parcel) {
    ql_message *message = parcel->message;
    free(parcel);
    return message;
}

void ql_parcel_free(ql_parcel *parcel) {
    for (ql_parcel *next; parcel; parcel = next) {
        next = parcel->next;
        ql_message_free(ql_parcel_unwrap(parcel));
    }
}

void ql_parcels_append(ql_parcels *queue, ql_parcel *chain) {
    *(queue->first ? &queue->last->next : &queue->first) = chain;
    for (; chain; chain = chain->next)
        queue->last = chain;
}

ql_parcel *ql_parcels_take(ql_parcels *queue) {
    ql_parcel *parcel = queue->first;
    if (parcel) {
        queue->first = parcel->next;
        parcel->next = NULL;
    }
    return parcel;
}

void ql_parcels_clear(ql_parcels *queue) {
    ql_parcel_free(queue->first);
    *queue = (ql_parcels){0};
}
