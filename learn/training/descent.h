/* Local search: improving one candidate by following its gradient. */
#ifndef LEARN_TRAINING_DESCENT_H
#define LEARN_TRAINING_DESCENT_H

#include "training/fitness.h"

enum { QL_DESCENT_ARRAYS = 5 };

/* Scratch memory, which carries nothing from one candidate to the next. */
typedef struct {
    ql_evaluator *evaluator;
    float *arrays;   /* QL_DESCENT_ARRAYS of them, each with a float for every weight */
    uint32_t *order; /* one for each block */
} ql_descent_scratch;

/* Both start from the candidate's genome, and fill in its `improved` genome and its outputs. */
ql_status ql_descend_rprop(const ql_training *training, const ql_descent_scratch *scratch,
                           ql_evaluation *candidate);
ql_status ql_descend_adam(const ql_training *training, const ql_descent_scratch *scratch, uint64_t seed,
                          ql_evaluation *candidate);

#endif
