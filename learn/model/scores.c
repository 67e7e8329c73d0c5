#include "model/parts.h"

#include <math.h>
#include <stdlib.h>

/* Sums over the rows for one standardised target. */
typedef struct {
    double mean;           /* of the rows so far */
    double missed, spread; /* squares */
} errors;

typedef struct {
    const ql_schema *schema;
    const ql_dataset *dataset;
    const ql_patterns *patterns;
    errors *sums;          /* for regression */
    const float *baseline; /* for classes: the outputs that ignore the inputs */
    size_t right, baseline_right;
    ql_row_scores *rows; /* or NULL */
} scoring;

static const float *give_inputs(void *context, size_t first, size_t count, float *room) {
    (void)count, (void)room;
    const scoring *score = context;
    return score->patterns->inputs + first * score->dataset->input_count;
}

static bool is_right(const ql_schema *schema, const float *outputs, const float *targets) {
    size_t unit = 0;
    for (size_t i = schema->input_fields; i < schema->field_count; i++) {
        const ql_schema_field *field = &schema->fields[i];
        if (ql_schema_field_choice(field, outputs + unit) != ql_schema_field_choice(field, targets + unit))
            return false;
        unit += ql_schema_field_units(field);
    }
    return true;
}

static void count_answer(void *context, size_t row, const float *outputs) {
    scoring *score = context;
    size_t width = score->dataset->output_count;
    const float *targets = score->patterns->targets + row * width;
    bool right = is_right(score->schema, outputs, targets);
    bool baseline_right = is_right(score->schema, score->baseline, targets);
    score->right += right;
    score->baseline_right += baseline_right;
    if (score->rows)
        score->rows->each[row] = (ql_row_score){.error = !right, .gain = right - baseline_right};
    if (score->rows && score->rows->outputs)
        memcpy(score->rows->outputs + row * width, outputs, width * sizeof *outputs);
}

/* The spread is summed by Welford's method. */
static void add_error(const scoring *score, size_t row, size_t unit, double output, double target) {
    errors *sum = &score->sums[unit];
    double surprise = target - sum->mean;
    sum->mean += surprise / (double)(row + 1);
    sum->spread += surprise * (target - sum->mean);
    double missed = (output - target) * (output - target);
    sum->missed += missed;
    if (!score->rows)
        return;
    double scale = score->schema->fields[score->schema->input_fields + unit].scale;
    score->rows->each[row].error += missed * scale * scale / (double)score->dataset->output_count;
    score->rows->each[row].gain += target * target - missed;
}

static void sum_errors(void *context, size_t row, const float *outputs) {
    scoring *score = context;
    size_t width = score->dataset->output_count;
    for (size_t i = 0; i < width; i++)
        add_error(score, row, i, outputs[i], score->patterns->targets[row * width + i]);
}

static ql_status sum_exact_errors(const ql_model *model, const scoring *score) {
    const ql_dataset *dataset = score->dataset;
    double *inputs = calloc(dataset->input_count + 2 * dataset->output_count, sizeof *inputs);
    if (!inputs)
        return ql_out_of_memory();
    double *targets = inputs + dataset->input_count, *outputs = targets + dataset->output_count;
    for (size_t row = 0; row < score->patterns->rows; row++) {
        if (score->patterns == &dataset->test)
            ql_dataset_exact_test_row(dataset, row, inputs, targets);
        else
            ql_dataset_exact_row(dataset, row, inputs, targets);
        ql_model_exact_outputs(model, inputs, outputs);
        for (size_t i = 0; i < dataset->output_count; i++)
            add_error(score, row, i, outputs[i], targets[i]);
    }
    free(inputs);
    return QL_OK;
}

static ql_status score_values(const ql_model *model, scoring *score, ql_scores *scores) {
    size_t width = score->dataset->output_count;
    QL_TRY(model->exact_weights ? sum_exact_errors(model, score)
                                : ql_model_apply(model, score->patterns->rows,
                                                 (ql_model_client){give_inputs, sum_errors}, score));
    double values = (double)score->patterns->rows * (double)width;
    for (size_t i = 0; i < width; i++) {
        const errors *sum = &score->sums[i];
        double scale = score->schema->fields[score->schema->input_fields + i].scale;
        /* The training rows' mean is 0 once standardised, and that is the baseline's answer. */
        double missed_by_baseline = sum->spread + (double)score->patterns->rows * sum->mean * sum->mean;
        double spread = sum->spread > 0 ? sum->spread : NAN;
        scores->r2 += (1 - sum->missed / spread) / (double)width;
        scores->baseline_r2 += (1 - missed_by_baseline / spread) / (double)width;
        scores->standard_mse += sum->missed / values;
        scores->rmse = hypot(scores->rmse, sqrt(sum->missed / values) * scale);
        scores->baseline_rmse = hypot(scores->baseline_rmse, sqrt(missed_by_baseline / values) * scale);
    }
    return QL_OK;
}

typedef struct {
    const float *targets;
    size_t size;
} answer_row;

static int compare_rows(const void *left, const void *right) {
    const answer_row *a = left, *b = right;
    return memcmp(a->targets, b->targets, a->size);
}

/* Whole rows are counted: each output's commonest value need not add up to an answer that ever occurs. */
static const float *commonest_answer(const ql_dataset *dataset) {
    const ql_patterns *patterns = dataset->train.rows > 0 ? &dataset->train : &dataset->test;
    size_t count = patterns->rows;
    answer_row *rows = calloc(count, sizeof *rows);
    if (!rows)
        return NULL;
    for (size_t i = 0; i < count; i++)
        rows[i] = (answer_row){patterns->targets + i * dataset->output_count,
                               dataset->output_count * sizeof(float)};
    qsort(rows, count, sizeof *rows, compare_rows);
    const float *commonest = NULL;
    for (size_t start = 0, end = 0, most = 0; start < count; start = end) {
        while (end < count && compare_rows(&rows[start], &rows[end]) == 0)
            end++;
        if (end - start > most) {
            most = end - start;
            commonest = rows[start].targets;
        }
    }
    free(rows);
    return commonest;
}

static ql_status score_classes(const ql_model *model, scoring *score, ql_scores *scores) {
    size_t rows = score->patterns->rows;
    score->baseline = commonest_answer(score->dataset);
    if (!score->baseline)
        return ql_out_of_memory();
    if (score->rows)
        score->rows->baseline = score->baseline;
    QL_TRY(ql_model_apply(model, rows, (ql_model_client){give_inputs, count_answer}, score));
    scores->accuracy = (double)score->right / (double)rows;
    scores->baseline_accuracy = (double)score->baseline_right / (double)rows;
    return QL_OK;
}

ql_status ql_model_score(const ql_model *model, const ql_dataset *dataset, const ql_patterns *patterns,
                         ql_scores *scores) {
    return ql_model_score_rows(model, dataset, patterns, NULL, scores);
}

ql_status ql_model_score_rows(const ql_model *model, const ql_dataset *dataset, const ql_patterns *patterns,
                              ql_row_scores *rows, ql_scores *scores) {
    *scores = (ql_scores){.regression = dataset->output_kind == QL_OUTPUT_VALUES};
    if (patterns->rows == 0)
        return ql_fail(QL_MISUSE, "there are no patterns to score");
    scoring score = {.schema = model->schema, .dataset = dataset, .patterns = patterns, .rows = rows};
    if (!scores->regression)
        return score_classes(model, &score, scores);
    score.sums = calloc(dataset->output_count, sizeof *score.sums);
    ql_status status = score.sums ? score_values(model, &score, scores) : ql_out_of_memory();
    free(score.sums);
    return status;
}
