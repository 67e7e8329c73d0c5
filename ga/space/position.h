/* Reals and integers as operators see them: positions from `start` to `end`. An integer has the positions
 * within a half of it, so the ends of its range are as likely as the rest. The genome holds the values
 * themselves, so that a value which is only inherited never drifts, and every write passes through the range
 * check here. A boolean is an integer from 0 to 1, and `step` and `values` are integers too; see levels.h. */
#ifndef GA_SPACE_POSITION_H
#define GA_SPACE_POSITION_H

#include "space/parameter.h"

#include <math.h>
#include <quadlink/internal/maths.h>

/* A position at or past an end gives exactly that end of the range. */
static inline double ql_real_value(const ql_parameter *parameter, double position) {
    if (parameter->logarithmic)
        position = position <= parameter->start ? parameter->low
                   : position >= parameter->end ? parameter->high
                                                : ql_exp(position) - parameter->origin;
    if (parameter->whole)
        position = floor(position + 0.5);
    return ql_clamp(position, parameter->low, parameter->high);
}

static inline double ql_real_position(const ql_parameter *parameter, double value) {
    return parameter->logarithmic ? ql_log(value + parameter->origin) : value;
}

static inline double ql_real_get(const ql_parameter *parameter, const void *genes, size_t gene) {
    double value = parameter->site_bits == 32 ? ((const float *)genes)[gene] : ((const double *)genes)[gene];
    return ql_real_position(parameter, value);
}

static inline void ql_real_set(const ql_parameter *parameter, void *genes, size_t gene, double position) {
    double value = ql_real_value(parameter, position);
    if (parameter->site_bits == 32)
        ((float *)genes)[gene] = (float)value;
    else
        ((double *)genes)[gene] = value;
}

static inline double ql_real_width(const ql_parameter *parameter) {
    return parameter->end - parameter->start;
}

/* A position drawn as in the first population. */
static inline double ql_real_draw(const ql_parameter *parameter, ql_random *random) {
    if (parameter->spread > 0)
        return parameter->spread * ql_random_normal(random);
    return parameter->start + ql_real_width(parameter) * ql_random_uniform(random);
}

/* Sets `start` and `end` from the range. */
void ql_positions_place(ql_parameter *parameter);
/* The `draw`, the `settle` and the operators of the kinds whose genes are doubles with positions. */
void ql_positions_draw(const ql_parameter *parameter, ql_random *random, void *genes);
void ql_positions_settle(const ql_parameter *parameter, void *genes);
extern const ql_operator *const ql_position_crossovers[], *const ql_whole_mutations[];

/* The members that the kinds share whose genes are whole numbers with positions. */
#define QL_WHOLE_POSITIONS                                                                                   \
    .has_positions = true, .draw = ql_positions_draw, .step = ql_doubles_step,                               \
    .settle = ql_positions_settle, .holds = ql_doubles_hold, .parse = ql_parse_doubles,                      \
    .crossovers = ql_position_crossovers, .mutations = ql_whole_mutations

#endif
