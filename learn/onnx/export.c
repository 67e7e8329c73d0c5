/* A model as an ONNX graph. The two ends work in double, as ours do, so a column far from 0 keeps its digits.
 * The layers work in the model's own precision. */
#include "dataset/encoding.h"
#include "onnx/parts.h"

#include <quadlink/internal/files.h>

#include <stdlib.h>

static const char *const operations[] = {[QL_SIGMOID] = "Sigmoid",
                                         [QL_TANH] = "Tanh",
                                         [QL_RELU] = "Relu",
                                         [QL_LINEAR] = NULL,
                                         [QL_SOFTMAX] = "Softmax"};

static ql_status add_layer(const ql_export *export, const ql_layer *layer, size_t first_weight,
                           ql_onnx_value *units) {
    ql_onnx_graph *graph = export->graph;
    double *weights = calloc(ql_layer_weight_count(layer), sizeof *weights);
    if (!weights)
        return ql_out_of_memory();
    /* Transposed, which leaves the biases in the last row. */
    for (size_t unit = 0; unit < layer->units; unit++)
        for (size_t i = 0; i <= layer->inputs; i++)
            weights[i * layer->units + unit] = ql_model_weight(export->model, first_weight++);
    ql_onnx_type type = export->model->exact_weights ? QL_ONNX_DOUBLE : QL_ONNX_FLOAT;
    ql_onnx_value matrix = ql_onnx_constant(graph, type, layer->inputs, layer->units, weights);
    ql_onnx_value bias =
        ql_onnx_constant(graph, type, 0, layer->units, weights + layer->inputs * layer->units);
    free(weights);
    *units = QL_ONNX(graph, "Gemm", *units, matrix, bias);
    if (operations[layer->activation])
        *units = QL_ONNX(graph, operations[layer->activation], *units);
    return QL_OK;
}

static ql_status add_network(const ql_export *export, ql_onnx_value *units) {
    ql_onnx_graph *graph = export->graph;
    const ql_network *network = &export->model->network;
    if (export->model->exact_weights)
        return add_layer(export, network->layers, 0, units);
    ql_onnx_value least = ql_onnx_scalar(graph, QL_ONNX_DOUBLE, -QL_FARTHEST_UNIT);
    ql_onnx_value most = ql_onnx_scalar(graph, QL_ONNX_DOUBLE, QL_FARTHEST_UNIT);
    *units = ql_onnx_cast(graph, QL_ONNX(graph, "Clip", *units, least, most), QL_ONNX_FLOAT);
    for (size_t i = 0, first = 0; i < network->layer_count;
         first += ql_layer_weight_count(&network->layers[i++]))
        QL_TRY(add_layer(export, &network->layers[i], first, units));
    *units = ql_onnx_cast(graph, *units, QL_ONNX_DOUBLE);
    return QL_OK;
}

static ql_status name_ports(ql_export *export) {
    const ql_schema *schema = export->schema;
    bool one_matrix = !schema->named;
    for (size_t i = 0; i < schema->field_count; i++) {
        export->ports[i] = ql_onnx_name(export->graph, ql_label(&schema->names, i));
        if (i < schema->input_fields && schema->fields[i].labels.count > 0)
            one_matrix &= ql_export_numbers_of_labels(export, i);
    }
    export->matrix = one_matrix ? ql_onnx_name(export->graph, "inputs") : 0;
    ql_writer name = {0};
    for (size_t i = schema->input_fields; i < schema->field_count && !name.failed; i++) {
        name.size = 0;
        ql_put_format(&name, "p(%s)", ql_label(&schema->names, i));
        if (export->model->columns[i].label_count > 0 && !name.failed)
            export->probabilities[i] = ql_onnx_name(export->graph, ql_writer_text(&name));
    }
    ql_status status = ql_writer_status(&name);
    ql_writer_free(&name);
    return status;
}

static ql_status build(ql_export *export) {
    ql_onnx_value units;
    QL_TRY(name_ports(export));
    QL_TRY(ql_export_inputs(export, &units));
    QL_TRY(add_network(export, &units));
    return ql_export_outputs(export, units);
}

ql_status ql_model_export_onnx(const ql_model *model, const char *path) {
    size_t fields = model->schema->field_count, room = fields;
    for (size_t i = 0; i < fields; i++)
        room = model->columns[i].label_count > room ? model->columns[i].label_count : room;
    ql_onnx_graph graph = {0};
    /* NOLINTBEGIN(clang-analyzer-optin.portability.UnixAPI): every model has fields */
    ql_export export = {.model = model,
                        .schema = model->schema,
                        .graph = &graph,
                        .ports = calloc(fields, sizeof(ql_onnx_value)),
                        .probabilities = calloc(fields, sizeof(ql_onnx_value)),
                        .numbers = calloc(room, sizeof(double))};
    /* NOLINTEND(clang-analyzer-optin.portability.UnixAPI) */
    ql_status status =
        export.ports && export.probabilities && export.numbers ? build(&export) : ql_out_of_memory();
    ql_writer file = {0};
    ql_status finished = ql_onnx_finish(&graph, &file);
    if (status == QL_OK)
        status = finished == QL_OK ? ql_file_replace(path, file.data, file.size) : finished;
    ql_writer_free(&file);
    free(export.ports);
    free(export.probabilities);
    free(export.numbers);
    return status;
}
