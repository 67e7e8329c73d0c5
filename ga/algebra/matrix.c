#include "algebra/matrix.h"

#include <gsl/gsl_eigen.h>
#include <math.h>
#include <string.h>

bool ql_all_finite(const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(numbers[i]))
            return false;
    return true;
}

void ql_matrix_reset(double *matrix, double diagonal, size_t n) {
    memset(matrix, 0, n * n * sizeof *matrix);
    for (size_t i = 0; i < n; i++)
        matrix[i * n + i] = diagonal;
}

void ql_matrix_apply(const double *matrix, const double *vector, double *product, size_t n) {
    memset(product, 0, n * sizeof *product);
    for (size_t row = 0; row < n; row++)
        ql_add_scaled(product, vector[row], matrix + row * n, n);
}

void ql_matrix_multiply(const double *left, const double *right, double *product, size_t n) {
    for (size_t row = 0; row < n; row++)
        ql_matrix_apply(right, left + row * n, product + row * n, n);
}

void ql_matrix_add_outer(double *matrix, double factor, const double *vector, size_t n) {
    for (size_t row = 0; row < n; row++)
        ql_add_scaled(matrix + row * n, factor * vector[row], vector, n);
}

/* GSL's error handler aborts, and belongs to the whole program, so a library may not replace it. It is never
 * reached from here: the solver raises errors only over sizes and allocation, and this allocates nothing. The
 * solver would loop for ever on a NaN. Of libm it calls sqrt and hypot, which have no variants by CPU. */
bool ql_matrix_eigen(double *matrix, double *values, double *vectors, double *scratch, size_t n) {
    if (!ql_all_finite(matrix, n * n))
        return false;
    gsl_eigen_symmv_workspace workspace = {
        .size = n, .d = scratch, .sd = scratch + n, .gc = scratch + 2 * n, .gs = scratch + 3 * n};
    gsl_matrix_view input = gsl_matrix_view_array(matrix, n, n),
                    output = gsl_matrix_view_array(vectors, n, n);
    gsl_vector_view spectrum = gsl_vector_view_array(values, n);
    gsl_eigen_symmv(&input.matrix, &spectrum.vector, &output.matrix, &workspace);
    gsl_matrix_transpose(&output.matrix);
    return true;
}
