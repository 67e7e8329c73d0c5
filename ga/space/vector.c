#include "space/vector.h"

/* The ends of a very short range can share a logarithm. */
static bool is_pinned(const ql_parameter *parameter) {
    return parameter->low == parameter->high || parameter->start == parameter->end;
}

const ql_parameter *ql_vector_obstacle(const ql_space *space) {
    for (size_t i = 0; i < space->parameter_count; i++)
        if (!space->parameters[i].kind->has_positions)
            return &space->parameters[i];
    return NULL;
}

size_t ql_vector_dimension(const ql_space *space) {
    size_t dimension = 0;
    for (size_t i = 0; i < space->parameter_count; i++)
        dimension += is_pinned(&space->parameters[i]) ? 0 : space->parameters[i].count;
    return dimension;
}

void ql_vector_prepare(const ql_space *space, void *genome) {
    for (size_t i = 0; i < space->parameter_count; i++) {
        ql_axis pin = {.parameter = &space->parameters[i]};
        for (; is_pinned(pin.parameter) && pin.gene < pin.parameter->count; pin.gene++)
            ql_axis_set(&pin, genome, pin.parameter->start);
    }
}

static void enter(ql_axis *axis, const ql_parameter *parameter) {
    while (parameter < axis->limit && is_pinned(parameter))
        parameter++;
    axis->parameter = parameter < axis->limit ? parameter : NULL;
    axis->gene = 0;
}

ql_axis ql_first_axis(const ql_space *space) {
    ql_axis axis = {.limit = space->parameters + space->parameter_count};
    enter(&axis, space->parameters);
    return axis;
}

void ql_axis_leave_parameter(ql_axis *axis) {
    enter(axis, axis->parameter + 1);
}
