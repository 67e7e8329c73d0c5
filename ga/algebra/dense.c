#include "algebra/dense.h"

#include <math.h>
#include <quadlink/internal/simd.h>
#include <string.h>

enum { LANES = 4, WIDEST = 6 };
typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(sizeof(double)), may_alias));

#define INLINE static inline __attribute__((always_inline))

/* Each number of the sum takes its terms in the order of the rows, so the width of a block changes no bit. */
INLINE void add_block(double *sum, double sign, ql_strided factors, ql_strided rows, size_t count,
                      int vectors, int singles) {
    lanes wide[WIDEST];
    double rest[LANES];
    size_t after = (size_t)vectors * LANES;
#pragma GCC unroll 6
    for (int i = 0; i < vectors; i++)
        wide[i] = ((const lanes *)sum)[i];
#pragma GCC unroll 3
    for (int i = 0; i < singles; i++)
        rest[i] = (sum + after)[i];
    for (size_t k = 0; k < count; k++) {
        double factor = sign * factors.first[k * factors.stride];
        const double *row = rows.first + k * rows.stride;
#pragma GCC unroll 6
        for (int i = 0; i < vectors; i++)
            wide[i] += factor * ((const lanes *)row)[i];
#pragma GCC unroll 3
        for (int i = 0; i < singles; i++)
            rest[i] += factor * (row + after)[i];
    }
#pragma GCC unroll 6
    for (int i = 0; i < vectors; i++)
        ((lanes *)sum)[i] = wide[i];
#pragma GCC unroll 3
    for (int i = 0; i < singles; i++)
        (sum + after)[i] = rest[i];
}

INLINE void add_last_block(double *sum, double sign, ql_strided factors, ql_strided rows, size_t count,
                           int vectors, size_t singles) {
    if (singles == 0)
        add_block(sum, sign, factors, rows, count, vectors, 0);
    else if (singles == 1)
        add_block(sum, sign, factors, rows, count, vectors, 1);
    else if (singles == 2)
        add_block(sum, sign, factors, rows, count, vectors, 2);
    else
        add_block(sum, sign, factors, rows, count, vectors, 3);
}

INLINE void add_rows(double *sum, double sign, ql_strided factors, ql_strided rows, size_t count,
                     size_t length) {
    for (size_t vectors; (vectors = length / LANES) > 3;) {
        size_t taken = (vectors >= WIDEST ? WIDEST : 4) * (size_t)LANES;
        if (vectors >= WIDEST)
            add_block(sum, sign, factors, rows, count, WIDEST, 0);
        else
            add_block(sum, sign, factors, rows, count, 4, 0);
        sum += taken, rows.first += taken, length -= taken;
    }
    if (length / LANES == 3)
        add_last_block(sum, sign, factors, rows, count, 3, length % LANES);
    else if (length / LANES == 2)
        add_last_block(sum, sign, factors, rows, count, 2, length % LANES);
    else if (length / LANES == 1)
        add_last_block(sum, sign, factors, rows, count, 1, length % LANES);
    else if (length > 0)
        add_last_block(sum, sign, factors, rows, count, 0, length);
}

#if QL_SIMD_X86
QL_TARGET_AVX2 static void add_rows_avx2(double *sum, double sign, ql_strided factors, ql_strided rows,
                                         size_t count, size_t length) {
    add_rows(sum, sign, factors, rows, count, length);
}
#endif

void ql_add_rows(double *sum, double sign, ql_strided factors, ql_strided rows, size_t count, size_t length) {
#if QL_SIMD_X86
    if (ql_simd_level() >= QL_SIMD_AVX2) {
        add_rows_avx2(sum, sign, factors, rows, count, length);
        return;
    }
#endif
    add_rows(sum, sign, factors, rows, count, length);
}

double ql_dot(const double *a, const double *b, size_t n) {
    lanes sums = {0};
    size_t i = 0;
    for (; i + LANES <= n; i += LANES)
        sums += *(const lanes *)(a + i) * *(const lanes *)(b + i);
    double sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    for (; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

/* ---- Products ---- */

void ql_multiply(const double *left, const double *right, double *product, size_t rows, size_t inner,
                 size_t columns) {
    memset(product, 0, rows * columns * sizeof *product);
    for (size_t i = 0; i < rows; i++)
        ql_add_rows(product + i * columns, 1, (ql_strided){left + i * inner, 1}, (ql_strided){right, columns},
                    inner, columns);
}

void ql_multiply_transposed(const double *left, const double *right, double *product, size_t rows,
                            size_t inner, size_t columns) {
    memset(product, 0, rows * columns * sizeof *product);
    for (size_t i = 0; i < rows; i++)
        ql_add_rows(product + i * columns, 1, (ql_strided){left + i, rows}, (ql_strided){right, columns},
                    inner, columns);
}

void ql_transpose(const double *matrix, double *transposed, size_t rows, size_t columns) {
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            transposed[j * rows + i] = matrix[i * columns + j];
}

/* ---- Cholesky factors ---- */

static void scale(double *row, double factor, size_t n) {
    for (size_t i = 0; i < n; i++)
        row[i] *= factor;
}

bool ql_cholesky(double *matrix, size_t n) {
    for (size_t j = 0; j < n; j++) {
        double *row = matrix + j * n + j;
        ql_add_rows(row, -1, (ql_strided){matrix + j, n}, (ql_strided){matrix + j, n}, j, n - j);
        if (!(*row > 0 && *row < INFINITY))
            return false;
        scale(row, 1 / sqrt(*row), n - j);
    }
    return true;
}

void ql_solve_transposed(const double *factor, size_t n, double *rows, size_t columns) {
    for (size_t j = 0; j < n; j++) {
        double *row = rows + j * columns;
        if (columns > 1)
            ql_add_rows(row, -1, (ql_strided){factor + j, n}, (ql_strided){rows, columns}, j, columns);
        scale(row, 1 / factor[j * n + j], columns);
        if (columns == 1)
            ql_add_rows(row + 1, -1, (ql_strided){row, 1}, (ql_strided){factor + j * n + j + 1, n}, 1,
                        n - j - 1);
    }
}

void ql_solve(const double *factor, size_t n, double *rows, size_t columns) {
    for (size_t j = n; j-- > 0;) {
        const double *right = factor + j * n + j + 1;
        double *row = rows + j * columns;
        if (columns > 1)
            ql_add_rows(row, -1, (ql_strided){right, 1}, (ql_strided){row + columns, columns}, n - j - 1,
                        columns);
        else
            *row -= ql_dot(right, row + 1, n - j - 1);
        scale(row, 1 / factor[j * n + j], columns);
    }
}

/* The inverse is V^T V, where V is the lower triangular inverse of U^T. Strips of columns skip V's zeros. */
void ql_invert(const double *factor, size_t n, double *inverse, double *scratch) {
    enum { STRIP = WIDEST * LANES };
    memset(scratch, 0, n * n * sizeof *scratch);
    memset(inverse, 0, n * n * sizeof *inverse);
    for (size_t j = 0; j < n; j++) {
        double *row = scratch + j * n;
        row[j] = 1;
        for (size_t first = 0; first < j; first += STRIP)
            ql_add_rows(row + first, -1, (ql_strided){factor + first * n + j, n},
                        (ql_strided){scratch + first * n + first, n}, j - first,
                        n - first < STRIP ? n - first : STRIP);
        scale(row, 1 / factor[j * n + j], j + 1);
    }
    for (size_t i = 0; i < n; i++)
        for (size_t first = i; first < n; first += STRIP)
            ql_add_rows(inverse + i * n + first, 1, (ql_strided){scratch + first * n + i, n},
                        (ql_strided){scratch + first * n + first, n}, n - first,
                        n - first < STRIP ? n - first : STRIP);
}
