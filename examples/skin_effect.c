/* An alternating magnetic field soaks into a square metal bar. Its complex amplitude H obeys
 * div grad H = 2i H / depth^2, where `depth` is the skin depth, and is found by Jacobi's method.
 *
 *     cc -O3 -march=native -ffp-contract=off skin_effect.c -o skin_effect \
 *         $(pkg-config --cflags --libs quadlink) -lm
 *     quadlink launch --topology mesh:2x2 -- ./skin_effect
 *
 * It prints the same on any topology. It fails unless the field one skin depth under the middle of a face
 * has fallen by a factor of e and lags by a radian, as it does in a thick plate. */
#include <complex.h>
#include <quadlink/grid.h>
#include <stdio.h>

enum { SIDE = 47, SKIN_DEPTH = 4, SWEEPS_PER_CHECK = 200 }; /* lengths are in cells */

static void sweep(ql_loop *loop, void *arg) {
    const ql_array *fields = arg;
    const ql_complex weight = ql_over(1, 4 + 2.0 * I / (SKIN_DEPTH * SKIN_DEPTH));
    QL_READS(loop, ql_complex, old, fields[0], 1);
    QL_WRITES(loop, ql_complex, next, fields[1]);
    QL_FOR(loop, y, x)
        QL_AT(next, y, x) = ql_times(weight, QL_AT(old, y - 1, x) + QL_AT(old, y + 1, x) +
                                                 QL_AT(old, y, x - 1) + QL_AT(old, y, x + 1));
}

/* The walls round the grid are the bar's surface, where the field stays 1. */
static bool make_field(ql_grid *grid, ql_array *field) {
    return ql_grid_array(grid, QL_COMPLEX_DOUBLE, field) == QL_OK && ql_array_fill(*field, 1) == QL_OK;
}

static int solve(ql_node *node, void *unused) {
    (void)unused;
    ql_range bar = QL_SHAPE(SIDE, SIDE), probe = {2, {SKIN_DEPTH - 1, SIDE / 2}, {SKIN_DEPTH, SIDE / 2 + 1}};
    ql_grid *grid;
    ql_array fields[2] = {0}, changes;
    bool ok =
        ql_grid_new(node, &(ql_grid_settings){.range = bar, .halo = {1, 1}}, &grid, QL_FOREVER) == QL_OK &&
        make_field(grid, &fields[0]) && make_field(grid, &fields[1]) && make_field(grid, &changes);
    int sweeps = 0;
    for (double change = 1; ok && change > 1e-5;) {
        ok = ql_grid_loop(grid, bar, sweep, fields, QL_FOREVER) == QL_OK;
        if (ok && ++sweeps % SWEEPS_PER_CHECK == 0)
            ok = ql_array_subtract(changes, fields[1], fields[0]) == QL_OK &&
                 ql_grid_extremes(grid, bar, changes, NULL, &change, QL_FOREVER) == QL_OK;
        ql_array old = fields[0];
        fields[0] = fields[1];
        fields[1] = old;
    }

    double real = 0, imaginary = 0;
    ok = ok && ql_grid_sum(grid, probe, fields[0], &real, &imaginary, QL_FOREVER) == QL_OK;
    if (!ok)
        fprintf(stderr, "%s\n", ql_error_text());
    else if (ql_node_id(node) == 0)
        printf("after %d sweeps, the field at one skin depth is %.17g%+.17gi\n", sweeps, real, imaginary);
    ql_grid_free(grid);
    return ok && cabs((real + imaginary * I) / cexp(-1 - I) - 1) < 0.02 ? 0 : 1;
}

int main(void) {
    return ql_node_main(solve, NULL);
}
