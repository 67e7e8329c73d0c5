/* The genetic algorithm: a population that breeds by variation, and the defaults that suit each problem. */
#include "methods/variation.h"

typedef struct {
    int population, tournament_size;
    bool keeps_best; /* replacement: best */
    ql_variation_style variation;
} ga_defaults;

static ga_defaults for_weights(const ql_space *space) {
    bool gray = space->weights && space->parameters[0].kind == &ql_gray_genes;
    return (ga_defaults){32, 8, false, {.crossover_rate = 1, .mutations = 4, .octaves = gray ? 0 : 8}};
}

static size_t count_genes(const ql_space *space, const ql_gene_kind *kind) {
    size_t count = 0;
    for (size_t i = 0; i < space->parameter_count; i++)
        count += space->parameters[i].kind == kind ? space->parameters[i].count : 0;
    return count;
}

static ga_defaults for_parameters(const ql_problem *problem) {
    enum { FEW_GENES = 10, FEW_ITEMS = 80 };
    const ql_space *space = problem->space;
    size_t reals = count_genes(space, &ql_real_genes),
           bits = count_genes(space, &ql_bit_genes) + count_genes(space, &ql_gray_genes);
    ga_defaults chosen = {
        problem->expensive ? QL_EXPENSIVE_POPULATION : 256, 4, true, {.crossover_rate = 1, .mutations = 1}};
    /* Long lists of reals or bits gain little from sorting parents and children, which would slow a cheap
     * fitness. */
    if (!problem->expensive && reals + bits == space->gene_count && space->gene_count > FEW_GENES)
        chosen.keeps_best = false;
    /* A few genes leave uniform crossover little to mix. Among many, averaging blurs the local optima. */
    size_t levels = count_genes(space, &ql_stepped_genes) + count_genes(space, &ql_values_genes);
    if (reals + count_genes(space, &ql_integer_genes) + levels <= FEW_GENES)
        chosen.variation.operators[QL_CROSSOVER] = ql_crossover_hybrid.name;
    /* Most mutations wreck a good order, which a small budget or a long order cannot afford. Otherwise the
     * budget is best spent on converging late. */
    size_t items = count_genes(space, &ql_permutation_genes);
    if (2 * items > space->gene_count) {
        if (problem->expensive || items > FEW_ITEMS)
            chosen.variation.mutations = 0.5;
        else
            chosen.tournament_size = 2;
    }
    return chosen;
}

static ql_status defaults(const ql_problem *problem, ql_yaml *search) {
    const ql_space *space = problem->space;
    bool mostly_weights = space->weights || 2 * count_genes(space, &ql_network_genes) > space->gene_count;
    ga_defaults chosen = mostly_weights ? for_weights(space) : for_parameters(problem);
    if (chosen.keeps_best && !problem->noisy && !ql_yaml_get(search, "elites") &&
        ql_search_model_named(search) != QL_MODEL_STEADY_STATE)
        QL_TRY(ql_yaml_default(search, "replacement", "best"));
    QL_TRY(ql_breeder_defaults(search, chosen.population, chosen.tournament_size, 1));
    return ql_variation_defaults(problem->space, &chosen.variation, search);
}

static ql_status configure(ql_method *method, ql_yaml *search) {
    QL_TRY(ql_breeder_configure(method, search, ql_variation_size(method->problem->space)));
    return ql_variation_configure(method, search);
}

const ql_method_type ql_method_ga = {.name = "ga",
                                     .keys = {ql_breeding_settings, ql_variation_settings},
                                     .defaults = defaults,
                                     .configure = configure,
                                     .make = ql_variation_make,
                                     .make_several = ql_variation_make_several,
                                     QL_BREEDER_STEPS};
