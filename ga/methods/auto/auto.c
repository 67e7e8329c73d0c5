/* Method `auto` for few evaluations: it keeps the trials, and leaves the choice of points to portfolio.h. */
#include "methods/auto/portfolio.h"

#include <quadlink/internal/batch.h>

enum { MOST_MEMBERS = 16, MOST_AXES = 100 };

typedef struct {
    ql_past history;
    ql_pool pool;
    ql_portfolio portfolio;
    ql_scored members[MOST_MEMBERS]; /* the best that have been observed, in order; they are borrowed */
    size_t member_count;
    double *x;
    ql_recipe recipe;
} state;

static void forget(state *self) {
    ql_portfolio_clear(&self->portfolio);
    ql_records_clear(&self->history.points);
    ql_records_clear(&self->history.pending);
    self->member_count = 0;
}

static void destroy(void *argument) {
    state *self = argument;
    if (!self)
        return;
    forget(self);
    ql_blob_release(self->history.box.scratch);
    ql_pool_clear(&self->pool);
    free(self);
}

static ql_status create(const ql_method *method, size_t population, uint32_t island, void **made) {
    (void)population, (void)island;
    state *self = *made = calloc(1, sizeof *self);
    if (!self)
        return ql_out_of_memory();
    const ql_problem *problem = method->problem;
    self->history = (ql_past){.method = method,
                              .problem = problem,
                              .constraints = ql_constraints_end(problem) - problem->objective_count};
    self->x = ql_pool_doubles(&self->pool, ql_box_size(problem->space));
    ql_status status = ql_box_start(&self->history.box, problem->space, &self->pool);
    if (status == QL_OK)
        status = ql_portfolio_start(&self->portfolio, &self->history);
    if (status != QL_OK) {
        destroy(self);
        *made = NULL;
    }
    return status;
}

/* ---- Trials ---- */

/* The pending point with this id. If the study has put a point there without asking, it is added. */
static ql_status find_pending(state *self, uint64_t id, ql_blob *genome, ql_record **point) {
    ql_record_list *pending = &self->history.pending;
    size_t place = pending->count;
    while (place > 0 && pending->items[place - 1].scored.id >= id)
        place--;
    if (place == pending->count || pending->items[place].scored.id != id) {
        QL_TRY(ql_list_reserve(pending, 1));
        memmove(pending->items + place + 1, pending->items + place,
                (pending->count++ - place) * sizeof **point);
        QL_TRY(ql_record_start(&pending->items[place], &self->history, id, genome,
                               (ql_origin){QL_FROM_OUTSIDE, 0, 0}));
    }
    *point = &pending->items[place];
    if (memcmp((*point)->scored.genome->data, genome->data, genome->size) != 0) {
        (*point)->origin = (ql_origin){QL_FROM_OUTSIDE, 0, 0};
        ql_record_move(*point, &self->history, genome);
    }
    return QL_OK;
}

/* Takes up the trials that trial `id` may know of. */
static ql_status take_up(state *self, uint64_t id) {
    ql_past *history = &self->history;
    uint64_t window = (uint64_t)history->method->window;
    QL_TRY(ql_list_reserve(&history->points, history->pending.count));
    size_t kept = 0;
    for (size_t i = 0; i < history->pending.count; i++) {
        ql_record point = history->pending.items[i];
        if (point.scored.values && point.scored.id + window <= id)
            history->points.items[history->points.count++] = point;
        else
            history->pending.items[kept++] = point;
    }
    history->pending.count = kept;
    return QL_OK;
}

static ql_status propose(void *argument, const ql_request *request, const ql_recipe **recipes,
                         size_t *count) {
    state *self = argument;
    ql_past *history = &self->history;
    /* A search that is extended proposes again the trials that its end had cut off. */
    while (history->pending.count > 0 &&
           history->pending.items[history->pending.count - 1].scored.id >= request->next_id)
        ql_record_clear(&history->pending.items[--history->pending.count]);
    ql_record *point;
    for (size_t i = 0; i < request->pending_count; i++)
        QL_TRY(
            find_pending(self, request->pending[i]->scored->id, request->pending[i]->scored->genome, &point));
    QL_TRY(take_up(self, request->next_id));
    ql_origin origin;
    QL_TRY(ql_portfolio_propose(&self->portfolio, request->next_id, self->x, &origin));
    ql_blob *genome = ql_blob_new(history->problem->genome_size);
    if (!genome)
        return ql_out_of_memory();
    ql_box_write(&history->box, self->x, genome->data);
    /* Coordinates are rounded, which can take a point just beyond a known constraint again. */
    ql_random random;
    ql_random_start(&random, (uint64_t)history->method->seed, 3, request->next_id, QL_RANDOM_AUTO);
    if (history->problem->has_known)
        ql_known_repair(history->problem, &random, genome->data);
    ql_status status = find_pending(self, request->next_id, genome, &point);
    ql_blob_release(genome);
    QL_TRY(status);
    point->origin = origin;
    self->recipe = (ql_recipe){.id = request->next_id, .input_count = 1, .inputs = {point->scored.genome}};
    *recipes = &self->recipe;
    *count = 1;
    return QL_OK;
}

static void make(const ql_method *method, const ql_recipe *recipe, void *genome) {
    memcpy(genome, recipe->inputs[0]->data, method->problem->genome_size);
}

static bool precedes(const ql_problem *problem, const ql_scored *a, const ql_scored *b) {
    return ql_better(problem, a, b) || (!ql_better(problem, b, a) && a->id < b->id);
}

static void consider_member(state *self, const ql_scored *trial) {
    size_t place = self->member_count;
    while (place > 0 && precedes(self->history.problem, trial, &self->members[place - 1]))
        place--;
    if (place == MOST_MEMBERS)
        return;
    self->member_count += self->member_count < MOST_MEMBERS;
    memmove(self->members + place + 1, self->members + place,
            (self->member_count - place - 1) * sizeof *trial);
    self->members[place] = *trial;
}

static ql_status observe(void *argument, const ql_recipe *recipes, const ql_scored *trials, size_t count) {
    (void)recipes;
    state *self = argument;
    for (size_t i = 0; i < count; i++) {
        ql_record *point;
        QL_TRY(find_pending(self, trials[i].id, trials[i].genome, &point));
        if (point->scored.values)
            continue;
        ql_record_end(point, &self->history, &trials[i]);
        consider_member(self, &point->scored);
    }
    return QL_OK;
}

static ql_status learn(void *argument, const ql_scored *known) {
    state *self = argument;
    ql_record_list *points = &self->history.points;
    QL_TRY(ql_list_reserve(points, 1));
    ql_record *point = &points->items[points->count];
    QL_TRY(
        ql_record_start(point, &self->history, known->id, known->genome, (ql_origin){QL_FROM_OUTSIDE, 0, 0}));
    points->count++;
    ql_record_end(point, &self->history, known);
    consider_member(self, &point->scored);
    return QL_OK;
}

static size_t members(const void *argument, const ql_scored **living) {
    const state *self = argument;
    *living = self->members;
    return self->member_count;
}

/* The old values would mislead every model, so the search begins again from the new ones. */
static ql_status revalue(void *argument, const ql_scored *living, size_t count) {
    state *self = argument;
    forget(self);
    QL_TRY(ql_portfolio_start(&self->portfolio, &self->history));
    for (size_t i = 0; i < count; i++)
        QL_TRY(learn(self, &living[i]));
    return QL_OK;
}

/* ---- Saving ---- */

static void save(const void *argument, ql_writer *out) {
    const state *self = argument;
    ql_records_save(&self->history.points, &self->history, out);
    ql_records_save(&self->history.pending, &self->history, out);
}

static ql_status load(void *argument, ql_reader *in) {
    state *self = argument;
    ql_record_list *points = &self->history.points, *pending = &self->history.pending;
    QL_TRY(ql_records_load(points, &self->history, in));
    QL_TRY(ql_records_load(pending, &self->history, in));
    for (size_t i = 0; i < points->count + pending->count && !in->failed; i++) {
        const ql_record *point = i < points->count ? &points->items[i] : &pending->items[i - points->count];
        in->failed |= i < points->count ? !point->scored.values
                                        : i > points->count && point[-1].scored.id >= point->scored.id;
        if (point->scored.values)
            consider_member(self, &point->scored);
    }
    return ql_reader_status(in, "the saved trials of method auto");
}

/* ---- The job's keys ---- */

static bool can_model(const ql_space *space) {
    size_t size = ql_box_size(space);
    return size > 0 && size <= MOST_AXES && !space->weights;
}

/* Up to these budgets the models take seconds in all. Beyond them they also have little left to gain. */
static bool is_worth_modelling(const ql_problem *problem, const ql_yaml *search, int64_t evaluations) {
    enum { MOST_CHEAP = 2000, MOST_EXPENSIVE = 20000 };
    if (ql_yaml_get(search, "parallel") || ql_search_model_named(search) == QL_MODEL_STEADY_STATE)
        return true;
    return problem->expensive ? evaluations <= MOST_EXPENSIVE : evaluations >= 0 && evaluations <= MOST_CHEAP;
}

static ql_status choose(const ql_problem *problem, ql_yaml *search, int64_t evaluations,
                        const ql_method_type **type) {
    static const char *const strategies[] = {"populations", "models", NULL};
    int models = can_model(problem->space) && is_worth_modelling(problem, search, evaluations);
    QL_TRY(ql_yaml_default(search, "strategy", "%s", strategies[models]));
    const ql_yaml *key = ql_yaml_get(search, "strategy");
    QL_TRY(ql_yaml_choice(key, "strategy", strategies, &models));
    if (models && !can_model(problem->space))
        return ql_yaml_fail(
            key, "the models take from 1 to %d numbers, choices and booleans that can vary; remove the key",
            MOST_AXES);
    if (!models)
        *type = &ql_auto_populations;
    return QL_OK;
}

static ql_status configure(ql_method *method, ql_yaml *search) {
    return ql_method_read_keys(method, search, (const ql_setting *const[]){NULL}, 0);
}

const ql_method_type ql_method_auto = {.name = "auto",
                                       .any_objectives = true,
                                       .sequential = true,
                                       .choose = choose,
                                       .configure = configure,
                                       .create = create,
                                       .destroy = destroy,
                                       .propose = propose,
                                       .make = make,
                                       .observe = observe,
                                       .learn = learn,
                                       .members = members,
                                       .revalue = revalue,
                                       .save = save,
                                       .load = load};
