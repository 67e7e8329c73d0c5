/* Products and Cholesky factors of dense matrices, which are stored row by row. Every sum has a fixed order,
 * so every processor gives the same bits. */
#ifndef GA_ALGEBRA_DENSE_H
#define GA_ALGEBRA_DENSE_H

#include <stdbool.h>
#include <stddef.h>

/* Numbers that lie `stride` apart, or rows that begin so far apart. */
typedef struct {
    const double *first;
    size_t stride;
} ql_strided;

/* sum += sign * (factors[0] * rows[0] + factors[1] * rows[1] + ...), for `count` rows of `length` numbers.
 * Nearly all the time of a model goes here. */
void ql_add_rows(double *sum, double sign, ql_strided factors, ql_strided rows, size_t count, size_t length);

double ql_dot(const double *a, const double *b, size_t n);
/* product = left * right, where `left` has `rows` by `inner` numbers and `right` has `inner` by `columns`. */
void ql_multiply(const double *left, const double *right, double *product, size_t rows, size_t inner,
                 size_t columns);
/* The same with the transpose of `left`, which has `inner` by `rows` numbers. */
void ql_multiply_transposed(const double *left, const double *right, double *product, size_t rows,
                            size_t inner, size_t columns);
void ql_transpose(const double *matrix, double *transposed, size_t rows, size_t columns);

/* Replaces the upper triangle of a symmetric matrix A by U, where A = U^T U. The rest is neither read nor
 * written. False unless A is positive definite. */
bool ql_cholesky(double *matrix, size_t n);
/* Replace B, which has n rows, by the X for which U^T X = B, and by that for which U X = B. */
void ql_solve_transposed(const double *factor, size_t n, double *rows, size_t columns);
void ql_solve(const double *factor, size_t n, double *rows, size_t columns);
/* Writes the upper triangle of A's inverse. `scratch` is a matrix of the same size. */
void ql_invert(const double *factor, size_t n, double *inverse, double *scratch);

#endif
