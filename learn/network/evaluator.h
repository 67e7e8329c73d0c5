/* The door to the kernels: one thread's means of scoring a network and finding its gradient.
 *
 * Shapes and overlap are checked here, once a call, and are QL_MISUSE; the kernels check nothing.
 *
 * Results depend only on the weights and the rows, never on the instruction set or on which candidates are
 * scored together. The calls pace themselves, and give QL_CANCELLED once the calling process is cancelled. */
#ifndef LEARN_NETWORK_EVALUATOR_H
#define LEARN_NETWORK_EVALUATOR_H

#include "network/blocks.h"

enum { QL_GRADIENT_COST = 3 }; /* in forward passes */

typedef struct {
    const ql_kernel *kernel;
    ql_pass pass;
    size_t work; /* multiply-adds since the last ql_pace */
} ql_evaluator;

/* The bytes that an evaluator allocates. It cannot overflow, whatever the shape. */
double ql_evaluator_size(const ql_network *network);

/* Borrows the network. `checks_sides` asks for the scores' `wrong`, and needs sigmoid outputs. */
ql_status ql_evaluator_open(ql_evaluator *evaluator, const ql_network *network, ql_loss loss,
                            bool checks_sides);
/* Accepts an evaluator that is all zero or failed to open. */
void ql_evaluator_close(ql_evaluator *evaluator);

/* Scores `count` candidates. A loss is the sum over all rows and outputs. */
ql_status ql_evaluator_score(ql_evaluator *evaluator, const ql_blocks *blocks, const float *const *weights,
                             size_t count, ql_score *scores);

/* Gives the same score, and adds the derivative of its loss to `gradient`, block after block. Floats lose
 * accuracy over long sums, so take a big table a slice at a time and add the slices' gradients as doubles. */
ql_status ql_evaluator_gradient(ql_evaluator *evaluator, const ql_blocks *blocks, const float *weights,
                                float *gradient, ql_score *score);

/* For a caller that works out part of the first layer itself, and so gives one block at a time. `columns` has
 * an aligned column for each of that layer's units, which is added to its sums. NULL adds nothing. */
static inline void ql_evaluator_set_addends(ql_evaluator *evaluator, const float *columns) {
    evaluator->pass.addends = columns;
}

/* After a block's gradient: the slope of its loss by those sums, in the same form. */
static inline const float *ql_evaluator_first_deltas(const ql_evaluator *evaluator) {
    return evaluator->pass.columns;
}

/* Gives the output layer's columns for one block, which are valid until the evaluator's next use. */
ql_status ql_evaluator_predict(ql_evaluator *evaluator, const ql_block *block, const float *weights,
                               const float **columns);

#endif
