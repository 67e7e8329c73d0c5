/* The part of a result that only a network has: its model, its scores and its data.
 *
 * What one training came to is gathered in a JSON object, its outcome, so that a checkpoint can carry it into
 * the next phase. It has the text of the `model`, the assessments `train` and `test`, `warnings`, and the
 * `members` that go into the result as they are. */
#include "result/result.h"

#include <quadlink/internal/assessment.h>
#include <quadlink/internal/exact.h>
#include <quadlink/internal/units.h>

#include <stdlib.h>

static ql_status set(json_t *object, const char *name, json_t *value) {
    return json_object_set_new(object, name, value) == 0 ? QL_OK : ql_out_of_memory();
}

/* ---- The outcome of one training ---- */

typedef struct {
    const ql_problem *problem;
    const float *weights; /* NULL for an exact model */
    const ql_model *model;
} trained_network;

static ql_status find_loss(const trained_network *trained, const ql_patterns *patterns, double *loss) {
    if (trained->weights)
        return ql_training_loss(trained->problem, trained->weights, patterns, loss);
    ql_scores scores;
    QL_TRY(ql_model_score(trained->model, ql_training_dataset(trained->problem), patterns, &scores));
    *loss = scores.standard_mse;
    return QL_OK;
}

static ql_status add_assessment(json_t *outcome, const trained_network *trained, const char *name,
                                const ql_patterns *patterns) {
    if (patterns->rows == 0)
        return QL_OK;
    double loss;
    json_t *assessment;
    QL_TRY(find_loss(trained, patterns, &loss));
    QL_TRY(ql_assess(trained->model, ql_training_dataset(trained->problem), patterns, &assessment));
    QL_TRY(set(outcome, name, assessment));
    json_t *scores = json_incref(json_object_get(assessment, "scores"));
    return set(assessment, "scores", ql_json_merge(json_pack("{so}", "loss", ql_json_number(loss)), scores));
}

static ql_status add_model(json_t *outcome, const ql_model *model) {
    ql_writer text = {0};
    ql_status status = ql_model_encode(model, &text);
    if (status == QL_OK)
        status = set(outcome, "model", json_stringn_nocheck(ql_writer_text(&text), text.size));
    ql_writer_free(&text);
    return status;
}

static ql_status add_coefficients(json_t *members, const ql_model *model) {
    json_t *coefficients, *meaning;
    QL_TRY(ql_model_coefficients(model, &coefficients, &meaning));
    if (!coefficients)
        return QL_OK;
    int failed = json_object_set_new(members, "coefficients", coefficients);
    failed |= json_object_set_new(members, "coefficients_give", meaning);
    return failed ? ql_out_of_memory() : QL_OK;
}

static ql_status add_trained(json_t *outcome, const trained_network *trained) {
    const ql_dataset *dataset = ql_training_dataset(trained->problem);
    QL_TRY(add_model(outcome, trained->model));
    QL_TRY(add_coefficients(json_object_get(outcome, "members"), trained->model));
    QL_TRY(add_assessment(outcome, trained, "train", &dataset->train));
    return add_assessment(outcome, trained, "test", &dataset->test);
}

static ql_status add_exact(json_t *outcome, const ql_problem *problem, const void *genome) {
    ql_model *model = NULL;
    QL_TRY(ql_model_new_exact(ql_training_dataset(problem), ql_exact_weights(genome), &model));
    ql_status status = add_trained(outcome, &(trained_network){.problem = problem, .model = model});
    ql_model_free(model);
    QL_TRY(status);
    return set(outcome, "warnings", ql_exact_warnings(problem, genome));
}

static ql_status add_weights(json_t *outcome, const ql_problem *problem, const void *genome) {
    const ql_network *network = ql_training_network(problem);
    float *weights = calloc(ql_network_weight_count(network), sizeof *weights);
    if (!weights)
        return ql_out_of_memory();
    ql_training_weights(problem, genome, weights);

    ql_model *model = NULL;
    ql_status status = ql_model_new(ql_training_dataset(problem), network, weights, &model);
    if (status == QL_OK)
        status =
            add_trained(outcome, &(trained_network){.problem = problem, .weights = weights, .model = model});
    ql_model_free(model);
    free(weights);
    return status;
}

static ql_status make_outcome(const ql_job *job, const ql_scored *best, json_t **outcome) {
    bool exact = job->trainer && job->trainer->type == &ql_trainer_exact;
    json_t *made = json_pack("{s{so} s[]}", "members", "best", ql_candidate_json(job, best), "warnings");
    ql_status status =
        made ? (exact ? add_exact : add_weights)(made, job->problem, best->genome->data) : ql_out_of_memory();
    *outcome = ql_json_checked(made, status != QL_OK);
    return status;
}

/* The lines are those that the run printed when it began. */
static json_t *data_of(const ql_dataset *dataset) {
    static const char note[] = "note: ";
    json_t *description = json_array(), *notes = json_array();
    char *text = strdup(ql_dataset_description(dataset)), *rest = text;
    int failed = !text;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (strncmp(line, note, strlen(note)) == 0)
            failed |= json_array_append_new(notes, ql_json_lossy_text(line + strlen(note)));
        else if (*line)
            failed |= json_array_append_new(description, ql_json_lossy_text(line));
    }
    free(text);
    return ql_json_checked(json_pack("{sI sI so so}", "train_rows", (json_int_t)dataset->train.rows,
                                     "test_rows", (json_int_t)dataset->test.rows, "description", description,
                                     "notes", notes),
                           failed);
}

/* ---- The phases so far: the first one's `data`, the `tests` of all, and the `latest` outcome ---- */

ql_status ql_scored_models_add(json_t *scored, const ql_job *job, const ql_scored *best, json_t **more) {
    *more = NULL;
    if (!best->genome)
        return ql_fail(QL_FAILED, "the training ended without a model to score");
    json_t *outcome;
    QL_TRY(make_outcome(job, best, &outcome));
    json_t *tests = json_array(), *test = json_object_get(outcome, "test");
    int failed = scored && json_array_extend(tests, json_object_get(scored, "tests"));
    failed |= test && json_array_append(tests, test);
    json_t *data =
        scored ? json_incref(json_object_get(scored, "data")) : data_of(ql_training_dataset(job->problem));
    *more = ql_json_checked(json_pack("{so so so}", "data", data, "tests", tests, "latest", outcome), failed);
    return *more ? QL_OK : ql_out_of_memory();
}

static bool is_assessment(const json_t *assessment) {
    json_int_t rows = json_integer_value(json_object_get(json_object_get(assessment, "scores"), "rows"));
    return rows > 0 && rows <= UINT32_MAX && json_is_object(json_object_get(assessment, "baseline")) &&
           json_is_object(json_object_get(assessment, "evidence"));
}

bool ql_scored_models_are_whole(const json_t *scored, size_t count) {
    const json_t *tests = json_object_get(scored, "tests"), *latest = json_object_get(scored, "latest");
    bool whole = json_array_size(tests) == count && json_is_object(json_object_get(scored, "data")) &&
                 json_is_string(json_object_get(latest, "model")) &&
                 json_is_object(json_object_get(latest, "members")) &&
                 json_is_array(json_object_get(latest, "warnings")) &&
                 is_assessment(json_object_get(latest, "train"));
    for (size_t i = 0; whole && i < count; i++)
        whole = is_assessment(json_array_get(tests, i));
    return whole;
}

/* ---- The result ---- */

static ql_status put_scores(json_t *document, const char *name, const json_t *assessment) {
    QL_TRY(set(document, name,
               ql_json_merge(json_object(), json_incref(json_object_get(assessment, "scores")))));
    return set(json_object_get(document, "baseline"), name,
               json_incref(json_object_get(assessment, "baseline")));
}

static ql_status put_test(json_t *document, const json_t *tests, bool is_final, json_t *warnings) {
    bool has_folds = json_array_size(tests) > 1;
    json_t *test = has_folds ? NULL : json_incref(json_array_get(tests, 0));
    QL_TRY(has_folds ? ql_assessments_pool(tests, &test) : QL_OK);
    ql_status status = put_scores(document, "test", test);
    if (status == QL_OK)
        status = set(json_object_get(document, "test"), "model",
                     json_string(has_folds  ? "folds"
                                 : is_final ? "holdout"
                                            : "saved"));
    if (status == QL_OK)
        status = ql_assessment_warn(test, QL_ROWS_HELD_OUT, warnings);
    json_decref(test);
    return status;
}

static ql_status warn_of_early_end(const json_t *document, json_t *warnings) {
    double rows = ql_json_member_number(json_object_get(document, "train"), "rows");
    json_t *sentence =
        json_sprintf("The run ended before a model had been trained on all the rows. The saved one "
                     "is a model that was scored, and has learnt from %s of them.",
                     ql_figure_count(rows).text);
    return json_array_append_new(warnings, sentence) == 0 ? QL_OK : ql_out_of_memory();
}

/* `is_final` says that the latest model has learnt from the rows that scored the others. */
static ql_status put_models(ql_result *result, const ql_job *job, const json_t *scored, bool is_final,
                            json_t *warnings) {
    json_t *document = result->document;
    const json_t *outcome = json_object_get(scored, "latest"), *tests = json_object_get(scored, "tests");
    if (!(result->model = strdup(ql_json_member_text(outcome, "model"))) ||
        json_object_update(document, json_object_get(outcome, "members")) != 0 ||
        json_array_extend(warnings, json_object_get(outcome, "warnings")) != 0)
        return ql_out_of_memory();
    QL_TRY(set(document, "data", json_incref(json_object_get(scored, "data"))));
    QL_TRY(set(document, "baseline", json_object()));
    QL_TRY(put_scores(document, "train", json_object_get(outcome, "train")));
    size_t earlier_warnings = json_array_size(warnings);
    QL_TRY(json_array_size(tests) > 0 ? put_test(document, tests, is_final, warnings) : QL_OK);
    /* The saved model may have failed where those that were scored did not, and only its own rows can tell.
     */
    bool is_unscored = is_final || json_array_size(tests) == 0;
    if (is_unscored && json_array_size(warnings) == earlier_warnings &&
        !ql_training_dataset(job->problem)->truth_table)
        QL_TRY(ql_assessment_warn(json_object_get(outcome, "train"), QL_ROWS_TRAINED_ON, warnings));
    QL_TRY(ql_job_phase_count(job) > 1 && !is_final ? warn_of_early_end(document, warnings) : QL_OK);
    return json_array_size(warnings) > 0 ? set(document, "warnings", json_incref(warnings)) : QL_OK;
}

/* A training that has ended is worth more than one that was cut short, and its scores are known. */
ql_status ql_result_add_network(ql_result *result, const ql_job *job, const ql_scored *best, json_t *scored,
                                bool has_ended) {
    bool is_final = scored && has_ended && best->genome && ql_job_is_in_last_phase(job);
    if (!scored && !best->genome)
        return QL_OK;
    json_t *all = NULL;
    QL_TRY(!scored || is_final ? ql_scored_models_add(scored, job, best, &all) : QL_OK);
    json_t *warnings = json_array();
    ql_status status =
        warnings ? put_models(result, job, all ? all : scored, is_final, warnings) : ql_out_of_memory();
    json_decref(warnings);
    json_decref(all);
    return status;
}
