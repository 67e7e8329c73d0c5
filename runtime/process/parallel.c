/* The parallel loop: the caller and a helper process for each other thread draw runs of chunks from one
 * counter. A schedule is only the length of those runs, so none depends on a helper that starts late. */
#include "machine/floating.h"
#include "scheduler/idle.h"
#include "scheduler/wait.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINE_PAIR = 2 * QL_CACHE_LINE, /* processors fetch cache lines in pairs */
    MOST_SUM_CHUNKS = 1024,
    LEAST_SUM_CHUNKS = 64, /* however wide the sums are, */
    SUM_BYTES = 16 << 20   /* though otherwise they take no more than this */
};

/* When the caller names no grain: enough to even out what the schedule can. */
static const size_t chunks_per_thread[] = {
    [QL_SCHEDULE_DYNAMIC] = 8, [QL_SCHEDULE_STATIC] = 1, [QL_SCHEDULE_GUIDED] = 64};

typedef struct {
    size_t count, grain, chunks, takers;
    ql_loop_schedule schedule;
    void (*body)(size_t begin, size_t end, void *arg);
    void *arg;
    atomic_size_t *next_chunk;
    ql_floating floating;        /* the caller's, as the loop begins */
    _Atomic ql_floating *raised; /* the flags that the chunks have added to those */
} loop;

static size_t divide_rounding_up(size_t dividend, size_t divisor) {
    return dividend / divisor + (dividend % divisor != 0);
}

static size_t run_length(const loop *work, size_t first) {
    if (work->schedule == QL_SCHEDULE_GUIDED)
        return divide_rounding_up(work->chunks - first, 2 * work->takers);
    /* The first shares take one each of the chunks that are left over. */
    size_t share = work->chunks / work->takers, longer = work->chunks % work->takers;
    return share + (first < longer * (share + 1));
}

/* The length of the run that the caller now owns, or 0 when none is left. */
static size_t take_run(const loop *work, size_t *first) {
    if (work->schedule == QL_SCHEDULE_DYNAMIC) {
        *first = atomic_fetch_add(work->next_chunk, 1);
        return *first < work->chunks;
    }
    for (*first = atomic_load(work->next_chunk); *first < work->chunks;) {
        size_t length = run_length(work, *first);
        if (atomic_compare_exchange_weak(work->next_chunk, first, *first + length))
            return length;
    }
    return 0;
}

/* A chunk that changes the modes must not affect the next, since the timing decides which that is. */
static void run_chunk(const loop *work, size_t chunk) {
    size_t begin = chunk * work->grain, left = work->count - begin;
    work->body(begin, begin + (left < work->grain ? left : work->grain), work->arg);
    ql_floating modes = work->floating & ~QL_FLOATING_FLAGS;
    if (QL_RARELY(ql_floating_modes() != modes))
        ql_floating_set(modes | (ql_floating_get() & QL_FLOATING_FLAGS));
}

static void run_chunks(void *arg) {
    const loop work = *(loop *)arg; /* a copy, since the original lies among what its caller writes */
    for (size_t chunk, length; (length = take_run(&work, &chunk)) > 0;) {
        for (; length > 0; length--, chunk++) {
            if (ql_cancelled())
                return;
            run_chunk(&work, chunk);
        }
    }
}

static void help(void *arg) {
    const loop *work = arg;
    run_chunks(arg);
    ql_floating raised = ql_floating_get() & ~work->floating & QL_FLOATING_FLAGS;
    if (raised)
        atomic_fetch_or(work->raised, raised);
}

/* Helpers that cannot be started are done without. */
static void run_with_helpers(ql_process *self, loop *work, size_t helpers) {
    ql_group *group = ql_group_new();
    if (group) {
        ql_group_set_stack_size(group, self->stack->size);
        while (helpers-- && ql_spawn(group, "parallel loop", help, work) == QL_OK)
            continue;
        ql_invite_thieves(self->worker);
    }
    run_chunks(work);
    if (group)
        ql_group_join(group);
    ql_group_free(group);
    if (ql_peek(work->raised))
        ql_floating_set(ql_floating_get() | ql_peek(work->raised));
}

static ql_status check_schedule(ql_loop_schedule schedule) {
    if ((size_t)schedule < sizeof chunks_per_thread / sizeof *chunks_per_thread)
        return QL_OK;
    return ql_fail(QL_MISUSE, "%d is not a schedule; use a QL_SCHEDULE_ constant", (int)schedule);
}

ql_status ql_parallel_for_scheduled(size_t count, size_t grain, ql_loop_schedule schedule,
                                    void (*body)(size_t begin, size_t end, void *arg), void *arg) {
    if (!body)
        return ql_refuse_null("loop's body");
    QL_TRY(check_schedule(schedule));
    if (count == 0)
        return QL_OK;
    ql_process *self = ql_this_process();
    size_t threads = self ? (size_t)self->runtime->worker_count : 1;
    if (grain == 0)
        grain = threads == 1 ? count : divide_rounding_up(count, threads * chunks_per_thread[schedule]);
    size_t chunks = divide_rounding_up(count, grain), takers = chunks < threads ? chunks : threads;
    struct {
        alignas(LINE_PAIR) atomic_size_t next_chunk;
        _Atomic ql_floating raised;
    } shared = {0};
    loop work = {.count = count,
                 .grain = grain,
                 .chunks = chunks,
                 .takers = takers,
                 .schedule = schedule,
                 .body = body,
                 .arg = arg,
                 .next_chunk = &shared.next_chunk,
                 .floating = ql_floating_get(),
                 .raised = &shared.raised};
    if (self && takers > 1)
        run_with_helpers(self, &work, takers - 1);
    else
        run_chunks(&work);
    return ql_cancelled() ? ql_wait_failure(QL_CANCELLED) : QL_OK;
}

ql_status ql_parallel_for(size_t count, size_t grain, void (*body)(size_t begin, size_t end, void *arg),
                          void *arg) {
    return ql_parallel_for_scheduled(count, grain, QL_SCHEDULE_DYNAMIC, body, arg);
}

/* Sums belong to chunks and not to threads, whose shares of the terms would differ from run to run. */
typedef struct {
    void (*body)(size_t begin, size_t end, double *sums, void *arg);
    void *arg;
    size_t grain, stride;
    double *sums; /* `stride` for each chunk */
} summation;

static void sum_chunk(size_t begin, size_t end, void *arg) {
    const summation *sum = arg;
    double *sums = sum->sums + begin / sum->grain * sum->stride;
    memset(sums, 0, sum->stride * sizeof *sums);
    sum->body(begin, end, sums, sum->arg);
}

static size_t sum_grain(size_t count, size_t grain, size_t chunk_bytes) {
    size_t most = SUM_BYTES / chunk_bytes;
    most = most > MOST_SUM_CHUNKS ? MOST_SUM_CHUNKS : most < LEAST_SUM_CHUNKS ? LEAST_SUM_CHUNKS : most;
    size_t grains = divide_rounding_up(count, grain);
    return grains > most ? grain * divide_rounding_up(grains, most) : grain;
}

ql_status ql_parallel_sum(size_t count, size_t grain, ql_loop_schedule schedule,
                          void (*body)(size_t begin, size_t end, double *sums, void *arg), void *arg,
                          double *totals, size_t width) {
    if (!body || !totals)
        return ql_refuse_null(body ? "loop's totals" : "loop's body");
    if (width == 0 || width > SIZE_MAX / MOST_SUM_CHUNKS / LINE_PAIR)
        return ql_fail(QL_MISUSE, "a loop cannot have %zu sums", width);
    size_t bytes = divide_rounding_up(width * sizeof *totals, LINE_PAIR) * LINE_PAIR;
    summation sum = {body, arg, sum_grain(count, grain ? grain : 1, bytes), bytes / sizeof *totals, NULL};
    size_t chunks = divide_rounding_up(count, sum.grain);
    if (chunks > 0 && !(sum.sums = aligned_alloc(LINE_PAIR, chunks * bytes)))
        return ql_out_of_memory();
    ql_status status = ql_parallel_for_scheduled(count, sum.grain, schedule, sum_chunk, &sum);
    if (status == QL_OK)
        memset(totals, 0, width * sizeof *totals);
    for (size_t chunk = 0; status == QL_OK && chunk < chunks; chunk++)
        for (size_t i = 0; i < width; i++)
            totals[i] += sum.sums[chunk * sum.stride + i];
    free(sum.sums);
    return status;
}
