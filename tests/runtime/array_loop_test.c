/* Users' loops over arrays: what they compute, and what they are refused. */
#include "runtime/scenario.h"

#include <complex.h>
#include <quadlink/array.h>

typedef struct {
    ql_array in, out;
    ptrdiff_t offset;
} arrays;

static void number_cells(ql_loop *loop, void *arg) {
    QL_WRITES(loop, double, out, ((arrays *)arg)->out);
    QL_FOR(loop, z, y, x)
        QL_AT(out, z, y, x) = (double)(z * z + 3 * y * y + 5 * x * x);
}

static void laplacian(ql_loop *loop, void *arg) {
    const arrays *both = arg;
    QL_READS(loop, double, in, both->in, 1);
    QL_WRITES(loop, double, out, both->out);
    QL_FOR(loop, z, y, x)
        QL_AT(out, z, y, x) += QL_AT(in, z - 1, y, x) + QL_AT(in, z + 1, y, x) + QL_AT(in, z, y - 1, x) +
                               QL_AT(in, z, y + 1, x) + QL_AT(in, z, y, x - 1) + QL_AT(in, z, y, x + 1) -
                               6 * QL_AT(in, z, y, x);
}

/* The shapes are cut along each axis in turn, and the transposed array is copied for the loop. */
static void a_stencil_visits_each_cell_once(void *unused) {
    (void)unused;
    const ql_range shapes[] = {QL_SHAPE(33, 33, 33), QL_SHAPE(2, 130, 130), QL_SHAPE(3, 3, 3700)};
    for (int i = 0; i < 3; i++) {
        ql_array in, out;
        ql_range range = shapes[i];
        expect_ok(ql_array_new(QL_DOUBLE, ql_range_grow(range, 1), &in));
        expect_ok(ql_array_new(QL_DOUBLE, range, &out));
        expect_ok(ql_array_loop(in.range, number_cells, &(arrays){.out = in}));
        expect_ok(ql_array_loop(range, laplacian,
                                &(arrays){.in = in, .out = ql_array_transpose(out, 0, i ? 0 : 2)}));
        double least, greatest;
        expect_ok(ql_array_extremes(out, &least, &greatest));
        expect(least == 18 && greatest == 18);
        ql_array_free(&in);
        ql_array_free(&out);
    }
}

static void difference(ql_loop *loop, void *arg) {
    const arrays *both = arg;
    QL_READS_WITHIN(loop, float, in, both->in, {0, 1});
    QL_WRITES(loop, float, out, both->out);
    QL_FOR(loop, i)
        QL_AT(out, i) = QL_AT(in, i + both->offset) - QL_AT(in, i);
}

static void square_twice(ql_loop *loop, void *arg) {
    const arrays *both = arg;
    QL_READS(loop, ql_complex_float, in, both->in, 0);
    QL_WRITES(loop, ql_complex_float, out, both->out);
    QL_FOR(loop, i, j, k, l)
        for (int times = 0; times < 2; times++)
            QL_AT(out, i, j, k, l) = ql_times(QL_AT(in, i, j, k, l), QL_AT(in, i, j, k, l));
}

static void sections_of_one_array_may_meet_where_that_is_safe(void **state) {
    (void)state;
    float cells[] = {1, 0, 4, 0, 9, 0, 16};
    ql_array all = ql_array_wrap(cells, QL_FLOAT, QL_SHAPE(7));
    arrays both = {ql_array_slice(all, 0, 0, 7, 2), ql_array_slice(all, 0, 1, 7, 2), 1};
    assert_ok(ql_array_loop(QL_SHAPE(3), difference, &both));
    assert_memory_equal(cells, ((float[]){1, 3, 4, 5, 9, 7, 16}), sizeof cells);

    ql_complex_float numbers[] = {1 + I, 5, 2 * I};
    both.in = both.out =
        ql_array_slice(ql_array_wrap(numbers, QL_COMPLEX_FLOAT, QL_SHAPE(1, 1, 1, 3)), 3, 0, 3, 2);
    assert_ok(ql_array_loop(both.in.range, square_twice, &both));
    assert_true(numbers[0] == -4 && numbers[1] == 5 && numbers[2] == 16);
}

static void fickle(ql_loop *loop, void *arg) {
    arrays *both = arg;
    QL_WRITES(loop, float, out, both->offset++ ? both->in : both->out);
    QL_FOR(loop, i)
        QL_AT(out, i) = 1;
}

static void wrong_loops_are_refused(void **state) {
    (void)state;
    float in[5] = {1, 2, 4, 8, 16}, out[5] = {0};
    ql_array a = ql_array_wrap(in, QL_FLOAT, QL_SHAPE(5)), b = ql_array_wrap(out, QL_FLOAT, QL_SHAPE(5));
    assert_fails(ql_array_loop(QL_SHAPE(5), difference, &(arrays){a, b, 1}), QL_MISUSE,
                 "in has the indices 0 to 4 along axis 0, but 0 to 5 are needed");
    assert_fails(ql_array_loop(QL_SHAPE(4), difference, &(arrays){a, a, 1}), QL_MISUSE,
                 "writes out, which overlaps in");
    assert_fails(ql_array_loop(QL_SHAPE(2, 2), difference, &(arrays){a, b, 1}), QL_MISUSE, "in has rank 1");
    assert_fails(ql_array_loop(QL_SHAPE(4), number_cells, &(arrays){a, b, 1}), QL_MISUSE,
                 "out holds floats, but the loop declares doubles");
    assert_fails(ql_array_loop(QL_SHAPE(1), number_cells,
                               &(arrays){.out = ql_array_wrap(out, QL_DOUBLE, QL_SHAPE(1))}),
                 QL_MISUSE, "QL_FOR has rank 3, but the loop's range has rank 1");
    assert_fails(ql_array_loop(QL_SHAPE(4), difference, &(arrays){a, ql_array_slice(b, 0, 0, 9, 1), 1}),
                 QL_MISUSE, "cannot use out: a section needs index 8");
    assert_fails(ql_array_loop(QL_SHAPE(4), fickle, &(arrays){a, b, 0}), QL_MISUSE, "did not declare out");
    assert_fails(ql_array_loop(QL_SHAPE(4), NULL, NULL), QL_MISUSE, "NULL");
    assert_ok(ql_array_loop(QL_SHAPE(0), difference, &(arrays){a, b, 1}));
    assert_true(in[0] == 1 && out[0] == 0);
    assert_fails(ql_array_loop(QL_SHAPE(4), difference, &(arrays){a, b, -1000000}), QL_MISUSE,
                 "uses in at an offset of -1000000 along axis 0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_threads(1, a_stencil_visits_each_cell_once),
        on_threads(3, a_stencil_visits_each_cell_once),
        cmocka_unit_test(sections_of_one_array_may_meet_where_that_is_safe),
        cmocka_unit_test(wrong_loops_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
