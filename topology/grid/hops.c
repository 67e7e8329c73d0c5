/* The plan of a halo exchange: which faces cross which of this node's links, and in which round.
 *
 * Where neighbouring blocks are on nodes that are not linked, as on a tree or at the ends of a periodic
 * chain, a face follows a shortest path, one link in each round. Every node works out the same paths, so both
 * ends of a link agree on what crosses it and when. All take their rounds in order, so none waits for ever.
 */
#include "grid/grid.h"

#include <stdlib.h>

static ql_status add_hop(ql_grid *grid, ql_hop hop) {
    size_t count = grid->hop_count;
    if ((count & (count - 1)) == 0) {
        ql_hop *longer = realloc(grid->hops, (count ? 2 * count : 1) * sizeof hop);
        if (!longer)
            return ql_out_of_memory();
        grid->hops = longer;
    }
    grid->hops[grid->hop_count++] = hop;
    return QL_OK;
}

/* Two nodes that share several links use the same one both ways, which saves a message. */
static int link_towards(const ql_topology *topology, int from, int to) {
    int next = ql_topology_peer(topology, from, ql_topology_route(topology, from, to));
    for (int link = 0; next >= 0 && link < QL_LINKS; link++) {
        if (from < next && ql_topology_peer(topology, from, link) == next)
            return link;
        if (next < from && ql_topology_peer(topology, next, link) == from)
            return ql_topology_peer_link(topology, next, link);
    }
    return -1;
}

static ql_status follow_face(ql_grid *grid, int from, int axis, int side) {
    const ql_topology *topology = grid->node->topology;
    int self = grid->node->id, to = ql_grid_neighbour(grid, from, axis, side);
    ql_range sent = ql_grid_face(grid, from, axis, side, false);
    ql_hop hop = {.round = axis == 0 && !grid->settings.skip_corners ? QL_NODE_LIMIT : 0,
                  .face = (from * QL_CUT_AXES + axis) * 2 + (side > 0),
                  .cells = ql_range_size(&sent),
                  .passing = self != from && self != to};
    for (int at = from; to >= 0 && at != to && hop.cells > 0; hop.round++) {
        int link = link_towards(topology, at, to);
        if (link < 0)
            return ql_out_of_memory(); /* for the routes of custom wiring */
        int next = ql_topology_peer(topology, at, link);
        if (at == self || next == self) {
            hop.incoming = next == self;
            hop.link = hop.incoming ? ql_topology_peer_link(topology, at, link) : link;
            hop.range = self == to ? ql_grid_face(grid, to, axis, -side, true) : sent;
            QL_TRY(add_hop(grid, hop));
        }
        at = next;
    }
    return QL_OK;
}

/* Only the faces along this node's own line of blocks can reach it. */
static ql_status follow_faces(ql_grid *grid, int axis) {
    int self = grid->node->id, parts = grid->parts[axis], step = axis == 0 ? grid->parts[1] : 1;
    int position = self / step % parts;
    for (int other = 0; other < parts; other++) {
        if (grid->lattice && abs(other - position) > 1 && other != 0 && other != parts - 1)
            continue;
        QL_TRY(follow_face(grid, self + (other - position) * step, axis, -1));
        QL_TRY(follow_face(grid, self + (other - position) * step, axis, 1));
    }
    return QL_OK;
}

static int compare_hops(const void *first, const void *second) {
    const ql_hop *a = first, *b = second;
    return a->round != b->round         ? a->round - b->round
           : a->link != b->link         ? a->link - b->link
           : a->incoming != b->incoming ? a->incoming - b->incoming
                                        : a->face - b->face;
}

/* Along an axis with one block, a periodic halo needs no message. */
static void plan_wraps(ql_grid *grid) {
    for (int axis = grid->block.rank - 1; axis >= 0; axis--)
        for (int side = -1; side <= 1 && grid->parts[axis] == 1 && grid->settings.periodic[axis]; side += 2) {
            grid->wraps[grid->wrap_count].from = ql_grid_face(grid, grid->node->id, axis, -side, false);
            grid->wraps[grid->wrap_count++].to = ql_grid_face(grid, grid->node->id, axis, side, true);
        }
}

ql_status ql_grid_plan_hops(ql_grid *grid) {
    plan_wraps(grid);
    for (int axis = 0; axis < QL_CUT_AXES; axis++)
        if (grid->parts[axis] > 1)
            QL_TRY(follow_faces(grid, axis));
    if (grid->hop_count > 0)
        qsort(grid->hops, grid->hop_count, sizeof *grid->hops, compare_hops);
    for (size_t i = 0; i < grid->hop_count; i++) {
        ql_hop *hop = &grid->hops[i];
        hop->offset = grid->buffer_cells;
        grid->buffer_cells += hop->cells;
        for (size_t earlier = 0; hop->passing && !hop->incoming && earlier < i; earlier++)
            if (grid->hops[earlier].face == hop->face)
                hop->arrival = grid->hops[earlier].offset;
    }
    return QL_OK;
}
