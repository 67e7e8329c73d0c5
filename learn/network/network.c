#include "network/evaluator.h"

#include <stdlib.h>

size_t ql_network_weight_count(const ql_network *network) {
    size_t count = 0;
    for (size_t i = 0; i < network->layer_count; i++)
        count += ql_layer_weight_count(&network->layers[i]);
    return count;
}

/* Packs one block at a time into `packed`, so memory does not grow with the rows. */
static ql_status predict_rows(ql_evaluator *evaluator, const float *weights, const float *inputs, size_t rows,
                              float *packed, float *outputs) {
    const ql_network *network = evaluator->pass.network;
    size_t input_count = network->layers[0].inputs, output_count = ql_output_layer(network)->units;
    for (size_t first = 0; first < rows; first += QL_BLOCK_ROWS) {
        size_t count = rows - first < QL_BLOCK_ROWS ? rows - first : QL_BLOCK_ROWS;
        ql_block block = {.inputs = packed, .rows = count, .width = ql_block_width(count)};
        ql_fill_columns(inputs + first * input_count, input_count, NULL, count, packed);
        const float *columns;
        QL_TRY(ql_evaluator_predict(evaluator, &block, weights, &columns));
        for (size_t output = 0; output < output_count; output++)
            for (size_t row = 0; row < count; row++)
                outputs[(first + row) * output_count + output] = columns[output * block.width + row];
    }
    return QL_OK;
}

ql_status ql_network_predict(const ql_network *network, const float *weights, const float *inputs,
                             size_t rows, float *outputs) {
    ql_evaluator evaluator;
    QL_TRY(ql_evaluator_open(&evaluator, network, QL_SQUARED_ERROR, false));
    float *packed =
        aligned_alloc(QL_KERNEL_ALIGNMENT, network->layers[0].inputs * QL_BLOCK_ROWS * sizeof *packed);
    ql_status status =
        packed ? predict_rows(&evaluator, weights, inputs, rows, packed, outputs) : ql_out_of_memory();
    free(packed);
    ql_evaluator_close(&evaluator);
    return status;
}
