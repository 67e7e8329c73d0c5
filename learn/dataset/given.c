/* Reading a table that is in memory. Its columns' kinds are stated, so this takes the place of every step
 * that guesses. */
#include "dataset/given.h"

#include "dataset/loading.h"
#include "table/cell_list.h"
#include "table/cells.h"

#include <stdio.h>
#include <stdlib.h>

#define ORIGIN "the data"

static bool has_labels(const ql_model_column *column) {
    return column->kind == QL_MODEL_LABELS || column->kind == QL_MODEL_CODES;
}

const char *ql_given_fault(const ql_model_column *column, bool input, double value) {
    if (isnan(value) || column->kind == QL_MODEL_UNUSED)
        return NULL;
    if (has_labels(column))
        return value >= (input ? -1 : 0) && value < (double)column->label_count && value == floor(value)
                   ? NULL
                   : "is not the place of one of its labels";
    if (isinf(value))
        return "is infinite; correct it, or give NaN for a missing value";
    return fabs(value) > QL_LARGEST_VALUE ? "passes the limit of 1e140; use a larger unit" : NULL;
}

static bool has_name(const ql_model_column *column) {
    return column->name && *column->name;
}

ql_status ql_given_refuse(const ql_model_column *columns, size_t row, size_t index, double value,
                          const char *fault) {
    if (!has_name(&columns[index]))
        return ql_fail(QL_INVALID, "row %zu: %g in column %zu %s", row + 1, value, index + 1, fault);
    return ql_fail(QL_INVALID, "row %zu: %g in column \"%s\" %s", row + 1, value,
                   ql_shown(columns[index].name), fault);
}

static ql_status add_distinct(ql_labels *labels, const char *text, const char *what, size_t index) {
    if (!text || !ql_is_utf8(text))
        return ql_fail(QL_INVALID, ORIGIN ": a %s of column %zu is not UTF-8 text", what, index + 1);
    if (ql_labels_find(labels, text) != QL_NONE)
        return ql_fail(QL_INVALID, ORIGIN ": column %zu repeats the %s \"%s\"", index + 1, what,
                       ql_shown(text));
    return ql_labels_add(labels, text) == QL_NONE ? ql_out_of_memory() : QL_OK;
}

static ql_status name_column(ql_loading *loading, const ql_model_column *column, size_t index) {
    if (has_name(column) != loading->schema->named)
        return ql_fail(QL_INVALID, ORIGIN ": either every column has a name, or none has");
    char number[32];
    snprintf(number, sizeof number, "column %zu", index + 1);
    const char *name = has_name(column) ? column->name : number;
    QL_TRY(add_distinct(&loading->table.names, name, "name", index));
    return add_distinct(&loading->schema->names, name, "name", index);
}

static ql_status set_target(ql_loading *loading, const ql_model_data *data, size_t index) {
    const ql_model_column *column = &data->columns[index];
    ql_schema_field *field = &loading->schema->fields[index];
    bool classes = has_labels(&data->columns[data->input_count]);
    if (classes ? !has_labels(column) : column->kind != QL_MODEL_NUMBERS)
        return ql_fail(QL_INVALID, ORIGIN ": the outputs must all hold numbers, or all hold labels");
    if (!classes)
        return QL_OK;
    if (column->label_count < 2 || column->label_count > (data->output_count > 1 ? 2 : QL_CLASS_LIMIT))
        return ql_fail(QL_INVALID,
                       ORIGIN ": a target needs 2 to 1,000 classes, and each of several needs 2, not %zu",
                       column->label_count);
    field->type = QL_SCHEMA_FIELD_CLASS;
    field->codes = column->kind == QL_MODEL_CODES;
    for (size_t i = 0; i < column->label_count; i++) {
        QL_TRY(add_distinct(&field->labels, column->labels[i], "label", index));
        QL_TRY(add_distinct(&loading->frame->columns[index].labels, column->labels[i], "label", index));
    }
    if (ql_labels_find(&field->labels, QL_MISSING_LABEL) != QL_NONE)
        return ql_fail(QL_INVALID,
                       ORIGIN ": a class's label is empty; give it a name, or leave its rows out");
    return QL_OK;
}

static ql_status set_column(ql_loading *loading, const ql_model_data *data, size_t index) {
    const ql_model_column *given = &data->columns[index];
    ql_column *column = &loading->frame->columns[index];
    bool input = index < data->input_count;
    if ((unsigned)given->kind > QL_MODEL_UNUSED ||
        (has_labels(given) && given->label_count && !given->labels))
        return ql_fail(QL_MISUSE, ORIGIN ": column %zu has an unknown kind, or lacks its labels", index + 1);
    QL_TRY(name_column(loading, given, index));
    loading->schema->fields[index].position = column->position = index;
    loading->roles[index] =
        (ql_column_role){.target = !input, .input = input, .categorical = has_labels(given)};
    column->kind = given->kind == QL_MODEL_LABELS  ? QL_CELLS_LABELS
                   : given->kind == QL_MODEL_CODES ? QL_CELLS_CODES
                                                   : QL_CELLS_NUMBERS;
    column->time = given->kind == QL_MODEL_TIMES;
    return input ? QL_OK : set_target(loading, data, index);
}

static ql_status copy_values(ql_loading *loading, const ql_model_data *data) {
    ql_frame *frame = loading->frame;
    QL_TRY(ql_frame_grow(frame, &loading->table, data->rows));
    for (size_t row = 0; row < data->rows; row++) {
        for (size_t i = 0; i < frame->width; i++) {
            const ql_model_column *column = &data->columns[i];
            double value = data->values[row * frame->width + i];
            const char *fault = ql_given_fault(column, i < data->input_count, value);
            if (fault)
                return ql_given_refuse(data->columns, row, i, value, fault);
            bool missing =
                isnan(value) || column->kind == QL_MODEL_UNUSED || (has_labels(column) && value < 0);
            frame->columns[i].gaps |= missing;
            ql_frame_row(frame, row)[i] = missing ? NAN : value;
        }
    }
    return QL_OK;
}

/* The model will meet these labels again as cells, so they are read as cells now: "NA" is missing, and the
 * spellings of one label are one. */
static ql_status read_input_labels(ql_loading *loading, const ql_model_column *given, size_t index) {
    ql_frame *frame = loading->frame, read = {0};
    ql_column *column = &frame->columns[index];
    ql_cell_list list = {.origin = "the labels",
                         .name = ql_label(&loading->schema->names, index),
                         .cells = given->labels,
                         .count = given->label_count,
                         .column.kind = column->kind,
                         .hints.interpret = true};
    ql_status status = ql_cell_list_read(&list, &read);
    if (status == QL_OK) {
        for (size_t row = 0; row < frame->rows; row++) {
            double *value = &ql_frame_row(frame, row)[index];
            *value = isnan(*value) ? NAN : *ql_frame_row(&read, (size_t)*value);
            column->gaps |= isnan(*value);
        }
        column->labels = read.columns[0].labels;
        read.columns[0].labels = (ql_labels){0};
    }
    ql_frame_free(&read);
    return status == QL_OK ? ql_frame_fold_labels(frame, index, NULL) : status;
}

/* The data itself settles what these would. */
static ql_status refuse_keys(const ql_request *request) {
    const ql_dataset_keys *keys = request->keys;
    const ql_yaml *const unwanted[] = {strcmp(keys->data->text, "-") == 0 ? NULL : keys->data,
                                       keys->rows,
                                       keys->target,
                                       keys->inputs,
                                       keys->ignore,
                                       keys->missing,
                                       keys->categorical,
                                       keys->numeric,
                                       request->task == QL_TASK_AUTO ? NULL : keys->task};
    for (size_t i = 0; i < sizeof unwanted / sizeof *unwanted; i++)
        if (unwanted[i])
            return ql_yaml_fail(unwanted[i],
                                "this key is for a table in a file, and the job's data is in memory");
    return QL_OK;
}

ql_status ql_given_read(ql_loading *loading, const ql_model_data *data) {
    size_t width = data->input_count + data->output_count;
    QL_TRY(refuse_keys(loading->request));
    if (data->input_count == 0 || data->output_count == 0 || data->rows == 0 || !data->columns ||
        !data->values)
        return ql_fail(QL_INVALID, ORIGIN " needs an input, an output and a row");
    if (width < data->input_count || width > QL_COLUMN_LIMIT || data->rows > INT32_MAX)
        return ql_fail(QL_INVALID, ORIGIN " passes the limit of %d columns or %d rows", QL_COLUMN_LIMIT,
                       INT32_MAX);
    loading->schema = ql_schema_new(data->input_count, data->output_count);
    loading->roles = calloc(width, sizeof *loading->roles);
    if (!loading->schema || !loading->roles)
        return ql_out_of_memory();
    loading->table = (ql_table){.origin = ORIGIN, .width = width, .has_header = has_name(data->columns)};
    loading->schema->named = loading->table.has_header;
    loading->schema->interpreted = true;
    loading->schema->table_width = width;
    loading->rows_read = data->rows;
    loading->reason = "as asked";
    QL_TRY(ql_frame_start(loading->frame, width));
    for (size_t i = 0; i < width; i++)
        QL_TRY(set_column(loading, data, i));
    QL_TRY(copy_values(loading, data));
    for (size_t i = 0; i < data->input_count; i++)
        if (has_labels(&data->columns[i]))
            QL_TRY(read_input_labels(loading, &data->columns[i], i));
    return QL_OK;
}
