/* A model of a permutation's cost as the sum of a cost for each two neighbours, as a tour's length is. It is
 * learnt from the differences that moves make, by a Kalman filter that keeps only the variances. */
#ifndef GA_METHODS_ANNEAL_PAIRS_H
#define GA_METHODS_ANNEAL_PAIRS_H

#include "methods/anneal/moves.h"

#include <quadlink/internal/codec.h>

/* A table has the square of this many costs, and learning them takes about as many evaluations. */
enum { QL_MOST_PAIRED_ITEMS = 512 };

typedef struct {
    uint32_t count;
    bool closed;   /* the last item is a neighbour of the first */
    bool directed; /* a pair's cost depends on which comes first */
    /* With a row and a column for "no item", which stay 0. */
    float *costs, *variances;
    double missed, total; /* fading sums of the squares of its errors, and of the true differences */
} ql_pairs;

/* Clear it even after a failure. */
ql_status ql_pairs_start(ql_pairs *pairs, uint32_t count, bool closed, bool directed);
void ql_pairs_clear(ql_pairs *pairs);
void ql_pairs_forget(ql_pairs *pairs);

/* A reversal changes every directed pair within it, which would take too long to add up. */
static inline bool ql_pairs_cover(const ql_pairs *pairs, ql_move_kind kind) {
    return !pairs->directed || kind != QL_MOVE_REVERSE;
}

/* What a move that it covers would add to the cost. */
double ql_pairs_predict(const ql_pairs *pairs, const uint32_t *order, ql_move move);
/* Only moves that were drawn without its help are a `fair` test of it. */
void ql_pairs_learn(ql_pairs *pairs, const uint32_t *order, ql_move move, double difference, bool fair);
/* The share of the differences' squares that it has lately failed to predict: 0 if it is exact, and about 1
 * or more if it is of no use. */
double ql_pairs_error(const ql_pairs *pairs);

void ql_pairs_save(const ql_pairs *pairs, ql_writer *out);
/* Fails the reader if the bytes are not those of such a table. */
void ql_pairs_load(ql_pairs *pairs, ql_reader *in);

#endif
