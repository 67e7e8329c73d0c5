/* The triangle R of a QR decomposition, built up a few rows at a time. It has the same least-squares solution
 * as all the rows that went into it, so the rows of several triangles can be added to one in their stead
 * (Demmel, Grigori, Hoemmen and Langou, 2012). The bits depend on the rows and their order alone.
 *
 * GSL's error handler aborts, and belongs to the whole program, so a library may not replace it. Nothing in
 * this folder reaches it: the routines used raise errors only over sizes, no view is ever empty, and all
 * memory is ours. */
#ifndef LEARN_LINEAR_TRIANGLE_H
#define LEARN_LINEAR_TRIANGLE_H

#include <gsl/gsl_matrix.h>
#include <quadlink/status.h>
#include <stddef.h>

typedef struct {
    size_t width;
    size_t rows, capacity; /* the triangle's own rows, then those that wait to be reduced */
    double *cells;         /* row after row */
    double *scratch;       /* `width` numbers */
} ql_triangle;

/* The bytes that a triangle takes. */
double ql_triangle_size(size_t width, size_t most_rows);

/* At most `most_rows` rows will be added, and neither count is 0. It needs freeing even after a failure. */
ql_status ql_triangle_start(ql_triangle *triangle, size_t width, size_t most_rows);
void ql_triangle_free(ql_triangle *triangle);

/* Adds a row, for the caller to fill before the next call. */
ql_status ql_triangle_add_row(ql_triangle *triangle, double **row);

/* Leaves the triangle alone in `cells`, with at most `width` rows. */
ql_status ql_triangle_reduce(ql_triangle *triangle);

/* One step of Householder's QR: reflects the rows from `place` on, so that column `place` is 0 below the
 * diagonal. `scratch` has a number for each column. Like all that uses it, it fails only if cancelled. */
ql_status ql_reflect(gsl_matrix *matrix, size_t place, double *scratch);

#endif
