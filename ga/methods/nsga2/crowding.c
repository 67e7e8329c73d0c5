/* Dropping all the most crowded points at once would tear holes, since two close points condemn each other.
 * They go one at a time instead, and their neighbours are measured again. */
#include "methods/nsga2/crowding.h"

#include "front/costs.h"

#include <math.h>
#include <stdlib.h>

#define NOBODY UINT32_MAX

typedef struct {
    uint32_t below, above;
} neighbours;

struct ql_crowd {
    size_t width;
    ql_contender *layer;
    double *half_extents; /* for each objective; halved so that none overflows */
    neighbours *chains;   /* for each point and objective */
    uint32_t *points;     /* the distinct ones: sorted by each objective in turn, and then a heap */
    size_t count;
    size_t sorted_by;
};

ql_crowd *ql_crowd_new(size_t objectives, size_t capacity) {
    ql_crowd *crowd = malloc(sizeof *crowd);
    if (!crowd)
        return NULL;
    *crowd = (ql_crowd){.width = objectives,
                        .half_extents = calloc(objectives, sizeof *crowd->half_extents),
                        .chains = calloc(capacity, objectives * sizeof *crowd->chains),
                        .points = calloc(capacity, sizeof *crowd->points)};
    if (crowd->half_extents && crowd->chains && crowd->points)
        return crowd;
    ql_crowd_free(crowd);
    return NULL;
}

void ql_crowd_free(ql_crowd *crowd) {
    if (!crowd)
        return;
    free(crowd->half_extents);
    free(crowd->chains);
    free(crowd->points);
    free(crowd);
}

static neighbours *neighbours_of(const ql_crowd *crowd, uint32_t point, size_t objective) {
    return &crowd->chains[point * crowd->width + objective];
}

static double half_gap(const ql_crowd *crowd, uint32_t low, uint32_t high, size_t objective) {
    return crowd->layer[high].costs[objective] / 2 - crowd->layer[low].costs[objective] / 2;
}

static int compare_points(const void *left, const void *right, void *context) {
    const ql_crowd *crowd = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    double cost_a = crowd->layer[a].costs[crowd->sorted_by], cost_b = crowd->layer[b].costs[crowd->sorted_by];
    if (cost_a != cost_b)
        return cost_a < cost_b ? -1 : 1;
    return (a > b) - (a < b);
}

static void chain(ql_crowd *crowd, size_t objective) {
    uint32_t *points = crowd->points;
    size_t last = crowd->count - 1;
    crowd->sorted_by = objective;
    if (objective > 0)
        qsort_r(points, crowd->count, sizeof *points, compare_points, crowd);
    crowd->half_extents[objective] = half_gap(crowd, points[0], points[last], objective);
    for (size_t i = 0; i <= last; i++)
        *neighbours_of(crowd, points[i], objective) =
            (neighbours){i > 0 ? points[i - 1] : NOBODY, i < last ? points[i + 1] : NOBODY};
}

static void unchain(ql_crowd *crowd, uint32_t point) {
    for (size_t i = 0; i < crowd->width; i++) {
        neighbours own = *neighbours_of(crowd, point, i);
        if (own.below != NOBODY)
            neighbours_of(crowd, own.below, i)->above = own.above;
        if (own.above != NOBODY)
            neighbours_of(crowd, own.above, i)->below = own.below;
    }
}

static double distance(const ql_crowd *crowd, uint32_t point) {
    double sum = 0;
    for (size_t i = 0; i < crowd->width; i++) {
        const neighbours *own = neighbours_of(crowd, point, i);
        if (crowd->half_extents[i] == 0)
            continue;
        if (own->below == NOBODY || own->above == NOBODY)
            return INFINITY;
        sum += half_gap(crowd, own->below, own->above, i) / crowd->half_extents[i];
    }
    return sum;
}

static void measure_all(ql_crowd *crowd) {
    for (size_t i = 0; i < crowd->count; i++)
        crowd->layer[crowd->points[i]].crowding = distance(crowd, crowd->points[i]);
}

/* ---- A heap with the most crowded point on top ---- */

static bool goes_first(const ql_crowd *crowd, uint32_t left, uint32_t right) {
    const ql_contender *a = &crowd->layer[left], *b = &crowd->layer[right];
    return a->crowding != b->crowding ? a->crowding < b->crowding : a->lot > b->lot;
}

static void sink(ql_crowd *crowd, size_t at) {
    uint32_t *heap = crowd->points, point = heap[at];
    for (size_t child = 2 * at + 1; child < crowd->count; at = child, child = 2 * at + 1) {
        child += child + 1 < crowd->count && goes_first(crowd, heap[child + 1], heap[child]);
        if (!goes_first(crowd, heap[child], point))
            break;
        heap[at] = heap[child];
    }
    heap[at] = point;
}

/* A departure only widens its neighbours' gaps, so it is enough to measure a point when it reaches the top.
 */
static void prune(ql_crowd *crowd, size_t kept) {
    for (size_t i = crowd->count / 2; i > 0; i--)
        sink(crowd, i - 1);
    while (crowd->count > kept) {
        uint32_t top = crowd->points[0];
        double now = distance(crowd, top);
        if (now > crowd->layer[top].crowding) {
            crowd->layer[top].crowding = now;
        } else {
            crowd->layer[top].crowding = -1;
            unchain(crowd, top);
            crowd->points[0] = crowd->points[--crowd->count];
        }
        sink(crowd, 0);
    }
    measure_all(crowd);
}

void ql_crowd_measure(ql_crowd *crowd, ql_contender *layer, size_t count, size_t kept) {
    crowd->layer = layer;
    crowd->count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (i == 0 || ql_costs_compare(layer[i - 1].costs, layer[i].costs, crowd->width) != 0)
            crowd->points[crowd->count++] = i;
    for (size_t i = 0; i < count; i++)
        layer[i].crowding = crowd->count < kept ? 0 : -1;
    for (size_t i = 0; i < crowd->width; i++)
        chain(crowd, i);
    measure_all(crowd);
    if (crowd->count > kept)
        prune(crowd, kept);
}
