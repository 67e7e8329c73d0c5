#include "dataset/schema.h"

#include <stdlib.h>

ql_schema *ql_schema_new(size_t input_fields, size_t target_fields) {
    ql_schema *schema = calloc(1, sizeof *schema);
    ql_schema_field *fields = calloc(input_fields + target_fields, sizeof *fields);
    if (!schema || !fields) {
        free(schema);
        free(fields);
        return NULL;
    }
    schema->fields = fields;
    schema->field_count = input_fields + target_fields;
    schema->input_fields = input_fields;
    return schema;
}

void ql_schema_free(ql_schema *schema) {
    if (!schema)
        return;
    for (size_t i = 0; i < schema->field_count; i++) {
        ql_labels_free(&schema->fields[i].labels);
        free(schema->fields[i].shares);
        free(schema->fields[i].decision_weights);
    }
    ql_labels_free(&schema->names);
    ql_labels_free(&schema->missing);
    free(schema->fields);
    free(schema);
}

static bool copy_labels(ql_labels *to, const ql_labels *from) {
    for (size_t i = 0; i < from->count; i++)
        if (ql_labels_add(to, ql_label(from, i)) == QL_NONE)
            return false;
    return true;
}

static double *copy_numbers(const double *numbers, size_t count) {
    double *copy = numbers ? malloc(count * sizeof *copy) : NULL;
    return copy ? memcpy(copy, numbers, count * sizeof *copy) : NULL;
}

static bool copy_field(ql_schema_field *to, const ql_schema_field *from) {
    *to = *from;
    to->labels = (ql_labels){0};
    to->shares = copy_numbers(from->shares, from->labels.count);
    to->decision_weights = copy_numbers(from->decision_weights, from->labels.count);
    if ((from->shares && !to->shares) || (from->decision_weights && !to->decision_weights))
        return false;
    return copy_labels(&to->labels, &from->labels);
}

ql_schema *ql_schema_copy(const ql_schema *schema) {
    ql_schema *copy = ql_schema_new(schema->input_fields, schema->field_count - schema->input_fields);
    bool whole =
        copy && copy_labels(&copy->names, &schema->names) && copy_labels(&copy->missing, &schema->missing);
    for (size_t i = 0; whole && i < schema->field_count; i++)
        whole = copy_field(&copy->fields[i], &schema->fields[i]);
    if (!whole) {
        ql_schema_free(copy);
        return NULL;
    }
    copy->named = schema->named;
    copy->interpreted = schema->interpreted;
    copy->decimal = schema->decimal;
    copy->table_width = schema->table_width;
    return copy;
}

size_t ql_schema_field_units(const ql_schema_field *field) {
    switch (field->type) {
    case QL_SCHEMA_FIELD_CATEGORY:
        return field->labels.count;
    case QL_SCHEMA_FIELD_CLASS:
        return field->labels.count == 2 ? 1 : field->labels.count;
    case QL_SCHEMA_FIELD_UNUSED:
        return 0;
    case QL_SCHEMA_FIELD_TIME:
        return 1 + 2 * field->period_count;
    default:
        return 1;
    }
}

void ql_schema_put_unit_name(const ql_schema_field *field, size_t unit, ql_writer *out) {
    if (field->type == QL_SCHEMA_FIELD_TIME && unit > 0)
        ql_put_format(out, " (%s, %s days)", unit % 2 ? "cos" : "sin",
                      ql_number_format(field->periods[(unit - 1) / 2], 4).text);
    else if (unit < field->labels.count)
        ql_put_format(out, "=%s",
                      *ql_label(&field->labels, unit) ? ql_label(&field->labels, unit) : "(missing)");
}

static size_t count_units(const ql_schema *schema, size_t from, size_t to) {
    size_t units = 0;
    for (size_t i = from; i < to; i++)
        units += ql_schema_field_units(&schema->fields[i]);
    return units;
}

size_t ql_schema_input_units(const ql_schema *schema) {
    return count_units(schema, 0, schema->input_fields);
}

size_t ql_schema_output_units(const ql_schema *schema) {
    return count_units(schema, schema->input_fields, schema->field_count);
}

ql_output_kind ql_schema_output_kind(const ql_schema *schema) {
    const ql_schema_field *first = &schema->fields[schema->input_fields];
    if (first->type == QL_SCHEMA_FIELD_NUMBER)
        return QL_OUTPUT_VALUES;
    return ql_schema_field_units(first) == 1 ? QL_OUTPUT_BITS : QL_OUTPUT_CLASSES;
}

size_t ql_schema_field_choice(const ql_schema_field *field, const float *units) {
    size_t count = ql_schema_field_units(field), best = 0;
    const double *weights = field->decision_weights;
    if (count == 1)
        return weights ? weights[1] * units[0] > weights[0] * (1.0 - units[0]) : units[0] > 0.5F;
    for (size_t i = 1; i < count; i++)
        if (weights ? weights[i] * units[i] > weights[best] * units[best] : units[i] > units[best])
            best = i;
    return best;
}
