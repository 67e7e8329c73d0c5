#include "methods/auto/process.h"

#include "algebra/dense.h"
#include "algebra/matrix.h"

void ql_gp_points_start(ql_gp_points *design, ql_pool *pool, const ql_box *box, size_t capacity) {
    *design = (ql_gp_points){.box = box, .capacity = capacity};
    design->x = ql_pool_doubles(pool, box->size * capacity);
    design->inverse = ql_pool_doubles(pool, capacity * capacity);
    design->scratch = ql_pool_doubles(pool, capacity * (capacity + QL_PREDICTED_TOGETHER));
    design->slopes = ql_pool_doubles(pool, capacity * capacity);
    design->vector = ql_pool_doubles(pool, 2 * capacity + box->size);
    design->gradient = ql_pool_doubles(pool, 2 * (box->size + 1));
    design->steps = ql_pool_doubles(pool, box->size + 1);
}

void ql_gp_points_add(ql_gp_points *design, const double *x) {
    for (size_t axis = 0; axis < design->box->size; axis++)
        design->x[axis * design->capacity + design->count] = x[axis];
    design->count++;
}

void ql_gp_start(ql_gp *process, ql_pool *pool, const ql_gp_points *design) {
    *process = (ql_gp){0};
    process->settings = ql_pool_doubles(pool, design->box->size + 1);
    process->weights = ql_pool_doubles(pool, design->box->size);
    process->y = ql_pool_doubles(pool, design->capacity);
    process->alpha = ql_pool_doubles(pool, design->capacity);
    process->factor = ql_pool_doubles(pool, design->capacity * design->capacity);
}

/* ---- Covariances ---- */

/* Adds the weighted squares of the distances along one axis, to the points from `first` on. */
static void add_squares(const ql_gp_points *design, size_t axis, double at, double weight, size_t first,
                        double *restrict sums) {
    const double *restrict x = design->x + axis * design->capacity;
    if (axis < design->box->ordered)
        for (size_t i = first; i < design->count; i++)
            sums[i] += weight * (x[i] - at) * (x[i] - at);
    else
        for (size_t i = first; i < design->count; i++)
            sums[i] += x[i] != at ? weight : 0;
}

/* exp(-r) as the 256th power of a short series. Unlike ql_exp it has no branch, so a row of them is
 * vectorised. The error is far below the least noise. */
static inline double decay(double r) {
    double t = (r < 40 ? r : 40) / 256;
    double value =
        1 -
        t * (1 - t * (1 / 2.0 -
                      t * (1 / 6.0 - t * (1 / 24.0 - t * (1 / 120.0 - t * (1 / 720.0 - t * (1 / 5040.0)))))));
    value *= value, value *= value, value *= value, value *= value;
    value *= value, value *= value, value *= value;
    return value * value;
}

/* The covariances of a point, whose coordinates lie `stride` apart, with the points from `first` on. The
 * derivative by an axis's log length is the slope times that axis's weighted square. */
static void covary(const ql_gp *process, const ql_gp_points *design, ql_strided x, size_t first,
                   double *restrict row, double *restrict slopes) {
    ql_zero(row + first, design->count - first);
    for (size_t axis = 0; axis < design->box->size; axis++)
        add_squares(design, axis, x.first[axis * x.stride], 5 * process->weights[axis], first, row);
    for (size_t i = first; i < design->count; i++) {
        double r = sqrt(row[i]), fall = decay(r);
        slopes[i] = 5 * (1 + r) * fall / 3;
        row[i] = (1 + r + row[i] / 3) * fall;
    }
}

bool ql_gp_factor(ql_gp *process, ql_gp_points *design) {
    size_t count = design->count, size = design->box->size;
    for (size_t axis = 0; axis < size; axis++)
        process->weights[axis] = ql_exp(-2 * process->settings[axis]);
    double noise = ql_exp(process->settings[size]);
    for (size_t i = 0; i < count; i++) {
        covary(process, design, (ql_strided){design->x + i, design->capacity}, i, process->factor + i * count,
               design->slopes + i * count);
        process->factor[i * count + i] += noise;
    }
    return ql_cholesky(process->factor, count);
}

/* The leading block of the factor is that of the known points alone, and a pending point that comes out as
 * predicted adds 0 to the whitened values. */
double ql_gp_fit(ql_gp *process, ql_gp_points *design) {
    size_t count = design->count, known = design->known;
    double *ones = design->vector, *alpha = process->alpha;
    for (size_t i = 0; i < count; i++) {
        ones[i] = 1;
        alpha[i] = i < known ? process->y[i] : 0;
    }
    ql_solve_transposed(process->factor, count, ones, 1);
    ql_solve_transposed(process->factor, count, alpha, 1);
    process->mean = ql_dot(ones, alpha, known) / ql_dot(ones, ones, known);
    ql_add_scaled(alpha, -process->mean, ones, known);
    ql_zero(alpha + known, count - known);
    process->variance = fmax(ql_dot(alpha, alpha, known) / (double)known, 1e-200);
    ql_solve(process->factor, count, alpha, 1);
    return (double)known * ql_log(process->variance);
}

void ql_gp_predict(const ql_gp *process, ql_gp_points *design, const double *x, size_t count, double *means,
                   double *deviations) {
    size_t all = design->count;
    double *row = design->vector, *columns = design->scratch;
    for (size_t k = 0; k < count; k++) {
        covary(process, design, (ql_strided){x + k * design->box->size, 1}, 0, row, row + all);
        means[k] = process->mean + ql_dot(row, process->alpha, all);
        for (size_t i = 0; i < all; i++)
            columns[i * count + k] = row[i];
    }
    if (!deviations)
        return;
    ql_solve_transposed(process->factor, all, columns, count);
    ql_zero(deviations, count);
    for (size_t i = 0; i < all; i++)
        for (size_t k = 0; k < count; k++)
            deviations[k] += columns[i * count + k] * columns[i * count + k];
    for (size_t k = 0; k < count; k++)
        deviations[k] = sqrt(process->variance * fmax(1 - deviations[k], 1e-12));
}

/* ---- Learning the settings ---- */

/* Lengths grow with the square root of the dimension, as distances do (Hvarfner, Hellsten and Nardi, 2024).
 */
static double usual_setting(const ql_gp_points *design, size_t setting, bool noisy) {
    const ql_box *box = design->box;
    if (setting == box->size)
        return noisy ? -2.5 : -9;
    return ql_log((double)box->size) / 2 + (setting < box->ordered ? -1 : 0);
}

void ql_gp_reset(ql_gp *process, const ql_gp_points *design, bool noisy) {
    for (size_t setting = 0; setting <= design->box->size; setting++)
        process->settings[setting] = usual_setting(design, setting, noisy);
}

/* Of the logarithm of the posterior. */
static void find_gradient(const ql_gp *process, ql_gp_points *design, bool noisy, double *gradient) {
    size_t count = design->count, size = design->box->size;
    ql_invert(process->factor, count, design->inverse, design->scratch);
    ql_zero(gradient, size + 1);
    for (size_t i = 0; i < count; i++) {
        double *row = design->inverse + i * count, *squares = design->vector,
               own = process->alpha[i] / process->variance;
        gradient[size] += (own * process->alpha[i] - row[i]) / 2;
        for (size_t j = i; j < count; j++)
            row[j] = (own * process->alpha[j] - row[j]) * design->slopes[i * count + j];
        for (size_t axis = 0; axis < size; axis++) {
            ql_zero(squares + i, count - i);
            add_squares(design, axis, design->x[axis * design->capacity + i], process->weights[axis], i,
                        squares);
            gradient[axis] += ql_dot(squares + i, row + i, count - i);
        }
    }
    gradient[size] *= ql_exp(process->settings[size]);
    for (size_t setting = 0; setting <= size; setting++) {
        double deviation = setting < size ? 1.2 : 3;
        gradient[setting] -=
            (process->settings[setting] - usual_setting(design, setting, noisy)) / (deviation * deviation);
    }
}

/* Resilient propagation (Riedmiller and Braun, 1993), which needs only the gradient's signs. */
void ql_gp_learn(ql_gp *process, ql_gp_points *design, bool noisy, int steps) {
    size_t size = design->box->size;
    double *gradient = design->gradient, *last = gradient + size + 1;
    for (size_t setting = 0; setting <= size; setting++) {
        design->steps[setting] = setting < size ? 0.3 : 1;
        last[setting] = 0;
    }
    for (; steps > 0 && ql_gp_factor(process, design); steps--) {
        ql_gp_fit(process, design);
        find_gradient(process, design, noisy, gradient);
        for (size_t setting = 0; setting <= size; setting++) {
            double agreement = gradient[setting] * last[setting], *step = &design->steps[setting];
            *step *= agreement > 0 ? 1.2 : agreement < 0 ? 0.5 : 1;
            last[setting] = gradient[setting];
            double moved = process->settings[setting] + (gradient[setting] > 0 ? *step : -*step);
            process->settings[setting] = setting < size ? ql_clamp(moved, -4.5, 6) : ql_clamp(moved, -18, 2);
        }
    }
}
