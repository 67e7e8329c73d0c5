#include "algebra/matrix.h"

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
