#include "methods/auto/evolution.h"

#include "algebra/dense.h"
#include "methods/auto/optimum.h"

enum { MOST_DOUBLINGS = 4, JUDGED = 15 };
#define WIDEST_DEVIATION 0.35
/* Lower than Hansen's 0.85, since here no trial takes part in its own prediction. */
#define ENOUGH_AGREEMENT 0.73
/* In lengths of a typical sample. */
#define OPTIMUM_RADIUS 1.5

/* It expects more of the function to be beyond a quadratic than a trust region does. The numbers are in the
 * order of the parts in quadratic.h. */
static ql_variances means_for(const ql_evolution *evolution) {
    bool noisy = ql_past_is_rough(evolution->local.history);
    return (ql_variances){{0, -1, -1, -4, -2, -3.5, noisy ? 0 : -3.5}};
}

ql_status ql_evolution_start(ql_evolution *evolution, ql_pool *pool, const ql_past *history) {
    size_t d = history->box.ordered, parallel = (size_t)history->method->parallel;
    size_t size = (size_t)fmax(1.2 * (4 + 3 * ql_log((double)d)), fmin((double)parallel, 256)),
           largest = (size << MOST_DOUBLINGS) + 1;
    *evolution = (ql_evolution){.size = size, .largest = largest};
    ql_local_start(&evolution->local, pool, history);
    evolution->samples = ql_pool_doubles(pool, largest * history->box.size);
    evolution->tried = ql_pool_take(pool, largest, sizeof(bool));
    evolution->fresh = ql_pool_take(pool, largest, sizeof(size_t));
    evolution->normals = ql_pool_take(pool, largest * d, sizeof(float));
    evolution->order = ql_pool_take(pool, largest, sizeof(uint32_t));
    evolution->ranked = ql_pool_take(pool, largest + JUDGED, sizeof(ql_keyed));
    evolution->z = ql_pool_doubles(pool, d);
    return ql_gaussian_start(&evolution->gaussian, d, true);
}

void ql_evolution_start_model(ql_evolution *evolution, ql_pool *pool) {
    size_t d = evolution->local.d;
    double coefficients = (double)((d + 1) * (d + 2)) / 2;
    ql_local_start_model(&evolution->local, pool,
                         (size_t)fmin(2 * coefficients + 10, fmax(140, 3 * (double)d)), 0);
}

void ql_evolution_clear(ql_evolution *evolution) {
    ql_gaussian_clear(&evolution->gaussian);
}

static const ql_record *point_at(const ql_evolution *evolution, size_t place) {
    return &evolution->local.history->points.items[place];
}

/* A trust region's points crowd into one dip, and would hide the trend. */
static bool shows_trend(const ql_record *point) {
    return !ql_is_by_region(point) || point->spread;
}

/* ---- A generation ---- */

/* In the frame a typical sample has length 1. */
static void set_frame(ql_evolution *evolution) {
    const ql_gaussian *gaussian = &evolution->gaussian;
    ql_local *local = &evolution->local;
    size_t d = local->d;
    double length = sqrt((double)d);
    ql_copy(local->centre, gaussian->mean, d);
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j < d; j++) {
            local->from_local[i * d + j] = gaussian->root[i * d + j] * gaussian->deviation[j] * length;
            local->to_local[i * d + j] =
                gaussian->inverse_root[i * d + j] / (gaussian->deviation[i] * length);
        }
}

static void draw_sample(ql_evolution *evolution, ql_random *random, double *x) {
    size_t d = evolution->local.d;
    for (size_t i = 0; i < d; i++)
        evolution->z[i] = ql_random_normal(random) / sqrt((double)d);
    ql_local_leave(&evolution->local, evolution->z, x);
}

static double *sample_at(const ql_evolution *evolution, size_t place) {
    return evolution->samples + place * evolution->local.history->box.size;
}

static void refit(ql_evolution *evolution, size_t seen, int lessons) {
    ql_variances means = means_for(evolution), deviations = {{3, 3, 3, 3, 3, 4, 6}};
    ql_local_fit(&evolution->local, &(ql_local_plan){seen, shows_trend, &means, &deviations, lessons, false});
}

static void begin_generation(ql_evolution *evolution, size_t seen, int lessons) {
    ql_local *local = &evolution->local;
    set_frame(evolution);
    ql_random random;
    ql_random_start(&random, (uint64_t)local->history->method->seed, 1, ++evolution->generation,
                    QL_RANDOM_AUTO);
    for (size_t i = 0; i < evolution->size; i++)
        draw_sample(evolution, &random, sample_at(evolution, i));
    memset(evolution->tried, 0, evolution->largest);
    evolution->fresh_count = 0;
    refit(evolution, seen, lessons);
    if (local->fitted && local->model.count > local->d + 1) {
        ql_local_minimise(local, OPTIMUM_RADIUS, evolution->z);
        ql_local_set_prices(local);
        ql_local_leave(local, evolution->z, sample_at(evolution, evolution->size));
    } else {
        evolution->tried[evolution->size] = true;
    }
}

void ql_evolution_place(ql_evolution *evolution, const double *x, double deviation, size_t seen) {
    ql_gaussian *gaussian = &evolution->gaussian;
    ql_gaussian_reset(gaussian);
    ql_copy(evolution->local.centre, x, evolution->local.history->box.size);
    for (size_t i = 0; i < gaussian->n; i++) {
        gaussian->mean[i] = evolution->local.centre[i];
        gaussian->deviation[i] = deviation;
    }
    evolution->local.variances = means_for(evolution);
    evolution->trials = evolution->futile = 0;
    evolution->best = INFINITY;
    begin_generation(evolution, seen, 2);
}

/* ---- Learning ---- */

static double merit_of(ql_evolution *evolution, const ql_record *point) {
    return point->scored.failed
               ? INFINITY
               : ql_local_merit(&evolution->local, ql_local_values_of(&evolution->local, point));
}

static double predicted_merit(ql_evolution *evolution, const double *x) {
    ql_local *local = &evolution->local;
    ql_local_enter(local, x, evolution->z);
    if (!local->fitted)
        return 0;
    double merit = ql_local_merit(local, ql_local_predict(local, evolution->z));
    return isnan(merit) || ql_local_will_fail(local, evolution->z) ? INFINITY : merit;
}

/* Kendall's tau between the latest trials' costs and what the other points predict for each. */
static double agreement(ql_evolution *evolution) {
    const ql_local *local = &evolution->local;
    const ql_quadratic *model = &local->model;
    if (!local->fitted || model->count < local->d + 4)
        return 0;
    size_t latest[JUDGED], count = 0;
    for (size_t before = SIZE_MAX; count < JUDGED && count < model->count;
         before = local->places[latest[count++]]) {
        latest[count] = SIZE_MAX;
        for (size_t i = 0; i < model->count; i++)
            if (local->places[i] < before &&
                (latest[count] == SIZE_MAX || local->places[i] > local->places[latest[count]]))
                latest[count] = i;
    }
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++) {
            double real = model->y[latest[i] * model->outputs] - model->y[latest[j] * model->outputs];
            double product = real * (real - model->misses[latest[i]] + model->misses[latest[j]]);
            sum += (product > 0) - (product < 0);
        }
    return 2 * sum / (double)(count * (count - 1));
}

/* A point that was not drawn from the present distribution counts as no longer a step than one that was. */
static void add_member(ql_evolution *evolution, size_t member, const double *x, double merit) {
    size_t d = evolution->local.d;
    ql_local_enter(&evolution->local, x, evolution->z);
    double root = sqrt((double)d), longest = root + 2 * (double)d / ((double)d + 2);
    double factor = fmin(root, longest / sqrt(ql_dot(evolution->z, evolution->z, d)));
    for (size_t i = 0; i < d; i++)
        evolution->normals[member * d + i] = (float)(factor * evolution->z[i]);
    evolution->ranked[member] = (ql_keyed){merit, member};
}

/* An integer must still reach its neighbours now and then, or it would freeze while the reals converge. */
static void confine(ql_evolution *evolution) {
    const ql_box *box = &evolution->local.history->box;
    ql_gaussian *gaussian = &evolution->gaussian;
    double grains = fmin(0.25, 0.5 / sqrt((double)gaussian->n) + 0.1);
    for (size_t i = 0; i < gaussian->n; i++) {
        gaussian->mean[i] = ql_clamp(gaussian->mean[i], box->lower[i], box->upper[i]);
        double allowed =
            ql_clamp(gaussian->deviation[i], grains * ql_box_grain(box, gaussian->mean, i), WIDEST_DEVIATION);
        if (allowed != gaussian->deviation[i])
            ql_gaussian_set_deviation(gaussian, i, allowed);
    }
}

static void update(ql_evolution *evolution) {
    size_t count = 0, successes = 0;
    bool by_model = evolution->fresh_count < evolution->size;
    for (; count < evolution->fresh_count; count++) {
        const ql_record *point = point_at(evolution, evolution->fresh[count]);
        add_member(evolution, count, point->x,
                   by_model && !point->scored.failed ? predicted_merit(evolution, point->x)
                                                     : merit_of(evolution, point));
    }
    for (size_t i = 0; i < evolution->size && count < evolution->size; i++)
        if (!evolution->tried[i])
            add_member(evolution, count++, sample_at(evolution, i),
                       predicted_merit(evolution, sample_at(evolution, i)));
    ql_sort_keyed(evolution->ranked, count, count);
    for (size_t i = 0; i < count; i++) {
        evolution->order[i] = (uint32_t)evolution->ranked[i].index;
        successes += evolution->ranked[i].key < INFINITY;
    }
    if (successes > 0)
        ql_gaussian_learn(&evolution->gaussian,
                          &(ql_lesson){evolution->normals, evolution->order, count, successes});
    confine(evolution);
}

static bool is_spent(const ql_evolution *evolution) {
    const ql_gaussian *gaussian = &evolution->gaussian;
    double widest = 0;
    for (size_t i = 0; i < gaussian->n; i++)
        widest = fmax(widest, gaussian->deviation[i]);
    return !ql_gaussian_is_sound(gaussian) || widest < 1e-11 ||
           (double)evolution->futile > 15 * (double)evolution->size + 10 * (double)gaussian->n;
}

static void restart(ql_evolution *evolution, size_t seen) {
    const ql_past *history = evolution->local.history;
    ql_random random;
    ql_random_start(&random, (uint64_t)history->method->seed, 2, ++evolution->runs, QL_RANDOM_AUTO);
    evolution->size *= evolution->runs <= MOST_DOUBLINGS ? 2 : 1;
    double *x = evolution->samples;
    ql_copy(x, evolution->local.centre, history->box.size);
    for (size_t i = 0; i < evolution->local.d; i++)
        x[i] = 0.1 + 0.8 * ql_random_uniform(&random);
    ql_evolution_place(evolution, x, 0.2, seen);
}

void ql_evolution_hear(ql_evolution *evolution, size_t place) {
    const ql_record *point = point_at(evolution, place);
    if (!ql_is_by_evolution(point) || evolution->generation == 0)
        return;
    if (point->origin.generation == evolution->generation && point->origin.place <= evolution->size)
        evolution->tried[point->origin.place] = true;
    evolution->fresh[evolution->fresh_count++] = place;
    evolution->trials++;
    double merit = merit_of(evolution, point);
    evolution->futile = merit < evolution->best - 1e-12 * fabs(merit) ? 0 : evolution->futile + 1;
    evolution->best = fmin(evolution->best, merit);
    size_t count = evolution->fresh_count;
    if (count < evolution->size) {
        /* Many updates between two rounds of results would leave the distribution where the model has no
         * data. */
        if ((double)count < 0.3 * (double)evolution->local.history->method->parallel)
            return;
        refit(evolution, place + 1, 1);
        if (agreement(evolution) < ENOUGH_AGREEMENT)
            return;
    }
    update(evolution);
    if (is_spent(evolution))
        restart(evolution, place + 1);
    else
        begin_generation(evolution, place + 1, 0);
}

/* ---- Proposing ---- */

static bool is_taken(const ql_evolution *evolution, size_t place) {
    return evolution->tried[place] || ql_past_has(evolution->local.history, sample_at(evolution, place));
}

void ql_evolution_propose(ql_evolution *evolution, ql_random *random, double *x, ql_origin *origin) {
    size_t size = evolution->size, chosen = size;
    if (is_taken(evolution, size)) {
        for (size_t i = 0; i < size; i++)
            evolution->ranked[i] = (ql_keyed){
                is_taken(evolution, i) ? INFINITY : predicted_merit(evolution, sample_at(evolution, i)), i};
        ql_sort_keyed(evolution->ranked, size, size);
        size_t rank = 0;
        while (rank < size && is_taken(evolution, evolution->ranked[rank].index))
            rank++;
        chosen = rank < size ? evolution->ranked[rank].index : size + 1;
    }
    *origin = (ql_origin){chosen == size ? QL_FROM_OPTIMUM : QL_FROM_SAMPLE, evolution->generation,
                          (uint32_t)chosen};
    if (chosen <= size)
        ql_copy(x, sample_at(evolution, chosen), evolution->local.history->box.size);
    else
        draw_sample(evolution, random, x);
}
