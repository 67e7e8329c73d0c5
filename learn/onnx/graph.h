/* Writing an ONNX graph, in protobuf's wire format. It knows nothing of models.
 *
 * Failure is sticky, as a ql_writer's is, and ql_onnx_finish reports it. */
#ifndef LEARN_ONNX_GRAPH_H
#define LEARN_ONNX_GRAPH_H

#include "table/labels.h"

/* ONNX's own numbers for the types of elements. */
typedef enum { QL_ONNX_FLOAT = 1, QL_ONNX_INT64 = 7, QL_ONNX_STRING = 8, QL_ONNX_DOUBLE = 11 } ql_onnx_type;

/* A tensor of the graph. 0 is none. */
typedef size_t ql_onnx_value;

/* All zero is empty. */
typedef struct {
    ql_labels names; /* of the values, from 1 */
    ql_writer nodes, constants, inputs, outputs, properties;
    ql_writer attributes; /* of the next node */
    bool uses_ml; /* some runtimes lack those operators, so only a graph that needs them asks for them */
    bool failed;
} ql_onnx_graph;

/* A value that an input or an output will bear. A name that is empty or taken gains underscores, so name
 * these before any other value is made. */
ql_onnx_value ql_onnx_name(ql_onnx_graph *graph, const char *name);

/* These have any number of rows, and `width` columns. With a width of 0 they are vectors. */
void ql_onnx_input(ql_onnx_graph *graph, ql_onnx_value named, ql_onnx_type type, size_t width);
void ql_onnx_output(ql_onnx_graph *graph, ql_onnx_value named, ql_onnx_value source, ql_onnx_type type,
                    size_t width);

/* A constant of any type but strings, from its numbers row after row.
 * It is a vector if `rows` is 0, and a scalar if `columns` is too. */
ql_onnx_value ql_onnx_constant(ql_onnx_graph *graph, ql_onnx_type type, size_t rows, size_t columns,
                               const double *numbers);
ql_onnx_value ql_onnx_scalar(ql_onnx_graph *graph, ql_onnx_type type, double number);
ql_onnx_value ql_onnx_strings(ql_onnx_graph *graph, const ql_labels *strings);

/* Gives the next node an attribute. */
void ql_onnx_set(ql_onnx_graph *graph, const char *attribute, int64_t number);
ql_onnx_value ql_onnx_node(ql_onnx_graph *graph, const char *operation, const ql_onnx_value *inputs,
                           size_t count);
#define QL_ONNX(graph, operation, ...)                                                                       \
    ql_onnx_node((graph), (operation), (const ql_onnx_value[]){__VA_ARGS__},                                 \
                 sizeof((const ql_onnx_value[]){__VA_ARGS__}) / sizeof(ql_onnx_value))

ql_onnx_value ql_onnx_cast(ql_onnx_graph *graph, ql_onnx_value value, ql_onnx_type type);
/* A vector as a matrix of one column. */
ql_onnx_value ql_onnx_as_column(ql_onnx_graph *graph, ql_onnx_value vector);
/* A column with the sum of each row. */
ql_onnx_value ql_onnx_row_sums(ql_onnx_graph *graph, ql_onnx_value matrix);
/* Matrices side by side. */
ql_onnx_value ql_onnx_join(ql_onnx_graph *graph, const ql_onnx_value *matrices, size_t count);
/* `count` columns of a matrix from `first` on, or with a count of 0 that one column as a vector. */
ql_onnx_value ql_onnx_columns(ql_onnx_graph *graph, ql_onnx_value matrix, size_t first, size_t count);
/* For each string, the whole number that belongs to it among the keys, or else `otherwise`. */
ql_onnx_value ql_onnx_look_up(ql_onnx_graph *graph, ql_onnx_value strings, const ql_labels *keys,
                              const double *numbers, int64_t otherwise);

/* Adds an entry to the file's metadata, under the value's name. */
void ql_onnx_annotate(ql_onnx_graph *graph, ql_onnx_value value, const char *text);

/* Appends the whole file, and frees the graph. */
ql_status ql_onnx_finish(ql_onnx_graph *graph, ql_writer *file);

#endif
