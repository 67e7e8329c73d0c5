/* Each axis after the first has a primitive polynomial over GF(2), whose recurrence gives all but the first
 * few of its numbers. Any odd choice of those few makes a Sobol' sequence, but a bad one lines the points up
 * in the plane of two axes. So the early axes take the best of several choices. */
#include "methods/designs/directions.h"

#include <quadlink/internal/random.h>

#include <stdbool.h>

enum { TUNED_AXES = 64, CHOICES = 48, FINEST_GRID_BITS = 6 };

static int degree_of(uint32_t polynomial) {
    return 31 - __builtin_clz(polynomial);
}

/* Whether the powers of x go through every remainder but 0. */
static bool is_primitive(uint32_t polynomial) {
    uint32_t top = 1U << degree_of(polynomial), power = 1, order = 0;
    do {
        power <<= 1;
        power ^= power & top ? polynomial : 0;
        order++;
    } while (power != 1);
    return order == top - 1;
}

static ql_directions choose(uint32_t polynomial, ql_random *random) {
    ql_directions axis;
    int degree = degree_of(polynomial);
    for (int i = 0; i < QL_SOBOL_BITS; i++) {
        if (i < degree) {
            axis.numbers[i] = (ql_random_word(random) | 1) << (QL_SOBOL_BITS - 1 - i);
            continue;
        }
        axis.numbers[i] = axis.numbers[i - degree] >> degree;
        for (int back = 1; back <= degree; back++)
            axis.numbers[i] ^= polynomial >> (degree - back) & 1 ? axis.numbers[i - back] : 0;
    }
    return axis;
}

/* The first 4^bits points should fill the squares of a grid with 2^bits to a side, one each. This is how many
 * share each square that they do reach. */
static uint32_t crowding(const ql_directions *a, const ql_directions *b, int bits) {
    uint32_t basis[2 * FINEST_GRID_BITS] = {0}, sharing = 1;
    for (int i = 0; i < 2 * bits; i++) {
        uint32_t square =
            a->numbers[i] >> (QL_SOBOL_BITS - bits) << bits | b->numbers[i] >> (QL_SOBOL_BITS - bits);
        while (square && basis[degree_of(square)])
            square ^= basis[degree_of(square)];
        if (square)
            basis[degree_of(square)] = square;
        else
            sharing *= 2;
    }
    return sharing;
}

static uint64_t penalty_of(const ql_directions *axis, const ql_directions *earlier, size_t count) {
    uint64_t penalty = 0;
    for (size_t i = 0; i < count; i++)
        for (int bits = 1; bits <= FINEST_GRID_BITS; bits++) {
            uint64_t sharing = crowding(axis, &earlier[i], bits);
            penalty += sharing * sharing;
        }
    return penalty;
}

void ql_directions_compute(ql_directions *axes, size_t count) {
    for (int i = 0; count > 0 && i < QL_SOBOL_BITS; i++)
        axes->numbers[i] = 1U << (QL_SOBOL_BITS - 1 - i);
    uint32_t polynomial = 1;
    for (size_t axis = 1; axis < count; axis++) {
        do
            polynomial += 2;
        while (!is_primitive(polynomial));
        ql_random random;
        ql_random_start(&random, 0, 0, axis, QL_RANDOM_SELECT);
        axes[axis] = choose(polynomial, &random);
        uint64_t least = UINT64_MAX;
        for (int choice = 0; axis < TUNED_AXES && choice < CHOICES; choice++) {
            ql_directions tried = choose(polynomial, &random);
            uint64_t penalty = penalty_of(&tried, axes, axis);
            if (penalty < least) {
                least = penalty;
                axes[axis] = tried;
            }
        }
    }
}
