/* Simulated annealing of one permutation, a generation at a time.
 *
 * A generation's trials are single moves from the present order, and Metropolis's rule goes through their
 * scores in turn. Their differences also teach tables of pair costs; see pairs.h. As far as one of those
 * predicts well, the trials instead follow an annealing of the table, which tests many moves for each that
 * is scored. Only true scores ever decide where the search stands. */
#include "methods/anneal/anneal.h"

#include "methods/anneal/cooling.h"
#include "methods/anneal/pairs.h"
#include "methods/continuous.h"
#include "methods/population.h"
#include "space/parameter.h"

#include <quadlink/internal/compute.h>
#include <quadlink/internal/maths.h>
#include <stdlib.h>

enum { POPULATION = 32 };
/* A table for each of a closed and an open tour, with and without direction. */
enum { TABLES = 4 };
/* The moves that a table tests for one trial. */
enum { CHEAP_SCREENINGS = 64, EXPENSIVE_SCREENINGS = 1024 };
/* The places of the members. */
enum { PRESENT, BEST, MEMBERS };
#define FROM_PRESENT SIZE_MAX

/* ---- The keys ---- */

bool ql_anneal_suits(const ql_space *space) {
    return space->parameter_count == 1 && space->parameters[0].kind == &ql_permutation_genes &&
           space->gene_count >= 2;
}

static ql_status defaults(const ql_problem *problem, ql_yaml *search) {
    const ql_yaml *name = ql_yaml_get(search, "method");
    if (!ql_anneal_suits(problem->space))
        return ql_yaml_fail(name, "method anneal needs the only parameter to be a permutation of two or more "
                                  "items; use method ga");
    if (problem->noisy)
        return ql_yaml_fail(name, "under noise method anneal would stay at a lucky score; use method ga");
    return ql_yaml_default(search, "population", "%d", POPULATION);
}

static ql_status configure(ql_method *method, ql_yaml *search) {
    return ql_method_read_keys(method, search, method->type->keys, 1);
}

/* ---- The state ---- */

/* What is known of a trial between proposing and observing it. */
typedef struct {
    ql_move move;
    size_t base;      /* the earlier trial of its generation that it moves from, or FROM_PRESENT */
    double allowance; /* how much worse it may be, and still be accepted */
    bool screened;
    ql_blob *genome; /* held, if later trials may move from it */
} plan;

typedef struct {
    double climbs, accepted;
} tally;

typedef struct {
    const ql_method *method;
    size_t size;
    uint32_t items, island;

    uint64_t next_id;
    ql_population members; /* empty until a trial has succeeded */
    double temperature;    /* 0 until a move has gone uphill */
    /* Fading counts of each kind of move: those tried, and those that changed the cost and were accepted. */
    double tried[QL_MOVE_KINDS], useful[QL_MOVE_KINDS];
    ql_pairs tables[TABLES];
    size_t table_count;

    ql_recipe *recipes;
    plan *plans;
    tally screenings; /* of the generation that is proposed */
} annealing;

static void drop_plans(annealing *self) {
    for (size_t i = 0; self->plans && i < self->size; i++) {
        ql_blob_release(self->plans[i].genome);
        self->plans[i] = (plan){.base = FROM_PRESENT};
    }
    self->screenings = (tally){0};
}

static void destroy(void *state) {
    annealing *self = state;
    if (!self)
        return;
    drop_plans(self);
    for (size_t i = 0; i < self->table_count; i++)
        ql_pairs_clear(&self->tables[i]);
    ql_population_clear(&self->members);
    free(self->recipes);
    free(self->plans);
    free(self);
}

static ql_status create(const ql_method *method, size_t size, uint32_t island, void **state) {
    *state = NULL;
    annealing *self = malloc(sizeof *self);
    if (!self)
        return ql_out_of_memory();
    uint32_t items = (uint32_t)method->problem->space->gene_count;
    *self = (annealing){.method = method,
                        .size = size,
                        .items = items,
                        .island = island,
                        .table_count = items <= QL_MOST_PAIRED_ITEMS ? TABLES : 0,
                        .recipes = calloc(size, sizeof *self->recipes),
                        .plans = calloc(size, sizeof *self->plans)};
    ql_status status = self->recipes && self->plans
                           ? ql_population_start(&self->members, method->problem, MEMBERS)
                           : ql_out_of_memory();
    for (size_t i = 0; i < self->table_count && status == QL_OK; i++)
        status = ql_pairs_start(&self->tables[i], items, i % 2 == 0, i >= 2);
    if (status == QL_OK)
        *state = self;
    else
        destroy(self);
    return status;
}

static const uint32_t *order_of(const ql_blob *genome) {
    return (const uint32_t *)genome->data;
}

/* ---- Making ---- */

static void apply(const ql_problem *problem, ql_move move, const ql_blob *base, void *genome) {
    size_t used = problem->space->gene_count * sizeof(uint32_t);
    ql_move_apply(move, order_of(base), genome, problem->space->gene_count);
    memset((char *)genome + used, 0, problem->genome_size - used);
}

static void make(const ql_method *method, const ql_recipe *recipe, void *genome) {
    const ql_space *space = method->problem->space;
    ql_move move;
    if (recipe->input_count > 0 && ql_move_read(recipe->arguments, space->gene_count, &move)) {
        apply(method->problem, move, recipe->inputs[0], genome);
        return;
    }
    ql_random random;
    ql_random_start(&random, (uint64_t)method->seed, recipe->island, recipe->id, QL_RANDOM_MAKE);
    ql_space_draw(space, &random, genome);
}

/* ---- Proposing ---- */

/* A kind is drawn in proportion to how often it has been useful, but none is given up. */
static ql_move draw_move(const annealing *self, ql_random *random) {
    double rates[QL_MOVE_KINDS], sum = 0;
    for (size_t kind = 0; kind < QL_MOVE_KINDS; kind++)
        sum += rates[kind] = (self->useful[kind] + 1) / (self->tried[kind] + 10);
    double floor = sum / 32, left = ql_random_fraction(random) * (sum + QL_MOVE_KINDS * floor);
    size_t kind = 0;
    while (kind + 1 < QL_MOVE_KINDS && (left -= rates[kind] + floor) > 0)
        kind++;
    return ql_move_draw((ql_move_kind)kind, self->items, random);
}

/* Metropolis's rule. The chance of a move that is further uphill than this limit is below 1 in 100,000. */
#define FARTHEST_CLIMB 12.0

static double draw_allowance(const annealing *self, ql_random *random) {
    return -self->temperature * ql_log(ql_random_fraction(random));
}

/* Finds a move that passes by the table's prediction. Failing that it gives the one that came nearest, whose
 * score is the most useful to learn. */
static bool screen(annealing *self, const ql_pairs *table, const uint32_t *order, ql_random *random,
                   plan *trial) {
    static const ql_move_kind kinds[2][4] = {
        {QL_MOVE_REVERSE, QL_MOVE_REVERSE, QL_MOVE_INSERT, QL_MOVE_BLOCK},
        {QL_MOVE_SWAP, QL_MOVE_BLOCK, QL_MOVE_INSERT, QL_MOVE_BLOCK}};
    size_t tries = self->method->problem->expensive ? EXPENSIVE_SCREENINGS : CHEAP_SCREENINGS;
    double least = INFINITY;
    trial->screened = true;
    for (size_t i = 0, offset = ql_random_word(random); i < tries; i++) {
        ql_move move = ql_move_draw(kinds[table->directed][(i + offset) % 4], self->items, random);
        double rise = ql_pairs_predict(table, order, move);
        if (i > 0 && rise == 0)
            continue;
        bool passes = rise < FARTHEST_CLIMB * self->temperature && rise != 0;
        double allowance = passes ? draw_allowance(self, random) : 0;
        passes = passes && rise <= allowance;
        self->screenings.climbs += rise > 0;
        self->screenings.accepted += rise > 0 && passes;
        if (passes || rise < least) {
            least = rise == 0 ? INFINITY : rise;
            trial->move = move;
            trial->allowance = allowance;
        }
        if (passes)
            return true;
    }
    return false;
}

/* The best table, and how many trials it is trusted with. The rest go on testing it. */
static size_t count_screened(const annealing *self, const ql_pairs **table) {
    const ql_problem *problem = self->method->problem;
    if (self->table_count == 0 || ql_violation(problem, self->members.members[PRESENT].values) > 0)
        return 0;
    *table = self->tables;
    for (size_t i = 1; i < self->table_count; i++)
        if (ql_pairs_error(&self->tables[i]) < ql_pairs_error(*table))
            *table = &self->tables[i];
    return (size_t)((double)self->size * ql_clamp(1 - 1.5 * ql_pairs_error(*table), 0, 0.875));
}

static ql_status plan_moves(annealing *self) {
    const ql_problem *problem = self->method->problem;
    const ql_pairs *table = NULL;
    size_t unscreened = self->size - count_screened(self, &table), base = FROM_PRESENT;
    const ql_scored *present = &self->members.members[PRESENT];
    ql_random random;
    ql_random_start(&random, (uint64_t)self->method->seed, self->island, self->next_id, QL_RANDOM_SELECT);
    for (size_t i = 0; i < self->size; i++) {
        plan *trial = &self->plans[i];
        ql_blob *from = base == FROM_PRESENT ? present->genome : self->plans[base].genome;
        self->recipes[i] =
            (ql_recipe){.input_count = 1, .inputs = {from}, .parent_count = 1, .parents = {present->id}};
        trial->base = base;
        if (i < unscreened || !table) {
            trial->move = draw_move(self, &random);
            trial->allowance = draw_allowance(self, &random);
        } else if (screen(self, table, order_of(from), &random, trial) && problem->value_count == 1) {
            /* The table knows nothing of constraints, so with those no trial builds on an unscored one. */
            if (!(trial->genome = ql_blob_new(problem->genome_size)))
                return ql_out_of_memory();
            apply(problem, trial->move, from, trial->genome->data);
            base = i;
        }
        ql_move_write(trial->move, self->recipes[i].arguments);
        ql_compute_pace();
    }
    return QL_OK;
}

static ql_status propose(void *state, const ql_request *request, const ql_recipe **recipes, size_t *count) {
    annealing *self = state;
    *recipes = self->recipes;
    if ((*count = ql_proposal_size(self->method, request, self->size)) == 0)
        return QL_OK;
    drop_plans(self);
    if (self->members.count > 0)
        QL_TRY(plan_moves(self));
    for (size_t i = 0; i < self->size; i++) {
        if (self->members.count == 0)
            self->recipes[i] = ql_founder(self->method, self->next_id + i);
        self->recipes[i].id = self->next_id + i;
        self->recipes[i].island = self->island;
    }
    return QL_OK;
}

/* ---- Observing ---- */

/* How much worse `to` is than `from`: in violation until the constraints are met, and from then on in cost.
 * Rounding does not count, or it would pass for the smallest of climbs and freeze the search. */
static double rise_between(const ql_problem *problem, const ql_scored *from, const ql_scored *to) {
    ql_level start = ql_level_of(problem, from), end = ql_level_of(problem, to);
    if (to->failed || (start.violation == 0 && end.violation > 0))
        return INFINITY;
    if (ql_levels_match(problem, start, end))
        return 0;
    return start.violation > 0 ? end.violation - start.violation : end.cost - start.cost;
}

/* The study may have put another point in a trial's place, or repaired it. */
static bool is_as_planned(const annealing *self, ql_move move, const ql_scored *base,
                          const ql_scored *trial) {
    uint32_t planned[QL_MOST_PAIRED_ITEMS];
    ql_move_apply(move, order_of(base->genome), planned, self->items);
    return memcmp(planned, trial->genome->data, self->items * sizeof *planned) == 0;
}

static void teach_tables(annealing *self, const plan *planned, const ql_scored *base,
                         const ql_scored *trial) {
    const ql_problem *problem = self->method->problem;
    if (self->table_count == 0 || trial->failed || !is_as_planned(self, planned->move, base, trial))
        return;
    double difference = ql_level_of(problem, trial).cost - ql_level_of(problem, base).cost;
    for (size_t i = 0; i < self->table_count; i++)
        ql_pairs_learn(&self->tables[i], order_of(base->genome), planned->move, difference,
                       !planned->screened);
}

static void note_move(annealing *self, const plan *planned, double rise, tally *moves) {
    const double fading = 1 - 1.0 / 4096;
    ql_move_kind kind = planned->move.kind;
    bool accepted = rise <= planned->allowance;
    self->tried[kind] = fading * self->tried[kind] + 1;
    self->useful[kind] = fading * self->useful[kind] + (accepted && rise != 0);
    if (rise <= 0 || isinf(rise))
        return;
    moves->climbs++;
    moves->accepted += accepted;
    if (self->temperature == 0)
        self->temperature = rise / 16;
}

static void learn(annealing *self, const ql_scored *trials) {
    tally moves = self->screenings;
    for (size_t i = 0; i < self->size; i++) {
        const plan *planned = &self->plans[i];
        const ql_scored *base =
            planned->base == FROM_PRESENT ? &self->members.members[PRESENT] : &trials[planned->base];
        if (base->failed)
            continue;
        teach_tables(self, planned, base, &trials[i]);
        if (!planned->screened)
            note_move(self, planned, rise_between(self->method->problem, base, &trials[i]), &moves);
    }
    if (self->temperature > 0)
        self->temperature = ql_cooling_steer(self->temperature, ql_cooling_share(self->items, self->next_id),
                                             moves.climbs, moves.accepted);
}

static void advance(annealing *self, const ql_scored *trial, double allowance) {
    const ql_problem *problem = self->method->problem;
    while (self->members.count < MEMBERS)
        ql_population_add(&self->members, trial, 1);
    const ql_scored *present = &self->members.members[PRESENT];
    if (ql_better(problem, trial, &self->members.members[BEST]))
        ql_population_replace(&self->members, BEST, trial);
    if (rise_between(problem, present, trial) > allowance)
        return;
    /* The temperature was that of violations, which have another scale than costs. */
    if (ql_violation(problem, present->values) > 0 && ql_violation(problem, trial->values) == 0)
        self->temperature = 0;
    ql_population_replace(&self->members, PRESENT, trial);
}

static ql_status observe(void *state, const ql_recipe *recipes, const ql_scored *trials, size_t count) {
    (void)recipes;
    annealing *self = state;
    if (count != self->size)
        return ql_fail(QL_MISUSE, "annealing must be told of the whole generation that it proposed");
    if (self->members.count > 0)
        learn(self, trials);
    for (size_t i = 0; i < count; i++)
        if (!trials[i].failed)
            advance(self, &trials[i], self->plans[i].allowance);
    self->next_id += count;
    return QL_OK;
}

/* ---- The other steps ---- */

static size_t members(const void *state, const ql_scored **living) {
    const annealing *self = state;
    *living = self->members.members;
    return self->members.count;
}

static ql_status revalue(void *state, const ql_scored *scored, size_t count) {
    annealing *self = state;
    for (size_t i = 0; i < count; i++)
        ql_population_replace(&self->members, i, &scored[i]);
    if (count == MEMBERS && (scored[PRESENT].failed || scored[BEST].failed)) {
        size_t failed = scored[PRESENT].failed ? PRESENT : BEST;
        ql_population_replace(&self->members, failed, &self->members.members[1 - failed]);
        if (self->members.members[PRESENT].failed)
            ql_population_empty(&self->members);
    }
    self->temperature = 0;
    for (size_t i = 0; i < self->table_count; i++)
        ql_pairs_forget(&self->tables[i]);
    return QL_OK;
}

static void save(const void *state, ql_writer *out) {
    const annealing *self = state;
    ql_put_u64(out, self->next_id);
    ql_put_f64(out, self->temperature);
    for (size_t kind = 0; kind < QL_MOVE_KINDS; kind++) {
        ql_put_f64(out, self->tried[kind]);
        ql_put_f64(out, self->useful[kind]);
    }
    for (size_t i = 0; i < self->table_count; i++)
        ql_pairs_save(&self->tables[i], out);
    ql_population_save(&self->members, out);
}

static ql_status load(void *state, ql_reader *in) {
    annealing *self = state;
    self->next_id = ql_get_u64(in);
    self->temperature = ql_get_f64(in);
    in->failed |= !(self->temperature >= 0) || isinf(self->temperature);
    for (size_t kind = 0; kind < QL_MOVE_KINDS; kind++) {
        self->tried[kind] = ql_get_f64(in);
        self->useful[kind] = ql_get_f64(in);
        in->failed |= !(self->useful[kind] >= 0 && self->useful[kind] <= self->tried[kind]);
    }
    for (size_t i = 0; i < self->table_count; i++)
        ql_pairs_load(&self->tables[i], in);
    QL_TRY(ql_population_load(&self->members, in));
    in->failed |= self->members.count % MEMBERS != 0;
    return ql_reader_status(in, "the saved state of annealing");
}

const ql_method_type ql_method_anneal = {.name = "anneal",
                                         .defaults = defaults,
                                         .configure = configure,
                                         .create = create,
                                         .destroy = destroy,
                                         .propose = propose,
                                         .make = make,
                                         .observe = observe,
                                         .members = members,
                                         .revalue = revalue,
                                         .save = save,
                                         .load = load};
