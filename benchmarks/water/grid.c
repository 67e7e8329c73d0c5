/* bench_water SIDE STEPS: shallow water on a grid, as a node program. */
#include "water.h"

#include <inttypes.h>
#include <quadlink/grid.h>
#include <stdio.h>
#include <stdlib.h>

static long side, steps;

typedef struct {
    ql_array depth, flow_x, flow_y;
} water;

static void fill(ql_loop *loop, void *arg) {
    QL_WRITES(loop, double, h, ((water *)arg)->depth);
    QL_FOR(loop, y, x)
        QL_AT(h, y, x) = first_depth(side, y, x);
}

static void step(ql_loop *loop, void *arg) {
    const water *old = arg, *next = old + 1;
    QL_READS(loop, double, h, old->depth, 1);
    QL_READS(loop, double, p, old->flow_x, 1);
    QL_READS(loop, double, q, old->flow_y, 1);
    QL_WRITES(loop, double, next_h, next->depth);
    QL_WRITES(loop, double, next_p, next->flow_x);
    QL_WRITES(loop, double, next_q, next->flow_y);
    QL_FOR(loop, y, x) {
        share west = share_of(QL_AT(h, y, x - 1), QL_AT(p, y, x - 1), QL_AT(q, y, x - 1), 1);
        share east = share_of(QL_AT(h, y, x + 1), QL_AT(p, y, x + 1), QL_AT(q, y, x + 1), -1);
        share north = share_of(QL_AT(h, y - 1, x), QL_AT(q, y - 1, x), QL_AT(p, y - 1, x), 1);
        share south = share_of(QL_AT(h, y + 1, x), QL_AT(q, y + 1, x), QL_AT(p, y + 1, x), -1);
        QL_AT(next_h, y, x) = west.depth + east.depth + north.depth + south.depth;
        QL_AT(next_p, y, x) = west.along + east.along + north.across + south.across;
        QL_AT(next_q, y, x) = west.across + east.across + north.along + south.along;
    }
}

static bool make_water(ql_grid *grid, water *state) {
    return ql_grid_array(grid, QL_DOUBLE, &state->depth) == QL_OK &&
           ql_grid_array(grid, QL_DOUBLE, &state->flow_x) == QL_OK &&
           ql_grid_array(grid, QL_DOUBLE, &state->flow_y) == QL_OK;
}

static void add_digests(void *total, const void *next, size_t size, void *unused) {
    (void)size, (void)unused;
    *(uint64_t *)total += *(const uint64_t *)next;
}

static int simulate(ql_node *node, void *unused) {
    (void)unused;
    ql_grid_settings settings = {.range = QL_SHAPE(side, side), .halo = {1, 1}, .periodic = {true, true}};
    ql_grid *grid;
    water states[2] = {0};
    bool ok = ql_grid_new(node, &settings, &grid, QL_FOREVER) == QL_OK && make_water(grid, &states[0]) &&
              make_water(grid, &states[1]) &&
              ql_grid_loop(grid, settings.range, fill, states, QL_FOREVER) == QL_OK;
    ql_time start = 0;
    for (long i = -WARM_UP_STEPS; ok && i < steps; i++) {
        if (i == 0)
            start = ql_now();
        ok = ql_grid_loop(grid, settings.range, step, states, QL_FOREVER) == QL_OK;
        water old = states[0];
        states[0] = states[1];
        states[1] = old;
    }
    double microseconds = (double)(ql_now() - start) / QL_MICROSECOND / (double)steps;

    uint64_t digest = 0;
    ql_range block = ql_grid_block(grid);
    for (long y = block.first[0]; ok && y < block.end[0]; y++)
        for (long x = block.first[1]; x < block.end[1]; x++)
            digest += digest_of(*QL_ELEMENT(double, states->depth, y, x), side, y, x);
    ok = ok && ql_reduce(node, 0, &digest, &digest, sizeof digest, add_digests, NULL, QL_FOREVER) == QL_OK;
    if (ok && ql_node_id(node) == 0)
        printf("%.2f %" PRIx64 "\n", microseconds, digest);
    ql_grid_free(grid);
    return !ok;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    side = strtol(argv[1], NULL, 10);
    steps = strtol(argv[2], NULL, 10);
    return ql_node_main(simulate, NULL);
}
