#include "methods/auto/optimum.h"

#include "algebra/dense.h"
#include "algebra/matrix.h"

/* What a constraint's whole range within the ball costs, in ranges of the objective. */
#define PENALTY 300.0

/* The residuals' own curvature helps only near their least point, so the first passes are Gauss and Newton's.
 */
static void expand_squares(ql_local *local, const double *z, bool second_order) {
    size_t d = local->d, outputs = local->model.outputs, count = local->residuals;
    ql_subproblem *step = &local->step;
    ql_zero(local->mix, outputs);
    ql_add_scaled(local->mix, second_order ? 2 : 0, local->outputs, count);
    ql_quadratic_curvature(&local->model, z, local->mix, step->hessians);
    for (size_t i = 0; i < d; i++) {
        step->gradients[i] = 2 * ql_dot(local->slopes + i * outputs, local->outputs, count);
        for (size_t j = 0; j < d; j++)
            step->hessians[i * d + j] +=
                2 * ql_dot(local->slopes + i * outputs, local->slopes + j * outputs, count);
    }
}

void ql_local_expand(ql_local *local, const double *z, bool second_order) {
    size_t d = local->d, outputs = local->model.outputs;
    ql_subproblem *step = &local->step;
    ql_copy(step->constants, ql_local_predict(local, z), 1 + step->constraints);
    ql_quadratic_slopes(&local->model, z, local->slopes);
    for (size_t k = 0; k <= step->constraints; k++) {
        size_t output = ql_local_cost_outputs(local) - 1 + k;
        double *gradient = step->gradients + k * d, *hessian = step->hessians + k * d * d;
        if (k == 0 && local->residuals) {
            expand_squares(local, z, second_order);
        } else {
            ql_zero(local->mix, outputs);
            local->mix[output] = 1;
            ql_quadratic_curvature(&local->model, z, local->mix, hessian);
            for (size_t i = 0; i < d; i++)
                gradient[i] = local->slopes[i * outputs + output];
        }
        ql_multiply(z, hessian, local->offset, 1, d, d);
        step->constants[k] += ql_dot(local->offset, z, d) / 2 - ql_dot(gradient, z, d) + local->margins[k];
        ql_add_scaled(gradient, -1, local->offset, d);
    }
}

/* The box's sides, and a plane on the way to each failure. */
static void set_planes(ql_local *local) {
    const ql_box *box = &local->history->box;
    ql_subproblem *step = &local->step;
    size_t d = local->d;
    step->plane_count = 0;
    for (size_t side = 0; side < 2 * d; side++) {
        size_t axis = side / 2;
        double room =
            side % 2 ? box->upper[axis] - local->centre[axis] : local->centre[axis] - box->lower[axis];
        for (size_t j = 0; j < d; j++)
            step->normals[step->plane_count * d + j] =
                (side % 2 ? 1 : -1) * local->model.to_axes[j * d + axis];
        step->offsets[step->plane_count] = fmax(room, 0) / local->extents[axis];
        step->plane_count += step->offsets[step->plane_count] < step->radius;
    }
    for (const double *failure = local->failures; failure < local->failures + local->failure_count * d;
         failure += d) {
        double length = sqrt(ql_dot(failure, failure, d));
        for (size_t j = 0; j < d; j++)
            step->normals[step->plane_count * d + j] = failure[j] / length;
        step->offsets[step->plane_count] = length / 2;
        step->plane_count += length > 0 && step->offsets[step->plane_count] < step->radius;
    }
}

/* The centre may lie on a side of the box, so the search begins a little way towards the middle. */
static void find_inside(ql_local *local, double *z) {
    const ql_box *box = &local->history->box;
    double room = local->step.radius;
    for (size_t axis = 0; axis < local->d; axis++) {
        double inward = (box->lower[axis] + box->upper[axis]) / 2 - local->centre[axis];
        local->offset[axis] = ql_clamp(inward, -local->extents[axis], local->extents[axis]);
    }
    for (size_t i = 0; i < local->failure_count; i++)
        room = fmin(room,
                    sqrt(ql_dot(local->failures + i * local->d, local->failures + i * local->d, local->d)) +
                        1e-9);
    ql_multiply(local->offset, local->to_local, z, 1, local->d, local->d);
    double factor = 0.1 * room / fmax(sqrt(ql_dot(z, z, local->d)), room);
    for (size_t i = 0; i < local->d; i++)
        z[i] *= factor;
}

static void set_penalties(ql_subproblem *step) {
    double range = ql_subproblem_range(step, 0);
    for (size_t k = 1; k <= step->constraints; k++) {
        double own = ql_subproblem_range(step, k);
        step->penalties[k] = own > 0 ? PENALTY * (range > 0 ? range : 1) / own : 0;
    }
}

/* A stiff spring holds each axis that `held` has a number for. */
static void hold_axes(ql_local *local, const double *held) {
    ql_subproblem *step = &local->step;
    size_t d = local->d;
    double stiffness = 1e6 * ql_subproblem_range(step, 0) / (step->radius * step->radius);
    for (size_t axis = 0; axis < d; axis++) {
        if (isnan(held[axis]))
            continue;
        for (size_t j = 0; j < d; j++)
            local->offset[j] = local->model.to_axes[j * d + axis];
        ql_matrix_add_outer(step->hessians, stiffness, local->offset, d);
        ql_add_scaled(step->gradients, -stiffness * (held[axis] - local->centre[axis]) / local->extents[axis],
                      local->offset, d);
    }
}

/* Moves z to the nearest point that a genome can have, and onto any side of the box that the barrier has
 * stopped just short of. `held` gets the value of each axis that is discrete or inactive, and NaN for the
 * others. False if all are such others. */
static bool round_off(ql_local *local, double *z, double *held) {
    const ql_box *box = &local->history->box;
    bool any = false;
    ql_local_leave_unrounded(local, z, held);
    for (size_t axis = 0; axis < local->d; axis++) {
        double near = 1e-7 * local->extents[axis];
        held[axis] = held[axis] < box->lower[axis] + near   ? box->lower[axis]
                     : held[axis] > box->upper[axis] - near ? box->upper[axis]
                                                            : held[axis];
    }
    ql_copy(local->x, held, box->size);
    ql_box_round(box, local->x);
    for (size_t axis = 0; axis < local->d; axis++) {
        bool moved = ql_box_grain(box, local->x, axis) > 0 || fabs(local->x[axis] - held[axis]) > 1e-12;
        held[axis] = moved ? local->x[axis] : NAN;
        any |= moved;
    }
    ql_local_enter(local, local->x, z);
    return any;
}

/* A point that only just meets a constraint in the model breaks it half of the time. */
static void set_margins(ql_local *local, const double *z) {
    size_t constraints = local->history->constraints;
    double doubt = constraints ? ql_quadratic_doubt(&local->model, z) : 0;
    for (size_t k = 1; k <= constraints; k++)
        local->margins[k] = 0.5 * sqrt(doubt * local->model.spread[ql_local_cost_outputs(local) - 1 + k]);
}

static double penalised(ql_local *local, const double *z) {
    const double *values = ql_local_predict(local, z);
    double sum = values[0];
    for (size_t k = 1; k <= local->history->constraints; k++)
        sum += local->step.penalties[k] * fmax(values[k], 0);
    return sum;
}

/* The model is cubic, so each pass solves its quadratic about the last pass's point. */
static void descend(ql_local *local, const double *held, int passes, double *z) {
    ql_subproblem *step = &local->step;
    double *at = local->best;
    ql_copy(at, z, local->d);
    for (int pass = 0; pass < passes; pass++) {
        ql_local_expand(local, at, pass > 1);
        if (pass == 0)
            set_penalties(step);
        if (held)
            hold_axes(local, held);
        find_inside(local, at);
        ql_subproblem_solve(step, at);
        if (pass == 0 || step->constraints > 0 || penalised(local, at) < penalised(local, z))
            ql_copy(z, at, local->d);
        set_margins(local, at);
    }
}

void ql_local_minimise(ql_local *local, double radius, double *z) {
    ql_zero(local->margins, 1 + local->history->constraints);
    ql_zero(z, local->d);
    local->step.radius = radius;
    set_planes(local);
    descend(local, NULL, local->residuals ? 4 : local->history->constraints ? 3 : 2, z);
    if (round_off(local, z, local->z)) {
        local->step.radius = fmax(radius, 1.2 * sqrt(ql_dot(z, z, local->d)));
        set_planes(local);
        descend(local, local->z, 2, z);
        round_off(local, z, local->z);
    }
    ql_zero(local->margins, 1 + local->history->constraints);
}

/* A price above the multiplier makes the merit least where the problem's answer is. It falls slowly, so that
 * the search does not go round in circles. */
void ql_local_set_prices(ql_local *local) {
    const ql_subproblem *step = &local->step;
    for (size_t k = 1; k <= step->constraints; k++) {
        double wanted = fmax(2 * step->multipliers[k], 0.5 * step->penalties[k] / PENALTY);
        if (isfinite(wanted))
            local->prices[k] = fmax(wanted, (local->prices[k] + wanted) / 2);
    }
}
