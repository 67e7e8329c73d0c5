#include "search/driver.h"

#include <quadlink/internal/pace.h>

/* ---- A task for each child ---- */

static ql_status submit_genomes(ql_driver *driver) {
    for (size_t i = 0; i < driver->brood.count; i++) {
        const ql_scored *child = &driver->brood.children[i];
        ql_task task = {.id = child->id,
                        .kind = QL_TASK_GENOME,
                        .input = child->genome->data,
                        .size = child->genome->size};
        QL_TRY(ql_farm_submit(driver->farm, &task));
    }
    return QL_OK;
}

static ql_status submit_recipes(ql_driver *driver) {
    for (size_t i = 0; i < driver->brood.count; i++) {
        const ql_recipe *recipe = &driver->recipes[i];
        ql_task task = {.id = recipe->id,
                        .kind = QL_TASK_RECIPE,
                        .input = recipe,
                        .size = QL_RECIPE_BYTES,
                        .blobs = recipe->inputs,
                        .blob_count = recipe->input_count};
        QL_TRY(ql_farm_submit(driver->farm, &task));
    }
    return QL_OK;
}

ql_status ql_read_outcome(ql_driver *driver, size_t index, const ql_task_result *result, ql_trace *trace) {
    const ql_method *method = driver->job->method;
    ql_brood *brood = &driver->brood;
    ql_scored *child = &brood->children[index];
    ql_reader in = ql_reader_of(result->output, result->size);
    ql_brood_get_fitness(brood, method->problem, index, &in);
    if (driver->rewrites_genomes) {
        brood->effort.gradient_passes += ql_get_u32(&in);
        /* A product of this host is that genome already, and is shared. */
        if (child->genome == result->product)
            ql_get_raw(&in, method->problem->genome_size);
        else
            ql_get_genome(&in, method->problem, child->genome);
    }
    if (!in.failed && ql_reader_left(&in) > 0) {
        ql_trace_get(&in, trace);
        if (child->failed && !in.failed)
            QL_TRY(ql_candidate_note_failure(driver, child, result->node, trace));
    }
    brood->effort.evaluations++;
    brood->effort.failures += child->failed;
    return in.failed ? ql_reader_status(&in, "a result") : QL_OK;
}

static ql_status accept_child(ql_driver *driver, ql_task_result *result) {
    const ql_method *method = driver->job->method;
    size_t index = result->id - driver->brood.children[0].id;
    ql_scored *child = &driver->brood.children[index];
    ql_trace trace;
    if (result->product)
        child->genome = ql_blob_hold(result->product);
    if (child->genome)
        return ql_read_outcome(driver, index, result, &trace);

    /* The master needs every genome, for checkpoints and for hosts that lack a parent. Making the child again
     * costs less than bringing it back. */
    if (!(child->genome = ql_blob_new(method->problem->genome_size)))
        return ql_out_of_memory();
    if (!driver->rewrites_genomes) {
        ql_method_make(method, &driver->recipes[index], child->genome->data);
        QL_TRY(ql_method_charge(method, 1));
    }
    QL_TRY(ql_read_outcome(driver, index, result, &trace));
    return ql_farm_claim(driver->farm, result, child->genome);
}

/* ---- A task for each portion ---- */

/* A portion of one would have nobody to be selected against. */
static size_t count_portions(const ql_driver *driver) {
    size_t most = driver->brood.count / 2,
           count = driver->state->portion_count < most ? driver->state->portion_count : most;
    return count ? count : 1;
}

static size_t portion_start(const ql_driver *driver, size_t portion) {
    return portion * driver->brood.count / count_portions(driver);
}

static ql_status submit_portions(ql_driver *driver, uint64_t generations) {
    const ql_brood *brood = &driver->brood;
    size_t genome_size = driver->job->problem->genome_size, portions = count_portions(driver);
    ql_writer *inputs = &driver->inputs;
    inputs->size = 0;
    /* The tasks point into the buffer, so it must not move. */
    if (!ql_writer_reserve(inputs, portions * sizeof(ql_portion_head) + brood->count * (genome_size + 16)))
        return ql_out_of_memory();
    for (size_t portion = 0; portion < portions; portion++) {
        size_t first = portion_start(driver, portion), end = portion_start(driver, portion + 1);
        size_t offset = inputs->size;
        ql_portion_head head = {.first_id = brood->children[first].id,
                                .first_local_id =
                                    brood->children[0].id * (uint64_t)driver->job->method->local_generations,
                                .island = (uint32_t)portion + 1,
                                .count = (uint32_t)(end - first),
                                .generations = generations};
        ql_put_raw(inputs, &head, sizeof head);
        for (size_t i = first; i < end; i++) {
            ql_put_raw(inputs, brood->children[i].genome->data, genome_size);
            ql_put_padding(inputs, 16);
        }
        ql_task task = {.id = portion,
                        .kind = QL_TASK_PORTION,
                        .input = inputs->data + offset,
                        .size = inputs->size - offset};
        QL_TRY(ql_farm_submit(driver->farm, &task));
    }
    return QL_OK;
}

/* The survivors take the places, and the ids, of the children that the portion began with. */
static ql_status accept_portion(ql_driver *driver, ql_task_result *result) {
    const ql_problem *problem = driver->job->problem;
    ql_brood *brood = &driver->brood;
    ql_reader in = ql_reader_of(result->output, result->size);
    ql_effort effort;
    ql_get_into(&in, &effort, sizeof effort);
    ql_effort_add(&brood->effort, &effort);
    for (size_t i = portion_start(driver, result->id); i < portion_start(driver, result->id + 1); i++) {
        ql_brood_get_fitness(brood, problem, i, &in);
        ql_get_genome(&in, problem, brood->children[i].genome);
    }
    return ql_reader_status(&in, "a portion's result");
}

/* ---- A task for each span ---- */

static ql_status submit_spans(ql_driver *driver, size_t *submitted) {
    ql_brood *brood = &driver->brood;
    size_t length = ql_span_length(driver->job->method), count = (brood->count + length - 1) / length;
    driver->inputs.size = 0;
    ql_span *spans = ql_put_space(&driver->inputs, count * sizeof *spans);
    if (!spans)
        return ql_out_of_memory();
    brood->reuses = true;
    for (size_t i = 0; i < count; i++) {
        size_t first = i * length, left = brood->count - first;
        spans[i] = (ql_span){brood, driver->recipes, first, left < length ? left : length};
        ql_task task = {.id = i, .kind = QL_TASK_SPAN, .input = &spans[i], .size = sizeof *spans};
        QL_TRY(ql_farm_submit(driver->farm, &task));
    }
    *submitted = count;
    return QL_OK;
}

static ql_status accept_span(ql_driver *driver, ql_task_result *result) {
    const ql_span *span = (const ql_span *)driver->inputs.data + result->id;
    ql_effort effort;
    memcpy(&effort, result->output, sizeof effort);
    ql_effort_add(&driver->brood.effort, &effort);
    for (size_t i = 0; i < span->count; i++)
        ql_brood_score(&driver->brood, driver->job->problem, span->first + i);
    return QL_OK;
}

/* ---- Any of them ---- */

ql_status ql_driver_collect(ql_driver *driver, ql_task_result **results, size_t *count) {
    ql_status status = ql_farm_collect(driver->farm, results, count, driver->next_tick);
    return status == QL_TIMEOUT ? QL_OK : status;
}

static ql_status await_results(ql_driver *driver, size_t awaited,
                               ql_status (*accept)(ql_driver *, ql_task_result *)) {
    while (awaited > 0) {
        ql_task_result *results;
        size_t count;
        QL_TRY(ql_driver_collect(driver, &results, &count));
        ql_time start = ql_work_clock();
        for (size_t i = 0; i < count; i++)
            QL_TRY(accept(driver, &results[i]));
        ql_farm_add_computing(driver->farm, ql_work_clock() - start);
        awaited -= count;
        if (awaited > 0)
            QL_TRY(ql_driver_tick(driver));
    }
    return QL_OK;
}

/* A user's program is always sent whole genomes: the master makes them all anyway, to look for duplicates. */
static ql_status score(ql_driver *driver, const ql_recipe *recipes, size_t count, uint64_t local_generations,
                       uint64_t allowed, bool *whole) {
    const ql_method *method = driver->job->method;
    driver->recipes = recipes;
    ql_time start = ql_work_clock();
    QL_TRY(ql_brood_begin(&driver->brood, method->problem, recipes, count));
    if (driver->in_place && local_generations == 0) {
        size_t spans = 0;
        QL_TRY(submit_spans(driver, &spans));
        ql_farm_add_computing(driver->farm, ql_work_clock() - start);
        return await_results(driver, spans, accept_span);
    }
    if (method->shipping == QL_SHIPPING_ON_DEMAND && local_generations == 0 && !method->problem->expensive) {
        QL_TRY(submit_recipes(driver));
        return await_results(driver, count, accept_child);
    }
    QL_TRY(ql_brood_make(&driver->brood, method, recipes));
    ql_farm_add_computing(driver->farm, ql_work_clock() - start);
    if (method->problem->expensive)
        return ql_score_candidates(driver, allowed, whole);
    if (local_generations > 0) {
        QL_TRY(submit_portions(driver, local_generations));
        return await_results(driver, count_portions(driver), accept_portion);
    }
    QL_TRY(submit_genomes(driver));
    return await_results(driver, count, accept_child);
}

ql_status ql_score_generation(ql_driver *driver, const ql_recipe *recipes, size_t count, uint64_t allowed,
                              bool *whole) {
    uint64_t local_generations = (uint64_t)driver->job->method->local_generations;
    /* Duplicates cost nothing, so a recorded generation is shortened only once they are known. */
    *whole = driver->job->problem->expensive || allowed / count > local_generations;
    if (*whole)
        return score(driver, recipes, count, local_generations, allowed, whole);
    return allowed < count ? score(driver, recipes, allowed, 0, allowed, whole)
                           : score(driver, recipes, count, allowed / count - 1, allowed, whole);
}

ql_status ql_score_copies(ql_driver *driver, const ql_scored *originals, size_t count, uint64_t first_id) {
    ql_writer *list = &driver->copies;
    list->size = 0;
    for (size_t i = 0; i < count; i++) {
        ql_recipe copy = ql_recipe_copy(&originals[i]);
        copy.id = first_id + i;
        ql_put_raw(list, &copy, sizeof copy);
    }
    QL_TRY(ql_writer_status(list));
    bool whole;
    return score(driver, (const ql_recipe *)list->data, count, 0, UINT64_MAX, &whole);
}
