/* Saying what was read, so that a misread table is seen before it is trained on. */
#include "dataset/loading.h"

enum { LISTED = 10 };

static void describe_file(const ql_loading *loading, ql_writer *out) {
    static const char marks[] = ",;\t ";
    static const char *const names[] = {"commas", "semicolons", "tabs", "spaces"};
    const ql_table *table = &loading->table;
    if (loading->request->keys->phase.given) {
        ql_put_format(out, "data: %zu rows of %zu columns in memory\n", loading->rows_read, table->width);
        return;
    }
    const char *mark = strchr(marks, table->separator), other[] = {'"', table->separator, '"', '\0'};
    ql_put_format(out, "data: %s, %s%zu rows of %zu columns separated by %s, %s%s\n", table->origin,
                  table->row_limit ? "the first " : "", loading->rows_read, table->width,
                  mark ? names[mark - marks] : other,
                  table->notation.decimal == ',' ? "with decimal commas, " : "",
                  table->has_header ? "with a header" : "with no header");
}

/* Begins an item of a list, or ends a list that has grown too long and gives false. */
static bool begin_item(size_t index, size_t count, ql_writer *out) {
    if (index == LISTED)
        ql_put_format(out, " and %zu more", count - LISTED);
    else if (index < LISTED)
        ql_put_format(out, "%s", index ? ", " : " ");
    return index < LISTED;
}

static void describe_time(const ql_schema_field *field, ql_writer *out) {
    ql_put_format(out, " (%s%strend", field->order ? ql_date_order_names[field->order] : "",
                  field->order ? "; " : "");
    for (size_t i = 0; i < field->period_count; i++) {
        double days = field->periods[i];
        ql_put_format(out, "%s",
                      days == 1    ? ", daily cycle"
                      : days == 7  ? ", weekly cycle"
                      : days > 365 ? ", yearly cycle"
                                   : "");
    }
    ql_put_format(out, ")");
}

static void list_inputs(const ql_schema *schema, ql_schema_field_type type, const char *heading,
                        ql_writer *out) {
    size_t count = 0, listed = 0;
    for (size_t i = 0; i < schema->input_fields; i++)
        count += schema->fields[i].type == type;
    if (count == 0)
        return;
    ql_put_format(out, "inputs: %zu %s:", count, heading);
    for (size_t i = 0; i < schema->input_fields; i++) {
        if (schema->fields[i].type != type || !begin_item(listed++, count, out))
            continue;
        if (schema->named)
            ql_put_format(out, "%s", ql_shown(ql_label(&schema->names, i)));
        else
            ql_put_format(out, "%s%zu",
                          listed > 1  ? ""
                          : count > 1 ? "columns "
                                      : "column ",
                          schema->fields[i].position + 1);
        if (type == QL_SCHEMA_FIELD_CATEGORY)
            ql_put_format(out, " (%zu labels)", schema->fields[i].labels.count);
        if (*schema->fields[i].unit.text)
            ql_put_format(out, " (in %s)", ql_shown(schema->fields[i].unit.text));
        if (type == QL_SCHEMA_FIELD_TIME)
            describe_time(&schema->fields[i], out);
    }
    ql_put_format(out, "\n");
}

static void list_classes(const ql_loading *loading, size_t field, ql_writer *out) {
    const ql_labels *labels = &loading->schema->fields[field].labels;
    ql_put_format(out, "classes: %zu:", labels->count);
    for (size_t label = 0; label < labels->count && begin_item(label, labels->count, out); label++) {
        size_t rows = 0;
        for (size_t row = 0; row < loading->frame->rows; row++)
            rows += ql_frame_row(loading->frame, row)[field] == (double)label;
        ql_put_format(out, "%s (%zu row%s)", ql_shown(ql_label(labels, label)), rows, ql_plural(rows));
    }
    ql_put_format(out, "\n");
}

void ql_describe_split(const ql_request *request, const ql_dataset *dataset, ql_writer *out) {
    bool in_proportion = !dataset->truth_table && dataset->output_kind != QL_OUTPUT_VALUES;
    size_t all = dataset->train.rows + dataset->test.rows;
    ql_put_format(out, "rows: %zu to train on", request->folds ? all : dataset->train.rows);
    if (request->folds)
        ql_put_format(out, ", after scoring in %zu random folds%s\n", request->folds,
                      in_proportion ? ", each class in proportion" : "");
    else if (dataset->test.rows == 0)
        ql_put_format(out, ", none held out\n");
    else if (request->test_path)
        ql_put_format(out, ", %zu to test on from %s\n", dataset->test.rows,
                      ql_text_origin(request->test_path));
    else if (request->split_last)
        ql_put_format(out, ", the last %zu held out\n", dataset->test.rows);
    else
        ql_put_format(out, ", %zu held out at random%s\n", dataset->test.rows,
                      in_proportion ? ", each class in proportion" : "");
    if (!request->folds && dataset->test.rows > 0 && request->phase_count > 1)
        ql_put_format(out, "then: the saved model is trained on all %zu rows\n", all);
}

void ql_describe_table(const ql_loading *loading, const ql_dataset *dataset, ql_writer *out) {
    const ql_schema *schema = loading->schema;
    size_t targets = schema->field_count - schema->input_fields;
    bool regression = dataset->output_kind == QL_OUTPUT_VALUES;
    describe_file(loading, out);
    list_inputs(schema, QL_SCHEMA_FIELD_NUMBER, "numeric", out);
    list_inputs(schema, QL_SCHEMA_FIELD_TIME, "of dates or times", out);
    list_inputs(schema, QL_SCHEMA_FIELD_CATEGORY, "categorical", out);
    ql_put_format(out, "task: %s", regression ? "regress" : "classify");
    for (size_t i = 0; i < targets && begin_item(i, targets, out); i++)
        ql_put_format(out, "%s", ql_shown(ql_label(&schema->names, schema->input_fields + i)));
    ql_put_format(out, ", %s\n", loading->reason);
    if (!regression && targets == 1)
        list_classes(loading, schema->input_fields, out);
    ql_describe_split(loading->request, dataset, out);
    ql_put_raw(out, loading->notes.data, loading->notes.size);
}
