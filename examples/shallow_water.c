/* A dam breaks in a periodic basin: the shallow water equations, by the method of Lax and Friedrichs.
 *
 *     cc -O3 -march=native -ffp-contract=off shallow_water.c -o shallow_water \
 *         $(pkg-config --cflags --libs quadlink) -lm
 *     quadlink launch --topology torus:2x2 -- ./shallow_water
 *
 * It prints the same on any topology. It fails unless no water is lost, and the depth at the dam is that of
 * Stoker's exact solution. */
#include <math.h>
#include <quadlink/grid.h>
#include <stdio.h>

enum { SIDE = 200, STEPS = 70 }; /* cells of a metre, and steps of a tenth of a second */
static const double gravity = 9.81, half_step = 0.05;
static const double stoker_depth = 1.45384; /* between the two waves, for depths of 2 and 1 */

typedef struct {
    ql_array depth, flow_x, flow_y;
} water;

/* The deep water is a diagonal band, so that it flows along both axes. */
static void fill(ql_loop *loop, void *arg) {
    const water *state = arg;
    QL_WRITES(loop, double, h, state->depth);
    QL_FOR(loop, y, x)
        QL_AT(h, y, x) = (x + y) % SIDE < SIDE / 2 ? 2 : 1;
}

/* What one cell gives to the neighbour that lies `ahead` (1) or behind (-1) along an axis. */
typedef struct {
    double depth, along, across;
} share;

static inline share share_of(double h, double along, double across, double ahead) {
    double kept = 0.25 + ahead * half_step * along / h;
    return (share){h * kept, along * kept + ahead * half_step * gravity / 2 * h * h, across * kept};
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

static int simulate(ql_node *node, void *unused) {
    (void)unused;
    ql_range basin = QL_SHAPE(SIDE, SIDE), dam = {2, {0, SIDE / 2}, {1, SIDE / 2 + 1}};
    ql_grid_settings settings = {.range = basin, .halo = {1, 1}, .periodic = {true, true}};
    ql_grid *grid;
    water states[2] = {0};
    bool ok = ql_grid_new(node, &settings, &grid, QL_FOREVER) == QL_OK && make_water(grid, &states[0]) &&
              make_water(grid, &states[1]) && ql_grid_loop(grid, basin, fill, states, QL_FOREVER) == QL_OK;
    for (int i = 0; ok && i < STEPS; i++) {
        ok = ql_grid_loop(grid, basin, step, states, QL_FOREVER) == QL_OK;
        water old = states[0];
        states[0] = states[1];
        states[1] = old;
    }

    double volume = 0, depth = 0, flow = 0;
    ok = ok && ql_grid_sum(grid, basin, states->depth, &volume, NULL, QL_FOREVER) == QL_OK &&
         ql_grid_sum(grid, dam, states->depth, &depth, NULL, QL_FOREVER) == QL_OK &&
         ql_grid_dot(grid, basin, states->flow_x, states->flow_y, &flow, NULL, QL_FOREVER) == QL_OK;
    if (!ok)
        fprintf(stderr, "%s\n", ql_error_text());
    else if (ql_node_id(node) == 0)
        printf("volume %.17g, depth at the dam %.17g, product of the flows %.17g\n", volume, depth, flow);
    ql_grid_free(grid);
    return ok && fabs(volume / (1.5 * SIDE * SIDE) - 1) < 1e-13 && fabs(depth / stoker_depth - 1) < 0.01 ? 0
                                                                                                         : 1;
}

int main(void) {
    return ql_node_main(simulate, NULL);
}
