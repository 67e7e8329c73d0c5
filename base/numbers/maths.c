/* Each function reduces its argument exactly, and sums a Taylor series past the last term that a double
 * shows.
 */
#include <quadlink/internal/maths.h>

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#if __FINITE_MATH_ONLY__ || defined(__FAST_MATH__)
#error "Quadlink needs exact arithmetic and NaN, so it cannot be compiled with -ffast-math"
#endif

/* log 2 in two parts. The first ends in 21 zero bits, so its product with any exponent is exact. */
static const double log2_high = 0x1.62e42feep-1, log2_low = 0x1.a39ef35793c76p-33;

static inline double from_bits(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* For |x| below 2^51. */
static inline double nearest_whole(double x) {
    return (x + 0x1.8p52) - 0x1.8p52;
}

/* Four terms of a polynomial. Summing by fours shortens the chain of operations that wait for each other. */
static inline double cubic(const double *c, double x) {
    return (c[0] + c[1] * x) + (x * x) * (c[2] + c[3] * x);
}

static inline double twelve_terms(const double *c, double x) {
    double fourth = (x * x) * (x * x);
    return (cubic(c, x) + fourth * cubic(c + 4, x)) + (fourth * fourth) * cubic(c + 8, x);
}

/* 2^whole * e^rest, for |rest| up to half of log 2. */
static inline double scaled_exp(double whole, double rest) {
    static const double series[] = {1. / 2,       1. / 6,        1. / 24,        1. / 120,
                                    1. / 720,     1. / 5040,     1. / 40320,     1. / 362880,
                                    1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800};
    double mantissa = 1 + (rest + (rest * rest) * twelve_terms(series, rest));
    /* In two steps, so that each factor is a normal number even where the result is not. */
    int64_t half = (int64_t)whole / 2, other = (int64_t)whole - half;
    return mantissa * from_bits((uint64_t)(half + 1023) << 52) * from_bits((uint64_t)(other + 1023) << 52);
}

double ql_exp(double x) {
    if (!(fabs(x) < 800))
        return x < 0 ? 0 : x * INFINITY;
    double whole = nearest_whole(x * M_LOG2E);
    return scaled_exp(whole, (x - whole * log2_high) - whole * log2_low);
}

/* log(x * 2^shift) for a positive normal x, through log m = 2 atanh((m - 1) / (m + 1)) with m near 1. */
static inline double scaled_log(double x, int shift) {
    static const double series[] = {2. / 3,  2. / 5,  2. / 7,  2. / 9,  2. / 11, 2. / 13,
                                    2. / 15, 2. / 17, 2. / 19, 2. / 21, 2. / 23, 2. / 25};
    const uint64_t root_of_half = 0x3fe6a09e667f3bcd;
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    int64_t exponent = (int64_t)(bits - root_of_half) >> 52;
    double mantissa = from_bits(bits - ((uint64_t)exponent << 52));
    double ratio = (mantissa - 1) / (mantissa + 1), square = ratio * ratio;
    double whole = (double)(exponent + shift);
    return whole * log2_high +
           ((2 * ratio + whole * log2_low) + (ratio * square) * twelve_terms(series, square));
}

double ql_log(double x) {
    if (x >= DBL_MIN && x <= DBL_MAX)
        return scaled_log(x, 0);
    if (x == 0)
        return -INFINITY;
    if (x < 0)
        return NAN;
    return x < DBL_MIN ? scaled_log(x * 0x1p54, -54) : x;
}

double ql_log1p(double x) {
    double sum = 1 + x;
    if (sum == 1 || sum == INFINITY)
        return x;
    /* The quotient undoes the rounding of the sum (Goldberg, 1991, theorem 4). */
    return ql_log(sum) * (x / (sum - 1));
}

double ql_pow(double base, double exponent) {
    return exponent == 0 || base == 1 ? 1 : ql_exp(exponent * ql_log(base));
}

/* For up to half a turn either way. */
static inline double near_cos(double part) {
    static const double series[] = {-1. / 6,
                                    1. / 120,
                                    -1. / 5040,
                                    1. / 362880,
                                    -1. / 39916800,
                                    1. / 6227020800,
                                    -1. / 1307674368000,
                                    1. / 355687428096000,
                                    -1. / 121645100408832e3,
                                    1. / 5109094217170944e4,
                                    -1. / 2585201673888497664e4,
                                    1. / 15511210043330985984e6};
    /* The cosine is the sine of what is left of a quarter turn, which lies within a quarter turn of 0. */
    double angle = (0.25 - fabs(part)) * (2 * M_PI), square = angle * angle;
    return angle + (angle * square) * twelve_terms(series, square);
}

static inline double within_one(double x) {
    return fabs(x) > 1 ? copysign(1, x) : x;
}

double ql_cos_turns(double turns) {
    return within_one(near_cos(fabs(turns) < 0x1p51 ? turns - nearest_whole(turns) : turns - floor(turns)));
}

/* The first loop has no branch, so the compiler makes vector code of it. */
void ql_cos_turns_each(double *turns, size_t count) {
    for (size_t i = 0; i < count; i++)
        turns[i] = near_cos(turns[i] - nearest_whole(turns[i]));
    for (size_t i = 0; i < count; i++)
        turns[i] = within_one(turns[i]);
}
