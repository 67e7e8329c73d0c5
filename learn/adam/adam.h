/* The trainer for tables. Each shard is a fold of a cross-validation: it trains a network of its own, its
 * *member*, by Adam on the other folds' rows, and scores it on its own. The model is the members' average.
 *
 *     keys.c      the keys, the defaults and the budget
 *     folds.c     a shard's rows
 *     member.c    a node's side: one round of one member
 *     sparse.c    the first layer's work on inputs that seldom change, such as a category's labels
 *     rounds.c    the master's side: the penalty of each round, and which rounds are kept
 *     average.c   the members as one network
 *
 * A generation is a round. It starts from the best members so far, with another penalty. */
#ifndef LEARN_ADAM_ADAM_H
#define LEARN_ADAM_ADAM_H

#include "training/fitness.h"

#include <quadlink/internal/shards.h>

/* ---- keys.c ---- */

typedef struct {
    int64_t shards, steps;
    double rate;
    bool average; /* otherwise the last shard holds no rows out, and its member alone is the model */
} ql_adam_keys;

static inline size_t ql_fold_count(const ql_trainer *trainer) {
    return ql_shard_count(trainer) - !((const ql_adam_keys *)trainer->settings)->average;
}

/* The caller frees the layers. */
ql_status ql_member_shape(const ql_trainer *trainer, ql_network *member);

/* ---- folds.c ---- */

/* A *sparse* input has its usual value in nearly every row, and only its departures from that are stored. */
typedef struct {
    uint32_t input; /* among the sparse ones */
    uint32_t row;   /* in the block */
    float change;
} ql_departure;

typedef struct {
    ql_blocks blocks; /* the other inputs, and the targets */
    /* Block b has the departures from starts[b] up to starts[b + 1], in order of input. */
    uint32_t *starts;
    ql_departure *departures;
} ql_fold_rows;

/* A view of a shard's blob. */
typedef struct {
    size_t dense_count, sparse_count;
    uint32_t *inputs; /* the dataset's number for each dense input, and then for each sparse one */
    float *usual;     /* for each sparse input */
    ql_fold_rows fitted, held_out;
} ql_fold;

ql_status ql_fold_cut(const ql_trainer *trainer, size_t shard, ql_blob **rows);
/* Checks every size and index. */
ql_status ql_fold_view(const ql_dataset *dataset, const ql_blob *rows, ql_fold *fold);

/* ---- sparse.c ---- */

typedef struct {
    size_t units;
    float *weights;       /* `units` for each sparse input */
    float *mean, *square; /* likewise */
    struct ql_sparse_input *inputs;
    float *columns; /* a block's sums, as the kernels take them */
    float *rows;    /* those or its deltas, row after row */
    float *gradient, *ones;
} ql_sparse_layer;

/* Close it even after a failure. */
ql_status ql_sparse_open(ql_sparse_layer *layer, const ql_fold *fold, size_t units);
void ql_sparse_close(ql_sparse_layer *layer);
/* What a block's departures add to the first layer's sums. It is valid until the next call. */
const float *ql_sparse_sums(ql_sparse_layer *layer, const ql_fold_rows *rows, size_t block);
/* A step for each input that departs in the block. `step` has the scale, the penalty of a whole epoch, and a
 * rate that is not yet corrected. */
void ql_sparse_step(ql_sparse_layer *layer, const ql_evaluator *evaluator, const ql_fold_rows *rows,
                    size_t block, ql_adam_step step);

/* ---- member.c ---- */

typedef struct {
    uint64_t number, steps;
    double penalty;
    double spread;     /* if not 0, the members start from new weights, with this spread in the first layer */
    uint64_t all_rows; /* 1 if they fit their held-out rows too */
} ql_round;

typedef struct {
    ql_round round;
    float values[]; /* each output's baseline sum, and then each member's weights */
} ql_round_briefing;

/* A member is also scored with its outputs' sums drawn towards the baseline's. These are the shares of the
 * distance that remain. */
enum { QL_TRUSTS = 7 };
extern const float ql_trusts[QL_TRUSTS];

/* A task's output, which the member's weights follow. */
typedef struct {
    double losses[QL_TRUSTS]; /* summed over the held-out rows */
    double fitted_loss;
    uint64_t held_out_rows, fitted_rows, rows_seen;
} ql_round_score;

ql_status ql_member_run(const ql_trainer *trainer, void *workspace, const ql_shard_task *task,
                        ql_writer *output);

/* ---- average.c ---- */

/* Draws the output layer's sums towards the baseline's. */
void ql_apply_trust(const ql_network *network, const float *baseline, float trust, float *weights);
/* Writes the weights of the model, whose output sums are the mean of those of `count` members. */
void ql_average_members(const ql_network *member, const float *members, size_t count, const ql_network *model,
                        float *weights);

/* ---- rounds.c ---- */

ql_status ql_rounds_create(const ql_trainer *trainer, void **state);
void ql_rounds_destroy(void *state);
void ql_rounds_save(const void *state, ql_writer *out);
ql_status ql_rounds_load(void *state, ql_reader *in);
void ql_rounds_outdate(void *state);
ql_status ql_rounds_brief(void *state, ql_blob **briefing);
ql_status ql_rounds_fold(void *state, size_t shard, ql_reader *output);
ql_status ql_rounds_conclude(void *state, ql_epoch *epoch);

#endif
