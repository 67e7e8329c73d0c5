#include "study/outside.h"

static void drop(ql_point_list *points, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++) {
        ql_blob_release(points->items[i].genome);
        ql_blob_release(points->items[i].residuals);
        free((double *)points->items[i].values);
    }
    ql_list_remove(points, first, count);
}

void ql_points_clear(ql_point_list *points) {
    drop(points, 0, points->count);
    ql_list_free(points);
}

ql_status ql_points_add(ql_point_list *points, const ql_problem *problem, const ql_scored *point) {
    QL_TRY(ql_list_reserve(points, 1));
    ql_scored kept = *point;
    kept.residuals = NULL;
    if (point->values) {
        double *values = calloc(problem->value_count, sizeof *values);
        if (!values)
            return ql_out_of_memory();
        kept.values = memcpy(values, point->values, problem->value_count * sizeof *values);
    }
    ql_blob_hold(kept.genome);
    points->items[points->count++] = kept;
    return QL_OK;
}

/* Guesses come first, in the order in which they were added, and then known results from the best. */
static int by_turn(const void *left, const void *right, void *problem) {
    const ql_scored *a = left, *b = right;
    if (!a->values != !b->values)
        return a->values ? 1 : -1;
    if (a->values && ql_better(problem, a, b) != ql_better(problem, b, a))
        return ql_better(problem, a, b) ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

/* Known results beyond a population's worth of better ones would only crowd out what the method has found.
 * With several objectives there is no such order, and the method keeps whichever are good. */
static void put_in_order(ql_outside *outside, const ql_method *method) {
    ql_scored *points = outside->points.items;
    size_t count = outside->points.count, kept = (size_t)method->population;
    qsort_r(points, count, sizeof *points, by_turn, (void *)method->problem);
    for (size_t i = 0; i < count; i++)
        kept += !points[i].values;
    if (kept < count && method->problem->objective_count == 1)
        drop(&outside->points, kept, count - kept);
}

void ql_outside_place(ql_outside *outside, const ql_method *method, ql_recipe *recipes, size_t count) {
    size_t most = outside->placed, placed = 0;
    if (most == QL_NONE_PLACED_YET && (most = outside->points.count) > 0) {
        put_in_order(outside, method);
        most = outside->points.count;
    }
    for (ql_recipe *recipe = recipes; recipe < recipes + count && placed < most; recipe++)
        if (recipe->variant % QL_OWN_VARIANTS == 0)
            *recipe = ql_recipe_outside(recipe, outside->points.items[placed++].genome);
    outside->placed = placed;
}

void ql_outside_give_values(const ql_outside *outside, const ql_problem *problem, ql_batch *batch) {
    for (size_t i = 0, placed = 0; placed < outside->placed; i++) {
        const ql_scored *point = &outside->points.items[placed];
        if (batch->recipes[i].variant != QL_VARIANT_OUTSIDE || batch->recipes[i].inputs[0] != point->genome)
            continue;
        placed++;
        if (!point->values)
            continue;
        batch->scored[i].failed = point->failed;
        batch->scored[i].values =
            memcpy(ql_batch_values(batch, problem, i), point->values, problem->value_count * sizeof(double));
    }
}

void ql_outside_drop_placed(ql_outside *outside) {
    if (outside->placed != QL_NONE_PLACED_YET)
        drop(&outside->points, 0, outside->placed);
    outside->placed = QL_NONE_PLACED_YET;
}
