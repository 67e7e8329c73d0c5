#include "network/evaluator.h"

#include "kernels/chosen.h"
#include "network/arrays.h"

#include <math.h>
#include <quadlink/internal/memory.h>
#include <quadlink/internal/pace.h>
#include <stdlib.h>

enum {
    RUN_BYTES = 1 << 20,     /* of blocks that stay in the cache while a population sweeps them */
    INTERLEAVED_BATCH = 128, /* candidates between two chances to pace */
    WORK_PER_ROW = 100       /* what a row costs beside its multiply-adds, counted in them */
};

/* The floats in each part of a ql_pass's scratch memory. */
typedef struct {
    double columns, pending, interleaved;
} scratch_sizes;

static scratch_sizes measure_scratch(const ql_network *network) {
    double units = 0, weights = 0, widest = 0, most_inputs = 0;
    for (size_t i = 0; i < network->layer_count; i++) {
        double layer_units = (double)network->layers[i].units, inputs = (double)network->layers[i].inputs;
        units += layer_units;
        weights += layer_units * (inputs + 1);
        widest = fmax(widest, layer_units);
        most_inputs = fmax(most_inputs, inputs);
    }
    scratch_sizes sizes = {.columns = (units + widest) * QL_BLOCK_ROWS,
                           .pending = (QL_PENDING_SUMS + QL_LANES + most_inputs + 1) * QL_LANES};
    ql_activation output = ql_output_layer(network)->activation;
    if (weights <= QL_INTERLEAVED_WEIGHTS && (output == QL_SIGMOID || output == QL_LINEAR)) {
        sizes.interleaved = weights * QL_LANES;
        sizes.columns = fmax(sizes.columns, units * QL_INTERLEAVED_ROWS * QL_LANES);
    }
    return sizes;
}

double ql_evaluator_size(const ql_network *network) {
    scratch_sizes sizes = measure_scratch(network);
    return (sizes.columns + sizes.pending + sizes.interleaved) * sizeof(float);
}

ql_status ql_evaluator_open(ql_evaluator *evaluator, const ql_network *network, ql_loss loss,
                            bool checks_sides) {
    *evaluator = (ql_evaluator){0};
    QL_TRY(ql_network_check(network));
    ql_activation output = ql_output_layer(network)->activation;
    if (output != QL_SIGMOID && (checks_sides || (loss == QL_CROSS_ENTROPY && output != QL_SOFTMAX)))
        return ql_fail(QL_MISUSE, "the network's output layer does not suit its loss");
    double size = ql_evaluator_size(network);
    QL_TRY(ql_memory_check(size, "the network"));
    float *scratch = aligned_alloc(QL_KERNEL_ALIGNMENT, (size_t)size);
    if (!scratch)
        return ql_out_of_memory();

    scratch_sizes sizes = measure_scratch(network);
    float *pending = scratch + (size_t)sizes.columns;
    memset(pending, 0, (size_t)sizes.pending * sizeof *pending);
    evaluator->kernel = ql_kernel_chosen();
    evaluator->pass =
        (ql_pass){.network = network,
                  .weight_count = ql_network_weight_count(network),
                  .loss = loss,
                  .checks_sides = checks_sides,
                  .columns = scratch,
                  .pending = pending,
                  .interleaved = sizes.interleaved > 0 ? pending + (size_t)sizes.pending : NULL};
    return QL_OK;
}

void ql_evaluator_close(ql_evaluator *evaluator) {
    free(evaluator->pass.columns);
    *evaluator = (ql_evaluator){0};
}

/* Counts the work of a forward pass over so many rows. Counting is much cheaper than reading the clock. */
static ql_status pace(ql_evaluator *evaluator, size_t rows) {
    evaluator->work += rows * (evaluator->pass.weight_count + WORK_PER_ROW);
    if (evaluator->work < evaluator->kernel->work_per_pace)
        return QL_OK;
    evaluator->work = 0;
    return ql_pace() ? QL_OK : ql_fail(QL_CANCELLED, "the work on the network was cancelled");
}

static ql_status check_shapes(const ql_evaluator *evaluator, const ql_blocks *blocks) {
    const ql_network *network = evaluator->pass.network;
    if (blocks->input_count == network->layers[0].inputs &&
        blocks->output_count == ql_output_layer(network)->units)
        return QL_OK;
    return ql_fail(QL_MISUSE, "patterns of %zu inputs and %zu outputs do not fit the network",
                   blocks->input_count, blocks->output_count);
}

static ql_status check_gradient(const ql_evaluator *evaluator, const ql_blocks *blocks, const float *weights,
                                const float *gradient) {
    size_t count = evaluator->pass.weight_count;
    size_t cells = ql_block_width(blocks->rows) * (blocks->input_count + blocks->output_count);
    if (ql_floats_overlap(gradient, count, weights, count))
        return ql_fail(QL_MISUSE, "the gradient overlaps the weights");
    if (ql_floats_overlap(gradient, count, blocks->cells, cells))
        return ql_fail(QL_MISUSE, "the gradient overlaps the patterns");
    return QL_OK;
}

/* How many of the candidates are quicker to score interleaved. That takes a vector for each row, however
 * empty its lanes, where a block takes QL_LANES lanes for each candidate. */
static size_t interleaved_share(const ql_evaluator *evaluator, const ql_blocks *blocks, size_t count) {
    if (!evaluator->pass.interleaved || evaluator->pass.addends || blocks->rows == 0 ||
        blocks->rows > QL_INTERLEAVED_ROWS)
        return 0;
    size_t lanes = evaluator->kernel->interleaved_count, rest = count % lanes;
    return 2 * rest * QL_LANES >= blocks->rows * lanes ? count : count - rest;
}

static ql_status score_all_interleaved(ql_evaluator *evaluator, const ql_blocks *blocks,
                                       const float *const *weights, size_t count, ql_score *scores) {
    for (size_t first = 0; first < count; first += INTERLEAVED_BATCH) {
        ql_block block = ql_block_at(blocks, 0);
        size_t batch = count - first < INTERLEAVED_BATCH ? count - first : INTERLEAVED_BATCH;
        evaluator->kernel->score_interleaved(&evaluator->pass, &block, weights + first, batch,
                                             scores + first);
        QL_TRY(pace(evaluator, batch * block.rows));
    }
    return QL_OK;
}

/* A team of candidates passes over each block while that is in the first-level cache. */
static ql_status score_team(ql_evaluator *evaluator, const ql_blocks *run, const float *const *weights,
                            size_t count, ql_score *scores) {
    for (size_t index = 0; index < ql_block_count(run); index++) {
        ql_block block = ql_block_at(run, index);
        evaluator->kernel->score(&evaluator->pass, &block, weights, count, scores);
        QL_TRY(pace(evaluator, count * block.width));
    }
    return QL_OK;
}

/* As many as a block has time for between two chances to pace. */
static size_t team_size(const ql_evaluator *evaluator) {
    size_t work = QL_BLOCK_ROWS * (evaluator->pass.weight_count + WORK_PER_ROW);
    size_t size = evaluator->kernel->work_per_pace / work + 1;
    return size < QL_LANES ? size : QL_LANES;
}

ql_status ql_evaluator_score(ql_evaluator *evaluator, const ql_blocks *blocks, const float *const *weights,
                             size_t count, ql_score *scores) {
    QL_TRY(check_shapes(evaluator, blocks));
    memset(scores, 0, count * sizeof *scores);
    size_t interleaved = interleaved_share(evaluator, blocks, count);
    QL_TRY(score_all_interleaved(evaluator, blocks, weights, interleaved, scores));

    size_t block_size = QL_BLOCK_ROWS * (blocks->input_count + blocks->output_count) * sizeof(float);
    size_t run_length = RUN_BYTES / block_size + 1, team = team_size(evaluator);
    for (size_t first = 0; first < ql_block_count(blocks); first += run_length) {
        ql_blocks run = ql_blocks_slice(blocks, first, run_length);
        for (size_t i = interleaved; i < count; i += team)
            QL_TRY(score_team(evaluator, &run, weights + i, count - i < team ? count - i : team, scores + i));
    }
    return QL_OK;
}

ql_status ql_evaluator_gradient(ql_evaluator *evaluator, const ql_blocks *blocks, const float *weights,
                                float *gradient, ql_score *score) {
    QL_TRY(check_shapes(evaluator, blocks));
    QL_TRY(check_gradient(evaluator, blocks, weights, gradient));
    *score = (ql_score){0};
    for (size_t index = 0; index < ql_block_count(blocks); index++) {
        ql_block block = ql_block_at(blocks, index);
        evaluator->kernel->gradient(&evaluator->pass, &block, weights, gradient, score);
        QL_TRY(pace(evaluator, QL_GRADIENT_COST * block.width));
    }
    return QL_OK;
}

ql_status ql_evaluator_predict(ql_evaluator *evaluator, const ql_block *block, const float *weights,
                               const float **columns) {
    *columns = evaluator->kernel->predict(&evaluator->pass, block, weights);
    return pace(evaluator, block->width);
}
