/* model.json is laid out by hand, a column or a unit to a line, so that people can read and compare it. */
#include "model/parts.h"

#include <jansson.h>

static int append(const char *text, size_t size, void *out) {
    ql_put_raw(out, text, size);
    return 0;
}

static ql_status put_string(ql_writer *out, const char *text) {
    json_t *string = json_string(text);
    int failed = json_dump_callback(string, append, out, JSON_ENCODE_ANY);
    json_decref(string);
    return failed ? ql_out_of_memory() : QL_OK;
}

static ql_status put_labels(ql_writer *out, const ql_labels *labels) {
    ql_put_format(out, "[");
    for (size_t i = 0; i < labels->count; i++) {
        ql_put_format(out, "%s", i ? ", " : "");
        QL_TRY(put_string(out, ql_label(labels, i)));
    }
    ql_put_format(out, "]");
    return QL_OK;
}

static ql_status put_unit(ql_writer *out, const char *key, const ql_unit *unit) {
    if (!*unit->text)
        return QL_OK;
    ql_put_format(out, ", \"%s\": ", key);
    return put_string(out, unit->text);
}

static ql_status put_field(ql_writer *out, const ql_schema_field *field, const char *name) {
    ql_put_format(out, "    {\"name\": ");
    QL_TRY(put_string(out, name));
    ql_put_format(out, ", \"column\": %zu, \"type\": \"%s\"", field->position + 1,
                  ql_model_type_names[field->type]);
    if (field->type == QL_SCHEMA_FIELD_NUMBER || field->type == QL_SCHEMA_FIELD_TIME)
        ql_put_format(out, ", \"mean\": %s, \"scale\": %s", ql_number_format(field->mean, 0).text,
                      ql_number_format(field->scale, 0).text);
    if (field->type == QL_SCHEMA_FIELD_TIME) {
        ql_put_format(out, ", \"dates\": \"%s\", \"periods\": [", ql_date_order_names[field->order]);
        for (size_t i = 0; i < field->period_count; i++)
            ql_put_format(out, "%s%s", i ? ", " : "", ql_number_format(field->periods[i], 0).text);
        ql_put_format(out, "]");
    }
    QL_TRY(put_unit(out, "unit", &field->unit));
    QL_TRY(put_unit(out, "units_row", &field->units_row));
    if (field->labels.count > 0) {
        ql_put_format(out, "%s, \"labels\": ", field->codes ? ", \"codes\": true" : "");
        QL_TRY(put_labels(out, &field->labels));
    }
    for (size_t i = 0; field->shares && i < field->labels.count; i++)
        ql_put_format(out, "%s%s", i ? ", " : ", \"shares\": [", ql_number_format(field->shares[i], 0).text);
    for (size_t i = 0; field->decision_weights && i < field->labels.count; i++)
        ql_put_format(out, "%s%s", i ? ", " : ", \"decision_weights\": [",
                      ql_number_format(field->decision_weights[i], 0).text);
    ql_put_format(out, "%s}", field->shares || field->decision_weights ? "]" : "");
    return QL_OK;
}

static ql_status put_fields(ql_writer *out, const char *key, const ql_schema *schema, size_t first,
                            size_t end) {
    ql_put_format(out, "  \"%s\": [\n", key);
    for (size_t i = first; i < end; i++) {
        QL_TRY(put_field(out, &schema->fields[i], ql_label(&schema->names, i)));
        ql_put_format(out, "%s\n", i + 1 < end ? "," : "");
    }
    ql_put_format(out, "  ],\n");
    return QL_OK;
}

/* Nine digits give back every float exactly. */
static void put_weights(ql_writer *out, const ql_model *model, size_t first, size_t count, size_t stride) {
    int digits = model->exact_weights ? 0 : 9;
    ql_put_format(out, "[");
    for (size_t i = 0; i < count; i++)
        ql_put_format(out, "%s%s", i ? ", " : "",
                      ql_number_format(ql_model_weight(model, first + i * stride), digits).text);
    ql_put_format(out, "]");
}

static void put_layer(ql_writer *out, const ql_model *model, const ql_layer *layer, size_t first) {
    size_t stride = layer->inputs + 1;
    ql_put_format(out, "    {\"activation\": \"%s\",\n     \"weights\": [",
                  ql_model_activation_names[layer->activation]);
    for (size_t unit = 0; unit < layer->units; unit++) {
        ql_put_format(out, "%s\n       ", unit ? "," : "");
        put_weights(out, model, first + unit * stride, layer->inputs, 1);
    }
    ql_put_format(out, "],\n     \"bias\": ");
    put_weights(out, model, first + layer->inputs, layer->units, stride);
    ql_put_format(out, "}");
}

/* A reader of format 1 would get these wrong. */
static int format_of(const ql_schema *schema) {
    bool newer = schema->decimal == ',';
    for (const ql_schema_field *field = schema->fields; field < schema->fields + schema->field_count; field++)
        newer |= field->type == QL_SCHEMA_FIELD_TIME || *field->unit.text ||
                 ql_labels_find(&field->labels, QL_MISSING_LABEL) != QL_NONE;
    return newer ? 2 : 1;
}

ql_status ql_model_encode(const ql_model *model, ql_writer *out) {
    const ql_schema *schema = model->schema;
    ql_put_format(out, "{\n  \"format\": %d,\n  \"table\": {\"columns\": %zu, \"header\": %s, \"missing\": ",
                  format_of(schema), schema->table_width, schema->named ? "true" : "false");
    QL_TRY(put_labels(out, &schema->missing));
    if (schema->interpreted)
        ql_put_format(out, ", \"decimal\": \"%s\"",
                      schema->decimal == ',' ? "comma"
                      : schema->decimal      ? "point"
                                             : "unknown");
    ql_put_format(out, "},\n");
    QL_TRY(put_fields(out, "inputs", schema, 0, schema->input_fields));
    QL_TRY(put_fields(out, "outputs", schema, schema->input_fields, schema->field_count));

    if (model->exact_weights)
        ql_put_format(out, "  \"precision\": \"double\",\n");
    ql_put_format(out, "  \"layers\": [");
    for (size_t i = 0, first = 0; i < model->network.layer_count; i++) {
        const ql_layer *layer = &model->network.layers[i];
        ql_put_format(out, "%s\n", i ? "," : "");
        put_layer(out, model, layer, first);
        first += ql_layer_weight_count(layer);
    }
    ql_put_format(out, "\n  ]\n}\n");
    return ql_writer_status(out);
}
