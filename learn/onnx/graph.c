#include "onnx/graph.h"

#include <quadlink/version.h>

#include <stdio.h>

/* Those of ONNX 1.8, from 2020, which every current runtime reads. */
enum { FILE_VERSION = 7, OPERATOR_SET = 13, ML_OPERATOR_SET = 2 };
#define ML_DOMAIN "ai.onnx.ml"

/* The numbers of the fields of ONNX's messages. */
enum { MODEL_VERSION = 1, MODEL_PRODUCER, MODEL_RELEASE, MODEL_GRAPH = 7, MODEL_SET, MODEL_PROPERTY = 14 };
enum { SET_DOMAIN = 1, SET_VERSION };
enum { PROPERTY_KEY = 1, PROPERTY_TEXT };
enum { GRAPH_NODE = 1, GRAPH_NAME, GRAPH_CONSTANT = 5, GRAPH_INPUT = 11, GRAPH_OUTPUT };
enum { NODE_INPUT = 1, NODE_OUTPUT, NODE_OPERATION = 4, NODE_ATTRIBUTE, NODE_DOMAIN = 7 };
enum { ATTRIBUTE_NAME = 1, ATTRIBUTE_INT = 3, ATTRIBUTE_INTS = 8, ATTRIBUTE_STRINGS, ATTRIBUTE_KIND = 20 };
enum { KIND_INT = 2, KIND_INTS = 7, KIND_STRINGS };
enum { TENSOR_EXTENT = 1, TENSOR_TYPE, TENSOR_STRING = 6, TENSOR_NAME = 8, TENSOR_BYTES };
enum { PORT_NAME = 1, PORT_TYPE };
enum { TYPE_TENSOR = 1 };
enum { TYPE_ELEMENT = 1, TYPE_SHAPE };
enum { SHAPE_AXIS = 1 };
enum { AXIS_EXTENT = 1, AXIS_NAME };

/* ---- Protobuf ---- */

static void put_varint(ql_writer *out, uint64_t number) {
    for (; number > 0x7f; number >>= 7)
        ql_put_u8(out, (uint8_t)(number | 0x80));
    ql_put_u8(out, (uint8_t)number);
}

static void put_number(ql_writer *out, unsigned field, int64_t number) {
    put_varint(out, field << 3);
    put_varint(out, (uint64_t)number);
}

static void put_bytes(ql_writer *out, unsigned field, const void *data, size_t size) {
    put_varint(out, field << 3 | 2);
    put_varint(out, size);
    ql_put_raw(out, data, size);
}

static void put_text(ql_writer *out, unsigned field, const char *text) {
    put_bytes(out, field, text, strlen(text));
}

/* These two leave the part empty. */
static void put_message(ql_writer *out, unsigned field, ql_writer *part) {
    put_bytes(out, field, part->data, part->size);
    out->failed |= part->failed;
    ql_writer_free(part);
    *part = (ql_writer){0};
}

static void put_fields(ql_writer *out, ql_writer *part) {
    ql_put_raw(out, part->data, part->size);
    out->failed |= part->failed;
    ql_writer_free(part);
    *part = (ql_writer){0};
}

/* ---- Values ---- */

static const char *name_of(const ql_onnx_graph *graph, ql_onnx_value value) {
    return value ? ql_label(&graph->names, value - 1) : "";
}

ql_onnx_value ql_onnx_name(ql_onnx_graph *graph, const char *name) {
    ql_writer unique = {0};
    ql_put_chars(&unique, *name ? name : "_");
    while (!unique.failed && ql_labels_find(&graph->names, ql_writer_text(&unique)) != QL_NONE)
        ql_put_chars(&unique, "_");
    size_t number = unique.failed ? QL_NONE : ql_labels_add(&graph->names, ql_writer_text(&unique));
    ql_writer_free(&unique);
    graph->failed |= number == QL_NONE;
    return number == QL_NONE ? 0 : number + 1;
}

static ql_onnx_value new_value(ql_onnx_graph *graph, const char *kind) {
    char name[64];
    snprintf(name, sizeof name, "%s_%zu", kind, graph->names.count);
    return ql_onnx_name(graph, name);
}

static void put_port(ql_writer *out, unsigned field, const char *name, ql_onnx_type element, size_t width) {
    ql_writer axis = {0}, shape = {0}, tensor = {0}, type = {0}, port = {0};
    put_text(&axis, AXIS_NAME, "rows");
    put_message(&shape, SHAPE_AXIS, &axis);
    if (width > 0) {
        put_number(&axis, AXIS_EXTENT, (int64_t)width);
        put_message(&shape, SHAPE_AXIS, &axis);
    }
    put_number(&tensor, TYPE_ELEMENT, element);
    put_message(&tensor, TYPE_SHAPE, &shape);
    put_message(&type, TYPE_TENSOR, &tensor);
    put_text(&port, PORT_NAME, name);
    put_message(&port, PORT_TYPE, &type);
    put_message(out, field, &port);
}

void ql_onnx_input(ql_onnx_graph *graph, ql_onnx_value named, ql_onnx_type type, size_t width) {
    put_port(&graph->inputs, GRAPH_INPUT, name_of(graph, named), type, width);
}

static ql_onnx_value add_constant(ql_onnx_graph *graph, ql_onnx_type type, ql_writer *tensor) {
    ql_onnx_value value = new_value(graph, "constant");
    put_number(tensor, TENSOR_TYPE, type);
    put_text(tensor, TENSOR_NAME, name_of(graph, value));
    put_message(&graph->constants, GRAPH_CONSTANT, tensor);
    return value;
}

ql_onnx_value ql_onnx_constant(ql_onnx_graph *graph, ql_onnx_type type, size_t rows, size_t columns,
                               const double *numbers) {
    ql_writer tensor = {0}, bytes = {0};
    if (rows > 0)
        put_number(&tensor, TENSOR_EXTENT, (int64_t)rows);
    if (columns > 0)
        put_number(&tensor, TENSOR_EXTENT, (int64_t)columns);
    for (size_t i = 0; i < (rows ? rows : 1) * (columns ? columns : 1); i++) {
        if (type == QL_ONNX_FLOAT)
            ql_put_raw(&bytes, &(float){(float)numbers[i]}, sizeof(float));
        else if (type == QL_ONNX_DOUBLE)
            ql_put_f64(&bytes, numbers[i]);
        else
            ql_put_i64(&bytes, (int64_t)numbers[i]);
    }
    put_message(&tensor, TENSOR_BYTES, &bytes);
    return add_constant(graph, type, &tensor);
}

ql_onnx_value ql_onnx_scalar(ql_onnx_graph *graph, ql_onnx_type type, double number) {
    return ql_onnx_constant(graph, type, 0, 0, &number);
}

ql_onnx_value ql_onnx_strings(ql_onnx_graph *graph, const ql_labels *strings) {
    ql_writer tensor = {0};
    put_number(&tensor, TENSOR_EXTENT, (int64_t)strings->count);
    for (size_t i = 0; i < strings->count; i++)
        put_text(&tensor, TENSOR_STRING, ql_label(strings, i));
    return add_constant(graph, QL_ONNX_STRING, &tensor);
}

/* ---- Nodes ---- */

static void add_attribute(ql_onnx_graph *graph, const char *name, int kind, ql_writer *attribute) {
    put_text(attribute, ATTRIBUTE_NAME, name);
    put_number(attribute, ATTRIBUTE_KIND, kind);
    put_message(&graph->attributes, NODE_ATTRIBUTE, attribute);
}

void ql_onnx_set(ql_onnx_graph *graph, const char *attribute, int64_t number) {
    ql_writer fields = {0};
    put_number(&fields, ATTRIBUTE_INT, number);
    add_attribute(graph, attribute, KIND_INT, &fields);
}

static void add_node(ql_onnx_graph *graph, const char *operation, const ql_onnx_value *inputs, size_t count,
                     ql_onnx_value output) {
    ql_writer node = {0};
    for (size_t i = 0; i < count; i++)
        put_text(&node, NODE_INPUT, name_of(graph, inputs[i]));
    put_text(&node, NODE_OUTPUT, name_of(graph, output));
    put_text(&node, NODE_OPERATION, operation);
    put_fields(&node, &graph->attributes);
    put_message(&graph->nodes, GRAPH_NODE, &node);
}

ql_onnx_value ql_onnx_node(ql_onnx_graph *graph, const char *operation, const ql_onnx_value *inputs,
                           size_t count) {
    ql_onnx_value output = new_value(graph, operation);
    add_node(graph, operation, inputs, count, output);
    return output;
}

void ql_onnx_output(ql_onnx_graph *graph, ql_onnx_value named, ql_onnx_value source, ql_onnx_type type,
                    size_t width) {
    add_node(graph, "Identity", &source, 1, named);
    put_port(&graph->outputs, GRAPH_OUTPUT, name_of(graph, named), type, width);
}

ql_onnx_value ql_onnx_cast(ql_onnx_graph *graph, ql_onnx_value value, ql_onnx_type type) {
    ql_onnx_set(graph, "to", type);
    return QL_ONNX(graph, "Cast", value);
}

static ql_onnx_value index_list(ql_onnx_graph *graph, size_t index) {
    return ql_onnx_constant(graph, QL_ONNX_INT64, 0, 1, &(double){(double)index});
}

ql_onnx_value ql_onnx_as_column(ql_onnx_graph *graph, ql_onnx_value vector) {
    return QL_ONNX(graph, "Unsqueeze", vector, index_list(graph, 1));
}

ql_onnx_value ql_onnx_row_sums(ql_onnx_graph *graph, ql_onnx_value matrix) {
    return QL_ONNX(graph, "ReduceSum", matrix, index_list(graph, 1));
}

ql_onnx_value ql_onnx_join(ql_onnx_graph *graph, const ql_onnx_value *matrices, size_t count) {
    if (count == 1)
        return matrices[0];
    ql_onnx_set(graph, "axis", 1);
    return ql_onnx_node(graph, "Concat", matrices, count);
}

ql_onnx_value ql_onnx_columns(ql_onnx_graph *graph, ql_onnx_value matrix, size_t first, size_t count) {
    if (count == 0) {
        ql_onnx_value index = ql_onnx_scalar(graph, QL_ONNX_INT64, (double)first);
        ql_onnx_set(graph, "axis", 1);
        return QL_ONNX(graph, "Gather", matrix, index);
    }
    ql_onnx_value start = index_list(graph, first), end = index_list(graph, first + count);
    return QL_ONNX(graph, "Slice", matrix, start, end, index_list(graph, 1));
}

ql_onnx_value ql_onnx_look_up(ql_onnx_graph *graph, ql_onnx_value strings, const ql_labels *keys,
                              const double *numbers, int64_t otherwise) {
    ql_writer from = {0}, to = {0};
    for (size_t i = 0; i < keys->count; i++) {
        put_text(&from, ATTRIBUTE_STRINGS, ql_label(keys, i));
        put_number(&to, ATTRIBUTE_INTS, (int64_t)numbers[i]);
    }
    add_attribute(graph, "keys_strings", KIND_STRINGS, &from);
    add_attribute(graph, "values_int64s", KIND_INTS, &to);
    ql_onnx_set(graph, "default_int64", otherwise);
    put_text(&graph->attributes, NODE_DOMAIN, ML_DOMAIN);
    graph->uses_ml = true;
    return QL_ONNX(graph, "LabelEncoder", strings);
}

/* ---- The file ---- */

void ql_onnx_annotate(ql_onnx_graph *graph, ql_onnx_value value, const char *text) {
    ql_writer property = {0};
    put_text(&property, PROPERTY_KEY, name_of(graph, value));
    put_text(&property, PROPERTY_TEXT, text);
    put_message(&graph->properties, MODEL_PROPERTY, &property);
}

static void put_operator_set(ql_writer *file, const char *domain, int version) {
    ql_writer set = {0};
    put_text(&set, SET_DOMAIN, domain);
    put_number(&set, SET_VERSION, version);
    put_message(file, MODEL_SET, &set);
}

ql_status ql_onnx_finish(ql_onnx_graph *graph, ql_writer *file) {
    ql_writer whole = {0};
    put_fields(&whole, &graph->nodes);
    put_text(&whole, GRAPH_NAME, "model");
    put_fields(&whole, &graph->constants);
    put_fields(&whole, &graph->inputs);
    put_fields(&whole, &graph->outputs);

    put_number(file, MODEL_VERSION, FILE_VERSION);
    put_text(file, MODEL_PRODUCER, "Quadlink");
    put_text(file, MODEL_RELEASE, QL_VERSION);
    put_message(file, MODEL_GRAPH, &whole);
    put_operator_set(file, "", OPERATOR_SET);
    if (graph->uses_ml)
        put_operator_set(file, ML_DOMAIN, ML_OPERATOR_SET);
    put_fields(file, &graph->properties);
    ql_writer_free(&graph->attributes);
    ql_labels_free(&graph->names);
    if (graph->failed)
        return ql_out_of_memory();
    if (file->size > INT32_MAX)
        return ql_fail(QL_TOO_BIG, "the model passes ONNX's limit of 2 GiB for a file");
    return ql_writer_status(file);
}
