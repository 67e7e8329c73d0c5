/* From the last layer's units to values, labels and probabilities, as model/answers.c has it. */
#include "onnx/parts.h"

#include <stdlib.h>

static void add_value(const ql_export *export, size_t index, ql_onnx_value unit) {
    ql_onnx_graph *graph = export->graph;
    const ql_schema_field *field = &export->schema->fields[index];
    ql_onnx_value scaled = QL_ONNX(graph, "Mul", unit, ql_onnx_scalar(graph, QL_ONNX_DOUBLE, field->scale));
    ql_onnx_value value = QL_ONNX(graph, "Add", scaled, ql_onnx_scalar(graph, QL_ONNX_DOUBLE, field->mean));
    ql_onnx_output(graph, export->ports[index], value, QL_ONNX_DOUBLE, 0);
}

static ql_onnx_value both_sides(ql_onnx_graph *graph, ql_onnx_value second) {
    ql_onnx_value first = QL_ONNX(graph, "Sub", ql_onnx_scalar(graph, QL_ONNX_DOUBLE, 1), second);
    return ql_onnx_join(graph, (ql_onnx_value[]){first, second}, 2);
}

static ql_onnx_value normalised(ql_onnx_graph *graph, ql_onnx_value units, size_t count) {
    ql_onnx_value sum = ql_onnx_row_sums(graph, units);
    ql_onnx_value positive = QL_ONNX(graph, "Greater", sum, ql_onnx_scalar(graph, QL_ONNX_DOUBLE, 0));
    ql_onnx_value shares = QL_ONNX(graph, "Div", units, sum);
    return QL_ONNX(graph, "Where", positive, shares,
                   ql_onnx_scalar(graph, QL_ONNX_DOUBLE, 1 / (double)count));
}

/* As ql_schema_field_choice. Both take the first of equals. */
static ql_onnx_value choice_among(ql_onnx_graph *graph, const ql_schema_field *field, ql_onnx_value chances) {
    if (field->decision_weights)
        chances =
            QL_ONNX(graph, "Mul", chances,
                    ql_onnx_constant(graph, QL_ONNX_DOUBLE, 0, field->labels.count, field->decision_weights));
    ql_onnx_set(graph, "axis", 1);
    ql_onnx_set(graph, "keepdims", 0);
    return QL_ONNX(graph, "ArgMax", chances);
}

/* The file's metadata says which label each column of probabilities belongs to. */
static ql_status list_labels(const ql_export *export, size_t index) {
    const ql_model_column *column = &export->model->columns[index];
    json_t *list = json_array();
    int failed = 0;
    for (size_t i = 0; i < column->label_count; i++)
        failed |= json_array_append_new(list, json_string(column->labels[i]));
    char *text = failed ? NULL : json_dumps(list, 0);
    json_decref(list);
    if (!text)
        return ql_out_of_memory();
    ql_onnx_annotate(export->graph, export->probabilities[index], text);
    free(text);
    return QL_OK;
}

static ql_status add_class(const ql_export *export, size_t index, ql_onnx_value units) {
    ql_onnx_graph *graph = export->graph;
    const ql_schema_field *field = &export->schema->fields[index];
    size_t count = export->model->columns[index].label_count;
    ql_onnx_value chances = count == 2 ? both_sides(graph, units) : units;
    bool numeric = ql_export_numbers_of_labels(export, index);
    ql_onnx_value labels = numeric ? ql_onnx_constant(graph, QL_ONNX_DOUBLE, 0, count, export->numbers)
                                   : ql_onnx_strings(graph, &field->labels);
    ql_onnx_output(graph, export->ports[index],
                   QL_ONNX(graph, "Gather", labels, choice_among(graph, field, chances)),
                   numeric ? QL_ONNX_DOUBLE : QL_ONNX_STRING, 0);
    ql_onnx_output(graph, export->probabilities[index],
                   count == 2 ? chances : normalised(graph, units, count), QL_ONNX_DOUBLE, count);
    return list_labels(export, index);
}

ql_status ql_export_outputs(const ql_export *export, ql_onnx_value units) {
    const ql_schema *schema = export->schema;
    for (size_t i = schema->input_fields, first = 0; i < schema->field_count; i++) {
        size_t count = ql_schema_field_units(&schema->fields[i]);
        if (schema->fields[i].type == QL_SCHEMA_FIELD_NUMBER)
            add_value(export, i, ql_onnx_columns(export->graph, units, first, 0));
        else
            QL_TRY(add_class(export, i, ql_onnx_columns(export->graph, units, first, count)));
        first += count;
    }
    return QL_OK;
}
