#include "methods/auto/shaping.h"

#include "algebra/dense.h"

/* By how much the logarithm of the likelihood must favour a bend. */
#define EVIDENCE 3.0
#define MOST_BENT_EXCESS 1e50

void ql_bend_start(ql_bend *bend, ql_pool *pool, size_t most_points) {
    *bend = (ql_bend){0};
    bend->excesses = ql_pool_doubles(pool, most_points);
    bend->tried = ql_pool_doubles(pool, most_points);
}

bool ql_bend_take(ql_bend *bend, ql_quadratic *model) {
    size_t count = model->count;
    if (count <= 2 * model->d + 3)
        return false;
    for (size_t i = 0; i < count; i++)
        model->sorted[i] = (ql_keyed){model->y[i], i};
    ql_sort_keyed(model->sorted, count, count / 3 + 1);
    bend->least = model->sorted[0].key;
    bend->unit = model->sorted[count / 3].key - bend->least;
    bool moderate = true;
    for (size_t i = 0; i < count; i++)
        moderate &= (bend->excesses[i] = (model->y[i] - bend->least) / bend->unit) < MOST_BENT_EXCESS;
    return moderate;
}

static double bent(double by, double excess) {
    return excess * (1 + by * excess / 2);
}

void ql_bend_apply(const ql_bend *bend, ql_quadratic *model) {
    for (size_t i = 0; i < model->count; i++)
        model->y[i] = bend->least + bend->unit * bent(bend->bend, bend->excesses[i]);
}

/* Its logarithm, for the values as they came, and so with the slopes of the bending. */
static double likelihood(ql_bend *bend, ql_quadratic *model, double by) {
    double slopes = 0, product = 1;
    for (size_t i = 0; i < model->count; i++) {
        bend->tried[i] = bent(by, bend->excesses[i]);
        product *= 1 + by * bend->excesses[i];
        if (product > 1e100) {
            slopes += ql_log(product);
            product = 1;
        }
    }
    slopes = (slopes + ql_log(product)) / (double)model->count;
    return (double)(model->count - model->d - 1) *
           (slopes - ql_log(ql_quadratic_misfit(model, bend->tried)) / 2);
}

static bool try_bend(ql_bend *bend, ql_quadratic *model, double by, double *best) {
    double found = likelihood(bend, model, by);
    if (!(found > *best))
        return false;
    *best = found;
    bend->bend = by;
    return true;
}

void ql_bend_learn(ql_bend *bend, ql_quadratic *model) {
    static const double coarse[] = {0.2, 1, 5, 25}, finer[] = {2.2, 1.48, 1.22, 1.1};
    double best = likelihood(bend, model, 0) + EVIDENCE;
    bend->bend = 0;
    for (size_t i = 0; i < sizeof coarse / sizeof *coarse; i++)
        try_bend(bend, model, coarse[i], &best);
    for (size_t i = 0; i < sizeof finer / sizeof *finer && bend->bend > 0; i++)
        if (!try_bend(bend, model, bend->bend / finer[i], &best))
            try_bend(bend, model, bend->bend * finer[i], &best);
}

static double distance_of(const ql_quadratic *model, size_t point) {
    const double *z = model->z + point * model->d;
    return sqrt(ql_dot(z, z, model->d)) + 1e-3;
}

void ql_limit_violations(ql_quadratic *model, size_t output) {
    enum { LEAST_POINTS = 3, MOST_USUAL_SLOPES = 10 };
    double *values = model->y + output, nearest = *values;
    size_t count = 0;
    /* A point that differs only along axes that the constraint ignores says nothing about its slope. */
    for (size_t i = 1; i < model->count; i++) {
        double change = fabs(values[i * model->outputs] - nearest);
        if (change > 1e-9 * fabs(nearest))
            model->sorted[count++] = (ql_keyed){change / distance_of(model, i), i};
    }
    if (count < LEAST_POINTS)
        return;
    ql_sort_keyed(model->sorted, count, count / 2 + 1);
    double slope = MOST_USUAL_SLOPES * model->sorted[count / 2].key;
    for (size_t i = 1; i < model->count; i++) {
        double distance = distance_of(model, i), *value = &values[i * model->outputs];
        double most = fmax(nearest, 0) + fabs(nearest) + slope * distance * (1 + 0.3 * distance);
        if (*value > most && most > 0)
            *value = most * (1 + 0.1 * (ql_log(*value) - ql_log(most)));
    }
}
