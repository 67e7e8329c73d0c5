/* Filling halos, in the rounds that hops.c plans. Each round is one ql_node_exchange. */
#include "grid/grid.h"

#include <stdlib.h>
#include <string.h>

static char *place_of(const ql_grid *grid, size_t offset) {
    return grid->exchange.buffer + offset * grid->exchange.cell_size;
}

/* In the buffer, a face has all its elements of one array, and then those of the next. */
static ql_status copy_face(const ql_grid *grid, const ql_hop *hop) {
    char *place = place_of(grid, hop->offset);
    for (size_t i = 0; i < grid->exchange.array_count; i++) {
        ql_array face = ql_array_part(&grid->exchange.arrays[i], &hop->range);
        ql_array packed = ql_array_wrap(place, face.type, hop->range);
        QL_TRY(hop->incoming ? ql_array_copy_checked(&face, &packed) : ql_array_copy_checked(&packed, &face));
        place += hop->cells * (size_t)ql_element_size(face.type);
    }
    return QL_OK;
}

static ql_status begin_round(ql_grid *grid) {
    size_t first = grid->exchange.first_hop = grid->exchange.end_hop, end = first;
    if (first == grid->hop_count)
        return QL_OK;
    memset(grid->exchange.transfers, 0, sizeof grid->exchange.transfers);
    for (; end < grid->hop_count && grid->hops[end].round == grid->hops[first].round; end++) {
        const ql_hop *hop = &grid->hops[end];
        ql_transfer *transfer = &grid->exchange.transfers[hop->link];
        size_t size = hop->cells * grid->exchange.cell_size;
        if (hop->incoming) {
            transfer->buffer = transfer->buffer ? transfer->buffer : place_of(grid, hop->offset);
            transfer->capacity += size;
            continue;
        }
        transfer->data = transfer->data ? transfer->data : place_of(grid, hop->offset);
        transfer->size += size;
        if (hop->passing)
            memcpy(place_of(grid, hop->offset), place_of(grid, hop->arrival), size);
        else
            QL_TRY(copy_face(grid, hop));
    }
    grid->exchange.end_hop = end;
    return ql_node_exchange_begin(grid->node, grid->exchange.transfers);
}

static ql_status end_round(ql_grid *grid, ql_time deadline) {
    if (grid->exchange.first_hop == grid->hop_count)
        return QL_OK;
    ql_status status = ql_node_exchange_end(grid->node, grid->exchange.transfers, deadline);
    for (int link = 0; link < QL_LINKS && (status == QL_OK || status == QL_TOO_BIG); link++) {
        const ql_transfer *transfer = &grid->exchange.transfers[link];
        if (transfer->received > transfer->capacity ||
            (status == QL_OK && transfer->received < transfer->capacity))
            return ql_fail(QL_MISUSE,
                           "node %d expected %zu bytes of halos from node %d, and got %zu; every node "
                           "must exchange the same arrays",
                           grid->node->id, transfer->capacity, ql_link_peer(grid->node, link),
                           transfer->received);
    }
    for (size_t i = grid->exchange.first_hop; status == QL_OK && i < grid->exchange.end_hop; i++)
        if (grid->hops[i].incoming && !grid->hops[i].passing)
            status = copy_face(grid, &grid->hops[i]);
    return status;
}

static ql_status wrap_round(const ql_grid *grid, const ql_array *array) {
    for (size_t i = 0; i < grid->wrap_count; i++) {
        ql_array face = ql_array_part(array, &grid->wraps[i].from);
        ql_array halo = ql_array_part(array, &grid->wraps[i].to);
        QL_TRY(ql_array_copy_checked(&halo, &face));
    }
    return QL_OK;
}

static ql_status check_array(const ql_grid *grid, const ql_array *array) {
    QL_TRY(ql_array_check_named(array, "it"));
    QL_TRY(ql_array_check_covers(array, "it", &grid->held));
    return ql_array_check_writable(array, "it");
}

static ql_status take_arrays(ql_grid *grid, const ql_array *arrays, size_t count) {
    if (count > QL_LOOP_ARRAY_LIMIT || (count > 0 && !arrays))
        return ql_fail(QL_MISUSE, "an exchange needs a list of at most %d arrays", QL_LOOP_ARRAY_LIMIT);
    size_t cell_size = 0, alignment = sizeof(float);
    for (size_t i = 0; i < count; i++) {
        if (check_array(grid, &arrays[i]) != QL_OK)
            return ql_fail(QL_MISUSE, "array %zu of the exchange: %s", i, ql_error_text());
        cell_size += (size_t)ql_element_size(arrays[i].type);
        alignment = arrays[i].type == QL_FLOAT ? alignment : sizeof(double);
    }
    /* Floats go last, and cells are padded, so that doubles stay aligned in the buffer. */
    grid->exchange.array_count = 0;
    for (int floats = 0; floats < 2; floats++)
        for (size_t i = 0; i < count; i++)
            if ((arrays[i].type == QL_FLOAT) == floats)
                grid->exchange.arrays[grid->exchange.array_count++] = arrays[i];
    grid->exchange.cell_size = cell_size + cell_size % alignment;

    size_t size = grid->buffer_cells * grid->exchange.cell_size;
    if (size > grid->exchange.buffer_size) {
        free(grid->exchange.buffer);
        grid->exchange.buffer = calloc(1, size);
        grid->exchange.buffer_size = grid->exchange.buffer ? size : 0;
    }
    return grid->exchange.buffer_size < size ? ql_out_of_memory() : QL_OK;
}

ql_status ql_grid_exchange_begin(ql_grid *grid, const ql_array *arrays, size_t count) {
    if (!grid)
        return ql_refuse_null_grid();
    if (grid->exchange.open)
        return ql_fail(QL_MISUSE, "the grid's last exchange has not ended; call ql_grid_exchange_end");
    QL_TRY(take_arrays(grid, arrays, count));
    for (size_t i = 0; i < count; i++)
        QL_TRY(wrap_round(grid, &arrays[i]));
    grid->exchange.end_hop = count > 0 ? 0 : grid->hop_count;
    QL_TRY(begin_round(grid));
    grid->exchange.open = true;
    return QL_OK;
}

ql_status ql_grid_exchange_advance(ql_grid *grid, ql_time deadline) {
    ql_status status = end_round(grid, deadline);
    if (status == QL_OK)
        status = begin_round(grid);
    grid->exchange.open = status == QL_OK || status == QL_TIMEOUT;
    return status;
}

ql_status ql_grid_exchange_end(ql_grid *grid, ql_time deadline) {
    if (!grid)
        return ql_refuse_null_grid();
    if (!grid->exchange.open)
        return ql_fail(QL_MISUSE, "the grid has no exchange to end; call ql_grid_exchange_begin first");
    while (grid->exchange.first_hop < grid->hop_count)
        QL_TRY(ql_grid_exchange_advance(grid, deadline));
    grid->exchange.open = false;
    return QL_OK;
}

ql_status ql_grid_exchange(ql_grid *grid, const ql_array *arrays, size_t count, ql_time deadline) {
    QL_TRY(ql_grid_exchange_begin(grid, arrays, count));
    return ql_grid_exchange_end(grid, deadline);
}
