#include "methods/anneal/pairs.h"

#include <math.h>
#include <quadlink/internal/error.h>
#include <stdlib.h>

/* The filter ignores how its errors go together, so it would grow sure of costs that are still wrong. */
#define LEAST_VARIANCE 0.02F
#define FADING (1 - 1.0 / 256)
/* Costs are floats. A difference that they could not hold is a penalty, and no sum over pairs. */
#define GREATEST_COST 1e30

static size_t cell_count(const ql_pairs *pairs) {
    return (size_t)(pairs->count + 1) * (pairs->count + 1);
}

ql_status ql_pairs_start(ql_pairs *pairs, uint32_t count, bool closed, bool directed) {
    *pairs = (ql_pairs){.count = count, .closed = closed, .directed = directed};
    if (!(pairs->costs = calloc(cell_count(pairs), 2 * sizeof *pairs->costs)))
        return ql_out_of_memory();
    pairs->variances = pairs->costs + cell_count(pairs);
    ql_pairs_forget(pairs);
    return QL_OK;
}

void ql_pairs_clear(ql_pairs *pairs) {
    free(pairs->costs);
}

void ql_pairs_forget(ql_pairs *pairs) {
    pairs->missed = pairs->total = 0;
    for (size_t from = 0, cell = 0; from <= pairs->count; from++)
        for (size_t to = 0; to <= pairs->count; to++, cell++) {
            pairs->costs[cell] = 0;
            pairs->variances[cell] = from < pairs->count && to < pairs->count ? 1 : 0;
        }
}

/* The pairs that a move makes, and as many that it breaks. */
typedef struct {
    size_t count;
    struct pair {
        uint32_t from, to;
    } made[4], broken[4];
} change;

static inline __attribute__((always_inline)) change change_of(const ql_pairs *pairs, const uint32_t *order,
                                                              ql_move move) {
    uint32_t n = pairs->count, first = order[move.first], last = order[move.last];
    bool closed = pairs->closed, whole = closed && move.last - move.first == n - 1;
    uint32_t before = move.first > 0 ? order[move.first - 1] : closed ? order[n - 1] : n;
    uint32_t after = move.last < n - 1 ? order[move.last + 1] : closed ? order[0] : n;
    if (move.kind == QL_MOVE_SWAP && move.last - move.first > 1) {
        uint32_t second = order[move.first + 1], penultimate = order[move.last - 1];
        if (whole)
            return (change){3,
                            {{last, second}, {penultimate, first}, {first, last}},
                            {{first, second}, {penultimate, last}, {last, first}}};
        return (change){4,
                        {{before, last}, {last, second}, {penultimate, first}, {first, after}},
                        {{before, first}, {first, second}, {penultimate, last}, {last, after}}};
    }
    if (whole)
        return (change){0};
    if (move.kind == QL_MOVE_REVERSE)
        return (change){2, {{before, last}, {first, after}}, {{before, first}, {last, after}}};
    uint32_t left = order[move.cut - 1], right = order[move.cut];
    return (change){
        3, {{before, right}, {last, first}, {left, after}}, {{before, first}, {left, right}, {last, after}}};
}

static size_t cell_of(const ql_pairs *pairs, struct pair pair) {
    return pair.from * (pairs->count + 1) + pair.to;
}

static inline double sum_over(const ql_pairs *pairs, const change *changed) {
    double sum = 0;
    for (size_t i = 0; i < changed->count; i++)
        sum += (double)pairs->costs[cell_of(pairs, changed->made[i])] -
               (double)pairs->costs[cell_of(pairs, changed->broken[i])];
    return sum;
}

double ql_pairs_predict(const ql_pairs *pairs, const uint32_t *order, ql_move move) {
    change changed = change_of(pairs, order, move);
    return sum_over(pairs, &changed);
}

/* Each pair takes a part of the error that is in proportion to its variance. */
static void correct(ql_pairs *pairs, struct pair pair, double error, double variances) {
    size_t cell = cell_of(pairs, pair);
    double part = pairs->variances[cell] / variances, cost = pairs->costs[cell] + part * error;
    if (part == 0 || fabs(cost) > GREATEST_COST)
        return;
    float variance = (float)(pairs->variances[cell] * (1 - part));
    size_t mirror = pairs->directed ? cell : cell_of(pairs, (struct pair){pair.to, pair.from});
    pairs->costs[cell] = pairs->costs[mirror] = (float)cost;
    pairs->variances[cell] = pairs->variances[mirror] = variance > LEAST_VARIANCE ? variance : LEAST_VARIANCE;
}

void ql_pairs_learn(ql_pairs *pairs, const uint32_t *order, ql_move move, double difference, bool fair) {
    if (!ql_pairs_cover(pairs, move.kind) || !(fabs(difference) < GREATEST_COST))
        return;
    change changed = change_of(pairs, order, move);
    double error = difference - sum_over(pairs, &changed), variances = 0;
    if (fair) {
        pairs->missed = FADING * pairs->missed + error * error;
        pairs->total = FADING * pairs->total + difference * difference;
    }
    for (size_t i = 0; i < changed.count; i++)
        variances += (double)pairs->variances[cell_of(pairs, changed.made[i])] +
                     (double)pairs->variances[cell_of(pairs, changed.broken[i])];
    for (size_t i = 0; i < changed.count && variances > 0; i++) {
        correct(pairs, changed.made[i], error, variances);
        correct(pairs, changed.broken[i], -error, variances);
    }
}

double ql_pairs_error(const ql_pairs *pairs) {
    return pairs->total > 0 ? pairs->missed / pairs->total : 1;
}

void ql_pairs_save(const ql_pairs *pairs, ql_writer *out) {
    ql_put_f64(out, pairs->missed);
    ql_put_f64(out, pairs->total);
    ql_put_raw(out, pairs->costs, 2 * cell_count(pairs) * sizeof *pairs->costs);
}

void ql_pairs_load(ql_pairs *pairs, ql_reader *in) {
    pairs->missed = ql_get_f64(in);
    pairs->total = ql_get_f64(in);
    ql_get_into(in, pairs->costs, 2 * cell_count(pairs) * sizeof *pairs->costs);
    in->failed |= !(pairs->missed >= 0 && pairs->total >= 0 && isfinite(pairs->missed + pairs->total));
    for (size_t i = 0; i < cell_count(pairs); i++)
        in->failed |= !isfinite(pairs->costs[i]) || !(pairs->variances[i] >= 0 && pairs->variances[i] <= 1);
}
