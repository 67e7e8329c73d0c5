#include "methods/selection.h"

#include <stdlib.h>

/* Members that hold their genomes and own their values. */
typedef struct {
    ql_scored *members;
    double *values;
    size_t count;
} cohort;

typedef struct {
    const ql_method *method;
    const ql_breeding *breeding;
    size_t size, capacity; /* of a generation, and of one with its elites */
    uint32_t island;
    uint64_t next_id;
    cohort living;
    cohort next;        /* empty between calls; it may be filled from the living */
    ql_ranking ranking; /* of the living */
    uint32_t *parents;  /* two for each recipe */
    ql_recipe *recipes;
} population;

static bool cohort_start(cohort *group, size_t capacity, size_t value_count) {
    group->members = calloc(capacity, sizeof *group->members);
    group->values = calloc(capacity, value_count * sizeof *group->values);
    return group->members && group->values;
}

static void cohort_empty(cohort *group) {
    for (size_t i = 0; i < group->count; i++)
        ql_blob_release(group->members[i].genome);
    group->count = 0;
}

static void cohort_clear(cohort *group) {
    cohort_empty(group);
    free(group->members);
    free(group->values);
}

static void admit(population *self, const ql_scored *members, size_t count) {
    size_t value_count = self->method->problem->value_count;
    cohort *next = &self->next;
    for (size_t i = 0; i < count; i++, next->count++) {
        double *values = next->values + next->count * value_count;
        for (size_t value = 0; value < value_count; value++)
            values[value] = members[i].failed ? 0 : members[i].values[value];
        next->members[next->count] = members[i];
        next->members[next->count].values = values;
        ql_blob_hold(members[i].genome);
    }
}

static void start_stream(const population *self, ql_purpose purpose, ql_random *random) {
    ql_random_start(random, (uint64_t)self->method->seed, self->island, self->next_id, purpose);
}

/* Those admitted replace the living. */
static void succeed(population *self, uint64_t next_id) {
    cohort old = self->living;
    cohort_empty(&old);
    self->living = self->next;
    self->next = old;
    self->next_id = next_id;
    ql_random ties;
    start_stream(self, QL_RANDOM_TIES, &ties);
    ql_ranking_set(&self->ranking, self->living.members, self->living.count, &ties);
}

ql_status ql_population_create(const ql_method *method, size_t size, uint32_t island, void **state) {
    *state = NULL;
    if (size == 0)
        return ql_fail(QL_MISUSE, "a population needs at least one member");
    population *self = malloc(sizeof *self);
    if (!self)
        return ql_out_of_memory();
    const ql_breeding *breeding = method->settings;
    size_t capacity = size + (size_t)breeding->elites, value_count = method->problem->value_count;
    *self = (population){
        .method = method, .breeding = breeding, .size = size, .capacity = capacity, .island = island};
    self->parents = calloc(size, 2 * sizeof *self->parents);
    self->recipes = calloc(size, sizeof *self->recipes);
    if (!self->parents || !self->recipes || !cohort_start(&self->living, capacity, value_count) ||
        !cohort_start(&self->next, capacity, value_count) ||
        ql_ranking_start(&self->ranking, method->problem, capacity) != QL_OK) {
        ql_population_destroy(self);
        return ql_out_of_memory();
    }
    *state = self;
    return QL_OK;
}

void ql_population_destroy(void *state) {
    population *self = state;
    if (!self)
        return;
    cohort_clear(&self->living);
    cohort_clear(&self->next);
    ql_ranking_clear(&self->ranking);
    free(self->parents);
    free(self->recipes);
    free(self);
}

static void choose_parents(population *self) {
    double rate = self->breeding->crossover_rate;
    ql_random random;
    start_stream(self, QL_RANDOM_SELECT, &random);
    ql_select(&self->ranking, self->breeding, &random, self->parents, rate > 0 ? 2 * self->size : self->size);
    for (size_t i = 0; i < self->size; i++) {
        bool crossed = rate >= 1 || (rate > 0 && ql_random_fraction(&random) < rate);
        const ql_scored *first = &self->living.members[self->parents[i]];
        const ql_scored *second = crossed ? &self->living.members[self->parents[self->size + i]] : first;
        bool two = second != first;
        ql_recipe *recipe = &self->recipes[i];
        recipe->input_count = recipe->parent_count = two ? 2 : 1;
        recipe->parents[0] = first->id;
        recipe->inputs[0] = first->genome;
        recipe->parents[1] = two ? second->id : 0;
        recipe->inputs[1] = two ? second->genome : NULL;
    }
}

ql_status ql_population_plan(void *state, const ql_recipe **recipes, size_t *count) {
    population *self = state;
    if (self->living.count)
        choose_parents(self);
    else
        memset(self->recipes, 0, self->size * sizeof *self->recipes);
    for (size_t i = 0; i < self->size; i++) {
        self->recipes[i].id = self->next_id + i;
        self->recipes[i].island = self->island;
    }
    *recipes = self->recipes;
    *count = self->size;
    return QL_OK;
}

ql_status ql_population_tell(void *state, const ql_scored *generation, size_t count) {
    population *self = state;
    if (count > self->size)
        return ql_fail(QL_MISUSE, "a population of %zu was told of %zu candidates", self->size, count);
    size_t elites = (size_t)self->breeding->elites;
    if (elites > self->living.count)
        elites = self->living.count;
    const uint32_t *best = ql_ranking_best(&self->ranking, elites);
    for (size_t i = 0; i < elites; i++)
        admit(self, &self->living.members[best[i]], 1);
    admit(self, generation, count);
    succeed(self, self->next_id + count);
    return QL_OK;
}

size_t ql_population_members(const void *state, const ql_scored **members) {
    const population *self = state;
    *members = self->living.members;
    return self->living.count;
}

ql_status ql_population_adopt(void *state, const ql_scored *members, size_t count, uint64_t next_id) {
    population *self = state;
    if (count > self->capacity)
        return ql_fail(QL_MISUSE, "a population with room for %zu cannot adopt %zu", self->capacity, count);
    admit(self, members, count);
    succeed(self, next_id);
    return QL_OK;
}

void ql_population_save(const void *state, ql_writer *out) {
    const population *self = state;
    const ql_problem *problem = self->method->problem;
    ql_put_u64(out, self->next_id);
    ql_put_u64(out, problem->genome_size);
    ql_put_u64(out, self->living.count);
    for (size_t i = 0; i < self->living.count; i++) {
        const ql_scored *member = &self->living.members[i];
        ql_put_u64(out, member->id);
        ql_put_u8(out, member->failed);
        ql_put_u8(out, member->solved);
        ql_put_raw(out, member->values, problem->value_count * sizeof(double));
        ql_put_raw(out, member->genome->data, problem->genome_size);
    }
}

static ql_status load_member(cohort *group, const ql_problem *problem, ql_reader *in) {
    ql_scored *member = &group->members[group->count];
    double *values = group->values + group->count * problem->value_count;
    member->genome = ql_blob_new(problem->genome_size);
    if (!member->genome)
        return ql_out_of_memory();
    group->count++;
    member->id = ql_get_u64(in);
    member->failed = ql_get_u8(in);
    member->solved = ql_get_u8(in);
    member->values = values;
    ql_get_into(in, values, problem->value_count * sizeof(double));
    ql_get_into(in, member->genome->data, problem->genome_size);
    return QL_OK;
}

ql_status ql_population_load(void *state, ql_reader *in) {
    population *self = state;
    const ql_problem *problem = self->method->problem;
    uint64_t next_id = ql_get_u64(in);
    uint64_t genome_size = ql_get_u64(in);
    if (!in->failed && genome_size != problem->genome_size)
        return ql_fail(QL_INVALID, "the saved population has other parameters than this job");
    size_t count = ql_get_count(in, problem->genome_size);
    if (count > self->capacity)
        return ql_fail(QL_INVALID, "the saved population has %zu members, and this job has room for %zu",
                       count, self->capacity);
    ql_status status = QL_OK;
    for (size_t i = 0; i < count && status == QL_OK; i++)
        status = load_member(&self->next, problem, in);
    if (status == QL_OK)
        status = ql_reader_status(in, "the saved population");
    if (status == QL_OK)
        succeed(self, next_id);
    else
        cohort_empty(&self->next);
    return status;
}
