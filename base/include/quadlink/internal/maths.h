/* Elementary functions that give the same bits on every processor, as libm's do not. Whatever affects a
 * result uses these. They are built from IEEE 754's basic operations alone; sqrt, fabs and floor are exact,
 * and so are safe to take from libm. Errors are within 4 units in the last place unless a function says
 * otherwise. */
#ifndef QUADLINK_INTERNAL_MATHS_H
#define QUADLINK_INTERNAL_MATHS_H

#include <stddef.h>

double ql_exp(double x);
double ql_log(double x);
/* log(1 + x), accurate for small x too. */
double ql_log1p(double x);
/* For a base of at least 0. The relative error grows as |exponent * log(base)| * 2^-52. */
double ql_pow(double base, double exponent);
/* cos(2 pi turns), within 2^-51. Whole turns drop out exactly, which radians would not allow. */
double ql_cos_turns(double turns);
/* The same bits in place, and sooner, for fewer than 2^51 turns. */
void ql_cos_turns_each(double *turns, size_t count);

/* NaN gives `low`. */
static inline double ql_clamp(double x, double low, double high) {
    x = x > low ? x : low;
    return x < high ? x : high;
}

#endif
