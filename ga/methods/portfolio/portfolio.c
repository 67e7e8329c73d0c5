/* `auto` for large budgets: each generation belongs to one of the methods in lineup.h.
 *
 * Each method runs up a charge for its trials, and the next generation goes to the one with the least. A
 * trial costs far less while its method keeps improving the best point. So a method that makes progress gets
 * nearly all the trials, and none is ever dropped for good. */
#include "methods/continuous.h"
#include "methods/population.h"
#include "methods/portfolio/lineup.h"

#include <quadlink/internal/list.h>
#include <stdlib.h>

#define PROGRESS_DISCOUNT 32.0

/* ---- Making ---- */

/* A recipe's variant says whose it is. A copy belongs to nobody. */
static size_t owner_of(const ql_recipe *recipe) {
    return recipe->variant < QL_VARIANT_OUTSIDE ? recipe->variant / QL_OWN_VARIANTS : 0;
}

static ql_recipe as_proposed(const ql_recipe *recipe) {
    ql_recipe own = *recipe;
    own.variant = (uint8_t)(own.variant - owner_of(recipe) * QL_OWN_VARIANTS);
    return own;
}

/* Recipes with no inputs come unchecked over a link, so the owner may be one that does not exist. */
static const ql_method *maker_of(const ql_method *method, const ql_recipe *recipe) {
    const ql_lineup *lineup = method->settings;
    return lineup->entrants[owner_of(recipe) < lineup->count ? owner_of(recipe) : 0].method;
}

static void make(const ql_method *method, const ql_recipe *recipe, void *genome) {
    ql_recipe own = as_proposed(recipe);
    ql_method_make(maker_of(method, recipe), &own, genome);
}

static bool can_make(const ql_method *method, const ql_recipe *recipe) {
    ql_recipe own = as_proposed(recipe);
    return ql_method_can_make(maker_of(method, recipe), &own);
}

static void make_several(const ql_method *method, const ql_recipe *recipes, size_t count,
                         void *const *genomes) {
    ql_recipe own[QL_MADE_TOGETHER];
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t owner = owner_of(&recipes[first]);
        for (; end < count && owner_of(&recipes[end]) == owner; end++)
            if (owner > 0)
                own[end] = as_proposed(&recipes[end]);
        ql_method_make_several(maker_of(method, &recipes[first]), (owner > 0 ? own : recipes) + first,
                               end - first, genomes + first);
    }
}

/* ---- The state ---- */

typedef struct {
    const ql_entrant *entrant;
    ql_method method; /* the entrant's, with the points that it starts from */
    void *state;
    double charge;
    uint64_t idle;   /* its trials since it last improved the best */
    bool knows_best; /* it found the best point, or has been given it */
} runner;

typedef struct {
    const ql_method *method;
    uint32_t island;
    runner runners[QL_MOST_ENTRANTS];
    size_t count;

    uint64_t next_id;
    size_t turn, last;  /* whose is the next generation, and whose was the last */
    ql_population best; /* one member, once a trial has succeeded */
    size_t holder;      /* who found it */
    ql_blob *origin;    /* the best point's genome, borrowed, as a list of one for `start` */
    QL_LIST(ql_recipe) recipes;
} portfolio;

static void destroy(void *state) {
    portfolio *self = state;
    if (!self)
        return;
    for (size_t i = 0; i < self->count; i++)
        self->runners[i].method.type->destroy(self->runners[i].state);
    ql_population_clear(&self->best);
    ql_list_free(&self->recipes);
    free(self);
}

static ql_status start_afresh(const portfolio *self, runner *which) {
    void *state;
    const ql_method *method = &which->method;
    QL_TRY(method->type->create(method, (size_t)method->population, self->island, &state));
    method->type->destroy(which->state);
    which->state = state;
    which->idle = 0;
    return QL_OK;
}

static ql_status add_runner(portfolio *self, const ql_entrant *entrant) {
    runner *added = &self->runners[self->count++];
    *added = (runner){.entrant = entrant, .method = *entrant->method};
    bool refines = entrant->role == QL_REFINES_BEST;
    added->method.start = refines ? &self->origin : self->method->start;
    added->method.start_count = refines ? 1 : self->method->start_count;
    QL_TRY(start_afresh(self, added));
    added->idle = refines ? entrant->patience : 0;
    /* The others wait until the first has had time to stall. */
    const ql_entrant *first = self->runners[0].entrant;
    added->charge = entrant == first ? 0 : (double)first->patience / first->weight;
    return QL_OK;
}

static ql_status create(const ql_method *method, size_t population, uint32_t island, void **state) {
    (void)population;
    const ql_lineup *lineup = method->settings;
    *state = NULL;
    portfolio *self = malloc(sizeof *self);
    if (!self)
        return ql_out_of_memory();
    *self = (portfolio){.method = method, .island = island};
    ql_status status = ql_population_start(&self->best, method->problem, 1);
    for (size_t i = 0; i < lineup->count && status == QL_OK; i++)
        status = add_runner(self, &lineup->entrants[i]);
    if (status == QL_OK)
        *state = self;
    else
        destroy(self);
    return status;
}

/* ---- Taking turns ---- */

static bool is_improving(const runner *which) {
    return which->idle < which->entrant->patience;
}

static bool wants_a_turn(const portfolio *self, const runner *which) {
    if (which->entrant->role != QL_REFINES_BEST || is_improving(which))
        return true;
    /* The first method is a CMA-ES too, and refines its own finds. */
    return !which->knows_best && self->holder != 0 && !is_improving(&self->runners[self->holder]) &&
           which != &self->runners[self->last];
}

static ql_status give_best(portfolio *self, runner *which) {
    ql_entrant_role role = which->entrant->role;
    if (which->knows_best || self->best.count == 0 || role == QL_SEARCHES_ALONE ||
        (role == QL_REFINES_BEST && is_improving(which)))
        return QL_OK;
    which->knows_best = true;
    return role == QL_REFINES_BEST
               ? start_afresh(self, which)
               : which->method.type->adopt(which->state, self->best.members, 1, self->next_id);
}

static ql_status pass_turn(portfolio *self) {
    self->turn = 0;
    for (size_t i = 1; i < self->count; i++)
        if (wants_a_turn(self, &self->runners[i]) &&
            self->runners[i].charge < self->runners[self->turn].charge)
            self->turn = i;
    /* One that sits out saves nothing up. */
    double least = self->runners[self->turn].charge;
    for (size_t i = 0; i < self->count; i++)
        self->runners[i].charge = self->runners[i].charge > least ? self->runners[i].charge : least;
    return give_best(self, &self->runners[self->turn]);
}

/* Whether any of them is the best so far, by more than rounding. */
static bool keep_best(portfolio *self, const ql_scored *trials, size_t count) {
    const ql_problem *problem = self->method->problem;
    const ql_scored *best = trials;
    for (size_t i = 1; i < count; i++)
        best = ql_better(problem, &trials[i], best) ? &trials[i] : best;
    if (count == 0 || best->failed ||
        (self->best.count > 0 &&
         !ql_level_beats(problem, ql_level_of(problem, best), ql_level_of(problem, self->best.members))))
        return false;
    ql_population_empty(&self->best);
    ql_population_add(&self->best, best, 1);
    self->holder = self->last;
    for (size_t i = 0; i < self->count; i++)
        self->runners[i].knows_best = i == self->holder;
    return true;
}

/* ---- The steps ---- */

/* Each method numbers its own trials from 0, so they are numbered again. */
static ql_status propose(void *state, const ql_request *request, const ql_recipe **recipes, size_t *count) {
    portfolio *self = state;
    runner *which = &self->runners[self->turn];
    self->origin = self->best.count > 0 ? self->best.members->genome : NULL;
    QL_TRY(which->method.type->propose(which->state, request, recipes, count));
    if (self->count == 1 || *count == 0)
        return QL_OK;
    self->recipes.count = 0;
    QL_TRY(ql_list_append_all(&self->recipes, *recipes, *count));
    for (size_t i = 0; i < *count; i++) {
        ql_recipe *recipe = &self->recipes.items[i];
        recipe->id = self->next_id + i;
        if (recipe->variant < QL_VARIANT_OUTSIDE)
            recipe->variant = (uint8_t)(recipe->variant + self->turn * QL_OWN_VARIANTS);
    }
    *recipes = self->recipes.items;
    return QL_OK;
}

static ql_status observe(void *state, const ql_recipe *recipes, const ql_scored *trials, size_t count) {
    portfolio *self = state;
    runner *which = &self->runners[self->turn];
    if (self->count == 1)
        return which->method.type->observe(which->state, recipes, trials, count);
    if (count != self->recipes.count)
        return ql_fail(QL_MISUSE, "auto must be told of the whole generation that it proposed");
    for (size_t i = 0; i < count; i++)
        self->recipes.items[i] = as_proposed(&recipes[i]);
    QL_TRY(which->method.type->observe(which->state, self->recipes.items, trials, count));
    self->next_id += count;
    self->last = self->turn;
    which->idle = keep_best(self, trials, count) ? 0 : which->idle + count;
    which->charge += (double)count / which->entrant->weight / (is_improving(which) ? PROGRESS_DISCOUNT : 1);
    return pass_turn(self);
}

static size_t members(const void *state, const ql_scored **living) {
    const portfolio *self = state;
    const runner *which = &self->runners[self->last];
    return which->method.type->members(which->state, living);
}

/* Only the last method's members have been scored again, so what the others know is out of date. */
static ql_status revalue(void *state, const ql_scored *scored, size_t count) {
    portfolio *self = state;
    runner *which = &self->runners[self->last];
    QL_TRY(which->method.type->revalue(which->state, scored, count));
    if (self->count == 1)
        return QL_OK;
    ql_population_empty(&self->best);
    for (runner *other = self->runners; other < self->runners + self->count; other++) {
        if (other != which)
            QL_TRY(start_afresh(self, other));
        if (other->entrant->role == QL_REFINES_BEST)
            other->idle = other->entrant->patience;
    }
    self->holder = 0;
    keep_best(self, scored, count);
    return pass_turn(self);
}

static void save(const void *state, ql_writer *out) {
    const portfolio *self = state;
    ql_put_u64(out, self->next_id);
    ql_put_u8(out, (uint8_t)self->count);
    ql_put_u8(out, (uint8_t)self->turn);
    ql_put_u8(out, (uint8_t)self->last);
    ql_put_u8(out, (uint8_t)self->holder);
    ql_population_save(&self->best, out);
    for (const runner *each = self->runners; each < self->runners + self->count; each++) {
        ql_put_f64(out, each->charge);
        ql_put_u64(out, each->idle);
        ql_put_u8(out, each->knows_best);
        each->method.type->save(each->state, out);
    }
}

static size_t get_runner(const portfolio *self, ql_reader *in) {
    size_t index = ql_get_u8(in);
    in->failed |= index >= self->count;
    return in->failed ? 0 : index;
}

static ql_status load(void *state, ql_reader *in) {
    static const char what[] = "the saved state of auto";
    portfolio *self = state;
    self->next_id = ql_get_u64(in);
    size_t count = ql_get_u8(in);
    in->failed |= count != self->count;
    self->turn = get_runner(self, in);
    self->last = get_runner(self, in);
    self->holder = get_runner(self, in);
    QL_TRY(ql_reader_status(in, what));
    QL_TRY(ql_population_load(&self->best, in));
    for (runner *each = self->runners; each < self->runners + count; each++) {
        each->charge = ql_get_f64(in);
        each->idle = ql_get_u64(in);
        each->knows_best = ql_get_u8(in);
        bool refines = each->entrant->role == QL_REFINES_BEST &&
                       (is_improving(each) || self->holder != 0 || each == &self->runners[self->turn]);
        in->failed |= !(each->charge >= 0) || (refines && self->best.count == 0);
        QL_TRY(ql_reader_status(in, what));
        QL_TRY(each->method.type->load(each->state, in));
    }
    return QL_OK;
}

const ql_method_type ql_auto_populations = {.name = "auto",
                                            .any_objectives = true,
                                            .steady = true,
                                            .defaults = ql_lineup_defaults,
                                            .configure = ql_lineup_configure,
                                            .widen = ql_lineup_widen,
                                            .release = ql_lineup_release,
                                            .create = create,
                                            .destroy = destroy,
                                            .propose = propose,
                                            .make = make,
                                            .can_make = can_make,
                                            .make_several = make_several,
                                            .observe = observe,
                                            .members = members,
                                            .revalue = revalue,
                                            .save = save,
                                            .load = load};
