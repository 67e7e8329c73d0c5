#include "methods/population.h"
#include "methods/selection.h"

#include <stdlib.h>

typedef struct {
    const ql_method *method;
    const ql_breeding *breeding;
    size_t size; /* of a generation */
    uint32_t island;
    uint64_t next_id;
    ql_population living;
    ql_population next; /* empty between calls; it may be filled from the living */
    ql_ranking ranking; /* of the living */
    uint32_t *parents;  /* two for each recipe */
    ql_recipe *recipes;
} breeder;

static void start_stream(const breeder *self, uint64_t id, ql_purpose purpose, ql_random *random) {
    ql_random_start(random, (uint64_t)self->method->seed, self->island, id, purpose);
}

static void rank(breeder *self) {
    ql_random ties;
    start_stream(self, self->next_id, QL_RANDOM_TIES, &ties);
    ql_ranking_set(&self->ranking, self->living.members, self->living.count, &ties);
}

/* Those in `next` replace the living. */
static void succeed(breeder *self, uint64_t next_id) {
    ql_population old = self->living;
    ql_population_empty(&old);
    self->living = self->next;
    self->next = old;
    self->next_id = next_id;
    rank(self);
}

ql_status ql_breeder_create(const ql_method *method, size_t size, uint32_t island, void **state) {
    *state = NULL;
    if (size == 0)
        return ql_fail(QL_MISUSE, "a population needs at least one member");
    breeder *self = malloc(sizeof *self);
    if (!self)
        return ql_out_of_memory();
    const ql_breeding *breeding = method->settings;
    size_t capacity = size + (breeding->replacement == QL_REPLACE_BEST ? size : (size_t)breeding->elites);
    *self = (breeder){.method = method, .breeding = breeding, .size = size, .island = island};
    self->parents = calloc(size, 2 * sizeof *self->parents);
    self->recipes = calloc(size, sizeof *self->recipes);
    if (!self->parents || !self->recipes ||
        ql_population_start(&self->living, method->problem, capacity) != QL_OK ||
        ql_population_start(&self->next, method->problem, capacity) != QL_OK ||
        ql_ranking_start(&self->ranking, method->problem, capacity) != QL_OK) {
        ql_breeder_destroy(self);
        return ql_out_of_memory();
    }
    *state = self;
    return QL_OK;
}

void ql_breeder_destroy(void *state) {
    breeder *self = state;
    if (!self)
        return;
    ql_population_clear(&self->living);
    ql_population_clear(&self->next);
    ql_ranking_clear(&self->ranking);
    free(self->parents);
    free(self->recipes);
    free(self);
}

/* ---- Proposing ---- */

static void choose_parents(breeder *self, uint64_t first_id, ql_recipe *recipes, size_t count) {
    double rate = self->breeding->crossover_rate;
    ql_random random;
    start_stream(self, first_id, QL_RANDOM_SELECT, &random);
    ql_select(&self->ranking, self->breeding, &random, self->parents, rate > 0 ? 2 * count : count);
    for (size_t i = 0; i < count; i++) {
        bool crossed = rate >= 1 || (rate > 0 && ql_random_fraction(&random) < rate);
        const ql_scored *first = &self->living.members[self->parents[i]];
        const ql_scored *second = crossed ? &self->living.members[self->parents[count + i]] : first;
        bool two = second != first;
        ql_recipe *recipe = &recipes[i];
        recipe->variant = 0;
        recipe->input_count = recipe->parent_count = two ? 2 : 1;
        recipe->parents[0] = first->id;
        recipe->inputs[0] = first->genome;
        recipe->parents[1] = two ? second->id : 0;
        recipe->inputs[1] = two ? second->genome : NULL;
    }
}

static size_t count_elites(const breeder *self) {
    size_t elites = (size_t)self->breeding->elites;
    return elites < self->living.count ? elites : self->living.count;
}

/* Under noise an elite that kept its score would keep its luck too, so it takes a child's place instead. */
static void propose_elites_again(breeder *self) {
    size_t count = count_elites(self) < self->size ? count_elites(self) : self->size - 1;
    const uint32_t *best = ql_ranking_best(&self->ranking, count);
    for (size_t i = 0; i < count; i++)
        self->recipes[i] = ql_recipe_copy(&self->living.members[best[i]]);
}

/* Children of failures would only stay near them, so until there is a success the whole space is sampled. */
static bool can_breed(const breeder *self) {
    return ql_any_succeeded(self->living.members, self->living.count);
}

static void propose_generation(breeder *self) {
    if (!can_breed(self)) {
        for (size_t i = 0; i < self->size; i++)
            self->recipes[i] = self->living.count == 0 ? ql_founder(self->method, i) : (ql_recipe){0};
    } else {
        choose_parents(self, self->next_id, self->recipes, self->size);
        if (self->method->problem->noisy)
            propose_elites_again(self);
    }
    for (size_t i = 0; i < self->size; i++) {
        self->recipes[i].id = self->next_id + i;
        self->recipes[i].island = self->island;
    }
}

/* Ids below the population's size are the first population. */
static void propose_child(breeder *self, uint64_t id) {
    ql_recipe *recipe = self->recipes;
    *recipe = ql_founder(self->method, id);
    if (id >= self->size && can_breed(self))
        choose_parents(self, id, recipe, 1);
    recipe->id = id;
    recipe->island = self->island;
}

ql_status ql_breeder_propose(void *state, const ql_request *request, const ql_recipe **recipes,
                             size_t *count) {
    breeder *self = state;
    *recipes = self->recipes;
    *count = ql_proposal_size(self->method, request, self->size);
    if (!ql_is_generational(self->method))
        propose_child(self, request->next_id);
    else if (*count > 0)
        propose_generation(self);
    return QL_OK;
}

/* ---- Replacement ---- */

/* Twins have one fitness, so only the last few that were kept need comparing. The limit bounds the time on a
 * plateau, where a twin that is missed does little harm. */
static bool has_twin(const ql_population *kept, const ql_scored *member) {
    enum { MOST_COMPARED = 32 };
    for (size_t back = 1; back <= kept->count && back <= MOST_COMPARED; back++) {
        const ql_scored *other = &kept->members[kept->count - back];
        if (other->values[0] != member->values[0])
            return false;
        if (ql_same_candidate(kept->problem, other, member))
            return true;
    }
    return false;
}

/* Copies of one good candidate would soon fill the population, so twins only take the places left over. */
static void keep_best(breeder *self) {
    uint32_t *twins = self->parents;
    size_t twin_count = 0;
    const uint32_t *order = ql_ranking_best(&self->ranking, self->living.count);
    for (size_t i = 0; i < self->living.count && self->next.count < self->size; i++) {
        if (has_twin(&self->next, &self->living.members[order[i]]))
            twins[twin_count++] = order[i];
        else
            ql_population_add(&self->next, &self->living.members[order[i]], 1);
    }
    for (size_t i = 0; i < twin_count && self->next.count < self->size; i++)
        ql_population_add(&self->next, &self->living.members[twins[i]], 1);
    succeed(self, self->next_id);
}

static ql_status observe_generation(breeder *self, const ql_scored *generation, size_t count) {
    if (count > self->size)
        return ql_fail(QL_MISUSE, "a population of %zu was told of %zu candidates", self->size, count);
    bool contest = self->breeding->replacement == QL_REPLACE_BEST;
    size_t staying = self->method->problem->noisy ? 0 : count_elites(self);
    if (contest)
        staying = self->living.count < self->size ? self->living.count : self->size;
    const uint32_t *best = ql_ranking_best(&self->ranking, staying);
    for (size_t i = 0; i < staying; i++)
        ql_population_add(&self->next, &self->living.members[best[i]], 1);
    ql_population_add(&self->next, generation, count);
    succeed(self, self->next_id + count);
    if (contest)
        keep_best(self);
    return QL_OK;
}

/* A child that is as good as the worst takes its place, so that the population can drift across a plateau. */
static ql_status observe_child(breeder *self, const ql_scored *child) {
    const ql_problem *problem = self->method->problem;
    ql_population *living = &self->living;
    size_t worst = 0;
    for (size_t i = 0; i < living->count; i++) {
        const ql_scored *member = &living->members[i];
        if (!child->failed && member->values[0] == child->values[0] &&
            ql_same_candidate(problem, member, child))
            return QL_OK;
        if (self->ranking.keys[i] > self->ranking.keys[worst])
            worst = i;
    }
    if (living->count < self->size)
        ql_population_add(living, child, 1);
    else if (!ql_better(problem, &living->members[worst], child))
        ql_population_replace(living, worst, child);
    else
        return QL_OK;
    self->next_id = child->id + 1;
    rank(self);
    return QL_OK;
}

ql_status ql_breeder_observe(void *state, const ql_recipe *recipes, const ql_scored *trials, size_t count) {
    (void)recipes;
    breeder *self = state;
    return ql_is_generational(self->method) ? observe_generation(self, trials, count)
                                            : observe_child(self, trials);
}

/* ---- The members ---- */

size_t ql_breeder_members(const void *state, const ql_scored **members) {
    const breeder *self = state;
    *members = self->living.members;
    return self->living.count;
}

ql_status ql_breeder_adopt(void *state, const ql_scored *members, size_t count, uint64_t next_id) {
    breeder *self = state;
    if (count > self->next.capacity)
        return ql_fail(QL_MISUSE, "a population with room for %zu cannot adopt %zu", self->next.capacity,
                       count);
    ql_population_add(&self->next, members, count);
    succeed(self, next_id);
    return QL_OK;
}

ql_status ql_breeder_revalue(void *state, const ql_scored *members, size_t count) {
    return ql_breeder_adopt(state, members, count, ((const breeder *)state)->next_id);
}

void ql_breeder_save(const void *state, ql_writer *out) {
    const breeder *self = state;
    ql_put_u64(out, self->next_id);
    ql_population_save(&self->living, out);
}

ql_status ql_breeder_load(void *state, ql_reader *in) {
    breeder *self = state;
    uint64_t next_id = ql_get_u64(in);
    QL_TRY(ql_population_load(&self->next, in));
    succeed(self, next_id);
    return QL_OK;
}
