/* Where the blocks of a grid lie, and which cells they have in common with their neighbours' halos. */
#include "grid/grid.h"

#include <stdlib.h>
#include <string.h>

void ql_grid_count_parts(ql_grid *grid) {
    const char *shape = ql_node_shape(grid->node);
    bool plane = (strcmp(shape, "mesh") == 0 || strcmp(shape, "torus") == 0) && grid->settings.range.rank > 1;
    grid->lattice = plane || strcmp(shape, "chain") == 0 || strcmp(shape, "ring") == 0;
    for (int axis = 1; axis < QL_RANK_LIMIT; axis++)
        grid->parts[axis] = plane && axis == 1 ? ql_node_dimension(grid->node, 0) : 1;
    grid->parts[0] = ql_node_count(grid->node) / grid->parts[1];
}

static ql_status check_length(const ql_grid *grid, int axis, ptrdiff_t length) {
    ptrdiff_t halo = grid->settings.halo[axis];
    if (halo < 0 || !ql_index_fits(halo))
        return ql_fail(QL_MISUSE, "a halo cannot be %td wide along axis %d", halo, axis);
    bool is_copied = grid->parts[axis] > 1 || grid->settings.periodic[axis];
    if (length < 0 || !ql_index_fits(length) || (is_copied && length < halo))
        return ql_fail(QL_MISUSE,
                       "axis %d has %td cells in %d blocks, and one of %td is thinner than the halo of "
                       "%td; use fewer nodes along that axis",
                       axis, ql_range_length(&grid->settings.range, axis), grid->parts[axis], length, halo);
    return QL_OK;
}

static ql_status cut_axis(ql_grid *grid, int axis, const ptrdiff_t *lengths) {
    ptrdiff_t total = ql_range_length(&grid->settings.range, axis), parts = grid->parts[axis];
    ptrdiff_t *cuts = grid->cuts[axis] = malloc((size_t)(parts + 1) * sizeof *cuts), sum = 0, part = 0;
    if (!cuts)
        return ql_out_of_memory();
    for (cuts[0] = grid->settings.range.first[axis]; part < parts && sum <= total; part++) {
        ptrdiff_t length = lengths ? lengths[part] : total / parts + (part < total % parts);
        QL_TRY(check_length(grid, axis, length));
        cuts[part + 1] = cuts[0] + (sum += length);
    }
    if (sum != total)
        return ql_fail(QL_MISUSE, "the lengths of the %td blocks along axis %d must add up to its %td cells",
                       parts, axis, total);
    return QL_OK;
}

static int position_of(const ql_grid *grid, int node, int axis) {
    return axis == 0 ? node / grid->parts[1] : node % grid->parts[axis];
}

ql_range ql_grid_block_of(const ql_grid *grid, int node) {
    ql_range block = grid->settings.range;
    for (int axis = 0; axis < block.rank && axis < QL_CUT_AXES; axis++) {
        const ptrdiff_t *cut = &grid->cuts[axis][position_of(grid, node, axis)];
        block = ql_range_along(block, axis, cut[0], cut[1]);
    }
    return block;
}

int ql_grid_neighbour(const ql_grid *grid, int node, int axis, int side) {
    int parts = grid->parts[axis], position = position_of(grid, node, axis), next = position + side;
    if ((next < 0 || next == parts) && !grid->settings.periodic[axis])
        return -1;
    return node + ((next + parts) % parts - position) * (axis == 0 ? grid->parts[1] : 1);
}

static void add_halo(const ql_grid *grid, int node, int axis, bool walls_only, ql_range *range) {
    if (!walls_only || ql_grid_neighbour(grid, node, axis, -1) < 0)
        range->first[axis] -= grid->settings.halo[axis];
    if (!walls_only || ql_grid_neighbour(grid, node, axis, 1) < 0)
        range->end[axis] += grid->settings.halo[axis];
}

ql_status ql_grid_cut(ql_grid *grid, const ptrdiff_t *const lengths[QL_CUT_AXES]) {
    const ql_range *range = &grid->settings.range;
    for (int axis = 0; axis < range->rank; axis++)
        QL_TRY(axis < QL_CUT_AXES ? cut_axis(grid, axis, lengths[axis])
                                  : check_length(grid, axis, ql_range_length(range, axis)));
    grid->block = grid->owned = grid->held = ql_grid_block_of(grid, grid->node->id);
    ql_range everything = *range;
    for (int axis = 0; axis < range->rank; axis++) {
        add_halo(grid, grid->node->id, axis, true, &grid->owned);
        add_halo(grid, grid->node->id, axis, false, &grid->held);
        add_halo(grid, grid->node->id, axis, false, &everything);
    }
    ql_array whole = ql_array_wrap(grid, QL_COMPLEX_DOUBLE, everything); /* so no count of cells overflows */
    return ql_array_check_named(&whole, "the grid");
}

static int turn_of(const ql_grid *grid, int axis) {
    return (grid->parts[axis] > 1 ? QL_RANK_LIMIT : 0) - axis;
}

ql_range ql_grid_face(const ql_grid *grid, int node, int axis, int side, bool halo) {
    ql_range face = ql_grid_block_of(grid, node);
    for (int other = 0; other < face.rank && !grid->settings.skip_corners; other++)
        if (other != axis)
            add_halo(grid, node, other, turn_of(grid, other) > turn_of(grid, axis), &face);
    ptrdiff_t width = grid->settings.halo[axis], edge = side < 0 ? face.first[axis] : face.end[axis];
    ptrdiff_t first = (side < 0) == halo ? edge - width : edge;
    return ql_range_along(face, axis, first, first + width);
}

ql_status ql_grid_share(const ql_grid *grid, const ql_range *range, ql_range *share) {
    QL_TRY(ql_range_check(range));
    ql_array walled = {.range = grid->settings.range};
    for (int axis = 0; axis < walled.range.rank; axis++)
        if (!grid->settings.periodic[axis])
            add_halo(grid, grid->node->id, axis, false, &walled.range);
    QL_TRY(ql_array_check_covers(&walled, "the grid, with any walls,", range));
    *share = ql_range_common(*range, grid->owned);
    return QL_OK;
}
