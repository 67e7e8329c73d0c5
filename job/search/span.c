/* A node on the master's host makes children and scores them in the master's memory. Copying a genome into a
 * message would cost as much as a quick evaluation, and the master could not breed for many threads. */
#include "search/scorer.h"

#include <quadlink/internal/pace.h>

enum {
    LONGEST_SPAN = 32,
    SPAN_OPERATIONS = 1 << 16, /* a few microseconds, beside which a task costs little */
    OPERATIONS_IN_A_NANOSECOND = 10,
    BYTES_BETWEEN_PACES = 1 << 17,
    CACHED_BYTES = 16 << 10 /* half of a first-level cache */
};

size_t ql_span_length(const ql_method *method) {
    const ql_problem *problem = method->problem;
    double each = problem->operations + (double)problem->genome_size +
                  OPERATIONS_IN_A_NANOSECOND * (double)problem->cost_ns;
    if (method->type->improves || each > SPAN_OPERATIONS)
        return 1;
    return each * LONGEST_SPAN < SPAN_OPERATIONS ? LONGEST_SPAN : (size_t)(SPAN_OPERATIONS / each);
}

static ql_status make_span(ql_scorer *scorer, const ql_span *span, size_t listed) {
    if (!ql_batch_make_some(span->batch, scorer->method, span->first, span->first + span->count))
        return ql_out_of_memory();
    const ql_scored *children = span->batch->scored + span->first;
    for (size_t i = 0; i < span->count; i++)
        ql_scorer_set(scorer, listed + i, children[i].id, 0, children[i].genome->data);
    return QL_OK;
}

static void store_span(const ql_scorer *scorer, const ql_span *span, size_t listed, ql_outputs *outputs) {
    ql_effort effort = {0};
    for (size_t i = 0; i < span->count; i++)
        ql_scorer_store(scorer, listed + i, span->batch, span->first + i, &effort);
    ql_put_raw(ql_output_begin(outputs), &effort, sizeof effort);
    ql_output_end(outputs, effort.evaluations, NULL);
}

typedef struct {
    size_t tasks, unpaced_bytes;
} progress;

/* Scores the next span, and in the same list those that follow, up to `most` children in all. */
static ql_status run_list(ql_scorer *scorer, const ql_task *tasks, size_t count, size_t most, progress *done,
                          ql_outputs *outputs) {
    size_t end = done->tasks, listed = 0;
    for (; end < count; end++) {
        const ql_span *span = tasks[end].input;
        if (listed > 0 && listed + span->count > most)
            break;
        QL_TRY(make_span(scorer, span, listed));
        listed += span->count;
        if ((done->unpaced_bytes += span->count * scorer->genome_stride) >= BYTES_BETWEEN_PACES) {
            done->unpaced_bytes = 0;
            QL_TRY(ql_pace() ? QL_OK : ql_fail(QL_CANCELLED, "the evaluation was cancelled"));
        }
    }
    QL_TRY(ql_scorer_run(scorer, listed));
    for (size_t stored = 0; done->tasks < end; done->tasks++) {
        const ql_span *span = tasks[done->tasks].input;
        store_span(scorer, span, stored, outputs);
        stored += span->count;
    }
    return QL_OK;
}

/* Kernels are quickest on long lists, and a fitness that does little more than read the genome is quickest
 * while that is still in the cache. */
ql_status ql_spans_run(ql_scorer *scorer, const ql_task *tasks, size_t count, ql_outputs *outputs) {
    const ql_problem *problem = scorer->problem;
    bool only_reads = problem->operations <= 2 * (double)problem->genome_size;
    size_t most = only_reads ? CACHED_BYTES / scorer->genome_stride : SIZE_MAX, spans = 0;
    for (size_t children = 0; spans < count && tasks[spans].kind == QL_TASK_SPAN; spans++)
        if ((children += ((const ql_span *)tasks[spans].input)->count) > scorer->capacity)
            break;
    for (progress done = {0}; done.tasks < spans;)
        QL_TRY(run_list(scorer, tasks, spans, most, &done, outputs));
    return QL_OK;
}
