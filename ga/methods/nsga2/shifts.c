#include "methods/nsga2/shifts.h"

#include <math.h>
#include <quadlink/internal/compute.h>
#include <stdlib.h>

struct ql_shifts {
    size_t objectives, capacity;
    float *columns;    /* for each objective, every point's cost from 0 to 1; infinite once it is dropped */
    float *squares;    /* of the distances from one point */
    uint32_t *nearest; /* for each point */
};

ql_shifts *ql_shifts_new(size_t objectives, size_t capacity) {
    ql_shifts *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (ql_shifts){objectives, capacity, .columns = calloc(capacity, objectives * sizeof *self->columns),
                        .squares = calloc(capacity, sizeof *self->squares),
                        .nearest = calloc(capacity, sizeof *self->nearest)};
    if (self->columns && self->squares && self->nearest)
        return self;
    ql_shifts_free(self);
    return NULL;
}

void ql_shifts_free(ql_shifts *shifts) {
    if (!shifts)
        return;
    free(shifts->columns);
    free(shifts->squares);
    free(shifts->nearest);
    free(shifts);
}

static bool is_dropped(const ql_contender *point) {
    return point->crowding < 0;
}

/* Costs are halved so that their differences cannot overflow. */
static void scale_objective(ql_shifts *self, const ql_contender *layer, size_t count, size_t objective) {
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        double cost = layer[i].costs[objective] / 2;
        least = cost < least ? cost : least;
        most = cost > most ? cost : most;
    }
    float *column = self->columns + objective * self->capacity;
    for (size_t i = 0; i < count; i++)
        column[i] = most > least ? (float)((layer[i].costs[objective] / 2 - least) / (most - least)) : 0;
}

static void find_nearest(ql_shifts *self, ql_contender *layer, size_t count, size_t point) {
    float *restrict squares = self->squares;
    for (size_t i = 0; i < count; i++)
        squares[i] = 0;
    for (size_t objective = 0; objective < self->objectives; objective++) {
        const float *restrict column = self->columns + objective * self->capacity;
        for (size_t i = 0; i < count; i++) {
            /* Twice the gap if that is positive, and otherwise 0, with no branch. */
            float gap = column[i] - column[point], lead = gap + fabsf(gap);
            squares[i] += lead * lead;
        }
    }
    squares[point] = INFINITY;
    size_t nearest = point;
    float least = INFINITY;
    for (size_t i = 0; i < count; i++)
        if (squares[i] < least)
            least = squares[nearest = i];
    self->nearest[point] = (uint32_t)nearest;
    layer[point].crowding = least;
    ql_compute_pace();
}

static size_t most_crowded(const ql_contender *layer, size_t count) {
    size_t worst = count;
    for (size_t i = 0; i < count; i++)
        if (!is_dropped(&layer[i]) &&
            (worst == count || layer[i].crowding < layer[worst].crowding ||
             (layer[i].crowding == layer[worst].crowding && layer[i].lot > layer[worst].lot)))
            worst = i;
    return worst;
}

void ql_shifts_measure(ql_shifts *shifts, ql_contender *layer, size_t count, size_t kept) {
    for (size_t objective = 0; objective < shifts->objectives; objective++)
        scale_objective(shifts, layer, count, objective);
    for (size_t i = 0; i < count; i++)
        find_nearest(shifts, layer, count, i);
    for (size_t left = count; left > kept; left--) {
        size_t dropped = most_crowded(layer, count);
        layer[dropped].crowding = -(double)left;
        shifts->columns[dropped] = INFINITY;
        for (size_t i = 0; i < count; i++)
            if (shifts->nearest[i] == dropped && !is_dropped(&layer[i]))
                find_nearest(shifts, layer, count, i);
    }
}
