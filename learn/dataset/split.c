#include "dataset/loading.h"

#include <quadlink/internal/random.h>

#include <stdlib.h>

/* The rows of one class, or all of them. */
typedef struct {
    size_t rows, wanted;
} stratum;

static size_t stratum_count(const ql_frame *frame) {
    return frame ? frame->columns[frame->width - 1].labels.count : 1;
}

static size_t stratum_of(const ql_frame *frame, size_t row) {
    return frame ? (size_t)ql_frame_row(frame, row)[frame->width - 1] : 0;
}

/* Each stratum makes up for the rounding of those before it, and keeps a row to train on. */
static void share_out(stratum *strata, size_t count, size_t rows, size_t wanted) {
    size_t seen = 0, given = 0;
    for (size_t i = 0; i < count; i++) {
        if (strata[i].rows == 0)
            continue;
        seen += strata[i].rows;
        size_t due = (size_t)((double)seen * (double)wanted / (double)rows + 0.5) - given;
        strata[i].wanted = due < strata[i].rows ? due : strata[i].rows - 1;
        given += strata[i].wanted;
    }
}

/* Selection sampling (Knuth's Algorithm S), which keeps the rows in their order. */
static ql_status draw(uint64_t seed, size_t rows, size_t wanted, const ql_frame *frame, bool *held_out) {
    size_t count = stratum_count(frame);
    stratum *strata = calloc(count, sizeof *strata);
    if (!strata)
        return ql_out_of_memory();
    for (size_t row = 0; row < rows; row++)
        strata[stratum_of(frame, row)].rows++;
    share_out(strata, count, rows, wanted);

    ql_random random;
    ql_random_start(&random, seed, 0, 0, QL_RANDOM_SPLIT);
    for (size_t row = 0; row < rows; row++) {
        stratum *left = &strata[stratum_of(frame, row)];
        held_out[row] = ql_random_uniform(&random) * (double)left->rows-- < (double)left->wanted;
        left->wanted -= held_out[row];
    }
    free(strata);
    return QL_OK;
}

/* The rows are shuffled, and dealt to the folds in turn, one class after another. So neither the folds' sizes
 * nor their shares of any class differ by more than a row. */
static ql_status deal(const ql_request *request, size_t rows, const ql_frame *frame, bool *held_out) {
    if (rows < request->folds)
        return ql_yaml_fail(request->keys->folds, "%zu row%s cannot fill %zu folds; use fewer", rows,
                            ql_plural(rows), request->folds);
    size_t count = stratum_count(frame);
    size_t *turns = calloc(count + 1, sizeof *turns);
    uint32_t *order = calloc(rows, sizeof *order);
    bool has_room = turns && order;
    if (has_room) {
        for (size_t row = 0; row < rows; row++) {
            order[row] = (uint32_t)row;
            turns[stratum_of(frame, row) + 1]++;
        }
        for (size_t i = 1; i < count; i++)
            turns[i] += turns[i - 1];
        ql_random random;
        ql_random_start(&random, request->seed, 0, 0, QL_RANDOM_SPLIT);
        ql_random_shuffle(&random, order, rows);
        for (const uint32_t *row = order; row < order + rows; row++)
            held_out[*row] = turns[stratum_of(frame, *row)]++ % request->folds == request->keys->phase.index;
    }
    free(turns);
    free(order);
    return has_room ? QL_OK : ql_out_of_memory();
}

static ql_status mark_fraction(const ql_request *request, size_t rows, const ql_frame *frame,
                               bool *held_out) {
    size_t wanted = (size_t)(request->test_fraction * (double)rows + 0.5);
    if (wanted == 0 && request->test_fraction > 0)
        wanted = 1;
    if (wanted >= rows)
        return ql_yaml_fail(request->keys->test,
                            "holding out %s of %zu row%s leaves none to train on; lower test",
                            request->keys->test->text, rows, ql_plural(rows));
    if (!request->split_last && wanted > 0)
        return draw(request->seed, rows, wanted, frame, held_out);
    memset(held_out + rows - wanted, true, wanted);
    return QL_OK;
}

ql_status ql_split_rows(const ql_request *request, size_t rows, const ql_frame *frame, bool **held_out,
                        size_t *held_count) {
    bool *marks = calloc(rows, sizeof *marks);
    if (!marks)
        return ql_out_of_memory();
    ql_status status = (request->folds ? deal : mark_fraction)(request, rows, frame, marks);
    if (status != QL_OK) {
        free(marks);
        return status;
    }
    *held_out = marks;
    *held_count = 0;
    for (size_t row = 0; row < rows; row++)
        *held_count += marks[row];
    return QL_OK;
}
