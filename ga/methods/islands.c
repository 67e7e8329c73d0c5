/* The islands are bred at the root and scored anywhere, as one generation. That way the cache, the journal
 * and healing serve them unchanged, and an island outlives the node that it is named after. */
#include "methods/population.h"

#include <quadlink/internal/islands.h>
#include <quadlink/internal/list.h>
#include <quadlink/internal/memory.h>
#include <stdlib.h>

typedef struct {
    ql_method method; /* the job's, with this island's part of `start` */
    void *state;
    int32_t neighbours[QL_ISLAND_LINKS]; /* distinct; -1 in the places left over */
    size_t first, count;                 /* of its members, among everyone */
    size_t proposed;
} island;

typedef struct {
    const ql_method *method;
    island *islands;
    size_t count;
    uint64_t next_id, generations;
    ql_population everyone; /* every island's members, as of the last generation */
    QL_LIST(ql_recipe) recipes;
} island_model;

static void remove_islands(island_model *self) {
    for (size_t i = 0; i < self->count; i++)
        self->method->type->destroy(self->islands[i].state);
    free(self->islands);
    self->islands = NULL;
    self->count = 0;
}

static void destroy(void *state) {
    island_model *self = state;
    if (!self)
        return;
    remove_islands(self);
    ql_population_clear(&self->everyone);
    ql_list_free(&self->recipes);
    free(self);
}

static ql_status found_islands(island_model *self, size_t count) {
    const ql_method *method = self->method;
    QL_TRY(ql_memory_check((double)count * ql_method_memory(method), "a population for each node"));
    remove_islands(self);
    if (!(self->islands = calloc(count, sizeof *self->islands)))
        return ql_out_of_memory();
    self->count = count;
    size_t room = count * (size_t)method->population;
    size_t rows = method->start_count < room ? method->start_count : room;
    for (size_t i = 0; i < count; i++) {
        island *each = &self->islands[i];
        size_t first = i * rows / count;
        each->method = *method;
        each->method.start = method->start ? method->start + first : NULL;
        each->method.start_count = (i + 1) * rows / count - first;
        QL_TRY(method->type->create(&each->method, (size_t)method->population, (uint32_t)i, &each->state));
    }
    return QL_OK;
}

static void find_neighbours(const ql_island_links *links, int node, int32_t *neighbours) {
    for (int link = 0; link < QL_ISLAND_LINKS; link++) {
        int peer = links[node].peers[link];
        for (int earlier = 0; earlier < link; earlier++)
            peer = neighbours[earlier] == peer ? -1 : peer;
        neighbours[link] = peer == node ? -1 : peer;
    }
}

ql_status ql_islands_create(const ql_method *method, const ql_island_links *links, size_t count,
                            void **state) {
    island_model *self = *state = calloc(1, sizeof *self);
    if (!self)
        return ql_out_of_memory();
    self->method = method;
    ql_status status = found_islands(self, count);
    if (status != QL_OK) {
        destroy(self);
        *state = NULL;
        return status;
    }
    for (size_t i = 0; i < self->count; i++)
        find_neighbours(links, (int)i, self->islands[i].neighbours);
    return QL_OK;
}

static ql_status gather_members(island_model *self) {
    const ql_method_type *type = self->method->type;
    const ql_scored *members;
    size_t total = 0;
    for (island *each = self->islands; each < self->islands + self->count; each++) {
        each->first = total;
        total += each->count = type->members(each->state, &members);
    }
    ql_population_empty(&self->everyone);
    if (total > self->everyone.capacity) {
        ql_population_clear(&self->everyone);
        QL_TRY(ql_population_start(&self->everyone, self->method->problem, total));
    }
    for (const island *each = self->islands; each < self->islands + self->count; each++) {
        type->members(each->state, &members);
        ql_population_add(&self->everyone, members, each->count);
    }
    return QL_OK;
}

static const ql_scored *members_of(const island_model *self, const island *which) {
    return which->count ? self->everyone.members + which->first : NULL;
}

/* Each island takes its own members back, only to learn where its ids go on. */
static ql_status propose(void *state, const ql_request *request, const ql_recipe **recipes, size_t *count) {
    island_model *self = state;
    const ql_method_type *type = self->method->type;
    *count = 0;
    if (request->pending_count > 0)
        return QL_OK;
    self->recipes.count = 0;
    for (island *each = self->islands; each < self->islands + self->count; each++) {
        uint64_t next_id = self->next_id + self->recipes.count;
        QL_TRY(type->adopt(each->state, members_of(self, each), each->count, next_id));
        QL_TRY(type->propose(each->state, &(ql_request){.next_id = next_id}, recipes, &each->proposed));
        QL_TRY(ql_list_append_all(&self->recipes, *recipes, each->proposed));
    }
    *recipes = self->recipes.items;
    *count = self->recipes.count;
    return QL_OK;
}

/* ---- Migration ---- */

static int compare_members(const void *left, const void *right, void *context) {
    const ql_population *everyone = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    if (ql_better(everyone->problem, &everyone->members[a], &everyone->members[b]))
        return -1;
    return ql_better(everyone->problem, &everyone->members[b], &everyone->members[a]) ? 1 : (a > b) - (a < b);
}

/* Puts each island's part of `order` best first. With several objectives the members come that way, but led
 * by the front's extremes, so the better half is shuffled. */
static void order_members(island_model *self, size_t *order) {
    for (size_t i = 0; i < self->everyone.count; i++)
        order[i] = i;
    for (size_t i = 0; i < self->count; i++) {
        size_t *part = order + self->islands[i].first, count = self->islands[i].count;
        if (self->method->problem->objective_count == 1) {
            qsort_r(part, count, sizeof *part, compare_members, &self->everyone);
            continue;
        }
        ql_random random;
        ql_random_start(&random, (uint64_t)self->method->seed, (uint32_t)i, self->next_id, QL_RANDOM_MIGRATE);
        for (size_t left = count / 2; left > 1; left--) {
            size_t drawn = ql_random_below(&random, (uint32_t)left), last = part[left - 1];
            part[left - 1] = part[drawn];
            part[drawn] = last;
        }
    }
}

static bool lives_among(const ql_problem *problem, const ql_scored *migrant, const ql_scored *members,
                        size_t count) {
    for (size_t i = 0; i < count; i++)
        if (members[i].values[0] == migrant->values[0] && ql_same_candidate(problem, &members[i], migrant))
            return true;
    return false;
}

/* Migrants take the places of the worst, and never more than half of all. */
static ql_status receive_migrants(const island_model *self, const island *home, const size_t *order,
                                  ql_scored *members) {
    size_t arrived = 0, largest = 0;
    for (int link = 0; link < QL_ISLAND_LINKS; link++)
        if (home->neighbours[link] >= 0 && self->islands[home->neighbours[link]].count > largest)
            largest = self->islands[home->neighbours[link]].count;
    memcpy(members, self->everyone.members + home->first, home->count * sizeof *members);
    for (size_t rank = 0; rank < largest && rank < (size_t)self->method->migrants; rank++) {
        for (int link = 0; link < QL_ISLAND_LINKS && arrived < home->count / 2; link++) {
            const island *abroad = home->neighbours[link] < 0 ? NULL : &self->islands[home->neighbours[link]];
            if (!abroad || rank >= abroad->count)
                continue;
            const ql_scored *migrant = &self->everyone.members[order[abroad->first + rank]];
            if (!migrant->failed && !lives_among(self->method->problem, migrant, members, home->count))
                members[order[home->first + home->count - ++arrived] - home->first] = *migrant;
        }
    }
    return self->method->type->adopt(home->state, members, home->count, self->next_id);
}

/* Every island draws on the members as they were gathered, so all move at once and the order of the nodes
 * does not matter. */
static ql_status migrate(island_model *self) {
    size_t *order = calloc(self->everyone.count, sizeof *order);
    ql_scored *scratch = calloc(self->everyone.count, sizeof *scratch);
    ql_status status = order && scratch ? QL_OK : ql_out_of_memory();
    if (status == QL_OK)
        order_members(self, order);
    for (size_t i = 0; i < self->count && status == QL_OK; i++)
        status = receive_migrants(self, &self->islands[i], order, scratch);
    free(order);
    free(scratch);
    return status == QL_OK ? gather_members(self) : status;
}

/* ---- The other steps ---- */

static ql_status observe(void *state, const ql_recipe *recipes, const ql_scored *generation, size_t count) {
    island_model *self = state;
    if (count != self->recipes.count)
        return ql_fail(QL_MISUSE, "the islands must be told of their whole generation");
    for (const island *each = self->islands; each < self->islands + self->count; each++) {
        QL_TRY(self->method->type->observe(each->state, recipes, generation, each->proposed));
        generation += each->proposed;
        recipes += each->proposed;
    }
    self->next_id += count;
    QL_TRY(gather_members(self));
    bool due = ++self->generations % (uint64_t)self->method->migration_interval == 0;
    return due && self->everyone.count > 0 ? migrate(self) : QL_OK;
}

static size_t members(const void *state, const ql_scored **all) {
    const island_model *self = state;
    *all = self->everyone.members;
    return self->everyone.count;
}

static ql_status adopt(void *state, const ql_scored *all, size_t count, uint64_t next_id) {
    island_model *self = state;
    if (count != self->everyone.count)
        return ql_fail(QL_MISUSE, "the islands can only adopt as many members as they have");
    for (const island *each = self->islands; each < self->islands + self->count; each++)
        QL_TRY(self->method->type->adopt(each->state, all + each->first, each->count, next_id));
    self->next_id = next_id;
    return gather_members(self);
}

static ql_status revalue(void *state, const ql_scored *scored, size_t count) {
    return adopt(state, scored, count, ((const island_model *)state)->next_id);
}

/* An island may put its members in another order when it takes them back to propose. A resumed run must sum
 * and propose from the order before that, so their ids follow the islands if it has changed. */
static void save_order(const island_model *self, ql_writer *out) {
    bool changed = false;
    for (const island *each = self->islands; each < self->islands + self->count; each++) {
        const ql_scored *living;
        size_t count = self->method->type->members(each->state, &living);
        for (size_t i = 0; i < count && i < each->count; i++)
            changed |= living[i].id != members_of(self, each)[i].id;
    }
    for (size_t i = 0; changed && i < self->everyone.count; i++)
        ql_put_u64(out, self->everyone.members[i].id);
}

static void load_order(island_model *self, ql_reader *in) {
    ql_scored *all = self->everyone.members;
    for (const island *each = self->islands; each < self->islands + self->count; each++) {
        size_t end = each->first + each->count;
        for (size_t place = each->first; place < end && !in->failed; place++) {
            uint64_t id = ql_get_u64(in);
            size_t found = place;
            while (found < end && all[found].id != id)
                found++;
            if ((in->failed |= found == end))
                return;
            ql_scored displaced = all[place];
            all[place] = all[found];
            all[found] = displaced;
        }
    }
}

static void save(const void *state, ql_writer *out) {
    const island_model *self = state;
    ql_put_u64(out, self->next_id);
    ql_put_u64(out, self->generations);
    ql_put_u64(out, self->count);
    for (const island *each = self->islands; each < self->islands + self->count; each++) {
        ql_put_raw(out, each->neighbours, sizeof each->neighbours);
        self->method->type->save(each->state, out);
    }
    save_order(self, out);
}

static ql_status load(void *state, ql_reader *in) {
    static const char what[] = "the saved islands";
    island_model *self = state;
    self->next_id = ql_get_u64(in);
    self->generations = ql_get_u64(in);
    size_t count = ql_get_count(in, sizeof self->islands->neighbours);
    if (count == 0 || count > QL_MOST_ISLANDS)
        return ql_fail(QL_INVALID, "the count of %s is damaged", what);
    QL_TRY(found_islands(self, count));
    for (island *each = self->islands; each < self->islands + count; each++) {
        ql_get_into(in, each->neighbours, sizeof each->neighbours);
        for (int link = 0; link < QL_ISLAND_LINKS; link++)
            in->failed |= each->neighbours[link] >= (int32_t)count;
        QL_TRY(ql_reader_status(in, what));
        QL_TRY(self->method->type->load(each->state, in));
    }
    QL_TRY(gather_members(self));
    if (ql_reader_left(in) > 0)
        load_order(self, in);
    return ql_reader_status(in, what);
}

const ql_method_type ql_islands_steps = {.destroy = destroy,
                                         .propose = propose,
                                         .observe = observe,
                                         .members = members,
                                         .revalue = revalue,
                                         .adopt = adopt,
                                         .save = save,
                                         .load = load};
