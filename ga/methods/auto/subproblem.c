#include "methods/auto/subproblem.h"

#include "algebra/dense.h"
#include "algebra/matrix.h"

#include <math.h>
#include <quadlink/internal/maths.h>

void ql_subproblem_start(ql_subproblem *step, ql_pool *pool, size_t d, size_t constraints,
                         size_t most_planes) {
    *step = (ql_subproblem){.d = d, .constraints = constraints};
    step->constants = ql_pool_doubles(pool, 1 + constraints);
    step->penalties = ql_pool_doubles(pool, 1 + constraints);
    step->multipliers = ql_pool_doubles(pool, 1 + constraints);
    step->gradients = ql_pool_doubles(pool, (1 + constraints) * d);
    step->hessians = ql_pool_doubles(pool, (1 + constraints) * d * d);
    step->normals = ql_pool_doubles(pool, most_planes * d);
    step->offsets = ql_pool_doubles(pool, most_planes);
    step->hessian = ql_pool_doubles(pool, d * d);
    step->factor = ql_pool_doubles(pool, d * d);
    step->gradient = ql_pool_doubles(pool, d);
    step->direction = ql_pool_doubles(pool, d);
    step->trial = ql_pool_doubles(pool, d);
    step->slope = ql_pool_doubles(pool, d);
}

double ql_subproblem_range(const ql_subproblem *step, size_t quadratic) {
    size_t d = step->d;
    const double *gradient = step->gradients + quadratic * d, *hessian = step->hessians + quadratic * d * d;
    return step->radius * (sqrt(ql_dot(gradient, gradient, d)) +
                           step->radius * sqrt(ql_dot(hessian, hessian, d * d) / (double)d) / 2);
}

/* Without its constant. The gradient goes to `slope`. */
static double change_of(ql_subproblem *step, size_t quadratic, const double *z) {
    size_t d = step->d;
    const double *gradient = step->gradients + quadratic * d;
    ql_copy(step->slope, gradient, d);
    ql_add_rows(step->slope, 1, (ql_strided){z, 1}, (ql_strided){step->hessians + quadratic * d * d, d}, d,
                d);
    return (ql_dot(gradient, z, d) + ql_dot(step->slope, z, d)) / 2;
}

/* The penalty max(c, 0) is smoothed as the least of t - mu log(t) - mu log(t - c). These are t and t - c. */
static void slacks_of(double c, double mu, double *above, double *below) {
    double small = mu + 2 * mu * mu / (sqrt(c * c + 4 * mu * mu) + fabs(c));
    *above = c > 0 ? small + c : small;
    *below = c > 0 ? small : small - c;
}

/* Infinite outside. */
static double barrier_at(ql_subproblem *step, const double *z, double mu) {
    double room = step->radius * step->radius - ql_dot(z, z, step->d);
    if (!(room > 0))
        return INFINITY;
    double value = change_of(step, 0, z) - mu * ql_log(room);
    for (size_t i = 0; i < step->plane_count; i++) {
        if (!((room = step->offsets[i] - ql_dot(step->normals + i * step->d, z, step->d)) > 0))
            return INFINITY;
        value -= mu * ql_log(room);
    }
    for (size_t k = 1; k <= step->constraints; k++) {
        double above, below;
        slacks_of(step->penalties[k] * (step->constants[k] + change_of(step, k, z)), mu, &above, &below);
        value += above - mu * (ql_log(above) + ql_log(below));
    }
    return value;
}

static void differentiate(ql_subproblem *step, const double *z, double mu) {
    size_t d = step->d;
    change_of(step, 0, z);
    ql_copy(step->gradient, step->slope, d);
    ql_copy(step->hessian, step->hessians, d * d);
    double room = step->radius * step->radius - ql_dot(z, z, d);
    ql_add_scaled(step->gradient, 2 * mu / room, z, d);
    ql_matrix_add_outer(step->hessian, 4 * mu / (room * room), z, d);
    for (size_t i = 0; i < d; i++)
        step->hessian[i * d + i] += 2 * mu / room;
    for (size_t i = 0; i < step->plane_count; i++) {
        const double *normal = step->normals + i * d;
        room = step->offsets[i] - ql_dot(normal, z, d);
        ql_add_scaled(step->gradient, mu / room, normal, d);
        ql_matrix_add_outer(step->hessian, mu / (room * room), normal, d);
    }
    for (size_t k = 1; k <= step->constraints; k++) {
        double above, below, penalty = step->penalties[k];
        slacks_of(penalty * (step->constants[k] + change_of(step, k, z)), mu, &above, &below);
        step->multipliers[k] = penalty * mu / below;
        ql_add_scaled(step->gradient, step->multipliers[k], step->slope, d);
        ql_add_scaled(step->hessian, step->multipliers[k], step->hessians + k * d * d, d * d);
        ql_matrix_add_outer(step->hessian, penalty * penalty * mu / (above * above + below * below),
                            step->slope, d);
    }
}

/* Newton's direction, with the Hessian shifted until it is positive definite. It gives the decrease that a
 * whole step promises, twice over, or 0 if there is no direction. */
static double find_direction(ql_subproblem *step, double mu) {
    enum { MOST_SHIFTS = 40 };
    size_t d = step->d;
    double shift = 0;
    for (int tries = 0; tries < MOST_SHIFTS; tries++) {
        ql_copy(step->factor, step->hessian, d * d);
        for (size_t i = 0; i < d; i++)
            step->factor[i * d + i] += shift;
        if (ql_cholesky(step->factor, d)) {
            ql_copy(step->direction, step->gradient, d);
            ql_solve_transposed(step->factor, d, step->direction, 1);
            ql_solve(step->factor, d, step->direction, 1);
            return ql_dot(step->gradient, step->direction, d);
        }
        shift = shift > 0 ? 6 * shift : mu / (step->radius * step->radius);
    }
    return 0;
}

static void centre(ql_subproblem *step, double *z, double mu) {
    enum { MOST_STEPS = 15, MOST_HALVINGS = 30 };
    double value = barrier_at(step, z, mu);
    for (int steps = 0; steps < MOST_STEPS && value < INFINITY; steps++) {
        differentiate(step, z, mu);
        double promise = find_direction(step, mu), length = 1, reached = INFINITY;
        if (!(promise > 0.02 * mu))
            return;
        for (int halvings = 0; !(reached <= value - 0.1 * length * promise); halvings++) {
            if (halvings == MOST_HALVINGS)
                return;
            length = halvings ? length / 2 : 1;
            ql_copy(step->trial, z, step->d);
            ql_add_scaled(step->trial, -length, step->direction, step->d);
            reached = barrier_at(step, step->trial, mu);
        }
        value = reached;
        ql_copy(z, step->trial, step->d);
    }
}

void ql_subproblem_solve(ql_subproblem *step, double *z) {
    enum { LEVELS = 10, REDUCTION = 25 };
    double mu = ql_subproblem_range(step, 0);
    for (size_t k = 1; k <= step->constraints; k++) {
        mu = fmax(mu, 0.01 * step->penalties[k] * ql_subproblem_range(step, k));
        step->multipliers[k] = 0;
    }
    for (int level = 0; level < LEVELS && mu > 0; level++, mu /= REDUCTION)
        centre(step, z, mu);
}
