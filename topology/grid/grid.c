/* Making grids and their arrays. */
#include "grid/grid.h"

#include <stdlib.h>

enum { LINE_BYTES = 64, LONG_ROW = 64 };

static ql_status set_up(ql_grid *grid, const ql_grid_settings *settings) {
    if (!settings)
        return ql_fail(QL_MISUSE, "a grid's settings are NULL");
    for (size_t i = 0; i < sizeof settings->reserved / sizeof *settings->reserved; i++)
        if (settings->reserved[i] != 0)
            return ql_fail(QL_MISUSE, "the reserved fields of ql_grid_settings must be zero");
    QL_TRY(ql_range_check(&settings->range));
    grid->settings = *settings;
    grid->settings.lengths[0] = grid->settings.lengths[1] = NULL;
    ql_grid_count_parts(grid);
    QL_TRY(ql_grid_cut(grid, settings->lengths));
    return ql_grid_plan_hops(grid);
}

static uint64_t mix(uint64_t digest, ptrdiff_t value) {
    digest = (digest ^ (uint64_t)value) * UINT64_C(0x9e3779b97f4a7c15);
    return digest ^ digest >> 29;
}

/* Never 0, which stands for settings that differ. */
static uint64_t digest_of(const ql_grid *grid) {
    const ql_grid_settings *settings = &grid->settings;
    uint64_t digest = mix(1, settings->skip_corners);
    for (int axis = 0; axis < settings->range.rank; axis++) {
        digest = mix(mix(digest, settings->range.first[axis]), settings->range.end[axis]);
        digest = mix(mix(digest, settings->halo[axis]), settings->periodic[axis]);
        for (int part = 0; axis < QL_CUT_AXES && part < grid->parts[axis]; part++)
            digest = mix(digest, grid->cuts[axis][part]);
    }
    return digest | 1;
}

static void compare_digests(void *total, const void *next, size_t size, void *unused) {
    (void)size, (void)unused;
    if (*(uint64_t *)total != *(const uint64_t *)next)
        *(uint64_t *)total = 0;
}

ql_status ql_grid_new(ql_node *node, const ql_grid_settings *settings, ql_grid **grid, ql_time deadline) {
    if (!node || !grid)
        return ql_fail(QL_MISUSE, "ql_grid_new was given NULL for the %s", node ? "grid" : "node");
    *grid = NULL;
    ql_grid *made = calloc(1, sizeof *made);
    if (made)
        made->node = node;
    ql_status status = made ? set_up(made, settings) : ql_out_of_memory();
    uint64_t digest = status == QL_OK ? digest_of(made) : 0;
    status = ql_grid_combine(node, status, &digest, sizeof digest, compare_digests, deadline);
    if (status == QL_OK && digest == 0)
        status = ql_fail(QL_MISUSE, "the nodes gave ql_grid_new different settings");
    if (status == QL_OK)
        *grid = made;
    else
        ql_grid_free(made);
    return status;
}

void ql_grid_free(ql_grid *grid) {
    if (!grid)
        return;
    for (size_t i = 0; i < grid->array_count; i++)
        ql_array_free(&grid->arrays[i]);
    for (int axis = 0; axis < QL_CUT_AXES; axis++)
        free(grid->cuts[axis]);
    free(grid->arrays);
    free(grid->hops);
    free(grid->exchange.buffer);
    free(grid);
}

ql_range ql_grid_block(const ql_grid *grid) {
    return grid ? grid->block : (ql_range){0};
}

/* Long rows are padded, so that each begins its part of the block on a cache line. */
static ql_range padded_range(const ql_grid *grid, ql_element_type type) {
    int last = grid->held.rank - 1;
    if (ql_range_length(&grid->block, last) < LONG_ROW)
        return grid->held;
    ptrdiff_t line = LINE_BYTES / ql_element_size(type), start = grid->block.first[last];
    return ql_range_along(grid->held, last, start - (grid->settings.halo[last] + line - 1) / line * line,
                          start + (grid->held.end[last] - start + line - 1) / line * line);
}

ql_status ql_grid_array(ql_grid *grid, ql_element_type type, ql_array *array) {
    if (!grid || !array)
        return ql_fail(QL_MISUSE, "ql_grid_array was given NULL for the %s", grid ? "array" : "grid");
    *array = (ql_array){0};
    ql_array padded, *longer = realloc(grid->arrays, (grid->array_count + 1) * sizeof *longer);
    if (!longer)
        return ql_out_of_memory();
    grid->arrays = longer;
    QL_TRY(ql_array_new(type, padded_range(grid, type), &padded));
    *array = longer[grid->array_count] = ql_array_part(&padded, &grid->held);
    longer[grid->array_count++].storage = padded.storage;
    array->storage = &ql_borrowed_storage;
    return QL_OK;
}
