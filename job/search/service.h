/* The tasks that a search gives the farm, and the nodes' side of them.
 *
 * GENOME     in: a genome, under the task's id.
 *            out: its fitness; if it is rewritten, u32 gradient passes and the new genome; any trace.
 * CANDIDATE  in: a ql_candidate_head and a genome.
 *            out: as for a genome.
 * RECIPE     in: a ql_recipe up to its inputs, which are the task's blobs.
 *            out: as for a genome. The child stays on the host as the task's product.
 * PORTION    in: a ql_portion_head, then its genomes, each padded to 16 bytes.
 *            out: a ql_effort, then as many survivors: a fitness and a genome each.
 * SPAN       in: a ql_span, which points into the master's memory; so only in a run on one host.
 *            out: a ql_effort. The children and their fitness are left in the master's brood.
 * SHARD      in: nothing but the blobs, under the shard's number as the task's id.
 *            out: the method's own. */
#ifndef JOB_SEARCH_SERVICE_H
#define JOB_SEARCH_SERVICE_H

#include "search/brood.h"
#include <quadlink/internal/job.h>

#include <quadlink/internal/farm.h>

enum { QL_TASK_GENOME, QL_TASK_CANDIDATE, QL_TASK_RECIPE, QL_TASK_PORTION, QL_TASK_SPAN, QL_TASK_SHARD };
enum {
    QL_SHARD_ROWS,
    QL_SHARD_BRIEFING,
    QL_SHARD_BLOBS
}; /* the rows come first, to draw the task to their host */
enum { QL_RECIPE_BYTES = offsetof(ql_recipe, inputs) };
_Static_assert((int)QL_RECIPE_INPUTS <= (int)QL_TASK_BLOBS, "a recipe's inputs travel as its task's blobs");

typedef struct {
    uint64_t first_id;       /* the genomes have consecutive ids in the global population */
    uint64_t first_local_id; /* of their children, on the portion's island */
    uint32_t island, count;
    uint64_t generations;
} ql_portion_head;

typedef struct {
    uint64_t id, parents[2];
    uint32_t parent_count, unused;
} ql_candidate_head;

/* Neighbouring children, to be made and scored where they lie. Until its result is in, the node alone writes
 * their genomes, values and flags, and the master leaves them unmarked. */
typedef struct {
    ql_brood *brood;
    const ql_recipe *recipes; /* of the whole brood */
    size_t first, count;
} ql_span;

/* Whether an evaluation gives a genome back: one that local search has improved, or that a program's note has
 * marked. */
static inline bool ql_rewrites_genomes(const ql_method *method) {
    const ql_problem *problem = method->problem;
    return method->type->improves ||
           (problem->expensive && ql_space_identity_size(problem->space) < problem->genome_size);
}

/* Their set-up blob is what ql_job_encode wrote. Only the second takes spans, so no message can pass for a
 * pointer. */
extern const ql_service ql_search_service, ql_in_place_service;

/* One node's workspace. */
typedef struct {
    const ql_method *method;
    const ql_problem *problem;
    void *problem_workspace;
    void *shard_workspace; /* in place of all else, if the method splits the rows */
    /* Scratch memory for a list of up to `capacity` evaluations. */
    size_t capacity, genome_stride;
    ql_evaluation *list;
    ql_writer traces; /* an array of ql_blob * */
    double *values;
    unsigned char *improved;
    ql_brood brood; /* of a local generation, or of a list of recipes */
} ql_scorer;

/* Makes `list[index]` ask for this genome's fitness. The island is 0 except in local generations: a genome
 * that is shipped whole does not say where it was bred, and shipping must not change a result. */
static inline void ql_scorer_set(ql_scorer *scorer, size_t index, uint64_t id, uint32_t island,
                                 const void *genome) {
    scorer->list[index] = (ql_evaluation){
        .id = id,
        .island = island,
        .genome = genome,
        .improved = scorer->improved ? scorer->improved + index * scorer->genome_stride : NULL,
        .values = scorer->values + index * scorer->problem->value_count};
}

/* Scores the first `count` of the list. Their traces last until the next call. */
ql_status ql_scorer_run(ql_scorer *scorer, size_t count);

/* Takes the outcome of `list[index]` into one of a brood's children, without marking it as scored. */
static inline void ql_scorer_store(const ql_scorer *scorer, size_t index, ql_brood *brood, size_t child,
                                   ql_effort *effort) {
    const ql_problem *problem = scorer->problem;
    const ql_evaluation *done = &scorer->list[index];
    for (size_t i = 0; i < problem->value_count; i++)
        brood->values[child * problem->value_count + i] = done->values[i];
    if (done->improved)
        memcpy(brood->children[child].genome->data, done->improved, problem->genome_size);
    brood->children[child].failed = done->failed;
    brood->children[child].solved = done->solved;
    effort->evaluations++;
    effort->gradient_passes += done->gradient_passes;
    effort->failures += done->failed;
}

/* In span.c: the children in each span, and the running of some of a list of them. */
size_t ql_span_length(const ql_method *method);
ql_status ql_spans_run(ql_scorer *scorer, const ql_task *tasks, size_t count, ql_outputs *outputs);
/* In portion.c. */
ql_status ql_portion_run(ql_scorer *scorer, const ql_task *task, ql_outputs *outputs);

#endif
