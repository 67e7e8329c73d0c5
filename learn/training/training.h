/* What the files of the training problem and the memetic method share. */
#ifndef LEARN_TRAINING_TRAINING_H
#define LEARN_TRAINING_TRAINING_H

#include "network/evaluator.h"

#include <quadlink/internal/random.h>
#include <quadlink/internal/training.h>

/* How a method uses the problem. The method sets it when it is configured, before any evaluation. */
typedef struct {
    /* The training rows: those that gradients fit, and any that are kept from them for validation. A table's
     * are shuffled, so that any block is a fair sample. */
    ql_blocks fitted, held_out;
    /* The gradient steps that improve a candidate, and the size of the first ones. */
    int64_t steps;
    double rate;
} ql_training_setup;

typedef struct {
    ql_problem problem;
    ql_dataset *dataset;
    uint64_t seed;
    ql_network network;
    size_t weight_count;
    ql_loss loss;
    double penalty;          /* see ql_training_penalty */
    const ql_yaml *encoding; /* NULL unless the weights are Gray-coded */
    ql_yaml *keys;           /* the job's `network` map */
    bool hidden_given, activation_given, penalty_given;
    /* These two change after the problem is made, and so lie outside it. */
    ql_training_setup *setup;
    atomic_size_t *workspaces; /* that are open on this host */
} ql_training;

extern const ql_problem_type ql_training_type;

static inline const ql_training *ql_training_of(const ql_problem *problem) {
    return (const ql_training *)problem;
}

static inline bool ql_training_validates_classes(const ql_training *training) {
    return training->setup->held_out.rows > 0 && training->dataset->output_kind != QL_OUTPUT_VALUES;
}

/* Refuses a network of which `workspaces` nodes' scratch memory does not fit, before its size can overflow.
 */
ql_status ql_training_check_memory(const ql_training *training, size_t workspaces);

typedef struct {
    size_t hidden[2];
    ql_activation activation;
    const char *penalty;
} ql_training_usual;

/* For a method's `defaults`: its own values, in the place of whichever of these keys the job left out. */
ql_status ql_training_reshape(const ql_training *training, const ql_training_usual *usual);

/* The shards that it takes for each to be small enough to send. */
double ql_fewest_shards(const ql_dataset *dataset);

/* Whether a `search` map has a key that only a population has, with other than its usual value. */
bool ql_speaks_of_members(const ql_yaml *search);

/* The share of each of Adam's moments that is still its starting zero. It starts as zeros. */
typedef struct {
    bool begun;
    double mean_bias, square_bias;
} ql_adam_age;

/* Counts one more step, and gives it a rate and an epsilon that make up for those shares. */
void ql_adam_prepare(ql_adam_age *age, double rate, ql_adam_step *step);

/* A default budget: `wanted` steps of so many multiply-adds each, or for a big problem as few as `least`. */
int64_t ql_affordable(int64_t wanted, double work_each, int64_t least);

/* The standard deviation of a layer's starting weights. */
double ql_training_spread(const ql_training *training, const ql_layer *layer);
void ql_training_draw_weights(const ql_training *training, ql_random *random, float *weights);

/* Lays the training rows out afresh in `setup`, with `held_out` of them kept for validation. */
ql_status ql_training_pack_rows(const ql_training *training, size_t held_out);

#endif
