/* A space as independent factors, each with a distance between its values. A factor is one gene, or a whole
 * permutation, sequence or long list. A point is a row with the coordinates of every factor. */
#ifndef GA_IMPORTANCE_FACTORS_H
#define GA_IMPORTANCE_FACTORS_H

#include "methods/auto/pool.h"
#include "space/parameter.h"

enum { QL_MOST_FACTORS = 100, QL_FACTOR_NODES = 48 };

typedef struct {
    size_t parameter, gene;
    bool whole;          /* it is the whole parameter */
    bool unordered;      /* its one coordinate is the number of an option */
    size_t first, width; /* of its coordinates in a row */
    size_t node_count;   /* the rows of `nodes` that it uses */
} ql_factor;

typedef struct {
    const ql_space *space;
    ql_factor items[QL_MOST_FACTORS]; /* in the order of the parameters */
    size_t count, width;
    double *nodes; /* rows; a mean over a factor's nodes stands for the mean over all its values */
    void *scratch; /* a genome */
} ql_factors;

/* Their count is 0 if there would be too many. */
ql_status ql_factors_start(ql_factors *factors, const ql_space *space, ql_pool *pool);
/* Into a row of zeros. An inactive parameter gets a random value that follows from `id`. That makes it
 * independent of its condition, and lets a model see that it has no effect there. */
void ql_factors_read(const ql_factors *factors, const void *genome, uint64_t id, double *row);

/* The square of the distance between two rows, which is at most about 1. */
static inline double ql_factor_distance(const ql_factor *factor, const double *a, const double *b) {
    if (factor->unordered)
        return a[factor->first] != b[factor->first];
    double sum = 0;
    for (size_t i = factor->first; i < factor->first + factor->width; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sum;
}

#endif
