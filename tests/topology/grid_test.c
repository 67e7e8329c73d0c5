/* Spread arrays, on random topologies, shapes and halos, against the same arrays in one place. */
#include "support/property.h"
#include "topology/network.h"

#include <quadlink/grid.h>
#include <quadlink/internal/array.h>
#include <string.h>

typedef struct {
    const char *description;
    int rows, columns; /* of blocks, for a rank above 1 */
} network;

static const network networks[] = {
    {"chain:1", 1, 1},   {"chain:2", 2, 1},   {"chain:5", 5, 1},  {"ring:2", 2, 1},      {"ring:4", 4, 1},
    {"mesh:3x2", 2, 3},  {"mesh:4x1", 1, 4},  {"mesh:3x3", 3, 3}, {"torus:1x1", 1, 1},   {"torus:2x2", 2, 2},
    {"torus:1x3", 3, 1}, {"torus:4x3", 3, 4}, {"tree:7", 7, 1},   {"hypercube:3", 8, 1},
};

/* The indices of a range's nth cell, as a range. */
static ql_range cell_of(ql_range range, size_t number) {
    for (int axis = range.rank - 1; axis >= 0; axis--) {
        size_t length = (size_t)ql_range_length(&range, axis);
        range.end[axis] = (range.first[axis] += (ptrdiff_t)(number % length)) + 1;
        number /= length;
    }
    return range;
}

/* The same for every image of a cell, and exact in a float. */
static double value_at(const ql_grid_settings *settings, ql_range cell) {
    ptrdiff_t value = 0;
    for (int axis = 0; axis < cell.rank; axis++) {
        ptrdiff_t index = cell.first[axis] - settings->range.first[axis];
        ptrdiff_t length = ql_range_length(&settings->range, axis);
        value = 64 * value + 3 + (settings->periodic[axis] ? (index + length) % length : index);
    }
    return (double)value;
}

/* Along how many axes the cell lies outside the block; walls count only if asked for. */
static int axes_outside(const ql_grid_settings *settings, ql_range block, ql_range cell, bool walls) {
    int count = 0;
    for (int axis = 0; axis < cell.rank; axis++) {
        ptrdiff_t index = cell.first[axis], first = settings->range.first[axis],
                  end = settings->range.end[axis];
        bool wall = !settings->periodic[axis] && (index < first || index >= end);
        count += (index < block.first[axis] || index >= block.end[axis]) && (walls || !wall);
    }
    return count;
}

static int fill_halos(ql_node *node, void *arg) {
    const ql_grid_settings *settings = arg;
    ql_grid *grid;
    ql_array arrays[2], whole = {0};
    REQUIRE(ql_grid_new(node, settings, &grid, QL_FOREVER) == QL_OK);
    REQUIRE(ql_grid_array(grid, QL_FLOAT, &arrays[0]) == QL_OK &&
            ql_grid_array(grid, QL_DOUBLE, &arrays[1]) == QL_OK);
    ql_range block = ql_grid_block(grid), held = arrays[0].range;
    for (size_t i = 0; i < ql_range_size(&held); i++) {
        ql_range cell = cell_of(held, i);
        double value = axes_outside(settings, block, cell, false) ? -1 : value_at(settings, cell);
        *(float *)ql_array_part(&arrays[0], &cell).data = (float)value;
        *(double *)ql_array_part(&arrays[1], &cell).data = value / 7;
    }
    REQUIRE(ql_grid_exchange(grid, arrays, 2, QL_FOREVER) == QL_OK);
    for (size_t i = 0; i < ql_range_size(&held); i++) {
        ql_range cell = cell_of(held, i);
        if (settings->skip_corners && axes_outside(settings, block, cell, true) > 1)
            continue;
        REQUIRE(*(float *)ql_array_part(&arrays[0], &cell).data == value_at(settings, cell));
        REQUIRE(*(double *)ql_array_part(&arrays[1], &cell).data == value_at(settings, cell) / 7);
    }

    int root = ql_node_count(node) / 2;
    double spread[4], alone[4], doubled;
    REQUIRE(ql_grid_sum(grid, settings->range, arrays[1], &spread[0], NULL, QL_FOREVER) == QL_OK);
    REQUIRE(ql_grid_dot(grid, settings->range, arrays[1], arrays[1], &spread[1], NULL, QL_FOREVER) == QL_OK);
    REQUIRE(ql_grid_extremes(grid, settings->range, arrays[1], &spread[2], &spread[3], QL_FOREVER) == QL_OK);
    REQUIRE(ql_node_id(node) != root || ql_array_new(QL_DOUBLE, settings->range, &whole) == QL_OK);
    REQUIRE(ql_grid_gather(grid, root, arrays[1], whole, QL_FOREVER) == QL_OK);
    if (whole.data) {
        for (size_t i = 0; i < ql_range_size(&whole.range); i++)
            REQUIRE(((double *)whole.data)[i] == value_at(settings, cell_of(whole.range, i)) / 7);
        REQUIRE(ql_array_sum(whole, &alone[0], NULL) == QL_OK &&
                ql_array_dot(whole, whole, &alone[1], NULL) == QL_OK);
        REQUIRE(ql_array_extremes(whole, &alone[2], &alone[3]) == QL_OK &&
                ql_array_scale(whole, 2, whole) == QL_OK);
        for (int i = 0; i < 4; i++)
            REQUIRE(spread[i] == alone[i]);
    }
    REQUIRE(ql_grid_scatter(grid, root, whole, arrays[1], QL_FOREVER) == QL_OK);
    for (size_t i = 0; i < ql_range_size(&block); i++) {
        ql_range cell = cell_of(block, i);
        doubled = *(double *)ql_array_part(&arrays[1], &cell).data;
        REQUIRE(doubled == 2 * (value_at(settings, cell) / 7));
    }
    ql_array_free(&whole);
    ql_grid_free(grid);
    return 0;
}

static ql_settings any_schedule(dice *rolls) {
    return roll_one_in(rolls, 8) ? ON_THREADS : (ql_settings){.virtual_clock = true, .seed = roll(rolls)};
}

static void halos_hold_their_owners_cells(dice *rolls) {
    network chosen = roll_among(rolls, networks);
    ql_grid_settings settings = {.range.rank = roll_between(rolls, 1, 3),
                                 .skip_corners = roll_one_in(rolls, 4)};
    ptrdiff_t lengths[3][12];
    for (int axis = 0; axis < settings.range.rank; axis++) {
        int parts = settings.range.rank == 1 ? chosen.rows * chosen.columns
                    : axis == 0              ? chosen.rows
                    : axis == 1              ? chosen.columns
                                             : 1;
        int halo = roll_between(rolls, 0, 2);
        settings.halo[axis] = halo;
        settings.periodic[axis] = roll_one_in(rolls, 2);
        settings.range.first[axis] = settings.range.end[axis] = roll_between(rolls, -5, 5);
        for (int part = 0; part < parts; part++)
            settings.range.end[axis] += lengths[axis][part] = roll_between(rolls, part ? halo : 2, 4);
        if (axis < 2 && roll_one_in(rolls, 2))
            settings.lengths[axis] = lengths[axis];
    }
    assert_ok(run_network(chosen.description, any_schedule(rolls), fill_halos, &settings));
}

typedef struct {
    ql_grid_settings settings;
    bool shifted;
    double result;
} diffusion;

static void begin_unevenly(ql_loop *loop, void *array) {
    QL_WRITES(loop, double, out, *(ql_array *)array);
    QL_FOR(loop, y, x)
        QL_AT(out, y, x) = 1.0 / (double)(9 + 3 * y + x * x);
}

static void mix_corners(ql_loop *loop, void *arg) {
    const ql_array *arrays = arg;
    QL_READS(loop, double, old, arrays[0], 2);
    QL_READS(loop, double, other, arrays[2], 0);
    QL_WRITES(loop, double, next, arrays[1]);
    QL_FOR(loop, y, x)
        QL_AT(next, y, x) += QL_AT(old, y - 2, x + 1) * QL_AT(old, y + 1, x - 2) +
                             QL_AT(old, y + 2, x + 2) / 3 - QL_AT(other, y, x);
}

static int diffuse(ql_node *node, void *arg) {
    diffusion *run = arg;
    ql_range range = run->settings.range, walled = range;
    ql_grid *grid;
    ql_array a, b;
    REQUIRE(ql_grid_new(node, &run->settings, &grid, QL_FOREVER) == QL_OK);
    REQUIRE(ql_grid_array(grid, QL_DOUBLE, &a) == QL_OK && ql_grid_array(grid, QL_DOUBLE, &b) == QL_OK);
    for (int axis = 0; axis < 2; axis++)
        if (!run->settings.periodic[axis])
            walled = ql_range_along(walled, axis, -2, range.end[axis] + 2);
    REQUIRE(ql_grid_loop(grid, walled, begin_unevenly, &a, QL_FOREVER) == QL_OK);
    for (int step = 0; step < 4; step++) {
        ql_array arrays[] = {step % 2 ? b : a, step % 2 ? a : b, {0}};
        arrays[2] = ql_array_shift(arrays[0], 0, run->shifted);
        REQUIRE(ql_grid_loop(grid, ql_range_grow(range, step == 2 ? -3 : 0), mix_corners, arrays,
                             QL_FOREVER) == QL_OK);
    }
    double result;
    REQUIRE(ql_grid_dot(grid, walled, a, b, &result, NULL, QL_FOREVER) == QL_OK);
    if (ql_node_id(node) == 0)
        run->result = result;
    ql_grid_free(grid);
    return 0;
}

static void loops_give_the_same_bits_anywhere(dice *rolls) {
    diffusion run = {.settings = {.halo = {2, 2}}, .shifted = roll_one_in(rolls, 3)};
    run.settings.range = QL_SHAPE(16, 8);
    for (int axis = 0; axis < 2; axis++) {
        run.settings.range.end[axis] += roll_between(rolls, 0, axis ? 70 : 30);
        run.settings.periodic[axis] = roll_one_in(rolls, 2);
    }
    assert_ok(run_network("chain:1", SIMULATED, diffuse, &run));
    double alone = run.result;
    run.result = 0;
    assert_ok(run_network(roll_among(rolls, networks).description, any_schedule(rolls), diffuse, &run));
    assert_true(alone != 0 && run.result == alone);
}

#define REFUSED(call, text) REQUIRE((call) == QL_MISUSE && strstr(ql_error_text(), text))

static int make_mistakes(ql_node *node, void *unused) {
    (void)unused;
    int id = ql_node_id(node);
    ql_grid *grid;
    ql_grid_settings settings = {.range = QL_SHAPE(5 + id, 4), .halo = {1, 1}},
                     thin = {.range = QL_SHAPE(3), .halo = {2}};
    REFUSED(ql_grid_new(node, &settings, &grid, QL_FOREVER), "different settings");
    REFUSED(ql_grid_new(node, &thin, &grid, QL_FOREVER), "one of 1 is thinner than the halo of 2");
    thin.lengths[0] = (ptrdiff_t[]){2, 2};
    REFUSED(ql_grid_new(node, &thin, &grid, QL_FOREVER), "must add up to its 3 cells");
    settings.range = QL_SHAPE(6, 4);
    ql_array arrays[3];
    REQUIRE(ql_grid_new(node, &settings, &grid, QL_FOREVER) == QL_OK);
    for (int i = 0; i < 3; i++)
        REQUIRE(ql_grid_array(grid, QL_DOUBLE, &arrays[i]) == QL_OK);

    double sum;
    ql_array bare = ql_array_section(arrays[0], ql_grid_block(grid));
    REFUSED(ql_grid_exchange(grid, &bare, 1, QL_FOREVER), "array 0 of the exchange: it has the indices");
    REFUSED(ql_grid_exchange_end(grid, QL_FOREVER), "no exchange to end");
    REFUSED(ql_grid_loop(grid, settings.range, mix_corners, arrays, QL_FOREVER), "old has the indices");
    REFUSED(ql_grid_sum(grid, QL_SHAPE(8, 4), bare, &sum, NULL, QL_FOREVER), "but 0 to 7 are needed");
    REFUSED(ql_grid_gather(grid, 0, bare, bare, QL_FOREVER),
            id == 0 ? "the whole array has" : "another node");

    REQUIRE(ql_array_fill(bare, id + 1) == QL_OK && ql_sleep(id * QL_SECOND) == QL_OK);
    REQUIRE(ql_grid_exchange_begin(grid, arrays, 1) == QL_OK);
    REFUSED(ql_grid_exchange_begin(grid, arrays, 1), "has not ended");
    REQUIRE(id == 1 || ql_grid_exchange_end(grid, ql_after(QL_MILLISECOND)) == QL_TIMEOUT);
    REQUIRE(ql_grid_exchange_end(grid, QL_FOREVER) == QL_OK &&
            *QL_ELEMENT(double, arrays[0], 3 - id, 0) == 2 - id);
    REFUSED(ql_grid_exchange(grid, arrays, (size_t)id + 1, QL_FOREVER), "must exchange the same arrays");
    ql_grid_free(grid);
    return 0;
}

/* It reads a section that on an inner node is the whole array, and writes one with a stride. */
static void add_neighbours(ql_loop *loop, void *arg) {
    const ql_array *arrays = arg;
    QL_READS(loop, double, u, arrays[0], 1);
    QL_READS(loop, double, w, ql_array_section(arrays[1], ql_range_common(arrays[1].range, QL_SHAPE(6, 9))),
             0);
    QL_WRITES(loop, double, sum, ql_array_real(arrays[2]));
    QL_FOR(loop, y, x)
        QL_AT(sum, y, x) = QL_AT(u, y, x - 1) + QL_AT(u, y, x + 1) + QL_AT(w, y, x);
}

static int loop_over_sections(ql_node *node, void *arg) {
    (void)arg;
    ql_range plate = QL_SHAPE(6, 9);
    ql_grid *grid;
    ql_array arrays[3];
    REQUIRE(ql_grid_new(node, &(ql_grid_settings){.range = plate, .halo = {1, 1}}, &grid, QL_FOREVER) ==
            QL_OK);
    for (int i = 0; i < 3; i++)
        REQUIRE(ql_grid_array(grid, i < 2 ? QL_DOUBLE : QL_COMPLEX_DOUBLE, &arrays[i]) == QL_OK &&
                ql_array_fill(arrays[i], i < 2 ? i + 1 : 0) == QL_OK);
    double real, imaginary;
    REQUIRE(ql_grid_loop(grid, plate, add_neighbours, arrays, QL_FOREVER) == QL_OK);
    REQUIRE(ql_grid_sum(grid, plate, arrays[2], &real, &imaginary, QL_FOREVER) == QL_OK);
    REQUIRE(real == 4 * 6 * 9 && imaginary == 0);
    ql_grid_free(grid);
    return 0;
}

static void sections_give_the_same_on_any_node(void **state) {
    (void)state;
    assert_ok(run_network("mesh:3x3", SIMULATED, loop_over_sections, NULL));
    assert_ok(run_network("mesh:9x1", SIMULATED, loop_over_sections, NULL));
}

static void mistakes_are_named(void **state) {
    (void)state;
    assert_ok(run_network("chain:2", SIMULATED, make_mistakes, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        property_test(halos_hold_their_owners_cells, 250),
        property_test(loops_give_the_same_bits_anywhere, 100),
        cmocka_unit_test(sections_give_the_same_on_any_node),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
