/* A model's answers to rows in memory. */
#include "dataset/encoding.h"
#include "dataset/given.h"
#include "model/parts.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const ql_model *model;
    const double *inputs;
    double *outputs, *probabilities;
    size_t input_units, probability_count;
    double *row, *units; /* room for one row: as a frame would hold it, and as the network's units */
    double *missing;     /* each of the schema's words for a missing value as a number, or NaN */
} answering;

static const double *aligned_row(const answering *job, size_t row) {
    const ql_schema *schema = job->model->schema;
    for (size_t i = 0; i < schema->input_fields; i++) {
        double value = job->inputs[row * schema->input_fields + i];
        const ql_labels *labels = &schema->fields[i].labels;
        for (size_t word = 0;
             schema->fields[i].type == QL_SCHEMA_FIELD_NUMBER && word < schema->missing.count; word++)
            value = value == job->missing[word] ? NAN : value;
        if (labels->count > 0 && !(value >= 0)) {
            size_t label = isnan(value) ? ql_labels_find(labels, QL_MISSING_LABEL) : QL_NONE;
            value = label == QL_NONE ? NAN : (double)label;
        }
        job->row[i] = value;
    }
    return job->row;
}

static const float *encode_rows(void *context, size_t first, size_t count, float *room) {
    const answering *job = context;
    const ql_schema *schema = job->model->schema;
    for (size_t i = 0; i < count; i++)
        ql_encoding_floats(schema, 0, schema->input_fields, aligned_row(job, first + i), job->units,
                           room + i * job->input_units);
    return room;
}

/* Outputs that were trained on squared error need not sum to 1 by themselves. */
void ql_model_probabilities(const ql_schema_field *field, const float *units, double *probabilities) {
    size_t count = ql_schema_field_units(field);
    if (count == 1) {
        probabilities[0] = 1.0 - units[0];
        probabilities[1] = units[0];
        return;
    }
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += units[i];
    for (size_t i = 0; i < count; i++)
        probabilities[i] = sum > 0 ? units[i] / sum : 1 / (double)count;
}

static void store_answer(void *context, size_t row, const float *units) {
    const answering *job = context;
    const ql_schema *schema = job->model->schema;
    double *output = job->outputs + row * (schema->field_count - schema->input_fields);
    size_t at = row * job->probability_count;
    for (size_t i = schema->input_fields; i < schema->field_count; i++) {
        const ql_schema_field *field = &schema->fields[i];
        bool number = field->type == QL_SCHEMA_FIELD_NUMBER;
        *output++ =
            number ? field->mean + field->scale * *units : (double)ql_schema_field_choice(field, units);
        if (!number && job->probabilities)
            ql_model_probabilities(field, units, job->probabilities + at);
        at += job->model->columns[i].label_count;
        units += ql_schema_field_units(field);
    }
}

static void answer_exactly(const answering *job, size_t rows) {
    const ql_schema *schema = job->model->schema;
    const ql_schema_field *targets = schema->fields + schema->input_fields;
    size_t count = schema->field_count - schema->input_fields;
    for (size_t row = 0; row < rows; row++) {
        double *outputs = job->outputs + row * count;
        ql_encoding_row(schema, 0, schema->input_fields, aligned_row(job, row), job->units);
        ql_model_exact_outputs(job->model, job->units, outputs);
        for (size_t i = 0; i < count; i++)
            outputs[i] = targets[i].mean + targets[i].scale * outputs[i];
    }
}

static ql_status check_inputs(const ql_model *model, const double *inputs, size_t rows) {
    const ql_schema *schema = model->schema;
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < schema->input_fields; i++) {
            double value = *inputs++;
            const char *fault = schema->fields[i].type == QL_SCHEMA_FIELD_BIT && value != 0 && value != 1
                                    ? "is not 0 or 1, which a truth table's model needs"
                                    : ql_given_fault(&model->columns[i], true, value);
            if (fault)
                return ql_given_refuse(model->columns, row, i, value, fault);
        }
    }
    return QL_OK;
}

ql_status ql_model_predict_numbers(const ql_model *model, const double *inputs, size_t rows, double *outputs,
                                   double *probabilities) {
    const ql_schema *schema = model->schema;
    if (rows > 0 && (!inputs || !outputs))
        return ql_fail(QL_MISUSE, "ql_model_predict_numbers: the inputs or the outputs are NULL");
    QL_TRY(check_inputs(model, inputs, rows));
    answering job = {.model = model, .inputs = inputs, .input_units = ql_schema_input_units(schema)};
    job.outputs = outputs;
    job.probabilities = probabilities;
    for (size_t i = schema->input_fields; i < schema->field_count; i++)
        job.probability_count += model->columns[i].label_count;
    if (!(job.row = calloc(schema->input_fields + job.input_units + schema->missing.count, sizeof *job.row)))
        return ql_out_of_memory();
    job.units = job.row + schema->input_fields;
    job.missing = job.units + job.input_units;
    for (size_t i = 0; i < schema->missing.count; i++)
        if (!ql_number_parse(ql_label(&schema->missing, i), QL_PLAIN_NOTATION, &job.missing[i]))
            job.missing[i] = NAN;
    ql_status status = QL_OK;
    if (model->exact_weights)
        answer_exactly(&job, rows);
    else
        status = ql_model_apply(model, rows, (ql_model_client){encode_rows, store_answer}, &job);
    free(job.row);
    return status;
}
