/* Choosing the part of an objective's range that a chart shows. */
#include <quadlink/internal/chart.h>

#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right) {
    double one = *(const double *)left, other = *(const double *)right;
    return (one > other) - (one < other);
}

/* Of sorted costs, those before the first that is a thousand times the size of all the lesser ones. */
static size_t count_ordinary(const double *costs, size_t count) {
    const double gap = 1000, least_penalty = 1e5;
    for (size_t i = 1; i < count; i++)
        if (costs[i] >= least_penalty && costs[i] > gap * fmax(fabs(costs[0]), fabs(costs[i - 1])))
            return i;
    return count;
}

ql_chart_axis ql_chart_axis_for(const char *label, bool maximize, double *values, size_t count, double kept) {
    const double wide = 100, sign = maximize ? -1 : 1;
    ql_chart_axis axis = {.label = label};
    double *costs = values;
    size_t finite = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            costs[finite++] = sign * values[i];
    if (finite == 0)
        return axis;
    qsort(costs, finite, sizeof *costs, ascending);
    size_t ordinary = count_ordinary(costs, finite), last = (size_t)ceil(kept * (double)(ordinary - 1));
    while (last + 1 < ordinary && costs[last] == costs[0])
        last++;
    /* A little room shows which values lie beyond, and gives a lone value some. */
    double best = costs[0], spread = costs[last] / 2 - best / 2;
    double worst = fmin(costs[last] + (spread > 0 ? spread : fmax(fabs(best), 1)) / 5, costs[finite - 1]);
    axis.least = fmin(sign * best, sign * worst);
    axis.most = fmax(sign * best, sign * worst);
    axis.log = !maximize && best > 0 && worst > best * wide;
    return axis;
}
