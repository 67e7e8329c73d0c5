/* The triangle is decomposed once more, a column at a time in the table's order, and a column that adds
 * nothing to those before it is passed over. Pivoting by size would reveal the rank as well, but rounding
 * would then choose which of two equal columns to blame. */
#include "linear/solve.h"

#include <quadlink/internal/error.h>

#include <gsl/gsl_blas.h>
#include <gsl/gsl_linalg.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Shares of a column's length: what the decomposition of millions of rows may add to it, */
#define ARITHMETIC_GRAIN 2e-13
/* what is left of one that is nearly collinear (a variance inflation of a million), */
#define NEARLY_NOTHING 1e-3
/* and the least part in it that makes another column worth naming. */
#define LEAST_PART 1e-7

typedef struct {
    size_t input; /* meaningless for the column of ones, which stays first */
    double length, noise;
} column;

/* The columns that are kept stand first, and make a triangle of `rank` rows. */
typedef struct {
    gsl_matrix *matrix;
    column *columns; /* in the matrix's present order */
    size_t rank, input_count;
    double *scratch; /* a number for each column */
    ql_linear_findings *findings;
} solver;

/* The length of the part of a column that no kept one reaches. */
static double length_left(const solver *s, size_t at) {
    size_t rows = s->matrix->size1 - s->rank;
    if (rows == 0)
        return 0;
    gsl_vector_view rest = gsl_matrix_subcolumn(s->matrix, at, s->rank, rows);
    return gsl_blas_dnrm2(&rest.vector);
}

/* The multiples of the kept columns whose sum is closest to this one. They last until `scratch` is used. */
static const double *express(const solver *s, size_t at) {
    gsl_matrix_view kept = gsl_matrix_submatrix(s->matrix, 0, 0, s->rank, s->rank);
    gsl_vector_view top = gsl_matrix_subcolumn(s->matrix, at, 0, s->rank),
                    multiples = gsl_vector_view_array(s->scratch, s->rank);
    gsl_vector_memcpy(&multiples.vector, &top.vector);
    gsl_blas_dtrsv(CblasUpper, CblasNoTrans, CblasNonUnit, &kept.matrix, &multiples.vector);
    return s->scratch;
}

static ql_status keep(solver *s, size_t at) {
    size_t place = s->rank++;
    gsl_matrix_swap_columns(s->matrix, place, at);
    column moved = s->columns[place];
    s->columns[place] = s->columns[at];
    s->columns[at] = moved;
    return ql_reflect(s->matrix, place, s->scratch);
}

static void record(const solver *s, const column *own, const double *multiples, double left, bool nearly) {
    if (s->findings->too_few_rows || s->findings->dependence_count++ >= QL_DEPENDENCES_LISTED)
        return;
    ql_dependence *found = &s->findings->dependences[s->findings->dependence_count - 1];
    found->input = own->input;
    found->nearly = nearly;
    double least = fmax(LEAST_PART * own->length, 3 * left);
    for (size_t i = 1; i < s->rank; i++)
        if (fabs(multiples[i]) * s->columns[i].length > least && found->partner_count++ < QL_PARTNERS_LISTED)
            found->partners[found->partner_count - 1] = s->columns[i].input;
}

/* A column is collinear if rounding, in it and in those that make it up, can explain all that is left. */
static ql_status consider(solver *s, size_t at) {
    const column *own = &s->columns[at];
    double left = length_left(s, at), noise = own->noise;
    const double *multiples = express(s, at);
    for (size_t i = 0; i < s->rank; i++)
        noise += fabs(multiples[i]) * s->columns[i].noise;
    bool adds = left > noise;
    if (!adds || left < NEARLY_NOTHING * own->length)
        record(s, own, multiples, left, adds);
    return adds ? keep(s, at) : QL_OK;
}

static ql_status find_rank(solver *s, const ql_linear_input *inputs) {
    for (size_t i = 0; i < s->input_count; i++) {
        double length = length_left(s, 1 + i);
        s->columns[1 + i] = (column){i, length, (ARITHMETIC_GRAIN + inputs[i].grain) * length};
    }
    s->rank = 1; /* the column of ones, which is in place already */
    for (size_t i = 0; i < s->input_count; i++)
        if (!inputs[i].redundant)
            QL_TRY(consider(s, 1 + i));
    return QL_OK;
}

static void solve_kept(const solver *s, size_t target, double *weights) {
    const double *multiples = express(s, 1 + s->input_count + target);
    for (size_t i = 1; i < s->rank; i++)
        weights[s->columns[i].input] = multiples[i];
    weights[s->input_count] = multiples[0];
}

/* With A' = QR, the shortest x with Ax = b is Qz, where R'z = b. The first equation is left to the bias. */
static void solve_shortest(const solver *s, const gsl_matrix *decomposed, const gsl_vector *factors,
                           size_t target, double *weights) {
    size_t count = s->input_count, equations = s->rank - 1, at = 1 + count + target;
    gsl_matrix_const_view upper = gsl_matrix_const_submatrix(decomposed, 0, 0, equations, equations);
    gsl_vector_view wanted = gsl_matrix_subcolumn(s->matrix, at, 1, equations),
                    shortest = gsl_vector_view_array(s->scratch, count),
                    head = gsl_vector_view_array(s->scratch, equations);
    gsl_vector_set_zero(&shortest.vector);
    gsl_vector_memcpy(&head.vector, &wanted.vector);
    gsl_blas_dtrsv(CblasUpper, CblasTrans, CblasNonUnit, &upper.matrix, &head.vector);
    gsl_linalg_QR_Qvec(decomposed, factors, &shortest.vector);

    const double *first = gsl_matrix_const_ptr(s->matrix, 0, 0);
    double bias = first[at];
    for (size_t i = 0; i < count; i++) {
        weights[s->columns[1 + i].input] = s->scratch[i];
        bias -= first[1 + i] * s->scratch[i];
    }
    weights[count] = bias / first[0];
}

static ql_status solve_all_shortest(const solver *s, size_t target_count, double *weights) {
    size_t count = s->input_count, equations = s->rank - 1;
    double *cells = calloc((count + 1) * equations, sizeof *cells);
    if (!cells)
        return ql_out_of_memory();
    gsl_matrix_view system = gsl_matrix_submatrix(s->matrix, 1, 1, equations, count),
                    turned = gsl_matrix_view_array(cells, count, equations);
    gsl_vector_view factors = gsl_vector_view_array(cells + count * equations, equations);
    gsl_matrix_transpose_memcpy(&turned.matrix, &system.matrix);
    gsl_linalg_QR_decomp(&turned.matrix, &factors.vector);
    for (size_t target = 0; target < target_count; target++)
        solve_shortest(s, &turned.matrix, &factors.vector, target, weights + target * (count + 1));
    free(cells);
    return QL_OK;
}

static ql_status solve(solver *s, const ql_linear_input *inputs, double *weights) {
    size_t stride = s->input_count + 1, target_count = s->matrix->size2 - stride;
    QL_TRY(find_rank(s, inputs));
    for (size_t target = 0; target < target_count; target++) {
        double left = length_left(s, stride + target);
        s->findings->missed += left * left;
    }
    memset(weights, 0, target_count * stride * sizeof *weights);
    if (s->findings->too_few_rows && s->rank > 1)
        return solve_all_shortest(s, target_count, weights);
    for (size_t target = 0; target < target_count; target++)
        solve_kept(s, target, weights + target * stride);
    return QL_OK;
}

ql_status ql_linear_solve(ql_triangle *triangle, const ql_linear_input *inputs, size_t input_count,
                          double *weights, ql_linear_findings *findings) {
    memset(findings, 0, sizeof *findings); /* with its padding, since it is stored whole */
    findings->unknowns = 1;
    for (size_t i = 0; i < input_count; i++)
        findings->unknowns += !inputs[i].redundant;
    findings->too_few_rows = triangle->rows < findings->unknowns;

    gsl_matrix_view view = gsl_matrix_view_array(triangle->cells, triangle->rows, triangle->width);
    solver s = {.matrix = &view.matrix,
                .columns = calloc(1 + input_count, sizeof(column)),
                .input_count = input_count,
                .scratch = triangle->scratch,
                .findings = findings};
    ql_status status = s.columns ? solve(&s, inputs, weights) : ql_out_of_memory();
    free(s.columns);
    return status;
}
