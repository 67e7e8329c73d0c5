#include "farm/node/cancellation.h"

#include <quadlink/internal/error.h>
#include <stdlib.h>

void ql_cancellation_clear(ql_cancellation *self) {
    for (size_t i = 0; i < QL_BATCHES_AT_ONCE; i++)
        free(self->batches[i].cancelled);
    pthread_mutex_destroy(&self->lock);
}

void ql_cancellation_open_batch(ql_cancellation *self, uint32_t number, uint32_t count) {
    pthread_mutex_lock(&self->lock);
    ql_batch_marks *batch = &self->batches[number % QL_BATCHES_AT_ONCE];
    free(batch->cancelled);
    *batch = (ql_batch_marks){.number = number, .count = count};
    pthread_mutex_unlock(&self->lock);
}

/* ---- The lock is held ---- */

static bool is_marked(const ql_cancellation *self, uint32_t number, size_t position) {
    const ql_batch_marks *batch = &self->batches[number % QL_BATCHES_AT_ONCE];
    return batch->cancelled && batch->number == number && position < batch->count &&
           batch->cancelled[position];
}

static ql_status mark(ql_cancellation *self, uint32_t number, uint32_t position) {
    ql_batch_marks *batch = &self->batches[number % QL_BATCHES_AT_ONCE];
    if (batch->number != number)
        return QL_OK;
    if (position >= batch->count)
        return ql_fail(QL_INVALID, "an order came to cancel a task that this node was not given");
    if (!batch->cancelled && !(batch->cancelled = calloc(batch->count, sizeof *batch->cancelled)))
        return ql_out_of_memory();
    batch->cancelled[position] = true;
    if (self->caller && self->number == number && position >= self->first && position < self->end) {
        self->interrupted = true;
        ql_group_cancel(self->caller);
    }
    return QL_OK;
}

/* ---- Calls that take it ---- */

ql_status ql_cancellation_mark(ql_cancellation *self, uint32_t number, ql_reader *positions, uint32_t count) {
    ql_status status = QL_OK;
    pthread_mutex_lock(&self->lock);
    for (; count > 0 && status == QL_OK; count--)
        status = mark(self, number, ql_get_u32(positions));
    pthread_mutex_unlock(&self->lock);
    return status;
}

size_t ql_cancellation_count_marked(ql_cancellation *self, uint32_t number, size_t first) {
    size_t count = 0;
    pthread_mutex_lock(&self->lock);
    while (is_marked(self, number, first + count))
        count++;
    pthread_mutex_unlock(&self->lock);
    return count;
}

size_t ql_cancellation_begin_call(ql_cancellation *self, ql_group *caller, uint32_t number, size_t first,
                                  size_t count) {
    size_t wanted = 0;
    pthread_mutex_lock(&self->lock);
    while (wanted < count && !is_marked(self, number, first + wanted))
        wanted++;
    self->caller = wanted ? caller : NULL;
    self->number = number;
    self->first = (uint32_t)first;
    self->end = (uint32_t)(first + wanted);
    self->interrupted = false;
    pthread_mutex_unlock(&self->lock);
    return wanted;
}

bool ql_cancellation_end_call(ql_cancellation *self) {
    pthread_mutex_lock(&self->lock);
    self->caller = NULL;
    bool interrupted = self->interrupted;
    pthread_mutex_unlock(&self->lock);
    return interrupted;
}
