#include "methods/variation.h"

#include "space/conditions.h"
#include "space/notes.h"

#include <math.h>
#include <stdlib.h>

const ql_setting ql_variation_settings[] = {
    {"crossover", QL_SETTING_NODE, offsetof(ql_variation, crossover), .form = "a name, or a list",
     .usual = "by the parameters' types", .help = "how two parents are [mixed](methods.md#crossover)"},
    {"crossover_rate", QL_SETTING_REAL, offsetof(ql_variation, breeding.crossover_rate), 0, 1, .usual = "1",
     .help = "the chance that a child has two parents"},
    {"mutation", QL_SETTING_NODE, offsetof(ql_variation, mutation), .form = "a name, or a list",
     .usual = "by the parameters' types", .help = "how a site is [changed](methods.md#mutation)"},
    {"mutation_rate", QL_SETTING_REAL, offsetof(ql_variation, mutation_rate), 0, 1,
     .usual = "1 / sites, [as a rule](methods.md#defaults-that-follow-the-job), and at most 0.5",
     .help = "the chance that each site of a child mutates"},
    {"mutation_scale", QL_SETTING_REAL, offsetof(ql_variation, steps.scale), 1e-15, 1,
     .usual = "the mutation's own", .help = "the size of a real's steps, as a share of its range"},
    {"mutation_octaves", QL_SETTING_REAL, offsetof(ql_variation, steps.octaves), 0, 52,
     .usual = "14; 8 for a network",
     .help = "the halvings that the steps of `log-uniform` span; raise it for a more precise answer"},
    {0}};

static ql_status default_steps(const ql_variation_style *style, const ql_steps *steps, ql_yaml *search) {
    if (steps->scale > 0)
        QL_TRY(ql_yaml_default(search, "mutation_scale", "%g", steps->scale));
    if (steps->octaves > 0)
        QL_TRY(ql_yaml_default(search, "mutation_octaves", "%g",
                               style->octaves > 0 ? style->octaves : steps->octaves));
    return QL_OK;
}

static bool crosses(const ql_space *space, ql_operators *operators) {
    for (size_t i = 0; i < space->parameter_count; i++)
        if (operators[i][QL_CROSSOVER] != &ql_crossover_none)
            return true;
    return false;
}

/* The keys that depend on which operators the job uses. */
static ql_status default_tuning(const ql_space *space, const ql_variation_style *style, ql_yaml *search,
                                ql_operators *operators) {
    QL_TRY(ql_operators_read(space, search, operators));
    if (crosses(space, operators))
        QL_TRY(ql_yaml_default(search, "crossover_rate", "%g", style->crossover_rate));
    QL_TRY(ql_yaml_default(search, "mutation_rate", "%.3g",
                           fmin(0.5, style->mutations / (double)space->site_count)));
    for (size_t i = 0; i < space->parameter_count; i++)
        QL_TRY(default_steps(style, &operators[i][QL_MUTATION]->steps, search));
    return QL_OK;
}

ql_status ql_variation_defaults(const ql_space *space, const ql_variation_style *style, ql_yaml *search) {
    QL_TRY(ql_operators_default(space, style->operators, search));
    ql_operators *operators = calloc(space->parameter_count, sizeof *operators);
    ql_status status = operators ? default_tuning(space, style, search, operators) : ql_out_of_memory();
    free(operators);
    return status;
}

size_t ql_variation_size(const ql_space *space) {
    return sizeof(ql_variation) + space->parameter_count * sizeof(ql_operators);
}

/* Children of many reals are seldom copies, and looking would slow a cheap fitness by a tenth. */
static bool copies_matter(const ql_problem *problem) {
    enum { MANY_REALS = 32 };
    const ql_space *space = problem->space;
    for (size_t i = 0; i < space->parameter_count; i++)
        if (space->parameters[i].kind != &ql_real_genes)
            return !space->weights;
    return problem->expensive || space->gene_count < MANY_REALS;
}

ql_status ql_variation_configure(ql_method *method, const ql_yaml *search) {
    const ql_space *space = method->problem->space;
    ql_variation *settings = method->settings;
    QL_TRY(ql_operators_read(space, search, settings->operators));
    if (!crosses(space, settings->operators))
        settings->breeding.crossover_rate = 0;
    settings->avoids_copies = settings->mutation_rate > 0 && copies_matter(method->problem);
    ql_site_chances_set(&settings->chances, space->site_count, settings->mutation_rate);
    return QL_OK;
}

static void cross(const ql_variation *settings, const ql_space *space, const ql_recipe *recipe,
                  ql_random *random, unsigned char *child) {
    ql_mating mating = {.random = random, .site_count = space->site_count};
    for (size_t i = 0; i < space->parameter_count; i++) {
        const ql_parameter *parameter = &space->parameters[i];
        size_t at = parameter->offset;
        const unsigned char *first = recipe->inputs[0]->data, *second = recipe->inputs[1]->data;
        /* A parent that lacks the parameter has no value to pass on. */
        if (parameter->when && !ql_space_is_active(space, i, first))
            first = second;
        else if (parameter->when && !ql_space_is_active(space, i, second))
            second = first;
        settings->operators[i][QL_CROSSOVER]->cross(parameter, &mating, first + at, second + at, child + at);
    }
}

static size_t parameter_at(const ql_space *space, size_t site) {
    size_t index = 0;
    for (size_t left = space->parameter_count; left > 1; left -= left / 2)
        index += space->parameters[index + left / 2].first_site <= site ? left / 2 : 0;
    return index;
}

static inline void mutate_site(const ql_variation *settings, const ql_space *space, ql_random *random,
                               unsigned char *child, size_t site) {
    size_t index = parameter_at(space, site);
    const ql_parameter *parameter = &space->parameters[index];
    settings->operators[index][QL_MUTATION]->mutate(parameter, &settings->steps, random,
                                                    child + parameter->offset, site - parameter->first_site);
}

static void mutate(const ql_variation *settings, const ql_space *space, ql_random *random,
                   unsigned char *child) {
    for (size_t first = 0; first < space->site_count; first += settings->chances.run_length) {
        uint32_t sites[QL_RUN_MOST];
        size_t count = ql_sites_draw(&settings->chances, first, random, sites);
        for (size_t i = 0; i < count; i++)
            mutate_site(settings, space, random, child, sites[i]);
    }
}

static bool is_a_parent(const ql_space *space, const ql_recipe *recipe, const void *child) {
    for (size_t i = 0; i < recipe->input_count; i++)
        if (ql_settles_to(space, child, recipe->inputs[i]->data))
            return true;
    return false;
}

/* Scoring a parent again teaches nothing. The tries are few, since a space may have no other candidate. */
static void make_distinct(const ql_variation *settings, const ql_space *space, const ql_recipe *recipe,
                          ql_random *random, unsigned char *child) {
    enum { MOST_TRIES = 16 };
    for (int tries = 0; tries < MOST_TRIES && is_a_parent(space, recipe, child); tries++)
        mutate_site(settings, space, random, child, ql_random_below(random, (uint32_t)space->site_count));
}

static void inherit(const ql_variation *settings, const ql_space *space, const ql_recipe *recipe,
                    ql_random *random, void *genome) {
    if (recipe->input_count == 0)
        ql_space_draw(space, random, genome);
    else if (recipe->input_count == 1)
        memcpy(genome, recipe->inputs[0]->data, space->genome_size);
    else
        cross(settings, space, recipe, random, genome);
}

/* A parameter that no parent has may become active in the child, and then starts anywhere in its range. */
static void draw_uninherited(const ql_space *space, const ql_recipe *recipe, ql_random *random,
                             unsigned char *child) {
    for (size_t rank = 0; rank < space->conditional_count; rank++) {
        size_t index = space->conditional[rank];
        const ql_parameter *parameter = &space->parameters[index];
        bool inherited = false;
        for (size_t i = 0; i < recipe->input_count; i++)
            inherited = inherited || ql_space_is_active(space, index, recipe->inputs[i]->data);
        if (!inherited)
            parameter->kind->draw(parameter, random, child + parameter->offset);
    }
}

static void vary(const ql_variation *settings, const ql_space *space, const ql_recipe *recipe,
                 ql_random *random, void *genome) {
    if (recipe->input_count == 0 || recipe->variant >= QL_VARIANT_OUTSIDE)
        return;
    draw_uninherited(space, recipe, random, genome);
    mutate(settings, space, random, genome);
    if (settings->avoids_copies)
        make_distinct(settings, space, recipe, random, genome);
    ql_notes_clear(space, genome);
}

/* Alone, a child would spend most of its time waiting for its first random numbers. */
void ql_variation_make_several(const ql_method *method, const ql_recipe *recipes, size_t count,
                               void *const *genomes) {
    const ql_space *space = method->problem->space;
    const ql_variation *settings = method->settings;
    ql_random streams[QL_MADE_TOGETHER];
    for (size_t i = 0; i < count; i++)
        ql_random_start(&streams[i], (uint64_t)method->seed, recipes[i].island, recipes[i].id,
                        QL_RANDOM_MAKE);
    ql_random_prime(streams, count);
    /* The unforeseeable branches of a mutation are resolved while the parents are still on their way. */
    for (size_t i = 0; i < count; i++) {
        inherit(settings, space, &recipes[i], &streams[i], genomes[i]);
        vary(settings, space, &recipes[i], &streams[i], genomes[i]);
    }
}

void ql_variation_make(const ql_method *method, const ql_recipe *recipe, void *genome) {
    ql_variation_make_several(method, recipe, 1, &genome);
}
