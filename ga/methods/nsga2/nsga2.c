/* NSGA-II: parents and children compete together, and the best by pareto.h's order live on. The members are
 * kept in that order, so a tournament is won by the lowest place. The method `many` differs only in what
 * it takes for crowded. */
#include "methods/nsga2/pareto.h"
#include "methods/population.h"
#include "methods/variation.h"

#include <quadlink/internal/front.h>
#include <stdlib.h>

extern const ql_method_type ql_method_many;

static const ql_setting keys[] = {
    {"tournament_size", QL_SETTING_INTEGER, offsetof(ql_variation, breeding.tournament_size), 1, 1000,
     .usual = "2", .help = "the members that compete to be each parent"},
    {0},
};

static ql_status defaults(const ql_problem *problem, ql_yaml *search) {
    enum { POPULATION = 100 };
    static const ql_variation_style style = {{"sbx", "polynomial"}, .crossover_rate = 1, .mutations = 1};
    QL_TRY(ql_yaml_default(search, "population", "%d",
                           problem->expensive ? QL_EXPENSIVE_POPULATION : POPULATION));
    QL_TRY(ql_yaml_default(search, "tournament_size", "2"));
    return ql_variation_defaults(problem->space, &style, search);
}

static ql_status configure(ql_method *method, ql_yaml *search) {
    QL_TRY(
        ql_method_read_keys(method, search, method->type->keys, ql_variation_size(method->problem->space)));
    if (method->local_generations)
        return ql_yaml_fail(ql_yaml_get(search, "local_generations"),
                            "local generations would hide their candidates from the Pareto front; "
                            "use model: islands");
    return ql_variation_configure(method, search);
}

typedef struct {
    const ql_method *method;
    size_t size;
    uint32_t island;
    uint64_t next_id;
    ql_population pool; /* the members, and in the steady state any children that wait behind them */
    size_t member_count;
    ql_population next; /* empty between calls */
    ql_pareto *pareto;
    ql_recipe *recipes;
} population;

static void destroy(void *state) {
    population *self = state;
    if (!self)
        return;
    ql_population_clear(&self->pool);
    ql_population_clear(&self->next);
    ql_pareto_free(self->pareto);
    free(self->recipes);
    free(self);
}

static ql_status create(const ql_method *method, size_t size, uint32_t island, void **state) {
    *state = NULL;
    if (size == 0)
        return ql_fail(QL_MISUSE, "a population needs at least one member");
    population *self = malloc(sizeof *self);
    if (!self)
        return ql_out_of_memory();
    ql_density density = method->type == &ql_method_many ? QL_DENSITY_SHIFTS : QL_DENSITY_CROWDING;
    *self = (population){.method = method,
                         .size = size,
                         .island = island,
                         .pareto = ql_pareto_new(method->problem, density, 2 * size),
                         .recipes = calloc(size, sizeof *self->recipes)};
    if (!self->pareto || !self->recipes ||
        ql_population_start(&self->pool, method->problem, 2 * size) != QL_OK ||
        ql_population_start(&self->next, method->problem, 2 * size) != QL_OK) {
        destroy(self);
        return ql_out_of_memory();
    }
    *state = self;
    return QL_OK;
}

/* ---- Proposing ---- */

static const ql_scored *hold_tournament(const population *self, ql_random *random) {
    const ql_variation *settings = self->method->settings;
    uint32_t winner = UINT32_MAX;
    for (int64_t i = 0; i < settings->breeding.tournament_size; i++) {
        uint32_t drawn = ql_random_below(random, (uint32_t)self->member_count);
        winner = drawn < winner ? drawn : winner;
    }
    return &self->pool.members[winner];
}

static void add_parent(ql_recipe *recipe, const ql_scored *parent) {
    recipe->parents[recipe->parent_count++] = parent->id;
    recipe->inputs[recipe->input_count++] = parent->genome;
}

static void plan_child(const population *self, ql_random *random, ql_recipe *recipe) {
    const ql_variation *settings = self->method->settings;
    const ql_scored *first = hold_tournament(self, random);
    add_parent(recipe, first);
    if (ql_random_fraction(random) >= settings->breeding.crossover_rate)
        return;
    const ql_scored *second = hold_tournament(self, random);
    if (second != first)
        add_parent(recipe, second);
}

/* `place` is in the first population, and matters only to a founder. Children of failures would only stay
 * near them, so until there is a success the whole space is sampled. */
static ql_recipe recipe_for(const population *self, uint64_t id, bool founder, uint64_t place,
                            ql_random *random) {
    ql_recipe recipe = founder ? ql_founder(self->method, place) : (ql_recipe){0};
    if (!founder && ql_any_succeeded(self->pool.members, self->member_count))
        plan_child(self, random, &recipe);
    recipe.id = id;
    recipe.island = self->island;
    return recipe;
}

static ql_status propose(void *state, const ql_request *request, const ql_recipe **recipes, size_t *count) {
    population *self = state;
    bool generational = ql_is_generational(self->method);
    uint64_t first_id = generational ? self->next_id : request->next_id;
    ql_random random;
    ql_random_start(&random, (uint64_t)self->method->seed, self->island, first_id, QL_RANDOM_SELECT);
    *recipes = self->recipes;
    *count = ql_proposal_size(self->method, request, self->size);
    for (size_t i = 0; i < *count; i++) {
        bool founder = self->member_count == 0 || (!generational && first_id < self->size);
        self->recipes[i] = recipe_for(self, first_id + i, founder, generational ? i : first_id, &random);
    }
    return QL_OK;
}

/* ---- Survival ---- */

static void swap_pools(population *self) {
    ql_population old = self->pool;
    ql_population_empty(&old);
    self->pool = self->next;
    self->next = old;
}

static void keep_best(population *self, uint64_t next_id) {
    ql_random ties;
    ql_random_start(&ties, (uint64_t)self->method->seed, self->island, next_id, QL_RANDOM_TIES);
    self->next_id = next_id;
    self->member_count = self->pool.count < self->size ? self->pool.count : self->size;
    const uint32_t *order = ql_pareto_rank(self->pareto, self->pool.members, self->pool.count,
                                           self->member_count, ql_random_bits(&ties));
    for (size_t i = 0; i < self->member_count; i++)
        ql_population_add(&self->next, &self->pool.members[order[i]], 1);
    swap_pools(self);
}

/* Ranking takes a pass over everyone, so in the steady state a large population lets a few children gather
 * for each. */
static ql_status observe(void *state, const ql_recipe *recipes, const ql_scored *trials, size_t count) {
    enum { MEMBERS_FOR_EACH_THAT_WAITS = 256 };
    (void)recipes;
    population *self = state;
    if (count > self->size || self->pool.count + count > self->pool.capacity)
        return ql_fail(QL_MISUSE, "a population of %zu was told of %zu candidates", self->size, count);
    ql_population_add(&self->pool, trials, count);
    if (ql_is_generational(self->method))
        keep_best(self, self->next_id + count);
    else if ((self->pool.count - self->member_count) * MEMBERS_FOR_EACH_THAT_WAITS >= self->member_count)
        keep_best(self, trials->id + 1);
    return QL_OK;
}

/* ---- The members ---- */

static size_t members(const void *state, const ql_scored **living) {
    const population *self = state;
    *living = self->pool.members;
    return self->member_count;
}

static ql_status adopt(void *state, const ql_scored *newcomers, size_t count, uint64_t next_id) {
    population *self = state;
    if (count > self->size)
        return ql_fail(QL_MISUSE, "a population of %zu cannot adopt %zu", self->size, count);
    ql_population_add(&self->next, newcomers, count);
    swap_pools(self);
    keep_best(self, next_id);
    return QL_OK;
}

static ql_status revalue(void *state, const ql_scored *scored, size_t count) {
    return adopt(state, scored, count, ((const population *)state)->next_id);
}

static void save(const void *state, ql_writer *out) {
    const population *self = state;
    ql_put_u64(out, self->next_id);
    ql_put_u64(out, self->member_count);
    ql_population_save(&self->pool, out);
}

static ql_status load(void *state, ql_reader *in) {
    population *self = state;
    self->next_id = ql_get_u64(in);
    uint64_t member_count = ql_get_u64(in);
    QL_TRY(ql_population_load(&self->pool, in));
    in->failed |= member_count > self->size || member_count > self->pool.count ||
                  self->pool.count == self->pool.capacity;
    self->member_count = in->failed ? 0 : member_count;
    return ql_reader_status(in, "the saved population");
}

#define ALL_BUT_NAME                                                                                         \
    .keys = {keys, ql_variation_settings}, .several_objectives = true, .defaults = defaults,                 \
    .configure = configure, .create = create, .destroy = destroy, .propose = propose,                        \
    .make = ql_variation_make, .make_several = ql_variation_make_several, .observe = observe,                \
    .members = members, .revalue = revalue, .adopt = adopt, .steady = true, .save = save, .load = load

const ql_method_type ql_method_nsga2 = {.name = "nsga2", ALL_BUT_NAME};
const ql_method_type ql_method_many = {.name = "many", ALL_BUT_NAME};
