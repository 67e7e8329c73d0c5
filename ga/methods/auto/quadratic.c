/* The covariance of two points is a sum of parts, in which s is their dot product:
 *
 *     round |a|^2 |b|^2  +  separable sum(a_i^2 b_i^2)  +  full s^2  +  cubic s^3
 *
 * The rest is an error in the data and no part of a prediction. Its deviation grows as the cube of the
 * distance.
 *
 * The constant and the slope are taken out by generalised least squares, and not given a large variance,
 * which would cost half the digits. */
#include "methods/auto/quadratic.h"

#include "algebra/dense.h"
#include "algebra/matrix.h"

#define JITTER 1e-12
#define RIDGE 1e-8
#define WIDEST_RATIO 30.0 /* of two variances, as a logarithm */

void ql_quadratic_start(ql_quadratic *model, ql_pool *pool, size_t d, size_t capacity, size_t outputs) {
    *model = (ql_quadratic){.d = d, .capacity = capacity, .outputs = outputs};
    double **by_axis[] = {&model->z,         &model->zt,    &model->squares,
                          &model->squares_t, &model->basis, &model->rows};
    for (size_t i = 0; i < sizeof by_axis / sizeof *by_axis; i++)
        *by_axis[i] = ql_pool_doubles(pool, capacity * (d + 1));
    double **square[] = {&model->gram,   &model->separable, &model->rest,
                         &model->factor, &model->inverse,   &model->scratch};
    for (size_t i = 0; i < sizeof square / sizeof *square; i++)
        *square[i] = ql_pool_doubles(pool, capacity * capacity);
    model->y = ql_pool_doubles(pool, capacity * outputs);
    model->alpha = ql_pool_doubles(pool, capacity * outputs);
    model->beta = ql_pool_doubles(pool, (d + 1) * outputs);
    model->importance = ql_pool_doubles(pool, outputs);
    model->spread = ql_pool_doubles(pool, outputs);
    model->to_axes = ql_pool_doubles(pool, d * d);
    model->normal = ql_pool_doubles(pool, (d + 1) * (d + 1));
    model->lengths = ql_pool_doubles(pool, capacity);
    model->excess = ql_pool_doubles(pool, capacity);
    model->misses = ql_pool_doubles(pool, capacity);
    model->vector = ql_pool_doubles(pool, 3 * capacity + 3 * (d + 1));
    model->sorted = ql_pool_take(pool, capacity, sizeof(ql_keyed));
}

/* ---- The covariances ---- */

static void square_on_axes(const ql_quadratic *model, const double *z, double *squares) {
    ql_multiply(z, model->to_axes, squares, 1, model->d, model->d);
    for (size_t i = 0; i < model->d; i++)
        squares[i] *= squares[i];
}

/* The upper triangles of the products of `count` points. */
static void pair_up(ql_quadratic *model, size_t count) {
    size_t d = model->d;
    model->factored = count;
    for (size_t i = 0; i < count; i++)
        square_on_axes(model, model->z + i * d, model->squares + i * d);
    ql_transpose(model->z, model->zt, count, d);
    ql_transpose(model->squares, model->squares_t, count, d);
    ql_zero(model->gram, count * count);
    ql_zero(model->separable, count * count);
    for (size_t i = 0; i < count; i++) {
        size_t at = i * count + i;
        ql_add_rows(model->gram + at, 1, (ql_strided){model->z + i * d, 1},
                    (ql_strided){model->zt + i, count}, d, count - i);
        ql_add_rows(model->separable + at, 1, (ql_strided){model->squares + i * d, 1},
                    (ql_strided){model->squares_t + i, count}, d, count - i);
        model->lengths[i] = model->gram[at];
    }
    /* Two points share their rest if they are near each other beside their distance from the origin. */
    double *sizes = model->vector;
    for (size_t i = 0; i < count; i++)
        sizes[i] = model->lengths[i] * sqrt(model->lengths[i]);
    for (size_t i = 0; i < count; i++) {
        double *row = model->rest + i * count;
        for (size_t j = i; j < count; j++) {
            double likeness =
                0.5 + model->gram[i * count + j] / (model->lengths[i] + model->lengths[j] + 1e-300);
            likeness *= likeness, likeness *= likeness;
            row[j] = likeness * likeness * sizes[i] * sizes[j];
        }
        row[i] *= 1.01;
    }
}

/* Scaled so that it is typically the fourth power of a point's distance, as the other parts of the curvature
 * are. */
static void measure_excess(ql_quadratic *model) {
    size_t count = model->count, outputs = model->outputs, rated = 0;
    ql_zero(model->excess, model->capacity);
    for (size_t k = 0; k < outputs; k++) {
        double least = model->y[k];
        for (size_t i = 1; i < count && outputs == 1; i++)
            least = fmin(least, model->y[i]);
        for (size_t i = 0; i < count; i++) {
            double excess = model->importance[k] * (model->y[i * outputs + k] - least);
            model->excess[i] += excess * excess;
        }
    }
    for (size_t i = 0; i < count; i++) {
        double ratio = model->excess[i] / (model->lengths[i] * model->lengths[i]);
        if (ratio > 0 && ratio < INFINITY)
            model->sorted[rated++] = (ql_keyed){ratio, i};
    }
    ql_sort_keyed(model->sorted, rated, rated / 2 + 1);
    for (size_t i = 0; i < count; i++)
        model->excess[i] = rated ? fmin(model->excess[i] / model->sorted[rated / 2].key, 1e100) : 0;
}

static double covariance(const double *weight, double s, double lengths, double separable) {
    return weight[QL_PART_ROUND] * lengths + weight[QL_PART_SEPARABLE] * separable +
           s * s * (weight[QL_PART_FULL] + weight[QL_PART_CUBIC] * s);
}

static bool factor_with(ql_quadratic *model, double jitter) {
    size_t count = model->factored, terms = model->d + 1;
    const double *weight = model->weight, *lengths = model->lengths;
    for (size_t i = 0; i < count; i++) {
        double *row = model->factor + i * count;
        for (size_t j = i; j < count; j++)
            row[j] = covariance(weight, model->gram[i * count + j], lengths[i] * lengths[j],
                                model->separable[i * count + j]) +
                     weight[QL_PART_REST] * model->rest[i * count + j];
        row[i] += jitter * row[i] + weight[QL_PART_RELATIVE] * model->excess[i] + weight[QL_PART_NOISE];
        model->basis[i * terms] = 1;
        ql_copy(model->basis + i * terms + 1, model->z + i * model->d, model->d);
    }
    if (!ql_cholesky(model->factor, count))
        return false;
    ql_solve_transposed(model->factor, count, model->basis, terms);
    ql_multiply_transposed(model->basis, model->basis, model->normal, terms, count, terms);
    for (size_t i = 0; i < terms; i++)
        model->normal[i * terms + i] += jitter * 1e-2 * model->normal[i * terms + i] + (i ? RIDGE : 0);
    return ql_cholesky(model->normal, terms);
}

static bool factor(ql_quadratic *model) {
    return factor_with(model, JITTER) || factor_with(model, 1e4 * JITTER) || factor_with(model, 1e8 * JITTER);
}

/* ---- Fitting ---- */

static double freedom(const ql_quadratic *model) {
    return model->count > model->d + 1 ? (double)(model->count - model->d - 1) : 0;
}

static bool solve(ql_quadratic *model, const ql_variances *variances) {
    size_t count = model->count, outputs = model->outputs, terms = model->d + 1;
    double greatest = variances->of[0];
    for (size_t part = 1; part < QL_PART_COUNT; part++)
        greatest = fmax(greatest, variances->of[part]);
    for (size_t part = 0; part < QL_PART_COUNT; part++)
        model->weight[part] = ql_exp(fmax(variances->of[part] - greatest, -WIDEST_RATIO));
    if (!factor(model))
        return false;
    /* The first point is the nearest, and its values are taken out so that a large constant costs no digits.
     */
    double *alpha = model->alpha;
    for (size_t i = 0; i < count * outputs; i++)
        alpha[i] = model->y[i] - model->y[i % outputs];
    ql_solve_transposed(model->factor, count, alpha, outputs);
    ql_multiply_transposed(model->basis, alpha, model->beta, terms, count, outputs);
    ql_solve_transposed(model->normal, terms, model->beta, outputs);
    ql_solve(model->normal, terms, model->beta, outputs);
    ql_zero(model->spread, outputs);
    for (size_t i = 0; i < count; i++) {
        double *row = alpha + i * outputs;
        ql_add_rows(row, -1, (ql_strided){model->basis + i * terms, 1}, (ql_strided){model->beta, outputs},
                    terms, outputs);
        for (size_t k = 0; k < outputs; k++)
            model->spread[k] += row[k] * row[k] / fmax(freedom(model), 1);
    }
    ql_solve(model->factor, count, alpha, outputs);
    ql_add_scaled(model->beta, 1, model->y, outputs);
    return ql_all_finite(alpha, count * outputs) && ql_all_finite(model->beta, terms * outputs) &&
           ql_all_finite(model->spread, outputs);
}

bool ql_quadratic_fit(ql_quadratic *model, const ql_variances *variances) {
    pair_up(model, model->count);
    measure_excess(model);
    return model->count > 0 && solve(model, variances);
}

double ql_quadratic_misfit(ql_quadratic *model, double *values) {
    size_t count = model->count, terms = model->d + 1;
    double *beta = model->vector;
    ql_solve_transposed(model->factor, count, values, 1);
    ql_multiply(values, model->basis, beta, 1, count, terms);
    ql_solve_transposed(model->normal, terms, beta, 1);
    ql_solve(model->normal, terms, beta, 1);
    for (size_t i = 0; i < count; i++)
        values[i] -= ql_dot(model->basis + i * terms, beta, terms);
    return ql_dot(values, values, count);
}

void ql_quadratic_expect(ql_quadratic *model, size_t count) {
    if (count == model->count && model->factored == count)
        return;
    pair_up(model, count);
    if (!factor(model)) {
        pair_up(model, model->count);
        factor(model);
    }
}

/* ---- Learning the variances ---- */

/* The upper triangle of the inverse covariance, less what the constant and the slope explain. */
static void project(ql_quadratic *model) {
    size_t count = model->count, terms = model->d + 1;
    ql_invert(model->factor, count, model->inverse, model->scratch);
    ql_copy(model->scratch, model->basis, count * terms);
    ql_solve(model->factor, count, model->scratch, terms);
    ql_transpose(model->scratch, model->rows, count, terms);
    ql_solve_transposed(model->normal, terms, model->rows, count);
    for (size_t i = 0; i < count; i++) {
        double *row = model->inverse + i * count + i;
        ql_add_rows(row, -1, (ql_strided){model->rows + i, count}, (ql_strided){model->rows + i, count},
                    terms, count - i);
        model->misses[i] = *row > 0 ? model->alpha[i * model->outputs] / *row : 0;
    }
}

/* For each part, the trace of its covariances times a symmetric matrix, of which `row` is the upper part of a
 * row. */
static void add_traces(const ql_quadratic *model, size_t i, const double *row, double *traces) {
    size_t count = model->count, length = count - i;
    const double *gram = model->gram + i * count + i, *separable = model->separable + i * count + i;
    double *weighted = model->vector, own = model->lengths[i];
    for (size_t j = 0; j < length; j++)
        weighted[j] = row[j] * gram[j] * gram[j];
    traces[QL_PART_ROUND] += own * (2 * ql_dot(row, model->lengths + i, length) - *row * own);
    traces[QL_PART_SEPARABLE] += 2 * ql_dot(row, separable, length) - *row * *separable;
    traces[QL_PART_CUBIC] += 2 * ql_dot(weighted, gram, length) - *weighted * own;
    traces[QL_PART_REST] +=
        2 * ql_dot(row, model->rest + i * count + i, length) - *row * model->rest[i * count + i];
    for (size_t j = 0; j < length; j++)
        weighted[j] = row[j] * gram[j];
    traces[QL_PART_FULL] += 2 * ql_dot(weighted, gram, length) - *weighted * own;
    traces[QL_PART_RELATIVE] += *row * model->excess[i];
    traces[QL_PART_NOISE] += *row;
}

/* MacKay's update compares what a part explains with its degrees of freedom. Here it is a Newton step on the
 * logarithm, so that the prior can hold it where the data say little. */
void ql_quadratic_learn(ql_quadratic *model, ql_variances *variances, const ql_variances *means,
                        const ql_variances *deviations) {
    size_t count = model->count, outputs = model->outputs;
    double spread = 0, explained[QL_PART_COUNT] = {0}, used[QL_PART_COUNT] = {0};
    for (size_t k = 0; k < outputs; k++)
        spread += model->importance[k] * model->importance[k] * model->spread[k];
    ql_zero(model->misses, count);
    if (freedom(model) < 1 || !(spread > 0 && spread < INFINITY))
        return;
    project(model);
    for (size_t i = 0; i < count; i++)
        add_traces(model, i, model->inverse + i * count + i, used);
    double *products = model->scratch, *column = model->vector + count;
    ql_zero(products, count * count);
    for (size_t k = 0; k < outputs; k++) {
        if (model->importance[k] == 0)
            continue;
        for (size_t i = 0; i < count; i++)
            column[i] = model->importance[k] * model->alpha[i * outputs + k] / sqrt(spread);
        for (size_t i = 0; i < count; i++)
            ql_add_rows(products + i * count + i, 1, (ql_strided){column + i, 1}, (ql_strided){column + i, 1},
                        1, count - i);
    }
    for (size_t i = 0; i < count; i++)
        add_traces(model, i, products + i * count + i, explained);

    ql_variances next = *variances;
    double offset = 0, precision = 0, greatest = -INFINITY;
    for (size_t part = 0; part < QL_PART_COUNT; part++) {
        double own = 1 / (deviations->of[part] * deviations->of[part]);
        offset += own * (ql_log(model->weight[part]) - means->of[part]);
        precision += own;
    }
    for (size_t part = 0; part < QL_PART_COUNT; part++) {
        double now = ql_log(model->weight[part]), own = 2 / (deviations->of[part] * deviations->of[part]);
        double gain = ql_clamp(model->weight[part] * explained[part], 0, (double)count),
               cost = ql_clamp(model->weight[part] * used[part], 0, (double)count);
        double pull = own * (means->of[part] + offset / precision - now);
        next.of[part] =
            now + ql_clamp(1.7 * ql_log((gain + own + fmax(pull, 0)) / (cost + own + fmax(-pull, 0))), -3, 3);
        greatest = fmax(greatest, next.of[part]);
    }
    for (size_t part = 0; part < QL_PART_COUNT; part++)
        variances->of[part] = next.of[part] - greatest;
}

/* ---- Predicting ---- */

typedef struct {
    double *products, *separable, *covariances; /* with each point */
    double *axes, *squares;                     /* of z itself */
    double length;
} relation;

static relation relate(ql_quadratic *model, const double *z) {
    size_t d = model->d, all = model->factored, room = model->capacity;
    relation to = {model->vector,
                   model->vector + room,
                   model->vector + 2 * room,
                   model->vector + 3 * room,
                   model->vector + 3 * room + d,
                   ql_dot(z, z, d)};
    ql_multiply(z, model->to_axes, to.axes, 1, d, d);
    for (size_t i = 0; i < d; i++)
        to.squares[i] = to.axes[i] * to.axes[i];
    ql_multiply(z, model->zt, to.products, 1, d, all);
    ql_multiply(to.squares, model->squares_t, to.separable, 1, d, all);
    for (size_t i = 0; i < all; i++)
        to.covariances[i] =
            covariance(model->weight, to.products[i], to.length * model->lengths[i], to.separable[i]);
    return to;
}

void ql_quadratic_values(ql_quadratic *model, const double *z, double *values) {
    size_t outputs = model->outputs;
    ql_multiply(relate(model, z).covariances, model->alpha, values, 1, model->count, outputs);
    ql_add_rows(values, 1, (ql_strided){z, 1}, (ql_strided){model->beta + outputs, outputs}, model->d,
                outputs);
    ql_add_scaled(values, 1, model->beta, outputs);
}

void ql_quadratic_slopes(ql_quadratic *model, const double *z, double *slopes) {
    size_t d = model->d, count = model->count, all = model->factored, outputs = model->outputs;
    const double *weight = model->weight;
    relation to = relate(model, z);
    double *row = model->rows;
    ql_copy(slopes, model->beta + outputs, d * outputs);
    for (size_t j = 0; j < d; j++) {
        for (size_t i = 0; i < count; i++) {
            double s = to.products[i];
            row[i] = s * (2 * weight[QL_PART_FULL] + 3 * weight[QL_PART_CUBIC] * s) * model->zt[j * all + i] +
                     2 * weight[QL_PART_ROUND] * model->lengths[i] * z[j];
        }
        for (size_t axis = 0; axis < d; axis++)
            to.squares[axis] = 2 * weight[QL_PART_SEPARABLE] * to.axes[axis] * model->to_axes[j * d + axis];
        ql_add_rows(row, 1, (ql_strided){to.squares, 1}, (ql_strided){model->squares_t, all}, d, count);
        ql_add_rows(slopes + j * outputs, 1, (ql_strided){row, 1}, (ql_strided){model->alpha, outputs}, count,
                    outputs);
    }
}

void ql_quadratic_curvature(ql_quadratic *model, const double *z, const double *weights, double *hessian) {
    size_t d = model->d, count = model->count;
    const double *weight = model->weight;
    relation to = relate(model, z);
    double *alpha = to.covariances;
    for (size_t i = 0; i < count; i++) {
        alpha[i] = ql_dot(model->alpha + i * model->outputs, weights, model->outputs);
        double factor = alpha[i] * (2 * weight[QL_PART_FULL] + 6 * weight[QL_PART_CUBIC] * to.products[i]);
        for (size_t j = 0; j < d; j++)
            model->rows[i * d + j] = factor * model->z[i * d + j];
    }
    ql_multiply_transposed(model->rows, model->z, hessian, d, count, d);
    ql_multiply(alpha, model->squares, to.squares, 1, count, d);
    double round = 2 * weight[QL_PART_ROUND] * ql_dot(alpha, model->lengths, count);
    for (size_t j = 0; j < d; j++) {
        for (size_t axis = 0; axis < d; axis++)
            to.axes[axis] = 2 * weight[QL_PART_SEPARABLE] * to.squares[axis] * model->to_axes[j * d + axis];
        for (size_t l = 0; l < d; l++)
            hessian[j * d + l] += ql_dot(to.axes, model->to_axes + l * d, d);
        hessian[j * d + j] += round;
    }
}

static double own_covariance(const ql_quadratic *model, relation to) {
    return covariance(model->weight, to.length, to.length * to.length,
                      ql_dot(to.squares, to.squares, model->d));
}

/* What the points leave of the variance of a quantity that has these covariances with them, and these factors
 * of the constant and the slope. Both lists are overwritten. */
static double variance_left(ql_quadratic *model, double prior, double *covariances, double *terms) {
    size_t d = model->d, all = model->factored;
    ql_solve_transposed(model->factor, all, covariances, 1);
    ql_add_rows(terms, -1, (ql_strided){covariances, 1}, (ql_strided){model->basis, d + 1}, all, d + 1);
    ql_solve_transposed(model->normal, d + 1, terms, 1);
    return fmax(prior - ql_dot(covariances, covariances, all), 0) + ql_dot(terms, terms, d + 1);
}

double ql_quadratic_doubt(ql_quadratic *model, const double *z) {
    relation to = relate(model, z);
    double prior = own_covariance(model, to), *terms = to.axes;
    terms[0] = 1;
    ql_copy(terms + 1, z, model->d);
    return variance_left(model, prior, to.covariances, terms);
}

double ql_quadratic_doubt_between(ql_quadratic *model, const double *a, const double *b) {
    size_t d = model->d, all = model->factored;
    double *covariances = model->scratch, *squares = covariances + all;
    relation to = relate(model, a);
    double length = to.length, prior = own_covariance(model, to);
    ql_copy(covariances, to.covariances, all);
    ql_copy(squares, to.squares, d);
    to = relate(model, b);
    prior += own_covariance(model, to) - 2 * covariance(model->weight, ql_dot(a, b, d), length * to.length,
                                                        ql_dot(squares, to.squares, d));
    ql_add_scaled(covariances, -1, to.covariances, all);
    double *terms = to.axes;
    terms[0] = 0;
    for (size_t i = 0; i < d; i++)
        terms[i + 1] = a[i] - b[i];
    return variance_left(model, prior, covariances, terms);
}
