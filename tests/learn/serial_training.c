#include "serial_training.h"

#include "support/methods.h"

#include "support/testing.h"

#include <quadlink/internal/model.h>

ql_status serial_training_read(serial_training *training, const char *job, int seed) {
    *training = (serial_training){0};
    assert_ok(ql_yaml_parse("job.yaml", job, strlen(job), &training->job));
    assert_ok(ql_yaml_default(training->job, "search.method", "memetic"));
    assert_ok(ql_yaml_default(training->job, "search.seed", "%d", seed));
    assert_ok(ql_yaml_default(training->job, "stop", "{}"));
    QL_TRY(ql_training_read(ql_yaml_get(training->job, "network"), (uint64_t)seed, NULL, &training->problem));
    ql_yaml *keys = ql_yaml_get(training->job, "search");
    const ql_method_type *type = method_of(keys);
    QL_TRY(ql_method_read(keys, type ? type : &ql_method_memetic, training->problem, &training->method));
    ql_yaml *stop = ql_yaml_get(training->job, "stop");
    return stop->count > 0 ? QL_OK : ql_training_default_stop(training->method, stop);
}

static int64_t stop_limit(const serial_training *training, const char *name) {
    const ql_yaml *node = ql_yaml_get(ql_yaml_get(training->job, "stop"), name);
    int64_t limit = INT64_MAX;
    if (node)
        assert_ok(ql_yaml_integer(node, name, 0, INT64_MAX, &limit));
    return limit;
}

static void keep_if_best(serial_training *training, const ql_scored *candidate) {
    ql_scored best = {.values = &training->best_value, .solved = training->solved};
    if (training->best && !ql_better(training->problem, candidate, &best))
        return;
    ql_blob_release(training->best);
    training->best = ql_blob_hold(candidate->genome);
    training->best_value = candidate->values[0];
    training->solved = candidate->solved;
    training->improved_in = training->generations;
}

static void run_generation(serial_training *training, void *state, void *workspace) {
    const ql_method *method = training->method;
    const ql_recipe *recipes;
    size_t count;
    assert_ok(method->type->propose(state, &(ql_request){0}, &recipes, &count));
    ql_evaluation *list = test_calloc(count, sizeof *list);
    ql_scored *scored = test_calloc(count, sizeof *scored);
    double *values = test_calloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        ql_blob *genome = ql_blob_new(training->problem->genome_size);
        assert_non_null(genome);
        method->type->make(method, &recipes[i], genome->data);
        scored[i] = (ql_scored){.id = recipes[i].id, .genome = genome, .values = &values[i]};
        list[i] = (ql_evaluation){.id = recipes[i].id,
                                  .genome = genome->data,
                                  .improved = method->type->improves ? genome->data : NULL,
                                  .values = &values[i]};
    }
    assert_ok(ql_problem_evaluate(training->problem, workspace, (uint64_t)method->seed, list, count));
    for (size_t i = 0; i < count; i++) {
        assert_false(list[i].failed);
        scored[i].solved = list[i].solved;
        training->gradient_passes += list[i].gradient_passes;
        keep_if_best(training, &scored[i]);
    }
    training->evaluations += (int64_t)count;
    assert_ok(method->type->observe(state, recipes, scored, count));
    for (size_t i = 0; i < count; i++)
        ql_blob_release(scored[i].genome);
    test_free(list);
    test_free(scored);
    test_free(values);
}

void serial_training_run(serial_training *training) {
    const ql_method *method = training->method;
    void *state, *workspace;
    assert_ok(method->type->create(method, (size_t)method->population, 0, &state));
    assert_ok(training->problem->type->open(training->problem, 0, &workspace));
    int64_t generations = stop_limit(training, "generations"),
            evaluations = stop_limit(training, "evaluations"), stall = stop_limit(training, "stall");
    while (!training->solved && training->generations <= generations &&
           training->generations - training->improved_in <= stall &&
           training->evaluations + method->population <= evaluations) {
        run_generation(training, state, workspace);
        training->generations++;
    }
    training->problem->type->close(workspace);
    method->type->destroy(state);
}

void serial_training_clear(serial_training *training) {
    ql_blob_release(training->best);
    ql_method_free(training->method);
    ql_problem_free(training->problem);
    ql_yaml_free(training->job);
}

double serial_training_score(const serial_training *training, const ql_patterns *patterns) {
    const ql_network *network = ql_training_network(training->problem);
    const ql_dataset *dataset = ql_training_dataset(training->problem);
    float *weights = test_calloc(ql_network_weight_count(network), sizeof *weights);
    ql_training_weights(training->problem, training->best->data, weights);
    ql_model *model;
    ql_scores scores;
    assert_ok(ql_model_new(dataset, network, weights, &model));
    assert_ok(ql_model_score(model, dataset, patterns, &scores));
    ql_model_free(model);
    test_free(weights);
    return scores.regression ? scores.r2 : scores.accuracy;
}
