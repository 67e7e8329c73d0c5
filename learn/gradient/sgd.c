/* Stochastic gradient descent: each shard trains its own copy of the model for an epoch, and the copies are
 * averaged (McDonald, Hall and Mann, 2010). */
#include "gradient/gradient.h"

/* An average gets only as far as one shard's steps do, so more shards need more epochs. */
enum { MOST_SHARDS = 16 };

static ql_status defaults(const ql_problem *problem, ql_yaml *search) {
    return ql_minibatch_defaults(problem, search, MOST_SHARDS);
}

static ql_status brief(void *state, ql_blob **briefing) {
    return ql_course_brief(state, 1, briefing);
}

static void apply(ql_shard_worker *worker, const float *change, void *model) {
    float *weights = model;
    for (size_t i = 0, count = worker->training->weight_count; i < count; i++)
        weights[i] += change[i];
}

static ql_status run(const ql_trainer *trainer, void *workspace, const ql_shard_task *task,
                     ql_writer *output) {
    ql_shard_worker *worker = workspace;
    size_t size = trainer->problem->genome_size;
    QL_TRY(ql_shard_begin(worker, task, 1, 1 + QL_GRADIENT_COST));
    QL_TRY(ql_shard_put_score(worker, output));
    memcpy(worker->weights, worker->briefing->weights, size);
    QL_TRY(ql_shard_descend(worker, apply, worker->weights));
    ql_put_raw(output, worker->weights, size);
    return QL_OK;
}

static ql_status fold(void *state, size_t shard, ql_reader *output) {
    ql_course *course = state;
    double rows = (double)ql_shard_rows(course->trainer, shard);
    return ql_course_fold(course, output, rows / (double)course->training->dataset->train.rows);
}

static ql_status conclude(void *state, ql_epoch *epoch) {
    return ql_course_conclude(state, epoch);
}

const ql_trainer_type ql_trainer_sgd = {.name = "sgd",
                                        .brief = brief,
                                        .run = run,
                                        .fold = fold,
                                        .conclude = conclude,
                                        QL_SHARD_WORKER_STEPS,
                                        .defaults = defaults,
                                        QL_COURSE_STEPS};
