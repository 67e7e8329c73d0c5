/* Square matrices of side `n`, stored row by row. Every sum has a fixed order. */
#ifndef GA_ALGEBRA_MATRIX_H
#define GA_ALGEBRA_MATRIX_H

#include <stdbool.h>
#include <stddef.h>

/* sum += factor * vector */
static inline void ql_add_scaled(double *restrict sum, double factor, const double *restrict vector,
                                 size_t n) {
    for (size_t i = 0; i < n; i++)
        sum[i] += factor * vector[i];
}

bool ql_all_finite(const double *numbers, size_t count);

/* Sets it to `diagonal` times the identity. */
void ql_matrix_reset(double *matrix, double diagonal, size_t n);
/* product = vector, as a row, times matrix */
void ql_matrix_apply(const double *matrix, const double *vector, double *product, size_t n);
void ql_matrix_multiply(const double *left, const double *right, double *product, size_t n);
/* matrix += factor * vector * vector^T */
void ql_matrix_add_outer(double *matrix, double factor, const double *vector, size_t n);

enum { QL_EIGEN_SCRATCH_VECTORS = 4 };

/* The eigenvalues of a symmetric matrix, which is destroyed, and its eigenvectors as the rows of `vectors`.
 * Only its lower triangle counts, and the values are in no order. False if it or they are not finite. */
bool ql_matrix_eigen(double *matrix, double *values, double *vectors, double *scratch, size_t n);

#endif
