/* Resilient back-propagation without backtracking (iRprop-; Igel and Huesken, 2000). It heeds only the sign
 * of each slope, so it crosses the plateaus of saturated units, on which truth tables are learnt. */
#include "training/descent.h"

#define GROWTH 1.2F
#define SHRINKAGE 0.5F
#define LEAST_STEP 1e-6F
#define MOST_STEP 5.0F

typedef struct {
    float *weights, *gradient, *last_sign, *step_size, *decay;
} rprop;

static void take_step(rprop r, float penalty, size_t count) {
    for (size_t i = 0; i < count; i++) {
        float slope = r.gradient[i] + penalty * r.decay[i] * r.weights[i];
        float sign = (float)((slope > 0) - (slope < 0)), turn = sign * r.last_sign[i];
        float kept = (float)(turn > 0), reversed = (float)(turn < 0);
        float size = r.step_size[i] * (1 + kept * (GROWTH - 1) + reversed * (SHRINKAGE - 1));
        size = size < MOST_STEP ? size : MOST_STEP;
        r.step_size[i] = size > LEAST_STEP ? size : LEAST_STEP;
        r.last_sign[i] = sign * (1 - reversed);
        r.weights[i] -= r.last_sign[i] * r.step_size[i];
        r.gradient[i] = 0;
    }
}

/* The loss does not fall with every step, so the candidate becomes the best point on the way. */
static void keep_if_better(const ql_training *training, const float *weights, ql_score score, bool first,
                           ql_evaluation *candidate) {
    double fitness = ql_training_fitness(training, weights, score.loss, 0);
    bool solved = !score.wrong;
    if (first || (solved == candidate->solved ? fitness < candidate->values[0] : solved)) {
        candidate->values[0] = fitness;
        candidate->solved = solved;
        memcpy(candidate->improved, weights, training->weight_count * sizeof *weights);
    }
}

ql_status ql_descend_rprop(const ql_training *training, const ql_descent_scratch *scratch,
                           ql_evaluation *candidate) {
    const ql_training_setup *setup = training->setup;
    size_t count = training->weight_count;
    float *arrays = scratch->arrays;
    rprop r = {arrays, arrays + count, arrays + 2 * count, arrays + 3 * count, arrays + 4 * count};
    memcpy(r.weights, candidate->genome, count * sizeof *r.weights);
    ql_fill_decay(&training->network, r.decay);
    for (size_t i = 0; i < count; i++) {
        r.gradient[i] = r.last_sign[i] = 0;
        r.step_size[i] = (float)setup->rate;
    }

    ql_score score;
    for (int64_t step = 0; step < setup->steps; step++) {
        QL_TRY(ql_evaluator_gradient(scratch->evaluator, &setup->fitted, r.weights, r.gradient, &score));
        candidate->gradient_passes++;
        keep_if_better(training, r.weights, score, step == 0, candidate);
        take_step(r, (float)training->penalty, count);
    }
    const float *reached = r.weights;
    QL_TRY(ql_evaluator_score(scratch->evaluator, &setup->fitted, &reached, 1, &score));
    keep_if_better(training, reached, score, setup->steps == 0, candidate);
    return QL_OK;
}
