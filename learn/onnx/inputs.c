/* From a table's columns to the first layer's units, as dataset/encoding.c has it. */
#include "onnx/parts.h"

#include <math.h>
#include <stdlib.h>

bool ql_export_numbers_of_labels(const ql_export *export, size_t field) {
    const ql_model_column *column = &export->model->columns[field];
    bool numeric = column->kind == QL_MODEL_CODES;
    for (size_t i = 0; numeric && i < column->label_count; i++) {
        double *number = &export->numbers[i];
        const char *label = column->labels[i];
        if (strcmp(label, QL_MISSING_LABEL) == 0)
            *number = NAN;
        else
            numeric = ql_number_parse(label, QL_PLAIN_NOTATION, number) && fabs(*number) < 0x1p53 &&
                      strcmp(ql_number_format(*number, 0).text, label) == 0;
    }
    return numeric;
}

static ql_onnx_value row_of(const ql_export *export, size_t count, const double *numbers) {
    return ql_onnx_constant(export->graph, QL_ONNX_DOUBLE, 0, count, numbers);
}

/* A matrix of the `count` columns of numbers from `first` on. */
static ql_status take_numbers(const ql_export *export, size_t first, size_t count, ql_onnx_value *values) {
    if (export->matrix) {
        *values = ql_onnx_columns(export->graph, export->matrix, first, count);
        return QL_OK;
    }
    ql_onnx_value *columns = calloc(count, sizeof *columns);
    if (!columns)
        return ql_out_of_memory();
    for (size_t i = 0; i < count; i++) {
        ql_onnx_input(export->graph, export->ports[first + i], QL_ONNX_DOUBLE, 0);
        columns[i] = ql_onnx_as_column(export->graph, export->ports[first + i]);
    }
    *values = ql_onnx_join(export->graph, columns, count);
    free(columns);
    return QL_OK;
}

/* NaN, and the numbers that the user listed as missing. */
static ql_onnx_value find_gaps(const ql_export *export, ql_onnx_value values) {
    ql_onnx_graph *graph = export->graph;
    const ql_labels *words = &export->schema->missing;
    ql_onnx_value gaps = QL_ONNX(graph, "IsNaN", values);
    for (size_t i = 0; i < words->count; i++) {
        double number;
        if (ql_number_parse(ql_label(words, i), QL_PLAIN_NOTATION, &number))
            gaps = QL_ONNX(graph, "Or", gaps,
                           QL_ONNX(graph, "Equal", values, ql_onnx_scalar(graph, QL_ONNX_DOUBLE, number)));
    }
    return gaps;
}

static ql_onnx_value zero_in(const ql_export *export, ql_onnx_value gaps, ql_onnx_value units) {
    return QL_ONNX(export->graph, "Where", gaps, ql_onnx_scalar(export->graph, QL_ONNX_DOUBLE, 0), units);
}

static ql_onnx_value standardised(const ql_export *export, size_t first, size_t count, ql_onnx_value values) {
    const ql_schema_field *fields = export->schema->fields + first;
    for (size_t i = 0; i < count; i++)
        export->numbers[i] = fields[i].mean;
    ql_onnx_value centred = QL_ONNX(export->graph, "Sub", values, row_of(export, count, export->numbers));
    for (size_t i = 0; i < count; i++)
        export->numbers[i] = fields[i].scale;
    return QL_ONNX(export->graph, "Div", centred, row_of(export, count, export->numbers));
}

/* The cosines are shifted sines, since runtimes have long had only Sin in double. */
static ql_onnx_value time_units(const ql_export *export, size_t index, ql_onnx_value days) {
    ql_onnx_graph *graph = export->graph;
    const ql_schema_field *field = &export->schema->fields[index];
    ql_onnx_value parts[2] = {standardised(export, index, 1, days)};
    size_t count = 2 * field->period_count;
    double rates[2 * QL_MOST_PERIODS] = {0}, shifts[2 * QL_MOST_PERIODS] = {0};
    for (size_t i = 0; i < count; i++) {
        rates[i] = 2 * M_PI / field->periods[i / 2];
        shifts[i] = i % 2 ? 0 : M_PI / 2;
    }
    if (count > 0) {
        ql_onnx_value angles = QL_ONNX(graph, "Mul", days, row_of(export, count, rates));
        parts[1] = QL_ONNX(graph, "Sin", QL_ONNX(graph, "Add", angles, row_of(export, count, shifts)));
    }
    ql_onnx_value units = ql_onnx_join(graph, parts, count > 0 ? 2 : 1);
    return zero_in(export, QL_ONNX(graph, "IsNaN", days), units);
}

/* ONNX cannot fold a text's case, so the graph lists the likely spellings: as it is, in lower case, in upper
 * case, and with a capital. */
static bool add_spellings(ql_labels *spellings, const char *label) {
    char *text = strdup(label);
    bool added = text && ql_labels_add(spellings, label) != QL_NONE;
    for (int style = 0; added && style < 3; style++) {
        for (char *at = text; *at; at++) {
            bool upper = style == 1 || (style == 2 && at == text);
            if ((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z')
                *at = (char)(upper ? *at & ~0x20 : *at | 0x20);
        }
        added = ql_labels_add(spellings, text) != QL_NONE;
    }
    free(text);
    return added;
}

static bool list_spellings(const ql_schema *schema, const ql_labels *labels, ql_labels *spellings) {
    bool added = true;
    for (size_t i = 0; added && i < labels->count; i++)
        added = add_spellings(spellings, ql_label(labels, i));
    for (size_t i = 0; added && i < schema->missing.count; i++)
        added = ql_labels_add(spellings, ql_label(&schema->missing, i)) != QL_NONE;
    for (size_t i = 0; added && ql_missing_words[i]; i++)
        added = ql_labels_add(spellings, ql_missing_words[i]) != QL_NONE;
    return added;
}

/* Declares an input of text, and gives a column with each label's place, or -1. Our own reader says what each
 * spelling means. */
static ql_status take_labels(const ql_export *export, size_t index, ql_onnx_value *places) {
    ql_onnx_graph *graph = export->graph;
    const ql_labels *labels = &export->schema->fields[index].labels;
    ql_labels spellings = {0};
    bool listed = list_spellings(export->schema, labels, &spellings);
    const char **cells = calloc(spellings.count + 1, sizeof *cells);
    double *numbers = calloc(spellings.count + 1, sizeof *numbers);
    ql_status status = listed && cells && numbers ? QL_OK : ql_out_of_memory();
    for (size_t i = 0; status == QL_OK && i < spellings.count; i++)
        cells[i] = ql_label(&spellings, i);
    if (status == QL_OK)
        status = ql_model_read_cells(export->model, index, cells, spellings.count, numbers);
    if (status == QL_OK) {
        size_t gap = ql_labels_find(labels, QL_MISSING_LABEL);
        for (size_t i = 0; i < spellings.count; i++)
            if (isnan(numbers[i]))
                numbers[i] = gap == QL_NONE ? -1 : (double)gap;
        ql_onnx_input(graph, export->ports[index], QL_ONNX_STRING, 0);
        ql_onnx_value found = ql_onnx_look_up(graph, export->ports[index], &spellings, numbers, -1);
        *places = ql_onnx_as_column(graph, ql_onnx_cast(graph, found, QL_ONNX_DOUBLE));
    }
    free(cells);
    free(numbers);
    ql_labels_free(&spellings);
    return status;
}

static ql_status category_units(const ql_export *export, size_t index, ql_onnx_value *units) {
    ql_onnx_graph *graph = export->graph;
    const ql_schema_field *field = &export->schema->fields[index];
    size_t count = field->labels.count, gap = ql_labels_find(&field->labels, QL_MISSING_LABEL);
    bool numeric = ql_export_numbers_of_labels(export, index);
    ql_onnx_value values;
    QL_TRY(numeric ? take_numbers(export, index, 1, &values) : take_labels(export, index, &values));
    for (size_t i = 0; !numeric && i < count; i++)
        export->numbers[i] = (double)i;
    ql_onnx_value matches = QL_ONNX(graph, "Equal", values, row_of(export, count, export->numbers));
    ql_onnx_value ones = ql_onnx_cast(graph, matches, QL_ONNX_DOUBLE);
    if (numeric && gap != QL_NONE) {
        for (size_t i = 0; i < count; i++)
            export->numbers[i] = i == gap;
        ones =
            QL_ONNX(graph, "Where", find_gaps(export, values), row_of(export, count, export->numbers), ones);
    }
    ql_onnx_value shares =
        QL_ONNX(graph, "Mul", ql_onnx_row_sums(graph, ones), row_of(export, count, field->shares));
    *units = QL_ONNX(graph, "Sub", ones, shares);
    return QL_OK;
}

static ql_status group_units(const ql_export *export, size_t first, size_t count, ql_onnx_value *units) {
    ql_schema_field_type type = export->schema->fields[first].type;
    if (type == QL_SCHEMA_FIELD_CATEGORY)
        return category_units(export, first, units);
    QL_TRY(take_numbers(export, first, count, units));
    if (type == QL_SCHEMA_FIELD_TIME) {
        *units = time_units(export, first, *units);
    } else if (type == QL_SCHEMA_FIELD_NUMBER) {
        ql_onnx_value gaps = find_gaps(export, *units);
        *units = zero_in(export, gaps, standardised(export, first, count, *units));
    }
    return QL_OK;
}

/* Neighbouring numbers share their nodes, which keeps a wide table's graph small. */
static size_t group_size(const ql_schema *schema, size_t first) {
    ql_schema_field_type type = schema->fields[first].type;
    size_t end = first + 1;
    while (type != QL_SCHEMA_FIELD_CATEGORY && type != QL_SCHEMA_FIELD_TIME && end < schema->input_fields &&
           schema->fields[end].type == type)
        end++;
    return end - first;
}

ql_status ql_export_inputs(const ql_export *export, ql_onnx_value *units) {
    const ql_schema *schema = export->schema;
    if (export->matrix)
        ql_onnx_input(export->graph, export->matrix, QL_ONNX_DOUBLE, schema->input_fields);
    ql_onnx_value *groups = calloc(schema->input_fields, sizeof *groups);
    if (!groups)
        return ql_out_of_memory();
    ql_status status = QL_OK;
    size_t count = 0;
    for (size_t first = 0, size; status == QL_OK && first < schema->input_fields; first += size) {
        size = group_size(schema, first);
        if (schema->fields[first].type != QL_SCHEMA_FIELD_UNUSED)
            status = group_units(export, first, size, &groups[count++]);
    }
    *units = ql_onnx_join(export->graph, groups, count);
    free(groups);
    return status;
}
