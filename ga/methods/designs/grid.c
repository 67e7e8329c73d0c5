/* Every combination of the parameters' values. A real that has no step takes `levels` even ones, ends
 * included. The first parameter changes fastest. */
#include "methods/designs/design.h"
#include "space/bits.h"
#include "space/network.h"
#include "space/vector.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_POINTS = 10000000 };

typedef struct {
    int64_t levels;        /* 0 until they are chosen */
    uint64_t combinations; /* of the parameters that take all their values */
    size_t levelled_genes;
} grid_settings;

static const ql_setting grid_keys[] = {{"levels", QL_SETTING_INTEGER, offsetof(grid_settings, levels), 2,
                                        MOST_POINTS, .usual = "the most that `stop.evaluations` allows",
                                        .help = "the values of each real that has no `step`, ends included"},
                                       {0}};

static bool takes_levels(const ql_parameter *parameter) {
    if (!parameter->kind->reals || parameter->low == parameter->high)
        return false;
    return parameter->kind == &ql_gray_genes ||
           ql_axis_grain(&(ql_axis){.parameter = parameter}, parameter->start) == 0;
}

/* Steps on to the parameter's first value, and gives the number of steps, or more than MOST_POINTS if it has
 * not got there. */
static uint64_t go_round(const ql_parameter *parameter, void *genes) {
    uint64_t steps = 1;
    while (!parameter->kind->step(parameter, genes) && steps <= MOST_POINTS)
        steps++;
    return steps;
}

/* It gives the parameter its first value too. */
static uint64_t count_values(const ql_parameter *parameter, void *genome) {
    void *genes = (char *)genome + parameter->offset;
    if (parameter->kind == &ql_gray_genes) {
        memset(genes, 0, parameter->size);
        return 1;
    }
    return go_round(parameter, genes) > MOST_POINTS ? MOST_POINTS + 1 : go_round(parameter, genes);
}

static void draw_any(const ql_space *space, void *genome) {
    ql_random random;
    ql_random_start(&random, 0, 0, 0, QL_RANDOM_MAKE);
    ql_space_draw(space, &random, genome);
}

/* ---- Its size ---- */

/* More than MOST_POINTS if it is that large. */
static uint64_t count_points(const grid_settings *settings, int64_t levels) {
    uint64_t count = settings->combinations;
    for (size_t i = 0; i < settings->levelled_genes && count <= MOST_POINTS; i++)
        count *= (uint64_t)levels;
    return count;
}

static ql_status set_size(ql_method *method, const ql_yaml *search, int64_t levels) {
    uint64_t count = count_points(method->settings, levels);
    if (count > MOST_POINTS)
        return ql_yaml_fail(ql_yaml_get(search, "method"),
                            "this grid would have more than ten million points; give the parameters fewer "
                            "values, or use method: sobol");
    method->point_count = count;
    return QL_OK;
}

static ql_status configure(ql_method *method, ql_yaml *search) {
    const ql_space *space = method->problem->space;
    if (space->weights || ql_space_has_networks(space))
        return ql_yaml_fail(ql_yaml_get(search, "method"),
                            "a network has too many weights for a grid; remove the key");
    QL_TRY(ql_method_read_keys(method, search, method->type->keys, sizeof(grid_settings)));
    grid_settings *settings = method->settings;
    ql_blob *genome = ql_blob_new(space->genome_size);
    if (!genome)
        return ql_out_of_memory();
    draw_any(space, genome->data);
    settings->combinations = 1;
    for (size_t i = 0; i < space->parameter_count && settings->combinations <= MOST_POINTS; i++) {
        if (takes_levels(&space->parameters[i]))
            settings->levelled_genes += space->parameters[i].count;
        else
            settings->combinations *= count_values(&space->parameters[i], genome->data);
    }
    ql_blob_release(genome);
    return settings->levels > 0 || settings->levelled_genes == 0 ? set_size(method, search, settings->levels)
                                                                 : QL_OK;
}

static ql_status suit_budget(ql_method *method, ql_yaml *search, int64_t evaluations) {
    grid_settings *settings = method->settings;
    if (method->point_count > 0)
        return QL_OK;
    QL_TRY(set_size(method, search, 2));
    if (evaluations < 0)
        return ql_yaml_fail(ql_yaml_get(search, "method"),
                            "a grid must know how many values each real takes; give search.levels or "
                            "stop.evaluations, or give each real a step");
    uint64_t most = evaluations < MOST_POINTS ? (uint64_t)evaluations : MOST_POINTS;
    for (settings->levels = 2; count_points(settings, settings->levels + 1) <= most;)
        settings->levels++;
    QL_TRY(ql_yaml_default(search, "levels", "%" PRId64, settings->levels));
    return set_size(method, search, settings->levels);
}

/* ---- Its points ---- */

/* A parameter that takes all its values can only be stepped through them, so the grid keeps where each
 * stands. */
typedef struct {
    uint64_t count, at;
} dial;

typedef struct {
    dial *dials;
    _Alignas(16) unsigned char genome[];
} grid;

static void set_levels(const ql_parameter *parameter, uint64_t levels, uint64_t number, void *genes) {
    memset(genes, 0, parameter->size);
    for (size_t gene = 0; gene < parameter->count; gene++, number /= levels) {
        double above = (double)(number % levels), gaps = (double)(levels - 1);
        double position =
            above == gaps ? parameter->end : parameter->start + ql_real_width(parameter) * above / gaps;
        if (!isfinite(position))
            position = parameter->start + ql_real_width(parameter) / gaps * above;
        (parameter->kind == &ql_gray_genes ? ql_gray_put : ql_real_set)(parameter, genes, gene, position);
    }
}

/* Points that differ only in inactive parameters are one, which is taken where those have their first values.
 */
static bool is_a_repeat(const ql_space *space, const grid *self) {
    for (size_t i = 0; i < space->parameter_count; i++)
        if (self->dials[i].at > 0 && !ql_space_is_active(space, i, self->genome))
            return true;
    return false;
}

static bool place(ql_design *design, uint64_t number) {
    const ql_space *space = design->method->problem->space;
    const grid_settings *settings = design->method->settings;
    grid *self = design->own;
    for (size_t i = 0; i < space->parameter_count; i++) {
        const ql_parameter *parameter = &space->parameters[i];
        void *genes = self->genome + parameter->offset;
        dial *turned = &self->dials[i];
        uint64_t wanted = number % turned->count;
        number /= turned->count;
        if (takes_levels(parameter))
            set_levels(parameter, (uint64_t)settings->levels, turned->at = wanted, genes);
        for (; turned->at != wanted; turned->at = (turned->at + 1) % turned->count)
            parameter->kind->step(parameter, genes);
    }
    memcpy(design->genome->data, self->genome, space->genome_size);
    ql_space_settle(space, design->genome->data);
    return !is_a_repeat(space, self) && ql_known_hold(design->method->problem, design->genome->data);
}

static ql_status create(const ql_method *method, size_t population, uint32_t island, void **state) {
    (void)population, (void)island;
    const ql_space *space = method->problem->space;
    size_t genome_room = (space->genome_size + 15) / 16 * 16;
    grid *self = calloc(1, sizeof *self + genome_room + space->parameter_count * sizeof(dial));
    if (!self)
        return ql_out_of_memory();
    self->dials = (dial *)(self->genome + genome_room);
    draw_any(space, self->genome);
    int64_t levels = ((const grid_settings *)method->settings)->levels;
    for (size_t i = 0; i < space->parameter_count; i++) {
        const ql_parameter *parameter = &space->parameters[i];
        grid_settings alone = {.combinations = 1, .levelled_genes = parameter->count};
        self->dials[i].count =
            takes_levels(parameter) ? count_points(&alone, levels) : count_values(parameter, self->genome);
    }
    return ql_design_create(method, place, self, state);
}

const ql_method_type ql_method_grid = {.name = "grid",
                                       .keys = {grid_keys},
                                       .configure = configure,
                                       .suit_budget = suit_budget,
                                       .create = create,
                                       QL_DESIGN_STEPS};
