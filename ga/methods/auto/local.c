#include "methods/auto/local.h"

#include "algebra/dense.h"
#include "algebra/matrix.h"

/* Older points are left out, so that a proposal costs no more as a search goes on. */
enum { REMEMBERED = 1500, MOST_PENDING = 64, MOST_FAILURES = 16 };
/* In the frame. Points beyond it would only mislead the learning of the variances. */
#define FARTHEST 250.0

void ql_local_start(ql_local *local, ql_pool *pool, const ql_past *history) {
    size_t d = history->box.ordered;
    *local = (ql_local){.history = history, .d = d};
    double **points[] = {&local->centre, &local->x, &local->z, &local->best, &local->extents, &local->offset};
    for (size_t i = 0; i < sizeof points / sizeof *points; i++)
        *points[i] = ql_pool_doubles(pool, history->box.size);
    local->to_local = ql_pool_doubles(pool, d * d);
    local->from_local = ql_pool_doubles(pool, d * d);
    local->prices = ql_pool_doubles(pool, 1 + history->constraints);
    local->margins = ql_pool_doubles(pool, 1 + history->constraints);
    local->values = ql_pool_doubles(pool, 1 + history->constraints);
}

void ql_local_start_model(ql_local *local, ql_pool *pool, size_t most_points, size_t residuals) {
    const ql_past *history = local->history;
    size_t d = local->d, outputs = (residuals ? residuals : 1) + history->constraints;
    local->fitted = false;
    local->residuals = residuals;
    local->most_points = most_points;
    ql_quadratic_start(&local->model, pool, d, most_points + MOST_PENDING, outputs);
    ql_subproblem_start(&local->step, pool, d, history->constraints, 2 * d + MOST_FAILURES);
    ql_bend_start(&local->bend, pool, most_points);
    local->places = ql_pool_take(pool, most_points, sizeof(size_t));
    local->nearest = ql_pool_take(pool, REMEMBERED, sizeof(ql_keyed));
    local->failures = ql_pool_doubles(pool, MOST_FAILURES * d);
    local->outputs = ql_pool_doubles(pool, outputs);
    local->mix = ql_pool_doubles(pool, outputs);
    local->slopes = ql_pool_doubles(pool, d * outputs);
}

void ql_local_enter(const ql_local *local, const double *x, double *z) {
    for (size_t i = 0; i < local->d; i++)
        local->offset[i] = x[i] - local->centre[i];
    ql_multiply(local->offset, local->to_local, z, 1, local->d, local->d);
}

double ql_local_length(const ql_local *local, const double *z) {
    return sqrt(ql_dot(z, z, local->d));
}

void ql_local_leave_unrounded(const ql_local *local, const double *z, double *x) {
    ql_multiply(z, local->from_local, local->offset, 1, local->d, local->d);
    ql_copy(x, local->centre, local->history->box.size);
    ql_add_scaled(x, 1, local->offset, local->d);
}

/* Moves the point onto a side of the box by the shortest way in the frame. A move along the axis alone would
 * take it out of a narrow valley. */
static void project(const ql_local *local, size_t axis, double change, double *x) {
    size_t d = local->d;
    ql_zero(local->offset, d);
    ql_add_rows(local->offset, 1, (ql_strided){local->from_local + axis, d},
                (ql_strided){local->from_local, d}, d, d);
    ql_add_scaled(x, change / local->offset[axis], local->offset, d);
}

void ql_local_leave(const ql_local *local, const double *z, double *x) {
    enum { MOST_PASSES = 20 };
    const ql_box *box = &local->history->box;
    ql_local_leave_unrounded(local, z, x);
    for (int pass = 0, moves = 1; pass < MOST_PASSES && moves > 0; pass++) {
        moves = 0;
        for (size_t axis = 0; axis < local->d; axis++) {
            double change = ql_clamp(x[axis], box->lower[axis], box->upper[axis]) - x[axis];
            if (fabs(change) > 1e-15 && ++moves)
                project(local, axis, change, x);
        }
    }
    ql_box_round(&local->history->box, x);
}

/* ---- Fitting ---- */

static bool can_model(const ql_local *local, const ql_record *point) {
    const ql_blob *residuals = point->scored.residuals;
    return !local->residuals || (residuals && residuals->size == local->residuals * sizeof(double));
}

/* The nearest first. */
static size_t find_nearest(ql_local *local, const ql_local_plan *plan, bool failed, size_t most) {
    const ql_past *history = local->history;
    size_t count = 0;
    for (size_t i = plan->seen; i-- > 0 && plan->seen - i <= REMEMBERED;) {
        const ql_record *point = &history->points.items[i];
        if (point->scored.failed != failed || !ql_box_same_choices(&history->box, point->x, local->centre) ||
            (!failed && (!can_model(local, point) || (plan->takes && !plan->takes(point)))))
            continue;
        ql_local_enter(local, point->x, local->z);
        double length = ql_dot(local->z, local->z, local->d);
        if (length < 1e30)
            local->nearest[count++] = (ql_keyed){length, i};
    }
    ql_sort_keyed(local->nearest, count, most);
    return count < most ? count : most;
}

static void take_point(ql_local *local, size_t place) {
    const ql_past *history = local->history;
    const ql_record *point = &history->points.items[place];
    ql_quadratic *model = &local->model;
    double *y = model->y + model->count * model->outputs;
    ql_local_enter(local, point->x, model->z + model->count * local->d);
    if (local->residuals)
        memcpy(y, point->scored.residuals->data, point->scored.residuals->size);
    else
        *y = ql_record_value(history, point, 0);
    ql_copy(y + ql_local_cost_outputs(local), point->scored.values + history->problem->objective_count,
            history->constraints);
    local->places[model->count++] = place;
}

static void measure_extents(ql_local *local) {
    size_t d = local->d;
    for (size_t axis = 0; axis < d; axis++) {
        double sum = 0;
        for (size_t j = 0; j < d; j++)
            sum += local->from_local[j * d + axis] * local->from_local[j * d + axis];
        local->extents[axis] = sqrt(sum);
        for (size_t j = 0; j < d; j++)
            local->model.to_axes[j * d + axis] = local->from_local[j * d + axis] / local->extents[axis];
    }
}

/* A constraint that is far from binding has no say in the variances. */
static void weigh_outputs(ql_local *local) {
    ql_quadratic *model = &local->model;
    size_t first = ql_local_cost_outputs(local);
    double unit = local->residuals ? 2 * sqrt(ql_dot(model->y, model->y, first) / (double)first) : 1;
    for (size_t k = 0; k < model->outputs; k++) {
        bool binds = false;
        for (size_t i = 0; k >= first && i < model->count && i <= 2 * local->d; i++)
            binds |= model->y[i * model->outputs + k] > 0;
        model->importance[k] = k < first ? unit : binds ? local->prices[1 + k - first] / 2 : 0;
    }
}

static void learn_and_fit(ql_local *local, const ql_local_plan *plan) {
    ql_quadratic *model = &local->model;
    bool bends = plan->bends && model->outputs == 1 && !local->residuals && ql_bend_take(&local->bend, model);
    for (int lesson = 0;; lesson++) {
        if (bends)
            ql_bend_apply(&local->bend, model);
        local->fitted = ql_quadratic_fit(model, &local->variances);
        if (!local->fitted)
            local->bend.bend = 0;
        if (!local->fitted || lesson == plan->lessons)
            return;
        ql_quadratic_learn(model, &local->variances, plan->means, plan->deviations);
        if (bends)
            ql_bend_learn(&local->bend, model);
    }
}

void ql_local_fit(ql_local *local, const ql_local_plan *plan) {
    ql_quadratic *model = &local->model;
    local->fitted = false;
    if (!model->z)
        return;
    measure_extents(local);
    local->failure_count = find_nearest(local, plan, true, MOST_FAILURES);
    for (size_t i = 0; i < local->failure_count; i++)
        ql_local_enter(local, local->history->points.items[local->nearest[i].index].x,
                       local->failures + i * local->d);
    size_t count = find_nearest(local, plan, false, local->most_points);
    while (count > 2 * local->d + 1 && local->nearest[count - 1].key > FARTHEST * FARTHEST)
        count--;
    for (model->count = 0; model->count < count;)
        take_point(local, local->nearest[model->count].index);
    for (size_t k = ql_local_cost_outputs(local); k < model->outputs; k++)
        ql_limit_violations(model, k);
    weigh_outputs(local);
    learn_and_fit(local, plan);
}

void ql_local_expect(ql_local *local) {
    const ql_past *history = local->history;
    enum { LATEST = 2048 }; /* a bound on the time, where thousands of trials are under way */
    size_t count = local->model.count,
           first = history->pending.count > LATEST ? history->pending.count - LATEST : 0;
    for (size_t i = history->pending.count; i-- > first && count < local->model.count + MOST_PENDING;) {
        double *z = local->model.z + count * local->d;
        ql_local_enter(local, history->pending.items[i].x, z);
        count += ql_box_same_choices(&history->box, history->pending.items[i].x, local->centre) &&
                 ql_dot(z, z, local->d) < 100;
    }
    ql_quadratic_expect(&local->model, count);
}

static double least_distance(const double *points, size_t count, const double *z, size_t d) {
    double least = INFINITY;
    for (const double *point = points; point < points + count * d; point += d) {
        double sum = 0;
        for (size_t i = 0; i < d; i++)
            sum += (point[i] - z[i]) * (point[i] - z[i]);
        least = sum < least ? sum : least;
    }
    return sqrt(least);
}

double ql_local_distance_to_pending(const ql_local *local, const double *z) {
    const ql_quadratic *model = &local->model;
    return least_distance(model->z + model->count * local->d, model->factored - model->count, z, local->d);
}

bool ql_local_will_fail(const ql_local *local, const double *z) {
    return local->failure_count > 0 && least_distance(local->failures, local->failure_count, z, local->d) <
                                           least_distance(local->model.z, local->model.count, z, local->d);
}

/* ---- Predicting ---- */

const double *ql_local_predict(ql_local *local, const double *z) {
    ql_quadratic_values(&local->model, z, local->outputs);
    local->values[0] =
        local->residuals ? ql_dot(local->outputs, local->outputs, local->residuals) : local->outputs[0];
    ql_copy(local->values + 1, local->outputs + ql_local_cost_outputs(local), local->history->constraints);
    return local->values;
}

const double *ql_local_values_of(ql_local *local, const ql_record *point) {
    const ql_past *history = local->history;
    local->values[0] = ql_record_value(history, point, 0);
    ql_copy(local->values + 1, point->scored.values + history->problem->objective_count,
            history->constraints);
    return local->values;
}

double ql_local_merit(const ql_local *local, const double *values) {
    double merit = values[0];
    for (size_t k = 1; k <= local->history->constraints; k++)
        merit += local->prices[k] * fmax(values[k], 0);
    return merit;
}

static double deviation_of_merit(const ql_quadratic *model, double doubt) {
    double spread = 0;
    for (size_t k = 0; k < model->outputs; k++)
        spread += model->importance[k] * model->importance[k] * model->spread[k];
    return sqrt(spread * doubt);
}

double ql_local_doubt(ql_local *local, const double *z) {
    return deviation_of_merit(&local->model, ql_quadratic_doubt(&local->model, z));
}

double ql_local_doubt_between(ql_local *local, const double *a, const double *b) {
    return deviation_of_merit(&local->model, ql_quadratic_doubt_between(&local->model, a, b));
}
