#include "methods/nsga2/pareto.h"

#include "front/costs.h"
#include "methods/nsga2/shifts.h"

#include <quadlink/internal/compute.h>
#include <stdlib.h>
#include <xxhash.h>

#define NOBODY UINT32_MAX
/* The layers that come after all others. */
#define COPIES (UINT32_MAX - 1)
#define FAILURES UINT32_MAX

struct ql_pareto {
    const ql_problem *problem;
    ql_crowd *crowd; /* it has either this or the next */
    ql_shifts *shifts;
    ql_contender *contenders;
    double *costs;
    uint32_t *latest;  /* for each layer, the last contender that joined it */
    uint32_t *earlier; /* for each contender, the one that joined its layer before it */
    uint32_t *order;
};

ql_pareto *ql_pareto_new(const ql_problem *problem, ql_density density, size_t capacity) {
    ql_pareto *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (ql_pareto){.problem = problem,
                        .contenders = calloc(capacity, sizeof *self->contenders),
                        .costs = calloc(capacity, problem->objective_count * sizeof *self->costs),
                        .latest = calloc(capacity, sizeof *self->latest),
                        .earlier = calloc(capacity, sizeof *self->earlier),
                        .order = calloc(capacity, sizeof *self->order)};
    if (density == QL_DENSITY_SHIFTS)
        self->shifts = ql_shifts_new(problem->objective_count, capacity);
    else
        self->crowd = ql_crowd_new(problem->objective_count, capacity);
    if ((self->crowd || self->shifts) && self->contenders && self->costs && self->latest && self->earlier &&
        self->order)
        return self;
    ql_pareto_free(self);
    return NULL;
}

void ql_pareto_free(ql_pareto *pareto) {
    if (!pareto)
        return;
    ql_crowd_free(pareto->crowd);
    ql_shifts_free(pareto->shifts);
    free(pareto->contenders);
    free(pareto->costs);
    free(pareto->latest);
    free(pareto->earlier);
    free(pareto->order);
    free(pareto);
}

static void enter(ql_pareto *self, const ql_scored *candidate, uint32_t index, uint64_t salt) {
    const ql_problem *problem = self->problem;
    double *costs = self->costs + index * problem->objective_count;
    bool failed = candidate->failed && !candidate->pruned;
    if (failed)
        memset(costs, 0, problem->objective_count * sizeof *costs);
    else
        ql_costs_of(problem, candidate->values, costs);
    self->contenders[index] = (ql_contender){
        .costs = costs,
        .violation = candidate->pruned ? INFINITY
                     : failed          ? 0
                                       : ql_violation(problem, candidate->values),
        .lot = XXH3_64bits_withSeed(candidate->genome->data, ql_space_identity_size(problem->space), salt),
        .id = candidate->id,
        .index = index,
        .layer = failed ? FAILURES : 0};
}

/* ---- Orders. Each is total, so that the result does not depend on the C library's sort. ---- */

static int compare_lots(const ql_contender *a, const ql_contender *b) {
    if (a->lot != b->lot)
        return a->lot < b->lot ? -1 : 1;
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static int compare_costs(const void *left, const void *right, void *context) {
    const ql_pareto *self = context;
    const ql_contender *a = left, *b = right;
    if (a->layer != b->layer)
        return a->layer < b->layer ? -1 : 1;
    if (a->violation != b->violation)
        return a->violation < b->violation ? -1 : 1;
    int order = ql_costs_compare(a->costs, b->costs, self->problem->objective_count);
    return order ? order : compare_lots(a, b);
}

static int compare_crowding(const void *left, const void *right) {
    const ql_contender *a = left, *b = right;
    if (a->crowding != b->crowding)
        return a->crowding > b->crowding ? -1 : 1;
    return compare_lots(a, b);
}

/* ---- Layers ---- */

/* With two objectives, a layer's latest member is its best in the second. */
static bool dominates(const ql_pareto *self, uint32_t layer, const double *costs) {
    size_t width = self->problem->objective_count;
    for (uint32_t at = self->latest[layer]; at != NOBODY; at = width == 2 ? NOBODY : self->earlier[at])
        if (ql_costs_cover(self->contenders[at].costs, costs, width))
            return true;
    return false;
}

/* Whatever one layer dominates, so do all before it, which allows a binary search. */
static uint32_t first_open_layer(const ql_pareto *self, uint32_t low, uint32_t high, const double *costs) {
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (dominates(self, middle, costs))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* In order of cost, all who dominate a contender have their layers before it comes. */
static void assign_layers(ql_pareto *self, size_t count) {
    enum { CONTENDERS_BETWEEN_PACES = 64 };
    uint32_t first_layer = 0, layer_count = 0;
    const ql_contender *before = NULL;
    for (uint32_t i = 0; i < count && self->contenders[i].layer != FAILURES; i++) {
        ql_contender *next = &self->contenders[i];
        if (before && before->violation != next->violation) {
            first_layer = layer_count;
        } else if (before &&
                   ql_costs_compare(before->costs, next->costs, self->problem->objective_count) == 0) {
            next->layer = next->lot == next[-1].lot ? COPIES : before->layer;
            continue;
        }
        next->layer = first_open_layer(self, first_layer, layer_count, next->costs);
        if (next->layer == layer_count)
            self->latest[layer_count++] = NOBODY;
        self->earlier[i] = self->latest[next->layer];
        self->latest[next->layer] = i;
        before = next;
        if ((i + 1) % CONTENDERS_BETWEEN_PACES == 0)
            ql_compute_pace();
    }
}

const uint32_t *ql_pareto_rank(ql_pareto *pareto, const ql_scored *candidates, size_t count, size_t kept,
                               uint64_t salt) {
    ql_contender *all = pareto->contenders;
    for (uint32_t i = 0; i < count; i++)
        enter(pareto, &candidates[i], i, salt);
    qsort_r(all, count, sizeof *all, compare_costs, pareto);
    assign_layers(pareto, count);
    qsort_r(all, count, sizeof *all, compare_costs, pareto);
    for (size_t first = 0, end = 0; first < kept; first = end) {
        while (end < count && all[end].layer == all[first].layer)
            end++;
        if (all[first].layer < COPIES && pareto->shifts)
            ql_shifts_measure(pareto->shifts, all + first, end - first, kept - first);
        else if (all[first].layer < COPIES)
            ql_crowd_measure(pareto->crowd, all + first, end - first, kept - first);
        qsort(all + first, end - first, sizeof *all, compare_crowding);
    }
    for (size_t i = 0; i < kept; i++)
        pareto->order[i] = all[i].index;
    return pareto->order;
}

double ql_pareto_crowding(const ql_pareto *pareto, size_t place) {
    return pareto->contenders[place].crowding;
}
