/* The genetic algorithm: a child is a crossover of two parents or a copy of one, and is then mutated. */
#include "operators/operator.h"

#include <math.h>
#include <quadlink/internal/maths.h>
#include <quadlink/internal/population.h>
#include <stdlib.h>

typedef struct {
    ql_breeding breeding;
    ql_yaml *crossover, *mutation;
    double mutation_rate;
    ql_steps steps;
    double gap_scale;         /* 1 / log(1 - mutation_rate) */
    ql_operators operators[]; /* for each parameter */
} ga_settings;

static const ql_setting keys[] = {{"crossover", QL_SETTING_NODE, offsetof(ga_settings, crossover),
                                   .help = "how two parents are mixed: a name, or a list from which each "
                                           "parameter takes the first that suits it"},
                                  {"crossover_rate", QL_SETTING_REAL,
                                   offsetof(ga_settings, breeding.crossover_rate), 0, 1,
                                   .help = "the chance that a child has two parents"},
                                  {"mutation", QL_SETTING_NODE, offsetof(ga_settings, mutation),
                                   .help = "how a site is changed: a name, or a list as for crossover"},
                                  {"mutation_rate", QL_SETTING_REAL, offsetof(ga_settings, mutation_rate), 0,
                                   1, .help = "the chance that each real or bit of a child mutates"},
                                  {"mutation_scale", QL_SETTING_REAL, offsetof(ga_settings, steps.scale),
                                   1e-15, 1, .help = "the size of a real's steps, as a share of its range"},
                                  {"mutation_octaves", QL_SETTING_REAL, offsetof(ga_settings, steps.octaves),
                                   0, 52, .help = "how many halvings the steps of log-uniform span"},
                                  {0}};

/* The default operators are the first in the lists of each kind of gene. */
typedef struct {
    int population, tournament_size, elites;
    double crossover_rate;
    double mutations; /* in a child, on average */
} ga_defaults;

static const ga_defaults for_parameters = {256, 4, 1, 1, 1};
static const ga_defaults for_real_weights = {32, 8, 1, 1, 4};
static const ga_defaults for_gray_weights = {32, 8, 1, 1, 4};

static const ga_defaults *defaults_for(const ql_space *space) {
    if (!space->weights)
        return &for_parameters;
    return space->parameters[0].kind == &ql_gray_genes ? &for_gray_weights : &for_real_weights;
}

static ql_status default_steps(const ql_steps *steps, ql_yaml *search) {
    if (steps->scale > 0)
        QL_TRY(ql_yaml_default(search, "mutation_scale", "%g", steps->scale));
    if (steps->octaves > 0)
        QL_TRY(ql_yaml_default(search, "mutation_octaves", "%g", steps->octaves));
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
        QL_TRY(default_steps(&operators[i][QL_MUTATION]->steps, search));
    return QL_OK;
}

static ql_status defaults(const ql_problem *problem, ql_yaml *search) {
    const ql_space *space = problem->space;
    const ga_defaults *chosen = defaults_for(space);
    QL_TRY(ql_population_defaults(search, chosen->population, chosen->tournament_size, chosen->elites));
    QL_TRY(ql_operators_default(space, search));
    ql_operators *operators = calloc(space->parameter_count, sizeof *operators);
    ql_status status = operators ? default_tuning(space, search, operators) : ql_out_of_memory();
    free(operators);
    return status;
}

static ql_status configure(ql_method *method, ql_yaml *search) {
    const ql_space *space = method->problem->space;
    QL_TRY(ql_population_configure(method, search, keys,
                                   sizeof(ga_settings) + space->parameter_count * sizeof(ql_operators)));
    ga_settings *settings = method->settings;
    QL_TRY(ql_operators_read(space, search, settings->operators));
    if (!crosses(space, settings->operators))
        settings->breeding.crossover_rate = 0;
    settings->gap_scale = settings->mutation_rate > 0 ? 1 / ql_log1p(-settings->mutation_rate) : -INFINITY;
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

/* How many sites pass before one mutates. Drawing these geometric gaps costs a number for each mutation,
 * where a coin for each site would cost one for each site. */
static size_t gap(const ga_settings *settings, ql_random *random) {
    return (size_t)(int64_t)ql_clamp(ql_log(ql_random_fraction(random)) * settings->gap_scale, 0, 0x1p40);
}

static void mutate(const ga_settings *settings, const ql_space *space, ql_random *random,
                   unsigned char *child) {
    size_t i = 0;
    for (size_t site = gap(settings, random); site < space->site_count; site += 1 + gap(settings, random)) {
        while (site >= space->parameters[i].first_site + space->parameters[i].sites)
            i++;
        const ql_parameter *parameter = &space->parameters[i];
        settings->operators[i][QL_MUTATION]->mutate(parameter, &settings->steps, random,
                                                    child + parameter->offset, site - parameter->first_site);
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
