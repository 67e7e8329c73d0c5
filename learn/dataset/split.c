#include "dataset/loading.h"

#include <quadlink/internal/random.h>

#include <stdlib.h>

/* The rows of one class, or all of them. */
typedef struct {
    size_t rows, wanted;
} stratum;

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
    size_t count = frame ? frame->columns[frame->width - 1].labels.count : 1;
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

ql_status ql_split_rows(const ql_request *request, size_t rows, const ql_frame *frame, bool **held_out,
                        size_t *held_count) {
    size_t wanted = (size_t)(request->test_fraction * (double)rows + 0.5);
    if (wanted == 0 && request->test_fraction > 0)
        wanted = 1;
    if (wanted >= rows)
        return ql_yaml_fail(request->keys->test,
                            "holding out %s of %zu row%s leaves none to train on; lower test",
                            request->keys->test->text, rows, ql_plural(rows));
    bool *marks = calloc(rows, sizeof *marks);
    if (!marks)
        return ql_out_of_memory();
    if (request->split_last) {
        memset(marks + rows - wanted, true, wanted);
    } else if (wanted > 0 && draw(request->seed, rows, wanted, frame, marks) != QL_OK) {
        free(marks);
        return QL_NO_MEMORY;
    }
    *held_out = marks;
    *held_count = 0;
    for (size_t row = 0; row < rows; row++)
        *held_count += marks[row];
    return QL_OK;
}
