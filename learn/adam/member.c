/* One round of one member: Adam, a block to a step, with a rate that falls to nothing. */
#include "adam/adam.h"

#include <math.h>
#include <quadlink/internal/processor.h>
#include <stdlib.h>

const float ql_trusts[QL_TRUSTS] = {1, 0.85F, 0.7F, 0.5F, 0.3F, 0.15F, 0.05F};

#define OUTPUT_SPREAD 0.5

enum { ARRAYS = 5, WIDEST_AT_FULL_RATE = 128 };

typedef struct {
    const ql_trainer *trainer;
    const ql_round_briefing *briefing;
    ql_fold fold;
    ql_random random;
    ql_network whole; /* as it travels */
    ql_network dense; /* without the sparse inputs */
    size_t whole_count, dense_count;
    float *whole_weights;
    float *weights; /* ARRAYS arrays for the dense network, and then one for each trust */
    uint32_t *order;
    ql_evaluator evaluator;
    ql_sparse_layer sparse;
} member;

static ql_status furnish(member *self, const ql_shard_task *task) {
    const ql_training *training = ql_training_of(self->trainer->problem);
    QL_TRY(ql_fold_view(training->dataset, task->rows, &self->fold));
    QL_TRY(ql_member_shape(self->trainer, &self->whole));
    QL_TRY(ql_member_shape(self->trainer, &self->dense));
    self->dense.layers[0].inputs = self->fold.dense_count;
    self->whole_count = ql_network_weight_count(&self->whole);
    self->dense_count = ql_network_weight_count(&self->dense);
    size_t values = training->dataset->output_count + ql_shard_count(self->trainer) * self->whole_count;
    if (task->briefing->size != sizeof(ql_round_briefing) + values * sizeof(float))
        return ql_fail(QL_INVALID, "a malformed shard arrived");
    self->briefing = (const ql_round_briefing *)task->briefing->data;
    QL_TRY(ql_evaluator_open(&self->evaluator, &self->dense, training->loss, false));
    QL_TRY(ql_sparse_open(&self->sparse, &self->fold, self->dense.layers[0].units));
    self->whole_weights = calloc(self->whole_count, sizeof(float));
    self->weights = calloc((ARRAYS + QL_TRUSTS) * self->dense_count, sizeof(float));
    self->order =
        calloc(ql_block_count(&self->fold.fitted.blocks) + ql_block_count(&self->fold.held_out.blocks),
               sizeof *self->order);
    return self->whole_weights && self->weights && self->order ? QL_OK : ql_out_of_memory();
}

static void clear(member *self) {
    ql_evaluator_close(&self->evaluator);
    ql_sparse_close(&self->sparse);
    free(self->whole.layers);
    free(self->dense.layers);
    free(self->whole_weights);
    free(self->weights);
    free(self->order);
}

/* The sparse inputs' usual values go into the biases. */
static void split_weights(member *self, const float *from) {
    const ql_fold *fold = &self->fold;
    const ql_layer *first = self->whole.layers;
    float *to = self->weights;
    for (size_t unit = 0; unit < first->units; unit++, from += first->inputs + 1) {
        float bias = from[first->inputs];
        for (size_t i = 0; i < fold->dense_count; i++)
            *to++ = from[fold->inputs[i]];
        for (size_t i = 0; i < fold->sparse_count; i++) {
            float weight = from[fold->inputs[fold->dense_count + i]];
            self->sparse.weights[i * first->units + unit] = weight;
            bias += weight * fold->usual[i];
        }
        *to++ = bias;
    }
    memcpy(to, from, (self->whole_count - ql_layer_weight_count(first)) * sizeof *to);
}

static void join_weights(const member *self, float *to) {
    const ql_fold *fold = &self->fold;
    const ql_layer *first = self->whole.layers;
    const float *from = self->weights;
    for (size_t unit = 0; unit < first->units; unit++, to += first->inputs + 1) {
        for (size_t i = 0; i < fold->dense_count; i++)
            to[fold->inputs[i]] = *from++;
        float bias = *from++;
        for (size_t i = 0; i < fold->sparse_count; i++) {
            float weight = self->sparse.weights[i * first->units + unit];
            to[fold->inputs[fold->dense_count + i]] = weight;
            bias -= weight * fold->usual[i];
        }
        to[first->inputs] = bias;
    }
    memcpy(to, from, (self->whole_count - ql_layer_weight_count(first)) * sizeof *to);
}

/* The outputs start at the baseline's, and a label that the member never meets has no effect. */
static void draw_weights(member *self) {
    float *weights = self->weights;
    const ql_layer *last = ql_output_layer(&self->dense);
    for (const ql_layer *layer = self->dense.layers; layer <= last; layer++) {
        double gain = layer == last                 ? OUTPUT_SPREAD
                      : layer == self->dense.layers ? self->briefing->round.spread
                                                    : 1;
        ql_random_fill_normal(&self->random, weights, ql_layer_weight_count(layer),
                              gain / sqrt((double)layer->inputs + 1));
        for (size_t unit = 0; layer == last && unit < layer->units; unit++)
            weights[unit * (layer->inputs + 1) + layer->inputs] = self->briefing->values[unit];
        weights += ql_layer_weight_count(layer);
    }
}

static void add_sparse_sums(member *self, const ql_fold_rows *rows, size_t block) {
    if (self->fold.sparse_count > 0)
        ql_evaluator_set_addends(&self->evaluator, ql_sparse_sums(&self->sparse, rows, block));
}

/* Adam moves every weight by about its rate, which a unit with many inputs feels many times over. */
static double share_of_rate(const ql_network *network) {
    size_t widest = WIDEST_AT_FULL_RATE;
    for (size_t i = 0; i < network->layer_count; i++)
        widest = network->layers[i].inputs > widest ? network->layers[i].inputs : widest;
    return sqrt(WIDEST_AT_FULL_RATE / (double)widest);
}

static ql_status descend(member *self, ql_round_score *total) {
    const ql_adam_keys *keys = self->trainer->settings;
    const ql_fold *fold = &self->fold;
    size_t count = self->dense_count, own = ql_block_count(&fold->fitted.blocks);
    size_t further = self->briefing->round.all_rows ? fold->held_out.blocks.rows : 0;
    size_t rows = fold->fitted.blocks.rows + further,
           blocks = own + (further ? ql_block_count(&fold->held_out.blocks) : 0);
    float *gradient = self->weights + count, *decay = self->weights + 4 * count;
    ql_fill_decay(&self->dense, decay);
    /* Every step has the same scale, so a short last block counts for no more than its rows. */
    ql_adam_step step = {.mean = self->weights + 2 * count,
                         .square = self->weights + 3 * count,
                         .decay = decay,
                         .scale = (float)blocks / (float)rows,
                         .penalty = (float)(self->briefing->round.penalty / (double)rows)};
    ql_adam_age age = {0};
    for (size_t i = 0; i < blocks; i++)
        self->order[i] = (uint32_t)i;
    double dense_share = share_of_rate(&self->dense);
    for (uint64_t taken = 0, steps = self->briefing->round.steps; taken < steps; taken++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a fold has fitted rows */
        if (taken % blocks == 0)
            ql_random_shuffle(&self->random, self->order, blocks);
        size_t index = self->order[taken % blocks];
        const ql_fold_rows *fitted = index < own ? &fold->fitted : &fold->held_out;
        index -= index < own ? 0 : own;
        ql_blocks block = ql_blocks_slice(&fitted->blocks, index, 1);
        ql_score score;
        add_sparse_sums(self, fitted, index);
        QL_TRY(ql_evaluator_gradient(&self->evaluator, &block, self->weights, gradient, &score));
        double rate = keys->rate * (1 - (double)taken / (double)steps);
        if (self->fold.sparse_count > 0)
            ql_sparse_step(&self->sparse, &self->evaluator, fitted, index,
                           (ql_adam_step){.scale = step.scale,
                                          .penalty = step.penalty * (float)blocks,
                                          .rate = (float)rate});
        ql_adam_prepare(&age, dense_share * rate, &step);
        self->evaluator.kernel->adam(&step, count, gradient, self->weights);
        total->rows_seen += block.rows;
        if (steps - taken <= blocks) {
            total->fitted_loss += score.loss;
            total->fitted_rows += block.rows;
        }
    }
    return QL_OK;
}

static ql_status validate(member *self, ql_round_score *total) {
    const ql_fold_rows *held_out = &self->fold.held_out;
    const float *variants[QL_TRUSTS];
    for (size_t i = 0; i < QL_TRUSTS; i++) {
        float *weights = self->weights + (ARRAYS + i) * self->dense_count;
        variants[i] = memcpy(weights, self->weights, self->dense_count * sizeof *weights);
        ql_apply_trust(&self->dense, self->briefing->values, ql_trusts[i], weights);
    }
    for (size_t index = 0; index < ql_block_count(&held_out->blocks); index++) {
        ql_blocks block = ql_blocks_slice(&held_out->blocks, index, 1);
        ql_score scores[QL_TRUSTS];
        add_sparse_sums(self, held_out, index);
        QL_TRY(ql_evaluator_score(&self->evaluator, &block, variants, QL_TRUSTS, scores));
        for (size_t i = 0; i < QL_TRUSTS; i++)
            total->losses[i] += scores[i].loss;
    }
    total->held_out_rows = held_out->blocks.rows;
    return QL_OK;
}

static ql_status train(member *self, size_t shard, ql_writer *output) {
    const ql_round_briefing *briefing = self->briefing;
    ql_random_start(&self->random, (uint64_t)self->trainer->seed, (uint32_t)shard + 1, briefing->round.number,
                    QL_RANDOM_EVALUATE);
    if (briefing->round.spread > 0)
        draw_weights(self);
    else
        split_weights(self,
                      briefing->values + ql_output_layer(&self->whole)->units + shard * self->whole_count);
    ql_round_score score = {0};
    QL_TRY(descend(self, &score));
    QL_TRY(validate(self, &score));
    join_weights(self, self->whole_weights);
    ql_put_raw(output, &score, sizeof score);
    ql_put_raw(output, self->whole_weights, self->whole_count * sizeof(float));
    return ql_charge_operations(
        (double)(QL_GRADIENT_COST * score.rows_seen + QL_TRUSTS * score.held_out_rows) *
        (double)self->dense_count);
}

ql_status ql_member_run(const ql_trainer *trainer, void *workspace, const ql_shard_task *task,
                        ql_writer *output) {
    (void)workspace;
    member self = {.trainer = trainer};
    ql_status status = furnish(&self, task);
    if (status == QL_OK)
        status = train(&self, task->shard, output);
    clear(&self);
    return status;
}
