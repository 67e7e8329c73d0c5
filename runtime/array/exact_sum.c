/* Adding a term to the long integer takes many instructions, so a block is first added up in vectors.
 *
 * Let a constant be 1.5 times a power of two, and much larger than every term. Adding it to a term rounds the
 * term to a whole number of the constant's last places, and that number can be read from the result's bits
 * and summed as an integer. What was rounded away is exact too, and meets a smaller constant. Two constants
 * take 100 bits, which is usually everything. Whatever is left goes round again. A block first tries the
 * constants that served the one before it, which saves looking for its largest term. */
#include "array/exact_sum.h"

#include "array/rows.h"

#include <math.h>
#include <string.h>

enum { FRACTION_BITS = 52, DIGIT_BITS = 32, NOT_FINITE = 2047, HEADROOM = 3, BITS_TAKEN = 51 };
#define DIGIT_MASK INT64_C(0xffffffff)

QL_ROWS_INLINE uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Adds that many last places of a double with this biased exponent. */
static void add_places(ql_exact_sum *sum, int64_t places, int exponent) {
    int64_t *digit = &sum->digits[(exponent - 1) / DIGIT_BITS], unit = INT64_C(1)
                                                                       << (exponent - 1) % DIGIT_BITS;
    int64_t low = (places & DIGIT_MASK) * unit, high = (places >> DIGIT_BITS) * unit;
    digit[0] += low & DIGIT_MASK;
    digit[1] += (low >> DIGIT_BITS) + (high & DIGIT_MASK);
    digit[2] += high >> DIGIT_BITS;
}

/* Takes out the terms that are too large to have a constant. */
static void add_largest(ql_exact_sum *sum, double *terms, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++) {
        uint64_t bits = bits_of(terms[i]), one = UINT64_C(1) << FRACTION_BITS;
        int exponent = (int)(bits >> FRACTION_BITS) & NOT_FINITE;
        int64_t places = (int64_t)(one + bits % one);
        if (exponent + HEADROOM < NOT_FINITE)
            continue;
        if (exponent == NOT_FINITE)
            sum->not_finite += terms[i];
        else
            add_places(sum, terms[i] < 0 ? -places : places, exponent);
        terms[i] = 0;
    }
}

QL_ROWS_INLINE double constant_for(int exponent) {
    uint64_t bits = (2 * (uint64_t)exponent + 1) << (FRACTION_BITS - 1);
    double constant;
    memcpy(&constant, &bits, sizeof constant);
    return constant;
}

/* Takes what the constant with this exponent and the next one can. With a place for the `rests`, the constant
 * must be large enough, and the result is whether they are all zero. Without, it takes everything or nothing.
 */
QL_ROWS_INLINE bool take(ql_exact_sum *sum, const double *terms, ptrdiff_t count, int upper, double *rests) {
    int lower = upper > BITS_TAKEN ? upper - BITS_TAKEN : 1;
    double large = constant_for(upper), small = constant_for(lower);
    uint64_t large_places = 0, small_places = 0, left = 0, changed = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        double first = terms[i] + large, rest = terms[i] - (first - large), second = rest + small;
        rest -= second - small;
        large_places += bits_of(first);
        small_places += bits_of(second);
        left |= bits_of(rest);
        changed |= bits_of(first) ^ bits_of(large);
        if (rests)
            rests[i] = rest;
    }
    bool whole = left << 1 == 0 && changed >> FRACTION_BITS == 0;
    if (whole || rests) {
        add_places(sum, (int64_t)(large_places - (uint64_t)count * bits_of(large)), upper);
        add_places(sum, (int64_t)(small_places - (uint64_t)count * bits_of(small)), lower);
    }
    return whole;
}

QL_ROWS_INLINE void add_block(ql_exact_sum *sum, const double *terms, ptrdiff_t count) {
    if (sum->last_exponent && take(sum, terms, count, sum->last_exponent, NULL))
        return;
    double rests[QL_SUM_BLOCK];
    memcpy(rests, terms, (size_t)count * sizeof *terms);
    /* In another rounding mode something might always be left. */
    for (int round = 0; round < NOT_FINITE / BITS_TAKEN; round++) {
        int32_t top = 0;
        for (ptrdiff_t i = 0; i < count; i++) {
            int32_t exponent = (int32_t)(bits_of(rests[i]) >> FRACTION_BITS) & NOT_FINITE;
            top = exponent > top ? exponent : top;
        }
        if (top + HEADROOM >= NOT_FINITE) {
            add_largest(sum, rests, count);
        } else if (take(sum, rests, count, top + HEADROOM, rests)) {
            sum->last_exponent = round == 0 ? top + HEADROOM : 0;
            return;
        }
    }
}

QL_ROWS_WIDE static void add_wide_block(ql_exact_sum *sum, const double *terms, ptrdiff_t count) {
    add_block(sum, terms, count);
}

void ql_exact_sum_add(ql_exact_sum *sum, const double *terms, ptrdiff_t count) {
    if (ql_simd_level() == QL_SIMD_SCALAR)
        add_block(sum, terms, count);
    else
        add_wide_block(sum, terms, count);
}

/* Leaves the sign in the last digit, and the others in [0, 2^32). */
static void carry(int64_t *digits) {
    for (int i = 0; i < QL_SUM_DIGITS - 1; i++) {
        digits[i + 1] += digits[i] >> DIGIT_BITS;
        digits[i] &= DIGIT_MASK;
    }
}

void ql_exact_sum_merge(ql_exact_sum *sum, const ql_exact_sum *other) {
    for (int i = 0; i < QL_SUM_DIGITS; i++)
        sum->digits[i] += other->digits[i];
    carry(sum->digits);
    sum->not_finite += other->not_finite;
}

double ql_exact_sum_value(const ql_exact_sum *sum) {
    if (sum->not_finite != 0)
        return isnan(sum->not_finite) ? (double)NAN : sum->not_finite;
    int64_t padded[2 + QL_SUM_DIGITS] = {0}, *digits = padded + 2;
    memcpy(digits, sum->digits, sizeof sum->digits);
    carry(digits);
    bool negative = digits[QL_SUM_DIGITS - 1] < 0;
    if (negative) {
        for (int i = 0; i < QL_SUM_DIGITS; i++)
            digits[i] = -digits[i];
        carry(digits);
    }
    int top = QL_SUM_DIGITS - 1;
    while (top >= 0 && digits[top] == 0)
        top--;
    if (top < 0)
        return 0;
    /* The leading 64 bits, of which the last also tells whether any follow, round as the whole would. */
    uint64_t leading = (uint64_t)digits[top] << DIGIT_BITS | (uint64_t)digits[top - 1];
    int shift = __builtin_clzll(leading);
    uint64_t third = (uint64_t)digits[top - 2] << shift;
    leading = leading << shift | third >> DIGIT_BITS | ((uint32_t)third != 0);
    for (int i = 0; i < top - 2; i++)
        leading |= digits[i] != 0;
    double magnitude = ldexp((double)leading, (top - 1) * DIGIT_BITS - shift - 1074);
    return negative ? -magnitude : magnitude;
}
