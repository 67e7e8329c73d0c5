/* Trainers split a network's training rows over the nodes, and map and reduce over them. A job names one in
 * `search.method`, but it is no search: there is one model, and no population.
 *
 * The master cuts the rows into shards once. A generation is an epoch: the master writes a briefing, each
 * shard's task computes something from it and the shard's rows, and the master folds those outputs in the
 * order of the shards. How many shards there are belongs to the job, so the result cannot depend on the
 * topology. A node's copy of the dataset has the counts but no patterns. One task counts as one evaluation.
 */
#ifndef QUADLINK_INTERNAL_SHARDS_H
#define QUADLINK_INTERNAL_SHARDS_H

#include <quadlink/internal/training.h>

typedef struct {
    size_t shard;
    const ql_blob *rows; /* what `cut` made */
    ql_blob *briefing;   /* only a trainer that `shares_memory` may write to it */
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

typedef struct ql_trainer ql_trainer;

typedef struct {
    const char *name;
    const ql_setting *keys; /* that it adds to `search`, besides `shards`; or NULL */
    /* The tasks update one briefing together, so they need one host, and the result depends on timing. */
    bool shares_memory;

    /* Writes the defaults that suit the problem into a job's `search` map, before `configure` reads it. */
    ql_status (*defaults)(const ql_problem *problem, ql_yaml *search);
    ql_status (*configure)(ql_trainer *trainer, ql_yaml *search);
    /* Writes the budget of a job that gives none into its empty `stop` map. */
    ql_status (*default_stop)(const ql_trainer *trainer, ql_yaml *stop);

    /* ---- On the master ---- */

    ql_status (*create)(const ql_trainer *trainer, void **state);
    void (*destroy)(void *state);
    void (*save)(const void *state, ql_writer *out);
    /* Into a state that was just created. */
    ql_status (*load)(void *state, ql_reader *in);
    /* Says that the rows have changed since the state was saved. */
    void (*outdate)(void *state);

    /* Makes a shard's rows, in whatever form `run` wants them. A host receives them once. */
    ql_status (*cut)(const ql_trainer *trainer, size_t shard, ql_blob **rows);
    /* Begins a pass with a new blob, which may be empty and which the caller releases. Until the epoch has
     * ended, the state still saves as it was before, so an epoch that is cut short can begin again. */
    ql_status (*brief)(void *state, ql_blob **briefing);
    /* Takes what `run` wrote, which is aligned to 16 bytes: for shard 0 first, then shard 1, and so on. */
    ql_status (*fold)(void *state, size_t shard, ql_reader *output);
    /* After the last shard. An error, such as divergence, ends the run, and the best so far is kept. */
    ql_status (*conclude)(void *state, ql_epoch *epoch);

    /* ---- On every node ---- */

    /* A node's scratch memory. Both may be NULL if the trainer needs none. */
    ql_status (*open)(const ql_trainer *trainer, void **workspace);
    void (*close)(void *workspace);
    /* Appends the task's output, which depends on the task alone. It checks the blobs' sizes, calls ql_pace
     * as it goes, and charges a simulated machine with ql_charge_operations. */
    ql_status (*run)(const ql_trainer *trainer, void *workspace, const ql_shard_task *task,
                     ql_writer *output);
} ql_trainer_type;

/* A trainer set up for one problem by a job's `search` map. Constant once read, and shared by a host's nodes.
 */
struct ql_trainer {
    const ql_trainer_type *type;
    const ql_problem *problem;
    int64_t seed, shard_count;
    int shares;     /* ql_shares */
    void *settings; /* its own: one block from malloc */
};

/* Every trainer; the list ends with NULL. */
extern const ql_trainer_type *const ql_trainer_types[];

/* Reads the `search` map, whose `method` and `seed` are already filled in. */
ql_status ql_trainer_read(ql_yaml *search, const ql_trainer_type *type, const ql_problem *problem,
                          ql_trainer **trainer);
/* Accepts NULL. */
void ql_trainer_free(ql_trainer *trainer);

/* The key that every trainer adds to `search`. */
extern const ql_setting ql_shard_settings[];

/* For a trainer's `defaults`, before all else. Refuses a job with no real-valued network, and the keys that
 * only a population has. Unless the job says, there are up to `most` shards of at least `least_rows` rows,
 * and more if they would be too large to send. */
ql_status ql_shards_defaults(const ql_problem *problem, ql_yaml *search, size_t least_rows, size_t most);
/* For its `configure`. Its settings
 * begin with an int64_t, which takes the number of shards. */
ql_status ql_shards_configure(ql_trainer *trainer, ql_yaml *search, size_t settings_size);

static inline size_t ql_shard_count(const ql_trainer *trainer) {
    return (size_t)trainer->shard_count;
}

/* Shard i has the training rows from ql_shard_start(i) up to ql_shard_start(i + 1), and at least one. */
static inline size_t ql_shard_start(const ql_trainer *trainer, size_t shard) {
    return shard * ql_training_dataset(trainer->problem)->train.rows / ql_shard_count(trainer);
}

static inline size_t ql_shard_rows(const ql_trainer *trainer, size_t shard) {
    return ql_shard_start(trainer, shard + 1) - ql_shard_start(trainer, shard);
}

/* The trainer that cross-validates, and whether a job that names no method should get it. */
extern const ql_trainer_type ql_trainer_adam;
bool ql_adam_suits(const ql_problem *problem, const ql_yaml *search);

/* The trainers that follow the gradient, and their keys. */
extern const ql_trainer_type ql_trainer_gd, ql_trainer_sgd, ql_trainer_hogwild;
extern const ql_setting ql_gradient_settings[];

#endif
