/* Gradient descent: one step an epoch, down the sum of the shards' gradients. */
#include "gradient/gradient.h"

/* A shard's gradient travels every epoch, and is worth sending only if it took far longer to find. */
enum { LEAST_SHARD_ROWS = 256, MOST_SHARDS = 64 };

static ql_status defaults(const ql_problem *problem, ql_yaml *search) {
    QL_TRY(ql_shards_defaults(problem, search, LEAST_SHARD_ROWS, MOST_SHARDS));
    if (ql_yaml_get(search, "batch"))
        return ql_yaml_fail(
            ql_yaml_get(search, "batch"),
            "method gd takes every row in each step, so it has no batch; remove the key, or use "
            "method: sgd");
    return QL_OK;
}

static ql_status brief(void *state, ql_blob **briefing) {
    return ql_course_brief(state, 1, briefing);
}

static ql_status run(const ql_trainer *trainer, void *worker, const ql_shard_task *task, ql_writer *output) {
    (void)trainer;
    QL_TRY(ql_shard_begin(worker, task, 1, QL_GRADIENT_COST));
    return ql_shard_put_gradient(worker, output);
}

static ql_status fold(void *state, size_t shard, ql_reader *output) {
    (void)shard;
    return ql_course_fold(state, output, 1);
}

static ql_status conclude(void *state, ql_epoch *epoch) {
    ql_course *course = state;
    const ql_training *training = course->training;
    double scale = ql_training_mean_loss(training, 1, training->dataset->train.rows);
    double decay = ql_course_decay(course);
    for (size_t i = 0; i < training->weight_count; i++) {
        double slope = scale * course->sums[i] + decay * course->penalised[i] * course->weights[i];
        course->sums[i] = course->weights[i] - course->bearings.rate * slope;
    }
    return ql_course_conclude(course, epoch);
}

const ql_trainer_type ql_trainer_gd = {.name = "gd",
                                       .brief = brief,
                                       .run = run,
                                       .fold = fold,
                                       .conclude = conclude,
                                       QL_SHARD_WORKER_STEPS,
                                       .defaults = defaults,
                                       QL_COURSE_STEPS};
