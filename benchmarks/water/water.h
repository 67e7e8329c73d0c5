/* The arithmetic of examples/shallow_water.c, for both programs. Each prints the microseconds that a step
 * took after the warm-up, and a digest of the depths. */
#ifndef BENCHMARKS_WATER_WATER_H
#define BENCHMARKS_WATER_WATER_H

#include <stdint.h>
#include <string.h>

enum { WARM_UP_STEPS = 20 };

typedef struct {
    double depth, along, across;
} share;

static inline share share_of(double h, double along, double across, double ahead) {
    const double gravity = 9.81, half_step = 0.05, kept = 0.25 + ahead * half_step * along / h;
    return (share){h * kept, along * kept + ahead * half_step * gravity / 2 * h * h, across * kept};
}

static inline double first_depth(long side, long y, long x) {
    return (x + y) % side < side / 2 ? 2 : 1;
}

/* These are added up, in any order. */
static inline uint64_t digest_of(double depth, long side, long y, long x) {
    uint64_t bits;
    memcpy(&bits, &depth, sizeof bits);
    return bits * (uint64_t)(2 * (y * side + x) + 1);
}

#endif
