/* Networks with generated weights and patterns, and their arithmetic as the textbook has it, in double. */
#ifndef TESTS_LEARN_REFERENCE_NETWORK_H
#define TESTS_LEARN_REFERENCE_NETWORK_H

#include "network/evaluator.h"

enum { SAMPLE_MOST_LAYERS = 4 };

typedef struct {
    size_t sizes[SAMPLE_MOST_LAYERS + 2]; /* the inputs, then each layer's units, then 0 */
    ql_activation hidden, output;
    ql_loss loss;
    size_t rows;
} sample_shape;

typedef struct {
    ql_layer layers[SAMPLE_MOST_LAYERS];
    ql_network network;
    ql_loss loss;
    size_t input_count, output_count, weight_count;
    ql_patterns patterns;
    ql_blocks blocks;
    float *weights; /* of each candidate in turn */
} sample_network;

sample_network *sample_network_new(const sample_shape *shape, size_t candidates);
void sample_network_free(sample_network *sample);

/* The loss summed over the rows. Writes the outputs row after row, unless `outputs` is NULL. */
double reference_loss(const sample_network *sample, const double *weights, double *outputs);

#endif
