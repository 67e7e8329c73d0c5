#include "search/scorer.h"

/* A list is long enough for a kernel to sweep many candidates over each run of patterns, and short enough to
 * stay in the cache. */
enum { LONGEST_LIST = 256, LIST_BYTES = 1 << 20 };

static void release_traces(ql_scorer *scorer) {
    while (scorer->traces.count > 0)
        ql_blob_release(scorer->traces.items[--scorer->traces.count]);
}

void ql_scorer_free(ql_scorer *scorer) {
    if (!scorer)
        return;
    if (scorer->problem_workspace)
        scorer->problem->type->close(scorer->problem_workspace);
    if (scorer->shard_workspace)
        scorer->trainer->type->close(scorer->shard_workspace);
    ql_batch_clear(&scorer->batch);
    release_traces(scorer);
    ql_list_free(&scorer->traces);
    free(scorer->list);
    free(scorer->values);
    free(scorer->improved);
    free(scorer);
}

ql_status ql_scorer_new(const ql_job *job, int node, ql_scorer **scorer) {
    const ql_problem *problem = job->problem;
    ql_scorer *made = *scorer = calloc(1, sizeof *made);
    if (!made)
        return ql_out_of_memory();
    *made = (ql_scorer){.method = job->method, .problem = problem, .trainer = job->trainer};
    if (job->trainer)
        return job->trainer->type->open ? job->trainer->type->open(job->trainer, &made->shard_workspace)
                                        : QL_OK;
    bool improves = ql_rewrites_genomes(job->method);
    made->genome_stride = (problem->genome_size + 15) / 16 * 16;
    size_t fitting = LIST_BYTES / made->genome_stride + 1;
    made->capacity = fitting < LONGEST_LIST ? fitting : LONGEST_LIST;
    made->list = reallocarray(NULL, made->capacity, sizeof *made->list);
    made->values = reallocarray(NULL, made->capacity, problem->value_count * sizeof(double));
    if (improves)
        made->improved = reallocarray(NULL, made->capacity, made->genome_stride);
    if (!made->list || !made->values || (improves && !made->improved))
        return ql_out_of_memory();
    QL_TRY(ql_list_reserve(&made->traces, made->capacity));
    return problem->type->open ? problem->type->open(problem, node, &made->problem_workspace) : QL_OK;
}

ql_status ql_scorer_run(ql_scorer *scorer, size_t count) {
    memset(scorer->values, 0, count * scorer->problem->value_count * sizeof(double));
    release_traces(scorer);
    ql_status status = ql_problem_evaluate(scorer->problem, scorer->problem_workspace,
                                           (uint64_t)scorer->method->seed, scorer->list, count);
    for (size_t i = 0; i < count; i++)
        if (scorer->list[i].trace)
            scorer->traces.items[scorer->traces.count++] = scorer->list[i].trace;
    return status;
}
