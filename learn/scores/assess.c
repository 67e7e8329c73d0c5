#include "dataset/loading.h"
#include "scores/scores.h"

#include <stdlib.h>

static json_t *scores_of(const ql_scores *scores, size_t rows) {
    if (!scores->regression)
        return json_pack("{sI so}", "rows", (json_int_t)rows, "accuracy", ql_json_number(scores->accuracy));
    return json_pack("{sI so so}", "rows", (json_int_t)rows, "r2", ql_json_number(scores->r2), "rmse",
                     ql_json_number(scores->rmse));
}

static json_t *baseline_of(const ql_scores *scores) {
    if (!scores->regression)
        return json_pack("{so}", "accuracy", ql_json_number(scores->baseline_accuracy));
    return json_pack("{so so}", "r2", ql_json_number(scores->baseline_r2), "rmse",
                     ql_json_number(scores->baseline_rmse));
}

/* Each member is a sum over the rows, so that folds can be added up. */
static json_t *evidence_of(size_t count, const ql_row_score *rows, const bool *repeats, double likeness,
                           size_t unseen) {
    double gain = 0, gain_squares = 0, repeated = 0, fresh_error = 0;
    for (size_t row = 0; row < count; row++) {
        gain += rows[row].gain;
        gain_squares += rows[row].gain * rows[row].gain;
        repeated += repeats[row];
        fresh_error += repeats[row] ? 0 : rows[row].error;
    }
    return json_pack("{so so so so so sI}", "gain", ql_json_number(gain), "gain_squares",
                     ql_json_number(gain_squares), "repeated", ql_json_number(repeated), "fresh_error",
                     ql_json_number(fresh_error), "likeness", ql_json_number(likeness * (double)count),
                     "unseen", (json_int_t)unseen);
}

static ql_status assess(const ql_model *model, const ql_dataset *dataset, const ql_patterns *patterns,
                        ql_row_scores *rows, bool *repeats, json_t *assessment) {
    ql_scores scores;
    QL_TRY(ql_model_score_rows(model, dataset, patterns, rows, &scores));
    bool may_leak = patterns == &dataset->test && dataset->train.rows > 0 && !dataset->truth_table;
    QL_TRY(may_leak ? ql_mark_repeats(dataset, repeats) : QL_OK);
    double likeness = may_leak && dataset->splits_at_random ? ql_neighbours_likeness(dataset) : 0;
    size_t unseen = patterns == &dataset->test ? dataset->source->unseen_rows : 0;
    int failed = json_object_set_new(assessment, "scores", scores_of(&scores, patterns->rows));
    failed |= json_object_set_new(assessment, "baseline", baseline_of(&scores));
    failed |= json_object_set_new(assessment, "evidence",
                                  evidence_of(patterns->rows, rows->each, repeats, likeness, unseen));
    if (failed)
        return ql_out_of_memory();
    return ql_classes_add(model->schema, patterns, rows, json_object_get(assessment, "scores"),
                          json_object_get(assessment, "baseline"));
}

ql_status ql_assess(const ql_model *model, const ql_dataset *dataset, const ql_patterns *patterns,
                    json_t **assessment) {
    bool has_classes = dataset->output_kind != QL_OUTPUT_VALUES && !dataset->truth_table;
    ql_row_scores rows = {
        .each = calloc(patterns->rows + 1, sizeof *rows.each),
        .outputs = has_classes ? calloc(patterns->rows + 1, dataset->output_count * sizeof(float)) : NULL};
    bool *repeats = calloc(patterns->rows + 1, sizeof *repeats);
    json_t *made = json_object();
    ql_status status = made && rows.each && repeats && (rows.outputs || !has_classes)
                           ? assess(model, dataset, patterns, &rows, repeats, made)
                           : ql_out_of_memory();
    free(rows.each);
    free(rows.outputs);
    free(repeats);
    *assessment = ql_json_checked(made, status != QL_OK);
    return status;
}

static ql_status describe(const ql_dataset *dataset, const json_t *assessment, json_t **document) {
    const ql_dataset_source *source = dataset->source;
    size_t scored = dataset->test.rows, read = scored + source->untargeted_rows + source->unseen_rows;
    json_t *made =
        json_pack("{s{sI sI sI sI} sO s{sO} s[]}", "data", "rows", (json_int_t)read, "scored",
                  (json_int_t)scored, "no_target", (json_int_t)source->untargeted_rows, "unseen_class",
                  (json_int_t)source->unseen_rows, "test", json_object_get(assessment, "scores"), "baseline",
                  "test", json_object_get(assessment, "baseline"), "warnings");
    ql_status status = made ? ql_assessment_warn(assessment, QL_ROWS_GIVEN, json_object_get(made, "warnings"))
                            : ql_out_of_memory();
    *document = ql_json_checked(made, status != QL_OK);
    return status;
}

ql_status ql_assess_table(const ql_model *model, const char *path, const ql_table_keys *keys,
                          json_t **document, ql_writer *notes) {
    *document = NULL;
    ql_dataset *dataset;
    QL_TRY(ql_dataset_load_test(model->schema, path, keys, &dataset, notes));
    json_t *assessment;
    ql_status status = ql_assess(model, dataset, &dataset->test, &assessment);
    if (status == QL_OK)
        status = describe(dataset, assessment, document);
    json_decref(assessment);
    ql_dataset_free(dataset);
    return status;
}
