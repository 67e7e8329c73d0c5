/* What the files of the training problem and the memetic method share. */
#ifndef LEARN_TRAINING_TRAINING_H
#define LEARN_TRAINING_TRAINING_H

#include "network/evaluator.h"

#include <quadlink/internal/training.h>

/* How a method uses the problem. The method sets it when it is configured, before any evaluation. */
typedef struct {
    /* The rows that train a candidate, and those that give its fitness. Both are all the training rows unless
     * some are held out. A table's are shuffled, so that any block is a fair sample. */
    ql_blocks fitted, judged;
    /* The gradient steps that improve a candidate, and the size of the first ones. */
    int64_t steps;
    double rate;
} ql_regimen;

typedef struct {
    ql_problem problem;
    ql_dataset *dataset;
    uint64_t seed;
    ql_network network;
    size_t weight_count;
    ql_loss loss;
    double penalty;          /* see ql_training_penalty */
    const ql_yaml *encoding; /* NULL unless the weights are Gray-coded */
    /* These two change after the problem is made, and so lie outside it. */
    ql_regimen *regimen;
    atomic_size_t *workspaces; /* that are open on this host */
} ql_training;

extern const ql_problem_type ql_training_type;

static inline const ql_training *ql_training_of(const ql_problem *problem) {
    return (const ql_training *)problem;
}

/* Refuses a network of which `workspaces` nodes' scratch memory does not fit, before its size can overflow.
 */
ql_status ql_training_check_memory(const ql_training *training, size_t workspaces);

/* The standard deviation of a layer's starting weights. */
double ql_training_spread(const ql_training *training, const ql_layer *layer);

/* Turns a loss that is summed over `rows` rows into their mean. */
double ql_training_mean_loss(const ql_training *training, double sum, size_t rows);

/* Half of this times each squared weight is added to the summed loss. In a regression it follows the error
 * that remains, which estimates the noise: a clean table is fitted closely and a noisy one smoothly. */
double ql_training_penalty(const ql_training *training, double mean_loss);

/* What the search minimises, from the loss summed over the judged rows: its mean, with the penalty added
 * unless those rows are held out. */
double ql_training_fitness(const ql_training *training, const float *weights, double sum);

/* Packs the regimen's rows afresh, with `held_out` of them judged instead of fitted. */
ql_status ql_training_pack_rows(const ql_training *training, size_t held_out);
void ql_regimen_clear_rows(ql_regimen *regimen);

static inline bool ql_regimen_holds_out(const ql_regimen *regimen) {
    return regimen->judged.cells != regimen->fitted.cells;
}

#endif
