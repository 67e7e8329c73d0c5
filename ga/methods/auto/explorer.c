#include "methods/auto/explorer.h"

#include <quadlink/internal/compute.h>

/* The first rounds of candidates look all over the box and near the leaders, and the rest refine the best
 * few. */
enum { ROUNDS = 9, WIDE_ROUNDS = 3, KEPT = 4, BATCH = QL_PREDICTED_TOGETHER };
#define SHARE_OF_LEAPS 0.2
/* In deviations of the process. Where poor trials are pruned, a bold guess costs little, and a timid one runs
 * to its end. */
#define AMBITION_AMONG_ESTIMATES 0.7

void ql_explorer_start(ql_explorer *explorer, ql_pool *pool, const ql_past *history) {
    size_t objectives = history->problem->objective_count;
    *explorer = (ql_explorer){0};
    ql_surrogates_start(&explorer->surrogates, pool, history);
    ql_ray_set_start(&explorer->rays, pool, objectives);
    explorer->ideal = ql_pool_doubles(pool, objectives);
    explorer->reference = ql_pool_doubles(pool, objectives);
    explorer->point = ql_pool_doubles(pool, objectives);
    explorer->candidates = ql_pool_doubles(pool, (KEPT + BATCH) * history->box.size);
    explorer->kept = ql_pool_doubles(pool, KEPT * history->box.size);
    explorer->worths = ql_pool_doubles(pool, KEPT + BATCH);
    explorer->means = ql_pool_doubles(pool, explorer->surrogates.count * BATCH);
    explorer->deviations = ql_pool_doubles(pool, explorer->surrogates.count * BATCH);
}

static const ql_box *box_of(const ql_explorer *explorer) {
    return &explorer->surrogates.history->box;
}

static const ql_record *known_point(const ql_explorer *explorer, size_t i) {
    return &explorer->surrogates.history->points.items[explorer->surrogates.places[i]];
}

static double *candidate(const ql_explorer *explorer, size_t i) {
    return explorer->candidates + i * box_of(explorer)->size;
}

/* ---- What a candidate is worth ---- */

static size_t models_in_use(const ql_surrogates *surrogates) {
    return surrogates->count - !surrogates->any_failed;
}

static void predict(ql_explorer *explorer, size_t count, bool with_deviations) {
    ql_surrogates *surrogates = &explorer->surrogates;
    for (size_t k = 0; k < models_in_use(surrogates); k++)
        ql_gp_predict(&surrogates->models[k].process, &surrogates->design, candidate(explorer, KEPT), count,
                      explorer->means + k * BATCH, with_deviations ? explorer->deviations + k * BATCH : NULL);
}

static double scaled(const ql_explorer *explorer, size_t k, double value) {
    return (explorer->reference[k] - value) / (explorer->reference[k] - explorer->ideal[k]);
}

static const double *hoped_for(ql_explorer *explorer, size_t i, double hope) {
    for (size_t k = 0; k < explorer->surrogates.objectives; k++) {
        double predicted =
            explorer->means[k * BATCH + i] - (hope > 0 ? hope * explorer->deviations[k * BATCH + i] : 0);
        explorer->point[k] =
            fmin(scaled(explorer, k, ql_surrogates_unwarp(&explorer->surrogates.models[k], predicted)),
                 explorer->ceiling);
    }
    return explorer->point;
}

/* As a logarithm. */
static double worth_of(ql_explorer *explorer, size_t i) {
    const ql_surrogates *surrogates = &explorer->surrogates;
    const double *means = explorer->means + i, *deviations = explorer->deviations + i;
    double worth = 0;
    for (size_t k = surrogates->objectives; k < models_in_use(surrogates); k++)
        worth += ql_log_chance_below(-means[k * BATCH] / deviations[k * BATCH]);
    if (!explorer->any_feasible)
        return worth;
    if (surrogates->objectives == 1)
        return worth + ql_log(*deviations) + ql_log_expected_gain((explorer->to_beat - *means) / *deviations);
    double gain = ql_ray_set_gain(&explorer->rays, hoped_for(explorer, i, explorer->hope));
    return worth + (gain > 0 ? fmax(ql_log(gain), -40) : 1000 * gain - 40);
}

/* ---- What there is to beat ---- */

static bool is_feasible(const ql_past *history, const ql_record *point) {
    return !point->scored.failed && ql_violation(history->problem, point->scored.values) == 0;
}

/* The reference point lies beyond the leaders by a share of their spread, and also by a share of all points'
 * spread, or a front that is still one point could never widen. At times it lies much further, to reward
 * another piece of the front. */
static void set_scales(ql_explorer *explorer, ql_random *random) {
    const ql_surrogates *surrogates = &explorer->surrogates;
    double far = ql_random_uniform(random) < 0.3 ? ql_exp(2.5 * ql_random_uniform(random)) : 1;
    for (size_t k = 0; k < surrogates->objectives; k++) {
        double best = INFINITY, worst = -INFINITY;
        for (size_t i = 0; i < explorer->leaders; i++) {
            double value = ql_record_value(surrogates->history, known_point(explorer, i), k);
            best = fmin(best, value);
            worst = fmax(worst, value);
        }
        const ql_output_model *model = &surrogates->models[k];
        explorer->ideal[k] = best;
        explorer->reference[k] =
            worst +
            fmax(far * (0.2 * (worst - best) + 0.1 * model->width * model->steepness), 1e-12 * fabs(worst));
    }
}

/* Under noise a point counts at its predicted values, and so does any that is pending. */
static void believe(ql_explorer *explorer, size_t first) {
    const ql_surrogates *surrogates = &explorer->surrogates;
    const ql_gp_points *design = &surrogates->design;
    for (; first < design->count; first += BATCH) {
        size_t count = design->count - first < BATCH ? design->count - first : BATCH;
        for (size_t i = 0; i < count; i++)
            for (size_t axis = 0; axis < design->box->size; axis++)
                candidate(explorer, KEPT + i)[axis] = design->x[axis * design->capacity + first + i];
        predict(explorer, count, false);
        for (size_t i = 0; i < count; i++) {
            bool feasible = true;
            for (size_t k = surrogates->objectives; k < models_in_use(surrogates); k++)
                feasible &= explorer->means[k * BATCH + i] <= 0;
            if (feasible && surrogates->objectives > 1)
                ql_ray_set_add(&explorer->rays, hoped_for(explorer, i, 0));
            else if (feasible)
                explorer->to_beat = fmin(explorer->to_beat, explorer->means[i]);
        }
    }
}

static void set_standard(ql_explorer *explorer, ql_random *random) {
    enum { LEADERS_FOR_ONE = 5 };
    const ql_surrogates *surrogates = &explorer->surrogates;
    const ql_past *history = surrogates->history;
    bool noisy = ql_past_is_rough(history);
    explorer->any_feasible = is_feasible(history, known_point(explorer, 0));
    explorer->leaders = surrogates->objectives > 1 && surrogates->front > 0 ? surrogates->front
                        : surrogates->design.known < LEADERS_FOR_ONE        ? surrogates->design.known
                                                                            : LEADERS_FOR_ONE;
    explorer->apart = ql_surrogates_spacing(surrogates);
    if (!explorer->any_feasible)
        return;
    explorer->to_beat = noisy ? INFINITY : surrogates->models->process.y[0];
    if (surrogates->objectives > 1) {
        explorer->hope = ql_random_uniform(random);
        /* A model goes on promising values beyond a limit such as 0, so most proposals give those no credit.
         */
        explorer->ceiling = ql_random_uniform(random) < 0.75 ? 1 : INFINITY;
        /* It also goes on promising small gains beside a point that it has smoothed over. */
        explorer->apart *= ql_exp(6 * ql_random_uniform(random));
        set_scales(explorer, random);
        ql_ray_set_draw(&explorer->rays, random);
        for (size_t i = history->points.count;
             i-- > 0 && history->points.count - i <= QL_SURROGATES_REMEMBER && !noisy;) {
            const ql_record *point = &history->points.items[i];
            for (size_t k = 0; k < surrogates->objectives; k++)
                explorer->point[k] = scaled(explorer, k, ql_record_value(history, point, k));
            if (is_feasible(history, point))
                ql_ray_set_add(&explorer->rays, explorer->point);
        }
    }
    believe(explorer, noisy ? 0 : surrogates->design.known);
    if (isinf(explorer->to_beat))
        explorer->to_beat = surrogates->models->process.y[0];
    /* Small gains are the trust region's business, so some proposals aim well beyond the best. */
    double ambition = ql_random_uniform(random);
    explorer->to_beat -= noisy ? 0 : ambition * ambition * ambition;
    if (history->has_estimates)
        explorer->to_beat -= AMBITION_AMONG_ESTIMATES * sqrt(surrogates->models->process.variance);
}

/* ---- Searching the candidates ---- */

/* Changes at least one axis, by steps of about this share of the box. */
static void vary(const ql_explorer *explorer, ql_random *random, const double *parent, double step,
                 double *x) {
    const ql_box *box = box_of(explorer);
    size_t sure = ql_random_below(random, (uint32_t)box->size);
    double chance = ql_random_uniform(random);
    chance *= chance;
    for (size_t axis = 0; axis < box->size; axis++) {
        x[axis] = parent[axis];
        if (axis != sure && ql_random_uniform(random) >= (axis < box->ordered ? chance : chance / 3))
            continue;
        if (axis >= box->ordered || ql_random_uniform(random) < step / 2)
            x[axis] = ql_box_draw_axis(box, random, axis);
        else
            x[axis] += fmax(step, ql_box_grain(box, parent, axis)) * ql_random_normal(random);
    }
    ql_box_round(box, x);
}

static void keep_best(ql_explorer *explorer) {
    size_t size = box_of(explorer)->size, kept = 0;
    ql_keyed sorted[KEPT + BATCH];
    predict(explorer, BATCH, true);
    for (size_t i = 0; i < KEPT + BATCH; i++) {
        double worth = i < KEPT ? explorer->worths[i] : worth_of(explorer, i - KEPT);
        sorted[i] = (ql_keyed){isnan(worth) ? INFINITY : -worth, i};
    }
    ql_sort_keyed(sorted, KEPT + BATCH, KEPT + BATCH);
    for (size_t i = 0; i < KEPT + BATCH && kept < KEPT && sorted[i].key < INFINITY; i++) {
        const double *x = candidate(explorer, sorted[i].index);
        if ((kept > 0 && sorted[i].key == -explorer->worths[kept - 1]) ||
            (sorted[i].index >= KEPT &&
             (ql_surrogates_has_within(&explorer->surrogates, x, explorer->apart) ||
              ql_past_has(explorer->surrogates.history, x))))
            continue;
        ql_copy(explorer->kept + kept * size, x, size);
        explorer->worths[kept++] = -sorted[i].key;
    }
    ql_copy(explorer->candidates, explorer->kept, kept * size);
    while (kept < KEPT)
        explorer->worths[kept++] = -INFINITY;
}

/* Of a few values for the axis, the one farthest from those that have been tried. */
static double draw_in_gap(const ql_gp_points *design, ql_random *random, size_t axis) {
    enum { DRAWS = 4 };
    double widest = -1, chosen = 0;
    for (int draw = 0; draw < DRAWS; draw++) {
        double value = ql_box_draw_axis(design->box, random, axis), gap = INFINITY;
        for (size_t i = 0; i < design->count; i++)
            gap = fmin(gap, fabs(design->x[axis * design->capacity + i] - value));
        if (gap > widest)
            widest = gap, chosen = value;
    }
    return chosen;
}

/* A model that has seen only one piece of a front is sure that there is no other. So some trials take a
 * member and draw one axis afresh, by preference one along which the objectives change quickly. */
static void leap(ql_explorer *explorer, ql_random *random, double *x) {
    const ql_box *box = box_of(explorer);
    double total = 0;
    size_t chosen = 0;
    for (size_t axis = 0; axis < box->size; axis++) {
        double weight = 0;
        for (size_t k = 0; k < explorer->surrogates.objectives; k++)
            weight += explorer->surrogates.models[k].process.weights[axis];
        total += weight;
        chosen = ql_random_uniform(random) * total < weight ? axis : chosen;
    }
    ql_copy(x, known_point(explorer, ql_random_below(random, (uint32_t)explorer->leaders))->x, box->size);
    x[chosen] = draw_in_gap(&explorer->surrogates.design, random, chosen);
    ql_box_round(box, x);
}

bool ql_explorer_propose(ql_explorer *explorer, ql_random *random, double *x) {
    const ql_box *box = box_of(explorer);
    if (!ql_surrogates_fit(&explorer->surrogates))
        return false;
    set_standard(explorer, random);
    if (explorer->surrogates.objectives > 1 && explorer->any_feasible &&
        ql_random_uniform(random) < SHARE_OF_LEAPS) {
        leap(explorer, random, x);
        if (!ql_past_has(explorer->surrogates.history, x))
            return true;
    }
    for (size_t i = 0; i < KEPT; i++)
        explorer->worths[i] = -INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < BATCH; i++) {
            double *child = candidate(explorer, KEPT + i),
                   step = 0.4 * ql_exp(-3.5 * ql_random_uniform(random));
            if (round >= WIDE_ROUNDS && explorer->worths[i % KEPT] > -INFINITY)
                vary(explorer, random, candidate(explorer, round + 2 < ROUNDS ? i % KEPT : 0), step, child);
            else if (i % 4 == 0)
                ql_box_draw(box, random, child);
            else
                vary(explorer, random,
                     known_point(explorer, ql_random_below(random, (uint32_t)explorer->leaders))->x, step,
                     child);
            ql_past_repair(explorer->surrogates.history, random, child);
        }
        keep_best(explorer);
        ql_compute_pace();
    }
    ql_copy(x, explorer->candidates, box->size);
    return explorer->worths[0] > -INFINITY;
}
