/* From a user's table to patterns, step by step. */
#include "dataset/loading.h"

#include <stdlib.h>

static ql_column_use use_of(const ql_loading *loading, const ql_column_role *role) {
    ql_learning_task task = loading->request->task;
    if (role->numeric || (role->target && task == QL_TASK_REGRESS))
        return QL_USE_VALUES;
    return !role->target ? QL_USE_INPUT : task == QL_TASK_CLASSIFY ? QL_USE_CLASSES : QL_USE_TARGET;
}

static ql_status fold_labels(ql_loading *loading, size_t field) {
    ql_writer merges = {0};
    ql_status status = ql_frame_fold_labels(loading->frame, field, &merges);
    if (merges.size > 0)
        ql_put_format(&loading->notes, "note: spellings in %s are merged, counting %s\n",
                      ql_table_title(&loading->table, loading->schema->fields[field].position).text,
                      ql_writer_text(&merges));
    ql_writer_free(&merges);
    return status;
}

/* An input loses little if one label is kept as two, but a target would have a false class. */
static ql_status refuse_doubtful_classes(const ql_loading *loading, size_t field) {
    const ql_labels *labels = &loading->frame->columns[field].labels;
    ql_matcher matcher;
    ql_status status = ql_matcher_start(&matcher, labels);
    if (status == QL_OK && matcher.alike[0] != QL_NONE && matcher.folded.count > 1)
        status = ql_fail(QL_INVALID,
                         "%s: %s holds both \"%s\" and \"%s\"; if they are one class, spell them alike, and "
                         "if not, list the column under categorical (--categorical)",
                         loading->table.origin,
                         ql_table_title(&loading->table, loading->schema->fields[field].position).text,
                         ql_shown(ql_label(labels, matcher.alike[0])),
                         ql_shown(ql_label(labels, matcher.alike[1])));
    ql_matcher_free(&matcher);
    return status;
}

/* Finds what the columns stand for, and has the schema remember how they were written. */
static ql_status interpret_columns(ql_loading *loading) {
    ql_schema *schema = loading->schema;
    const ql_table *table = &loading->table;
    schema->interpreted = true;
    schema->decimal = (char)(table->notation.grouping ? table->notation.decimal : table->amounts_decimal);
    for (size_t i = 0; i < schema->field_count; i++) {
        ql_schema_field *field = &schema->fields[i];
        field->unit = loading->frame->columns[i].unit;
        field->units_row = ql_table_unit(table, field->position);
        QL_TRY(fold_labels(loading, i));
        if (i >= schema->input_fields && !loading->roles[field->position].categorical)
            QL_TRY(refuse_doubtful_classes(loading, i));
    }
    QL_TRY(ql_refuse_sentinels(loading));
    return ql_find_codes(loading);
}

static ql_status read_columns(ql_loading *loading) {
    const ql_schema *schema = loading->schema;
    ql_frame *frame = loading->frame;
    QL_TRY(ql_frame_start(frame, schema->field_count));
    for (size_t i = 0; i < schema->field_count; i++) {
        size_t position = schema->fields[i].position;
        frame->columns[i].position = position;
        frame->columns[i].kind = loading->roles[position].categorical ? QL_CELLS_CODES : QL_CELLS_ANY;
        frame->columns[i].use = use_of(loading, &loading->roles[position]);
    }
    loading->table.row_limit = loading->request->rows;
    QL_TRY(ql_frame_read(frame, &loading->table, &schema->missing));
    if (frame->rows == 0)
        return ql_fail(QL_INVALID, "%s:%zu: the table has no rows below its header", loading->table.origin,
                       loading->table.first_line);
    QL_TRY(ql_request_check_rows(loading->request, frame->rows + loading->table.summaries.count));
    loading->rows_read = frame->rows;
    ql_table_note(&loading->table, &loading->notes);
    return loading->table.interpret ? interpret_columns(loading) : QL_OK;
}

static ql_status keep_targeted_rows(const ql_schema *schema, ql_frame *frame, const char *origin,
                                    ql_writer *notes) {
    ql_encoding_drop_untargeted(schema, frame, origin, notes);
    return frame->rows ? QL_OK : ql_fail(QL_INVALID, "%s: no row has a target that can be used", origin);
}

/* Encodes the `count` rows whose mark is `wanted`, or all where there are no marks. */
static ql_status make_patterns(const ql_dataset *dataset, const ql_frame *frame, const bool *marks,
                               bool wanted, size_t count, ql_patterns *patterns) {
    const ql_schema *schema = dataset->schema;
    QL_TRY(ql_patterns_allocate(dataset, count, patterns));
    double *scratch = calloc(dataset->input_count + dataset->output_count, sizeof *scratch);
    if (!scratch)
        return ql_out_of_memory();
    for (size_t row = 0, at = 0; at < count; row++) {
        if (marks && marks[row] != wanted)
            continue;
        const double *values = ql_frame_row(frame, row);
        ql_encoding_floats(schema, 0, schema->input_fields, values, scratch,
                           patterns->inputs + at * dataset->input_count);
        ql_encoding_floats(schema, schema->input_fields, schema->field_count, values, scratch,
                           patterns->targets + at++ * dataset->output_count);
    }
    free(scratch);
    return QL_OK;
}

static ql_status load_test_file(const char *path, const ql_table_keys *keys, ql_dataset *dataset,
                                ql_writer *notes) {
    ql_dataset_source *source = dataset->source;
    ql_frame *frame = &source->test_frame;
    QL_TRY(ql_read_encoded(dataset->schema, path, keys, true, frame, notes));
    size_t rows = frame->rows, unseen = 0;
    for (size_t i = dataset->schema->input_fields; i < frame->width; i++)
        unseen += frame->columns[i].unknown;
    QL_TRY(keep_targeted_rows(dataset->schema, frame, ql_text_origin(path), notes));
    source->unseen_rows = unseen < rows - frame->rows ? unseen : rows - frame->rows;
    source->untargeted_rows = rows - frame->rows - source->unseen_rows;
    QL_TRY(make_patterns(dataset, frame, NULL, true, frame->rows, &dataset->test));
    if (dataset->output_kind != QL_OUTPUT_VALUES)
        ql_frame_free(frame);
    return QL_OK;
}

ql_status ql_dataset_load_test(const ql_schema *schema, const char *path, const ql_table_keys *keys,
                               ql_dataset **dataset, ql_writer *notes) {
    ql_dataset *made = calloc(1, sizeof *made);
    if (!made || !(made->source = calloc(1, sizeof *made->source)) ||
        !(made->schema = ql_schema_copy(schema)))
        return ql_dataset_deliver(ql_out_of_memory(), made, dataset);
    ql_dataset_shape(made, made->schema);
    made->truth_table = schema->fields[schema->input_fields].type == QL_SCHEMA_FIELD_BIT;
    return ql_dataset_deliver(load_test_file(path, keys, made, notes), made, dataset);
}

static ql_status take_held_out_rows(const ql_loading *loading, size_t count, ql_dataset *dataset) {
    const ql_frame *frame = loading->frame;
    QL_TRY(make_patterns(dataset, frame, loading->held_out, true, count, &dataset->test));
    if (dataset->output_kind != QL_OUTPUT_VALUES || count == 0)
        return QL_OK;
    ql_frame *copy = &dataset->source->test_frame;
    QL_TRY(ql_frame_start(copy, frame->width));
    for (size_t row = 0; row < frame->rows; row++)
        if (loading->held_out[row])
            QL_TRY(ql_list_append_all(&copy->values, ql_frame_row(frame, row), frame->width));
    copy->rows = count;
    return QL_OK;
}

/* What stays of the frame serves ql_dataset_exact_row. */
static void keep_training_rows(ql_frame *frame, const bool *held_out) {
    size_t kept = 0;
    for (size_t row = 0; row < frame->rows; row++)
        if (!held_out[row] && kept++ < row)
            memcpy(ql_frame_row(frame, kept - 1), ql_frame_row(frame, row), frame->width * sizeof(double));
    frame->rows = kept;
    for (size_t i = 0; i < frame->width; i++)
        ql_labels_free(&frame->columns[i].labels);
}

static ql_status read_file(ql_loading *loading) {
    QL_TRY(ql_columns_choose(loading, loading->request->keys->data->text));
    QL_TRY(read_columns(loading));
    return ql_fit_task(loading);
}

static ql_status load(ql_loading *loading, ql_dataset *dataset) {
    ql_frame *frame = loading->frame;
    const ql_model_data *given = loading->request->keys->phase.given;
    ql_status status = given ? ql_given_read(loading, given) : read_file(loading);
    dataset->schema = loading->schema;
    QL_TRY(status);
    ql_writer_free(&loading->table.text); /* before the patterns take its place in memory */
    QL_TRY(keep_targeted_rows(loading->schema, frame, loading->table.origin, &loading->notes));

    size_t held_count;
    bool classes = loading->schema->fields[frame->width - 1].type == QL_SCHEMA_FIELD_CLASS;
    QL_TRY(ql_split_rows(loading->request, frame->rows, classes ? frame : NULL, &loading->held_out,
                         &held_count));
    QL_TRY(ql_fit_fields(loading));
    ql_dataset_shape(dataset, loading->schema);

    QL_TRY(ql_encoding_align(loading->schema, frame, loading->table.origin, &loading->notes));
    QL_TRY(
        make_patterns(dataset, frame, loading->held_out, false, frame->rows - held_count, &dataset->train));
    const ql_request *request = loading->request;
    QL_TRY(request->test_path
               ? load_test_file(request->test_path, &request->keys->table, dataset, &loading->notes)
               : take_held_out_rows(loading, held_count, dataset));
    ql_describe_table(loading, dataset, &dataset->source->description);
    keep_training_rows(frame, loading->held_out);
    return ql_writer_status(&loading->notes);
}

ql_status ql_user_table_load(const ql_request *request, ql_dataset *dataset) {
    ql_loading loading = {.request = request, .frame = &dataset->source->frame};
    ql_status status = load(&loading, dataset);
    ql_table_close(&loading.table);
    ql_writer_free(&loading.notes);
    free(loading.roles);
    free(loading.held_out);
    return status;
}
