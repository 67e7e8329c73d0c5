#include "methods/auto/region.h"

#include "algebra/dense.h"
#include "algebra/matrix.h"
#include "methods/auto/optimum.h"

/* The constants here were chosen on smooth test functions in 5 and 10 dimensions, half of them in moved and
 * stretched boxes, with 1, 4 and 16 trials at once. The variances are in the order of the parts in
 * quadratic.h. */
static const ql_variances means = {{0, -0.2, -1.7, -1.85, -2.1, -8.4, -21}},
                          deviations = {{2.2, 2.2, 2.2, 5.3, 3, 4, 4}};
/* Factors on the radius, of which the last two apply to the length of the step. */
#define LEAST_AFTER_FAILURE 0.52
#define LEAST_AFTER_SUCCESS 0.8
#define SHRINKING 0.83
#define GROWTH 2.6
/* The power of the measured curvature that one trial takes into the shape. */
#define SHAPE_RATE 0.05

void ql_region_start(ql_region *region, ql_pool *pool, const ql_past *history) {
    size_t d = history->box.ordered;
    *region = (ql_region){0};
    ql_local_start(&region->local, pool, history);
    double **points[] = {&region->step, &region->z,      &region->x,
                         &region->best, &region->values, &region->doubtful};
    for (size_t i = 0; i < sizeof points / sizeof *points; i++)
        *points[i] = ql_pool_doubles(pool, history->box.size);
    region->matrix = ql_pool_doubles(pool, d * d);
    region->square = ql_pool_doubles(pool, d * d);
    region->vectors = ql_pool_doubles(pool, d * d);
    region->scratch = ql_pool_doubles(pool, QL_EIGEN_SCRATCH_VECTORS * d);
}

void ql_region_start_model(ql_region *region, ql_pool *pool, size_t residuals) {
    size_t d = region->local.d;
    double coefficients = (double)((d + 1) * (d + 2)) / 2;
    ql_local_start_model(&region->local, pool, (size_t)fmin(1.6 * coefficients + 6, fmax(130, 3 * (double)d)),
                         residuals);
}

static const ql_record *point_at(const ql_region *region, size_t place) {
    return &region->local.history->points.items[place];
}

static double merit_of(ql_region *region, size_t place) {
    const ql_record *point = point_at(region, place);
    return point->scored.failed ? INFINITY
                                : ql_local_merit(&region->local, ql_local_values_of(&region->local, point));
}

/* ---- Its size and shape ---- */

static void resize(ql_region *region, double factor) {
    ql_local *local = &region->local;
    factor = fmin(factor, 0.5 * sqrt((double)local->d) / region->radius);
    region->radius *= factor;
    for (size_t i = 0; i < local->d * local->d; i++) {
        local->from_local[i] *= factor;
        local->to_local[i] /= factor;
    }
    /* Each part keeps its size in the box. */
    double change = ql_log(factor);
    local->variances.of[QL_PART_CUBIC] += 2 * change;
    local->variances.of[QL_PART_REST] += 2 * change;
    local->variances.of[QL_PART_NOISE] -= 4 * change;
}

/* The square of the curvature that limits a step, in `region->square`. A slope counts as a curvature in every
 * direction, and so does doubt, so neither changes the shape. */
static void measure_curvature(ql_region *region) {
    ql_local *local = &region->local;
    const ql_subproblem *step = &local->step;
    size_t d = local->d;
    ql_zero(region->z, d);
    ql_local_expand(local, region->z, false);
    ql_zero(region->square, d * d);
    double even = 0;
    for (size_t k = 0; k <= step->constraints; k++) {
        double weight = k ? local->model.importance[local->model.outputs - step->constraints + k - 1] : 1;
        const double *hessian = step->hessians + k * d * d;
        ql_multiply(hessian, hessian, region->matrix, d, d, d);
        ql_add_scaled(region->square, weight * weight, region->matrix, d * d);
        even += weight * weight * ql_dot(step->gradients + k * d, step->gradients + k * d, d);
    }
    even *= 1.4;
    for (size_t i = 0; i < d; i++) {
        ql_zero(region->z, d);
        region->z[i] = 1;
        double doubt = ql_local_doubt(local, region->z);
        even += doubt * doubt / (double)d;
    }
    for (size_t i = 0; i < d; i++)
        region->square[i * d + i] += even;
}

static void reshape(ql_region *region) {
    ql_local *local = &region->local;
    size_t d = local->d;
    if (local->model.count < 2 * d + 1)
        return;
    ql_quadratic_expect(&local->model, local->model.count);
    measure_curvature(region);
    double *values = region->values, *vectors = region->vectors, mean = 0, greatest = 0;
    if (!ql_matrix_eigen(region->square, values, vectors, region->scratch, d))
        return;
    for (size_t i = 0; i < d; i++)
        greatest = fmax(greatest, values[i]);
    if (!(greatest > 0))
        return;
    ql_multiply(vectors, local->from_local, region->matrix, d, d, d);
    /* No axis grows beyond the box, or so long that the frame would lose its digits. */
    double longest = fmin(0.5, 1e4 * region->radius);
    for (size_t i = 0; i < d; i++)
        mean += (values[i] = ql_log(fmax(values[i], 1e-12 * greatest))) / (double)d;
    double growth = 0;
    for (size_t i = 0; i < d; i++) {
        double room = ql_log(longest / ql_local_length(&region->local, region->matrix + i * d));
        values[i] = fmin(ql_clamp(SHAPE_RATE * (mean - values[i]), -0.5, 0.5), fmax(room, 0));
        growth += values[i] / (double)d;
    }
    for (size_t i = 0; i < d; i++) {
        double factor = ql_exp(values[i] - growth);
        for (size_t j = 0; j < d; j++) {
            local->from_local[i * d + j] = factor * region->matrix[i * d + j];
            region->square[j * d + i] = vectors[i * d + j] / factor;
        }
    }
    ql_multiply(local->to_local, region->square, region->matrix, d, d, d);
    ql_copy(local->to_local, region->matrix, d * d);
}

/* ---- Following the history ---- */

static void refit(ql_region *region, size_t seen, int lessons) {
    ql_local *local = &region->local;
    ql_copy(local->centre, point_at(region, region->centre)->x, local->history->box.size);
    ql_local_fit(local, &(ql_local_plan){seen, NULL, &means, &deviations, lessons, true});
    if (!local->fitted)
        return;
    ql_local_minimise(local, 1, region->step);
    ql_local_set_prices(local);
    ql_zero(region->z, local->d);
    region->promise = ql_local_merit(local, ql_local_predict(local, region->z));
    region->promise -= ql_local_merit(local, ql_local_predict(local, region->step));
}

/* New prices can make another point the best. */
static void choose_centre(ql_region *region) {
    const ql_local *local = &region->local;
    for (size_t i = 0; local->fitted && i < local->model.count; i++)
        if (ql_local_length(&region->local, local->model.z + i * local->d) < 3 &&
            merit_of(region, local->places[i]) < merit_of(region, region->centre))
            region->centre = local->places[i];
}

void ql_region_place(ql_region *region, size_t centre, const double *radii, size_t seen) {
    ql_local *local = &region->local;
    region->placed = true;
    region->resting = region->advancing = false;
    region->centre = centre;
    region->futile = region->repairs = 0;
    region->success = 0.5;
    double sum = 0;
    ql_zero(local->from_local, local->d * local->d);
    ql_zero(local->to_local, local->d * local->d);
    for (size_t i = 0; i < local->d; i++) {
        local->from_local[i * local->d + i] = radii[i];
        local->to_local[i * local->d + i] = 1 / radii[i];
        sum += ql_log(radii[i]);
    }
    region->radius = ql_exp(sum / (double)local->d);
    local->variances = means;
    local->bend.bend = 0;
    refit(region, seen, 3);
}

/* By what factor a step of this length changes the radius. With trials under way it may have been proposed
 * from an earlier centre, and says something only if the model still thought well of it. */
static double judge_step(ql_region *region, double length, double promised, double gained) {
    if (!(promised > 0) && !(gained > 0))
        return length <= 1.01 && region->local.history->method->window == 1 ? SHRINKING : 1;
    region->advancing = gained > 0.07 * promised;
    region->success += 0.15 * (region->advancing - region->success);
    if (gained > 0.5 * promised)
        return ql_clamp(GROWTH * length, LEAST_AFTER_SUCCESS, 3.3);
    if (region->advancing)
        return ql_clamp(length, LEAST_AFTER_SUCCESS, 2);
    return ql_clamp(SHRINKING * length, LEAST_AFTER_FAILURE, 1);
}

void ql_region_hear(ql_region *region, size_t place) {
    ql_local *local = &region->local;
    const ql_record *point = point_at(region, place);
    ql_source source = point->origin.source;
    bool own = ql_is_by_region(point);
    if (!region->placed || region->resting ||
        !ql_box_same_choices(&local->history->box, point->x, local->centre))
        return;
    ql_local_enter(local, point->x, region->best);
    double length = ql_local_length(&region->local, region->best), before = merit_of(region, region->centre),
           gained = before - merit_of(region, place), factor = 1;
    if (!own && length > 3)
        return;
    if (source == QL_FROM_STEP && local->fitted) {
        ql_zero(region->z, local->d);
        double promised = ql_local_merit(local, ql_local_predict(local, region->z));
        promised -= ql_local_merit(local, ql_local_predict(local, region->best));
        factor = judge_step(region, length, promised, gained);
        region->repairs = 0;
    } else if (source == QL_FROM_GEOMETRY) {
        region->repairs++;
        factor = point->scored.failed                                   ? 0.9
                 : ql_local_length(&region->local, region->step) < 0.48 ? SHRINKING
                                                                        : 1;
    }
    region->trials += own;
    /* A model that promises nothing has converged, so it is given up sooner. */
    region->futile = gained > 1e-13 * fabs(before)
                         ? 0
                         : region->futile + (own && fabs(region->promise) <= 1e-13 * fabs(before) ? 4 : own);
    if (gained > 0)
        region->centre = place;
    if (local->history->constraints > 0)
        choose_centre(region);
    if (local->fitted)
        reshape(region);
    resize(region, factor);
    refit(region, place + 1, 1);
    region->resting = region->radius < 1e-13 ||
                      region->futile > 3 * (local->d + 3) + 5 * (size_t)local->history->method->parallel;
}
