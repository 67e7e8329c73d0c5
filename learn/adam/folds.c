/* A shard's blob: a header, the fitted and the held-out blocks, the inputs' numbers and usual values, and
 * then the departures. */
#include "adam/adam.h"

#include <quadlink/internal/memory.h>
#include <stdlib.h>

enum {
    SPARSE_RATIO = 16,   /* a sparse input departs in at most one row of this many */
    LEAST_SPARSE = 24,   /* fewer are quicker in the kernels */
    MOST_BYTES = 1 << 27 /* of each part of a shard, so that it can be sent */
};

typedef struct {
    _Alignas(QL_KERNEL_ALIGNMENT) uint32_t sparse_count;
    uint32_t rows[2], departures[2]; /* fitted, and held out */
} header;

static size_t blocks_in(size_t rows) {
    return (rows + QL_BLOCK_ROWS - 1) / QL_BLOCK_ROWS;
}

static void *take(const void *data, size_t *used, size_t size) {
    *used += size;
    return data ? (char *)data + *used - size : NULL;
}

/* Gives the blob's size. `data` may be NULL. */
static size_t lay_out(const ql_dataset *dataset, const header *sizes, const void *data, ql_fold *fold) {
    size_t used = sizeof *sizes, dense = dataset->input_count - sizes->sparse_count;
    ql_fold_rows *parts[] = {&fold->fitted, &fold->held_out};
    fold->dense_count = dense;
    fold->sparse_count = sizes->sparse_count;
    for (size_t i = 0; i < 2; i++) {
        size_t cells = ql_block_width(sizes->rows[i]) * (dense + dataset->output_count);
        parts[i]->blocks = (ql_blocks){.cells = take(data, &used, cells * sizeof(float)),
                                       .rows = sizes->rows[i],
                                       .input_count = dense,
                                       .output_count = dataset->output_count};
    }
    fold->inputs = take(data, &used, dataset->input_count * sizeof(uint32_t));
    fold->usual = take(data, &used, sizes->sparse_count * sizeof(float));
    for (size_t i = 0; i < 2; i++) {
        parts[i]->starts = take(data, &used, (blocks_in(sizes->rows[i]) + 1) * sizeof(uint32_t));
        parts[i]->departures = take(data, &used, sizes->departures[i] * sizeof(ql_departure));
    }
    return used;
}

static bool is_sound(const ql_fold_rows *rows, size_t departures, size_t sparse_count) {
    bool sound = true;
    for (size_t block = 0; block < ql_block_count(&rows->blocks); block++)
        sound &= rows->starts[block] <= rows->starts[block + 1];
    for (size_t i = 0; i < departures; i++)
        sound &= rows->departures[i].input < sparse_count && rows->departures[i].row < QL_BLOCK_ROWS;
    return sound && rows->starts[ql_block_count(&rows->blocks)] == departures;
}

ql_status ql_fold_view(const ql_dataset *dataset, const ql_blob *rows, ql_fold *fold) {
    const header *sizes = (const header *)rows->data;
    bool sound = rows->size >= sizeof *sizes && sizes->sparse_count <= dataset->input_count &&
                 sizes->rows[0] > 0 && lay_out(dataset, sizes, NULL, fold) == rows->size;
    if (sound)
        lay_out(dataset, sizes, rows->data, fold);
    sound = sound && is_sound(&fold->fitted, sizes->departures[0], fold->sparse_count) &&
            is_sound(&fold->held_out, sizes->departures[1], fold->sparse_count);
    for (size_t i = 0; sound && i < dataset->input_count; i++)
        sound = fold->inputs[i] < dataset->input_count;
    return sound ? QL_OK : ql_fail(QL_INVALID, "a malformed shard arrived");
}

/* ---- Cutting ---- */

typedef struct {
    const ql_dataset *dataset;
    uint32_t *inputs, *counts; /* one of each for every input */
    float *usual;
    size_t sparse_count, departures;
    uint32_t *shuffled, *chosen[2], *turns;
} cutting;

/* Boyer and Moore's vote finds the value that most rows have, if there is one. */
static void find_usual_values(const ql_dataset *dataset, float *restrict usual, uint32_t *restrict counts) {
    size_t width = dataset->input_count;
    const float *end = dataset->train.inputs + dataset->train.rows * width;
    for (const float *row = dataset->train.inputs; row < end; row += width) {
        for (size_t i = 0; i < width; i++) {
            usual[i] = counts[i] == 0 ? row[i] : usual[i];
            counts[i] += row[i] == usual[i] ? 1 : UINT32_MAX;
        }
    }
    memset(counts, 0, width * sizeof *counts);
    for (const float *row = dataset->train.inputs; row < end; row += width)
        for (size_t i = 0; i < width; i++)
            counts[i] += row[i] != usual[i];
}

static void sort_inputs(cutting *cut) {
    size_t width = cut->dataset->input_count, most = cut->dataset->train.rows / SPARSE_RATIO;
    find_usual_values(cut->dataset, cut->usual, cut->counts);
    for (size_t i = 0; i < width; i++)
        cut->sparse_count += cut->counts[i] <= most;
    if (cut->sparse_count < LEAST_SPARSE)
        cut->sparse_count = 0;
    for (size_t i = 0, dense = 0, sparse = width - cut->sparse_count; i < width; i++) {
        bool is_sparse = cut->sparse_count > 0 && cut->counts[i] <= most;
        cut->inputs[is_sparse ? sparse++ : dense++] = (uint32_t)i;
        cut->departures += is_sparse ? cut->counts[i] : 0;
    }
}

/* The first output that is set, or the number of outputs. A regression has one class. */
static size_t class_of(const ql_dataset *dataset, size_t row) {
    const float *targets = dataset->train.targets + row * dataset->output_count;
    size_t unit = 0;
    while (dataset->output_kind != QL_OUTPUT_VALUES && unit < dataset->output_count && targets[unit] == 0)
        unit++;
    return unit;
}

/* Each class deals its rows to the folds in turn, so every member meets a rare one. Of a table too big to
 * send, each member takes another stretch. */
static void choose_rows(cutting *cut, const ql_trainer *trainer, size_t shard, header *sizes) {
    const ql_dataset *dataset = cut->dataset;
    size_t rows = dataset->train.rows, folds = ql_fold_count(trainer);
    size_t cells = dataset->input_count - cut->sparse_count + dataset->output_count;
    size_t most = MOST_BYTES / (cells * sizeof(float) + cut->departures * sizeof(ql_departure) / rows) + 1;
    for (size_t row = 0; row < rows; row++) {
        cut->shuffled[row] = (uint32_t)row;
        cut->turns[class_of(dataset, row)]++;
    }
    for (uint32_t i = 0, before = 0; i <= dataset->output_count; i++) {
        uint32_t count = cut->turns[i];
        cut->turns[i] = before;
        before += count;
    }
    ql_random random;
    ql_random_start(&random, (uint64_t)trainer->seed, 0, 0, QL_RANDOM_SHUFFLE);
    ql_random_shuffle(&random, cut->shuffled, rows);
    for (size_t i = 0; i < rows; i++) {
        uint32_t row = cut->shuffled[i];
        bool held = cut->turns[class_of(dataset, row)]++ % folds == shard;
        cut->chosen[held][sizes->rows[held]++] = row;
    }
    ql_random_start(&random, (uint64_t)trainer->seed, (uint32_t)shard + 1, 0, QL_RANDOM_SHUFFLE);
    ql_random_shuffle(&random, cut->chosen[0], sizes->rows[0]);
    for (size_t part = 0; part < 2; part++)
        sizes->rows[part] = sizes->rows[part] < most ? sizes->rows[part] : (uint32_t)most;
}

static uint32_t count_departures(const cutting *cut, const uint32_t *chosen, size_t count) {
    size_t width = cut->dataset->input_count;
    uint32_t total = 0;
    for (size_t row = 0; cut->sparse_count > 0 && row < count; row++) {
        const float *values = cut->dataset->train.inputs + chosen[row] * width;
        for (size_t i = 0; i < width; i++)
            total += values[i] != cut->usual[i];
        for (size_t i = 0; i < width - cut->sparse_count; i++)
            total -= values[cut->inputs[i]] != cut->usual[cut->inputs[i]];
    }
    return total;
}

static void fill_rows(const ql_dataset *dataset, const ql_fold *fold, const uint32_t *chosen,
                      const ql_fold_rows *rows) {
    uint32_t count = rows->starts[0] = 0;
    for (size_t index = 0; index < ql_block_count(&rows->blocks); index++, chosen += QL_BLOCK_ROWS) {
        ql_blocks block = ql_blocks_slice(&rows->blocks, index, 1);
        size_t width = ql_block_width(block.rows);
        const float *inputs[QL_BLOCK_ROWS];
        for (size_t row = 0; row < block.rows; row++) {
            const float *targets = dataset->train.targets + chosen[row] * dataset->output_count;
            inputs[row] = dataset->train.inputs + chosen[row] * dataset->input_count;
            for (size_t i = 0; i < fold->dense_count; i++)
                block.cells[i * width + row] = inputs[row][fold->inputs[i]];
            for (size_t i = 0; i < dataset->output_count; i++)
                block.cells[(fold->dense_count + i) * width + row] = targets[i];
        }
        for (uint32_t i = 0; i < fold->sparse_count; i++) {
            size_t input = fold->inputs[fold->dense_count + i];
            float usual = fold->usual[i];
            for (uint32_t row = 0; row < block.rows; row++)
                if (inputs[row][input] != usual)
                    rows->departures[count++] =
                        (ql_departure){.input = i, .row = row, .change = inputs[row][input] - usual};
        }
        rows->starts[index + 1] = count;
    }
}

static ql_status write_fold(cutting *cut, const ql_trainer *trainer, size_t shard, ql_blob **rows) {
    const ql_dataset *dataset = cut->dataset;
    sort_inputs(cut);
    header sizes = {.sparse_count = (uint32_t)cut->sparse_count};
    choose_rows(cut, trainer, shard, &sizes);
    for (size_t part = 0; part < 2; part++)
        sizes.departures[part] = count_departures(cut, cut->chosen[part], sizes.rows[part]);
    ql_fold fold;
    size_t size = lay_out(dataset, &sizes, NULL, &fold);
    QL_TRY(ql_memory_check((double)size * (double)(ql_shard_count(trainer) - shard), "the table's folds"));
    if (!(*rows = ql_blob_new(size)))
        return ql_out_of_memory();
    memset((*rows)->data, 0, size);
    memcpy((*rows)->data, &sizes, offsetof(header, departures) + sizeof sizes.departures);
    lay_out(dataset, &sizes, (*rows)->data, &fold);
    memcpy(fold.inputs, cut->inputs, dataset->input_count * sizeof *fold.inputs);
    for (size_t i = 0; i < fold.sparse_count; i++)
        fold.usual[i] = cut->usual[fold.inputs[fold.dense_count + i]];
    fill_rows(dataset, &fold, cut->chosen[0], &fold.fitted);
    fill_rows(dataset, &fold, cut->chosen[1], &fold.held_out);
    return QL_OK;
}

ql_status ql_fold_cut(const ql_trainer *trainer, size_t shard, ql_blob **rows) {
    const ql_dataset *dataset = ql_training_dataset(trainer->problem);
    size_t width = dataset->input_count, count = dataset->train.rows;
    uint32_t *numbers = calloc(2 * width + 3 * count + dataset->output_count + 1, sizeof *numbers);
    cutting cut = {.dataset = dataset, .inputs = numbers, .usual = calloc(width, sizeof *cut.usual)};
    ql_status status;
    if (numbers && cut.usual) {
        cut.counts = numbers + width;
        cut.shuffled = cut.counts + width;
        cut.chosen[0] = cut.shuffled + count;
        cut.chosen[1] = cut.chosen[0] + count;
        cut.turns = cut.chosen[1] + count;
        status = write_fold(&cut, trainer, shard, rows);
    } else {
        status = ql_out_of_memory();
    }
    free(numbers);
    free(cut.usual);
    return status;
}
