/* A feed-forward network's shape. Its weights are one array of floats: layer after layer, and in each layer
 * unit after unit, every unit's input weights followed by its bias. */
#ifndef QUADLINK_INTERNAL_NETWORK_H
#define QUADLINK_INTERNAL_NETWORK_H

#include <gsl/gsl_matrix_float.h>
#include <quadlink/status.h>
#include <stddef.h>

typedef enum { QL_SIGMOID, QL_TANH, QL_RELU, QL_LINEAR, QL_SOFTMAX } ql_activation;

typedef struct {
    size_t inputs, units;
    ql_activation activation;
} ql_layer;

typedef struct {
    ql_layer *layers; /* the hidden layers, then the output layer */
    size_t layer_count;
} ql_network;

/* Cross-entropy needs a sigmoid or softmax output layer. */
typedef enum { QL_SQUARED_ERROR, QL_CROSS_ENTROPY } ql_loss;

static inline const ql_layer *ql_output_layer(const ql_network *network) {
    return &network->layers[network->layer_count - 1];
}

static inline size_t ql_layer_weight_count(const ql_layer *layer) {
    return layer->units * (layer->inputs + 1);
}

size_t ql_network_weight_count(const ql_network *network);

/* A view of floats that are stored row after row. */
static inline gsl_matrix_float ql_matrix_of(const float *cells, size_t rows, size_t columns) {
    return gsl_matrix_float_const_view_array(cells, rows, columns).matrix;
}

/* Writes a row of outputs for each row of inputs, with the bits that training saw. Either may be part of a
 * wider matrix. Shapes that do not fit, and outputs that overlap the inputs or the weights, are QL_MISUSE. */
ql_status ql_network_predict(const ql_network *network, const float *weights, const gsl_matrix_float *inputs,
                             gsl_matrix_float *outputs);

#endif
