/* Hogwild (Niu, Recht, Re and Wright, 2011): every thread steps one model, with no lock.
 *
 * That model is a second copy of the weights in the epoch's briefing, which one host's nodes share. A weight
 * is loaded and stored as a relaxed atomic, so a step may overwrite another's, but no value is ever torn. The
 * results that reach the master order the last steps before its reading. */
#include "gradient/gradient.h"

enum { MOST_SHARDS = 64 };

typedef _Atomic float shared_weight;
_Static_assert(sizeof(shared_weight) == sizeof(float), "the shared model takes the room of a copy");

static shared_weight *shared_model(ql_blob *briefing, size_t count) {
    return (shared_weight *)(((ql_briefing *)briefing->data)->weights + count);
}

static ql_status defaults(const ql_problem *problem, ql_yaml *search) {
    return ql_minibatch_defaults(problem, search, MOST_SHARDS);
}

static ql_status brief(void *state, ql_blob **briefing) {
    ql_course *course = state;
    size_t count = course->training->weight_count;
    QL_TRY(ql_course_brief(course, 2, briefing));
    for (size_t i = 0; i < count; i++)
        atomic_init(&shared_model(*briefing, count)[i], course->weights[i]);
    return QL_OK;
}

/* A weight with no slope is only read, so on sparse rows the threads seldom take each other's cache lines. */
static void apply(ql_shard_worker *worker, const float *change, void *model) {
    shared_weight *shared = model;
    float *seen = worker->weights;
    for (size_t i = 0, count = worker->training->weight_count; i < count; i++) {
        seen[i] = atomic_load_explicit(&shared[i], memory_order_relaxed) + change[i];
        if (change[i] != 0)
            atomic_store_explicit(&shared[i], seen[i], memory_order_relaxed);
    }
}

static ql_status run(const ql_trainer *trainer, void *workspace, const ql_shard_task *task,
                     ql_writer *output) {
    ql_shard_worker *worker = workspace;
    size_t count = ql_training_of(trainer->problem)->weight_count;
    QL_TRY(ql_shard_begin(worker, task, 2, 1 + QL_GRADIENT_COST));
    QL_TRY(ql_shard_put_score(worker, output));
    shared_weight *shared = shared_model(task->briefing, count);
    for (size_t i = 0; i < count; i++)
        worker->weights[i] = atomic_load_explicit(&shared[i], memory_order_relaxed);
    return ql_shard_descend(worker, apply, shared);
}

static ql_status fold(void *state, size_t shard, ql_reader *output) {
    (void)shard;
    return ql_course_fold(state, output, 0);
}

static ql_status conclude(void *state, ql_epoch *epoch) {
    ql_course *course = state;
    size_t count = course->training->weight_count;
    for (size_t i = 0; i < count; i++)
        course->sums[i] =
            atomic_load_explicit(&shared_model(course->briefing, count)[i], memory_order_relaxed);
    return ql_course_conclude(course, epoch);
}

const ql_trainer_type ql_trainer_hogwild = {.name = "hogwild",
                                            .shares_memory = true,
                                            .brief = brief,
                                            .run = run,
                                            .fold = fold,
                                            .conclude = conclude,
                                            QL_SHARD_WORKER_STEPS,
                                            .defaults = defaults,
                                            QL_COURSE_STEPS};
