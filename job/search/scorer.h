/* Scoring lists of genomes on one node. */
#ifndef JOB_SEARCH_SCORER_H
#define JOB_SEARCH_SCORER_H

#include "search/protocol.h"

/* One node's workspace. */
typedef struct {
    const ql_method *method;
    const ql_problem *problem;
    void *problem_workspace;
    const ql_trainer *trainer; /* if set, only `shard_workspace` is used */
    void *shard_workspace;
    /* Scratch memory for a list of up to `capacity` evaluations. */
    size_t capacity, genome_stride;
    ql_evaluation *list;
    ql_evaluation
        blank; /* all zero; compilers clear one with an instruction that is far slower than a copy */
    QL_LIST(ql_blob *) traces;
    double *values;
    unsigned char *improved;
    ql_batch batch;         /* of a local generation, or of a list of recipes */
    uint64_t reads_edition; /* the last that the master was sent; see ql_fitness_reads_edition */
} ql_scorer;

/* Free it either way. */
ql_status ql_scorer_new(const ql_job *job, int node, ql_scorer **scorer);
/* Accepts NULL. */
void ql_scorer_free(ql_scorer *scorer);

/* Makes `list[index]` ask for this genome's fitness. The island is 0 except in local generations: a genome
 * that is shipped whole does not say where it was bred, and shipping must not change a result. */
static inline void ql_scorer_set(ql_scorer *scorer, size_t index, uint64_t id, uint32_t island,
                                 const void *genome) {
    ql_evaluation *evaluation = &scorer->list[index];
    *evaluation = scorer->blank;
    evaluation->id = id;
    evaluation->island = island;
    evaluation->genome = genome;
    evaluation->improved = scorer->improved ? scorer->improved + index * scorer->genome_stride : NULL;
    evaluation->values = scorer->values + index * scorer->problem->value_count;
}

/* Scores the first `count` of the list. Their traces last until the next call. */
ql_status ql_scorer_run(ql_scorer *scorer, size_t count);

/* Takes the outcome of `list[index]` into one of a batch's trials, without marking it as ended. */
static inline void ql_scorer_store(const ql_scorer *scorer, size_t index, ql_batch *batch, size_t place,
                                   ql_effort *effort) {
    const ql_problem *problem = scorer->problem;
    const ql_evaluation *done = &scorer->list[index];
    if (problem->value_count == 1)
        batch->values[place] = done->values[0];
    else
        memcpy(batch->values + place * problem->value_count, done->values,
               problem->value_count * sizeof(double));
    if (done->improved)
        memcpy(batch->scored[place].genome->data, done->improved, problem->genome_size);
    batch->scored[place].failed = done->failed;
    batch->scored[place].solved = done->solved;
    effort->evaluations++;
    effort->gradient_passes += done->gradient_passes;
    effort->failures += done->failed;
}

/* In span.c: runs some of a list of spans. */
ql_status ql_spans_run(ql_scorer *scorer, const ql_task *tasks, size_t count, ql_outputs *outputs);
/* In portion.c. */
ql_status ql_portion_run(ql_scorer *scorer, const ql_task *task, ql_outputs *outputs);

#endif
