/* A loop over a grid: it fills the halos that its body reads, and meanwhile computes the inner cells. */
#include "grid/grid.h"

typedef struct {
    ql_array arrays[QL_LOOP_ARRAY_LIMIT];
    size_t count;
    bool must_wait; /* the loop writes one of them, or its inner cells may read a halo */
} needed_halos;

static bool has_reach(const ql_array_use *use) {
    for (int axis = 0; axis < use->array.range.rank; axis++)
        if (use->reach.offsets[axis][0] != 0 || use->reach.offsets[axis][1] != 0)
            return true;
    return false;
}

/* It goes by addresses and not by elements, so that a node whose section is empty decides as the others do.
 */
static bool is_section_of(const ql_array *section, const ql_array *array) {
    ptrdiff_t elements = 1;
    for (int axis = 0; axis < array->range.rank && !ql_range_is_empty(&array->range); axis++)
        elements += (ql_range_length(&array->range, axis) - 1) * array->stride[axis];
    return (uintptr_t)section->data - (uintptr_t)array->data <
           (uintptr_t)(elements * ql_element_size(array->type));
}

static bool reaches_past_halo(const ql_grid *grid, const ql_array_use *use) {
    for (int axis = 0; axis < use->array.range.rank; axis++)
        if (-use->reach.offsets[axis][0] > grid->settings.halo[axis] ||
            use->reach.offsets[axis][1] > grid->settings.halo[axis])
            return true;
    return false;
}

static void find_halos(const ql_grid *grid, const ql_loop_plan *plan, needed_halos *needed) {
    needed->count = 0;
    needed->must_wait = false;
    for (const ql_array *array = grid->arrays; array < grid->arrays + grid->array_count; array++) {
        bool reads_halo = false, must_wait = false;
        for (const ql_array_use *use = plan->uses; use < plan->uses + plan->use_count; use++) {
            if (!is_section_of(&use->array, array))
                continue;
            /* Not by its shape: a section may cover all of one node's array, and all must decide alike. */
            bool whole = use->array.storage;
            reads_halo |= !use->written && (!whole || has_reach(use));
            must_wait |= use->written || !whole || reaches_past_halo(grid, use);
        }
        if (reads_halo) {
            needed->arrays[needed->count++] = *array;
            needed->must_wait |= must_wait;
        }
    }
}

/* The cells of the range that lie at least a halo's width from every other node's block. */
static ql_range inner_part(const ql_grid *grid, const ql_range *range) {
    ql_range inner = *range;
    for (int axis = 0; axis < inner.rank; axis++) {
        if (grid->parts[axis] == 1)
            continue;
        ptrdiff_t first = grid->block.first[axis] + grid->settings.halo[axis];
        ptrdiff_t end = grid->block.end[axis] - grid->settings.halo[axis];
        if (first > inner.first[axis] && ql_grid_neighbour(grid, grid->node->id, axis, -1) >= 0)
            inner.first[axis] = first < inner.end[axis] ? first : inner.end[axis];
        if (end < inner.end[axis] && ql_grid_neighbour(grid, grid->node->id, axis, 1) >= 0)
            inner.end[axis] = end > inner.first[axis] ? end : inner.first[axis];
    }
    return inner;
}

static ql_status run_along(const ql_loop_plan *plan, const ql_range *range, int axis, ptrdiff_t first,
                           ptrdiff_t end, bool parallel) {
    ql_range part = ql_range_along(*range, axis, first, end);
    return ql_loop_run(plan, &part, parallel);
}

static ql_status run_rim(const ql_loop_plan *plan, const ql_range *inner, bool parallel) {
    ql_range left = plan->range;
    for (int axis = 0; axis < left.rank; axis++) {
        QL_TRY(run_along(plan, &left, axis, left.first[axis], inner->first[axis], parallel));
        QL_TRY(run_along(plan, &left, axis, inner->end[axis], left.end[axis], parallel));
        left = ql_range_along(left, axis, inner->first[axis], inner->end[axis]);
    }
    return QL_OK;
}

/* Corners take a second round, which has half of the work to hide behind. */
static ql_status run_during_exchange(ql_grid *grid, const ql_loop_plan *plan, bool parallel,
                                     ql_time deadline) {
    ql_range inner = inner_part(grid, &plan->range);
    bool more_rounds = grid->exchange.end_hop < grid->hop_count;
    ptrdiff_t middle = inner.end[0] - (more_rounds ? ql_range_length(&inner, 0) / 2 : 0);
    ql_status status = run_along(plan, &inner, 0, inner.first[0], middle, parallel);
    if (more_rounds)
        QL_TRY(ql_grid_exchange_advance(grid, deadline));
    if (status == QL_OK)
        status = run_along(plan, &inner, 0, middle, inner.end[0], parallel);
    QL_TRY(ql_grid_exchange_end(grid, deadline));
    return status == QL_OK ? run_rim(plan, &inner, parallel) : status;
}

ql_status ql_grid_loop(ql_grid *grid, ql_range range, ql_loop_body *body, void *arg, ql_time deadline) {
    if (!grid)
        return ql_refuse_null_grid();
    ql_range share;
    ql_loop_plan plan;
    needed_halos needed;
    QL_TRY(ql_grid_share(grid, &range, &share));
    QL_TRY(ql_loop_check(&share, body, arg, &plan));
    find_halos(grid, &plan, &needed);
    /* With a node for each thread, sharing out a block would only move it between caches. */
    bool parallel = ql_thread_count() > grid->node->host_node_count;
    if (needed.count > 0) {
        QL_TRY(ql_grid_exchange_begin(grid, needed.arrays, needed.count));
        if (!needed.must_wait)
            return run_during_exchange(grid, &plan, parallel, deadline);
        QL_TRY(ql_grid_exchange_end(grid, deadline));
    }
    return ql_loop_run(&plan, &share, parallel);
}
