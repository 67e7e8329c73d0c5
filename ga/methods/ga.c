/* The genetic algorithm: a child is a crossover of two parents or a copy of one, and is then mutated. */
#include "operators/operator.h"
#include "operators/sites.h"

#include <math.h>
#include <quadlink/internal/population.h>
#include <quadlink/internal/search_keys.h>
#include <stdlib.h>

typedef struct {
    ql_breeding breeding;
    ql_yaml *crossover, *mutation;
    double mutation_rate;
    ql_steps steps;
    ql_site_chances chances;
    ql_operators operators[]; /* for each parameter */
} ga_settings;

const ql_setting ql_ga_settings[] = {
    {"crossover", QL_SETTING_NODE, offsetof(ga_settings, crossover),
     .help = "how two parents are mixed: a name, or a list from which each "
             "parameter takes the first that suits it"},
    {"crossover_rate", QL_SETTING_REAL, offsetof(ga_settings, breeding.crossover_rate), 0, 1,
     .help = "the chance that a child has two parents"},
    {"mutation", QL_SETTING_NODE, offsetof(ga_settings, mutation),
     .help = "how a site is changed: a name, or a list as for crossover"},
    {"mutation_rate", QL_SETTING_REAL, offsetof(ga_settings, mutation_rate), 0, 1,
     .help = "the chance that each real or bit of a child mutates"},
    {"mutation_scale", QL_SETTING_REAL, offsetof(ga_settings, steps.scale), 1e-15, 1,
     .help = "the size of a real's steps, as a share of its range"},
    {"mutation_octaves", QL_SETTING_REAL, offsetof(ga_settings, steps.octaves), 0, 52,
     .help = "how many halvings the steps of log-uniform span"},
    {0}};

/* The default operators are the first in the lists of each kind of gene. */
typedef struct {
    int population, tournament_size, elites;
    double crossover_rate;
    double mutations; /* in a child, on average */
    double octaves;   /* in place of the operator's own, unless 0 */
} ga_defaults;

static const ga_defaults for_parameters = {256, 4, 1, 1, 1, 0};
static const ga_defaults for_real_weights = {32, 8, 1, 1, 4, 8};
static const ga_defaults for_gray_weights = {32, 8, 1, 1, 4, 0};

static const ga_defaults *defaults_for(const ql_space *space) {
    if (!space->weights)
        return &for_parameters;
    return space->parameters[0].kind == &ql_gray_genes ? &for_gray_weights : &for_real_weights;
}

static ql_status default_steps(const ga_defaults *chosen, const ql_steps *steps, ql_yaml *search) {
    if (steps->scale > 0)
        QL_TRY(ql_yaml_default(search, "mutation_scale", "%g", steps->scale));
    if (steps->octaves > 0)
        QL_TRY(ql_yaml_default(search, "mutation_octaves", "%g",
                               chosen->octaves > 0 ? chosen->octaves : steps->octaves));
    return QL_OK;
}

static bool crosses(const ql_space *space, ql_operators *operators) {
    for (size_t i = 0; i < space->parameter_count; i++)
        if (operators[i][QL_CROSSOVER] != &ql_crossover_none)
            return true;
    return false;
}

/* The keys that depend on which operators the job uses. */
static ql_status default_tuning(const ql_space *space, ql_yaml *search, ql_operators *operators) {
    const ga_defaults *chosen = defaults_for(space);
    QL_TRY(ql_operators_read(space, search, operators));
    if (crosses(space, operators))
        QL_TRY(ql_yaml_default(search, "crossover_rate", "%g", chosen->crossover_rate));
    QL_TRY(ql_yaml_default(search, "mutation_rate", "%.3g",
                           fmin(0.5, chosen->mutations / (double)space->site_count)));
    for (size_t i = 0; i < space->parameter_count; i++)
        QL_TRY(default_steps(chosen, &operators[i][QL_MUTATION]->steps, search));
    return QL_OK;
}

static ql_status defaults(const ql_problem *problem, ql_yaml *search) {
    const ql_space *space = problem->space;
    const ga_defaults *chosen = defaults_for(space);
    QL_TRY(ql_population_defaults(search, problem->recorded ? QL_PROGRAM_POPULATION : chosen->population, chosen->tournament_size, chosen->elites));
    QL_TRY(ql_operators_default(space, search));
    ql_operators *operators = calloc(space->parameter_count, sizeof *operators);
    ql_status status = operators ? default_tuning(space, search, operators) : ql_out_of_memory();
    free(operators);
    return status;
}

static ql_status configure(ql_method *method, ql_yaml *search) {
    const ql_space *space = method->problem->space;
    QL_TRY(ql_population_configure(method, search, ql_ga_settings,
                                   sizeof(ga_settings) + space->parameter_count * sizeof(ql_operators)));
    ga_settings *settings = method->settings;
    QL_TRY(ql_operators_read(space, search, settings->operators));
    if (!crosses(space, settings->operators))
        settings->breeding.crossover_rate = 0;
    ql_site_chances_set(&settings->chances, space->site_count, settings->mutation_rate);
    return QL_OK;
}

static void cross(const ga_settings *settings, const ql_space *space, const ql_recipe *recipe,
                  ql_random *random, unsigned char *child) {
    ql_mating mating = {.random = random, .site_count = space->site_count};
    for (size_t i = 0; i < space->parameter_count; i++) {
        const ql_parameter *parameter = &space->parameters[i];
        size_t at = parameter->offset;
        settings->operators[i][QL_CROSSOVER]->cross(parameter, &mating, recipe->inputs[0]->data + at,
                                                    recipe->inputs[1]->data + at, child + at);
    }
}

static size_t parameter_at(const ql_space *space, size_t site) {
    size_t index = 0;
    for (size_t left = space->parameter_count; left > 1; left -= left / 2)
        index += space->parameters[index + left / 2].first_site <= site ? left / 2 : 0;
    return index;
}

static void mutate(const ga_settings *settings, const ql_space *space, ql_random *random,
                   unsigned char *child) {
    for (size_t first = 0; first < space->site_count; first += settings->chances.run_length) {
        uint32_t sites[QL_RUN_MOST];
        size_t count = ql_sites_draw(&settings->chances, first, random, sites);
        for (size_t i = 0; i < count; i++) {
            size_t index = parameter_at(space, sites[i]);
            const ql_parameter *parameter = &space->parameters[index];
            settings->operators[index][QL_MUTATION]->mutate(parameter, &settings->steps, random,
                                                            child + parameter->offset,
                                                            sites[i] - parameter->first_site);
        }
    }
}

static void make(const ql_method *method, const ql_recipe *recipe, void *genome) {
    const ql_space *space = method->problem->space;
    ql_random random;
    ql_random_start(&random, (uint64_t)method->seed, recipe->island, recipe->id, QL_RANDOM_MAKE);
    if (recipe->input_count == 0) {
        ql_space_draw(space, &random, genome);
        return;
    }
    if (recipe->input_count == 1)
        memcpy(genome, recipe->inputs[0]->data, space->genome_size);
    else
        cross(method->settings, space, recipe, &random, genome);
    mutate(method->settings, space, &random, genome);
}

const ql_method_type ql_method_ga = {
    .name = "ga", .defaults = defaults, .configure = configure, .make = make, QL_POPULATION_STEPS};
