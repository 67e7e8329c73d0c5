#include "methods/auto/surrogates.h"

#include <quadlink/internal/compute.h>

enum {
    LEARNING_STEPS = 8,
    MOST_KNOWN = 160,
    MOST_FOR_LEARNING = 100,
    MOST_PENDING = 64,
    MOST_CONSTRAINT_MODELS = 8
};

void ql_surrogates_start(ql_surrogates *surrogates, ql_pool *pool, const ql_past *history) {
    size_t objectives = history->problem->objective_count;
    *surrogates =
        (ql_surrogates){.history = history,
                        .objectives = objectives,
                        .count = objectives +
                                 (history->constraints < MOST_CONSTRAINT_MODELS ? history->constraints
                                                                                : MOST_CONSTRAINT_MODELS) +
                                 1};
    ql_gp_points_start(&surrogates->design, pool, &history->box, MOST_KNOWN + MOST_PENDING);
    surrogates->models = ql_pool_take(pool, surrogates->count, sizeof *surrogates->models);
    for (size_t k = 0; surrogates->models && k < surrogates->count; k++)
        ql_gp_start(&surrogates->models[k].process, pool, &surrogates->design);
    surrogates->places = ql_pool_take(pool, MOST_KNOWN, sizeof *surrogates->places);
    surrogates->sorted = ql_pool_take(pool, QL_SURROGATES_REMEMBER, sizeof *surrogates->sorted);
}

/* ---- Choosing the points ---- */

static const ql_record *point_at(const ql_surrogates *surrogates, size_t place) {
    return &surrogates->history->points.items[place];
}

static bool dominates(const ql_surrogates *surrogates, const ql_record *a, const ql_record *b) {
    bool better = false;
    for (size_t k = 0; k < surrogates->objectives; k++) {
        double difference =
            ql_record_value(surrogates->history, a, k) - ql_record_value(surrogates->history, b, k);
        if (difference > 0)
            return false;
        better |= difference < 0;
    }
    return better;
}

/* Sorts the points from the best, and gives the number that are feasible. Failures come last. */
static size_t rank(ql_surrogates *surrogates, size_t first, size_t seen) {
    const ql_problem *problem = surrogates->history->problem;
    size_t count = seen - first, feasible = 0;
    ql_keyed *sorted = surrogates->sorted;
    for (size_t i = 0; i < count; i++) {
        const ql_scored *scored = &point_at(surrogates, seen - 1 - i)->scored;
        sorted[i] =
            (ql_keyed){scored->failed ? INFINITY : ql_violation(problem, scored->values), seen - 1 - i};
        feasible += sorted[i].key == 0;
    }
    ql_sort_keyed(sorted, count, count);
    for (size_t i = 0; i < feasible; i++) {
        const ql_record *point = point_at(surrogates, sorted[i].index);
        /* Of a front too large for the model, a different part is taken each time. */
        sorted[i].key =
            surrogates->objectives == 1
                ? ql_record_value(surrogates->history, point, 0)
                : (double)((sorted[i].index + 1) * (seen | 1) * UINT64_C(0x9E3779B97F4A7C15) >> 11) * 0x1p-53;
        for (size_t j = feasible; surrogates->objectives > 1 && j-- > 0 && sorted[i].key < 5;)
            sorted[i].key += dominates(surrogates, point_at(surrogates, sorted[j].index), point);
    }
    ql_sort_keyed(sorted, feasible, feasible);
    return feasible;
}

/* A crowd of points that a local search has left says no more than one of them, unless there is noise. */
double ql_surrogates_spacing(const ql_surrogates *surrogates) {
    return ql_past_is_rough(surrogates->history) ? 0 : surrogates->objectives > 1 ? 1e-4 : 0.02;
}

bool ql_surrogates_has_within(const ql_surrogates *surrogates, const double *x, double near) {
    const ql_gp_points *design = &surrogates->design;
    const ql_box *box = design->box;
    for (size_t i = 0; i < design->count; i++) {
        double sum = 0;
        for (size_t axis = 0; axis < box->size && sum < near * near; axis++) {
            double difference = x[axis] - design->x[axis * design->capacity + i];
            sum += difference * difference;
        }
        if (sum < near * near)
            return true;
    }
    return false;
}

static void take_unless_crowded(ql_surrogates *surrogates, size_t place) {
    ql_gp_points *design = &surrogates->design;
    for (size_t i = 0; i < design->count; i++)
        if (surrogates->places[i] == place)
            return;
    if (ql_surrogates_has_within(surrogates, point_at(surrogates, place)->x,
                                 ql_surrogates_spacing(surrogates)))
        return;
    surrogates->places[design->count] = place;
    ql_gp_points_add(design, point_at(surrogates, place)->x);
}

/* The best, then the latest, and then the first, which are the most spread out. */
static void choose_points(ql_surrogates *surrogates, size_t seen, size_t most) {
    ql_gp_points *design = &surrogates->design;
    size_t first = seen > QL_SURROGATES_REMEMBER ? seen - QL_SURROGATES_REMEMBER : 0;
    size_t feasible = rank(surrogates, first, seen);
    design->count = surrogates->front = 0;
    for (size_t i = 0; i < seen - first && design->count < most / 2; i++) {
        take_unless_crowded(surrogates, surrogates->sorted[i].index);
        surrogates->front = i < feasible && surrogates->sorted[i].key < 1 ? design->count : surrogates->front;
    }
    for (size_t place = seen; place-- > first && design->count < most - most / 6;)
        take_unless_crowded(surrogates, place);
    for (size_t place = 0; place < seen && place < QL_SURROGATES_REMEMBER && design->count < most; place++)
        take_unless_crowded(surrogates, place);
    design->known = design->count;
    surrogates->any_failed = false;
    for (size_t i = 0; i < design->known; i++)
        surrogates->any_failed |= point_at(surrogates, surrogates->places[i])->scored.failed;
}

/* ---- The outputs ---- */

/* The last model of a constraint stands for all that have none of their own. */
static double output_of(const ql_surrogates *surrogates, const ql_record *point, size_t k) {
    const ql_past *history = surrogates->history;
    double value = ql_record_value(history, point, k);
    for (size_t more = k + 1; k + 2 == surrogates->count && more < ql_constraints_end(history->problem);
         more++)
        value = fmax(value, ql_record_value(history, point, more));
    return value;
}

/* Estimates are in about the right order, but their sizes can be wild. So the values give way to the ranks of
 * the `count` that are sorted, with more room between the better ones. */
static void use_ranks(const ql_surrogates *surrogates, size_t count, double *y) {
    const double offset = 0.4;
    const ql_keyed *sorted = surrogates->sorted;
    for (size_t i = 0; i < surrogates->design.known; i++)
        y[i] = ql_log(1 + offset);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end].key == sorted[first].key)
            end++;
        for (size_t i = first; i < end; i++)
            y[sorted[i].index] = ql_log((double)(first + end) / (double)(2 * count) + offset);
    }
}

/* Fills in the process's values, with a failure at the worst. It gives the logarithm of the Jacobian. */
static double warp(ql_surrogates *surrogates, size_t k) {
    ql_output_model *model = &surrogates->models[k];
    size_t known = surrogates->design.known, count = 0;
    double *y = model->process.y, least = INFINITY, worst = -INFINITY, jacobian = 0;
    for (size_t i = 0; i < known; i++) {
        const ql_record *point = point_at(surrogates, surrogates->places[i]);
        if (k + 1 == surrogates->count) {
            y[i] = point->scored.failed ? 1 : -1;
        } else if (!point->scored.failed) {
            y[i] = ql_clamp(output_of(surrogates, point, k), -1e150, 1e150);
            least = fmin(least, y[i]);
            worst = fmax(worst, y[i]);
            surrogates->sorted[count++] = (ql_keyed){k < surrogates->objectives ? y[i] : fabs(y[i]), i};
        }
    }
    if (count == 0)
        return 0;
    ql_sort_keyed(surrogates->sorted, count, count);
    model->least = k < surrogates->objectives ? least : 0;
    size_t typical = count / 2;
    while (typical + 1 < count && surrogates->sorted[typical].key == model->least)
        typical++;
    model->width = fmax(surrogates->sorted[typical].key - model->least, 1e-100) / model->steepness;
    for (size_t i = 0; i < known; i++) {
        double excess =
            (point_at(surrogates, surrogates->places[i])->scored.failed ? worst : y[i]) - model->least;
        double size = ql_log1p(fabs(excess) / model->width);
        y[i] = excess < 0 ? -size : size;
        jacobian -= size + ql_log(model->width);
    }
    if (k == 0 && surrogates->objectives == 1 && surrogates->history->has_estimates)
        use_ranks(surrogates, count, y);
    return jacobian;
}

double ql_surrogates_unwarp(const ql_output_model *model, double predicted) {
    return model->least + model->width * (predicted > 0 ? ql_exp(fmin(predicted, 200)) - 1 : predicted);
}

/* ---- Fitting ---- */

static bool is_used(const ql_surrogates *surrogates, size_t k) {
    return k + 1 < surrogates->count || surrogates->any_failed;
}

static void choose_steepness(ql_surrogates *surrogates, size_t k) {
    static const double tried[] = {0.01, 0.3, 1.5, 6, 25};
    ql_output_model *model = &surrogates->models[k];
    double least = INFINITY, chosen = model->steepness;
    bool factored = ql_gp_factor(&model->process, &surrogates->design);
    for (size_t i = 0; factored && i < sizeof tried / sizeof *tried; i++) {
        model->steepness = tried[i];
        double jacobian = warp(surrogates, k),
               cost = ql_gp_fit(&model->process, &surrogates->design) - 2 * jacobian;
        if (cost < least)
            least = cost, chosen = tried[i];
    }
    model->steepness = chosen;
    warp(surrogates, k);
}

/* Always from the usual settings, so that the result does not depend on when it was last done. */
static void learn(ql_surrogates *surrogates, size_t seen) {
    surrogates->learnt_from = seen;
    choose_points(surrogates, seen, MOST_FOR_LEARNING);
    for (size_t k = 0; k < surrogates->count; k++) {
        ql_output_model *model = &surrogates->models[k];
        bool noisy = ql_past_is_rough(surrogates->history) || k + 1 == surrogates->count;
        model->steepness = 1;
        ql_gp_reset(&model->process, &surrogates->design, noisy);
        if (!is_used(surrogates, k) || point_at(surrogates, surrogates->places[0])->scored.failed)
            continue;
        warp(surrogates, k);
        ql_gp_learn(&model->process, &surrogates->design, noisy, LEARNING_STEPS);
        choose_steepness(surrogates, k);
        ql_gp_learn(&model->process, &surrogates->design, noisy, LEARNING_STEPS);
        ql_compute_pace();
    }
}

bool ql_surrogates_fit(ql_surrogates *surrogates) {
    enum { GROWTH = 8, LONGEST_WAIT = 50 };
    const ql_past *history = surrogates->history;
    size_t seen = history->points.count, due = 3;
    for (size_t next = due; next <= seen;
         next += next / GROWTH < LONGEST_WAIT ? next / GROWTH + 1 : LONGEST_WAIT)
        due = next;
    if (seen < due)
        return false;
    if (surrogates->learnt_from != due)
        learn(surrogates, due);
    choose_points(surrogates, seen, MOST_KNOWN);
    ql_gp_points *design = &surrogates->design;
    for (size_t i = history->pending.count; i-- > 0 && design->count < design->known + MOST_PENDING;)
        ql_gp_points_add(design, history->pending.items[i].x);
    for (size_t k = 0; k < surrogates->count; k++) {
        if (!is_used(surrogates, k))
            continue;
        warp(surrogates, k);
        if (!ql_gp_factor(&surrogates->models[k].process, design))
            return false;
        ql_gp_fit(&surrogates->models[k].process, design);
    }
    return !point_at(surrogates, surrogates->places[0])->scored.failed;
}
