#include "methods/de/trial.h"

#include "methods/de/keys.h"
#include "space/vector.h"

static double mutate(const ql_axis *axis, const ql_recipe *recipe, double nudge_chance, ql_random *random) {
    double at[QL_DE_INPUTS];
    for (int input = 0; input < QL_DE_INPUTS; input++)
        at[input] = ql_axis_get(axis, recipe->inputs[input]->data);
    double length = recipe->arguments[QL_DE_LENGTH];
    double position = at[QL_DE_TARGET] + length * (at[QL_DE_LEADER] - at[QL_DE_TARGET]) +
                      length * (at[QL_DE_PLUS] - at[QL_DE_MINUS]);
    /* Stopping at a bound would pile the members up on it, and leave no difference to move them off. */
    double bound = ql_clamp(position, axis->parameter->start, axis->parameter->end);
    if (position != bound)
        position = at[QL_DE_TARGET] + (bound - at[QL_DE_TARGET]) / 2;
    /* Integers are rounded at random, so that a short move is not always lost. Members that agree on one
     * would never change it, so then it sometimes takes a step of its own. */
    double grain = ql_axis_grain(axis, position);
    if (grain == 0)
        return position;
    double reach = at[QL_DE_PLUS] == at[QL_DE_MINUS] ? 1 + nudge_chance : 1;
    return position + grain * reach * (ql_random_fraction(random) - 0.5);
}

void ql_de_make(const ql_method *method, const ql_recipe *recipe, void *genome) {
    const ql_space *space = method->problem->space;
    ql_random random;
    ql_random_start(&random, (uint64_t)method->seed, recipe->island, recipe->id, QL_RANDOM_MAKE);
    if (recipe->input_count == 0) {
        ql_space_draw(space, &random, genome);
        return;
    }
    size_t dimension = ((const ql_de_keys *)method->settings)->dimension;
    size_t certain = ql_random_below(&random, (uint32_t)dimension);
    memcpy(genome, recipe->inputs[QL_DE_TARGET]->data, space->genome_size);
    for (ql_axis axis = ql_first_axis(space); axis.parameter; ql_next_axis(&axis))
        if (ql_random_fraction(&random) < recipe->arguments[QL_DE_SHARE] || axis.index == certain)
            ql_axis_set(&axis, genome, mutate(&axis, recipe, 0.5 / (double)dimension, &random));
}

bool ql_de_can_make(const ql_method *method, const ql_recipe *recipe) {
    return recipe->input_count == QL_DE_INPUTS && ql_inputs_are_genomes(method, recipe);
}
