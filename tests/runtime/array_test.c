/* Arrays, their sections and whole-array operations, against what one element at a time gives. */
#include "runtime/scenario.h"
#include "support/property.h"

#include <complex.h>
#include <math.h>
#include <quadlink/internal/array.h>
#include <quadlink/internal/simd.h>
#include <string.h>

static const ql_element_type types[] = {QL_FLOAT, QL_DOUBLE, QL_COMPLEX_FLOAT, QL_COMPLEX_DOUBLE};

/* Counts through the elements as C would. */
static char *address(ql_array array, size_t number) {
    ptrdiff_t offset = 0;
    for (int axis = array.range.rank - 1; axis >= 0; number /= (size_t)ql_range_length(&array.range, axis--))
        offset += (ptrdiff_t)number % ql_range_length(&array.range, axis) * array.stride[axis];
    return (char *)array.data + offset * ql_element_size(array.type);
}

static ql_complex get(ql_array array, size_t number) {
    void *at = address(array, number);
    return array.type == QL_FLOAT           ? (ql_complex) * (float *)at
           : array.type == QL_DOUBLE        ? (ql_complex) * (double *)at
           : array.type == QL_COMPLEX_FLOAT ? (ql_complex) * (ql_complex_float *)at
                                            : *(ql_complex *)at;
}

static void sections_name_the_right_elements(void **state) {
    (void)state;
    double cells[3][4][5];
    ql_array a = ql_array_wrap(cells, QL_DOUBLE, QL_SHAPE(3, 4, 5));
    assert_ptr_equal(QL_ELEMENT(double, a, 2, 1, 4), &cells[2][1][4]);
    assert_ptr_equal(QL_ELEMENT(double, ql_array_section(a, ql_range_grow(a.range, -1)), 1, 2, 3),
                     &cells[1][2][3]);
    assert_ptr_equal(QL_ELEMENT(double, ql_array_slice(a, 2, 4, -1, -2), 1, 1, 2), &cells[1][1][0]);
    assert_ptr_equal(QL_ELEMENT(double, ql_array_pick(a, 1, 3), 2, 4), &cells[2][3][4]);
    assert_ptr_equal(QL_ELEMENT(double, ql_array_shift(a, 0, 2), -1, 0, 1), &cells[1][0][1]);
    assert_ptr_equal(QL_ELEMENT(double, ql_array_transpose(a, 0, 2), 4, 3, 1), &cells[1][3][4]);
    ql_array pairs = ql_array_wrap(cells, QL_COMPLEX_DOUBLE, QL_SHAPE(30));
    assert_ptr_equal(QL_ELEMENT(double, ql_array_imaginary(pairs), 1), &cells[0][0][3]);
    assert_ptr_equal(QL_ELEMENT(double, ql_array_real(pairs), 2), &cells[0][0][4]);
    assert_null(QL_ELEMENT(double, a, 0, 4, 0));
    assert_contains(ql_error_text(), "indices 0 to 3 along axis 1, but 4 to 4");
    assert_null(QL_ELEMENT(float, a, 0, 0, 0));
    assert_null(QL_ELEMENT(double, a, 0, 0));
    assert_null(QL_ELEMENT(double, a, 0, 0, PTRDIFF_MAX));
}

static void mistakes_are_named_and_write_nothing(void **state) {
    (void)state;
    ql_array a, huge;
    assert_ok(ql_array_new(QL_DOUBLE, QL_SHAPE(4, 6), &a));
    ql_array wrong = ql_array_transpose(ql_array_slice(a, 1, 0, 8, 2), 0, 1), folded = a;
    assert_fails(ql_array_fill(ql_array_pick(a, 2, 0), 1), QL_MISUSE,
                 "axis 2 of an array whose axes are 0 to 1");
    assert_fails(ql_array_fill(wrong, 1), QL_MISUSE,
                 "needs index 6 along axis 1, where the array has 0 to 5");
    assert_fails(ql_array_fill(ql_array_slice(a, 0, 0, 4, 0), 1), QL_MISUSE, "in steps of 0");
    assert_fails(ql_array_fill(ql_array_section(a, QL_SHAPE(4)), 1), QL_MISUSE, "has rank 1");
    assert_fails(ql_array_fill(ql_array_section(a, QL_SHAPE(4, -1)), 1), QL_MISUSE, "from 0 up to -1");
    assert_fails(ql_array_fill(ql_array_real(a), 1), QL_MISUSE, "only a complex array");
    assert_fails(ql_array_fill(a, I), QL_MISUSE, "cannot take the complex number 0+1i");
    assert_fails(ql_array_add(a, a, ql_array_transpose(a, 0, 1)), QL_MISUSE,
                 "the result is 4 by 6, and the second input is 6 by 4");
    assert_fails(ql_array_copy(a, ql_array_slice(a, 0, 3, -1, -1)), QL_MISUSE, "overlaps the input");
    assert_fails(ql_array_copy(a, ql_array_wrap(a.data, QL_COMPLEX_FLOAT, a.range)), QL_MISUSE,
                 "complex floats");
    assert_fails(ql_array_copy(a, ql_array_wrap(NULL, QL_DOUBLE, a.range)), QL_MISUSE, "data is NULL");
    folded.stride[0] = 5;
    assert_fails(ql_array_fill(folded, 1), QL_MISUSE, "may overlap itself");
    assert_fails(ql_array_new(QL_FLOAT, QL_SHAPE(1L << 40, 1L << 40), &huge), QL_MISUSE, "larger than any");
    assert_fails(ql_array_new(QL_FLOAT, QL_SHAPE(1L << 50), &huge), QL_NO_MEMORY, "the array");
    double least, greatest;
    assert_fails(ql_array_sum(ql_array_wrap(a.data, QL_COMPLEX_FLOAT, a.range), &least, NULL), QL_MISUSE,
                 "imaginary part is NULL");
    assert_ok(ql_array_extremes(a, &least, &greatest));
    assert_true(least == 0 && greatest == 0);
    ql_array_free(&a);
    assert_fails(ql_array_check(a), QL_MISUSE, "has been freed");
}

static ql_array any_view(dice *rolls, double *storage) {
    ql_array view = {.type = roll_among(rolls, types), .range.rank = roll_between(rolls, 1, QL_RANK_LIMIT)};
    view.data = (float *)storage + 600 + 2 * (ptrdiff_t)roll_between(rolls, 0, 12) + (view.type == QL_FLOAT);
    for (int axis = 0; axis < view.range.rank; axis++) {
        view.range.end[axis] = roll_between(rolls, 1, 4);
        view.stride[axis] = roll_between(rolls, -12, 12);
    }
    return view;
}

static void overlap_is_exact(dice *rolls) {
    static double storage[640];
    char used[sizeof storage] = {0};
    ql_array a = any_view(rolls, storage), b = any_view(rolls, storage);
    bool shared = false;
    for (size_t i = 0; i < ql_range_size(&a.range); i++)
        memset(used + (address(a, i) - (char *)storage), 1, (size_t)ql_element_size(a.type));
    for (size_t i = 0; i < ql_range_size(&b.range); i++)
        shared |=
            memchr(used + (address(b, i) - (char *)storage), 1, (size_t)ql_element_size(b.type)) != NULL;
    assert_int_equal(ql_arrays_overlap(a, b), shared);
}

/* A section of these lengths, within a new array of small whole numbers, whose arithmetic is exact. */
static ql_array any_section(dice *rolls, ql_element_type type, ql_range shape, ql_array *owner) {
    int turned = roll_one_in(rolls, 3) ? roll_between(rolls, 0, shape.rank - 1) : 0;
    ptrdiff_t steps[QL_RANK_LIMIT];
    ql_range outer = shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        steps[axis] = roll_one_in(rolls, 4) ? roll_among(rolls, ((int[]){-1, 2, -2})) : 1;
        outer.end[axis == 0        ? turned
                  : axis == turned ? 0
                                   : axis] = shape.end[axis] * (steps[axis] % 2 ? 1 : 2);
    }
    assert_ok(ql_array_new(type, outer, owner));
    for (size_t i = 0; i < ql_range_size(&outer) * (ql_element_is_complex(type) ? 2 : 1); i++) {
        int value = roll_between(rolls, 1, 99) * (roll_one_in(rolls, 2) ? 1 : -1);
        if (type == QL_FLOAT || type == QL_COMPLEX_FLOAT)
            ((float *)owner->data)[i] = (float)value;
        else
            ((double *)owner->data)[i] = value;
    }
    ql_array section = ql_array_transpose(*owner, 0, turned);
    for (int axis = 0; axis < shape.rank; axis++) {
        ptrdiff_t end = section.range.end[axis];
        section = ql_array_slice(section, axis, steps[axis] > 0 ? 0 : end - 1, steps[axis] > 0 ? end : -1,
                                 steps[axis]);
    }
    return ql_array_shift(section, 0, roll_between(rolls, -3, 3));
}

static void check_reductions(ql_array a, ql_array b) {
    ql_complex sum = 0, dot = 0;
    double least = INFINITY, greatest = -INFINITY, first, second;
    for (size_t i = 0; i < ql_range_size(&a.range); i++) {
        ql_complex z = get(a, i);
        double size = ql_element_is_complex(a.type) ? sqrt(creal(z * conj(z))) : creal(z);
        sum += z, dot += conj(z) * get(b, i);
        least = fmin(least, size), greatest = fmax(greatest, size);
    }
    assert_ok(ql_array_sum(a, &first, &second));
    assert_true(first == creal(sum) && second == cimag(sum));
    assert_ok(ql_array_dot(a, b, &first, &second));
    assert_true(first == creal(dot) && second == cimag(dot));
    assert_ok(ql_array_extremes(a, &first, &second));
    assert_true(first == least && second == greatest);
}

#define CHECK_EACH(call, value, tolerance)                                                                   \
    assert_ok(call);                                                                                         \
    for (size_t i = 0; i < ql_range_size(&shape); i++)                                                       \
    assert_true(cabs(get(out, i) - (value)) <= (tolerance)*cabs(value))

static void operations_agree_with_single_elements(dice *rolls) {
    ql_simd_force((ql_simd)roll_between(rolls, 0, 1));
    ql_element_type type = roll_among(rolls, types);
    ql_range shape = {.rank = roll_between(rolls, 1, QL_RANK_LIMIT)};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.end[axis] =
            roll_one_in(rolls, 30) ? 0 : roll_size(rolls, 1, shape.rank == 1 ? 1200 : 20 / shape.rank);
    ql_array owners[4], out = any_section(rolls, type, shape, &owners[0]);
    ql_array a = any_section(rolls, type, shape, &owners[1]), b = any_section(rolls, type, shape, &owners[2]);
    ql_array other = any_section(rolls, types[roll(rolls) % (type > QL_DOUBLE ? 4 : 2)], shape, &owners[3]);
    ql_complex factor = ql_element_is_complex(type) ? 3 - 2 * I : 3;
    CHECK_EACH(ql_array_fill(out, factor), factor, 0);
    CHECK_EACH(ql_array_copy(out, other), get(other, i), 0);
    CHECK_EACH(ql_array_add(out, a, b), get(a, i) + get(b, i), 0);
    CHECK_EACH(ql_array_subtract(out, a, b), get(a, i) - get(b, i), 0);
    CHECK_EACH(ql_array_multiply(out, a, b), get(a, i) * get(b, i), 0);
    CHECK_EACH(ql_array_divide(out, a, b), get(a, i) / get(b, i), type % 2 ? 1e-6 : 1e-15);
    CHECK_EACH(ql_array_scale(out, factor, a), factor * get(a, i), 0);
    CHECK_EACH(ql_array_add_scaled(out, out, factor, b), factor * (get(a, i) + get(b, i)), 0);
    check_reductions(a, b);
    for (int i = 0; i < 4; i++)
        ql_array_free(&owners[i]);
}

static double sum_of(double *terms, ptrdiff_t count) {
    double sum;
    assert_ok(ql_array_sum(ql_array_wrap(terms, QL_DOUBLE, QL_SHAPE(count)), &sum, NULL));
    return sum;
}

/* Terms of every size cancel, and leave two whose sum the processor rounds correctly. */
static void sums_are_rounded_once(dice *rolls) {
    ql_simd_force((ql_simd)roll_between(rolls, 0, 1));
    double terms[1402];
    int count = 2 + 2 * roll_size(rolls, 1, 700), low = roll_between(rolls, -1080, 1024);
    int high = roll_between(rolls, low, 1024), exponent = roll_between(rolls, -1080, 1024);
    terms[0] = ldexp(roll_share(rolls), exponent);
    terms[1] =
        ldexp(roll_one_in(rolls, 2) ? 1 : roll_share(rolls) - 0.5, exponent - roll_between(rolls, 1, 60));
    double expected = terms[0] + terms[1];
    for (int i = 2; i < count; i += 2)
        terms[i + 1] = -(terms[i] = ldexp(roll_share(rolls), roll_between(rolls, low, high)));
    for (int i = 1; i < count; i++) {
        int other = roll_between(rolls, 0, i);
        double kept = terms[i];
        terms[i] = terms[other], terms[other] = kept;
    }
    assert_true(sum_of(terms, count) == expected);
}

static void reductions_at_the_edges_of_doubles(void **state) {
    (void)state;
    assert_true(sum_of((double[]){1, 0x1p-53, 0x1p-1074}, 3) == 1 + 0x1p-52);
    assert_true(sum_of((double[]){-1, -0x1p-53}, 2) == -1);
    assert_true(sum_of((double[]){1e308, 1e308, -1e308}, 3) == 1e308);
    assert_true(sum_of((double[]){1e308, 1e308}, 2) == INFINITY);
    assert_true(sum_of((double[]){1, -INFINITY}, 2) == -INFINITY);
    assert_true(isnan(sum_of((double[]){INFINITY, -INFINITY}, 2)) && isnan(sum_of((double[]){1, NAN}, 2)));
    double least, greatest, values[] = {0x3p900, 0x4p900, 0x3p-900, 0x4p-900, -NAN};
    assert_ok(ql_array_extremes(ql_array_wrap(values, QL_COMPLEX_DOUBLE, QL_SHAPE(2)), &least, &greatest));
    assert_true(least == 0x5p-900 && greatest == 0x5p900);
    assert_ok(ql_array_extremes(ql_array_wrap(values, QL_DOUBLE, QL_SHAPE(5)), &least, &greatest));
    assert_true(isnan(least) && isnan(greatest));
    assert_true(ql_over(0x1p900 + 0x1p900 * I, 0x1p900 * I) == 1 - I);
}

static void large_arrays_are_shared_among_threads(void *unused) {
    (void)unused;
    enum { ROWS = 211, COLUMNS = 199 };
    ql_array a, b;
    expect_ok(ql_array_new(QL_DOUBLE, QL_SHAPE(ROWS, COLUMNS), &a));
    expect_ok(ql_array_new(QL_DOUBLE, QL_SHAPE(COLUMNS, ROWS), &b));
    double sum, greatest;
    expect_ok(ql_array_fill(a, 0.1));
    *QL_ELEMENT(double, a, 0, 1) = 1e30;
    *QL_ELEMENT(double, a, ROWS - 1, 7) = -1e30;
    expect_ok(ql_array_add(b, b, ql_array_transpose(a, 0, 1)));
    expect_ok(ql_array_sum(b, &sum, NULL));
    expect_ok(ql_array_extremes(b, NULL, &greatest));
    expect(sum == 0.1 * (ROWS * COLUMNS - 2) && greatest == 1e30 && *QL_ELEMENT(double, b, 1, 0) == 1e30);
    ql_array_free(&a);
    ql_array_free(&b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sections_name_the_right_elements),
        cmocka_unit_test(mistakes_are_named_and_write_nothing),
        property_test(overlap_is_exact, 5000),
        property_test(operations_agree_with_single_elements, 400),
        property_test(sums_are_rounded_once, 1500),
        cmocka_unit_test(reductions_at_the_edges_of_doubles),
        everywhere(large_arrays_are_shared_among_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
