/* The work here follows the departures, and not the number of inputs. An input's weights move only in the
 * steps where it departs, which also pay its penalty. No sum crosses units, so the compiler's vectors change
 * no bit. */
#include "adam/adam.h"

#include <stdlib.h>

struct ql_sparse_input {
    ql_adam_age age;
    uint32_t departures; /* in the fitted rows */
};

ql_status ql_sparse_open(ql_sparse_layer *layer, const ql_fold *fold, size_t units) {
    size_t count = fold->sparse_count * units;
    *layer = (ql_sparse_layer){.units = units,
                               .weights = calloc(3 * count + (QL_BLOCK_ROWS + 2) * units, sizeof(float)),
                               .inputs = calloc(fold->sparse_count + 1, sizeof *layer->inputs),
                               .columns =
                                   aligned_alloc(QL_KERNEL_ALIGNMENT, QL_BLOCK_ROWS * units * sizeof(float))};
    if (!layer->weights || !layer->inputs || !layer->columns)
        return ql_out_of_memory();
    layer->mean = layer->weights + count;
    layer->square = layer->mean + count;
    layer->rows = layer->square + count;
    layer->gradient = layer->rows + QL_BLOCK_ROWS * units;
    layer->ones = layer->gradient + units;
    for (size_t unit = 0; unit < units; unit++)
        layer->ones[unit] = 1;
    for (size_t i = 0; i < fold->fitted.starts[ql_block_count(&fold->fitted.blocks)]; i++)
        layer->inputs[fold->fitted.departures[i].input].departures++;
    return QL_OK;
}

void ql_sparse_close(ql_sparse_layer *layer) {
    free(layer->weights);
    free(layer->inputs);
    free(layer->columns);
}

static void add_scaled(float *restrict sums, const float *restrict values, float factor, size_t count) {
    for (size_t i = 0; i < count; i++)
        sums[i] += factor * values[i];
}

static void transpose(const float *restrict from, size_t rows, size_t columns, float *restrict to) {
    for (size_t column = 0; column < columns; column++)
        for (size_t row = 0; row < rows; row++)
            to[column * rows + row] = from[row * columns + column];
}

const float *ql_sparse_sums(ql_sparse_layer *layer, const ql_fold_rows *rows, size_t block) {
    size_t units = layer->units, width = ql_block_at(&rows->blocks, block).width;
    memset(layer->rows, 0, width * units * sizeof *layer->rows);
    for (size_t i = rows->starts[block]; i < rows->starts[block + 1]; i++) {
        const ql_departure *departure = &rows->departures[i];
        add_scaled(layer->rows + departure->row * units, layer->weights + departure->input * units,
                   departure->change, units);
    }
    transpose(layer->rows, width, units, layer->columns);
    return layer->columns;
}

void ql_sparse_step(ql_sparse_layer *layer, const ql_evaluator *evaluator, const ql_fold_rows *rows,
                    size_t block, ql_adam_step step) {
    size_t units = layer->units;
    float penalty = step.penalty, rate = step.rate;
    transpose(ql_evaluator_first_deltas(evaluator), units, ql_block_at(&rows->blocks, block).width,
              layer->rows);
    step.decay = layer->ones;
    for (size_t i = rows->starts[block], end = rows->starts[block + 1]; i < end;) {
        size_t index = rows->departures[i].input, first = i;
        for (; i < end && rows->departures[i].input == index; i++)
            add_scaled(layer->gradient, layer->rows + rows->departures[i].row * units,
                       rows->departures[i].change, units);
        struct ql_sparse_input *input = &layer->inputs[index];
        step.mean = layer->mean + index * units;
        step.square = layer->square + index * units;
        step.penalty =
            penalty * (float)(i - first) / (float)(input->departures ? input->departures : i - first);
        ql_adam_prepare(&input->age, rate, &step);
        evaluator->kernel->adam(&step, units, layer->gradient, layer->weights + index * units);
    }
}
