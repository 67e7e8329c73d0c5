/* A model's answers to a table, as CSV. */
#include "dataset/encoding.h"
#include "model/parts.h"

#include <quadlink/internal/csv.h>
#include <quadlink/runtime.h>

#include <math.h>
#include <stdlib.h>

enum { FLOAT_DIGITS = 7, PROBABILITY_DIGITS = 6 };
enum {
    WORK_PER_PIECE = 1 << 23, /* multiply-adds in a few hundred microseconds */
    WORK_PER_UNIT = 200,      /* what encoding or printing one costs, counted in them */
    LEAST_PIECE = 64,         /* rows, to fill the kernels' blocks */
    PIECES_PER_THREAD = 16    /* in a round, after which their text is joined */
};

typedef struct {
    const ql_schema *schema;
    const ql_schema_field *targets;
    size_t target_count, input_units;
    const ql_model *model;
    const ql_frame *frame;
    const ql_kept *kept;
    size_t first_row; /* the rest is each piece's own */
    double *scratch;  /* for one row's inputs, or one target's probabilities */
    ql_writer *csv;
} prediction;

static const char *label_of(const ql_schema_field *field, size_t choice) {
    return field->type == QL_SCHEMA_FIELD_CLASS ? ql_label(&field->labels, choice) : choice ? "1" : "0";
}

static size_t class_count(const ql_schema_field *field) {
    return field->type == QL_SCHEMA_FIELD_CLASS ? field->labels.count
           : field->type == QL_SCHEMA_FIELD_BIT ? 2
                                                : 0;
}

/* Of several two-valued targets, only the second label's probability is given. */
static size_t first_shown_class(const prediction *job, const ql_schema_field *field) {
    return job->target_count > 1 && class_count(field) == 2;
}

static ql_status put_header(const prediction *job) {
    const ql_schema *schema = job->schema;
    bool single = job->target_count == 1;
    ql_writer title = {0};
    ql_kept_put(job->kept, 0, job->csv);
    for (size_t i = 0; i < job->target_count; i++) {
        const char *name =
            single && !schema->named ? "prediction" : ql_label(&schema->names, schema->input_fields + i);
        title.size = 0;
        ql_put_format(&title, "%s%s", ql_labels_find(&job->kept->names, name) != QL_NONE ? "predicted " : "",
                      name);
        ql_put_format(job->csv, "%s", i ? "," : "");
        ql_csv_put_text(job->csv, title.failed ? "" : ql_writer_text(&title));
    }
    for (size_t i = 0; i < job->target_count; i++) {
        const ql_schema_field *field = &job->targets[i];
        for (size_t choice = first_shown_class(job, field); choice < class_count(field); choice++) {
            title.size = 0;
            ql_put_format(&title, "p(%s%s%s)",
                          single ? "" : ql_label(&schema->names, schema->input_fields + i), single ? "" : "=",
                          label_of(field, choice));
            ql_put_u8(job->csv, ',');
            ql_csv_put_text(job->csv, title.failed ? "" : ql_writer_text(&title));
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
        ql_encoding_floats(job->schema, 0, job->schema->input_fields,
                           ql_frame_row(job->frame, job->first_row + first + i), job->scratch,
                           room + i * job->input_units);
    return room;
}

/* A float's digits are those of the distance from the mean, so a target far from 0 needs more. */
static void put_value(ql_writer *csv, const ql_schema_field *field, float output) {
    int digits = FLOAT_DIGITS;
    for (double reach = 10 * field->scale; reach < fabs(field->mean) && digits < 17; digits++)
        reach *= 10;
    ql_csv_put_number(csv, field->mean + field->scale * output, digits);
}

static void put_probabilities(const prediction *job, const ql_schema_field *field, const float *units) {
    if (field->type == QL_SCHEMA_FIELD_NUMBER)
        return;
    ql_model_probabilities(field, units, job->scratch);
    for (size_t choice = first_shown_class(job, field); choice < class_count(field); choice++) {
        ql_put_u8(job->csv, ',');
        ql_csv_put_number(job->csv, job->scratch[choice], PROBABILITY_DIGITS);
    }
}

static void put_answer(void *context, size_t row, const float *outputs) {
    const prediction *job = context;
    ql_kept_put(job->kept, job->first_row + row + 1, job->csv);
    const float *units = outputs;
    for (size_t i = 0; i < job->target_count; units += ql_schema_field_units(&job->targets[i++])) {
        const ql_schema_field *field = &job->targets[i];
        if (i > 0)
            ql_put_u8(job->csv, ',');
        if (field->type == QL_SCHEMA_FIELD_NUMBER)
            put_value(job->csv, field, *units);
        else
            ql_csv_put_text(job->csv, label_of(field, ql_schema_field_choice(field, units)));
    }
    units = outputs;
    for (size_t i = 0; i < job->target_count; units += ql_schema_field_units(&job->targets[i++]))
        put_probabilities(job, &job->targets[i], units);
    ql_put_u8(job->csv, '\n');
}

/* Neighbouring rows, which one thread turns into text. */
typedef struct {
    prediction job;
    size_t rows;
    ql_writer csv;
    ql_status status;
} piece;

static ql_status put_rows(prediction job, size_t rows, ql_writer *csv) {
    if (job.model->exact_weights)
        return ql_model_put_exact_answers(job.model, job.frame, job.kept, job.first_row, rows, csv);
    job.csv = csv;
    job.scratch = calloc(job.input_units + ql_schema_output_units(job.schema), sizeof *job.scratch);
    if (!job.scratch)
        return ql_out_of_memory();
    ql_status status = ql_model_apply(job.model, rows, (ql_model_client){encode_rows, put_answer}, &job);
    free(job.scratch);
    return status;
}

static ql_status answer_piece(piece *part) {
    ql_writer csv = part->csv; /* a copy, because pieces share cache lines */
    csv.size = 0;
    ql_status status = put_rows(part->job, part->rows, &csv);
    part->csv = csv;
    return status == QL_OK ? ql_writer_status(&csv) : status;
}

static void answer_pieces(size_t begin, size_t end, void *pieces) {
    for (piece *part = (piece *)pieces + begin; begin < end; begin++, part++)
        part->status = answer_piece(part);
}

static ql_status answer_round(piece *pieces, size_t count, ql_writer *csv) {
    QL_TRY(ql_parallel_for(count, 1, answer_pieces, pieces));
    for (size_t i = 0; i < count; i++) {
        /* A failure's text stays with the process that met it, so meet it here. */
        if (pieces[i].status != QL_OK)
            QL_TRY(answer_piece(&pieces[i]));
        ql_put_raw(csv, pieces[i].csv.data, pieces[i].csv.size);
    }
    return ql_writer_status(csv);
}

static ql_status put_answers(const prediction *job) {
    size_t units = job->input_units + ql_schema_output_units(job->schema);
    size_t work_per_row = ql_network_weight_count(&job->model->network) + WORK_PER_UNIT * units;
    size_t length = (WORK_PER_PIECE / work_per_row / LEAST_PIECE + 1) * LEAST_PIECE;
    size_t most = PIECES_PER_THREAD * (size_t)ql_thread_count(), rows = job->frame->rows;
    piece *pieces = calloc(most, sizeof *pieces);
    if (!pieces)
        return ql_out_of_memory();
    ql_status status = QL_OK;
    for (size_t row = 0; status == QL_OK && row < rows;) {
        size_t count = 0;
        for (; count < most && row < rows; row += pieces[count++].rows) {
            pieces[count].job = *job;
            pieces[count].job.first_row = row;
            pieces[count].rows = rows - row < length ? rows - row : length;
        }
        status = answer_round(pieces, count, job->csv);
    }
    for (size_t i = 0; i < most; i++)
        ql_writer_free(&pieces[i].csv);
    free(pieces);
    return status;
}

ql_status ql_model_predict(const ql_model *model, const char *path, const ql_table_keys *keys,
                           const char *keep, ql_writer *csv, ql_writer *notes) {
    const ql_schema *schema = model->schema;
    ql_table table;
    ql_frame frame = {0};
    ql_kept kept = {0};
    prediction job = {.schema = schema,
                      .targets = schema->fields + schema->input_fields,
                      .target_count = schema->field_count - schema->input_fields,
                      .input_units = ql_schema_input_units(schema),
                      .model = model,
                      .frame = &frame,
                      .kept = &kept,
                      .csv = csv};
    ql_status status = ql_further_open(schema, path, keys, false, &table, &frame);
    if (status == QL_OK)
        status = ql_kept_read(&kept, &table, keep);
    if (status == QL_OK)
        status = ql_further_read(schema, &table, &frame, notes);
    ql_table_close(&table);
    if (status == QL_OK)
        status = put_header(&job);
    if (status == QL_OK)
        status = put_answers(&job);
    ql_frame_free(&frame);
    ql_kept_free(&kept);
    return status == QL_OK ? ql_writer_status(csv) : status;
}
