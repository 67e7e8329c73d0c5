/* Running a model's network over many rows. */
#include "model/parts.h"

#include <stdlib.h>

enum { BATCH_UNITS = 1 << 18, LEAST_BATCH = 64 };

ql_status ql_model_apply(const ql_model *model, size_t rows, ql_model_client client, void *context) {
    size_t input_count = ql_schema_input_units(model->schema),
           output_count = ql_schema_output_units(model->schema);
    size_t batch = BATCH_UNITS / (input_count + output_count) + LEAST_BATCH;
    if (rows > 0 && batch > rows)
        batch = rows;
    float *room = malloc(batch * (input_count + output_count) * sizeof *room);
    if (!room)
        return ql_out_of_memory();
    float *outputs = room + batch * input_count;
    ql_status status = QL_OK;
    for (size_t first = 0; status == QL_OK && first < rows; first += batch) {
        size_t count = rows - first < batch ? rows - first : batch;
        gsl_matrix_float inputs =
                             ql_matrix_of(client.inputs(context, first, count, room), count, input_count),
                         answers = ql_matrix_of(outputs, count, output_count);
        status = ql_network_predict(&model->network, model->weights, &inputs, &answers);
        for (size_t i = 0; status == QL_OK && i < count; i++)
            client.answer(context, first + i, outputs + i * output_count);
    }
    free(room);
    return status;
}
