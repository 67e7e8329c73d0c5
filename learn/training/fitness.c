#include "training/fitness.h"

#include <math.h>

enum { SQUARE_LANES = 16 };

double ql_training_mean_loss(const ql_training *training, double sum, size_t rows) {
    size_t terms = training->loss == QL_SQUARED_ERROR ? training->dataset->output_count : 1;
    return sum / (double)(rows * terms);
}

/* Separate sums let the compiler use vectors without changing the order of any addition. */
static double sum_of_squares(const float *values, size_t count) {
    float lanes[SQUARE_LANES] = {0};
    size_t i = 0;
    for (; i + SQUARE_LANES <= count; i += SQUARE_LANES)
        for (size_t lane = 0; lane < SQUARE_LANES; lane++)
            lanes[lane] += values[i + lane] * values[i + lane];
    double sum = 0;
    for (; i < count; i++)
        sum += values[i] * values[i];
    for (size_t lane = 0; lane < SQUARE_LANES; lane++)
        sum += lanes[lane];
    return sum;
}

/* Biases are left out. */
static double squared_weights(const ql_network *network, const float *weights) {
    double sum = 0;
    for (size_t i = 0; i < network->layer_count; i++) {
        const ql_layer *layer = &network->layers[i];
        sum += sum_of_squares(weights, ql_layer_weight_count(layer));
        for (size_t unit = 0; unit < layer->units; unit++, weights += layer->inputs + 1)
            sum -= weights[layer->inputs] * weights[layer->inputs];
    }
    return sum;
}

void ql_fill_decay(const ql_network *network, float *decay) {
    for (size_t i = 0; i < network->layer_count; i++) {
        const ql_layer *layer = &network->layers[i];
        for (size_t unit = 0; unit < layer->units; unit++) {
            for (size_t input = 0; input < layer->inputs; input++)
                *decay++ = 1;
            *decay++ = 0;
        }
    }
}

static bool follows_noise(const ql_training *training) {
    return training->penalty > 0 && training->dataset->output_kind == QL_OUTPUT_VALUES;
}

/* Held-out rows tell the noise best, since fitting it lowers the error on the others. */
static const ql_blocks *noise_rows(const ql_training_setup *setup) {
    return setup->held_out.rows > 0 ? &setup->held_out : &setup->fitted;
}

/* Targets are standardised, so the noise is at most 1. */
static double strength_for(const ql_training *training, double noise_sum) {
    if (!follows_noise(training))
        return training->penalty;
    double noise = ql_training_mean_loss(training, noise_sum, noise_rows(training->setup)->rows);
    return training->penalty * (noise < 1 ? noise : 1);
}

ql_status ql_training_penalty(const ql_training *training, ql_evaluator *evaluator, const float *weights,
                              double *strength) {
    ql_score score = {0};
    if (follows_noise(training))
        QL_TRY(ql_evaluator_score(evaluator, noise_rows(training->setup), &weights, 1, &score));
    *strength = strength_for(training, score.loss);
    return QL_OK;
}

/* The best of hundreds of children on a few held-out rows is mostly the luckiest. So where those rows can act
 * through the penalty, all the rows judge. */
double ql_training_fitness(const ql_training *training, const float *weights, double fitted,
                           double held_out) {
    size_t held_out_rows = training->setup->held_out.rows;
    if (held_out_rows > 0 && !follows_noise(training))
        return ql_training_mean_loss(training, held_out, held_out_rows);
    double sum = fitted + held_out;
    if (training->penalty > 0)
        sum += strength_for(training, held_out_rows > 0 ? held_out : fitted) / 2 *
               squared_weights(&training->network, weights);
    return ql_training_mean_loss(training, sum, training->dataset->train.rows);
}

/* Where the strength follows the noise, lowering the loss also lowers the penalty, and so counts for more. */
double ql_training_decay(const ql_training *training, const float *weights, double fitted) {
    size_t rows = training->dataset->train.rows;
    double strength = strength_for(training, fitted), decay = ql_training_mean_loss(training, strength, rows);
    if (!follows_noise(training) || strength == training->penalty)
        return decay;
    double penalty = training->penalty / 2 * squared_weights(&training->network, weights);
    return decay / (1 + ql_training_mean_loss(training, penalty, rows));
}

ql_status ql_training_judge(const ql_training *training, ql_evaluator *evaluator, const float *const *weights,
                            ql_evaluation *candidates, size_t count) {
    const ql_training_setup *setup = training->setup;
    bool holds_out = setup->held_out.rows > 0;
    ql_score fitted[QL_JUDGED_AT_ONCE], held_out[QL_JUDGED_AT_ONCE];
    QL_TRY(ql_evaluator_score(evaluator, &setup->fitted, weights, count, fitted));
    if (holds_out)
        QL_TRY(ql_evaluator_score(evaluator, &setup->held_out, weights, count, held_out));
    for (size_t i = 0; i < count; i++) {
        candidates[i].values[0] =
            ql_training_fitness(training, weights[i], fitted[i].loss, holds_out ? held_out[i].loss : 0);
        candidates[i].solved = training->problem.solvable && !fitted[i].wrong && isfinite(fitted[i].loss);
    }
    return QL_OK;
}
