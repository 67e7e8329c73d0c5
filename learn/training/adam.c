/* Adam on a table, one block of rows to a step, with a rate that falls to nothing over the candidate's steps.
 */
#include "training/descent.h"

#include <math.h>
#include <quadlink/internal/random.h>

#define EPSILON 1e-8

enum { MOST_HALVINGS = 3, MOST_DOUBLINGS = 4, PENALTY_PARTS = 4 };

typedef struct {
    const ql_training *training;
    const ql_descent_scratch *scratch;
    ql_blocks fitted;
    float *weights, *gradient;
    ql_adam_step step;
    int64_t steps_taken;
    size_t rows_seen;
    ql_adam_age age;
} adam;

void ql_adam_prepare(ql_adam_age *age, double rate, ql_adam_step *step) {
    if (!age->begun)
        *age = (ql_adam_age){.begun = true, .mean_bias = 1, .square_bias = 1};
    age->mean_bias *= age->mean_bias > 1e-30 ? QL_ADAM_MEAN_MEMORY : 0;
    age->square_bias *= age->square_bias > 1e-30 ? QL_ADAM_SQUARE_MEMORY : 0;
    double correction = sqrt(1 - age->square_bias);
    step->rate = (float)(rate * correction / (1 - age->mean_bias));
    step->epsilon = (float)(EPSILON * correction);
}

static adam start(const ql_training *training, const ql_descent_scratch *scratch, const void *genome) {
    size_t count = training->weight_count, blocks = ql_block_count(&training->setup->fitted);
    float *arrays = scratch->arrays, *decay = arrays + 4 * count;
    adam a = {.training = training,
              .scratch = scratch,
              .fitted = training->setup->fitted,
              .weights = arrays,
              .gradient = arrays + count,
              .step = {.mean = arrays + 2 * count, .square = arrays + 3 * count, .decay = decay}};
    memcpy(a.weights, genome, count * sizeof *arrays);
    memset(a.gradient, 0, 3 * count * sizeof *arrays);
    /* Every step has the same scale, so a short last block counts for no more than its rows. */
    a.step.scale = (float)blocks / (float)a.fitted.rows;
    ql_fill_decay(&training->network, decay);
    for (size_t i = 0; i < blocks; i++)
        scratch->order[i] = (uint32_t)i;
    return a;
}

static ql_status take_step(adam *a, size_t block) {
    const ql_training_setup *setup = a->training->setup;
    ql_blocks batch = ql_blocks_slice(&a->fitted, block, 1);
    ql_score score;
    QL_TRY(ql_evaluator_gradient(a->scratch->evaluator, &batch, a->weights, a->gradient, &score));

    ql_adam_prepare(&a->age, setup->rate * (1 - (double)a->steps_taken / (double)setup->steps), &a->step);
    a->scratch->evaluator->kernel->adam(&a->step, a->training->weight_count, a->gradient, a->weights);
    a->steps_taken++;
    a->rows_seen += batch.rows;
    return QL_OK;
}

/* The full penalty can hold a young network in the nearly straight middle of its units, where it never learns
 * a curve. Each child therefore gets its own share of it, and selection finds what the table needs. */
static double penalty_share(ql_random *random) {
    double fraction = ql_random_fraction(random);
    return fraction * fraction;
}

/* Where validation rows alone judge, they can also tell when noisy classes need far more than the penalty.
 * Neighbouring children take different parts of the range, so that even a small generation tries all of it.
 */
static double penalty_multiple(ql_random *random, uint64_t id) {
    double place = ((double)(id % PENALTY_PARTS) + ql_random_fraction(random)) / PENALTY_PARTS;
    return ldexp(1, (int)(place * (MOST_HALVINGS + 1 + MOST_DOUBLINGS)) - MOST_HALVINGS);
}

ql_status ql_descend_adam(const ql_training *training, const ql_descent_scratch *scratch, uint64_t seed,
                          ql_evaluation *candidate) {
    adam a = start(training, scratch, candidate->genome);
    ql_random random;
    ql_random_start(&random, seed, candidate->island, candidate->id, QL_RANDOM_EVALUATE);
    size_t blocks = ql_block_count(&a.fitted);
    int64_t steps = training->setup->steps;
    double share = ql_training_validates_classes(training) ? penalty_multiple(&random, candidate->id)
                                                           : penalty_share(&random);
    while (a.steps_taken < steps) {
        double penalty;
        QL_TRY(ql_training_penalty(training, scratch->evaluator, a.weights, &penalty));
        a.step.penalty = (float)(share * penalty / (double)a.fitted.rows);
        ql_random_shuffle(&random, scratch->order, blocks);
        for (size_t i = 0; i < blocks && a.steps_taken < steps; i++)
            QL_TRY(take_step(&a, scratch->order[i]));
    }
    candidate->gradient_passes = (uint32_t)((a.rows_seen + a.fitted.rows - 1) / a.fitted.rows);
    memcpy(candidate->improved, a.weights, training->weight_count * sizeof *a.weights);

    return ql_training_judge(training, scratch->evaluator, (const float *[]){a.weights}, candidate, 1);
}
