/* Arrays as GSL's vectors and matrices, and back, without a copy. It is all inline and calls nothing of
 * GSL's, so libquadlink does not link GSL.
 *
 *     ql_status ql_to_gsl_vector(ql_array array, gsl_vector *vector);
 *     ql_status ql_to_gsl_matrix(ql_array array, gsl_matrix *matrix);
 *     ql_array ql_from_gsl_vector(const gsl_vector *vector);
 *     ql_array ql_from_gsl_matrix(const gsl_matrix *matrix);
 *
 * As in GSL, the names for the other types end in _float, _complex and _complex_float. The result shares the
 * storage, is numbered from 0, and must not be freed. GSL has no backward strides, and a matrix's rows must
 * have a stride of 1: any other section gets QL_MISUSE, and a vector or matrix of no elements. */
#ifndef QUADLINK_ARRAY_GSL_H
#define QUADLINK_ARRAY_GSL_H

#include <quadlink/array.h>

#include <gsl/gsl_matrix.h>
#include <gsl/gsl_vector.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define QL_PRIVATE_GSL(vector_type, matrix_type, part, element)                                              \
    static inline ql_status ql_to_##vector_type(ql_array array, vector_type *vector) {                       \
        ql_status status = ql_array_check_for_gsl(array, element, 1);                                        \
        memset(vector, 0, sizeof *vector);                                                                   \
        if (status != QL_OK)                                                                                 \
            return status;                                                                                   \
        vector->size = (size_t)(array.range.end[0] - array.range.first[0]);                                  \
        vector->stride = vector->size > 1 ? (size_t)array.stride[0] : 1;                                     \
        vector->data = (part *)array.data;                                                                   \
        return QL_OK;                                                                                        \
    }                                                                                                        \
    static inline ql_status ql_to_##matrix_type(ql_array array, matrix_type *matrix) {                       \
        ql_status status = ql_array_check_for_gsl(array, element, 2);                                        \
        memset(matrix, 0, sizeof *matrix);                                                                   \
        if (status != QL_OK)                                                                                 \
            return status;                                                                                   \
        matrix->size1 = (size_t)(array.range.end[0] - array.range.first[0]);                                 \
        matrix->size2 = (size_t)(array.range.end[1] - array.range.first[1]);                                 \
        matrix->tda = matrix->size1 > 1 ? (size_t)array.stride[0] : matrix->size2;                           \
        matrix->data = (part *)array.data;                                                                   \
        return QL_OK;                                                                                        \
    }                                                                                                        \
    static inline ql_array ql_from_##vector_type(const vector_type *vector) {                                \
        ql_array array = ql_array_wrap(vector->data, element, QL_SHAPE((ptrdiff_t)vector->size));            \
        array.stride[0] = (ptrdiff_t)vector->stride;                                                         \
        return array;                                                                                        \
    }                                                                                                        \
    static inline ql_array ql_from_##matrix_type(const matrix_type *matrix) {                                \
        ql_range range = QL_SHAPE((ptrdiff_t)matrix->size1, (ptrdiff_t)matrix->size2);                       \
        ql_array array = ql_array_wrap(matrix->data, element, range);                                        \
        array.stride[0] = (ptrdiff_t)matrix->tda;                                                            \
        return array;                                                                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

QL_PRIVATE_GSL(gsl_vector_float, gsl_matrix_float, float, QL_FLOAT)
QL_PRIVATE_GSL(gsl_vector, gsl_matrix, double, QL_DOUBLE)
QL_PRIVATE_GSL(gsl_vector_complex_float, gsl_matrix_complex_float, float, QL_COMPLEX_FLOAT)
QL_PRIVATE_GSL(gsl_vector_complex, gsl_matrix_complex, double, QL_COMPLEX_DOUBLE)

#endif
