/* The genetic algorithm: a population that breeds by variation, and the defaults that suit each problem. */
#include "methods/variation.h"

#include <quadlink/internal/search_keys.h>

typedef struct {
    int population, tournament_size, elites;
    ql_variation_style variation;
} ga_defaults;

static const ga_defaults for_parameters = {256, 4, 1, {.crossover_rate = 1, .mutations = 1}};
static const ga_defaults for_real_weights = {32, 8, 1, {.crossover_rate = 1, .mutations = 4, .octaves = 8}};
static const ga_defaults for_gray_weights = {32, 8, 1, {.crossover_rate = 1, .mutations = 4}};

static const ga_defaults *defaults_for(const ql_space *space) {
    if (!space->weights)
        return &for_parameters;
    return space->parameters[0].kind == &ql_gray_genes ? &for_gray_weights : &for_real_weights;
}

static ql_status defaults(const ql_problem *problem, ql_yaml *search) {
    const ql_space *space = problem->space;
    const ga_defaults *chosen = defaults_for(space);
    QL_TRY(ql_population_defaults(search, problem->recorded ? QL_PROGRAM_POPULATION : chosen->population,
                                  chosen->tournament_size, chosen->elites));
    return ql_variation_defaults(space, &chosen->variation, search);
}

static ql_status configure(ql_method *method, ql_yaml *search) {
    QL_TRY(ql_population_configure(method, search, ql_variation_settings,
                                   ql_variation_size(method->problem->space)));
    return ql_variation_configure(method, search);
}

const ql_method_type ql_method_ga = {.name = "ga",
                                     .defaults = defaults,
                                     .configure = configure,
                                     .make = ql_variation_make,
                                     QL_POPULATION_STEPS};
