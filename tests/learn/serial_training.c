#include "serial_training.h"

#include "support/methods.h"

#include "support/testing.h"

#include <quadlink/internal/model.h>

ql_status serial_training_read(serial_training *training, const char *job, int seed) {
    *training = (serial_training){0};
    assert_ok(ql_yaml_parse("job.yaml", job, strlen(job), &training->job));
    assert_ok(ql_yaml_default(training->job, "search.seed", "%d", seed));
    assert_ok(ql_yaml_default(training->job, "stop", "{}"));
    QL_TRY(ql_training_read(ql_yaml_get(training->job, "network"), (uint64_t)seed, NULL, &training->problem));
    ql_yaml *keys = ql_yaml_get(training->job, "search");
    ql_yaml *stop = ql_yaml_get(training->job, "stop");
    assert_ok(
        ql_yaml_default(keys, "method", "%s", ql_adam_suits(training->problem, keys) ? "adam" : "memetic"));
    if (strcmp(ql_yaml_get(keys, "method")->text, "adam") == 0) {
        QL_TRY(ql_trainer_read(keys, &ql_trainer_adam, training->problem, &training->trainer));
        return stop->count > 0 ? QL_OK : ql_trainer_adam.default_stop(training->trainer, stop);
    }
    const ql_method_type *type = method_of(keys);
    QL_TRY(ql_method_read(keys, type ? type : &ql_method_memetic, training->problem, &training->method));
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

/* The state is saved and loaded afresh before each round, as after a resume. */
static void run_round(serial_training *training, ql_blob *const *shards, ql_writer *saved) {
    const ql_trainer *trainer = training->trainer;
    const ql_trainer_type *type = trainer->type;
    void *state;
    ql_blob *briefing;
    assert_ok(type->create(trainer, &state));
    ql_reader in = ql_reader_of(saved->data, saved->size);
    assert_ok(saved->size > 0 ? type->load(state, &in) : QL_OK);
    assert_ok(type->brief(state, &briefing));
    for (size_t i = 0; i < ql_shard_count(trainer); i++) {
        ql_writer output = {0};
        assert_ok(type->run(trainer, NULL,
                            &(ql_shard_task){.shard = i, .rows = shards[i], .briefing = briefing}, &output));
        in = ql_reader_of(output.data, output.size);
        assert_ok(type->fold(state, i, &in));
        ql_writer_free(&output);
    }
    ql_epoch epoch = {0};
    assert_ok(type->conclude(state, &epoch));
    keep_if_best(training, &(ql_scored){.genome = epoch.genome, .values = &epoch.loss});
    saved->size = 0;
    type->save(state, saved);
    ql_blob_release(epoch.genome);
    ql_blob_release(briefing);
    type->destroy(state);
}

static void run_rounds(serial_training *training) {
    size_t count = ql_shard_count(training->trainer);
    ql_blob **shards = test_calloc(count, sizeof(ql_blob *));
    for (size_t i = 0; i < count; i++)
        assert_ok(training->trainer->type->cut(training->trainer, i, &shards[i]));
    ql_writer saved = {0};
    for (; training->generations <= stop_limit(training, "generations") &&
           training->generations - training->improved_in <= stop_limit(training, "stall");
         training->generations++)
        run_round(training, shards, &saved);
    ql_writer_free(&saved);
    for (size_t i = 0; i < count; i++)
        ql_blob_release(shards[i]);
    test_free(shards);
}

void serial_training_run(serial_training *training) {
    if (training->trainer) {
        run_rounds(training);
        return;
    }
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
    ql_trainer_free(training->trainer);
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
