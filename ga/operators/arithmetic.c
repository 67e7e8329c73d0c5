/* Crossovers that compute each real gene from both parents' values. */
#include "operators/operator.h"
#include "space/position.h"

#include <math.h>

/* Sets a gene `share` of the way from the first parent to the second. */
static inline void interpolate(const ql_parameter *parameter, const void *first, const void *second,
                               void *child, size_t gene, double share) {
    double from = ql_real_get(parameter, first, gene), to = ql_real_get(parameter, second, gene);
    if (from != to && share != 0)
        ql_real_set(parameter, child, gene, from + (to - from) * share);
    else if (parameter->site_bits == 32)
        ((float *)child)[gene] = ((const float *)first)[gene];
    else
        ((double *)child)[gene] = ((const double *)first)[gene];
}

static void cross_midpoint(const ql_parameter *parameter, ql_mating *mating, const void *first,
                           const void *second, void *child) {
    (void)mating;
    size_t count = parameter->count;
    if (parameter->site_bits == 32) {
        /* The default for networks, kept simple enough to vectorise. A mean cannot leave the range. */
        for (size_t gene = 0; gene < count; gene++)
            ((float *)child)[gene] =
                0.5F * ((const float *)first)[gene] + 0.5F * ((const float *)second)[gene];
        return;
    }
    for (size_t gene = 0; gene < count; gene++)
        interpolate(parameter, first, second, child, gene, 0.5);
}

const ql_operator ql_crossover_midpoint = {"midpoint", .cross = cross_midpoint};

/* BLX-0.5 (Eshelman and Schaffer, 1993): uniform over the parents' interval, widened by half at each end. */
static void cross_blend(const ql_parameter *parameter, ql_mating *mating, const void *first,
                        const void *second, void *child) {
    for (size_t gene = 0; gene < parameter->count; gene++)
        interpolate(parameter, first, second, child, gene, 2 * ql_random_fraction(mating->random) - 0.5);
}

const ql_operator ql_crossover_blend = {"blend", .cross = cross_blend};

/* Simulated binary crossover (Deb and Agrawal, 1995) with index 15, whose 16th root is four square roots.
 * Half of the genes are crossed, and each of those lands near either parent. */
static void cross_sbx(const ql_parameter *parameter, ql_mating *mating, const void *first, const void *second,
                      void *child) {
    for (size_t gene = 0; gene < parameter->count; gene++) {
        uint32_t bits = ql_random_word(mating->random);
        double share = 0;
        if (bits & 1) {
            double root = sqrt(sqrt(sqrt(sqrt(((bits >> 3) + 0.5) * 0x1p-29))));
            double spread = bits & 2 ? root : 1 / root;
            share = 0.5 + (bits & 4 ? 0.5 : -0.5) * spread;
        }
        interpolate(parameter, first, second, child, gene, share);
    }
}

const ql_operator ql_crossover_sbx = {"sbx", .cross = cross_sbx};

/* On the line through both parents, up to their distance beyond either. It follows a valley that lies across
 * the axes, which no crossover of single genes can. */
static void cross_line(const ql_parameter *parameter, ql_mating *mating, const void *first,
                       const void *second, void *child) {
    if (mating->share == 0)
        mating->share = 3 * ql_random_fraction(mating->random) - 1;
    for (size_t gene = 0; gene < parameter->count; gene++)
        interpolate(parameter, first, second, child, gene, mating->share);
}

const ql_operator ql_crossover_line = {"line", .cross = cross_line};

static void cross_hybrid(const ql_parameter *parameter, ql_mating *mating, const void *first,
                         const void *second, void *child) {
    static const ql_operator *const ways[] = {&ql_crossover_uniform, &ql_crossover_blend, &ql_crossover_line};
    if (!mating->way)
        mating->way = ways[ql_random_below(mating->random, 3)];
    mating->way->cross(parameter, mating, first, second, child);
}

const ql_operator ql_crossover_hybrid = {"hybrid", .cross = cross_hybrid};
