/* The symmetric eigenproblem, after Golub and Van Loan's "Matrix Computations", section 8.3: Householder
 * reflections make the matrix tridiagonal, and implicit QR steps with Wilkinson's shift make it diagonal.
 *
 * Stored searches of CMA-ES go on only if these bits stay as they are, so no sum may be reordered. */
#include "algebra/matrix.h"

#include <float.h>
#include <math.h>

/* ---- Lengths ---- */

/* The square root with one step of correction (Borges, 2019), for big >= small and squares that are safe. */
static double corrected_root(double big, double small) {
    double root = sqrt(big * big + small * small), excess;
    if (root <= 2 * small) {
        double gap = root - small;
        excess = big * (2 * gap - big) + (gap - 2 * (big - small)) * gap;
    } else {
        double gap = root - big;
        excess = 2 * gap * (big - 2 * small) + ((4 * gap - small) * small + gap * gap);
    }
    return root - excess / (2 * root);
}

/* libm's hypot differs between versions and processors. */
static double hypotenuse(double x, double y) {
    double big = fabs(x) < fabs(y) ? fabs(y) : fabs(x), small = fabs(x) < fabs(y) ? fabs(x) : fabs(y);
    if (small * 0x1p54 <= big)
        return big + small;
    double scale = big > 0x1p511 ? 0x1p-600 : small < 0x1p-459 ? 0x1p600 : 1;
    return corrected_root(big * scale, small * scale) / scale;
}

/* The squares are taken relative to the greatest number so far, so that none overflows. */
static double length_of(const double *vector, size_t n) {
    double greatest = 0, squares = 1;
    for (size_t i = 0; i < n; i++) {
        double size = fabs(vector[i]);
        if (size > greatest) {
            squares = 1 + squares * (greatest / size) * (greatest / size);
            greatest = size;
        } else if (size > 0) {
            squares += (size / greatest) * (size / greatest);
        }
    }
    return greatest * sqrt(squares);
}

/* ---- The tridiagonal form ---- */

static void scale_by(double *vector, double factor, size_t n) {
    for (size_t i = 0; i < n; i++)
        vector[i] *= factor;
}

/* Finds the reflection I - weight * v * v^T that takes `vector` to `*image` times the first axis. It replaces
 * the vector with v and gives the weight, which is 0 if the vector lies along that axis already. */
static double find_reflection(double *vector, size_t n, double *image) {
    double first = vector[0], rest = length_of(vector + 1, n - 1);
    *image = first;
    if (rest == 0)
        return 0;
    *image = first >= 0 ? -hypotenuse(first, rest) : hypotenuse(first, rest);
    double divisor = first - *image;
    if (fabs(divisor) > DBL_MIN) {
        scale_by(vector + 1, 1 / divisor, n - 1);
    } else {
        scale_by(vector + 1, DBL_EPSILON / divisor, n - 1);
        scale_by(vector + 1, 1 / DBL_EPSILON, n - 1);
    }
    vector[0] = 1;
    return (*image - first) / *image;
}

/* Reflects a symmetric block of side `n` from both sides. Only its lower triangle is read and written. */
static void reflect_block(double *restrict block, size_t stride, const double *restrict v, double weight,
                          double *restrict w, size_t n) {
    for (size_t i = 0; i < n; i++)
        w[i] = 0;
    for (size_t row = n; row-- > 0;) {
        const double *cells = block + row * stride;
        double sum = 0;
        ql_add_scaled(w, weight * v[row], cells, row + 1);
        for (size_t i = 0; i < row; i++)
            sum += v[i] * cells[i];
        w[row] += weight * sum;
    }
    double along = 0;
    for (size_t i = 0; i < n; i++)
        along += w[i] * v[i];
    ql_add_scaled(w, -(weight / 2) * along, v, n);
    for (size_t row = 0; row < n; row++)
        for (size_t i = 0; i <= row; i++)
            block[row * stride + i] += -v[row] * w[i] + -w[row] * v[i];
}

/* Each reflection's vector is left in its row of the matrix, to the right of the diagonal. */
static void tridiagonalise(double *matrix, double *diagonal, double *beside, double *weights, double *scratch,
                           size_t n) {
    for (size_t step = 0; step + 1 < n; step++) {
        size_t next = step + 1, left = n - next;
        double *v = matrix + step * n + next;
        for (size_t i = 0; i < left; i++)
            v[i] = matrix[(next + i) * n + step];
        weights[step] = find_reflection(v, left, &beside[step]);
        if (weights[step] != 0)
            reflect_block(matrix + next * n + next, n, v, weights[step], scratch, left);
    }
    for (size_t i = 0; i < n; i++)
        diagonal[i] = matrix[i * n + i];
}

/* The product of the reflections, transposed, so that each later rotation runs along two rows. */
static void multiply_reflections(const double *matrix, const double *weights, double *product, double *w,
                                 size_t n) {
    ql_matrix_reset(product, 1, n);
    for (size_t next = n - 1; next > 0; next--) {
        size_t left = n - next;
        const double *v = matrix + (next - 1) * n + next;
        double *block = product + next * n + next, weight = weights[next - 1];
        if (weight == 0)
            continue;
        for (size_t i = 0; i < left; i++)
            w[i] = 0;
        for (size_t row = 0; row < left; row++)
            ql_add_scaled(w, v[row], block + row * n, left);
        for (size_t row = 0; row < left; row++)
            ql_add_scaled(block + row * n, -weight * v[row], w, left);
    }
    for (size_t row = 1; row < n; row++)
        for (size_t column = 0; column < row; column++) {
            double held = product[row * n + column];
            product[row * n + column] = product[column * n + row];
            product[column * n + row] = held;
        }
}

/* ---- QR steps ---- */

typedef struct {
    double cosine, sine;
} rotation;

/* The Givens rotation that takes (x, z) to the first axis. */
static rotation find_rotation(double x, double z) {
    if (z == 0)
        return (rotation){1, 0};
    bool steep = fabs(z) > fabs(x);
    double ratio = steep ? -x / z : -z / x, greater = 1 / sqrt(1 + ratio * ratio);
    return steep ? (rotation){greater * ratio, greater} : (rotation){greater, greater * ratio};
}

static void rotate_rows(double *restrict upper, double *restrict lower, rotation by, size_t n) {
    for (size_t i = 0; i < n; i++) {
        double a = upper[i], b = lower[i];
        upper[i] = a * by.cosine - b * by.sine;
        lower[i] = a * by.sine + b * by.cosine;
    }
}

/* Of the two eigenvalues of [a b; b c], the one nearer to c. */
static double wilkinson_shift(double a, double b, double c) {
    double half_gap = (a - c) / 2;
    if (half_gap == 0)
        return c - fabs(b);
    double pull = b * (b / (fabs(half_gap) + hypotenuse(half_gap, b)));
    return half_gap > 0 ? c - pull : c + pull;
}

/* The first rotation puts a bulge outside the three diagonals, and the others move it down and out. */
static void take_step(double *diagonal, double *beside, size_t first, size_t last, double *vectors,
                      size_t n) {
    double shift = wilkinson_shift(diagonal[last - 1], beside[last - 1], diagonal[last]);
    /* A shift that swamps the first row would leave it as it is. */
    if (DBL_EPSILON * fabs(shift) > fabs(diagonal[first]) + fabs(beside[first]))
        shift = 0;
    double x = diagonal[first] - shift, bulge = beside[first];
    for (size_t k = first; k < last; k++) {
        rotation by = find_rotation(x, bulge);
        double c = by.cosine, s = by.sine, upper = diagonal[k], between = beside[k], lower = diagonal[k + 1];
        double top = s * upper + c * between, bottom = s * between + c * lower;
        if (k > first)
            beside[k - 1] = c * x - s * bulge;
        diagonal[k] = c * (c * upper - s * between) + s * (s * lower - c * between);
        diagonal[k + 1] = s * top + c * bottom;
        x = beside[k] = c * top - s * bottom;
        if (k + 1 < last) {
            bulge = -s * beside[k + 1];
            beside[k + 1] *= c;
        }
        rotate_rows(vectors + k * n, vectors + (k + 1) * n, by, n);
    }
}

static void drop_negligible(const double *diagonal, double *beside, size_t first, size_t last) {
    for (size_t i = first; i < last; i++)
        if (fabs(beside[i]) < DBL_EPSILON * (fabs(diagonal[i]) + fabs(diagonal[i + 1])))
            beside[i] = 0;
}

/* An eigenvalue takes about two steps. Only overflow or underflow can use up the limit. */
static bool diagonalise(double *diagonal, double *beside, double *vectors, size_t n) {
    size_t steps_left = 100 * n;
    drop_negligible(diagonal, beside, 0, n - 1);
    for (size_t last = n - 1; last > 0;) {
        size_t first = last;
        while (first > 0 && beside[first - 1] != 0)
            first--;
        if (first == last) {
            last--;
            continue;
        }
        if (steps_left-- == 0)
            return false;
        take_step(diagonal, beside, first, last, vectors, n);
        drop_negligible(diagonal, beside, first, last);
    }
    return true;
}

bool ql_matrix_eigen(double *matrix, double *values, double *vectors, double *scratch, size_t n) {
    double *beside = scratch, *weights = scratch + n, *work = scratch + 2 * n;
    if (n == 0 || !ql_all_finite(matrix, n * n))
        return n == 0;
    tridiagonalise(matrix, values, beside, weights, work, n);
    multiply_reflections(matrix, weights, vectors, work, n);
    return diagonalise(values, beside, vectors, n) && ql_all_finite(values, n);
}
