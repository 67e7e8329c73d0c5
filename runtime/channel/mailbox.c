#include <quadlink/internal/mailbox.h>

#include "scheduler/wait.h"

#include <stdlib.h>
#include <string.h>

struct ql_mailbox {
    ql_wait_point point; /* its lock guards the rest; the taker waits here only while there are no items */
    void **items;        /* a ring */
    size_t first, count, capacity; /* the capacity is 0 or a power of two */
    bool closed;
};

ql_mailbox *ql_mailbox_new(void) {
    ql_mailbox *mailbox = calloc(1, sizeof *mailbox);
    if (!mailbox)
        (void)ql_out_of_memory();
    return mailbox;
}

void ql_mailbox_close(ql_mailbox *mailbox) {
    ql_lock_take(&mailbox->point.lock);
    mailbox->closed = true;
    ql_point_release_all(&mailbox->point, QL_CLOSED);
}

void ql_mailbox_free(ql_mailbox *mailbox) {
    if (!mailbox)
        return;
    ql_mailbox_close(mailbox);
    ql_point_retire(&mailbox->point);
    free(mailbox->items);
    free(mailbox);
}

/* For a full ring. */
static bool grow(ql_mailbox *mailbox) {
    size_t capacity = mailbox->capacity ? 2 * mailbox->capacity : 16;
    void **items = reallocarray(mailbox->items, capacity, sizeof *items);
    if (!items)
        return false;
    memcpy(items + mailbox->capacity, items, mailbox->first * sizeof *items);
    mailbox->items = items;
    mailbox->capacity = capacity;
    return true;
}

static ql_status store(ql_mailbox *mailbox, void *item) {
    if (mailbox->closed)
        return QL_CLOSED;
    if (mailbox->count == mailbox->capacity && !grow(mailbox))
        return QL_NO_MEMORY;
    mailbox->items[(mailbox->first + mailbox->count++) & (mailbox->capacity - 1)] = item;
    return QL_OK;
}

ql_status ql_mailbox_post(ql_mailbox *mailbox, void *item) {
    ql_process *self = ql_this_process();
    if (self)
        ql_lock_take_as(self, &mailbox->point.lock);
    else
        ql_lock_take(&mailbox->point.lock);
    ql_waiter *taker = ql_peek(&mailbox->point.first);
    if (!taker) {
        ql_status status = store(mailbox, item);
        ql_lock_release(&mailbox->point.lock);
        return status == QL_OK ? QL_OK : ql_wait_failure(status);
    }
    ql_point_claim(&mailbox->point, taker);
    ql_lock_release(&mailbox->point.lock);
    *(void **)taker->data = item;
    ql_waiter_wake(taker, QL_OK);
    return QL_OK;
}

static bool remove_first(ql_mailbox *mailbox, void **item) {
    if (!mailbox->count)
        return false;
    *item = mailbox->items[mailbox->first];
    mailbox->first = (mailbox->first + 1) & (mailbox->capacity - 1);
    mailbox->count--;
    return true;
}

bool ql_mailbox_try_take(ql_mailbox *mailbox, void **item) {
    ql_lock_take(&mailbox->point.lock);
    bool taken = remove_first(mailbox, item);
    ql_lock_release(&mailbox->point.lock);
    return taken;
}

static ql_status attempt_take(ql_process *self, void *object) {
    ql_mailbox *mailbox = object;
    if (!ql_point_enter(self, &mailbox->point))
        return ql_wait_failure(QL_CANCELLED);
    bool taken = remove_first(mailbox, self->waiter.data);
    if (!taken && !mailbox->closed)
        return ql_point_wait(self, &mailbox->point, "waits for an item in mailbox");
    ql_point_leave(self, &mailbox->point);
    return taken ? QL_OK : ql_wait_failure(QL_CLOSED);
}

ql_status ql_mailbox_take(ql_mailbox *mailbox, void **item, ql_time deadline) {
    ql_process *self = ql_this_process();
    if (!self)
        return ql_not_a_process();
    self->waiter.data = item;
    return ql_attempt_until(self, attempt_take, mailbox, deadline);
}
