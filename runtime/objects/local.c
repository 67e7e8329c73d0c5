/* A space that keeps its entries on this host. Its mutex guards the store and every call in it.
 *
 * A call waits on a channel of its own. The writer fills its buffer and closes that channel, which never
 * waits. However the wait ends, the call then looks under the mutex whether it was answered, so a deadline
 * or a cancellation cannot lose an entry. A server process was rejected for that reason: it would have to
 * take back what it had offered to a caller that has left, and a cancelled caller could not reach it. */
#include "objects/space.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/shared_space.h>

#include <stdlib.h>
#include <string.h>

/* It lies on its caller's stack. */
typedef struct {
    ql_object_request request;
    ql_object_found *found;
    ql_channel *wakeup; /* NULL unless it has to wait */
    ql_status status;
} local_call;

static ql_object_store *lock_store(ql_object_space *space) {
    pthread_mutex_lock(&space->mutex);
    return &((ql_local_space *)space)->store;
}

static void answer(ql_object_request *request, ql_status status, const void *data, size_t size,
                   ql_hold *hold) {
    local_call *call = (local_call *)request;
    call->status = status;
    call->found->size = size;
    call->found->hold = hold;
    if (status == QL_OK && size)
        memcpy(call->found->buffer, data, size);
    if (call->wakeup)
        ql_channel_close(call->wakeup);
}

static ql_status ask(ql_object_space *space, const ql_object_query *query, ql_object_found *found,
                     ql_time deadline) {
    /* A worker on the root that always finds a task would otherwise never let other hosts' calls be served.
     */
    if (space->is_borrowed)
        QL_TRY(ql_yield());
    local_call call = {.request.answer = answer, .found = found};
    ql_object_store *store = lock_store(space);
    ql_object_store_ask(store, query, &call.request);
    if (call.request.bucket) {
        call.wakeup = ql_channel_new();
        pthread_mutex_unlock(&space->mutex);
        ql_status woken_by = call.wakeup ? ql_receive(call.wakeup, NULL, 0, NULL, deadline) : QL_NO_MEMORY;
        if (ql_object_store_withdraw(lock_store(space), &call.request))
            call.status = woken_by;
    }
    pthread_mutex_unlock(&space->mutex);
    ql_channel_free(call.wakeup);
    return call.status;
}

static ql_status commit(ql_object_space *space, ql_hold *hold, const ql_object_entry *entries, size_t count) {
    ql_status status = ql_object_store_commit(lock_store(space), hold, entries, count);
    pthread_mutex_unlock(&space->mutex);
    return status;
}

static void release(ql_object_space *space, ql_hold *hold) {
    ql_object_store_release(lock_store(space), hold);
    pthread_mutex_unlock(&space->mutex);
}

static void close_space(ql_object_space *space) {
    ql_object_store_close(lock_store(space));
    pthread_mutex_unlock(&space->mutex);
}

static void free_space(ql_object_space *space) {
    ql_object_store_clear(&((ql_local_space *)space)->store);
    pthread_mutex_destroy(&space->mutex);
    free(space);
}

ql_object_space *ql_object_space_new(void) {
    static const ql_object_space_calls calls = {
        .ask = ask, .commit = commit, .release = release, .close = close_space, .free = free_space};
    ql_local_space *made = malloc(sizeof *made);
    if (!made) {
        (void)ql_out_of_memory();
        return NULL;
    }
    made->space = (ql_object_space){.calls = &calls, .mutex = PTHREAD_MUTEX_INITIALIZER};
    ql_object_store_init(&made->store);
    return &made->space;
}

ql_object_space *ql_shared_space_new(void) {
    ql_object_space *space = ql_object_space_new();
    if (space)
        space->is_borrowed = true;
    return space;
}
