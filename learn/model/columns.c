/* A model's columns, as users' programs see them. */
#include "model/parts.h"

#include <stdlib.h>

static const char *const bit_labels[] = {"0", "1"};

static ql_model_kind kind_of(const ql_schema_field *field) {
    if (field->type == QL_SCHEMA_FIELD_UNUSED)
        return QL_MODEL_UNUSED;
    if (field->type == QL_SCHEMA_FIELD_TIME)
        return QL_MODEL_TIMES;
    if (field->labels.count == 0)
        return QL_MODEL_NUMBERS;
    return field->codes ? QL_MODEL_CODES : QL_MODEL_LABELS;
}

ql_status ql_model_list_columns(ql_model *model) {
    const ql_schema *schema = model->schema;
    size_t label_count = 0;
    for (size_t i = 0; i < schema->field_count; i++)
        label_count += schema->fields[i].labels.count;
    /* The lists of labels follow the columns, in the same block. */
    model->columns =
        malloc(schema->field_count * sizeof *model->columns + (label_count + 1) * sizeof(char *));
    if (!model->columns)
        return ql_out_of_memory();
    const char **labels = (const char **)(model->columns + schema->field_count);
    for (size_t i = 0; i < schema->field_count; i++) {
        const ql_schema_field *field = &schema->fields[i];
        const char *name = schema->named ? ql_label(&schema->names, i) : "";
        if (field->type == QL_SCHEMA_FIELD_BIT && i >= schema->input_fields)
            model->columns[i] = (ql_model_column){name, QL_MODEL_CODES, 2, bit_labels};
        else
            model->columns[i] = (ql_model_column){name, kind_of(field), field->labels.count, labels};
        for (size_t label = 0; label < field->labels.count; label++)
            *labels++ = ql_label(&field->labels, label);
    }
    return QL_OK;
}

const ql_model_column *ql_model_inputs(const ql_model *model, size_t *count) {
    *count = model->schema->input_fields;
    return model->columns;
}

const ql_model_column *ql_model_outputs(const ql_model *model, size_t *count) {
    *count = model->schema->field_count - model->schema->input_fields;
    return model->columns + model->schema->input_fields;
}
