/* The part of a result that only a network has: its model, its scores and its data. */
#include "result/result.h"

#include <quadlink/internal/exact.h>
#include <quadlink/internal/model.h>

#include <stdlib.h>

typedef struct {
    const ql_problem *problem;
    const float *weights; /* NULL for an exact model */
    const ql_model *model;
} trained_network;

static ql_status add_scores(ql_result *result, const trained_network *trained, const char *name,
                            const ql_patterns *patterns) {
    if (patterns->rows == 0)
        return QL_OK;
    ql_scores scores;
    QL_TRY(ql_model_score(trained->model, ql_training_dataset(trained->problem), patterns, &scores));
    double loss = scores.standard_mse;
    if (trained->weights)
        QL_TRY(ql_training_loss(trained->problem, trained->weights, patterns, &loss));

    json_t *ours = NULL, *baseline = NULL;
    if (scores.regression) {
        ours = json_pack("{so so so}", "loss", ql_json_number(loss), "r2", ql_json_number(scores.r2), "rmse",
                         ql_json_number(scores.rmse));
        baseline = json_pack("{so so}", "r2", ql_json_number(scores.baseline_r2), "rmse",
                             ql_json_number(scores.baseline_rmse));
    } else {
        ours =
            json_pack("{so so}", "loss", ql_json_number(loss), "accuracy", ql_json_number(scores.accuracy));
        baseline = json_pack("{so}", "accuracy", ql_json_number(scores.baseline_accuracy));
    }
    int failed = json_object_set_new(result->document, name, ours);
    failed |= json_object_set_new(json_object_get(result->document, "baseline"), name, baseline);
    return failed ? ql_out_of_memory() : QL_OK;
}

static ql_status add_model(ql_result *result, const ql_model *model) {
    ql_writer text = {0};
    ql_status status = ql_model_encode(model, &text);
    ql_put_u8(&text, 0);
    if (status == QL_OK)
        status = ql_writer_status(&text);
    if (status == QL_OK)
        result->model = (char *)text.data;
    else
        ql_writer_free(&text);
    return status;
}

static ql_status add_coefficients(ql_result *result, const ql_model *model) {
    json_t *coefficients, *meaning;
    QL_TRY(ql_model_coefficients(model, &coefficients, &meaning));
    if (!coefficients)
        return QL_OK;
    int failed = json_object_set_new(result->document, "coefficients", coefficients);
    failed |= json_object_set_new(result->document, "coefficients_give", meaning);
    return failed ? ql_out_of_memory() : QL_OK;
}

/* The lines are those that the run printed when it began. */
static ql_status add_data(ql_result *result, const ql_dataset *dataset) {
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
    failed |= json_object_set_new(result->document, "data",
                                  json_pack("{sI sI so so}", "train_rows", (json_int_t)dataset->train.rows,
                                            "test_rows", (json_int_t)dataset->test.rows, "description",
                                            description, "notes", notes));
    return failed ? ql_out_of_memory() : QL_OK;
}

static ql_status add_trained(ql_result *result, const trained_network *trained) {
    const ql_dataset *dataset = ql_training_dataset(trained->problem);
    QL_TRY(add_model(result, trained->model));
    QL_TRY(add_coefficients(result, trained->model));
    QL_TRY(add_data(result, dataset));
    if (json_object_set_new(result->document, "baseline", json_object()) != 0)
        return ql_out_of_memory();
    QL_TRY(add_scores(result, trained, "train", &dataset->train));
    return add_scores(result, trained, "test", &dataset->test);
}

static ql_status add_exact(ql_result *result, const ql_problem *problem, const void *genome) {
    ql_model *model = NULL;
    QL_TRY(ql_model_new_exact(ql_training_dataset(problem), ql_exact_weights(genome), &model));
    ql_status status = add_trained(result, &(trained_network){problem, NULL, model});
    ql_model_free(model);
    QL_TRY(status);
    json_t *warnings = ql_exact_warnings(problem, genome);
    bool failed = !warnings || (json_array_size(warnings) > 0 &&
                                json_object_set(result->document, "warnings", warnings) != 0);
    json_decref(warnings);
    return failed ? ql_out_of_memory() : QL_OK;
}

ql_status ql_result_add_network(ql_result *result, const ql_job *job, const void *genome) {
    const ql_problem *problem = job->problem;
    if (job->trainer && job->trainer->type == &ql_trainer_exact)
        return add_exact(result, problem, genome);
    const ql_network *network = ql_training_network(problem);
    float *weights = calloc(ql_network_weight_count(network), sizeof *weights);
    if (!weights)
        return ql_out_of_memory();
    ql_training_weights(problem, genome, weights);

    ql_model *model = NULL;
    ql_status status = ql_model_new(ql_training_dataset(problem), network, weights, &model);
    if (status == QL_OK)
        status = add_trained(result, &(trained_network){problem, weights, model});
    ql_model_free(model);
    free(weights);
    return status;
}
