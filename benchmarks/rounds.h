/* What the benchmarks in C share: giving up, and the median of their rounds. */
#ifndef BENCHMARKS_ROUNDS_H
#define BENCHMARKS_ROUNDS_H

#include <err.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <stdbool.h>

enum { MOST_ROUNDS = 99 };

static inline void require(bool condition, const char *failure) {
    if (!condition)
        errx(1, "%s", failure);
}

/* Sorts the values. */
static inline double median(double *values, size_t count) {
    gsl_sort(values, 1, count);
    return gsl_stats_median_from_sorted_data(values, 1, count);
}

#endif
