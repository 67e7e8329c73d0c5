/* Reals and integers as operators see them: positions from `start` to `end`. An integer has the positions
 * within a half of it, so the ends of its range are as likely as the rest. The genome holds the values
 * themselves, so that a value which is only inherited never drifts, and every write passes through the range
 * check here. */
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
                                                : ql_exp(position);
    if (parameter->whole)
        position = floor(position + 0.5);
    return ql_clamp(position, parameter->low, parameter->high);
}

static inline double ql_real_position(const ql_parameter *parameter, double value) {
    return parameter->logarithmic ? ql_log(value) : value;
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

#endif
