/* What export.c, which writes the layers, takes from the files for the two ends of the graph. */
#ifndef LEARN_ONNX_PARTS_H
#define LEARN_ONNX_PARTS_H

#include "model/parts.h"
#include "onnx/graph.h"

typedef struct {
    const ql_model *model;
    const ql_schema *schema;
    ql_onnx_graph *graph;
    ql_onnx_value *ports;         /* for each field, the input or output that bears its name */
    ql_onnx_value *probabilities; /* for each field, the output of its labels' probabilities, if it has one */
    ql_onnx_value matrix;         /* the one input that holds every column, or 0 if each has its own */
    double *numbers;              /* room for a number for each field, or for each of one field's labels */
} ql_export;

/* inputs.c: whether the field's labels travel as numbers, which are then left in `numbers`. */
bool ql_export_numbers_of_labels(const ql_export *export, size_t field);
/* Declares the inputs, and gives a matrix of doubles with the units that ql_encoding_row makes of them. */
ql_status ql_export_inputs(const ql_export *export, ql_onnx_value *units);

/* outputs.c: declares the outputs, which follow from the last layer's units as doubles. */
ql_status ql_export_outputs(const ql_export *export, ql_onnx_value units);

#endif
