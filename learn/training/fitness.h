/* What the search minimises: the mean loss on the training rows, with a penalty on large weights. */
#ifndef LEARN_TRAINING_FITNESS_H
#define LEARN_TRAINING_FITNESS_H

#include "training/training.h"

enum { QL_JUDGED_AT_ONCE = 64 };

/* Turns a loss that is summed over `rows` rows into their mean. */
double ql_training_mean_loss(const ql_training *training, double sum, size_t rows);

/* The strength of the penalty for these weights: half of it times each squared weight is added to the summed
 * loss. In a regression it follows the error that remains, which estimates the noise, so a clean table is
 * fitted closely and a noisy one smoothly. */
ql_status ql_training_penalty(const ql_training *training, ql_evaluator *evaluator, const float *weights,
                              double *strength);

/* Writes 1 for each weight that the penalty applies to, and 0 for each bias. */
void ql_fill_decay(const ql_network *network, float *decay);

/* From the losses summed over the fitted rows and over the held-out ones. */
double ql_training_fitness(const ql_training *training, const float *weights, double fitted, double held_out);

/* With no rows held out, the fitness falls fastest against the slope of the mean loss plus this much of each
 * penalised weight. */
double ql_training_decay(const ql_training *training, const float *weights, double fitted);

/* Gives up to QL_JUDGED_AT_ONCE candidates their value and `solved`. */
ql_status ql_training_judge(const ql_training *training, ql_evaluator *evaluator, const float *const *weights,
                            ql_evaluation *candidates, size_t count);

#endif
