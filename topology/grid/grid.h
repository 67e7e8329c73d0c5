/* A grid's insides. It belongs to one process at a time. */
#ifndef TOPOLOGY_GRID_GRID_H
#define TOPOLOGY_GRID_GRID_H

#include <quadlink/grid.h>
#include <quadlink/internal/array.h>
#include <quadlink/internal/error.h>
#include <quadlink/internal/node.h>

enum { QL_CUT_AXES = 2 };

/* One face of some node's block, crossing one of this node's links. */
typedef struct {
    int round, link;
    bool incoming;
    int face;             /* which, in a numbering that all nodes share */
    size_t cells, offset; /* in the buffer, where a cell has an element of each array */
    bool passing;         /* between two other nodes */
    size_t arrival;       /* of one that passes out: the offset at which it came in */
    ql_range range;       /* of one that does not pass: its cells here */
} ql_hop;

struct ql_grid {
    ql_node *node;
    ql_grid_settings settings;    /* without `lengths` */
    int parts[QL_RANK_LIMIT];     /* blocks along each axis; a node's id counts through them, row by row */
    ptrdiff_t *cuts[QL_CUT_AXES]; /* where each block begins, and the last ends */
    bool lattice;                 /* blocks that touch are on nodes that are linked */
    ql_range block, owned, held;  /* this node's: alone, with its walls, and with its whole halo */

    struct {
        ql_range from, to;
    } wraps[2 * QL_RANK_LIMIT]; /* the halos that come from this node's own far side, in order */
    size_t wrap_count;

    ql_array *arrays; /* which the grid owns */
    size_t array_count;

    ql_hop *hops; /* by round, link, direction and face */
    size_t hop_count, buffer_cells;

    struct {
        bool open;
        ql_array arrays[QL_LOOP_ARRAY_LIMIT];
        size_t array_count, cell_size;
        size_t first_hop, end_hop; /* of the round under way */
        ql_transfer transfers[QL_LINKS];
        char *buffer;
        size_t buffer_size;
    } exchange;
};

/* ---- blocks.c: where the blocks lie ---- */

/* Sets `parts` and `lattice` from the node and the settings' rank. */
void ql_grid_count_parts(ql_grid *grid);
/* Checks the settings, and sets the cuts and this node's ranges. */
ql_status ql_grid_cut(ql_grid *grid, const ptrdiff_t *const lengths[QL_CUT_AXES]);
ql_range ql_grid_block_of(const ql_grid *grid, int node);
/* `side` is -1 or 1. The result is -1 at a wall, and may be the node itself. */
int ql_grid_neighbour(const ql_grid *grid, int node, int axis, int side);
/* The cells that a node sends to that side, or those that it fills from there. With corners the axes take
 * turns, and each passes on the halos of those before it: first the uncut ones, and always the last first. */
ql_range ql_grid_face(const ql_grid *grid, int node, int axis, int side, bool halo);
/* This node's share of a range that a user gave. */
ql_status ql_grid_share(const ql_grid *grid, const ql_range *range, ql_range *share);

/* ---- hops.c ---- */

ql_status ql_grid_plan_hops(ql_grid *grid);

/* ---- halos.c ---- */

/* Of an open exchange: ends the round under way, if there is one, and begins the next. */
ql_status ql_grid_exchange_advance(ql_grid *grid, ql_time deadline);

/* ---- whole.c ---- */

/* A reduction whose result every node gets. A node that gives a failure as its `status` gets that back, with
 * its text, and the others get QL_MISUSE. */
ql_status ql_grid_combine(ql_node *node, ql_status status, void *value, size_t size, ql_combine *combine,
                          ql_time deadline);

#define ql_refuse_null_grid() ql_fail(QL_MISUSE, "the grid is NULL")

#endif
