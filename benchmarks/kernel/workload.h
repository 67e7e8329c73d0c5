/* A population of networks with one hidden layer of sigmoids, the patterns to score it on, and our kernel's
 * means of doing so. These functions exit if they fail. */
#ifndef BENCHMARKS_KERNEL_WORKLOAD_H
#define BENCHMARKS_KERNEL_WORKLOAD_H

#include "network/evaluator.h"

enum { CANDIDATES = 64 };

typedef struct {
    size_t inputs, hidden, outputs, rows;
} shape;

typedef struct {
    shape size;
    size_t weight_count;
    ql_patterns patterns; /* row after row */
    float *weights[CANDIDATES];
    ql_layer layers[2];
    ql_network network;
    ql_blocks blocks;
    ql_evaluator evaluator;
    ql_score scores[CANDIDATES];
} workload;

/* The outputs are sigmoids for the squared error, and a softmax for cross-entropy. */
workload *workload_new(shape size, ql_loss loss);
void workload_free(workload *work);
/* Fills the workload's `scores`. */
void workload_score(void *opaque);

/* Zeroed, and aligned to a cache line. */
float *new_floats(size_t count);
/* Calls `step` at least once, and until the time is up. */
double calls_a_second(void (*step)(void *), void *context, double seconds);

#endif
