#include "methods/cmaes/fold.h"

#include <math.h>

/* A mirror stands a margin outside each end, and its parabola reaches as far inside. */
typedef struct {
    double start, end, margin;
} stretch;

/* An integer's mirrors stand on its least and greatest values. Further out, those would own longer parts of
 * the line than the others, and hold the mean for longer. */
static stretch stretch_of(const ql_parameter *parameter) {
    if (parameter->whole)
        return (stretch){ql_real_position(parameter, parameter->low),
                         ql_real_position(parameter, parameter->high), 0};
    return (stretch){parameter->start, parameter->end, ql_real_width(parameter) / 20};
}

double ql_fold(const ql_axis *axis, double coordinate) {
    stretch range = stretch_of(axis->parameter);
    double margin = range.margin, first = range.start - margin, last = range.end + margin;
    if (coordinate < first || coordinate > last)
        coordinate = first + fabs(remainder(coordinate - first, 2 * (last - first)));
    double above = coordinate - first, below = last - coordinate;
    if (margin == 0)
        return coordinate;
    if (above < 2 * margin)
        return range.start + above * (above / (4 * margin));
    return below < 2 * margin ? range.end - below * (below / (4 * margin)) : coordinate;
}

double ql_unfold(const ql_axis *axis, double position) {
    stretch range = stretch_of(axis->parameter);
    double margin = range.margin;
    position = ql_clamp(position, range.start, range.end);
    if (position < range.start + margin)
        return range.start - margin + 2 * sqrt(margin) * sqrt(position - range.start);
    if (position > range.end - margin)
        return range.end + margin - 2 * sqrt(margin) * sqrt(range.end - position);
    return position;
}

double ql_overshoot(const ql_axis *axis, double mean, double coordinate) {
    stretch range = stretch_of(axis->parameter);
    double first = range.start - range.margin, span = range.end + range.margin - first;
    if (mean < first || mean > first + span)
        first += span * floor((mean - first) / span);
    double below = first - coordinate, above = coordinate - (first + span);
    if (!(below > 0 || above > 0))
        return 0;
    /* An integer's steps never vanish, so one to a neighbour is free. */
    double behind = fmax(0, fmax(below, above) - ql_axis_grain(axis, ql_fold(axis, mean))) / span;
    return behind * behind;
}
