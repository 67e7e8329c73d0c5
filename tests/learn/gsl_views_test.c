/* Sections as GSL's vectors and matrices. It stands here because the lower layers do not link GSL. */
#include "support/testing.h"

#include <complex.h>
#include <gsl/gsl_blas.h>
#include <quadlink/array_gsl.h>

static void gsl_computes_on_sections_in_place(void **state) {
    (void)state;
    double cells[3][4] = {{1, 2, 5, 0}, {0, 0, 6, 0}, {3, 4, 0, 0}};
    ql_array all = ql_array_wrap(cells, QL_DOUBLE, QL_SHAPE(3, 4)),
             top = ql_array_section(all, QL_SHAPE(2, 4));
    gsl_matrix matrix;
    gsl_vector x, y;
    assert_ok(ql_to_gsl_matrix(ql_array_slice(ql_array_section(all, QL_SHAPE(3, 2)), 0, 0, 3, 2), &matrix));
    assert_ok(ql_to_gsl_vector(ql_array_pick(top, 1, 2), &x));
    assert_ok(ql_to_gsl_vector(ql_array_pick(top, 1, 3), &y));
    gsl_blas_dgemv(CblasNoTrans, 1, &matrix, &x, 0, &y);
    assert_true(cells[0][3] == 17 && cells[1][3] == 39);
    assert_ptr_equal(QL_ELEMENT(double, ql_from_gsl_matrix(&matrix), 1, 1), &cells[2][1]);
    assert_ptr_equal(QL_ELEMENT(double, ql_from_gsl_vector(&y), 1), &cells[1][3]);

    assert_fails(ql_to_gsl_matrix(ql_array_transpose(all, 0, 1), &matrix), QL_MISUSE, "CblasTrans");
    assert_fails(ql_to_gsl_matrix(ql_array_slice(all, 0, 2, 0, -1), &matrix), QL_MISUSE, "backwards");
    assert_fails(ql_to_gsl_vector(all, &x), QL_MISUSE, "rank 2 is not a GSL vector");
    assert_true(matrix.size1 == 0 && x.size == 0);
}

static void complex_matrices_pass_both_ways(void **state) {
    (void)state;
    gsl_matrix_complex_float *matrix = gsl_matrix_complex_float_calloc(3, 2);
    ql_array column = ql_array_pick(ql_from_gsl_matrix_complex_float(matrix), 1, 1);
    assert_ok(ql_array_fill(column, 2 - 3 * I));
    gsl_vector_complex_float pairs;
    gsl_vector_float parts;
    assert_ok(ql_to_gsl_vector_complex_float(column, &pairs));
    assert_ok(ql_to_gsl_vector_float(ql_array_imaginary(column), &parts));
    assert_true(gsl_blas_scasum(&pairs) == 15 && gsl_blas_sasum(&parts) == 9);
    assert_fails(ql_to_gsl_vector_float(column, &parts), QL_MISUSE, "complex floats");
    gsl_matrix_complex_float_free(matrix);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gsl_computes_on_sections_in_place),
        cmocka_unit_test(complex_matrices_pass_both_ways),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
