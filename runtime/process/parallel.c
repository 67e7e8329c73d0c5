/* The parallel loop: the caller and a helper process for each other thread draw chunks from one counter. */
#include "scheduler/idle.h"
#include "scheduler/wait.h"

enum { CHUNKS_PER_THREAD = 8 }; /* when the caller names no grain: enough to even out unequal chunks */

typedef struct {
    size_t count, grain, chunks;
    void (*body)(size_t begin, size_t end, void *arg);
    void *arg;
    atomic_size_t next_chunk;
} loop;

static void run_chunks(void *arg) {
    loop *work = arg;
    for (size_t chunk; !ql_cancelled() && (chunk = atomic_fetch_add(&work->next_chunk, 1)) < work->chunks;) {
        size_t begin = chunk * work->grain, left = work->count - begin;
        work->body(begin, begin + (left < work->grain ? left : work->grain), work->arg);
    }
}

/* Helpers that cannot be started are done without. */
static void run_with_helpers(ql_process *self, loop *work, size_t helpers) {
    ql_group *group = ql_group_new();
    if (group) {
        ql_group_set_stack_size(group, self->stack->size);
        while (helpers-- && ql_spawn(group, "parallel loop", run_chunks, work) == QL_OK)
            continue;
        ql_invite_thieves(self->worker);
    }
    run_chunks(work);
    if (group)
        ql_group_join(group);
    ql_group_free(group);
}

static size_t divide_rounding_up(size_t dividend, size_t divisor) {
    return dividend / divisor + (dividend % divisor != 0);
}

ql_status ql_parallel_for(size_t count, size_t grain, void (*body)(size_t begin, size_t end, void *arg),
                          void *arg) {
    if (!body)
        return ql_refuse_null("loop's body");
    if (count == 0)
        return QL_OK;
    ql_process *self = ql_this_process();
    size_t threads = self ? (size_t)self->runtime->worker_count : 1;
    if (grain == 0)
        grain = threads == 1 ? count : divide_rounding_up(count, threads * CHUNKS_PER_THREAD);
    loop work = {count, grain, divide_rounding_up(count, grain), body, arg, 0};
    size_t takers = work.chunks < threads ? work.chunks : threads;
    if (self && takers > 1)
        run_with_helpers(self, &work, takers - 1);
    else
        run_chunks(&work);
    return ql_cancelled() ? ql_wait_failure(QL_CANCELLED) : QL_OK;
}
