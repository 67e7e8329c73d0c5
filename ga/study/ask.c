/* From a proposal to trials that are out. */
#include "study/state.h"

/* ---- Opening a batch ---- */

/* An empty batch, which stays among the spares until it is listed. */
static ql_status find_spare(ql_study *study, ql_batch **batch) {
    QL_TRY(ql_list_reserve(&study->open, 1));
    if (study->spare.count == 0) {
        QL_TRY(ql_list_reserve(&study->spare, study->open.count + 1));
        if (!(study->spare.items[0] = calloc(1, sizeof **batch)))
            return ql_out_of_memory();
        study->spare.count++;
    }
    *batch = study->spare.items[study->spare.count - 1];
    (*batch)->own_recipes.count = 0;
    return QL_OK;
}

static void list_as_open(ql_study *study, ql_batch *batch) {
    size_t place = ql_study_place_after(study, batch->scored->id);
    ql_batch **at = study->open.items + place;
    memmove((void *)(at + 1), (void *)at, (study->open.count++ - place) * sizeof *at);
    *at = batch;
    study->spare.count--;
    study->waiting += batch->waiting;
    if (!study->sequential)
        return;
    batch->evaluations_before = study->observed.progress.evaluations + study->unretired;
    study->unretired += batch->trials->state != QL_TRIAL_KNOWN;
    study->may_have_ended |= batch->unended == 0;
}

/* Gives a trial whose point is known already an untried one, if any is left. In the steady state a replay
 * takes the rest of the recipe from the method, so that stays as it is. */
static void replace_if_known(ql_study *study, ql_batch *batch, size_t index) {
    ql_scored *scored = &batch->scored[index];
    const ql_cached *known = ql_cache_find(&study->cache, study->problem, scored);
    if (scored->values || !known || known->id == scored->id)
        return;
    ql_untried_find(&study->cache, study->method, scored);
    ql_recipe *recipe = &batch->own_recipes.items[index];
    if (study->generational)
        *recipe = ql_recipe_outside(recipe, scored->genome);
    recipe->parent_count = 0;
    memset(recipe->parents, 0, sizeof recipe->parents);
}

/* Decides which trials need evaluating, in order of id, so that which of two twins is the original never
 * depends on timing. Those cost one each of `allowed`. */
static ql_status admit(ql_study *study, ql_batch *batch, uint64_t allowed) {
    const ql_problem *problem = study->problem;
    bool stuck = batch != &study->retest && ql_study_is_stuck(study);
    batch->waiting = 0;
    for (size_t i = 0; i < batch->count; i++) {
        if (stuck)
            replace_if_known(study, batch, i);
        ql_scored *scored = &batch->scored[i];
        const ql_cached *known = problem->expensive ? ql_cache_find(&study->cache, problem, scored) : NULL;
        ql_blob_release(batch->trials[i].attachment);
        batch->trials[i] = (ql_trial){.state = QL_TRIAL_KNOWN};
        if (scored->values) {
            batch->trials[i].state = scored->failed ? QL_TRIAL_FAILED : QL_TRIAL_DONE;
        } else if (known && known->id != scored->id) {
            continue;
        } else if (allowed-- == 0) {
            ql_batch_shorten(batch, i);
            batch->cut_short = true;
        } else if (known && known->state != QL_TRIAL_WAITING) {
            /* This very trial ended before the study was loaded, and counts now as it would have then. */
            ql_cache_recall(&study->cache, problem, scored, ql_batch_values(batch, problem, i));
            batch->trials[i].state = known->state;
            batch->effort.evaluations += !study->stale;
            study->recalled += !study->stale && !study->replaying;
            batch->effort.failures += !study->stale && known->state == QL_TRIAL_FAILED;
            batch->effort.pruned += !study->stale && known->state == QL_TRIAL_PRUNED;
        } else {
            QL_TRY(problem->expensive ? ql_cache_put(&study->cache, problem, scored, QL_TRIAL_WAITING)
                                      : QL_OK);
            batch->trials[i].state = QL_TRIAL_WAITING;
            batch->waiting++;
            if (!study->sequential)
                study->repeats = 0;
        }
    }
    batch->unended = batch->waiting;
    return QL_OK;
}

/* Nothing of a generation by recipe is known in advance, so the budget first cuts its local generations,
 * and then its trials. */
static ql_status fill_by_recipe(ql_study *study, ql_batch *batch, const ql_recipe *recipes, size_t count,
                                uint64_t allowed) {
    uint64_t passes = allowed / count, local_generations = (uint64_t)study->method->local_generations;
    QL_TRY(ql_batch_begin(batch, study->problem, recipes, passes > 0 ? count : allowed));
    batch->cut_short = passes <= local_generations;
    batch->local_generations = !batch->cut_short ? local_generations : passes > 0 ? passes - 1 : 0;
    return QL_OK;
}

/* From the batch's own recipes. */
static ql_status make(ql_study *study, ql_batch *batch) {
    QL_TRY(ql_batch_begin(batch, study->problem, batch->own_recipes.items, batch->own_recipes.count));
    if (study->settings.by_recipe)
        return QL_OK;
    study->genomes_made += batch->count;
    return ql_batch_make(batch, study->method);
}

void ql_study_place_late_starts(const ql_study *study, ql_recipe *recipes, size_t count) {
    const ql_method *method = study->method;
    uint64_t founders =
        (uint64_t)method->population * (method->model == QL_MODEL_ISLANDS ? study->settings.node_count : 1);
    for (ql_recipe *recipe = recipes; recipe < recipes + count && recipe->id < method->start_count; recipe++)
        if (recipe->id >= founders)
            *recipe = ql_recipe_outside(recipe, method->start[recipe->id]);
}

static ql_status fill(ql_study *study, ql_batch *batch, const ql_recipe *recipes, size_t count) {
    uint64_t allowed =
        ql_stop_allowance(&study->settings.stop, study->problem, study->observed.progress.evaluations);
    if (study->settings.by_recipe && recipes->id >= study->method->start_count)
        return fill_by_recipe(study, batch, recipes, count, allowed);
    QL_TRY(ql_list_append_all(&batch->own_recipes, recipes, count));
    ql_study_place_late_starts(study, batch->own_recipes.items, count);
    if (study->settings.by_recipe)
        return fill_by_recipe(study, batch, batch->own_recipes.items, count, allowed);
    ql_outside_place(&study->outside, study->method, batch->own_recipes.items, count);
    QL_TRY(make(study, batch));
    ql_outside_give_values(&study->outside, study->problem, batch);
    if (study->generational)
        return admit(study, batch, allowed);
    ql_outside_drop_placed(&study->outside);
    study->next_id += count;
    return admit(study, batch, UINT64_MAX);
}

static ql_status open_proposal(ql_study *study, ql_batch **batch) {
    const ql_recipe *recipes;
    size_t count;
    ql_request request = {study->next_id, study->open.items, study->open.count};
    QL_TRY(study->steps->propose(study->state, &request, &recipes, &count));
    if (count == 0)
        return QL_OK;
    QL_TRY(find_spare(study, batch));
    QL_TRY(fill(study, *batch, recipes, count));
    list_as_open(study, *batch);
    return QL_OK;
}

/* ---- One trial of a sequential method ---- */

/* A start row or a guess takes the place without the method being asked. The recipe has no input if there is
 * nothing to propose. */
static ql_status choose_recipe(ql_study *study, ql_recipe *recipe) {
    *recipe = (ql_recipe){.id = study->next_id};
    if (recipe->id < study->method->start_count)
        *recipe = ql_recipe_outside(recipe, study->method->start[recipe->id]);
    else if (study->outside.points.count > 0)
        ql_outside_place(&study->outside, study->method, recipe, 1);
    bool remains = true;
    if (recipe->input_count == 0 && ql_study_is_stuck(study))
        QL_TRY(ql_untried_remains(&study->cache, study->method, recipe->id, &remains));
    if (recipe->input_count > 0 || !remains)
        return QL_OK;
    const ql_recipe *recipes;
    size_t count;
    ql_request request = {study->next_id, study->open.items, study->open.count};
    QL_TRY(study->steps->propose(study->state, &request, &recipes, &count));
    if (count > 0) {
        *recipe = *recipes;
        recipe->id = study->next_id;
        recipe->variant = QL_VARIANT_COPY;
    }
    return QL_OK;
}

ql_status ql_study_propose_one(ql_study *study, ql_blob *genome, bool *proposed) {
    ql_recipe recipe = {0};
    *proposed = false;
    if (!ql_queue_may_propose(study))
        return QL_OK;
    QL_TRY(choose_recipe(study, &recipe));
    study->drained = recipe.input_count == 0 && study->open.count == 0;
    if (recipe.input_count == 0)
        return QL_OK;
    ql_batch *batch;
    recipe.inputs[0] = genome ? genome : recipe.inputs[0];
    QL_TRY(find_spare(study, &batch));
    QL_TRY(ql_list_append(&batch->own_recipes, recipe));
    QL_TRY(make(study, batch));
    ql_outside_drop_placed(&study->outside);
    /* A copy that has no parent would pass for a point from outside. */
    if (recipe.variant == QL_VARIANT_COPY)
        batch->own_recipes.items->variant = 0;
    study->next_id++;
    QL_TRY(admit(study, batch, UINT64_MAX));
    study->repeats = batch->trials->state == QL_TRIAL_KNOWN ? study->repeats + 1 : 0;
    list_as_open(study, batch);
    *proposed = true;
    return batch->unended == 0 ? ql_queue_retire(study) : QL_OK;
}

/* ---- Scoring points again ---- */

/* The cache knows these points, so it is not asked. */
static ql_status open_retries(ql_study *study, ql_batch *batch) {
    batch->own_recipes.count = 0;
    QL_TRY(ql_list_append_all(&batch->own_recipes, study->retries.items, study->retries.count));
    QL_TRY(make(study, batch));
    for (size_t i = 0; i < batch->count; i++) {
        ql_blob_release(batch->trials[i].attachment);
        batch->trials[i] = (ql_trial){.state = QL_TRIAL_WAITING};
    }
    batch->waiting = batch->unended = batch->count;
    return QL_OK;
}

ql_status ql_study_retry(ql_study *study, uint64_t id, const ql_event *failure) {
    ql_study_drop_early_failures(study);
    ql_recipe recipe = ql_recipe_copy(&failure->trial);
    recipe.id = id;
    recipe.parents[1] = failure->trial.id >= QL_RETRY_IDS ? failure->parents[1] : failure->trial.id;
    QL_TRY(ql_list_append(&study->retries, recipe));
    ql_blob_hold(failure->trial.genome);
    return QL_OK;
}

static ql_status open_retest(ql_study *study, ql_batch *batch) {
    if (study->retries.count > 0)
        return open_retries(study, batch);
    const ql_scored *members = NULL;
    size_t count =
        study->stale ? study->steps->members(study->state, &members) : ql_contest_round_size(&study->contest);
    /* A cheap study keeps no record, so there the ids need not be new. */
    uint64_t first_id = !study->stale               ? study->contest.next_id
                        : study->problem->expensive ? QL_RESCORING_IDS + study->next_id
                                                    : 0;
    batch->own_recipes.count = 0;
    for (size_t i = 0; i < count; i++) {
        ql_recipe copy = ql_recipe_copy(members ? &members[i] : ql_contest_entrant(&study->contest, i));
        copy.id = first_id + i;
        QL_TRY(ql_list_append(&batch->own_recipes, copy));
    }
    QL_TRY(make(study, batch));
    return study->settings.by_recipe ? QL_OK : admit(study, batch, UINT64_MAX);
}

static void take_recalled_steps(const ql_study *study, ql_batch *batch) {
    for (size_t i = 0; i < study->recalled_steps.count; i++)
        for (size_t place = 0; place < batch->count; place++)
            if (batch->scored[place].id == study->recalled_steps.items[i].id)
                batch->trials[place].steps = study->recalled_steps.items[i].steps;
}

static bool is_retesting(const ql_study *study) {
    return ql_study_is_redoing(study) || study->phase == QL_IN_CONTEST;
}

ql_status ql_study_propose(ql_study *study, bool *proposed) {
    ql_batch *batch = NULL;
    if (study->sequential && !is_retesting(study))
        return ql_study_propose_one(study, NULL, proposed);
    if (!is_retesting(study) && !ql_study_is_exhausted(study))
        QL_TRY(open_proposal(study, &batch));
    else if (is_retesting(study) && study->retest.count == 0)
        QL_TRY(open_retest(study, batch = &study->retest));
    if (batch == &study->retest)
        take_recalled_steps(study, batch);
    *proposed = batch != NULL;
    return batch && batch->unended == 0 ? ql_study_complete(study, batch) : QL_OK;
}

ql_status ql_study_reopen(ql_study *study, const ql_recipe *recipe, const ql_blob *genome, bool is_twin) {
    ql_batch *batch;
    QL_TRY(find_spare(study, &batch));
    QL_TRY(ql_list_append(&batch->own_recipes, *recipe));
    QL_TRY(ql_batch_begin(batch, study->problem, batch->own_recipes.items, 1));
    if (!(batch->scored->genome = ql_blob_copy(genome->data, genome->size)))
        return ql_out_of_memory();
    ql_blob_release(batch->trials->attachment);
    *batch->trials = (ql_trial){.state = is_twin ? QL_TRIAL_KNOWN : QL_TRIAL_WAITING};
    batch->waiting = batch->unended = !is_twin;
    list_as_open(study, batch);
    return study->problem->expensive && !is_twin
               ? ql_cache_put(&study->cache, study->problem, batch->scored, QL_TRIAL_WAITING)
               : QL_OK;
}

/* ---- Handing trials out ---- */

/* In the steady state nothing is begun that a budget would leave no room for. */
static bool has_room(const ql_study *study) {
    if (study->generational || study->sequential || is_retesting(study))
        return true;
    const ql_stop_rules *rules = &study->settings.stop;
    uint64_t spent = study->observed.progress.evaluations;
    return study->out < ql_stop_allowance(rules, study->problem, spent) &&
           (rules->generations < 0 ||
            spent + study->out < ql_study_generation_end(study, rules->generations));
}

/* The oldest batch that has a trial waiting, or NULL. Mostly that is the one just opened. */
static ql_batch *find_waiting(ql_study *study) {
    if (is_retesting(study))
        return study->retest.waiting > 0 ? &study->retest : NULL;
    if (study->waiting == 0)
        return NULL;
    ql_batch **batch = &study->open.items[study->open.count - 1];
    if ((*batch)->waiting < study->waiting)
        for (batch = study->open.items; (*batch)->waiting == 0;)
            batch++;
    return *batch;
}

static ql_status hand_out(ql_study *study, ql_batch *batch, size_t most, ql_trials *trials) {
    *trials = (ql_trials){batch, 0, batch->count};
    if (!study->settings.by_recipe) {
        size_t *next = &batch->first_waiting;
        while (batch->trials[*next].state != QL_TRIAL_WAITING)
            ++*next;
        *trials = (ql_trials){batch, *next, 0};
        for (; trials->count < most && *next < batch->count && batch->trials[*next].state == QL_TRIAL_WAITING;
             trials->count++) {
            batch->trials[*next].state = QL_TRIAL_ASKED;
            ql_event event = ql_event_about(study, QL_EVENT_ASKED, batch, (*next)++);
            QL_TRY(ql_study_announce(study, &event));
        }
    }
    batch->waiting -= trials->count;
    study->waiting -= batch == &study->retest ? 0 : trials->count;
    study->out += trials->count;
    return QL_OK;
}

static ql_status ask(ql_study *study, size_t most, ql_trials *trials) {
    for (bool proposed = most > 0;
         proposed && study->phase != QL_ENDED && ql_study_stopped(study) == QL_RUNNING;) {
        /* Results that came with the one that stopped a search may fill a generation, which its extension
         * closes. */
        QL_TRY(ql_study_close_if_due(study));
        QL_TRY(study->sequential ? ql_queue_retire(study) : QL_OK);
        if (ql_study_stopped(study) != QL_RUNNING || !has_room(study))
            break;
        ql_batch *batch = find_waiting(study);
        if (batch && study->sequential && batch != &study->retest && !ql_queue_may_hand_out(study, batch))
            break;
        if (batch)
            return hand_out(study, batch, study->generational ? most : 1, trials);
        uint64_t first_id = study->next_id;
        QL_TRY(ql_study_propose(study, &proposed));
        /* A replay must skip the same ids. Of a steady population it sees the gap before the next trial's id,
         * so an event is needed only if no trial will follow. */
        bool needs_event =
            study->sequential ? study->waiting == 0 : study->generational || ql_study_is_exhausted(study);
        if (study->next_id > first_id && needs_event) {
            ql_event event = ql_event_about(study, QL_EVENT_SKIPPED, NULL, 0);
            event.trial.id = study->next_id - 1;
            QL_TRY(ql_study_announce(study, &event));
        }
    }
    return QL_OK;
}

ql_status ql_study_ask(ql_study *study, size_t most, ql_trials *trials) {
    *trials = (ql_trials){0};
    return ql_study_checked(study, ask(study, most, trials));
}
