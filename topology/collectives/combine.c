/* The ready-made ways to combine values in a reduction. */
#include <quadlink/topology.h>

#include <math.h>

void ql_sum_doubles(void *total, const void *next, size_t size, void *arg) {
    (void)arg;
    for (size_t i = 0; i < size / sizeof(double); i++)
        ((double *)total)[i] += ((const double *)next)[i];
}

/* Keeps whichever is larger once multiplied by `sign`. fmax would be free to choose between 0 and -0. */
static void keep_extremes(double *total, const double *next, size_t size, double sign) {
    for (size_t i = 0; i < size / sizeof *total; i++)
        if (isnan(total[i]) || sign * next[i] > sign * total[i])
            total[i] = next[i];
}

void ql_min_doubles(void *total, const void *next, size_t size, void *arg) {
    (void)arg;
    keep_extremes(total, next, size, -1);
}

void ql_max_doubles(void *total, const void *next, size_t size, void *arg) {
    (void)arg;
    keep_extremes(total, next, size, 1);
}
