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

/* The master needs every genome, for checkpoints and for hosts that lack a parent. Making the child again
 * costs less than bringing it back. */
static ql_status copy_product(ql_driver *driver, ql_task_result *result, size_t index) {
    const ql_method *method = driver->job->method;
    ql_blob *genome = driver->brood.children[index].genome = ql_blob_new(method->problem->genome_size);
    if (!genome)
        return ql_out_of_memory();
    if (!method->type->improves)
        method->type->make(method, &driver->recipes[index], genome->data);
    return ql_farm_claim(driver->farm, result, genome);
}

static ql_status accept_child(ql_driver *driver, ql_task_result *result) {
    const ql_method *method = driver->job->method;
    ql_brood *brood = &driver->brood;
    size_t index = result->id - brood->children[0].id;
    ql_scored *child = &brood->children[index];
    bool made_here = result->product != NULL;
    if (made_here)
        child->genome = ql_blob_hold(result->product);
    else if (!child->genome)
        QL_TRY(copy_product(driver, result, index));

    ql_reader in = ql_reader_of(result->output, result->size);
    ql_brood_get_fitness(brood, method->problem, index, &in);
    if (method->type->improves) {
        brood->effort.gradient_passes += ql_get_u32(&in);
        if (!made_here)
            ql_get_into(&in, child->genome->data, method->problem->genome_size);
    }
    brood->effort.evaluations++;
    brood->effort.failures += child->failed;
    return in.failed ? ql_reader_status(&in, "a result") : QL_OK;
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
    ql_writer *inputs = &driver->portions;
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
    brood->effort.evaluations += effort.evaluations;
    brood->effort.gradient_passes += effort.gradient_passes;
    brood->effort.failures += effort.failures;
    for (size_t i = portion_start(driver, result->id); i < portion_start(driver, result->id + 1); i++) {
        ql_brood_get_fitness(brood, problem, i, &in);
        ql_get_into(&in, brood->children[i].genome->data, problem->genome_size);
    }
    return ql_reader_status(&in, "a portion's result");
}

/* ---- Either ---- */

static ql_status await_results(ql_driver *driver, size_t awaited,
                               ql_status (*accept)(ql_driver *, ql_task_result *)) {
    while (awaited > 0) {
        ql_task_result *results;
        size_t count;
        ql_status status = ql_farm_collect(driver->farm, &results, &count, driver->next_tick);
        if (status != QL_OK && status != QL_TIMEOUT)
            return status;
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

ql_status ql_score_generation(ql_driver *driver, const ql_recipe *recipes, size_t count,
                              int64_t local_generations) {
    driver->recipes = recipes;
    ql_time start = ql_work_clock();
    QL_TRY(ql_brood_begin(&driver->brood, driver->job->problem, recipes, count));
    if (local_generations == 0 && driver->job->method->shipping == QL_SHIPPING_ON_DEMAND) {
        QL_TRY(submit_recipes(driver));
        return await_results(driver, count, accept_child);
    }
    QL_TRY(ql_brood_make(&driver->brood, driver->job->method, recipes));
    ql_farm_add_computing(driver->farm, ql_work_clock() - start);
    if (local_generations > 0) {
        QL_TRY(submit_portions(driver, (uint64_t)local_generations));
        return await_results(driver, count_portions(driver), accept_portion);
    }
    QL_TRY(submit_genomes(driver));
    return await_results(driver, count, accept_child);
}

ql_status ql_score_members(ql_driver *driver, const ql_scored *members, size_t count) {
    const ql_problem *problem = driver->job->problem;
    QL_TRY(ql_brood_begin(&driver->brood, problem, NULL, count));
    for (size_t i = 0; i < count; i++) {
        ql_scored *child = &driver->brood.children[i];
        child->id = i;
        child->genome = ql_blob_copy(members[i].genome->data, problem->genome_size);
        if (!child->genome)
            return ql_out_of_memory();
    }
    QL_TRY(submit_genomes(driver));
    return await_results(driver, count, accept_child);
}
