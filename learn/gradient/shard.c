#include "gradient/gradient.h"

#include <quadlink/internal/pace.h>
#include <quadlink/internal/processor.h>
#include <quadlink/internal/random.h>
#include <stdlib.h>

/* The blocks whose gradients are added as floats, before their sum is added as a double. */
enum { SLICE_BLOCKS = 64 };

_Static_assert((int)QL_KERNEL_ALIGNMENT <= (int)QL_BLOB_LINE && QL_LANES * sizeof(float) % QL_BLOB_LINE == 0,
               "the kernels read a shard where it lies in its blob");

static size_t lesser(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t blocks_size(const ql_dataset *dataset, size_t rows) {
    return ql_block_width(rows) * (dataset->input_count + dataset->output_count) * sizeof(float);
}

static ql_blocks blocks_at(const ql_dataset *dataset, const void *cells, size_t rows) {
    return (ql_blocks){(float *)cells, rows, dataset->input_count, dataset->output_count};
}

ql_status ql_shard_cut(const ql_trainer *trainer, size_t shard, ql_blob **rows) {
    const ql_training *training = ql_training_of(trainer->problem);
    size_t count = ql_shard_rows(trainer, shard);
    if (!(*rows = ql_blob_new(blocks_size(training->dataset, count))))
        return ql_out_of_memory();
    ql_blocks blocks = blocks_at(training->dataset, (*rows)->data, count);
    ql_blocks_copy_rows(&training->setup->fitted, ql_shard_start(trainer, shard), &blocks);
    return QL_OK;
}

static bool is_line(const ql_training *training) {
    const ql_layer *layer = training->network.layers;
    return layer->activation == QL_LINEAR && layer->units == 1 && training->network.layer_count == 1;
}

static size_t lanes_size(const ql_training *training) {
    return (training->weight_count + 1) * QL_LANES * sizeof(float);
}

static ql_status furnish(ql_shard_worker *worker) {
    const ql_training *training = worker->training;
    const ql_gradient_keys *keys = worker->trainer->settings;
    size_t count = training->weight_count, most_rows = ql_shard_rows(worker->trainer, 0) + 1;
    QL_TRY(ql_training_check_memory(training, atomic_fetch_add(training->workspaces, 1) + 1));
    QL_TRY(ql_evaluator_open(&worker->evaluator, &training->network, training->loss,
                             training->problem.solvable));
    worker->weights = calloc(count, sizeof *worker->weights);
    worker->gradient = calloc(count, sizeof *worker->gradient);
    worker->penalised = calloc(count, sizeof *worker->penalised);
    worker->sums = calloc(count, sizeof *worker->sums);
    worker->block = aligned_alloc(QL_KERNEL_ALIGNMENT, blocks_size(training->dataset, QL_BLOCK_ROWS));
    worker->order = calloc(keys->batch ? most_rows / (size_t)keys->batch + 1 : 1, sizeof *worker->order);
    if (!worker->weights || !worker->gradient || !worker->penalised || !worker->sums || !worker->block ||
        !worker->order)
        return ql_out_of_memory();
    if (is_line(training) && !(worker->lanes = aligned_alloc(QL_KERNEL_ALIGNMENT, lanes_size(training))))
        return ql_out_of_memory();
    ql_fill_decay(&training->network, worker->penalised);
    return QL_OK;
}

ql_status ql_shard_worker_open(const ql_trainer *trainer, void **workspace) {
    ql_shard_worker *worker = calloc(1, sizeof *worker);
    if (!worker)
        return ql_out_of_memory();
    worker->trainer = trainer;
    worker->training = ql_training_of(trainer->problem);
    ql_status status = furnish(worker);
    if (status == QL_OK)
        *workspace = worker;
    else
        ql_shard_worker_close(worker);
    return status;
}

void ql_shard_worker_close(void *workspace) {
    ql_shard_worker *worker = workspace;
    atomic_fetch_sub(worker->training->workspaces, 1);
    ql_evaluator_close(&worker->evaluator);
    free(worker->weights);
    free(worker->gradient);
    free(worker->penalised);
    free(worker->sums);
    free(worker->block);
    free(worker->lanes);
    free(worker->order);
    free(worker);
}

ql_status ql_shard_begin(ql_shard_worker *worker, const ql_shard_task *task, size_t copies, double passes) {
    const ql_training *training = worker->training;
    size_t rows = ql_shard_rows(worker->trainer, task->shard);
    if (task->rows->size != blocks_size(training->dataset, rows) ||
        task->briefing->size != sizeof(ql_briefing) + copies * training->weight_count * sizeof(float))
        return ql_fail(QL_INVALID, "a malformed shard arrived");
    worker->shard = task->shard;
    worker->rows = blocks_at(training->dataset, task->rows->data, rows);
    worker->briefing = (const ql_briefing *)task->briefing->data;
    return ql_charge_operations(passes * (double)rows * (double)training->weight_count);
}

static double sum_of_lanes(const float *lanes) {
    double sum = 0;
    for (size_t lane = 0; lane < QL_LANES; lane++)
        sum += lanes[lane];
    return sum;
}

/* The slice has only full blocks. */
static ql_status add_line_slice(ql_shard_worker *worker, const ql_blocks *slice, ql_shard_score *total) {
    size_t count = worker->training->weight_count;
    memset(worker->lanes, 0, lanes_size(worker->training));
    worker->evaluator.kernel->line_sums(slice->cells, ql_block_count(slice), slice->input_count,
                                        worker->briefing->weights, worker->lanes);
    for (size_t i = 0; i < count; i++)
        worker->sums[i] += 2 * sum_of_lanes(worker->lanes + i * QL_LANES);
    total->loss += sum_of_lanes(worker->lanes + count * QL_LANES);
    return ql_pace() ? QL_OK : ql_fail(QL_CANCELLED, "the work on the shard was cancelled");
}

static ql_status add_slice(ql_shard_worker *worker, const ql_blocks *slice, ql_shard_score *total) {
    size_t count = worker->training->weight_count;
    ql_score score;
    memset(worker->gradient, 0, count * sizeof *worker->gradient);
    QL_TRY(ql_evaluator_gradient(&worker->evaluator, slice, worker->briefing->weights, worker->gradient,
                                 &score));
    total->loss += score.loss;
    total->wrong |= score.wrong;
    for (size_t i = 0; i < count; i++)
        worker->sums[i] += worker->gradient[i];
    return QL_OK;
}

/* Appends the score, and leaves its gradient in `sums`. */
static ql_status sweep(ql_shard_worker *worker, ql_writer *output) {
    ql_shard_score total = {0};
    size_t quick = worker->lanes ? worker->rows.rows / QL_BLOCK_ROWS : 0;
    memset(worker->sums, 0, worker->training->weight_count * sizeof *worker->sums);
    for (size_t first = 0; first < quick; first += SLICE_BLOCKS) {
        ql_blocks slice = ql_blocks_slice(&worker->rows, first, lesser(quick - first, SLICE_BLOCKS));
        QL_TRY(add_line_slice(worker, &slice, &total));
    }
    for (size_t first = quick; first < ql_block_count(&worker->rows); first += SLICE_BLOCKS) {
        ql_blocks slice = ql_blocks_slice(&worker->rows, first, SLICE_BLOCKS);
        QL_TRY(add_slice(worker, &slice, &total));
    }
    ql_put_raw(output, &total, sizeof total);
    return QL_OK;
}

ql_status ql_shard_put_score(ql_shard_worker *worker, ql_writer *output) {
    /* A line's own kernel is the quicker, even with a gradient that is not wanted. */
    if (worker->lanes)
        return sweep(worker, output);
    ql_score score;
    QL_TRY(ql_evaluator_score(&worker->evaluator, &worker->rows, (const float *[]){worker->briefing->weights},
                              1, &score));
    ql_put_raw(output, &(ql_shard_score){score.loss, score.wrong}, sizeof(ql_shard_score));
    return QL_OK;
}

ql_status ql_shard_put_gradient(ql_shard_worker *worker, ql_writer *output) {
    size_t count = worker->training->weight_count;
    QL_TRY(sweep(worker, output));
    for (size_t i = 0; i < count; i++)
        worker->gradient[i] = (float)worker->sums[i];
    ql_put_raw(output, worker->gradient, count * sizeof *worker->gradient);
    return QL_OK;
}

/* Leaves the gradient of these rows' summed loss in the worker's. */
static ql_status find_batch_gradient(ql_shard_worker *worker, size_t first, size_t end) {
    memset(worker->gradient, 0, worker->training->weight_count * sizeof *worker->gradient);
    for (; first < end; first += QL_BLOCK_ROWS) {
        size_t rows = lesser(end - first, QL_BLOCK_ROWS);
        ql_blocks block = ql_blocks_slice(&worker->rows, first / QL_BLOCK_ROWS, 1);
        if (first % QL_BLOCK_ROWS != 0 || rows != block.rows) {
            block = blocks_at(worker->training->dataset, worker->block, rows);
            ql_blocks_copy_rows(&worker->rows, first, &block);
        }
        ql_score score;
        QL_TRY(ql_evaluator_gradient(&worker->evaluator, &block, worker->weights, worker->gradient, &score));
    }
    return QL_OK;
}

ql_status ql_shard_descend(ql_shard_worker *worker,
                           void (*apply)(ql_shard_worker *worker, const float *change, void *model),
                           void *model) {
    const ql_gradient_keys *keys = worker->trainer->settings;
    const ql_briefing *briefing = worker->briefing;
    size_t rows = worker->rows.rows, batch = lesser((size_t)keys->batch, rows);
    size_t batches = (rows + batch - 1) / batch, count = worker->training->weight_count;
    for (size_t i = 0; i < batches; i++)
        worker->order[i] = (uint32_t)i;
    ql_random random;
    ql_random_start(&random, (uint64_t)worker->trainer->seed, (uint32_t)worker->shard + 1, briefing->epoch,
                    QL_RANDOM_SHUFFLE);
    ql_random_shuffle(&random, worker->order, batches);

    /* Every step has the same scale, so a short last batch counts for no more than its rows. */
    float scale = (float)(-briefing->rate * ql_training_mean_loss(worker->training, 1, batch));
    float *change = worker->gradient;
    for (size_t i = 0; i < batches; i++) {
        size_t first = worker->order[i] * batch, end = lesser(first + batch, rows);
        QL_TRY(find_batch_gradient(worker, first, end));
        float shrink = (float)(briefing->rate * briefing->decay * (double)(end - first) / (double)batch);
        for (size_t w = 0; w < count; w++)
            change[w] = scale * change[w] - shrink * worker->penalised[w] * worker->weights[w];
        apply(worker, change, model);
    }
    return QL_OK;
}
