#include "network/arrays.h"

#include <quadlink/array_gsl.h>
#include <quadlink/internal/error.h>

size_t ql_network_weight_count(const ql_network *network) {
    size_t count = 0;
    for (size_t i = 0; i < network->layer_count; i++)
        count += ql_layer_weight_count(&network->layers[i]);
    return count;
}

ql_status ql_network_check(const ql_network *network) {
    if (network->layer_count == 0)
        return ql_fail(QL_MISUSE, "a network needs a layer");
    for (size_t i = 1; i < network->layer_count; i++)
        if (network->layers[i].inputs != network->layers[i - 1].units)
            return ql_fail(QL_MISUSE, "layer %zu takes %zu inputs, but the one before it has %zu units",
                           i + 1, network->layers[i].inputs, network->layers[i - 1].units);
    return QL_OK;
}

ql_status ql_matrix_check(const gsl_matrix_float *matrix, size_t rows, size_t columns, const char *what) {
    if (matrix->size1 != rows || matrix->size2 != columns)
        return ql_fail(QL_MISUSE, "the %s are %zu by %zu, and should be %zu by %zu", what, matrix->size1,
                       matrix->size2, rows, columns);
    if (rows == 0 || columns == 0)
        return QL_OK;
    if (!matrix->data)
        return ql_fail(QL_MISUSE, "the %s are NULL", what);
    if (matrix->tda < columns || matrix->tda > PTRDIFF_MAX / sizeof(float) / rows)
        return ql_fail(QL_MISUSE, "the %s cannot have %zu rows of %zu values that lie %zu apart", what, rows,
                       columns, matrix->tda);
    return QL_OK;
}

bool ql_matrices_overlap(const gsl_matrix_float *a, const gsl_matrix_float *b) {
    return ql_arrays_overlap(ql_from_gsl_matrix_float(a), ql_from_gsl_matrix_float(b));
}
