/* annealing ITEMS EVALUATIONS: prints the least cost that five runs of simulated annealing find between them.
 * Given far more evaluations than the genetic algorithm, it stands in for an optimum that is not known. */
#include "orderings.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void reverse(double *order, size_t from, size_t to) {
    for (; from < to; from++, to--) {
        double held = order[from];
        order[from] = order[to];
        order[to] = held;
    }
}

/* Reverses a stretch, and may turn part of it back, which swaps its ends or moves one to the other. */
static void disturb(double *order, size_t count) {
    size_t one = (size_t)lrand48() % count, other = (size_t)lrand48() % count, kind = (size_t)lrand48() % 4;
    size_t from = one < other ? one : other, to = one + other - from;
    reverse(order, from, to);
    if (kind > 0 && from < to)
        reverse(order, from + (kind & 1), to - kind / 2);
}

static double anneal(size_t count, long steps) {
    double order[MOST_ITEMS], tried[MOST_ITEMS], present = INFINITY, best = INFINITY;
    for (size_t i = 0; i < count; i++)
        order[i] = (double)i;
    for (long step = 0; step < steps; step++) {
        memcpy(tried, order, count * sizeof *order);
        disturb(tried, count);
        double cost = 0, temperature = best / (double)count * pow(0.01, (double)step / (double)steps);
        if (quadlink_fitness(tried, count, &cost) != 0)
            return NAN;
        if (cost > present - temperature * log(1 - drand48()))
            continue;
        memcpy(order, tried, count * sizeof *order);
        present = cost;
        best = fmin(best, cost);
    }
    return best;
}

int main(int argc, char **argv) {
    enum { RUNS = 5 };
    size_t count = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;
    double best = NAN;
    for (int run = 0; run < RUNS && count > 0 && count <= MOST_ITEMS; run++)
        best = fmin(best, anneal(count, strtol(argv[2], NULL, 10) / RUNS));
    if (isnan(best)) {
        fprintf(stderr, "usage: ORDERING=PROBLEM annealing ITEMS EVALUATIONS, with at most %d items\n",
                MOST_ITEMS);
        return 2;
    }
    printf("%.0f\n", best);
    return 0;
}
