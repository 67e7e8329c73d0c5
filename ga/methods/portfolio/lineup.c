#include "methods/portfolio/lineup.h"

#include "methods/anneal/anneal.h"
#include "space/network.h"
#include "space/vector.h"

extern const ql_method_type ql_method_cmaes, ql_method_de, ql_method_nsga2, ql_method_many, ql_method_anneal;

/* With more, a full covariance takes many times as long as a cheap fitness. */
enum { MOST_CHEAP_FULL_DIMENSIONS = 50 };

typedef struct {
    const ql_method_type *type;
    const char *keys; /* in YAML; NULL for its defaults */
    ql_entrant_role role;
    double weight;
    uint64_t patience; /* in multiples of a span that grows with the genes */
} choice;

/* Each list ends with an empty choice. CMA-ES is the quickest on most numbers. Differential evolution and
 * long steps along single axes leave the local optima that hold it, and a narrow CMA-ES gives their finds the
 * digits that they lack. */
static const choice for_numbers[] = {
    {&ql_method_cmaes, NULL, QL_SEARCHES_ALONE, 8, 1},
    {&ql_method_ga,
     "{population: 32, tournament_size: 8, replacement: best, crossover: uniform, mutation_octaves: 6}",
     QL_FOLLOWS_BEST, 1, 4},
    {&ql_method_de, NULL, QL_SEARCHES_ALONE, 1, 2},
    {&ql_method_cmaes, "{step_size: 0.001, doublings: 0}", QL_REFINES_BEST, 8, 1},
    {0}};
/* Annealing never leaves the feasible orders once it is among them, and they may lie apart. */
static const choice for_constrained_order[] = {
    {&ql_method_anneal, NULL, QL_SEARCHES_ALONE, 1, 4}, {&ql_method_ga, NULL, QL_SEARCHES_ALONE, 1, 4}, {0}};

static ql_status write_keys(const choice *chosen, const ql_yaml *search, ql_yaml **keys) {
    static const char *const shared[] = {"method", "seed",       "population", "model",
                                         "start",  "front_size", "reference"};
    const char *text = chosen->keys ? chosen->keys : "{}";
    QL_TRY(ql_yaml_parse("auto", text, strlen(text), keys));
    for (size_t i = 0; i < sizeof shared / sizeof *shared; i++) {
        const ql_yaml *given = ql_yaml_get(search, shared[i]);
        ql_yaml *copy = given ? ql_yaml_copy(given) : NULL;
        if (given)
            QL_TRY(copy ? ql_yaml_put(*keys, shared[i], copy) : ql_out_of_memory());
    }
    return QL_OK;
}

static ql_status enter(ql_method *method, const ql_yaml *search, const choice *chosen) {
    ql_lineup *lineup = method->settings;
    ql_entrant *entrant = &lineup->entrants[lineup->count++];
    *entrant = (ql_entrant){.role = chosen->role,
                            .weight = chosen->weight,
                            .patience = chosen->patience * (100 + 20 * method->problem->space->gene_count)};
    QL_TRY(write_keys(chosen, search, &entrant->search));
    if (chosen->type == &ql_method_cmaes && !method->problem->expensive &&
        ql_vector_dimension(method->problem->space) > MOST_CHEAP_FULL_DIMENSIONS)
        QL_TRY(ql_yaml_put_text(entrant->search, "covariance", "separable"));
    QL_TRY(ql_method_read(entrant->search, chosen->type, method->problem, &entrant->method));
    entrant->own_population = entrant->method->population;
    return QL_OK;
}

static ql_status enter_all(ql_method *method, const ql_yaml *search, const choice *list) {
    for (; list->type; list++)
        QL_TRY(enter(method, search, list));
    return QL_OK;
}

static ql_status choose(ql_method *method, const ql_yaml *search) {
    const ql_problem *problem = method->problem;
    const ql_space *space = problem->space;
    bool numbers = !ql_vector_obstacle(space) && ql_vector_dimension(space) > 0;
    choice only = {.type = &ql_method_ga, .weight = 1};
    if (problem->objective_count > 1)
        only.type = problem->objective_count > 2 ? &ql_method_many : &ql_method_nsga2;
    else if (method->model == QL_MODEL_STEADY_STATE)
        only.type = numbers ? &ql_method_de : &ql_method_ga;
    /* Under noise a new best is mostly luck, and cannot show which method is doing well. Weights act only
     * together, so the methods that move a few numbers at a time would waste their share on a network. */
    else if (problem->noisy || ql_space_has_networks(space))
        only.type = numbers ? &ql_method_cmaes : &ql_method_ga;
    else if (numbers)
        return enter_all(method, search, for_numbers);
    else if (ql_anneal_suits(space) && problem->value_count > 1)
        return enter_all(method, search, for_constrained_order);
    else if (ql_anneal_suits(space))
        only.type = &ql_method_anneal;
    return enter(method, search, &only);
}

/* The entrants' defaults are not written into the job, since they differ from each other. */
ql_status ql_lineup_defaults(const ql_problem *problem, ql_yaml *search) {
    (void)problem, (void)search;
    return QL_OK;
}

ql_status ql_lineup_configure(ql_method *method, ql_yaml *search) {
    QL_TRY(ql_method_read_keys(method, search, method->type->keys, sizeof(ql_lineup)));
    QL_TRY(choose(method, search));
    const ql_method *first = ((const ql_lineup *)method->settings)->entrants[0].method;
    method->population = first->population;
    method->front_size = first->front_size;
    return QL_OK;
}

void ql_lineup_widen(ql_method *method) {
    ql_lineup *lineup = method->settings;
    for (ql_entrant *each = lineup->entrants; each < lineup->entrants + lineup->count; each++)
        each->method->population =
            each->own_population > method->parallel ? each->own_population : method->parallel;
    method->population = lineup->entrants[0].method->population;
}

void ql_lineup_release(ql_method *method) {
    ql_lineup *lineup = method->settings;
    for (size_t i = 0; i < lineup->count; i++) {
        ql_method_free(lineup->entrants[i].method);
        ql_yaml_free(lineup->entrants[i].search);
    }
}
