/* Chooses the trials that the model is to see, and turns its effects into shares. */
#include "importance/effects.h"

#include <quadlink/internal/importance.h>

enum { MOST_SEEN = 112, SPARE_TRIALS = 8 };

typedef struct {
    uint64_t id;
    const double *row;
    double cost;
    double distance; /* squared, to the nearest that is chosen */
} trial;

static int by_id(const void *left, const void *right) {
    const trial *a = left, *b = right;
    return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : (a->cost > b->cost) - (a->cost < b->cost);
}

static int by_value(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* As many trials as the time allows, which several objectives share. */
static size_t most_seen(size_t factors, size_t objectives) {
    enum { WORK = 270000, SOLVING = 6 /* trials cost as much as a factor */ };
    size_t count = MOST_SEEN;
    while (count > factors + 3 * (size_t)SPARE_TRIALS &&
           objectives * count * count * (factors + count / SOLVING) > WORK)
        count--;
    return count;
}

/* Puts first those that are chosen, each the farthest from the ones before, and counts them. Without noise, a
 * trial next to another would only draw the model's attention to small details. */
static size_t choose_spread(const ql_factors *factors, trial *trials, size_t count, size_t most, bool noisy) {
    const double nearest = noisy ? 0 : 0.002 * 0.002;
    for (size_t i = 0; i < count; i++)
        trials[i].distance = INFINITY;
    size_t chosen = 0;
    for (size_t next = 0; chosen < count && chosen < most && trials[next].distance >= nearest;) {
        trial taken = trials[next];
        trials[next] = trials[chosen];
        trials[chosen] = taken;
        next = ++chosen;
        for (size_t i = chosen; i < count; i++) {
            double distance = 0;
            for (size_t factor = 0; factor < factors->count && distance < trials[i].distance; factor++)
                distance += ql_factor_distance(&factors->items[factor], taken.row, trials[i].row);
            trials[i].distance = distance < trials[i].distance ? distance : trials[i].distance;
            next = trials[i].distance > trials[next].distance ? i : next;
        }
    }
    return chosen;
}

/* The cost from which on a value only marks a bad candidate, or infinity. Penalties lie beyond a gap that is
 * far wider than the range of all that is better, and need less of a gap if they are one repeated number. */
static double find_penalty(const trial *trials, size_t count, size_t least_kept) {
    double costs[MOST_SEEN];
    for (size_t i = 0; i < count; i++)
        costs[i] = trials[i].cost;
    qsort(costs, count, sizeof *costs, by_value);
    for (size_t i = least_kept; i < count; i++) {
        double range = costs[i - 1] - costs[0], gap = costs[i] - costs[i - 1];
        bool repeated = i + 1 < count && costs[i] == costs[count - 1];
        if (range > 0 && gap > (repeated ? 1e2 : 1e4) * range)
            return costs[i - 1] + gap / 2;
    }
    return INFINITY;
}

/* False if they differ by no more than rounding. */
static bool standardise(double *values, size_t count) {
    double largest = 0, mean = 0, variance = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(values[i]));
    if (largest == 0)
        return false;
    for (size_t i = 0; i < count; i++) {
        values[i] /= largest;
        mean += values[i] / (double)count;
    }
    for (size_t i = 0; i < count; i++)
        variance += (values[i] - mean) * (values[i] - mean) / (double)count;
    if (!(variance > 1e-27))
        return false;
    for (size_t i = 0; i < count; i++)
        values[i] = (values[i] - mean) / sqrt(variance);
    return true;
}

static ql_status find_effects(const ql_problem *problem, const ql_sample *sample, size_t objective,
                              ql_pool *pool, double *effects) {
    ql_factors factors;
    QL_TRY(ql_factors_start(&factors, problem->space, pool));
    size_t count = sample->trials.count, least = factors.count + SPARE_TRIALS,
           most = most_seen(factors.count, problem->objective_count);
    if (factors.count == 0 || count < least)
        return QL_OK;
    trial *trials = ql_pool_take(pool, count, sizeof *trials);
    double *rows = ql_pool_doubles(pool, count * factors.width);
    QL_TRY(ql_pool_status(pool));
    for (size_t i = 0; i < count; i++) {
        double value = ql_sample_objectives(sample, problem, i)[objective], *row = rows + i * factors.width;
        trials[i] = (trial){.id = sample->trials.items[i].id,
                            .row = row,
                            .cost = problem->objectives[objective].maximize ? -value : value};
        ql_factors_read(&factors, ql_sample_genome(sample, problem, i), trials[i].id, row);
    }
    qsort(trials, count, sizeof *trials, by_id);
    size_t chosen = choose_spread(&factors, trials, count, most, problem->noisy), kept = 0;
    double penalty = find_penalty(trials, chosen, least);
    for (size_t i = 0; i < count; i++)
        if (trials[i].cost < penalty)
            trials[kept++] = trials[i];
    if (kept < count)
        chosen = choose_spread(&factors, trials, kept, most, problem->noisy);

    const double *chosen_rows[MOST_SEEN];
    double values[MOST_SEEN];
    for (size_t i = 0; i < chosen; i++) {
        chosen_rows[i] = trials[i].row;
        values[i] = trials[i].cost;
    }
    if (chosen <= factors.count || !standardise(values, chosen))
        return QL_OK;
    size_t first = factors.items[0].parameter;
    if (first == factors.items[factors.count - 1].parameter) {
        effects[first] = 1;
        return QL_OK;
    }
    ql_observations seen = {.count = chosen, .rows = chosen_rows, .values = values, .noisy = problem->noisy};
    return ql_total_effects(&factors, &seen, pool, effects);
}

ql_status ql_importance_measure(const ql_problem *problem, const ql_sample *sample, size_t objective,
                                double *shares) {
    size_t count = ql_space_parameter_count(problem->space);
    ql_zero(shares, count);
    ql_pool pool = {0};
    ql_status status =
        sample->trials.count > SPARE_TRIALS ? find_effects(problem, sample, objective, &pool, shares) : QL_OK;
    ql_pool_clear(&pool);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += shares[i];
    for (size_t i = 0; i < count; i++)
        shares[i] = sum > 0 && sum < INFINITY ? shares[i] / sum : 0;
    return status;
}
