/* The checks at a kernel's door. Whatever passes them may be indexed freely, through restrict pointers. */
#ifndef LEARN_NETWORK_ARRAYS_H
#define LEARN_NETWORK_ARRAYS_H

#include <quadlink/internal/network.h>

#include <stdbool.h>
#include <stdint.h>

/* QL_MISUSE unless there are layers, and each takes what the one before it gives. */
ql_status ql_network_check(const ql_network *network);

/* QL_MISUSE, naming `what`, unless the matrix has this shape and its rows lie apart from each other. */
ql_status ql_matrix_check(const gsl_matrix_float *matrix, size_t rows, size_t columns, const char *what);

/* Whether two checked matrices share a cell. Different columns of one matrix do not. */
bool ql_matrices_overlap(const gsl_matrix_float *a, const gsl_matrix_float *b);

static inline bool ql_floats_overlap(const float *a, size_t a_count, const float *b, size_t b_count) {
    uintptr_t first = (uintptr_t)a, second = (uintptr_t)b;
    return a_count > 0 && b_count > 0 &&
           (first <= second ? (second - first) / sizeof *a < a_count
                            : (first - second) / sizeof *b < b_count);
}

#endif
