#include "search/service.h"

#include "search/step_traffic.h"
#include "search/workspace.h"

#include <quadlink/internal/kept_pieces.h>
#include <quadlink/internal/shards.h>
#include <stdlib.h>

static void put_outcome(const ql_problem *problem, const ql_evaluation *done, ql_writer *out) {
    ql_put_fitness(out, problem, done->values, done->failed, done->solved);
    if (done->improved) {
        ql_put_u32(out, done->gradient_passes);
        ql_put_raw(out, done->improved, problem->genome_size);
    }
    if (done->trace)
        ql_put_raw(out, done->trace->data, done->trace->size);
}

/* The files that the program reads follow a trace, whenever there are more. The master may pass over a
 * failure, so they are sent until a success has carried them. */
static void put_new_reads(ql_scorer *scorer, const ql_evaluation *done, ql_writer *out) {
    uint64_t edition = done->trace ? ql_fitness_reads_edition(scorer->problem) : scorer->reads_edition;
    if (edition == scorer->reads_edition)
        return;
    ql_fitness_put_reads(scorer->problem, out);
    if (!done->failed)
        scorer->reads_edition = edition;
}

static bool was_pruned(const ql_evaluation *done) {
    ql_reader in = ql_reader_of(done->trace->data, done->trace->size);
    ql_trace trace;
    ql_trace_get(&in, &trace);
    return ql_trace_is_pruned(&trace);
}

static ql_status set_genome(ql_scorer *scorer, const ql_task *task, size_t index) {
    const ql_candidate_head *head = task->kind == QL_TASK_CANDIDATE ? task->input : NULL;
    const void *genome = head ? head + 1 : task->input;
    size_t size = head ? ql_candidate_bytes(scorer->problem) : scorer->problem->genome_size;
    if (task->size < size || (task->size > size && !scorer->problem->prunes) ||
        (head && head->parent_count > 2) || !ql_space_holds(scorer->problem->space, genome))
        return ql_fail(QL_INVALID, "a malformed genome arrived as task %llu", (unsigned long long)task->id);
    ql_scorer_set(scorer, index, head ? head->id : task->id, 0, genome);
    if (head) {
        scorer->list[index].parents = head->parents;
        scorer->list[index].parent_count = head->parent_count;
        scorer->list[index].bars = ql_reader_of((const char *)task->input + size, task->size - size);
        scorer->list[index].retry = head->retry;
        scorer->list[index].is_control = ql_is_control(head->id);
        /* A step without GPUs must not use those of the others. */
        if (task->gpu_names || (task->needs.cores > 0 && ql_fitness_uses_gpus(scorer->problem)))
            scorer->list[index].gpus = task->gpu_names ? task->gpu_names : "";
    }
    return QL_OK;
}

/* A failure is not held. It may be due to whatever took the root away, and by the time that it came back,
 * nothing could show that any more. */
static void end_outcome(ql_scorer *scorer, const ql_evaluation *done, ql_writer *out, ql_outputs *outputs) {
    put_outcome(scorer->problem, done, out);
    put_new_reads(scorer, done, out);
    ql_writer *evidence = done->trace && (!done->failed || was_pruned(done)) ? ql_output_hold(outputs) : NULL;
    if (evidence)
        ql_fitness_put_reads(scorer->problem, evidence);
    ql_output_end(outputs, 1, NULL);
}

static ql_status send_piece(void *context, const ql_writer *piece) {
    const ql_running_task *running = context;
    QL_TRY(ql_output_await_room(running->outputs));
    return ql_output_progress(running->outputs, running->task, piece->data, piece->size);
}

static ql_status run_genomes(ql_scorer *scorer, const ql_task *tasks, size_t count, ql_outputs *outputs) {
    for (size_t i = 0; i < count; i++)
        QL_TRY(set_genome(scorer, &tasks[i], i));
    QL_TRY(ql_scorer_run(scorer, count));
    for (size_t i = 0; i < count && !scorer->list[i].deferred; i++) {
        QL_TRY(ql_kept_send(&scorer->list[i], send_piece, &(ql_running_task){outputs, &tasks[i]}));
        end_outcome(scorer, &scorer->list[i], ql_output_begin(outputs), outputs);
    }
    return QL_OK;
}

static ql_status set_steps(ql_scorer *scorer, const ql_task *task, ql_step_order *order) {
    const ql_problem *problem = scorer->problem;
    QL_TRY(set_genome(scorer, task, 0));
    if (task->kind == QL_TASK_CANDIDATE)
        memcpy(order, (const char *)task->input + ql_candidate_bytes(problem) - sizeof *order, sizeof *order);
    if (order->first >= order->end || order->end > problem->step_count)
        return ql_fail(QL_INVALID, "a malformed step arrived as task %llu", (unsigned long long)task->id);
    scorer->list->first_step = order->first;
    scorer->list->end_step = order->end;
    return QL_OK;
}

/* The machine could not pass the step's files on, which says nothing about the candidate. */
static ql_status put_void(const ql_problem *problem, ql_evaluation evaluation, ql_outputs *outputs) {
    evaluation.failed = true;
    if (!(evaluation.trace = ql_trace_blob(&(ql_trace){.status = QL_TRACE_VOID, .cause = ql_error_text()})))
        return ql_out_of_memory();
    ql_writer *out = ql_output_begin(outputs);
    ql_put_raw(out, &(ql_step_report){0}, sizeof(ql_step_report));
    put_outcome(problem, &evaluation, out);
    ql_output_end(outputs, 1, NULL);
    ql_blob_release(evaluation.trace);
    return QL_OK;
}

static ql_status run_steps(ql_scorer *scorer, const ql_task *task, ql_outputs *outputs) {
    ql_evaluation *evaluation = scorer->list;
    ql_running_task running = {outputs, task};
    ql_step_route route = ql_step_route_of(&running);
    ql_step_order order = {0};
    bool lost = false;
    QL_TRY(set_steps(scorer, task, &order));
    if (!evaluation->is_control)
        QL_TRY(ql_step_files_bring(scorer->problem_workspace, evaluation, &order.files, &route, &lost));
    QL_TRY(lost ? QL_OK : ql_scorer_run(scorer, 1));
    bool goes_on = evaluation->unfinished && !evaluation->failed;
    ql_status sent = goes_on && !evaluation->is_control
                         ? ql_step_files_send(scorer->problem_workspace, evaluation, &order.files, &route)
                         : QL_OK;
    if (sent != QL_OK)
        return sent == QL_SYSTEM ? put_void(scorer->problem, *evaluation, outputs) : sent;
    QL_TRY(ql_kept_send(evaluation, send_piece, &running));
    ql_writer *out = ql_output_begin(outputs);
    ql_put_raw(out, &(ql_step_report){goes_on, lost, order.files.stored}, sizeof(ql_step_report));
    if (lost)
        ql_output_end(outputs, 1, NULL);
    else
        end_outcome(scorer, evaluation, out, outputs);
    return QL_OK;
}

static ql_status make_child(ql_scorer *scorer, const ql_task *task, size_t index) {
    ql_recipe recipe = {0};
    if (task->size == QL_RECIPE_BYTES)
        memcpy(&recipe, task->input, QL_RECIPE_BYTES);
    for (size_t i = 0; i < task->blob_count && i < QL_RECIPE_INPUTS; i++)
        recipe.inputs[i] = task->blobs[i];
    if (task->size != QL_RECIPE_BYTES || recipe.input_count != task->blob_count ||
        !ql_method_can_make(scorer->method, &recipe))
        return ql_fail(QL_INVALID, "a malformed recipe arrived as task %llu", (unsigned long long)task->id);
    ql_blob *genome = scorer->batch.scored[index].genome = ql_blob_new(scorer->problem->genome_size);
    if (!genome)
        return ql_out_of_memory();
    ql_method_make(scorer->method, &recipe, genome->data);
    ql_scorer_set(scorer, index, recipe.id, 0, genome->data);
    return QL_OK;
}

static ql_status run_recipes(ql_scorer *scorer, const ql_task *tasks, size_t count, ql_outputs *outputs) {
    QL_TRY(ql_batch_begin(&scorer->batch, scorer->problem, NULL, count));
    for (size_t i = 0; i < count; i++)
        QL_TRY(make_child(scorer, &tasks[i], i));
    QL_TRY(ql_method_charge(scorer->method, count));
    QL_TRY(ql_scorer_run(scorer, count));
    for (size_t i = 0; i < count; i++) {
        const ql_evaluation *done = &scorer->list[i];
        ql_blob **genome = &scorer->batch.scored[i].genome;
        if (done->improved)
            memcpy((*genome)->data, done->improved, scorer->problem->genome_size);
        put_outcome(scorer->problem, done, ql_output_begin(outputs));
        ql_output_end(outputs, 1, *genome);
        *genome = NULL;
    }
    return QL_OK;
}

static ql_status run_shard(ql_scorer *scorer, const ql_task *task, ql_outputs *outputs) {
    const ql_trainer *trainer = scorer->trainer;
    if (task->kind != QL_TASK_SHARD || task->blob_count != QL_SHARD_BLOBS ||
        task->id >= ql_shard_count(trainer))
        return ql_fail(QL_INVALID, "a malformed shard arrived as task %llu", (unsigned long long)task->id);
    ql_shard_task shard = {task->id, task->blobs[QL_SHARD_ROWS], task->blobs[QL_SHARD_BRIEFING]};
    QL_TRY(trainer->type->run(trainer, scorer->shard_workspace, &shard, ql_output_begin(outputs)));
    ql_output_end(outputs, 1, NULL);
    return QL_OK;
}

/* One list of tasks of one kind. The farm comes back with the rest. */
static ql_status run_alike(ql_scorer *scorer, const ql_task *tasks, size_t count, ql_outputs *outputs) {
    if (scorer->trainer)
        return run_shard(scorer, tasks, outputs);
    if (tasks->kind == QL_TASK_PORTION)
        return ql_portion_run(scorer, tasks, outputs);
    if (scorer->problem->steps)
        return run_steps(scorer, tasks, outputs);
    size_t alike = 1;
    while (alike < count && alike < scorer->capacity && tasks[alike].kind == tasks->kind)
        alike++;
    return (tasks->kind == QL_TASK_RECIPE ? run_recipes : run_genomes)(scorer, tasks, alike, outputs);
}

static ql_status run(void *workspace, const ql_task *tasks, size_t count, ql_outputs *outputs) {
    QL_TRY(ql_workspace_prepare(workspace, &tasks, &count));
    return run_alike(ql_workspace_scorer(workspace), tasks, count, outputs);
}

static ql_status run_in_place(void *workspace, const ql_task *tasks, size_t count, ql_outputs *outputs) {
    QL_TRY(ql_workspace_prepare(workspace, &tasks, &count));
    return (tasks->kind == QL_TASK_SPAN ? ql_spans_run : run_alike)(ql_workspace_scorer(workspace), tasks,
                                                                    count, outputs);
}

typedef struct {
    const ql_problem *problem;
    ql_reader reads;
    bool are_unchanged;
} comparison;

static void compare_reads(void *arg) {
    comparison *self = arg;
    self->are_unchanged = ql_fitness_reads_are_unchanged(self->problem, self->reads);
}

/* The root that died may never have heard of a file that the program read, and so a resume could not tell
 * that it has been edited since. */
static bool stands(void *workspace, ql_reader reads) {
    comparison work = {ql_workspace_scorer(workspace)->problem, reads, false};
    return ql_blocking(compare_reads, &work) == QL_OK && work.are_unchanged;
}

#define SHARED_SLOTS                                                                                         \
    .open_host = ql_workspace_open_host, .open_node = ql_workspace_open, .close_node = ql_workspace_close,   \
    .close_host = ql_workspace_close_host, .stands = stands

const ql_service ql_search_service = {.run = run, SHARED_SLOTS};
const ql_service ql_in_place_service = {.run = run_in_place, SHARED_SLOTS};
