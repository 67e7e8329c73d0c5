#include "search/service.h"

#include <quadlink/internal/shards.h>
#include <stdlib.h>

/* A list is long enough for a kernel to sweep many candidates over each run of patterns, and short enough to
 * stay in the cache. */
enum { LONGEST_LIST = 256, LIST_BYTES = 1 << 20 };

static ql_status open_host(const void *setup, size_t size, void **context) {
    ql_reader reader = ql_reader_of(setup, size);
    ql_job *job = NULL;
    QL_TRY(ql_job_decode(&reader, &job));
    *context = job;
    return QL_OK;
}

static void close_host(void *job) {
    ql_job_free(job);
}

static void release_traces(ql_evaluator *evaluator) {
    ql_blob **traces = (ql_blob **)evaluator->traces.data;
    for (size_t i = 0; i < evaluator->traces.size / sizeof *traces; i++)
        ql_blob_release(traces[i]);
    evaluator->traces.size = 0;
}

static void close_node(void *workspace) {
    ql_evaluator *evaluator = workspace;
    if (evaluator->problem_workspace)
        evaluator->problem->type->close(evaluator->problem_workspace);
    if (evaluator->shard_workspace)
        evaluator->method->type->shards->close(evaluator->shard_workspace);
    ql_brood_clear(&evaluator->brood);
    release_traces(evaluator);
    ql_writer_free(&evaluator->traces);
    free(evaluator->list);
    free(evaluator->values);
    free(evaluator->improved);
    free(evaluator);
}

static ql_status equip(ql_evaluator *evaluator, int node) {
    const ql_problem *problem = evaluator->problem;
    const ql_shard_steps *shards = evaluator->method->type->shards;
    if (shards)
        return shards->open ? shards->open(evaluator->method, &evaluator->shard_workspace) : QL_OK;
    bool improves = ql_rewrites_genomes(evaluator->method);
    evaluator->genome_stride = (problem->genome_size + 15) / 16 * 16;
    size_t fitting = LIST_BYTES / evaluator->genome_stride + 1;
    evaluator->capacity = fitting < LONGEST_LIST ? fitting : LONGEST_LIST;
    evaluator->list = reallocarray(NULL, evaluator->capacity, sizeof *evaluator->list);
    evaluator->values = reallocarray(NULL, evaluator->capacity, problem->value_count * sizeof(double));
    if (improves)
        evaluator->improved = reallocarray(NULL, evaluator->capacity, evaluator->genome_stride);
    if (!ql_writer_reserve(&evaluator->traces, evaluator->capacity * sizeof(ql_blob *)) || !evaluator->list ||
        !evaluator->values || (improves && !evaluator->improved))
        return ql_out_of_memory();
    return problem->type->open ? problem->type->open(problem, node, &evaluator->problem_workspace) : QL_OK;
}

static ql_status open_node(void *context, int node, void **workspace) {
    const ql_job *job = context;
    ql_evaluator *evaluator = calloc(1, sizeof *evaluator);
    if (!evaluator)
        return ql_out_of_memory();
    evaluator->method = job->method;
    evaluator->problem = job->problem;
    ql_status status = equip(evaluator, node);
    if (status == QL_OK)
        *workspace = evaluator;
    else
        close_node(evaluator);
    return status;
}

ql_status ql_evaluator_run(ql_evaluator *evaluator, size_t count) {
    memset(evaluator->values, 0, count * evaluator->problem->value_count * sizeof(double));
    release_traces(evaluator);
    ql_status status = ql_problem_evaluate(evaluator->problem, evaluator->problem_workspace,
                                           (uint64_t)evaluator->method->seed, evaluator->list, count);
    for (size_t i = 0; i < count; i++)
        if (evaluator->list[i].trace)
            ql_put_raw(&evaluator->traces, &evaluator->list[i].trace, sizeof(ql_blob *));
    return status;
}

static void put_outcome(const ql_problem *problem, const ql_evaluation *done, ql_writer *out) {
    ql_put_fitness(out, problem, done->values, done->failed, done->solved);
    if (done->improved) {
        ql_put_u32(out, done->gradient_passes);
        ql_put_raw(out, done->improved, problem->genome_size);
    }
    if (done->trace)
        ql_put_raw(out, done->trace->data, done->trace->size);
}

static ql_status set_genome(ql_evaluator *evaluator, const ql_task *task, size_t index) {
    const ql_candidate_head *head = task->kind == QL_TASK_CANDIDATE ? task->input : NULL;
    if (task->size != (head ? sizeof *head : 0) + evaluator->problem->genome_size ||
        (head && head->parent_count > 2))
        return ql_fail(QL_INVALID, "a malformed genome arrived");
    ql_evaluator_set(evaluator, index, head ? head->id : task->id, 0, head ? head + 1 : task->input);
    if (head) {
        evaluator->list[index].parents = head->parents;
        evaluator->list[index].parent_count = head->parent_count;
    }
    return QL_OK;
}

static ql_status run_genomes(ql_evaluator *evaluator, const ql_task *tasks, size_t count,
                             ql_outputs *outputs) {
    for (size_t i = 0; i < count; i++)
        QL_TRY(set_genome(evaluator, &tasks[i], i));
    QL_TRY(ql_evaluator_run(evaluator, count));
    for (size_t i = 0; i < count && !evaluator->list[i].deferred; i++) {
        put_outcome(evaluator->problem, &evaluator->list[i], ql_output_begin(outputs));
        ql_output_end(outputs, 1, NULL);
    }
    return QL_OK;
}

static ql_status make_child(ql_evaluator *evaluator, const ql_task *task, size_t index) {
    ql_recipe recipe = {0};
    if (task->size == QL_RECIPE_BYTES)
        memcpy(&recipe, task->input, QL_RECIPE_BYTES);
    if (task->size != QL_RECIPE_BYTES || recipe.input_count != task->blob_count)
        return ql_fail(QL_INVALID, "a malformed recipe arrived");
    for (size_t i = 0; i < task->blob_count; i++)
        recipe.inputs[i] = task->blobs[i];
    ql_blob *genome = evaluator->brood.children[index].genome = ql_blob_new(evaluator->problem->genome_size);
    if (!genome)
        return ql_out_of_memory();
    ql_method_make(evaluator->method, &recipe, genome->data);
    ql_evaluator_set(evaluator, index, recipe.id, 0, genome->data);
    return QL_OK;
}

static ql_status run_recipes(ql_evaluator *evaluator, const ql_task *tasks, size_t count,
                             ql_outputs *outputs) {
    QL_TRY(ql_brood_begin(&evaluator->brood, evaluator->problem, NULL, count));
    for (size_t i = 0; i < count; i++)
        QL_TRY(make_child(evaluator, &tasks[i], i));
    QL_TRY(ql_method_charge(evaluator->method, count));
    QL_TRY(ql_evaluator_run(evaluator, count));
    for (size_t i = 0; i < count; i++) {
        const ql_evaluation *done = &evaluator->list[i];
        ql_blob **genome = &evaluator->brood.children[i].genome;
        if (done->improved)
            memcpy((*genome)->data, done->improved, evaluator->problem->genome_size);
        put_outcome(evaluator->problem, done, ql_output_begin(outputs));
        ql_output_end(outputs, 1, *genome);
        *genome = NULL;
    }
    return QL_OK;
}

static ql_status run_shard(ql_evaluator *evaluator, const ql_task *task, ql_outputs *outputs) {
    const ql_method *method = evaluator->method;
    if (task->kind != QL_TASK_SHARD || task->blob_count != QL_SHARD_BLOBS ||
        task->id >= ql_shard_count(method))
        return ql_fail(QL_INVALID, "a malformed shard arrived");
    ql_shard_task shard = {task->id, task->blobs[QL_SHARD_ROWS], task->blobs[QL_SHARD_BRIEFING]};
    QL_TRY(method->type->shards->run(method, evaluator->shard_workspace, &shard, ql_output_begin(outputs)));
    ql_output_end(outputs, 1, NULL);
    return QL_OK;
}

/* One list of tasks of one kind. The farm comes back with the rest. */
static ql_status run(void *workspace, const ql_task *tasks, size_t count, ql_outputs *outputs) {
    ql_evaluator *evaluator = workspace;
    if (evaluator->method->type->shards)
        return run_shard(evaluator, tasks, outputs);
    if (tasks->kind == QL_TASK_PORTION)
        return ql_portion_run(evaluator, tasks, outputs);
    if (tasks->kind == QL_TASK_SPAN)
        return ql_spans_run(evaluator, tasks, count, outputs);
    size_t alike = 1;
    while (alike < count && alike < evaluator->capacity && tasks[alike].kind == tasks->kind)
        alike++;
    return (tasks->kind == QL_TASK_RECIPE ? run_recipes : run_genomes)(evaluator, tasks, alike, outputs);
}

const ql_service ql_search_service = {open_host, open_node, run, close_node, close_host};
