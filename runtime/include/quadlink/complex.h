/* Complex numbers under one name in C and C++, with a product and a quotient that vectorise.
 *
 * The languages' own `a * b` and `a / b` look for infinities among NaN results, by a call that keeps a loop
 * from being vectorised. ql_times(a, b) and ql_over(a, b) follow Fortran's rules, and do not look. Sums, and
 * products with a real number, need no such care. */
#ifndef QUADLINK_COMPLEX_H
#define QUADLINK_COMPLEX_H

#ifdef __cplusplus
#include <complex>
typedef std::complex<float> ql_complex_float;
typedef std::complex<double> ql_complex;
#define QL_PRIVATE_REAL(z) (z).real()
#define QL_PRIVATE_IMAGINARY(z) (z).imag()
#define QL_PRIVATE_COMPLEX(type, real, imaginary) type(real, imaginary)
#else
typedef float _Complex ql_complex_float;
typedef double _Complex ql_complex;
#define QL_PRIVATE_REAL(z) (__extension__ __real__(z))
#define QL_PRIVATE_IMAGINARY(z) (__extension__ __imag__(z))
#define QL_PRIVATE_COMPLEX(type, real, imaginary) __builtin_complex(real, imaginary)
#endif

/* GCC 12 fuses a vectorised complex product even under -ffp-contract=off, but not the scalar one that ends
 * the row. An element's bits would then depend on where its row was cut. The barrier prevents that. */
#if !defined(__clang__) && __GNUC__ >= 12
#define QL_PRIVATE_ROUNDED(product) __builtin_assoc_barrier(product)
#else
#define QL_PRIVATE_ROUNDED(product) (product)
#endif

/* The quotient is by Smith's method (1962), which does not square the divisor and so seldom overflows. */
#define QL_PRIVATE_ARITHMETIC(type, part, times, over)                                                       \
    static inline type times(type a, type b) {                                                               \
        part p = QL_PRIVATE_REAL(a), q = QL_PRIVATE_IMAGINARY(a);                                            \
        part r = QL_PRIVATE_REAL(b), s = QL_PRIVATE_IMAGINARY(b);                                            \
        return QL_PRIVATE_COMPLEX(type, QL_PRIVATE_ROUNDED(p * r) - QL_PRIVATE_ROUNDED(q * s),               \
                                  QL_PRIVATE_ROUNDED(q * r) + QL_PRIVATE_ROUNDED(p * s));                    \
    }                                                                                                        \
    static inline type over(type a, type b) {                                                                \
        part p = QL_PRIVATE_REAL(a), q = QL_PRIVATE_IMAGINARY(a);                                            \
        part r = QL_PRIVATE_REAL(b), s = QL_PRIVATE_IMAGINARY(b);                                            \
        int turned = (r > -r ? r : -r) < (s > -s ? s : -s); /* then both are multiplied by -i */             \
        part large = turned ? s : r, small = turned ? -r : s, x = turned ? q : p, y = turned ? -p : q;       \
        part ratio = small / large, divisor = large + small * ratio;                                         \
        return QL_PRIVATE_COMPLEX(type, (x + QL_PRIVATE_ROUNDED(y * ratio)) / divisor,                       \
                                  (y - QL_PRIVATE_ROUNDED(x * ratio)) / divisor);                            \
    }

#ifdef __cplusplus
QL_PRIVATE_ARITHMETIC(ql_complex_float, float, ql_times, ql_over)
QL_PRIVATE_ARITHMETIC(ql_complex, double, ql_times, ql_over)
#else
QL_PRIVATE_ARITHMETIC(ql_complex_float, float, ql_times_float, ql_over_float)
QL_PRIVATE_ARITHMETIC(ql_complex, double, ql_times_double, ql_over_double)
#define ql_times(a, b) _Generic((a) + (b), ql_complex_float : ql_times_float, default : ql_times_double)(a, b)
#define ql_over(a, b) _Generic((a) + (b), ql_complex_float : ql_over_float, default : ql_over_double)(a, b)
#endif

#endif
