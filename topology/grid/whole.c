/* Scattering, gathering and reducing spread arrays. A node whose arguments are wrong still takes part in a
 * collective, so that all the nodes fail together and stay in step. */
#include "grid/grid.h"

#include <stdlib.h>

ql_status ql_grid_combine(ql_node *node, ql_status status, void *value, size_t size, ql_combine *combine,
                          ql_time deadline) {
    if (status != QL_OK) {
        ql_error_slot cause = ql_error_take();
        (void)ql_allreduce(node, NULL, value, size, combine, NULL, deadline);
        ql_error_restore(&cause);
        return status;
    }
    status = ql_allreduce(node, value, value, size, combine, NULL, deadline);
    if (status == QL_MISUSE)
        return ql_fail(status, "a call on a grid failed on another node, or differs there: %s",
                       ql_error_text());
    return status;
}

/* ---- Reductions ---- */

static void merge_tallies(void *total, const void *next, size_t size, void *unused) {
    (void)size, (void)unused;
    ql_tally_merge(total, next);
}

static ql_status take_part(const ql_array *array, const char *name, const ql_range *range, ql_array *part) {
    QL_TRY(ql_array_check_named(array, name));
    QL_TRY(ql_array_check_covers(array, name, range));
    *part = ql_array_part(array, range);
    return QL_OK;
}

static ql_status tally_share(const ql_grid *grid, ql_reduction kind, const ql_range *range, ql_array a,
                             ql_array b, const double *first, const double *second, ql_tally *tally) {
    ql_range share;
    QL_TRY(ql_grid_share(grid, range, &share));
    QL_TRY(take_part(&a, "the array", &share, &a));
    QL_TRY(take_part(&b, "the second array", &share, &b));
    return ql_tally_arrays(kind, &a, &b, first, second, tally);
}

static ql_status reduce(ql_grid *grid, ql_reduction kind, const ql_range *range, ql_array a, ql_array b,
                        double *first, double *second, ql_time deadline) {
    if (!grid)
        return ql_refuse_null_grid();
    ql_tally tally;
    ql_status status = tally_share(grid, kind, range, a, b, first, second, &tally);
    QL_TRY(ql_grid_combine(grid->node, status, &tally, sizeof tally, merge_tallies, deadline));
    ql_tally_results(&tally, kind, first, second);
    return QL_OK;
}

ql_status ql_grid_sum(ql_grid *grid, ql_range range, ql_array a, double *real, double *imaginary,
                      ql_time deadline) {
    return reduce(grid, QL_REDUCE_SUM, &range, a, a, real, imaginary, deadline);
}

ql_status ql_grid_dot(ql_grid *grid, ql_range range, ql_array a, ql_array b, double *real, double *imaginary,
                      ql_time deadline) {
    return reduce(grid, QL_REDUCE_DOT, &range, a, b, real, imaginary, deadline);
}

ql_status ql_grid_extremes(ql_grid *grid, ql_range range, ql_array a, double *least, double *greatest,
                           ql_time deadline) {
    return reduce(grid, QL_REDUCE_EXTREMES, &range, a, a, least, greatest, deadline);
}

/* ---- Scattering and gathering ---- */

typedef struct {
    ql_grid *grid;
    int root;
    bool gathers;
    ql_array array, whole;
    size_t *sizes;     /* of each node's block, in bytes */
    char *own, *parts; /* packed: this node's block, and at the root all the blocks */
} delivery;

static ql_status prepare(delivery *move) {
    const ql_grid *grid = move->grid;
    QL_TRY(take_part(&move->array, "the array", &grid->block, &move->array));
    if (!move->gathers)
        QL_TRY(ql_array_check_writable(&move->array, "the array"));
    size_t element_size = (size_t)ql_element_size(move->array.type);
    if (!(move->sizes = calloc((size_t)ql_node_count(grid->node), sizeof *move->sizes)))
        return ql_out_of_memory();
    for (int node = 0; node < ql_node_count(grid->node); node++) {
        ql_range block = ql_grid_block_of(grid, node);
        move->sizes[node] = ql_range_size(&block) * element_size;
    }
    if (!(move->own = malloc(move->sizes[grid->node->id] + 1)))
        return ql_out_of_memory();
    if (grid->node->id != move->root)
        return QL_OK;
    QL_TRY(take_part(&move->whole, "the whole array", &grid->settings.range, &move->whole));
    if (move->whole.type != move->array.type)
        return ql_fail(QL_MISUSE, "the whole array holds %s, but the spread one holds %s",
                       ql_element_name(move->whole.type), ql_element_name(move->array.type));
    if (move->gathers)
        QL_TRY(ql_array_check_writable(&move->whole, "the whole array"));
    move->parts = malloc(ql_range_size(&grid->settings.range) * element_size + 1);
    return move->parts ? QL_OK : ql_out_of_memory();
}

static ql_status copy_block(const ql_array *block, char *bytes, bool packs) {
    ql_array packed = ql_array_wrap(bytes, block->type, block->range);
    return packs ? ql_array_copy_checked(&packed, block) : ql_array_copy_checked(block, &packed);
}

static ql_status copy_whole(const delivery *move) {
    char *part = move->parts;
    for (int node = 0; part && node < ql_node_count(move->grid->node); part += move->sizes[node++]) {
        ql_range range = ql_grid_block_of(move->grid, node);
        ql_array block = ql_array_part(&move->whole, &range);
        QL_TRY(copy_block(&block, part, !move->gathers));
    }
    return QL_OK;
}

static void compare_types(void *total, const void *next, size_t size, void *unused) {
    (void)size, (void)unused;
    if (*(int *)total != *(const int *)next)
        *(int *)total = 0;
}

static ql_status carry(delivery *move, ql_time deadline) {
    ql_node *node = move->grid->node;
    int type = (int)move->array.type;
    QL_TRY(ql_grid_combine(node, prepare(move), &type, sizeof type, compare_types, deadline));
    if (type == 0)
        return ql_fail(QL_MISUSE, "the nodes' arrays have different types");
    if (move->gathers) {
        QL_TRY(copy_block(&move->array, move->own, true));
        QL_TRY(ql_gather_unequal(node, move->root, move->own, move->parts, move->sizes, deadline));
        return copy_whole(move);
    }
    QL_TRY(copy_whole(move));
    QL_TRY(ql_scatter_unequal(node, move->root, move->parts, move->own, move->sizes, deadline));
    return copy_block(&move->array, move->own, false);
}

static ql_status deliver(delivery move, ql_time deadline) {
    if (!move.grid)
        return ql_refuse_null_grid();
    ql_status status = carry(&move, deadline);
    free(move.sizes);
    free(move.own);
    free(move.parts);
    return status;
}

ql_status ql_grid_scatter(ql_grid *grid, int root, ql_array whole, ql_array array, ql_time deadline) {
    return deliver((delivery){.grid = grid, .root = root, .array = array, .whole = whole}, deadline);
}

ql_status ql_grid_gather(ql_grid *grid, int root, ql_array array, ql_array whole, ql_time deadline) {
    return deliver((delivery){.grid = grid, .root = root, .gathers = true, .array = array, .whole = whole},
                   deadline);
}
