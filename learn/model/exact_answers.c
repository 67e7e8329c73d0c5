/* Applying a linear regression in double. */
#include "dataset/encoding.h"
#include "model/parts.h"

#include <quadlink/internal/csv.h>

#include <stdlib.h>

void ql_model_exact_outputs(const ql_model *model, const double *inputs, double *outputs) {
    const ql_layer *layer = model->network.layers;
    const double *weights = model->exact_weights;
    for (size_t unit = 0; unit < layer->units; unit++, weights += layer->inputs + 1) {
        double sum = weights[layer->inputs];
        for (size_t i = 0; i < layer->inputs; i++)
            sum += weights[i] * inputs[i];
        outputs[unit] = sum;
    }
}

ql_status ql_model_put_exact_answers(const ql_model *model, const ql_frame *frame, const ql_kept *kept,
                                     size_t first, size_t count, ql_writer *csv) {
    const ql_schema *schema = model->schema;
    const ql_schema_field *targets = schema->fields + schema->input_fields;
    const ql_layer *layer = model->network.layers;
    double *inputs = calloc(layer->inputs + layer->units, sizeof *inputs);
    if (!inputs)
        return ql_out_of_memory();
    double *outputs = inputs + layer->inputs;
    for (size_t row = first; row < first + count; row++) {
        ql_encoding_row(schema, 0, schema->input_fields, ql_frame_row(frame, row), inputs);
        ql_model_exact_outputs(model, inputs, outputs);
        ql_kept_put(kept, row + 1, csv);
        for (size_t i = 0; i < layer->units; i++) {
            ql_csv_put_number(csv, targets[i].mean + targets[i].scale * outputs[i], 0);
            ql_put_u8(csv, i + 1 < layer->units ? ',' : '\n');
        }
    }
    free(inputs);
    return QL_OK;
}
