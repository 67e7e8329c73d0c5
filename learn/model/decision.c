/* Which class a model answers. The likeliest would seldom be a rare one, however well the inputs point to it,
 * so a rare class's probability counts several times over. The probabilities themselves stay as they are. */
#include "model/parts.h"

#include <math.h>
#include <stdlib.h>

enum {
    RARE_RATIO = 5,  /* a class is rare if the commonest has more than this many rows for each of its own */
    FALSE_ALARMS = 5 /* the most training rows that may be given a rare class wrongly, for each that has it */
};

typedef struct {
    const ql_dataset *dataset;
    const ql_schema_field *field;
    size_t first_unit, label;
    double *turning_weights; /* for each row of another class: the weight at which it would get `label` */
    size_t count;
} false_alarms;

static double chance_of(const ql_schema_field *field, const float *units, size_t label) {
    return field->labels.count > 2 ? units[label] : label ? units[0] : 1.0 - units[0];
}

static const float *targets_of(const false_alarms *alarms, size_t row) {
    return alarms->dataset->train.targets + row * alarms->dataset->output_count + alarms->first_unit;
}

static const float *give_inputs(void *context, size_t first, size_t count, float *room) {
    (void)count, (void)room;
    const ql_dataset *dataset = ((const false_alarms *)context)->dataset;
    return dataset->train.inputs + first * dataset->input_count;
}

static void note_turning_weight(void *context, size_t row, const float *outputs) {
    false_alarms *alarms = context;
    if (chance_of(alarms->field, targets_of(alarms, row), alarms->label) > 0)
        return;
    const float *units = outputs + alarms->first_unit;
    double most = 0, own = chance_of(alarms->field, units, alarms->label);
    for (size_t label = 0; label < alarms->field->labels.count; label++)
        most = fmax(most, chance_of(alarms->field, units, label));
    alarms->turning_weights[alarms->count++] = own > 0 ? most / own : INFINITY;
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The full ratio makes the classes count alike. It is reached by degrees, so that no single row more or less
 * changes the answers much. The limit on false alarms holds back a class that the inputs say little of. */
static ql_status weigh_class(const ql_model *model, false_alarms alarms, double ratio, size_t rows,
                             double *weight) {
    *weight = fmax(1, fmin(ratio, ratio * ratio / (RARE_RATIO * RARE_RATIO)));
    if (*weight == 1)
        return QL_OK;
    size_t all = alarms.dataset->train.rows;
    if (!(alarms.turning_weights = calloc(all + 1, sizeof(double))))
        return ql_out_of_memory();
    ql_status status =
        ql_model_apply(model, all, (ql_model_client){give_inputs, note_turning_weight}, &alarms);
    qsort(alarms.turning_weights, alarms.count, sizeof(double), compare_doubles);
    /* Just short of turning, and of any rows that tie with that one. */
    if (FALSE_ALARMS * rows < alarms.count)
        *weight = fmin(*weight, 0.999 * alarms.turning_weights[FALSE_ALARMS * rows]);
    *weight = fmax(1, floor(*weight * 100) / 100);
    free(alarms.turning_weights);
    return status;
}

static ql_status weigh_classes(const ql_model *model, false_alarms alarms, size_t *rows, double *weights) {
    size_t count = alarms.field->labels.count, most = 0, rare = 0;
    for (size_t row = 0; row < alarms.dataset->train.rows; row++)
        rows[ql_schema_field_choice(alarms.field, targets_of(&alarms, row))]++;
    for (size_t label = 0; label < count; label++)
        most = rows[label] > most ? rows[label] : most;
    for (size_t label = 0; label < count; label++)
        rare += rows[label] > 0 && RARE_RATIO * rows[label] < most;
    /* The rare classes share one class's weight, or a long tail of them would crowd the others out. */
    for (; alarms.label < count; alarms.label++) {
        size_t own = rows[alarms.label];
        double ratio = own > 0 && rare > 0 ? (double)most / (double)(own * rare) : 1;
        QL_TRY(weigh_class(model, alarms, ratio, own, &weights[alarms.label]));
    }
    return QL_OK;
}

static ql_status weigh_field(const ql_model *model, const ql_dataset *dataset, ql_schema_field *field,
                             size_t first_unit) {
    size_t count = field->labels.count, *rows = calloc(count, sizeof *rows);
    double *weights = calloc(count, sizeof *weights);
    false_alarms alarms = {.dataset = dataset, .field = field, .first_unit = first_unit};
    ql_status status = rows && weights ? weigh_classes(model, alarms, rows, weights) : ql_out_of_memory();
    bool matters = false;
    for (size_t label = 0; status == QL_OK && label < count; label++)
        matters |= weights[label] > 1;
    if (matters)
        field->decision_weights = weights;
    else
        free(weights);
    free(rows);
    return status;
}

ql_status ql_model_weigh_rare_classes(ql_model *model, const ql_dataset *dataset) {
    const ql_schema *schema = model->schema;
    for (size_t i = schema->input_fields, unit = 0; i < schema->field_count; i++) {
        if (schema->fields[i].type == QL_SCHEMA_FIELD_CLASS)
            QL_TRY(weigh_field(model, dataset, &schema->fields[i], unit));
        unit += ql_schema_field_units(&schema->fields[i]);
    }
    return QL_OK;
}
