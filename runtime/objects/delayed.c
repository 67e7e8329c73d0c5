/* A simulated node's view of the shared space: each call takes the time of a message there and one back. */
#include "objects/space.h"
#include "scheduler/wait.h"

#include <quadlink/internal/shared_space.h>

#include <stdlib.h>

typedef struct {
    ql_object_space space;
    ql_object_space *far;
    ql_time latency_ns;
    double byte_ns;
} delayed_space;

/* Gives the space at the far end. A cancelled process gets there at once. */
static ql_object_space *travel(ql_object_space *space, size_t size) {
    const delayed_space *delayed = (delayed_space *)space;
    if (ql_this_process() && !ql_cancelled())
        (void)ql_sleep(delayed->latency_ns + (ql_time)((double)size * delayed->byte_ns));
    return delayed->far;
}

static ql_status ask(ql_object_space *space, const ql_object_query *query, ql_object_found *found,
                     ql_time deadline) {
    ql_object_space *far = travel(space, 0);
    ql_status status = far->calls->ask(far, query, found, deadline);
    travel(space, status == QL_OK ? found->size : 0);
    return status;
}

static ql_status commit(ql_object_space *space, ql_hold *hold, const ql_object_entry *entries, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += entries[i].size;
    ql_object_space *far = travel(space, size);
    ql_status status = far->calls->commit(far, hold, entries, count);
    travel(space, 0);
    return status;
}

static void release(ql_object_space *space, ql_hold *hold) {
    ql_object_space *far = travel(space, 0);
    far->calls->release(far, hold);
    travel(space, 0);
}

static void close_space(ql_object_space *space) {
    ql_object_space_close(travel(space, 0));
    travel(space, 0);
}

static void free_space(ql_object_space *space) {
    free(space);
}

ql_object_space *ql_delayed_space_new(ql_object_space *space, ql_time latency_ns, double byte_ns) {
    static const ql_object_space_calls calls = {
        .ask = ask, .commit = commit, .release = release, .close = close_space, .free = free_space};
    delayed_space *made = malloc(sizeof *made);
    if (made)
        *made = (delayed_space){.space = {.calls = &calls, .is_borrowed = true},
                                .far = space,
                                .latency_ns = latency_ns,
                                .byte_ns = byte_ns};
    return (ql_object_space *)made;
}
