/* Reading a further table for a schema that is fixed. */
#include "dataset/loading.h"

#include <math.h>

static bool is_needed(const ql_schema *schema, size_t field, bool targets) {
    return schema->fields[field].type != QL_SCHEMA_FIELD_UNUSED && (targets || field < schema->input_fields);
}

static ql_status match_names(const ql_schema *schema, const ql_table *table, bool targets, ql_frame *frame) {
    ql_matcher matcher;
    ql_status status = ql_matcher_start(&matcher, &table->names);
    for (size_t i = 0; status == QL_OK && i < schema->field_count; i++) {
        const char *name = ql_label(&schema->names, i);
        if (!is_needed(schema, i, targets))
            continue;
        size_t *position = &frame->columns[i].position;
        status = ql_matcher_find(&matcher, name, position);
        /* "x" is no stand-in for "X" where the model knows both. */
        size_t owner =
            *position == QL_NONE ? i : ql_labels_find(&schema->names, ql_label(&table->names, *position));
        if (status == QL_OK && (*position == QL_NONE || (owner != i && owner != QL_NONE))) {
            status = ql_fail(QL_INVALID, "%s:%zu: there is no column \"%s\", which the model needs",
                             table->origin, table->first_line, ql_shown(name));
            ql_table_suggest(table, name, &schema->names);
        }
    }
    ql_matcher_free(&matcher);
    return status;
}

static size_t fields_before(const ql_schema *schema, size_t first, size_t end, size_t position) {
    size_t count = 0;
    for (size_t i = first; i < end; i++)
        count += schema->fields[i].position < position;
    return count;
}

/* The table has all the columns of the first one, or all but the targets, or only the inputs, or only those
 * that are used. */
static ql_status match_positions(const ql_schema *schema, const ql_table *table, bool targets,
                                 ql_frame *frame) {
    size_t whole = schema->table_width, inputs = schema->input_fields;
    size_t untargeted = whole - (schema->field_count - inputs);
    size_t used = 0;
    for (size_t i = 0; i < inputs; i++)
        used += is_needed(schema, i, false);
    if (table->width != whole &&
        (targets || (table->width != untargeted && table->width != inputs && table->width != used))) {
        ql_error_format("%s:%zu: the table has %zu column%s; with no names to match, it needs the training "
                        "table's %zu",
                        table->origin, table->first_line, table->width, ql_plural(table->width), whole);
        return targets ? QL_INVALID
                       : ql_fail(QL_INVALID, "%s, or %zu without the target", ql_error_text(), untargeted);
    }
    for (size_t i = 0, next = 0; i < schema->field_count; i++) {
        size_t position = schema->fields[i].position;
        if (table->width == untargeted)
            position -= fields_before(schema, inputs, schema->field_count, position);
        else if (table->width != whole)
            position = table->width == inputs ? i : next;
        if (is_needed(schema, i, targets)) {
            frame->columns[i].position = position;
            next++;
        }
    }
    return QL_OK;
}

static ql_cell_kind cell_kind(const ql_schema_field *field) {
    if (field->type == QL_SCHEMA_FIELD_CATEGORY || field->type == QL_SCHEMA_FIELD_CLASS)
        return field->codes ? QL_CELLS_CODES : QL_CELLS_LABELS;
    if (field->type == QL_SCHEMA_FIELD_TIME)
        return QL_CELLS_TIMES;
    if (*field->unit.text)
        return QL_CELLS_AMOUNTS;
    return field->type == QL_SCHEMA_FIELD_BIT ? QL_CELLS_BITS : QL_CELLS_NUMBERS;
}

ql_column ql_further_column(const ql_schema_field *field) {
    return (ql_column){
        .position = QL_NONE, .kind = cell_kind(field), .order = field->order, .unit = field->unit};
}

ql_cell_hints ql_further_hints(const ql_schema *schema) {
    return (ql_cell_hints){
        .missing = &schema->missing, .interpret = schema->interpreted, .decimal = schema->decimal};
}

/* Even a model that had no header has names: "column 2" and so on. */
static bool goes_by_name(const ql_schema *schema, const ql_table *table, bool targets) {
    for (size_t i = 0; !schema->named && i < schema->field_count; i++)
        if (is_needed(schema, i, targets) &&
            ql_labels_find(&table->names, ql_label(&schema->names, i)) == QL_NONE)
            return false;
    return table->has_header;
}

/* A header that no name confirms could be a row with words for missing values, such as A,-,-. */
static ql_status check_header(const ql_table *table, const ql_frame *frame) {
    for (size_t i = 0; i < frame->width; i++) {
        if (frame->columns[i].position == QL_NONE || frame->columns[i].kind != QL_CELLS_NUMBERS)
            continue;
        const char *name = ql_label(&table->names, frame->columns[i].position), *letter = name;
        while (*letter && !(*letter & 0x80) && ((*letter | 0x20) < 'a' || (*letter | 0x20) > 'z'))
            letter++;
        if (!*letter || strstr(name, " (column "))
            return ql_fail(QL_INVALID,
                           "%s:%zu: this row may be the columns' names or the first row of data; set header "
                           "(--header) to yes or no",
                           table->origin, table->first_line);
    }
    return QL_OK;
}

/* Only the training table's own units are surely no row of data. */
static bool has_known_units(const ql_schema *schema, const ql_table *table, const ql_frame *frame) {
    for (size_t i = 0; i < frame->width; i++)
        if (frame->columns[i].position != QL_NONE &&
            strcmp(ql_table_unit(table, frame->columns[i].position).text, schema->fields[i].units_row.text) !=
                0)
            return false;
    return true;
}

/* A few rows of -999 would make the scores, or their answers, meaningless. */
static ql_status check_far_values(const ql_schema *schema, const ql_table *table, const ql_frame *frame,
                                  bool targets, ql_writer *notes) {
    enum { FAR = 10 }; /* standard deviations */
    bool is_noted = false;
    for (size_t row = 0; row < frame->rows; row++) {
        for (size_t i = 0; i < frame->width; i++) {
            const ql_schema_field *field = &schema->fields[i];
            double value = ql_frame_row(frame, row)[i];
            if (!(fabs(value - field->mean) > FAR * field->scale) || field->type != QL_SCHEMA_FIELD_NUMBER ||
                fabs(value - field->mean) < fabs(field->mean) / 2 || !ql_is_usual_sentinel(value))
                continue;
            ql_column_title title = ql_table_title(table, frame->columns[i].position);
            ql_numeral shown = ql_number_format(value, 0);
            if (targets)
                return ql_fail(QL_INVALID,
                               "%s: %s holds %s, far from any training row; if that stands for a missing "
                               "value, write NA, or train with it listed under missing (--missing=%s)",
                               table->origin, title.text, shown.text, shown.text);
            /* A skewed column, such as a count, may really hold a 99 that is this far out. */
            if (value < 0 || fabs(value - field->mean) > FAR * FAR * field->scale)
                return ql_fail(QL_INVALID,
                               "%s: %s holds %s, far from any training row, so the answer would mean "
                               "nothing; write NA for a "
                               "missing value, or change the last digit of a real one",
                               table->origin, title.text, shown.text);
            if (!is_noted)
                ql_put_format(
                    notes,
                    "note: %s: %s holds %s, far from any training row; if that stands for a missing "
                    "value, write NA\n",
                    table->origin, title.text, shown.text);
            is_noted = true;
        }
    }
    return QL_OK;
}

ql_status ql_further_open(const ql_schema *schema, const char *path, const ql_table_keys *keys, bool targets,
                          ql_table *table, ql_frame *frame) {
    ql_header_hints hints = {
        .names = &schema->names, .complete = true, .every_row = !targets, .cells = ql_further_hints(schema)};
    QL_TRY(ql_table_open(table, path, keys, hints));
    QL_TRY(ql_frame_start(frame, schema->field_count));
    for (size_t i = 0; i < schema->field_count; i++)
        frame->columns[i] = ql_further_column(&schema->fields[i]);
    bool by_name = goes_by_name(schema, table, targets);
    QL_TRY(by_name ? match_names(schema, table, targets, frame)
                   : match_positions(schema, table, targets, frame));
    if (table->units.count > 0 && !targets && !has_known_units(schema, table, frame))
        ql_table_drop_units(table);
    if (by_name)
        return QL_OK;
    if (table->has_header && !(keys && keys->header))
        QL_TRY(check_header(table, frame));
    return ql_check_positions(schema, table, frame);
}

ql_status ql_further_read(const ql_schema *schema, ql_table *table, ql_frame *frame, ql_writer *notes) {
    QL_TRY(ql_frame_read(frame, table, &schema->missing));
    ql_table_note(table, notes);
    if (schema->interpreted)
        QL_TRY(check_far_values(schema, table, frame, !table->every_row, notes));
    return ql_encoding_align(schema, frame, table->origin, notes);
}

ql_status ql_read_encoded(const ql_schema *schema, const char *path, const ql_table_keys *keys, bool targets,
                          ql_frame *frame, ql_writer *notes) {
    ql_table table;
    ql_status status = ql_further_open(schema, path, keys, targets, &table, frame);
    if (status == QL_OK)
        status = ql_further_read(schema, &table, frame, notes);
    ql_table_close(&table);
    return status;
}
