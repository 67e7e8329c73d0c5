/* Loading model.json, which may have been edited or cut short. Nothing in it is trusted before it is checked.
 */
#include "model/parts.h"

#include <quadlink/internal/files.h>
#include <quadlink/internal/list.h>

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#define FILE_LIMIT ((size_t)1 << 30)

static ql_status must_be(const char *key, const char *form) {
    return ql_fail(QL_INVALID, "\"%s\" must be %s", key, form);
}

/* Puts the list's entry before the last failure's text. */
static ql_status within(ql_status status, const char *list, size_t index) {
    return status == QL_INVALID ? ql_fail(status, "%s[%zu]: %s", list, index, ql_error_text()) : status;
}

static ql_status read_count(const json_t *object, const char *key, size_t most, size_t *count) {
    double value = json_number_value(json_object_get(object, key));
    if (value < 1 || value > (double)most || value != floor(value))
        return ql_fail(QL_INVALID, "\"%s\" must be a whole number from 1 to %zu", key, most);
    *count = (size_t)value;
    return QL_OK;
}

static ql_status read_choice(const json_t *object, const char *key, const char *const *names, int *index) {
    const char *text = json_string_value(json_object_get(object, key));
    if (!text)
        return must_be(key, "text");
    for (*index = 0; names[*index]; ++*index)
        if (strcmp(text, names[*index]) == 0)
            return QL_OK;
    return ql_fail(QL_INVALID, "unknown %s \"%s\"", key, ql_shown(text));
}

static ql_status add_label(ql_labels *labels, const json_t *text, const char *key) {
    if (!json_is_string(text))
        return must_be(key, "text");
    if (ql_labels_find(labels, json_string_value(text)) != QL_NONE)
        return ql_fail(QL_INVALID, "\"%s\" repeats \"%s\"", key, ql_shown(json_string_value(text)));
    return ql_labels_add(labels, json_string_value(text)) == QL_NONE ? ql_out_of_memory() : QL_OK;
}

static ql_status read_labels(const json_t *object, const char *key, ql_labels *labels) {
    const json_t *list = json_object_get(object, key);
    if (!json_is_array(list))
        return must_be(key, "a list");
    for (size_t i = 0; i < json_array_size(list); i++)
        QL_TRY(add_label(labels, json_array_get(list, i), key));
    return QL_OK;
}

/* Whether it is a list of `count` numbers that each fit a float. */
static bool holds_numbers(const json_t *list, size_t count) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_number(json_array_get(list, i)) ||
            !isfinite((float)json_number_value(json_array_get(list, i))))
            return false;
    return json_array_size(list) == count;
}

static ql_status read_scaling(const json_t *object, ql_schema_field *field) {
    const json_t *mean = json_object_get(object, "mean");
    field->mean = json_number_value(mean);
    field->scale = json_number_value(json_object_get(object, "scale"));
    if (!json_is_number(mean))
        return must_be("mean", "a number");
    return field->scale > 0 ? QL_OK : must_be("scale", "a number above 0");
}

static ql_status read_time(const json_t *object, ql_schema_field *field) {
    int order;
    QL_TRY(read_choice(object, "dates", ql_date_order_names, &order));
    field->order = (ql_date_order)order;
    const json_t *periods = json_object_get(object, "periods");
    if (!json_is_array(periods) || json_array_size(periods) > QL_MOST_PERIODS)
        return must_be("periods", "a list of at most 8 numbers");
    for (; field->period_count < json_array_size(periods); field->period_count++) {
        field->periods[field->period_count] = json_number_value(json_array_get(periods, field->period_count));
        if (field->periods[field->period_count] < 1e-6)
            return must_be("periods", "numbers of at least 1e-6");
    }
    return read_scaling(object, field);
}

static ql_status read_unit(const json_t *object, const char *key, ql_unit *unit) {
    const json_t *text = json_object_get(object, key);
    if (!text)
        return QL_OK;
    if (!json_is_string(text) || json_string_length(text) >= sizeof unit->text)
        return must_be(key, "text of at most 23 bytes");
    memcpy(unit->text, json_string_value(text), json_string_length(text));
    return QL_OK;
}

static ql_status read_decision_weights(const json_t *list, ql_schema_field *field) {
    if (!list)
        return QL_OK;
    size_t count = field->labels.count;
    if (!(field->decision_weights = calloc(count, sizeof *field->decision_weights)))
        return ql_out_of_memory();
    bool valid = holds_numbers(list, count);
    for (size_t i = 0; valid && i < count; i++)
        valid = (field->decision_weights[i] = json_number_value(json_array_get(list, i))) > 0;
    return valid ? QL_OK : must_be("decision_weights", "a number above 0 for each label");
}

static ql_status read_categories(const json_t *object, ql_schema_field *field) {
    QL_TRY(read_labels(object, "labels", &field->labels));
    size_t count = field->labels.count;
    if (count < 2)
        return must_be("labels", "a list of at least two");
    field->codes = json_is_true(json_object_get(object, "codes"));
    if (field->type == QL_SCHEMA_FIELD_CLASS)
        return ql_labels_find(&field->labels, QL_MISSING_LABEL) == QL_NONE
                   ? read_decision_weights(json_object_get(object, "decision_weights"), field)
                   : must_be("labels", "words");
    const json_t *shares = json_object_get(object, "shares");
    if (!holds_numbers(shares, count))
        return must_be("shares", "a number for each label");
    field->shares = calloc(count, sizeof *field->shares);
    if (!field->shares)
        return ql_out_of_memory();
    for (size_t i = 0; i < count; i++)
        field->shares[i] = json_number_value(json_array_get(shares, i));
    return QL_OK;
}

static ql_status read_field(const json_t *object, ql_schema *schema, size_t index) {
    ql_schema_field *field = &schema->fields[index];
    int type;
    size_t column;
    QL_TRY(add_label(&schema->names, json_object_get(object, "name"), "name"));
    QL_TRY(read_count(object, "column", schema->table_width, &column));
    QL_TRY(read_choice(object, "type", ql_model_type_names, &type));
    field->position = column - 1;
    field->type = (ql_schema_field_type)type;
    bool input = index < schema->input_fields;
    if (input ? type == QL_SCHEMA_FIELD_CLASS
              : type == QL_SCHEMA_FIELD_CATEGORY || type == QL_SCHEMA_FIELD_UNUSED ||
                    type == QL_SCHEMA_FIELD_TIME)
        return must_be("type", input ? "number, time, bit, category or unused" : "number, bit or class");
    if (!input && field->type != schema->fields[schema->input_fields].type)
        return must_be("type", "the same for every output");
    QL_TRY(read_unit(object, "unit", &field->unit));
    QL_TRY(read_unit(object, "units_row", &field->units_row));
    if (type == QL_SCHEMA_FIELD_TIME)
        return read_time(object, field);
    if (type == QL_SCHEMA_FIELD_NUMBER)
        return read_scaling(object, field);
    return type == QL_SCHEMA_FIELD_CATEGORY || type == QL_SCHEMA_FIELD_CLASS ? read_categories(object, field)
                                                                             : QL_OK;
}

static ql_status check_columns(const ql_schema *schema) {
    bool *taken = calloc(schema->table_width, sizeof *taken), repeated = false;
    if (!taken)
        return ql_out_of_memory();
    for (size_t i = 0; i < schema->field_count; i++) {
        repeated |= taken[schema->fields[i].position];
        taken[schema->fields[i].position] = true;
    }
    free(taken);
    if (repeated)
        return must_be("column", "different for each input and output");
    return ql_schema_input_units(schema) > 0 ? QL_OK : must_be("inputs", "a list with a column that is used");
}

static ql_status read_schema(const json_t *root, ql_model *model) {
    const json_t *inputs = json_object_get(root, "inputs"), *outputs = json_object_get(root, "outputs");
    const json_t *table = json_object_get(root, "table");
    size_t input_count = json_array_size(inputs), output_count = json_array_size(outputs);
    if (input_count == 0 || output_count == 0)
        return must_be(input_count ? "outputs" : "inputs", "a list of columns");
    if (!json_is_boolean(json_object_get(table, "header")))
        return must_be("table", "an object with columns, header and missing");
    ql_schema *schema = model->schema = ql_schema_new(input_count, output_count);
    if (!schema)
        return ql_out_of_memory();
    schema->named = json_is_true(json_object_get(table, "header"));
    QL_TRY(read_count(table, "columns", QL_COLUMN_LIMIT, &schema->table_width));
    QL_TRY(read_labels(table, "missing", &schema->missing));
    int decimal = 0;
    schema->interpreted = json_object_get(table, "decimal") != NULL;
    if (schema->interpreted)
        QL_TRY(read_choice(table, "decimal", (const char *const[]){"unknown", "point", "comma", NULL},
                           &decimal));
    schema->decimal = "\0.,"[decimal];
    for (size_t i = 0; i < input_count; i++)
        QL_TRY(within(read_field(json_array_get(inputs, i), schema, i), "inputs", i));
    for (size_t i = 0; i < output_count; i++)
        QL_TRY(within(read_field(json_array_get(outputs, i), schema, input_count + i), "outputs", i));
    return check_columns(schema);
}

typedef QL_LIST(double) weight_list;

static ql_status read_layer(const json_t *object, bool last, ql_layer *layer, weight_list *weights) {
    const json_t *rows = json_object_get(object, "weights"), *bias = json_object_get(object, "bias");
    int activation;
    QL_TRY(read_choice(object, "activation", ql_model_activation_names, &activation));
    layer->activation = (ql_activation)activation;
    layer->units = json_array_size(rows);
    if (activation == QL_SOFTMAX && !last)
        return ql_fail(QL_INVALID, "softmax is for the last layer only");
    if (layer->units == 0)
        return must_be("weights", "a list with a row for each unit");
    if (!holds_numbers(bias, layer->units))
        return must_be("bias", "a number for each row of weights");
    for (size_t unit = 0; unit < layer->units; unit++) {
        const json_t *row = json_array_get(rows, unit);
        if (!holds_numbers(row, layer->inputs))
            return ql_fail(QL_INVALID, "weights[%zu] must be %zu numbers, one for each of the layer's inputs",
                           unit, layer->inputs);
        for (size_t i = 0; i <= layer->inputs; i++) {
            double weight =
                json_number_value(i < layer->inputs ? json_array_get(row, i) : json_array_get(bias, unit));
            QL_TRY(ql_list_append(weights, weight));
        }
    }
    return QL_OK;
}

/* An exact model takes the list's memory over. Any other has floats. */
static ql_status keep_weights(weight_list *weights, bool exact, ql_model *model) {
    if (exact) {
        model->exact_weights = weights->items;
        *weights = (weight_list){0};
        return QL_OK;
    }
    /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): every layer has weights */
    if (!(model->weights = calloc(weights->count, sizeof *model->weights)))
        return ql_out_of_memory();
    for (size_t i = 0; i < weights->count; i++)
        model->weights[i] = (float)weights->items[i];
    return QL_OK;
}

static ql_status read_network(const json_t *root, bool exact, ql_model *model) {
    const json_t *layers = json_object_get(root, "layers");
    size_t count = json_array_size(layers), units = ql_schema_input_units(model->schema);
    if (count == 0)
        return must_be("layers", "a list of layers");
    model->network = (ql_network){calloc(count, sizeof(ql_layer)), count};
    if (!model->network.layers)
        return ql_out_of_memory();
    weight_list weights = {0};
    ql_status status = QL_OK;
    for (size_t i = 0; status == QL_OK && i < count; i++) {
        ql_layer *layer = &model->network.layers[i];
        layer->inputs = units;
        status = within(read_layer(json_array_get(layers, i), i + 1 == count, layer, &weights), "layers", i);
        units = layer->units;
    }
    if (status == QL_OK)
        status = keep_weights(&weights, exact, model);
    ql_list_free(&weights);
    if (status == QL_OK && units != ql_schema_output_units(model->schema))
        return ql_fail(QL_INVALID, "the last layer has %zu unit%s, but the outputs need %zu", units,
                       ql_plural(units), ql_schema_output_units(model->schema));
    return status;
}

static ql_status read_model(const json_t *root, ql_model *model) {
    size_t format;
    bool numbered = read_count(root, "format", INT32_MAX, &format) == QL_OK;
    if (numbered && format > QL_MODEL_FORMAT)
        return ql_fail(
            QL_INVALID,
            "the model has format %zu, but Quadlink %s reads only up to format %d; use a newer Quadlink",
            format, QL_VERSION, QL_MODEL_FORMAT);
    if (!numbered || !json_object_get(root, "layers"))
        return ql_fail(QL_INVALID, "this is not a model, as it lacks %s; give a run folder's model.json",
                       numbered ? "\"layers\"" : "a \"format\" number");
    QL_TRY(read_schema(root, model));
    int exact = 0;
    if (json_object_get(root, "precision"))
        QL_TRY(read_choice(root, "precision", (const char *const[]){"single", "double", NULL}, &exact));
    QL_TRY(read_network(root, exact, model));
    if (exact && (model->network.layer_count > 1 || model->network.layers[0].activation != QL_LINEAR ||
                  ql_schema_output_kind(model->schema) != QL_OUTPUT_VALUES))
        return must_be("precision", "single, unless the model is a linear regression");
    return QL_OK;
}

static ql_status parse(const char *name, const char *text, size_t size, ql_model **model) {
    size_t mark = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t error;
    json_t *root =
        json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    if (!root)
        return ql_fail(QL_INVALID, "%s:%d:%d: this is not a model's JSON: %s; give a run folder's model.json",
                       name, error.line, error.column, error.text);
    ql_model *loaded = calloc(1, sizeof *loaded);
    ql_status status = loaded ? read_model(root, loaded) : ql_out_of_memory();
    json_decref(root);
    if (status == QL_OK)
        status = ql_model_list_columns(loaded);
    if (status != QL_OK) {
        ql_model_free(loaded);
        return ql_fail(status, "%s: %s", name, ql_error_text());
    }
    *model = loaded;
    return QL_OK;
}

ql_status ql_model_parse(const char *name, const char *json, ql_model **model) {
    *model = NULL;
    return json ? parse(name, json, strlen(json), model)
                : ql_fail(QL_MISUSE, "%s: the model's text is NULL", name);
}

ql_status ql_model_load(const char *path, ql_model **model) {
    *model = NULL;
    ql_writer text = {0};
    ql_status status = ql_file_read(path, FILE_LIMIT, &text);
    if (status == QL_OK)
        status = parse(path, ql_writer_text(&text), text.size, model);
    ql_writer_free(&text);
    return status;
}
