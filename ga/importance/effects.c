#include "importance/effects.h"

#include "algebra/dense.h"

#include <math.h>
#include <quadlink/internal/maths.h>

enum { LANES = 2 };
typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(sizeof(double)), may_alias));

/* A logarithm, with its normal prior and its range. */
typedef struct {
    double value, usual, deviation, least, most;
    double step, last_slope;
} setting;

typedef struct {
    setting weight, rate, trend;
    double *distances, *trends; /* over pairs */
} factor_model;

/* An array over pairs has the upper triangle of a matrix, row by row, and is padded to whole lanes. */
typedef struct {
    const ql_factors *factors;
    const ql_observations *seen;
    size_t pairs;
    factor_model *of;
    /* `mixing` multiplies every weight and trend, and divides the variance, so it changes the interactions
     * and leaves each factor's own effect alone. The noise is not relative to the variance: many trials with
     * one value would then reward any setting that shrinks the variance. */
    setting size, mixing, noise;
    double variance;
    double *covariances; /* over pairs, in units of the variance and without the noise */
    double *excess;      /* over pairs; the slopes of the likelihood are sums that it weights */
    double *cholesky, *inverse, *scratch, *alpha;
    double gain; /* in the logarithm of the likelihood, over noise alone */
} model;

/* ---- A factor's term ---- */

typedef struct {
    double weight, rate, trend, scale;
} term;

static term term_of(const model *self, size_t factor) {
    const factor_model *of = &self->of[factor];
    double weight = ql_exp(of->weight.value + self->mixing.value);
    return (term){.weight = weight,
                  .rate = ql_exp(of->rate.value) / 8,
                  .trend = ql_exp(of->trend.value + self->mixing.value),
                  .scale = 1 / (1 + weight)};
}

/* The eighth power of 1 / (1 + rate * distance) is nearly a Gaussian bell, and much quicker. */
static inline lanes eighth_power(lanes x) {
    x *= x;
    x *= x;
    return x * x;
}

static inline lanes term_at(term shape, lanes distance, lanes trend) {
    return shape.scale *
           (1 + shape.weight * eighth_power(1 / (1 + shape.rate * distance)) + shape.trend * trend);
}

/* The covariance of a random line plus a random parabola, both with mean 0 over the range. */
static double trend_between(const ql_factor *factor, const double *a, const double *b) {
    if (factor->whole || factor->unordered)
        return 0;
    double x = 2 * a[factor->first] - 1, y = 2 * b[factor->first] - 1;
    return x * y + (x * x - 1. / 3) * (y * y - 1. / 3);
}

static double term_between(const ql_factor *factor, term shape, const double *a, const double *b) {
    return term_at(shape, (lanes){ql_factor_distance(factor, a, b)}, (lanes){trend_between(factor, a, b)})[0];
}

/* ---- Fitting ---- */

static void covary(model *self) {
    double *covariances = self->covariances;
    size_t pairs = self->pairs;
    for (size_t pair = 0; pair < pairs; pair++)
        covariances[pair] = 1;
    for (size_t factor = 0; factor < self->factors->count; factor++) {
        term shape = term_of(self, factor);
        const double *distances = self->of[factor].distances, *trends = self->of[factor].trends;
        for (size_t pair = 0; pair < pairs; pair += LANES)
            *(lanes *)(covariances + pair) *=
                term_at(shape, *(const lanes *)(distances + pair), *(const lanes *)(trends + pair));
    }
}

/* The diagonal gets a little more than the noise, against rounding. */
static bool decompose(model *self) {
    size_t n = self->seen->count;
    double noise = ql_exp(self->noise.value) / self->variance, margin = 1e-12;
    for (int attempt = 0; attempt < 3; attempt++, margin *= 1000) {
        for (size_t i = 0, pair = 0; i < n; pair += n - i, i++) {
            ql_copy(self->cholesky + i * n + i, self->covariances + pair, n - i);
            self->cholesky[i * n + i] += noise + margin * self->covariances[pair];
        }
        if (ql_cholesky(self->cholesky, n))
            return true;
    }
    return false;
}

/* False if the covariances have no Cholesky factor. */
static bool fit(model *self) {
    size_t n = self->seen->count;
    double *alpha = self->alpha;
    self->variance = ql_exp(self->size.value - self->mixing.value);
    covary(self);
    if (!decompose(self))
        return false;
    ql_copy(alpha, self->seen->values, n);
    ql_solve_transposed(self->cholesky, n, alpha, 1);
    self->gain = ((double)n * (1 - ql_log(self->variance)) - ql_dot(alpha, alpha, n) / self->variance) / 2;
    ql_solve(self->cholesky, n, alpha, 1);
    ql_invert(self->cholesky, n, self->inverse, self->scratch);
    for (size_t i = 0, pair = 0; i < n; i++) {
        double own = alpha[i] / self->variance;
        self->gain -= ql_log(self->cholesky[i * n + i]);
        self->excess[pair++] = (own * alpha[i] - self->inverse[i * n + i]) / 2;
        for (size_t j = i + 1; j < n; j++)
            self->excess[pair++] = own * alpha[j] - self->inverse[i * n + j];
    }
    return true;
}

/* A step of resilient propagation, given the slope of the likelihood's logarithm. */
static void move(setting *moved, double slope) {
    slope -= (moved->value - moved->usual) / (moved->deviation * moved->deviation);
    bool turned = slope * moved->last_slope < 0;
    moved->step = fmin(moved->step * (turned ? 0.5 : moved->last_slope != 0 ? 1.2 : 1), 1.5);
    moved->last_slope = turned ? 0 : slope;
    moved->value =
        ql_clamp(moved->value + (slope > 0 ? moved->step : -moved->step), moved->least, moved->most);
}

/* After a fit, whose covariances it overwrites. */
static void learn(model *self) {
    size_t n = self->seen->count, pairs = self->pairs;
    double trace = 0, *parts = self->covariances, by_size = 0, by_mixing = 0;
    for (size_t i = 0, pair = 0; i < n; pair += n - i, i++)
        trace += self->excess[pair];
    for (size_t pair = 0; pair < pairs; pair++)
        by_size += parts[pair] *= self->excess[pair];
    for (size_t factor = 0; factor < self->factors->count; factor++) {
        factor_model *of = &self->of[factor];
        term shape = term_of(self, factor);
        lanes weights = {0}, rates = {0}, trends = {0};
        for (size_t pair = 0; pair < pairs; pair += LANES) {
            lanes near = 1 / (1 + shape.rate * *(const lanes *)(of->distances + pair));
            lanes bell = shape.weight * eighth_power(near);
            lanes trend = shape.trend * *(const lanes *)(of->trends + pair);
            lanes part = *(const lanes *)(parts + pair) / (1 + bell + trend);
            weights += part * bell;
            rates += part * bell * (near - 1);
            trends += part * trend;
        }
        double by_weight = weights[0] + weights[1] - shape.weight * shape.scale * by_size;
        by_mixing += by_weight + trends[0] + trends[1];
        move(&of->weight, by_weight);
        move(&of->rate, 8 * (rates[0] + rates[1]));
        move(&of->trend, trends[0] + trends[1]);
    }
    move(&self->noise, trace * ql_exp(self->noise.value) / self->variance);
    move(&self->size, by_size);
    move(&self->mixing, by_mixing - by_size);
}

static setting setting_of(double first, double usual, double deviation, double least, double most) {
    return (setting){
        .value = first, .usual = usual, .deviation = deviation, .least = least, .most = most, .step = 0.5};
}

static ql_status start(model *self, ql_pool *pool) {
    size_t n = self->seen->count, count = self->factors->count;
    const double **rows = self->seen->rows;
    self->pairs = (n * (n + 1) / 2 + LANES - 1) / LANES * LANES;
    self->of = ql_pool_take(pool, count, sizeof *self->of);
    self->covariances = ql_pool_doubles(pool, 2 * (count + 1) * self->pairs);
    self->cholesky = ql_pool_doubles(pool, 3 * n * n + n);
    QL_TRY(ql_pool_status(pool));
    self->excess = self->covariances + self->pairs;
    self->inverse = self->cholesky + n * n;
    self->scratch = self->inverse + n * n;
    self->alpha = self->scratch + n * n;
    self->size = setting_of(0, 0, 3, -5, 8);
    self->mixing = setting_of(-1, 0, 5, -10, 4);
    self->noise = self->seen->noisy ? setting_of(-2, -3, 3, -14, 0) : setting_of(-7, -18, 4, -24, 0);
    self->noise.step = 1;
    /* The rates are held firmly, or crowded trials would stretch a bell over ground that none has seen. */
    double even = -ql_log((double)count);
    for (size_t place = 0; place < count; place++) {
        const ql_factor *factor = &self->factors->items[place];
        factor_model *of = &self->of[place];
        *of = (factor_model){.weight = setting_of(even - 2, even - 2, 3, -20, 5),
                             .rate = setting_of(2.3, 2.3, 0.2, -4, 6),
                             .trend = setting_of(even, even, 4, -20, 5),
                             .distances = self->covariances + 2 * (place + 1) * self->pairs};
        of->trends = of->distances + self->pairs;
        for (size_t i = 0, pair = 0; i < n; i++) {
            for (size_t j = i; j < n; j++, pair++) {
                of->distances[pair] = ql_factor_distance(factor, rows[i], rows[j]);
                of->trends[pair] = trend_between(factor, rows[i], rows[j]);
            }
        }
    }
    return QL_OK;
}

/* ---- Integrating ---- */

static const double *node_of(const model *self, size_t node) {
    return self->factors->nodes + node * self->factors->width;
}

/* For each pair of trials, takes the mean over the nodes of the product of their terms. It multiplies the
 * pair's `covariances` by that, and replaces its distance by the part of that mean which is a covariance.
 * Centring the terms first keeps the digits of a small effect. `terms` has a row of trials for each node. */
static void integrate(model *self, size_t place, double *terms) {
    const ql_factor *factor = &self->factors->items[place];
    size_t n = self->seen->count, nodes = factor->node_count;
    term shape = term_of(self, place);
    double *means = self->scratch, *parts = self->of[place].distances, each = 1 / (double)nodes;
    for (size_t i = 0; i < n; i++) {
        means[i] = 0;
        for (size_t node = 0; node < nodes; node++) {
            terms[node * n + i] = term_between(factor, shape, self->seen->rows[i], node_of(self, node));
            means[i] += each * terms[node * n + i];
        }
        for (size_t node = 0; node < nodes; node++)
            terms[node * n + i] -= means[i];
    }
    ql_zero(parts, self->pairs);
    for (size_t i = 0, pair = 0; i < n; i++) {
        ql_strided column = {.first = terms + i, .stride = n};
        ql_add_rows(parts + pair, each, column, column, nodes, n - i);
        for (size_t j = i; j < n; j++, pair++) {
            double product = parts[pair] + means[i] * means[j];
            self->covariances[pair] *= product;
            parts[pair] = product != 0 ? parts[pair] / product : 0;
        }
    }
}

/* What a whole parameter's total effect is expected to be before any trial, in units of the variance. */
static double prior_effect(const model *self, size_t whole) {
    double effect = 1;
    for (size_t place = 0; place < self->factors->count; place++) {
        const ql_factor *factor = &self->factors->items[place];
        term shape = term_of(self, place);
        double same = 0, any = 0, count = (double)factor->node_count;
        for (size_t a = 0; a < factor->node_count; a++) {
            same += term_between(factor, shape, node_of(self, a), node_of(self, a));
            for (size_t b = 0; place == whole && b < factor->node_count; b++)
                any += term_between(factor, shape, node_of(self, a), node_of(self, b));
        }
        effect *= (same - any / count) / count;
    }
    return effect;
}

/* The variance of the prediction that is left when all other parameters are held. The effect of a permutation
 * or a long list may be plain and yet impossible to predict, so for those the model's doubt counts too. */
static double effect_of(const model *self, size_t first, size_t end) {
    size_t n = self->seen->count;
    double *parts = self->of[first].distances, predicted = 0, learnt = 0;
    for (size_t factor = first + 1; factor < end; factor++)
        for (size_t pair = 0; pair < self->pairs; pair++)
            parts[pair] += self->of[factor].distances[pair] * (1 - parts[pair]);
    for (size_t i = 0, pair = 0; i < n; i++) {
        for (size_t j = i; j < n; j++, pair++) {
            double part = (i == j ? 1 : 2) * parts[pair] * self->covariances[pair];
            predicted += part * self->alpha[i] * self->alpha[j];
            learnt += part * self->inverse[i * n + j];
        }
    }
    double doubt = self->factors->items[first].whole ? prior_effect(self, first) - learnt : 0;
    return fmax(predicted, 0) + self->variance * fmax(doubt, 0);
}

ql_status ql_total_effects(const ql_factors *factors, const ql_observations *seen, ql_pool *pool,
                           double *effects) {
    model self = {.factors = factors, .seen = seen};
    double *terms = ql_pool_doubles(pool, QL_FACTOR_NODES * seen->count);
    QL_TRY(start(&self, pool));
    bool fitted = fit(&self);
    for (int steps = factors->count > 32 ? 15 : 30; fitted && steps > 0; steps--) {
        learn(&self);
        fitted = fit(&self);
    }
    /* Each factor's settings can gain a little by chance. */
    if (!fitted || (seen->noisy && self.gain < 3 + (double)factors->count / 2))
        return QL_OK;
    for (size_t pair = 0; pair < self.pairs; pair++)
        self.covariances[pair] = 1;
    for (size_t factor = 0; factor < factors->count; factor++)
        integrate(&self, factor, terms);
    for (size_t first = 0, end = 0; first < factors->count; first = end) {
        size_t parameter = factors->items[first].parameter;
        while (end < factors->count && factors->items[end].parameter == parameter)
            end++;
        effects[parameter] = effect_of(&self, first, end);
    }
    return QL_OK;
}
