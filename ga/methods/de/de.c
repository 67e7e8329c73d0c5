/* Adaptive differential evolution, after Tanabe and Fukunaga's SHADE (2013). Each member is challenged by a
 * trial: itself, moved towards one of the best and along the difference of two others, on some of its axes.
 * The length of that move and the share of the axes are drawn about values that have lately won. */
#include "methods/continuous.h"
#include "methods/de/keys.h"
#include "methods/de/trial.h"
#include "methods/population.h"
#include "methods/selection.h"
#include "space/vector.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { MEMORIES = 6 };
/* A population whose members have been equally fit for this many generations is replaced. */
enum { LEVEL_GENERATIONS = 20 };
/* Under noise each member is scored again once in this many generations, instead of being challenged. */
enum { RESCORING_PERIOD = 3 };

/* ---- The state ---- */

/* The arguments of the generation's winning trials, each weighted by how far it moved. */
typedef struct {
    double weights, lengths, squared_lengths, shares;
} winnings;

typedef struct {
    const ql_method *method;
    size_t size;
    uint32_t island;

    uint64_t next_id;  /* in the steady state, the id that ends the generation */
    uint64_t first_id; /* in the steady state, of the present population */
    uint64_t generations, level_generations;
    ql_population living;
    ql_population archive; /* members that were beaten; differences to them keep the trials varied */
    double memory[MEMORIES][2];
    uint64_t lessons; /* generations that have written to the memory */
    winnings won;

    ql_ranking ranking;
    ql_recipe *recipes;
} evolution;

static void start_stream(const evolution *self, uint64_t id, ql_purpose purpose, ql_random *random) {
    ql_random_start(random, (uint64_t)self->method->seed, self->island, id, purpose);
}

static void begin_population(evolution *self) {
    ql_population_empty(&self->living);
    ql_population_empty(&self->archive);
    for (size_t i = 0; i < MEMORIES; i++)
        self->memory[i][QL_DE_LENGTH] = self->memory[i][QL_DE_SHARE] = 0.5;
    self->level_generations = 0;
}

static void destroy(void *state) {
    evolution *self = state;
    if (!self)
        return;
    ql_population_clear(&self->living);
    ql_population_clear(&self->archive);
    ql_ranking_clear(&self->ranking);
    free(self->recipes);
    free(self);
}

static ql_status create(const ql_method *method, size_t population, uint32_t island, void **state) {
    const ql_problem *problem = method->problem;
    *state = NULL;
    evolution *self = malloc(sizeof *self);
    if (!self)
        return ql_out_of_memory();
    *self = (evolution){.method = method,
                        .size = population,
                        .island = island,
                        .recipes = calloc(population, sizeof *self->recipes)};
    if (!self->recipes || ql_population_start(&self->living, problem, population) != QL_OK ||
        ql_population_start(&self->archive, problem, population) != QL_OK ||
        ql_ranking_start(&self->ranking, problem, population) != QL_OK) {
        destroy(self);
        return ql_out_of_memory();
    }
    begin_population(self);
    *state = self;
    return QL_OK;
}

/* ---- Proposing ---- */

typedef struct {
    const uint32_t *places; /* NULL if there are too few members to make a trial from */
    uint32_t count;
} leaders;

static leaders find_leaders(evolution *self, uint64_t id) {
    const ql_population *living = &self->living;
    if (living->count < QL_DE_INPUTS || self->level_generations >= LEVEL_GENERATIONS ||
        !ql_any_succeeded(living->members, living->count))
        return (leaders){0};
    ql_random ties;
    start_stream(self, id, QL_RANDOM_TIES, &ties);
    ql_ranking_set(&self->ranking, living->members, living->count, &ties);
    double share = ((const ql_de_keys *)self->method->settings)->leaders;
    uint32_t count = (uint32_t)fmax(2, share * (double)living->count + 0.5);
    return (leaders){ql_ranking_best(&self->ranking, count), count};
}

static void draw_arguments(const evolution *self, ql_random *random, double *arguments) {
    const double *remembered = self->memory[ql_random_below(random, MEMORIES)];
    arguments[QL_DE_SHARE] = ql_clamp(remembered[QL_DE_SHARE] + 0.1 * ql_random_normal(random), 0, 1);
    do {
        /* The tangent of a uniform angle has Cauchy's distribution. */
        double turns = ql_random_fraction(random) / 2;
        arguments[QL_DE_LENGTH] =
            fmin(1, remembered[QL_DE_LENGTH] + 0.1 * ql_cos_turns(turns) / ql_cos_turns(turns - 0.25));
    } while (arguments[QL_DE_LENGTH] <= 0);
}

static ql_recipe trial_for(const evolution *self, uint64_t id, size_t place, leaders best) {
    const ql_population *living = &self->living, *archive = &self->archive;
    ql_random random;
    start_stream(self, id, QL_RANDOM_SELECT, &random);
    size_t plus, minus;
    do
        plus = ql_random_below(&random, (uint32_t)living->count);
    while (plus == place);
    do
        minus = ql_random_below(&random, (uint32_t)(living->count + archive->count));
    while (minus == place || minus == plus);
    const ql_scored *target = &living->members[place];
    const ql_scored *leader = &living->members[best.places[ql_random_below(&random, best.count)]];
    const ql_scored *other =
        minus < living->count ? &living->members[minus] : &archive->members[minus - living->count];
    ql_recipe recipe = {
        .input_count = QL_DE_INPUTS,
        .inputs = {target->genome, leader->genome, living->members[plus].genome, other->genome},
        .parent_count = leader == target ? 1 : 2,
        .parents = {target->id, leader == target ? 0 : leader->id}};
    draw_arguments(self, &random, recipe.arguments);
    return recipe;
}

static ql_recipe recipe_for(const evolution *self, size_t place, leaders best) {
    if (!best.places || place >= self->living.count)
        return self->generations == 0 ? ql_founder(self->method, place) : (ql_recipe){0};
    if (self->method->problem->noisy && (self->generations + place) % RESCORING_PERIOD == 0)
        return ql_recipe_copy(&self->living.members[place]);
    return trial_for(self, self->next_id + place, place, best);
}

static void propose_generation(evolution *self) {
    leaders best = find_leaders(self, self->next_id);
    for (size_t place = 0; place < self->size; place++) {
        self->recipes[place] = recipe_for(self, place, best);
        self->recipes[place].id = self->next_id + place;
        self->recipes[place].island = self->island;
    }
}

/* ---- Learning ---- */

static double distance(const ql_space *space, const ql_blob *a, const ql_blob *b) {
    double sum = 0;
    for (ql_axis axis = ql_first_axis(space); axis.parameter; ql_next_axis(&axis)) {
        double gap =
            (ql_axis_get(&axis, a->data) - ql_axis_get(&axis, b->data)) / ql_real_width(axis.parameter);
        sum += gap * gap;
    }
    return sqrt(sum);
}

/* SHADE weights a win by the gain in fitness. The distance needs only the ranks, so it serves as well for a
 * win over a failure or a violation (Viktorin and others, 2019). */
static void note_win(evolution *self, const ql_scored *trial, const ql_scored *beaten,
                     const double *arguments) {
    double weight = distance(self->method->problem->space, trial->genome, beaten->genome);
    self->won.weights += weight;
    self->won.lengths += weight * arguments[QL_DE_LENGTH];
    self->won.squared_lengths += weight * arguments[QL_DE_LENGTH] * arguments[QL_DE_LENGTH];
    self->won.shares += weight * arguments[QL_DE_SHARE];
}

static void archive_member(evolution *self, const ql_scored *member, uint64_t winner_id) {
    if (self->archive.count < self->size) {
        ql_population_add(&self->archive, member, 1);
        return;
    }
    ql_random random;
    start_stream(self, winner_id, QL_RANDOM_ARCHIVE, &random);
    ql_population_replace(&self->archive, ql_random_below(&random, (uint32_t)self->size), member);
}

/* NULL unless the recipe is a trial's. */
static const double *arguments_of(const ql_recipe *recipe) {
    return recipe->arguments[QL_DE_LENGTH] > 0 ? recipe->arguments : NULL;
}

/* A trial that only draws takes the place too, so that members drift across a plateau. `arguments` is NULL if
 * they are not known. */
static void challenge(evolution *self, size_t place, const ql_scored *trial, const double *arguments) {
    const ql_problem *problem = self->method->problem;
    const ql_scored *member = &self->living.members[place];
    if (ql_better(problem, member, trial))
        return;
    if (ql_better(problem, trial, member)) {
        if (arguments)
            note_win(self, trial, member, arguments);
        archive_member(self, member, trial->id);
    }
    ql_population_replace(&self->living, place, trial);
}

static bool is_level(const evolution *self) {
    const ql_population *living = &self->living;
    for (size_t i = 1; i < living->count; i++)
        if (!ql_levels_match(living->problem, ql_level_of(living->problem, living->members),
                             ql_level_of(living->problem, &living->members[i])))
            return false;
    return living->count == self->size;
}

static void close_generation(evolution *self) {
    const winnings *won = &self->won;
    if (won->squared_lengths > 0) {
        double *remembered = self->memory[self->lessons++ % MEMORIES];
        /* Short moves win more often and gain less, so their mean leans towards the long ones. */
        remembered[QL_DE_LENGTH] = fmin(1, won->squared_lengths / won->lengths);
        remembered[QL_DE_SHARE] = fmin(1, won->shares / won->weights);
    }
    self->won = (winnings){0};
    self->generations++;
    self->level_generations = is_level(self) ? self->level_generations + 1 : 0;
    /* Among nothing but failures there is no way to go, and drifting only draws the members together. */
    if (self->level_generations && self->living.members[0].failed)
        self->level_generations = LEVEL_GENERATIONS;
}

static ql_status observe_generation(evolution *self, const ql_recipe *recipes, const ql_scored *generation,
                                    size_t count) {
    if (count != self->size)
        return ql_fail(QL_MISUSE,
                       "differential evolution must be told of the whole generation that it proposed");
    if (self->living.count < QL_DE_INPUTS || self->level_generations >= LEVEL_GENERATIONS)
        begin_population(self);
    for (size_t place = 0; place < count; place++) {
        const ql_recipe *recipe = &recipes[place];
        if (place == self->living.count)
            ql_population_add(&self->living, &generation[place], 1);
        else if (recipe->variant != QL_VARIANT_COPY)
            challenge(self, place, &generation[place], arguments_of(recipe));
        else if (!generation[place].failed)
            ql_population_replace(&self->living, place, &generation[place]);
    }
    self->next_id += count;
    close_generation(self);
    return QL_OK;
}

/* ---- The steady state ---- */

/* Generations are counted in ids, not results: the trials of a population that has converged are duplicates,
 * which are never observed. */
static void propose_child(evolution *self, uint64_t id, ql_recipe *recipe) {
    if (id >= self->next_id) {
        close_generation(self);
        self->next_id = id + self->size;
    }
    if (self->level_generations >= LEVEL_GENERATIONS) {
        begin_population(self);
        self->first_id = id;
    }
    leaders best = id - self->first_id < self->size ? (leaders){0} : find_leaders(self, id);
    if (best.places && id % self->size < self->living.count)
        *recipe = trial_for(self, id, id % self->size, best);
    else
        *recipe = id < self->size ? ql_founder(self->method, id) : (ql_recipe){0};
    recipe->id = id;
    recipe->island = self->island;
}

static ql_status observe_child(evolution *self, const double *arguments, const ql_scored *child) {
    size_t place = child->id % self->size;
    /* A straggler from the last population would draw the new one back to the same place. */
    if (child->id < self->first_id)
        return QL_OK;
    if (self->living.count < self->size && !(arguments && place < self->living.count))
        ql_population_add(&self->living, child, 1);
    else
        challenge(self, place, child, arguments);
    return QL_OK;
}

/* ---- The steps ---- */

static ql_status propose(void *state, const ql_request *request, const ql_recipe **recipes, size_t *count) {
    evolution *self = state;
    *recipes = self->recipes;
    *count = ql_proposal_size(self->method, request, self->size);
    if (!ql_is_generational(self->method))
        propose_child(self, request->next_id, self->recipes);
    else if (*count > 0)
        propose_generation(self);
    return QL_OK;
}

static ql_status observe(void *state, const ql_recipe *recipes, const ql_scored *trials, size_t count) {
    evolution *self = state;
    return ql_is_generational(self->method) ? observe_generation(self, recipes, trials, count)
                                            : observe_child(self, arguments_of(recipes), trials);
}

static size_t members(const void *state, const ql_scored **living) {
    const evolution *self = state;
    *living = self->living.members;
    return self->living.count;
}

static ql_status adopt(void *state, const ql_scored *adopted, size_t count, uint64_t next_id) {
    evolution *self = state;
    if (count > self->size)
        return ql_fail(QL_MISUSE, "a population with room for %zu cannot adopt %zu", self->size, count);
    ql_population_empty(&self->living);
    ql_population_add(&self->living, adopted, count);
    self->next_id = next_id;
    if (self->level_generations && !is_level(self))
        self->level_generations = 0;
    return QL_OK;
}

static ql_status revalue(void *state, const ql_scored *scored, size_t count) {
    return adopt(state, scored, count, ((const evolution *)state)->next_id);
}

static void save(const void *state, ql_writer *out) {
    const evolution *self = state;
    ql_put_u64(out, self->next_id);
    ql_put_u64(out, self->first_id);
    ql_put_u64(out, self->generations);
    ql_put_u64(out, self->level_generations);
    ql_put_u64(out, self->lessons);
    ql_put_raw(out, self->memory, sizeof self->memory);
    ql_put_raw(out, &self->won, sizeof self->won);
    ql_population_save(&self->living, out);
    ql_population_save(&self->archive, out);
}

static bool is_between(double number, double least, double most) {
    return number >= least && number <= most;
}

static ql_status load(void *state, ql_reader *in) {
    evolution *self = state;
    const winnings *won = &self->won;
    self->next_id = ql_get_u64(in);
    self->first_id = ql_get_u64(in);
    self->generations = ql_get_u64(in);
    self->level_generations = ql_get_u64(in);
    self->lessons = ql_get_u64(in);
    ql_get_into(in, self->memory, sizeof self->memory);
    ql_get_into(in, &self->won, sizeof self->won);
    for (size_t i = 0; i < MEMORIES; i++)
        in->failed |= !is_between(self->memory[i][QL_DE_LENGTH], 0, 1) ||
                      !is_between(self->memory[i][QL_DE_SHARE], 0, 1);
    in->failed |= !is_between(won->weights, 0, DBL_MAX) || !is_between(won->shares, 0, won->weights) ||
                  !is_between(won->lengths, 0, won->weights) ||
                  !is_between(won->squared_lengths, 0, won->lengths) || self->first_id > self->next_id ||
                  self->lessons > self->generations;
    QL_TRY(ql_reader_status(in, "the saved state of differential evolution"));
    QL_TRY(ql_population_load(&self->living, in));
    return ql_population_load(&self->archive, in);
}

const ql_method_type ql_method_de = {.name = "de",
                                     .keys = {ql_de_settings},
                                     .defaults = ql_de_defaults,
                                     .configure = ql_de_configure,
                                     .create = create,
                                     .destroy = destroy,
                                     .propose = propose,
                                     .make = ql_de_make,
                                     .can_make = ql_de_can_make,
                                     .observe = observe,
                                     .members = members,
                                     .revalue = revalue,
                                     .adopt = adopt,
                                     .steady = true,
                                     .save = save,
                                     .load = load};
