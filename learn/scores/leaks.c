/* Held-out rows test a model only if they are new to it. */
#include "scores/scores.h"

#include <stdlib.h>
#include <xxhash.h>

static uint64_t digest_row(const ql_dataset *dataset, const ql_patterns *patterns, size_t row) {
    size_t inputs = dataset->input_count, outputs = dataset->output_count;
    return XXH3_64bits_withSeed(patterns->inputs + row * inputs, inputs * sizeof(float),
                                XXH3_64bits(patterns->targets + row * outputs, outputs * sizeof(float)));
}

static int compare_digests(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

ql_status ql_mark_repeats(const ql_dataset *dataset, bool *repeats) {
    size_t count = dataset->train.rows;
    uint64_t *digests = calloc(count, sizeof *digests);
    if (!digests)
        return ql_out_of_memory();
    for (size_t row = 0; row < count; row++)
        digests[row] = digest_row(dataset, &dataset->train, row);
    qsort(digests, count, sizeof *digests, compare_digests);
    for (size_t row = 0; row < dataset->test.rows; row++) {
        uint64_t digest = digest_row(dataset, &dataset->test, row);
        repeats[row] = bsearch(&digest, digests, count, sizeof *digests, compare_digests) != NULL;
    }
    free(digests);
    return QL_OK;
}

static double squared_distance(const float *a, const float *b, size_t width) {
    double sum = 0;
    for (size_t i = 0; i < width; i++)
        sum += ((double)a[i] - b[i]) * ((double)a[i] - b[i]);
    return sum;
}

/* One less half of von Neumann's ratio: the squared steps between neighbours, over the variance. */
double ql_neighbours_likeness(const ql_dataset *dataset) {
    enum { FEWEST_ROWS = 30, CHANGES_PER_CLASS = 3 };
    size_t rows = dataset->train.rows, width = dataset->output_count, rises = 0, falls = 0, changes = 0;
    const float *targets = dataset->train.targets;
    double steps = 0, spread = 0;
    for (size_t row = 1; row < rows; row++) {
        const float *now = targets + row * width, *before = now - width;
        double step = squared_distance(now, before, width);
        steps += step;
        changes += step > 0;
        rises += *now > *before;
        falls += *now < *before;
    }
    bool sorted = dataset->output_kind == QL_OUTPUT_VALUES ? rises == 0 || falls == 0
                                                           : changes <= CHANGES_PER_CLASS * (width + 1);
    if (sorted || rows < FEWEST_ROWS)
        return 0;
    for (size_t unit = 0; unit < width; unit++) {
        double sum = 0, squares = 0;
        for (size_t row = 0; row < rows; row++) {
            double value = targets[row * width + unit];
            sum += value;
            squares += value * value;
        }
        spread += squares - sum * sum / (double)rows;
    }
    return spread > 0 ? 1 - steps / (2 * spread) : 0;
}
