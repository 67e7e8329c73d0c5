#include "methods/cmaes/gaussian.h"

#include "algebra/matrix.h"
#include "methods/cmaes/rates.h"

#include <float.h>
#include <math.h>
#include <quadlink/internal/error.h>
#include <quadlink/internal/maths.h>
#include <stdlib.h>

/* All of them lie in one block, with those that are saved first. */
enum { SAVED_VECTORS = 5, SAVED_MATRICES = 3 };
enum { SCRATCH_VECTORS = 1 + QL_EIGEN_SCRATCH_VECTORS, SCRATCH_MATRICES = 2 };

/* Past this, the least eigenvalue of the correlations is mostly rounding. */
#define MOST_ELONGATION 1e7
/* No decomposition takes more than this share of the variance in any direction, so it stays positive. */
#define MOST_SHRINKING 0.75

static size_t saved_count(const ql_gaussian *self) {
    return self->n * (SAVED_VECTORS + (self->root ? SAVED_MATRICES * self->n : 0));
}

double ql_gaussian_memory(size_t n, bool full) {
    double vectors =
        SAVED_VECTORS + SCRATCH_VECTORS + (full ? (SAVED_MATRICES + SCRATCH_MATRICES) * (double)n : 0);
    return vectors * (double)n * sizeof(double);
}

ql_status ql_gaussian_start(ql_gaussian *gaussian, size_t n, bool full) {
    double *block = malloc((size_t)ql_gaussian_memory(n, full));
    *gaussian = (ql_gaussian){.n = n, .mean = block};
    if (!block)
        return ql_out_of_memory();
    gaussian->deviation = block + n;
    gaussian->step_path.sum = block + 2 * n;
    gaussian->scale_path.sum = block + 3 * n;
    gaussian->shape_path.sum = block + 4 * n;
    if (full) {
        gaussian->root = block + SAVED_VECTORS * n;
        gaussian->inverse_root = gaussian->root + n * n;
        gaussian->pending = gaussian->inverse_root + n * n;
    }
    gaussian->scratch = block + saved_count(gaussian);
    ql_gaussian_reset(gaussian);
    return QL_OK;
}

void ql_gaussian_clear(ql_gaussian *gaussian) {
    free(gaussian->mean);
    *gaussian = (ql_gaussian){0};
}

void ql_gaussian_reset(ql_gaussian *gaussian) {
    memset(gaussian->mean, 0, saved_count(gaussian) * sizeof(double));
    for (size_t i = 0; i < gaussian->n; i++)
        gaussian->deviation[i] = 1;
    gaussian->step_path.variance = gaussian->scale_path.variance = gaussian->shape_path.variance = 0;
    gaussian->waited = 0;
    gaussian->elongation = 1;
    if (gaussian->root) {
        ql_matrix_reset(gaussian->root, 1, gaussian->n);
        ql_matrix_reset(gaussian->inverse_root, 1, gaussian->n);
    }
}

/* The paths go on pointing the same way in the search space. */
static void stretch(ql_gaussian *self, size_t axis, double factor) {
    self->deviation[axis] *= factor;
    self->scale_path.sum[axis] /= factor;
    self->shape_path.sum[axis] /= factor;
}

void ql_gaussian_set_deviation(ql_gaussian *gaussian, size_t axis, double deviation) {
    stretch(gaussian, axis, deviation / gaussian->deviation[axis]);
    gaussian->deviation[axis] = deviation;
}

bool ql_gaussian_is_sound(const ql_gaussian *gaussian) {
    for (size_t i = 0; i < gaussian->n; i++)
        if (!(gaussian->deviation[i] >= DBL_MIN))
            return false;
    return gaussian->elongation >= 1 && gaussian->elongation <= MOST_ELONGATION &&
           ql_all_finite(gaussian->mean, saved_count(gaussian));
}

/* ---- Learning ---- */

/* A missing matrix is the identity, and gives the vector itself. */
static const double *transform(const double *matrix, const double *vector, double *product, size_t n) {
    if (!matrix)
        return vector;
    ql_matrix_apply(matrix, vector, product, n);
    return product;
}

static double squared_length(const double *vector, size_t n) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += vector[i] * vector[i];
    return sum;
}

static void get_normal(const ql_lesson *lesson, size_t rank, double *normal, size_t n) {
    const float *drawn = lesson->normals + lesson->order[rank] * n;
    for (size_t i = 0; i < n; i++)
        normal[i] = drawn[i];
}

/* With a gain of 0 the path only fades. */
static void extend(ql_path *path, double rate, double gain, const double *step, size_t n) {
    double kept = 1 - rate, added = rate * (2 - rate), factor = sqrt(added * gain);
    for (size_t i = 0; i < n; i++)
        path->sum[i] = kept * path->sum[i] + factor * step[i];
    path->variance = kept * kept * path->variance + (gain > 0 ? added : 0);
}

/* Moves the mean and the paths, and gives the factor by which the step size should change. */
static double advance(ql_gaussian *self, const ql_rates *rates, const ql_lesson *lesson) {
    size_t n = self->n;
    double *normal = self->scratch, *blend = normal + n, side = (double)n;
    memset(blend, 0, n * sizeof *blend);
    for (size_t rank = 0; rank < rates->parents; rank++) {
        get_normal(lesson, rank, normal, n);
        ql_add_scaled(blend, ql_rank_weight(rates, rank), normal, n);
    }
    const double *step = transform(self->root, blend, normal, n);
    for (size_t i = 0; i < n; i++)
        self->mean[i] += self->deviation[i] * step[i];

    extend(&self->step_path, rates->step_path, rates->mass, blend, n);
    double square = squared_length(self->step_path.sum, n);
    /* While the step size is far too small, the long steps say nothing about the shape. */
    bool racing = square >= (2 + 4 / (side + 1)) * side * self->step_path.variance;
    extend(&self->scale_path, rates->scale.path, racing ? 0 : rates->mass, step, n);
    extend(&self->shape_path, rates->shape.path, racing ? 0 : rates->mass, step, n);

    double expected = sqrt(side) * (1 - 1 / (4 * side) + 1 / (21 * side * side));
    double excess = sqrt(square) / expected - sqrt(self->step_path.variance);
    return ql_exp(fmin(1, excess * rates->step_path / rates->step_damping));
}

/* Adds weight * (vector vector^T - expected I) to what is pending. */
static void add_to_shape(ql_gaussian *self, double weight, const double *vector, double expected) {
    if (!self->root)
        return;
    ql_matrix_add_outer(self->pending, weight, vector, self->n);
    for (size_t i = 0; i < self->n; i++)
        self->pending[i * self->n + i] -= weight * expected;
}

/* The same for the diagonal alone. */
static void add_to_scale(double *restrict growth, double weight, const double *vector, double expected,
                         size_t n) {
    for (size_t i = 0; i < n; i++)
        growth[i] += weight * (vector[i] * vector[i] - expected);
}

/* The variance grows along the paths and the better half's steps, and shrinks along the worse half's. */
static void adapt(ql_gaussian *self, const ql_rates *rates, const ql_lesson *lesson) {
    size_t n = self->n;
    double *normal = self->scratch, *growth = normal + n;
    memset(growth, 0, n * sizeof *growth);
    for (size_t rank = 0; rank < lesson->count; rank++) {
        double weight = ql_rank_weight(rates, rank);
        get_normal(lesson, rank, normal, n);
        if (weight < 0) {
            /* A bad step counts by its direction alone, which bounds the harm that a long one can do. */
            double factor = sqrt((double)n / fmax(squared_length(normal, n), DBL_EPSILON));
            for (size_t i = 0; i < n; i++)
                normal[i] *= factor;
        }
        add_to_shape(self, weight * (weight < 0 ? rates->shape.worse : rates->shape.better), normal, 1);
        add_to_scale(growth, weight * (weight < 0 ? rates->scale.worse : rates->scale.better), normal, 1, n);
    }
    add_to_shape(self, rates->shape.along_path,
                 transform(self->inverse_root, self->shape_path.sum, normal, n), self->shape_path.variance);
    add_to_scale(growth, rates->scale.along_path,
                 transform(self->inverse_root, self->scale_path.sum, normal, n), self->scale_path.variance,
                 n);

    /* Among strong correlations, a small change to one deviation would turn the ellipsoid out of its valley.
     */
    double damping = fmax(1, self->elongation - 1);
    for (size_t i = 0; i < n; i++)
        stretch(self, i, ql_exp(growth[i] / (2 * damping)));
}

/* ---- Decomposing ---- */

/* The share of what is pending that can be applied. */
static double safe_share(ql_gaussian *self) {
    size_t n = self->n;
    /* No eigenvalue is larger than this norm, which nearly always saves finding them. */
    if (squared_length(self->pending, n * n) <= MOST_SHRINKING * MOST_SHRINKING)
        return 1;
    double *values = self->scratch, *copy = values + SCRATCH_VECTORS * n, least = -MOST_SHRINKING;
    memcpy(copy, self->pending, n * n * sizeof *copy);
    if (!ql_matrix_eigen(copy, values, copy + n * n, values + n, n))
        return NAN;
    for (size_t i = 0; i < n; i++)
        least = fmin(least, values[i]);
    return -MOST_SHRINKING / least;
}

/* Gives the new correlations, and moves the change in each variance into its deviation. */
static void apply_pending(ql_gaussian *self, double *correlations, double *spare) {
    size_t n = self->n;
    double share = safe_share(self), *scales = self->scratch;
    for (size_t row = 0; row < n; row++)
        for (size_t column = 0; column < n; column++)
            self->pending[row * n + column] = (row == column) + share * self->pending[row * n + column];
    ql_matrix_multiply(self->root, self->pending, spare, n);
    ql_matrix_multiply(spare, self->root, correlations, n);
    ql_matrix_reset(self->pending, 0, n);
    self->waited = 0;
    for (size_t i = 0; i < n; i++) {
        scales[i] = sqrt(correlations[i * n + i]);
        stretch(self, i, scales[i]);
    }
    for (size_t row = 0; row < n; row++)
        for (size_t column = 0; column < n; column++)
            correlations[row * n + column] /= scales[row] * scales[column];
}

/* Gives the elongation, which is infinite if the matrix has degenerated. */
static double decompose(ql_gaussian *self) {
    size_t n = self->n;
    double *values = self->scratch, *correlations = values + SCRATCH_VECTORS * n,
           *vectors = correlations + n * n;
    apply_pending(self, correlations, vectors);
    if (!ql_matrix_eigen(correlations, values, vectors, values + n, n))
        return INFINITY;
    double least = INFINITY, greatest = 0;
    ql_matrix_reset(self->root, 0, n);
    ql_matrix_reset(self->inverse_root, 0, n);
    for (size_t i = 0; i < n; i++) {
        if (!(values[i] > 0))
            return INFINITY;
        double length = sqrt(values[i]);
        least = fmin(least, length);
        greatest = fmax(greatest, length);
        ql_matrix_add_outer(self->root, length, vectors + i * n, n);
        ql_matrix_add_outer(self->inverse_root, 1 / length, vectors + i * n, n);
    }
    return greatest / least;
}

static bool decomposes_next(const ql_gaussian *self, const ql_rates *rates) {
    return self->root && (double)(self->waited + 1) >= rates->decomposition_gap;
}

double ql_gaussian_work(const ql_gaussian *gaussian, size_t population) {
    ql_rates rates = ql_rates_for(gaussian->n, population, population);
    double n = (double)gaussian->n;
    return (double)population * n * (gaussian->root ? n + 8 : 8) +
           (decomposes_next(gaussian, &rates) ? 16 * n * n * n : 0);
}

void ql_gaussian_learn(ql_gaussian *gaussian, const ql_lesson *lesson) {
    ql_rates rates = ql_rates_for(gaussian->n, lesson->count, lesson->successes);
    double step_change = advance(gaussian, &rates, lesson);
    adapt(gaussian, &rates, lesson);
    for (size_t i = 0; i < gaussian->n; i++)
        gaussian->deviation[i] *= step_change;
    if (decomposes_next(gaussian, &rates))
        gaussian->elongation = decompose(gaussian);
    else
        gaussian->waited++;
}

/* ---- Saving ---- */

void ql_gaussian_save(const ql_gaussian *gaussian, ql_writer *out) {
    ql_put_u64(out, saved_count(gaussian));
    ql_put_raw(out, gaussian->mean, saved_count(gaussian) * sizeof(double));
    ql_put_f64(out, gaussian->step_path.variance);
    ql_put_f64(out, gaussian->scale_path.variance);
    ql_put_f64(out, gaussian->shape_path.variance);
    ql_put_f64(out, gaussian->elongation);
    ql_put_u64(out, gaussian->waited);
}

static void load_variance(ql_path *path, ql_reader *in) {
    path->variance = ql_get_f64(in);
    in->failed |= !(path->variance >= 0 && path->variance < 2);
}

void ql_gaussian_load(ql_gaussian *gaussian, ql_reader *in) {
    size_t count = saved_count(gaussian);
    bool fits = ql_get_u64(in) == count;
    ql_get_into(in, gaussian->mean, count * sizeof(double));
    load_variance(&gaussian->step_path, in);
    load_variance(&gaussian->scale_path, in);
    load_variance(&gaussian->shape_path, in);
    gaussian->elongation = ql_get_f64(in);
    gaussian->waited = ql_get_u64(in);
    in->failed |= !fits || !ql_gaussian_is_sound(gaussian);
}
