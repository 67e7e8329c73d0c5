/* Method `auto` for few evaluations: it keeps the trials, and leaves the choice of points to portfolio.h. */
#include "methods/auto/leaders.h"
#include "methods/auto/portfolio.h"

#include <quadlink/internal/batch.h>
#include <quadlink/internal/evolved.h>

enum { MOST_AXES = 100 };
/* Numbers in all the constraints' Hessians, which every step of a local model walks many times. */
enum { MOST_CURVATURES = 1000000 };

typedef struct {
    ql_past history;
    ql_pool pool;
    ql_portfolio portfolio;
    ql_leaders leaders;       /* of all that has been observed, whether or not the method may use it yet */
    QL_LIST(uint64_t) ended;  /* the ids of the pending points that have their values, in order */
    uint64_t first_unchecked; /* the study's open trials with lower ids are known to be among the pending */
    double *x;
    ql_recipe recipe;
} state;

static void forget(state *self) {
    ql_portfolio_clear(&self->portfolio);
    ql_records_clear(&self->history.points);
    ql_records_clear(&self->history.pending);
    ql_visits_clear(&self->history.visits);
    ql_list_free(&self->ended);
    self->first_unchecked = 0;
    self->leaders.count = 0;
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
    /* Known constraints are mostly sums, which a curved axis would spoil. */
    bool has_sizes = self->history.constraints > 0 && !problem->has_known && !problem->residuals;
    ql_status status = ql_box_start(&self->history.box, problem->space, has_sizes, &self->pool);
    if (status == QL_OK)
        status = ql_portfolio_start(&self->portfolio, &self->history);
    if (status != QL_OK) {
        destroy(self);
        *made = NULL;
    }
    return status;
}

/* ---- Trials ---- */

static ql_visit *visit_of(state *self, const ql_record *point) {
    return ql_visits_at(&self->history.visits, point->x, self->history.box.size);
}

/* The place of the first pending point whose id is not lower. */
static size_t place_of(const ql_record_list *pending, uint64_t id) {
    size_t place = 0;
    for (size_t end = pending->count; place < end;) {
        size_t middle = (place + end) / 2;
        if (pending->items[middle].scored.id < id)
            place = middle + 1;
        else
            end = middle;
    }
    return place;
}

/* The pending point with this id. If the study has put a point there without asking, it is added. */
static ql_status find_pending(state *self, uint64_t id, ql_blob *genome, ql_record **point) {
    ql_record_list *pending = &self->history.pending;
    size_t place = place_of(pending, id);
    QL_TRY(ql_visits_reserve(&self->history.visits));
    if (place == pending->count || pending->items[place].scored.id != id) {
        QL_TRY(ql_list_reserve(pending, 1));
        memmove(pending->items + place + 1, pending->items + place,
                (pending->count++ - place) * sizeof **point);
        QL_TRY(ql_record_start(&pending->items[place], &self->history, id, genome,
                               (ql_origin){QL_FROM_OUTSIDE, 0, 0}));
        visit_of(self, &pending->items[place])->pending++;
    }
    *point = &pending->items[place];
    if (!(*point)->scored.values && memcmp((*point)->scored.genome->data, genome->data, genome->size) != 0) {
        (*point)->origin = (ql_origin){QL_FROM_OUTSIDE, 0, 0};
        visit_of(self, *point)->pending--;
        ql_record_move(*point, &self->history, genome);
        visit_of(self, *point)->pending++;
    }
    return QL_OK;
}

static ql_status note_ending(state *self, uint64_t id) {
    QL_TRY(ql_list_append(&self->ended, id));
    for (uint64_t *at = self->ended.items + self->ended.count - 1; at > self->ended.items && at[-1] > id;
         at--) {
        *at = at[-1];
        at[-1] = id;
    }
    return QL_OK;
}

/* Takes up the trials that trial `id` may know of. */
static ql_status take_up(state *self, uint64_t id) {
    ql_past *history = &self->history;
    ql_record_list *pending = &history->pending;
    size_t count = 0;
    while (count < self->ended.count && self->ended.items[count] + (uint64_t)history->method->window <= id)
        count++;
    if (count == 0)
        return QL_OK;
    QL_TRY(ql_list_reserve(&history->points, count));
    size_t place = place_of(pending, self->ended.items[0]);
    for (size_t i = 0; i < count; i++) {
        ql_record *point = &history->points.items[history->points.count];
        *point = pending->items[place];
        ql_record_take_estimate(point, history);
        history->points.count++;
        ql_visit *visit = visit_of(self, point);
        visit->pending--;
        visit->taken_up = true;
        /* Those up to the next that is taken move down, over the gaps so far. */
        size_t next = i + 1 < count ? place + 1 : pending->count;
        while (next < pending->count && pending->items[next].scored.id != self->ended.items[i + 1])
            next++;
        memmove(pending->items + place - i, pending->items + place + 1, (next - place - 1) * sizeof *point);
        place = next;
    }
    pending->count -= count;
    ql_list_remove(&self->ended, 0, count);
    return QL_OK;
}

/* Since the last proposal, the study may have replaced its point, and added others without asking. */
static ql_status check_new_trials(state *self, const ql_request *request) {
    size_t first = request->pending_count;
    while (first > 0 && request->pending[first - 1]->scored->id >= self->first_unchecked)
        first--;
    for (size_t i = first; i < request->pending_count; i++) {
        const ql_scored *trial = request->pending[i]->scored;
        QL_TRY(find_pending(self, trial->id, trial->genome, &(ql_record *){NULL}));
    }
    self->first_unchecked = request->next_id;
    return QL_OK;
}

static ql_status propose(void *argument, const ql_request *request, const ql_recipe **recipes,
                         size_t *count) {
    state *self = argument;
    ql_past *history = &self->history;
    ql_record *point;
    QL_TRY(check_new_trials(self, request));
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

static ql_status observe(void *argument, const ql_recipe *recipes, const ql_scored *trials, size_t count) {
    (void)recipes;
    state *self = argument;
    for (size_t i = 0; i < count; i++) {
        ql_record *point;
        QL_TRY(find_pending(self, trials[i].id, trials[i].genome, &point));
        if (point->scored.values)
            continue;
        QL_TRY(note_ending(self, trials[i].id));
        ql_record_end(point, &self->history, &trials[i]);
        ql_leaders_offer(&self->leaders, self->history.problem, &point->scored);
    }
    return QL_OK;
}

static ql_status learn(void *argument, const ql_scored *known) {
    state *self = argument;
    ql_record_list *points = &self->history.points;
    QL_TRY(ql_list_reserve(points, 1));
    QL_TRY(ql_visits_reserve(&self->history.visits));
    ql_record *point = &points->items[points->count];
    QL_TRY(
        ql_record_start(point, &self->history, known->id, known->genome, (ql_origin){QL_FROM_OUTSIDE, 0, 0}));
    points->count++;
    visit_of(self, point)->taken_up = true;
    ql_record_end(point, &self->history, known);
    ql_leaders_offer(&self->leaders, self->history.problem, &point->scored);
    /* Failures that are tried again have ids in a range of their own, and arrive as they end. */
    const uint64_t range = 1000000000;
    for (; point > points->items && point[-1].origin.source == QL_FROM_OUTSIDE &&
           point[-1].scored.id - known->id - 1 < range;
         point--) {
        ql_record later = point[-1];
        point[-1] = *point;
        *point = later;
    }
    return QL_OK;
}

static size_t members(const void *argument, const ql_scored **living) {
    const state *self = argument;
    *living = self->leaders.members;
    return self->leaders.count;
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
            ql_leaders_offer(&self->leaders, self->history.problem, &point->scored);
        QL_TRY(ql_visits_reserve(&self->history.visits));
        ql_visit *visit = visit_of(self, point);
        visit->taken_up |= i < points->count;
        visit->pending += i >= points->count;
        QL_TRY(i >= points->count && point->scored.values ? note_ending(self, point->scored.id) : QL_OK);
    }
    return ql_reader_status(in, "the saved trials of method auto");
}

/* ---- The job's keys ---- */

static bool can_model(const ql_problem *problem) {
    size_t size = ql_box_size(problem->space),
           constraints = ql_constraints_end(problem) - problem->objective_count;
    return size > 0 && size <= MOST_AXES && !problem->space->weights &&
           !ql_space_has_networks(problem->space) && constraints <= MOST_CURVATURES / (size * size + 100);
}

/* Up to these budgets the models take seconds in all. Beyond them they also have little left to gain. */
static bool is_worth_modelling(const ql_problem *problem, const ql_yaml *search, int64_t evaluations) {
    enum { MOST_CHEAP = 2000, MOST_EXPENSIVE = 20000 };
    if (problem->expensive || ql_yaml_get(search, "parallel"))
        return evaluations <= MOST_EXPENSIVE;
    return evaluations >= 0 && evaluations <= MOST_CHEAP;
}

static ql_status choose(const ql_problem *problem, ql_yaml *search, int64_t evaluations,
                        const ql_method_type **type) {
    static const char *const strategies[] = {"populations", "models", NULL};
    int models = can_model(problem) && is_worth_modelling(problem, search, evaluations);
    QL_TRY(ql_yaml_default(search, "strategy", "%s", strategies[models]));
    const ql_yaml *key = ql_yaml_get(search, "strategy");
    QL_TRY(ql_yaml_choice(key, "strategy", strategies, &models));
    if (models && !can_model(problem))
        return ql_yaml_fail(key,
                            "the models take from 1 to %d numbers, choices and booleans that can vary, and "
                            "fewer beside hundreds of constraints, but no network; remove the key",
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
