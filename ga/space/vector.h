/* A genome as a point in a box, for the methods that do arithmetic on whole candidates. Each gene that can
 * vary is an axis, on which its position runs from the parameter's `start` to its `end`:
 *
 *     for (ql_axis axis = ql_first_axis(space); axis.parameter; ql_next_axis(&axis))
 *         point[axis.index] = ql_axis_get(&axis, genome);
 */
#ifndef GA_SPACE_VECTOR_H
#define GA_SPACE_VECTOR_H

#include "space/position.h"

/* The first parameter whose genes have no position, or NULL. The rest of this file needs there to be none. */
const ql_parameter *ql_vector_obstacle(const ql_space *space);
size_t ql_vector_dimension(const ql_space *space);
/* Writes the bytes of a genome that belong to no axis. */
void ql_vector_prepare(const ql_space *space, void *genome);

typedef struct {
    const ql_parameter *parameter; /* NULL after the last axis */
    const ql_parameter *limit;
    size_t gene;  /* in the parameter */
    size_t index; /* among the axes */
} ql_axis;

ql_axis ql_first_axis(const ql_space *space);
void ql_axis_leave_parameter(ql_axis *axis);

static inline void ql_next_axis(ql_axis *axis) {
    axis->index++;
    if (++axis->gene == axis->parameter->count)
        ql_axis_leave_parameter(axis);
}

static inline double ql_axis_get(const ql_axis *axis, const void *genome) {
    return ql_real_get(axis->parameter, (const char *)genome + axis->parameter->offset, axis->gene);
}

/* Stores the nearest value that the parameter allows. */
static inline void ql_axis_set(const ql_axis *axis, void *genome, double position) {
    ql_real_set(axis->parameter, (char *)genome + axis->parameter->offset, axis->gene, position);
}

/* The distance between the values that the parameter allows near this position; 0 for a real. */
static inline double ql_axis_grain(const ql_axis *axis, double position) {
    return !axis->parameter->whole ? 0 : axis->parameter->logarithmic ? ql_exp(-position) : 1;
}

#endif
