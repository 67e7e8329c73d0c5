/* Adding doubles without rounding, so that the order cannot matter. */
#ifndef RUNTIME_ARRAY_EXACT_SUM_H
#define RUNTIME_ARRAY_EXACT_SUM_H

#include <quadlink/internal/array.h>

enum { QL_SUM_BLOCK = 512 };

/* Adds up to QL_SUM_BLOCK terms. A sum can take 2^24 terms between two merges. */
void ql_exact_sum_add(ql_exact_sum *sum, const double *terms, ptrdiff_t count);
void ql_exact_sum_merge(ql_exact_sum *sum, const ql_exact_sum *other);
/* The nearest double, with ties to even. Zero is positive, and every NaN is the same one. */
double ql_exact_sum_value(const ql_exact_sum *sum);

#endif
