/* Scoring genomes as the weights of a network. */
#include "training/descent.h"

#include <math.h>
#include <quadlink/internal/memory.h>
#include <quadlink/internal/space.h>
#include <stdlib.h>

/* Fewer Gray codes share a sweep over the rows, because each needs an array to be decoded into. */
enum { DECODED_BATCH = 16 };

typedef struct {
    const ql_training *training;
    ql_evaluator evaluator;
    ql_descent_scratch descent; /* Gray codes, which are never improved, are decoded into its arrays */
} workspace;

double ql_training_spread(const ql_training *training, const ql_layer *layer) {
    return training->dataset->truth_table ? 1 : 1 / sqrt((double)layer->inputs);
}

void ql_training_draw_weights(const ql_training *training, ql_random *random, float *weights) {
    for (size_t i = 0; i < training->network.layer_count; i++) {
        const ql_layer *layer = &training->network.layers[i];
        ql_random_fill_normal(random, weights, ql_layer_weight_count(layer),
                              ql_training_spread(training, layer));
        weights += ql_layer_weight_count(layer);
    }
}

static size_t array_count(const ql_training *training) {
    return training->encoding ? DECODED_BATCH : QL_DESCENT_ARRAYS;
}

ql_status ql_training_check_memory(const ql_training *training, size_t workspaces) {
    const ql_network *network = &training->network;
    double weights = 0;
    for (size_t i = 0; i < network->layer_count; i++)
        weights += (double)network->layers[i].units * ((double)network->layers[i].inputs + 1);
    double size = ql_evaluator_size(network) + weights * (double)(array_count(training) * sizeof(float));
    return ql_memory_check(size * (double)workspaces, "the network");
}

static void close_workspace(void *opaque) {
    workspace *own = opaque;
    if (!own)
        return;
    atomic_fetch_sub(own->training->workspaces, 1);
    ql_evaluator_close(&own->evaluator);
    free(own->descent.arrays);
    free(own->descent.order);
    free(own);
}

static ql_status furnish_workspace(workspace *own) {
    const ql_training *training = own->training;
    QL_TRY(ql_training_check_memory(training, atomic_fetch_add(training->workspaces, 1) + 1));
    QL_TRY(
        ql_evaluator_open(&own->evaluator, &training->network, training->loss, training->problem.solvable));
    own->descent = (ql_descent_scratch){
        .evaluator = &own->evaluator,
        .arrays = malloc(array_count(training) * training->weight_count * sizeof(float)),
        .order = malloc((training->dataset->train.rows / QL_BLOCK_ROWS + 1) * sizeof(uint32_t))};
    return own->descent.arrays && own->descent.order ? QL_OK : ql_out_of_memory();
}

static ql_status open_workspace(const ql_problem *problem, int node, void **opened) {
    (void)node;
    workspace *own = calloc(1, sizeof *own);
    if (!own)
        return ql_out_of_memory();
    own->training = ql_training_of(problem);
    ql_status status = furnish_workspace(own);
    if (status == QL_OK)
        *opened = own;
    else
        close_workspace(own);
    return status;
}

static ql_status score_batch(workspace *own, ql_evaluation *list, size_t count) {
    const ql_training *training = own->training;
    const float *weights[QL_JUDGED_AT_ONCE] = {0};
    for (size_t i = 0; i < count; i++)
        weights[i] = training->encoding ? ql_space_weights(training->problem.space, list[i].genome,
                                                           own->descent.arrays + i * training->weight_count)
                                        : list[i].genome;
    return ql_training_judge(training, &own->evaluator, weights, list, count);
}

static ql_status improve(workspace *own, uint64_t seed, ql_evaluation *candidate) {
    const ql_training *training = own->training;
    if (training->encoding)
        return ql_fail(QL_MISUSE, "Gray-coded weights cannot follow a gradient");
    return training->dataset->truth_table ? ql_descend_rprop(training, &own->descent, candidate)
                                          : ql_descend_adam(training, &own->descent, seed, candidate);
}

static ql_status evaluate(const ql_problem *problem, void *opaque, uint64_t seed, ql_evaluation *list,
                          size_t count) {
    size_t most = ql_training_of(problem)->encoding ? DECODED_BATCH : QL_JUDGED_AT_ONCE;
    for (size_t first = 0; first < count;) {
        size_t batch = 0;
        while (batch < most && first + batch < count && !list[first + batch].improved)
            batch++;
        QL_TRY(batch > 0 ? score_batch(opaque, list + first, batch) : improve(opaque, seed, &list[first]));
        first += batch > 0 ? batch : 1;
    }
    return QL_OK;
}

static void destroy(ql_problem *problem) {
    ql_training *training = (ql_training *)problem;
    ql_space_free(problem->space);
    if (training->setup) {
        ql_blocks_clear(&training->setup->fitted);
        ql_blocks_clear(&training->setup->held_out);
    }
    ql_dataset_free(training->dataset);
    free(training->network.layers);
    free(training->setup);
    free(training->workspaces);
    free(training);
}

const ql_problem_type ql_training_type = {
    .open = open_workspace, .close = close_workspace, .evaluate = evaluate, .destroy = destroy};

const ql_dataset *ql_training_dataset(const ql_problem *problem) {
    return ql_training_of(problem)->dataset;
}

const ql_network *ql_training_network(const ql_problem *problem) {
    return &ql_training_of(problem)->network;
}

void ql_training_weights(const ql_problem *problem, const void *genome, float *weights) {
    memmove(weights, ql_space_weights(problem->space, genome, weights),
            ql_training_of(problem)->weight_count * sizeof *weights);
}

ql_status ql_training_loss(const ql_problem *problem, const float *weights, const ql_patterns *patterns,
                           double *loss) {
    const ql_training *training = ql_training_of(problem);
    if (patterns->rows == 0)
        return ql_fail(QL_MISUSE, "there is no mean loss over no rows");
    ql_blocks blocks;
    QL_TRY(ql_blocks_pack(patterns, training->dataset->input_count, training->dataset->output_count, NULL,
                          &blocks));
    ql_evaluator evaluator;
    ql_score score = {0};
    ql_status status = ql_evaluator_open(&evaluator, &training->network, training->loss, false);
    if (status == QL_OK)
        status = ql_evaluator_score(&evaluator, &blocks, &weights, 1, &score);
    *loss = ql_training_mean_loss(training, score.loss, patterns->rows);
    ql_evaluator_close(&evaluator);
    ql_blocks_clear(&blocks);
    return status;
}
