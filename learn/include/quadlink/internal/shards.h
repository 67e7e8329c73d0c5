/* Methods that split the training rows over the nodes, where the others split a population.
 *
 * The master cuts the rows into shards once. A generation is an epoch: the master writes a briefing, each
 * shard's task computes something from it and the shard's rows, and the master folds those outputs in the
 * order of the shards. How many shards there are belongs to the job, so the result cannot depend on the
 * topology.
 *
 * Such a method is a ql_method_type with `shards` set. Of the other slots it fills `defaults`, `configure`,
 * `create`, `destroy`, `save` and `load`, and `revalue`, which is given no members and says that the rows
 * have changed. A node's copy of the dataset has the counts but no patterns. One task counts as one
 * evaluation. */
#ifndef QUADLINK_INTERNAL_SHARDS_H
#define QUADLINK_INTERNAL_SHARDS_H

#include <quadlink/internal/training.h>

typedef struct {
    size_t shard;
    const ql_blob *rows; /* what `cut` made */
    ql_blob *briefing;   /* only a method that `shares_memory` may write to it */
} ql_shard_task;

/* What the master has learnt from one pass over the shards. It starts as zeros. */
typedef struct {
    bool unfinished; /* the epoch needs another pass, and the rest is ignored */
    ql_blob *genome; /* the weights that were scored; the caller releases them */
    double loss;     /* their fitness; if it is not finite, they are passed over */
    bool solved;     /* as in ql_evaluation */
    bool final;      /* no later epoch could do better, so the search stops as `solved` */
    bool diverged;   /* set beside an error that resuming would only meet again */
    uint32_t gradient_passes;
} ql_epoch;

typedef struct ql_shard_steps {
    /* The tasks update one briefing together, so they need one host, and the result depends on timing. */
    bool shares_memory;
    /* Writes the budget of a job that gives none into its empty `stop` map. */
    ql_status (*default_stop)(const ql_method *method, ql_yaml *stop);

    /* ---- On the master ---- */

    /* Makes a shard's rows, in whatever form `run` wants them. A host receives them once. */
    ql_status (*cut)(const ql_method *method, size_t shard, ql_blob **rows);
    /* Begins a pass with a new blob, which may be empty and which the caller releases. Until the epoch has
     * ended, the state still saves as it was before, so an epoch that is cut short can begin again. */
    ql_status (*brief)(void *state, ql_blob **briefing);
    /* Takes what `run` wrote, which is aligned to 16 bytes: for shard 0 first, then shard 1, and so on. */
    ql_status (*fold)(void *state, size_t shard, ql_reader *output);
    /* After the last shard. An error, such as divergence, ends the run, and the best so far is kept. */
    ql_status (*conclude)(void *state, ql_epoch *epoch);

    /* ---- On every node ---- */

    /* A node's scratch memory. Both may be NULL if the method needs none. */
    ql_status (*open)(const ql_method *method, void **workspace);
    void (*close)(void *workspace);
    /* Appends the task's output, which depends on the task alone. It checks the blobs' sizes, calls ql_pace
     * as it goes, and charges a simulated machine with ql_charge_operations. */
    ql_status (*run)(const ql_method *method, void *workspace, const ql_shard_task *task, ql_writer *output);
} ql_shard_steps;

/* The key that all these methods add to `search`. */
extern const ql_setting ql_shard_settings[];

/* For a method's `defaults`, before all else. Refuses a job with no real-valued network, and the keys that
 * only a population has. Unless the job says, there are up to `most` shards of at least `least_rows` rows,
 * and more if they would be too large to send. */
ql_status ql_shards_defaults(const ql_problem *problem, ql_yaml *search, size_t least_rows, size_t most);
/* For its `configure`, in place of ql_method_read_keys. `own` is its table of keys, or NULL. Its settings
 * begin with an int64_t, which takes the number of shards. */
ql_status ql_shards_configure(ql_method *method, ql_yaml *search, const ql_setting *own,
                              size_t settings_size);

/* Of any method. */
static inline bool ql_shares_memory(const ql_method *method) {
    return method->type->shards && method->type->shards->shares_memory;
}

static inline size_t ql_shard_count(const ql_method *method) {
    return (size_t)method->population;
}

/* Shard i has the training rows from ql_shard_start(i) up to ql_shard_start(i + 1), and at least one. */
static inline size_t ql_shard_start(const ql_method *method, size_t shard) {
    return shard * ql_training_dataset(method->problem)->train.rows / ql_shard_count(method);
}

static inline size_t ql_shard_rows(const ql_method *method, size_t shard) {
    return ql_shard_start(method, shard + 1) - ql_shard_start(method, shard);
}

/* The methods that follow the gradient, and their keys. */
extern const ql_method_type ql_method_gd, ql_method_sgd, ql_method_hogwild;
extern const ql_setting ql_gradient_settings[];

#endif
