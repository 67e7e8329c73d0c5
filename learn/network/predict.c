#include "network/arrays.h"
#include "network/evaluator.h"

#include <stdlib.h>

static void store_rows(const float *restrict columns, const ql_block *block, size_t count, size_t stride,
                       float *restrict rows) {
    for (size_t column = 0; column < count; column++)
        for (size_t row = 0; row < block->rows; row++)
            rows[row * stride + column] = columns[column * block->width + row];
}

/* Packs one block at a time into `packed`, so memory does not grow with the rows. */
static ql_status predict_rows(ql_evaluator *evaluator, const float *weights, const gsl_matrix_float *inputs,
                              float *packed, gsl_matrix_float *outputs) {
    for (size_t first = 0; first < inputs->size1; first += QL_BLOCK_ROWS) {
        size_t count = inputs->size1 - first < QL_BLOCK_ROWS ? inputs->size1 - first : QL_BLOCK_ROWS;
        ql_block block = {.inputs = packed, .rows = count, .width = ql_block_width(count)};
        ql_fill_columns(inputs, NULL, first, count, packed);
        const float *columns;
        QL_TRY(ql_evaluator_predict(evaluator, &block, weights, &columns));
        store_rows(columns, &block, outputs->size2, outputs->tda, outputs->data + first * outputs->tda);
    }
    return QL_OK;
}

static ql_status check_arrays(const ql_network *network, const float *weights, const gsl_matrix_float *inputs,
                              const gsl_matrix_float *outputs) {
    QL_TRY(ql_network_check(network));
    gsl_matrix_float all_weights = ql_matrix_of(weights, 1, ql_network_weight_count(network));
    QL_TRY(ql_matrix_check(&all_weights, 1, all_weights.size2, "weights"));
    QL_TRY(ql_matrix_check(inputs, inputs->size1, network->layers[0].inputs, "inputs"));
    QL_TRY(ql_matrix_check(outputs, inputs->size1, ql_output_layer(network)->units, "outputs"));
    if (ql_matrices_overlap(outputs, inputs))
        return ql_fail(QL_MISUSE, "the outputs overlap the inputs");
    return ql_matrices_overlap(outputs, &all_weights) ? ql_fail(QL_MISUSE, "the outputs overlap the weights")
                                                      : QL_OK;
}

ql_status ql_network_predict(const ql_network *network, const float *weights, const gsl_matrix_float *inputs,
                             gsl_matrix_float *outputs) {
    QL_TRY(check_arrays(network, weights, inputs, outputs));
    ql_evaluator evaluator;
    QL_TRY(ql_evaluator_open(&evaluator, network, QL_SQUARED_ERROR, false));
    float *packed =
        aligned_alloc(QL_KERNEL_ALIGNMENT, network->layers[0].inputs * QL_BLOCK_ROWS * sizeof *packed);
    ql_status status =
        packed ? predict_rows(&evaluator, weights, inputs, packed, outputs) : ql_out_of_memory();
    free(packed);
    ql_evaluator_close(&evaluator);
    return status;
}
