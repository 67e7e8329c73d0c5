/* A model's answers to a table, as CSV. */
#include "dataset/encoding.h"
#include "model/parts.h"

#include <quadlink/internal/csv.h>

#include <math.h>
#include <stdlib.h>

enum { FLOAT_DIGITS = 7, PROBABILITY_DIGITS = 6 };

typedef struct {
    const ql_schema *schema;
    const ql_field *targets;
    size_t target_count, input_units;
    ql_frame frame;
    double *scratch;
    ql_writer *csv;
} prediction;

static const char *label_of(const ql_field *field, size_t choice) {
    return field->type == QL_FIELD_CLASS ? ql_label(&field->labels, choice) : choice ? "1" : "0";
}

static size_t class_count(const ql_field *field) {
    return field->type == QL_FIELD_CLASS ? field->labels.count : field->type == QL_FIELD_BIT ? 2 : 0;
}

/* Of several two-valued targets, only the second label's probability is given. */
static size_t first_shown_class(const prediction *job, const ql_field *field) {
    return job->target_count > 1 && class_count(field) == 2;
}

static ql_status put_header(const prediction *job) {
    const ql_schema *schema = job->schema;
    bool single = job->target_count == 1;
    for (size_t i = 0; i < job->target_count; i++) {
        ql_put_format(job->csv, "%s", i ? "," : "");
        ql_csv_put_text(job->csv, single && !schema->named
                                      ? "prediction"
                                      : ql_label(&schema->names, schema->input_fields + i));
    }
    ql_writer title = {0};
    for (size_t i = 0; i < job->target_count; i++) {
        const ql_field *field = &job->targets[i];
        for (size_t choice = first_shown_class(job, field); choice < class_count(field); choice++) {
            title.size = 0;
            ql_put_format(&title, "p(%s%s%s)",
                          single ? "" : ql_label(&schema->names, schema->input_fields + i), single ? "" : "=",
                          label_of(field, choice));
            ql_put_u8(job->csv, ',');
            ql_csv_put_text(job->csv, title.failed ? "" : (char *)title.data);
        }
    }
    ql_put_u8(job->csv, '\n');
    ql_status status = ql_writer_status(&title);
    ql_writer_free(&title);
    return status;
}

static const float *encode_rows(void *context, size_t first, size_t count, float *room) {
    const prediction *job = context;
    for (size_t i = 0; i < count; i++)
        ql_encoding_floats(job->schema, 0, job->schema->input_fields, ql_frame_row(&job->frame, first + i),
                           job->scratch, room + i * job->input_units);
    return room;
}

/* A float's digits are those of the distance from the mean, so a target far from 0 needs more. */
static void put_value(ql_writer *csv, const ql_field *field, float output) {
    int digits = FLOAT_DIGITS;
    for (double reach = 10 * field->scale; reach < fabs(field->mean) && digits < 17; digits++)
        reach *= 10;
    ql_csv_put_number(csv, field->mean + field->scale * output, digits);
}

/* Outputs that were trained on squared error need not sum to 1 by themselves. */
static void put_probabilities(const prediction *job, const ql_field *field, const float *units) {
    size_t count = class_count(field);
    double sum = 0;
    for (size_t i = 0; count > 2 && i < count; i++)
        sum += units[i];
    for (size_t choice = first_shown_class(job, field); choice < count; choice++) {
        double probability;
        if (count == 2)
            probability = choice ? units[0] : 1.0 - units[0];
        else
            probability = sum > 0 ? units[choice] / sum : 1 / (double)count;
        ql_put_u8(job->csv, ',');
        ql_csv_put_number(job->csv, probability, PROBABILITY_DIGITS);
    }
}

static void put_answer(void *context, size_t row, const float *outputs) {
    (void)row;
    const prediction *job = context;
    const float *units = outputs;
    for (size_t i = 0; i < job->target_count; units += ql_field_units(&job->targets[i++])) {
        const ql_field *field = &job->targets[i];
        if (i > 0)
            ql_put_u8(job->csv, ',');
        if (field->type == QL_FIELD_NUMBER)
            put_value(job->csv, field, *units);
        else
            ql_csv_put_text(job->csv, label_of(field, ql_field_choice(field, units)));
    }
    units = outputs;
    for (size_t i = 0; i < job->target_count; units += ql_field_units(&job->targets[i++]))
        put_probabilities(job, &job->targets[i], units);
    ql_put_u8(job->csv, '\n');
}

ql_status ql_model_predict(const ql_model *model, const char *path, const ql_table_keys *keys, ql_writer *csv,
                           ql_writer *notes) {
    const ql_schema *schema = model->schema;
    prediction job = {.schema = schema,
                      .targets = schema->fields + schema->input_fields,
                      .target_count = schema->field_count - schema->input_fields,
                      .input_units = ql_schema_input_units(schema),
                      .csv = csv};
    job.scratch = calloc(job.input_units, sizeof *job.scratch);
    ql_status status =
        job.scratch ? ql_read_encoded(schema, path, keys, false, &job.frame, notes) : ql_out_of_memory();
    if (status == QL_OK)
        status = put_header(&job);
    if (status == QL_OK)
        status = model->exact_weights ? ql_model_put_exact_answers(model, &job.frame, 0, job.frame.rows, csv)
                                      : ql_model_apply(model, job.frame.rows,
                                                       (ql_model_client){encode_rows, put_answer}, &job);
    ql_frame_free(&job.frame);
    free(job.scratch);
    return status == QL_OK ? ql_writer_status(csv) : status;
}
