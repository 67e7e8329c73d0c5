/* Arrays that are spread over the nodes of a topology.
 *
 * A grid cuts a range of indices into a block for each node. A node's array holds its block, under the grid's
 * own indices, and round it a halo: copies of the nearest cells of other blocks. Where an axis is not
 * periodic, the halo beyond each end is a wall, which holds whatever the program puts there.
 *
 * Every node makes the calls that take a deadline, in the same order and from one process at a time. They
 * use the collectives and ql_node_exchange, and fail as those do. Their results do not depend on the topology
 * or the number of nodes, if the program is compiled with -ffp-contract=off. */
#ifndef QUADLINK_GRID_H
#define QUADLINK_GRID_H

#include <quadlink/array.h>
#include <quadlink/topology.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ql_grid ql_grid;

/* On a mesh or torus, axis 0 is cut into as many blocks as it is high, and axis 1 into as many as it is wide.
 * On any other topology, or with a rank of 1, axis 0 is cut into a block for each node, in order of id. */
typedef struct {
    ql_range range;
    ptrdiff_t halo[QL_RANK_LIMIT]; /* its width along each axis; no block may be thinner */
    bool periodic[QL_RANK_LIMIT];
    bool skip_corners; /* quicker on a mesh, but a halo cell beyond the block on two axes is then undefined */
    const ptrdiff_t *lengths[2]; /* of the blocks along axes 0 and 1; NULL makes them as equal as can be */
    uint64_t reserved[4];        /* room for later settings; must be zero */
} ql_grid_settings;

/* If the nodes' settings differ, all get QL_MISUSE. */
ql_status ql_grid_new(ql_node *node, const ql_grid_settings *settings, ql_grid **grid, ql_time deadline);
/* Frees its arrays too. Accepts NULL. */
void ql_grid_free(ql_grid *grid);

/* This node's indices, without the halo. */
ql_range ql_grid_block(const ql_grid *grid);
/* This node's block and halo, all zero. It lasts as long as the grid. */
ql_status ql_grid_array(ql_grid *grid, ql_element_type type, ql_array *array);

/* ---- Halos ---- */

/* Fills the halos of up to QL_LOOP_ARRAY_LIMIT arrays, which travel together. Each must cover the block and
 * halo, and every node must list the same types. It is the next two calls in turn. */
ql_status ql_grid_exchange(ql_grid *grid, const ql_array *arrays, size_t count, ql_time deadline);
/* Waits for no neighbour. Until the end, do not write to these arrays or read their halos. */
ql_status ql_grid_exchange_begin(ql_grid *grid, const ql_array *arrays, size_t count);
/* After QL_TIMEOUT, from this or any call that exchanges, the exchange is still open: call this again.
 * A ql_grid_loop is then partly done, and may not be repeated. Once the nodes have exchanged different
 * arrays, no further exchange works. */
ql_status ql_grid_exchange_end(ql_grid *grid, ql_time deadline);

/* ql_array_loop over this node's share of `range`, which may reach into the walls. Each of the grid's arrays
 * that the body reads with a reach, or through a section, has its halo filled first. The cells that need no
 * halo are computed while the messages travel. */
ql_status ql_grid_loop(ql_grid *grid, ql_range range, ql_loop_body *body, void *arg, ql_time deadline);

/* ---- Whole arrays ---- */

/* These copy between each node's block of `array`, and `whole`, which covers the grid's range and has the
 * same type. `whole` is used only at the root. Halos are left alone. */
ql_status ql_grid_scatter(ql_grid *grid, int root, ql_array whole, ql_array array, ql_time deadline);
ql_status ql_grid_gather(ql_grid *grid, int root, ql_array array, ql_array whole, ql_time deadline);

/* Every node gets the bits that ql_array_sum, ql_array_dot or ql_array_extremes would give for the elements
 * in `range`, were they all in one place. */
ql_status ql_grid_sum(ql_grid *grid, ql_range range, ql_array a, double *real, double *imaginary,
                      ql_time deadline);
ql_status ql_grid_dot(ql_grid *grid, ql_range range, ql_array a, ql_array b, double *real, double *imaginary,
                      ql_time deadline);
ql_status ql_grid_extremes(ql_grid *grid, ql_range range, ql_array a, double *least, double *greatest,
                           ql_time deadline);

#ifdef __cplusplus
}
#endif

#endif
