/* What the gradient methods share.
 *
 *     keys.c     their keys, defaults and budget
 *     course.c   the master's side: the weights, momentum, the automatic rate and divergence
 *     shard.c    a node's side: a shard's rows, its gradient, and its batches
 *     gd.c, sgd.c, hogwild.c   what a task computes, and how the outputs become one move
 *
 * An epoch scores the briefing's weights on every row, and finds a move away from them. So generation 0 is
 * the starting weights, and a loss is always that of one model on all the training rows. */
#ifndef LEARN_GRADIENT_GRADIENT_H
#define LEARN_GRADIENT_GRADIENT_H

#include "training/fitness.h"

#include <quadlink/internal/shards.h>

/* ---- keys.c ---- */

typedef struct {
    int64_t shards, batch;
    ql_yaml *given_rate;
    double rate; /* 0 is automatic */
    double momentum;
} ql_gradient_keys;

/* `most_shards` is that of ql_shards_defaults. */
ql_status ql_minibatch_defaults(const ql_problem *problem, ql_yaml *search, size_t most_shards);
ql_status ql_gradient_configure(ql_trainer *trainer, ql_yaml *search);
ql_status ql_gradient_default_stop(const ql_trainer *trainer, ql_yaml *stop);

/* ---- Between the master and the nodes ---- */

typedef struct {
    uint64_t epoch;
    double rate;
    double decay; /* the penalty's slope, for each unit of a weight */
    float weights[];
} ql_briefing;

/* A task's output is this, and then whatever its method adds. */
typedef struct {
    double loss; /* of the briefing's weights, summed over the shard */
    uint64_t wrong;
} ql_shard_score;

/* ---- course.c ---- */

typedef struct {
    uint64_t epoch, best_epoch;
    uint64_t run;      /* epochs since momentum was last dropped */
    uint64_t setbacks; /* epochs that ended worse than the one before */
    uint64_t astray;   /* epochs in a row that ended worse than the start */
    uint64_t young;    /* the penalty is not yet felt */
    double rate, decay;
    double first_loss, last_loss, best_loss; /* infinite until there is one */
} ql_bearings;

typedef struct {
    const ql_trainer *trainer;
    const ql_training *training;
    ql_bearings bearings;
    /* One array of floats holds these four, and a checkpoint the first three. */
    float *weights;   /* to be scored next */
    float *landing;   /* where the last move ended, before momentum carried it on */
    float *best;      /* to go back to */
    float *penalised; /* see ql_fill_decay */

    /* The epoch under way. */
    ql_blob *briefing;
    ql_shard_score score;
    double *sums; /* one for each weight, starting at 0 */
} ql_course;

ql_status ql_course_create(const ql_trainer *trainer, void **state);
void ql_course_destroy(void *state);
void ql_course_save(const void *state, ql_writer *out);
ql_status ql_course_load(void *state, ql_reader *in);
void ql_course_outdate(void *state);

/* The briefing has room for `copies` of the weights, and the first is filled in. */
ql_status ql_course_brief(ql_course *course, size_t copies, ql_blob **briefing);
/* Adds a task's score to the epoch's. Unless `share` is 0, a float for each weight follows it, and that share
 * of each is added to `sums`. */
ql_status ql_course_fold(ql_course *course, ql_reader *output, double share);
/* The penalty's slope for each unit of a weight, once every score has been folded. */
double ql_course_decay(const ql_course *course);
/* Ends the epoch, once `sums` holds the weights that its move leads to. */
ql_status ql_course_conclude(ql_course *course, ql_epoch *epoch);

#define QL_COURSE_STEPS                                                                                      \
    .keys = ql_gradient_settings, .configure = ql_gradient_configure, .create = ql_course_create,            \
    .destroy = ql_course_destroy, .save = ql_course_save, .load = ql_course_load,                            \
    .outdate = ql_course_outdate

/* ---- shard.c ---- */

typedef struct {
    const ql_trainer *trainer;
    const ql_training *training;
    ql_evaluator evaluator;
    float *weights, *gradient, *penalised;
    double *sums;
    float *block;    /* for rows that do not begin a block of the shard */
    float *lanes;    /* for the kernel's `line_sums`; NULL unless the network suits it */
    uint32_t *order; /* of the batches */

    /* The task under way. */
    size_t shard;
    ql_blocks rows;
    const ql_briefing *briefing;
} ql_shard_worker;

ql_status ql_shard_cut(const ql_trainer *trainer, size_t shard, ql_blob **rows);
ql_status ql_shard_worker_open(const ql_trainer *trainer, void **workspace);
void ql_shard_worker_close(void *workspace);

/* Takes up a task whose briefing has `copies` of the weights, and charges for `passes` forward passes. */
ql_status ql_shard_begin(ql_shard_worker *worker, const ql_shard_task *task, size_t copies, double passes);
/* Appends the ql_shard_score. */
ql_status ql_shard_put_score(ql_shard_worker *worker, ql_writer *output);
/* Appends the ql_shard_score, and then the gradient of its loss. */
ql_status ql_shard_put_gradient(ql_shard_worker *worker, ql_writer *output);
/* Takes the shard's batches in a random order. For each it finds the change that `weights` should undergo,
 * and calls `apply`, which leaves in `weights` those for the next batch. */
ql_status ql_shard_descend(ql_shard_worker *worker,
                           void (*apply)(ql_shard_worker *worker, const float *change, void *model),
                           void *model);

#define QL_SHARD_WORKER_STEPS                                                                                \
    .default_stop = ql_gradient_default_stop, .cut = ql_shard_cut, .open = ql_shard_worker_open,             \
    .close = ql_shard_worker_close

#endif
