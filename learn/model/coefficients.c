/* A linear model's weights, with the scaling of its columns undone. */
#include "model/parts.h"

#include <math.h>

/* One output's terms. Failure is sticky. */
typedef struct {
    json_t *terms;
    double scale, intercept;
    bool failed;
} equation;

static json_t *number(double value) {
    return isfinite(value) ? json_real(value == 0 ? 0 : value) : json_null(); /* never -0 */
}

/* A name that is taken, as "intercept" always is, gets its column's number, as a header's repeated name does.
 */
static void add_term(equation *sum, const ql_schema *schema, size_t field, size_t unit, double value) {
    ql_writer name = {0};
    ql_put_format(&name, "%s", ql_label(&schema->names, field));
    ql_schema_put_unit_name(&schema->fields[field], unit, &name);
    while (!name.failed && json_object_get(sum->terms, ql_writer_text(&name)))
        ql_put_format(&name, " (column %zu)", schema->fields[field].position + 1);
    sum->failed |= name.failed || json_object_set_new(sum->terms, ql_writer_text(&name), number(value)) != 0;
    ql_writer_free(&name);
}

/* Each label is measured against the first, which joins the intercept. */
static void add_category(equation *sum, const ql_model *model, size_t index, size_t first) {
    const ql_schema_field *field = &model->schema->fields[index];
    double reference = ql_model_weight(model, first);
    sum->intercept += sum->scale * reference;
    for (size_t i = 0; i < field->labels.count; i++) {
        double weight = ql_model_weight(model, first + i);
        sum->intercept -= sum->scale * weight * field->shares[i];
        add_term(sum, model->schema, index, i, sum->scale * (weight - reference));
    }
}

static void add_input(equation *sum, const ql_model *model, size_t index, size_t first) {
    const ql_schema_field *field = &model->schema->fields[index];
    if (field->type == QL_SCHEMA_FIELD_CATEGORY) {
        add_category(sum, model, index, first);
        return;
    }
    double slope = field->type == QL_SCHEMA_FIELD_UNUSED ? 0 : sum->scale * ql_model_weight(model, first);
    if (field->type == QL_SCHEMA_FIELD_NUMBER || field->type == QL_SCHEMA_FIELD_TIME) {
        slope /= field->scale;
        sum->intercept -= slope * field->mean;
    }
    add_term(sum, model->schema, index, 0, slope);
    for (size_t unit = 1; unit < ql_schema_field_units(field); unit++)
        add_term(sum, model->schema, index, unit, sum->scale * ql_model_weight(model, first + unit));
}

/* NULL when out of memory. */
static json_t *equation_of(const ql_model *model, const ql_schema_field *target, size_t unit) {
    size_t inputs = model->network.layers[0].inputs, first = unit * (inputs + 1);
    bool scaled = target->type == QL_SCHEMA_FIELD_NUMBER;
    equation sum = {.terms = json_pack("{sn}", "intercept"), .scale = scaled ? target->scale : 1};
    sum.intercept = (scaled ? target->mean : 0) + sum.scale * ql_model_weight(model, first + inputs);
    for (size_t i = 0; i < model->schema->input_fields;
         first += ql_schema_field_units(&model->schema->fields[i++]))
        add_input(&sum, model, i, first);
    if (json_object_set_new(sum.terms, "intercept", number(sum.intercept)) == 0 && !sum.failed)
        return sum.terms;
    json_decref(sum.terms);
    return NULL;
}

/* There is an output for each class of one target, or else one for each target. */
static json_t *equations_of(const ql_model *model) {
    const ql_schema *schema = model->schema;
    const ql_schema_field *targets = schema->fields + schema->input_fields;
    size_t outputs = model->network.layers[0].units;
    if (outputs == 1)
        return equation_of(model, targets, 0);
    bool classes = ql_schema_output_kind(schema) == QL_OUTPUT_CLASSES;
    json_t *all = json_object();
    for (size_t unit = 0; all && unit < outputs; unit++) {
        const char *name = classes ? ql_label(&targets->labels, unit)
                                   : ql_label(&schema->names, schema->input_fields + unit);
        if (json_object_set_new(all, name, equation_of(model, &targets[classes ? 0 : unit], unit)) != 0) {
            json_decref(all);
            all = NULL;
        }
    }
    return all;
}

static json_t *meaning_of(const ql_schema *schema) {
    const ql_schema_field *target = &schema->fields[schema->input_fields];
    const char *name = ql_label(&schema->names, schema->input_fields);
    bool several = schema->field_count - schema->input_fields > 1;
    if (target->type == QL_SCHEMA_FIELD_NUMBER)
        return json_string(several ? "each target" : name);
    if (several)
        return json_string(target->type == QL_SCHEMA_FIELD_BIT
                               ? "the log-odds that each target is 1"
                               : "the log-odds of each target's second label");
    if (ql_schema_field_units(target) > 1)
        return json_sprintf("a score for each class of %s, whose softmax is its probability", name);
    return json_sprintf("the log-odds that %s is %s", name,
                        target->type == QL_SCHEMA_FIELD_BIT ? "1" : ql_label(&target->labels, 1));
}

ql_status ql_model_coefficients(const ql_model *model, json_t **coefficients, json_t **meaning) {
    *coefficients = *meaning = NULL;
    if (model->network.layer_count > 1)
        return QL_OK;
    json_t *equations = equations_of(model), *phrase = meaning_of(model->schema);
    if (!equations || !phrase) {
        json_decref(equations);
        json_decref(phrase);
        return ql_out_of_memory();
    }
    *coefficients = equations;
    *meaning = phrase;
    return QL_OK;
}
