/* From trials to the tasks of protocol.h, and from their results back to the study. */
#include "search/master.h"

#include <quadlink/internal/processor.h>

/* ---- A task for each trial ---- */

/* Always a whole genome: the study has made it anyway, to look for duplicates. */
static ql_status submit_candidate(ql_master *master, ql_batch *batch, size_t index) {
    const ql_problem *problem = master->job->problem;
    if (problem->expensive)
        return ql_blame_submit(&master->blame, (ql_trials){batch, index, 1});
    ql_blob **input = &batch->trials[index].attachment;
    if (!*input && !(*input = ql_blob_new(sizeof(ql_candidate_head) + problem->genome_size)))
        return ql_out_of_memory();
    ql_task task =
        ql_candidate_task(problem, &batch->recipes[index], batch->scored[index].genome, 0, (*input)->data);
    return ql_master_submit(master, task);
}

static ql_status submit_genome(ql_master *master, ql_batch *batch, size_t index) {
    const ql_scored *trial = &batch->scored[index];
    ql_task task = {
        .id = trial->id, .kind = QL_TASK_GENOME, .input = trial->genome->data, .size = trial->genome->size};
    return ql_master_submit(master, task);
}

static ql_status submit_recipe(ql_master *master, ql_batch *batch, size_t index) {
    const ql_recipe *recipe = &batch->recipes[index];
    ql_task task = {.id = recipe->id,
                    .kind = QL_TASK_RECIPE,
                    .input = recipe,
                    .size = QL_RECIPE_BYTES,
                    .blobs = recipe->inputs,
                    .blob_count = recipe->input_count};
    return ql_master_submit(master, task);
}

/* The master needs every genome, for checkpoints and for hosts that lack a parent. Making a child again costs
 * less than bringing it back. */
static ql_status copy_product(ql_master *master, ql_trials trial, ql_task_result *result) {
    const ql_method *method = master->job->method;
    ql_blob *genome = trial.batch->scored[trial.first].genome = ql_blob_new(method->problem->genome_size);
    if (!genome)
        return ql_out_of_memory();
    if (!master->rewrites_genomes) {
        ql_method_make(method, &trial.batch->recipes[trial.first], genome->data);
        QL_TRY(ql_method_charge(method, 1));
    }
    return ql_farm_claim(master->farm, result, genome);
}

static ql_status accept_trial(ql_master *master, ql_trials trial, ql_task_result *result) {
    const ql_problem *problem = master->job->problem;
    ql_scored *scored = &trial.batch->scored[trial.first];
    /* A product of this host is the genome that was scored, and is shared. */
    bool shared = result->product != NULL;
    if (shared)
        scored->genome = ql_blob_hold(result->product);
    QL_TRY(scored->genome ? QL_OK : copy_product(master, trial, result));
    ql_reader in = ql_reader_of(result->output, result->size);
    ql_step_report steps = {0};
    if (problem->steps)
        ql_get_into(&in, &steps, sizeof steps);
    if (steps.lost)
        return ql_blame_restart(&master->blame, trial, result);
    ql_get_fitness(&in, problem, trial.batch, trial.first);
    ql_outcome outcome = {
        {1, master->rewrites_genomes ? ql_get_u32(&in) : 0, scored->failed, 0}, NULL, result->node};
    if (master->rewrites_genomes && shared)
        ql_get_raw(&in, problem->genome_size);
    else if (master->rewrites_genomes)
        ql_get_genome(&in, problem, scored->genome);
    ql_trace trace;
    if (problem->expensive || ql_reader_left(&in) > 0) {
        ql_trace_get(&in, &trace);
        outcome.trace = &trace;
        QL_TRY(!in.failed && ql_reader_left(&in) > 0 ? ql_fitness_merge_reads(problem, &in) : QL_OK);
    }
    QL_TRY(ql_reader_status(&in, "a result"));
    return problem->expensive ? ql_blame_finish(&master->blame, trial, result, &outcome, &steps)
                              : ql_study_tell(master->study, trial, &outcome);
}

/* ---- A task for each portion ---- */

/* A portion of one would have nobody to be selected against. */
static size_t count_portions(const ql_master *master, const ql_batch *batch) {
    size_t nodes = ql_study_look(master->study).node_count,
           count = nodes < batch->count / 2 ? nodes : batch->count / 2;
    return count ? count : 1;
}

static ql_status submit_portions(ql_master *master, const ql_batch *batch) {
    size_t genome_size = master->job->problem->genome_size, portions = count_portions(master, batch);
    ql_writer *inputs = &master->portions;
    inputs->size = 0;
    /* The tasks point into the buffer, so it must not move. */
    if (!ql_writer_reserve(inputs, portions * sizeof(ql_portion_head) + batch->count * (genome_size + 16)))
        return ql_out_of_memory();
    for (size_t portion = 0; portion < portions; portion++) {
        size_t first = portion * batch->count / portions, end = (portion + 1) * batch->count / portions,
               offset = inputs->size;
        ql_portion_head head = {.first_id = batch->scored[first].id,
                                .first_local_id =
                                    batch->scored[0].id * (uint64_t)master->job->method->local_generations,
                                .island = (uint32_t)portion + 1,
                                .count = (uint32_t)(end - first),
                                .generations = batch->local_generations};
        ql_put_raw(inputs, &head, sizeof head);
        for (size_t i = first; i < end; i++) {
            ql_put_raw(inputs, batch->scored[i].genome->data, genome_size);
            ql_put_padding(inputs, 16);
        }
        ql_task task = {.id = head.first_id,
                        .kind = QL_TASK_PORTION,
                        .input = inputs->data + offset,
                        .size = inputs->size - offset};
        QL_TRY(ql_master_submit(master, task));
    }
    return QL_OK;
}

/* The survivors take the places, and the ids, of the children that the portion began with. */
static ql_status accept_portion(ql_master *master, ql_trials trials, const ql_task_result *result) {
    const ql_problem *problem = master->job->problem;
    ql_batch *batch = trials.batch;
    size_t portions = count_portions(master, batch),
           portion = (trials.first * portions + batch->count - 1) / batch->count;
    trials.count = (portion + 1) * batch->count / portions - trials.first;
    ql_reader in = ql_reader_of(result->output, result->size);
    ql_outcome outcome = {0};
    ql_get_into(&in, &outcome.effort, sizeof outcome.effort);
    for (size_t i = trials.first; i < trials.first + trials.count; i++) {
        ql_get_fitness(&in, problem, batch, i);
        ql_get_genome(&in, problem, batch->scored[i].genome);
    }
    QL_TRY(ql_reader_status(&in, "a portion's result"));
    return ql_study_tell(master->study, trials, &outcome);
}

/* ---- A task for each span ---- */

static ql_status submit_spans(ql_master *master, ql_batch *batch) {
    size_t length = ql_span_length(master->job->method);
    master->spans.count = 0;
    QL_TRY(ql_list_reserve(&master->spans, batch->count / length + 1));
    batch->reuses = true;
    for (size_t first = 0; first < batch->count; first += length) {
        ql_span *span = &master->spans.items[master->spans.count++];
        *span = (ql_span){batch, first, batch->count - first < length ? batch->count - first : length};
        ql_task task = {
            .id = batch->scored[first].id, .kind = QL_TASK_SPAN, .input = span, .size = sizeof *span};
        QL_TRY(ql_master_submit(master, task));
    }
    ql_generation_start start = {.now = master->now,
                                 .tasks = master->spans.count,
                                 .nodes = (size_t)ql_farm_ready_nodes(master->farm),
                                 .task_ns = ql_farm_task_time(master->farm)};
    ql_farm_work_alone(master->farm,
                       !ql_clock_is_virtual() && ql_spreading_choose(&master->spreading, start));
    return QL_OK;
}

static ql_status accept_span(ql_master *master, ql_trials trials, const ql_task_result *result) {
    ql_outcome outcome = {0};
    memcpy(&outcome.effort, result->output, sizeof outcome.effort);
    trials.count = outcome.effort.evaluations;
    return ql_study_tell(master->study, trials, &outcome);
}

/* ---- Any of them ---- */

ql_status ql_tasks_submit(ql_master *master, ql_trials trials) {
    const ql_method *method = master->job->method;
    ql_batch *batch = trials.batch;
    if (master->in_place && batch->local_generations == 0)
        return submit_spans(master, batch);
    bool on_demand = method->shipping == QL_SHIPPING_ON_DEMAND && batch->local_generations == 0;
    if (master->by_recipe && !on_demand) {
        QL_TRY(ql_batch_make(batch, method));
        QL_TRY(ql_method_charge(method, batch->count));
    }
    if (batch->local_generations > 0)
        return submit_portions(master, batch);
    for (size_t i = trials.first; i < trials.first + trials.count; i++)
        QL_TRY((!master->by_recipe ? submit_candidate
                : on_demand        ? submit_recipe
                                   : submit_genome)(master, batch, i));
    return QL_OK;
}

ql_status ql_tasks_accept(ql_master *master, ql_task_result *result) {
    bool expensive = master->job->problem->expensive;
    if (expensive && ql_is_control(result->id))
        return ql_controls_hear(&master->blame, result);
    ql_trials trial = ql_study_find(master->study, result->id);
    if (trial.count == 0)
        return ql_fail(QL_MISUSE, "node %d sent a result for trial %llu, which is not out", result->node,
                       (unsigned long long)result->id);
    if (expensive && result->event != QL_TASK_FINISHED)
        return ql_blame_hear(&master->blame, trial, result);
    if (result->event == QL_TASK_CANCELLED && !master->by_recipe)
        return ql_study_void(master->study, trial);
    if (result->event != QL_TASK_FINISHED)
        return QL_OK;
    if (trial.batch->local_generations > 0)
        return accept_portion(master, trial, result);
    return master->in_place ? accept_span(master, trial, result) : accept_trial(master, trial, result);
}
