#include "linear/triangle.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/memory.h>
#include <quadlink/internal/pace.h>

#include <gsl/gsl_linalg.h>
#include <stdlib.h>

/* Each reduction works through the triangle again, so many more rows wait than it has. A narrow table's still
 * fit the fastest cache. */
enum { LEAST_WAITING = 256, WAITING_PER_COLUMN = 3 };

static size_t capacity_for(size_t width, size_t most_rows) {
    size_t wanted = width + LEAST_WAITING + WAITING_PER_COLUMN * width;
    return most_rows < wanted ? most_rows : wanted;
}

double ql_triangle_size(size_t width, size_t most_rows) {
    return ((double)capacity_for(width, most_rows) + 1) * (double)width * sizeof(double);
}

ql_status ql_triangle_start(ql_triangle *triangle, size_t width, size_t most_rows) {
    *triangle = (ql_triangle){.width = width, .capacity = capacity_for(width, most_rows)};
    QL_TRY(ql_memory_check(ql_triangle_size(width, most_rows), "least squares on this many columns"));
    triangle->cells = calloc(triangle->capacity * width, sizeof(double));
    triangle->scratch = calloc(width, sizeof(double));
    return triangle->cells && triangle->scratch ? QL_OK : ql_out_of_memory();
}

void ql_triangle_free(ql_triangle *triangle) {
    free(triangle->cells);
    free(triangle->scratch);
    *triangle = (ql_triangle){0};
}

ql_status ql_triangle_add_row(ql_triangle *triangle, double **row) {
    if (triangle->rows == triangle->capacity)
        QL_TRY(ql_triangle_reduce(triangle));
    *row = triangle->cells + triangle->rows++ * triangle->width;
    return QL_OK;
}

/* gslcblas has one code path for every CPU, and of libm this calls only sqrt and hypot, which do too. The
 * targets are columns like any other, so the reflection need not be kept. */
ql_status ql_reflect(gsl_matrix *matrix, size_t place, double *scratch) {
    size_t rows = matrix->size1 - place, later = matrix->size2 - place - 1;
    gsl_vector_view pivot = gsl_matrix_subcolumn(matrix, place, place, rows);
    double factor = gsl_linalg_householder_transform(&pivot.vector),
           diagonal = gsl_vector_get(&pivot.vector, 0);
    if (later > 0) {
        gsl_matrix_view rest = gsl_matrix_submatrix(matrix, place, place + 1, rows, later);
        gsl_vector_view work = gsl_vector_view_array(scratch, later);
        gsl_vector_set(&pivot.vector, 0, 1);
        gsl_linalg_householder_left(factor, &pivot.vector, &rest.matrix, &work.vector);
    }
    gsl_vector_set_zero(&pivot.vector);
    gsl_vector_set(&pivot.vector, 0, diagonal);
    return ql_pace() ? QL_OK : ql_fail(QL_CANCELLED, "the work on least squares was cancelled");
}

/* These are the steps of gsl_linalg_QR_decomp, which on a wide table would hold its thread for seconds. */
ql_status ql_triangle_reduce(ql_triangle *triangle) {
    size_t kept = triangle->rows < triangle->width ? triangle->rows : triangle->width;
    for (size_t place = 0; place < kept; place++) {
        gsl_matrix_view rows = gsl_matrix_view_array(triangle->cells, triangle->rows, triangle->width);
        QL_TRY(ql_reflect(&rows.matrix, place, triangle->scratch));
    }
    triangle->rows = kept;
    return QL_OK;
}
