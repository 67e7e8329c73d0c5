/* Both the regression and the inverse of J^T J go through orthogonal factors, since fitted parameters are
 * often so correlated that the normal equations would lose every digit. The doubt is the jackknife's: how far
 * the slopes would move if each trial in turn were left out. */
#include "fit/slopes.h"

#include "algebra/matrix.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Slopes below this share of the steepest count as none. */
#define FLAT 1e-9

typedef struct {
    const ql_regression *given;
    size_t points, terms;
    double *design, *triangle; /* a row for each term, made orthonormal; and the factor that did that */
    double *misfits;           /* a row of residuals for each point */
    double *coefficients;      /* a row of residuals for each term */
    double *influences;        /* for each point, the square of its misfit if it were left out */
    double *jacobian, *factor, *inverse, *column;
} workspace;

size_t ql_regression_terms(size_t parameters, bool curved) {
    return 1 + parameters + (curved ? parameters * (parameters + 1) / 2 : 0);
}

static double dot(const double *a, const double *b, size_t n) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Gram and Schmidt, twice over. A row that depends on the earlier ones becomes zeros, and so does its place
 * on the diagonal of the upper triangle. */
static void orthonormalise(double *rows, size_t count, size_t length, double *triangle) {
    for (size_t i = 0; i < count; i++) {
        double *row = rows + i * length, before = sqrt(dot(row, row, length));
        for (size_t turn = 0; turn < 2 * i; turn++) {
            const double *earlier = rows + turn % i * length;
            double share = dot(earlier, row, length);
            ql_add_scaled(row, -share, earlier, length);
            triangle[turn % i * count + i] += share;
        }
        double size = sqrt(dot(row, row, length));
        triangle[i * count + i] = size = size > 1e-13 * before ? size : 0;
        for (size_t k = 0; k < length; k++)
            row[k] = size > 0 ? row[k] / size : 0;
    }
}

/* Replaces the rows B by the X for which triangle * X = B. */
static void substitute_back(const double *triangle, size_t count, double *rows, size_t length) {
    for (size_t i = count; i-- > 0;) {
        double *row = rows + i * length, pivot = triangle[i * count + i];
        for (size_t k = i + 1; k < count; k++)
            ql_add_scaled(row, -triangle[i * count + k], rows + k * length, length);
        for (size_t k = 0; k < length; k++)
            row[k] = pivot > 0 ? row[k] / pivot : 0;
    }
}

/* The free parameters' own terms come last, so that one which the others explain is found to depend on them.
 */
static void add_point(const workspace *self, size_t place, const ql_neighbour *point) {
    const ql_regression *given = self->given;
    double far = point->distance / given->reach, weight = 1 / (1 + far * far * (given->curved ? far : 1));
    size_t term = 0;
    self->design[term++ * self->points + place] = weight;
    for (size_t i = 0; given->curved && i < given->parameters; i++)
        for (size_t k = 0; k <= i; k++)
            self->design[term++ * self->points + place] = weight * point->offsets[i] * point->offsets[k];
    for (size_t i = 0; i < given->parameters; i++)
        self->design[term++ * self->points + place] =
            weight * point->offsets[(given->free + i) % given->parameters];
    for (size_t i = 0; i < given->residuals; i++)
        self->misfits[place * given->residuals + i] =
            weight * (point->residuals[i] - given->centre->residuals[i]);
}

/* False if the points do not vary every free parameter on its own. */
static bool fit_model(const workspace *self) {
    const ql_regression *given = self->given;
    size_t m = given->residuals;
    for (size_t i = 0; i < self->points; i++)
        add_point(self, i, i < given->count ? &given->others[i] : given->centre);
    orthonormalise(self->design, self->terms, self->points, self->triangle);
    for (size_t term = self->terms - given->free; term < self->terms; term++)
        if (self->triangle[term * self->terms + term] == 0)
            return false;
    for (size_t term = 0; term < self->terms; term++) {
        const double *basis = self->design + term * self->points;
        for (size_t i = 0; i < self->points; i++)
            ql_add_scaled(self->coefficients + term * m, basis[i], self->misfits + i * m, m);
        for (size_t i = 0; i < self->points; i++)
            ql_add_scaled(self->misfits + i * m, -basis[i], self->coefficients + term * m, m);
    }
    for (size_t i = 0; i < self->points; i++) {
        double slack = 1;
        for (size_t term = 0; term < self->terms; term++)
            slack -= self->design[term * self->points + i] * self->design[term * self->points + i];
        /* Without slack, a point decides a term alone, and nothing checks it. */
        self->influences[i] =
            slack > 1e-12 ? dot(self->misfits + i * m, self->misfits + i * m, m) / (slack * slack) : INFINITY;
    }
    substitute_back(self->triangle, self->terms, self->coefficients, m);
    substitute_back(self->triangle, self->terms, self->design, self->points);
    return true;
}

/* Inverts the factor of the Jacobian, below which stands a tiny ridge. Gives the ridge. */
static double invert_jacobian(const workspace *self) {
    size_t n = self->given->free, m = self->given->residuals;
    const double *slopes = self->coefficients + (self->terms - n) * m;
    double ridge = FLAT * sqrt(dot(slopes, slopes, n * m));
    for (size_t j = 0; j < n; j++) {
        memcpy(self->jacobian + j * (m + n), slopes + j * m, m * sizeof *slopes);
        self->jacobian[j * (m + n) + m + j] = ridge;
    }
    orthonormalise(self->jacobian, n, m + n, self->factor);
    ql_matrix_reset(self->inverse, 1, n);
    substitute_back(self->factor, n, self->inverse, n);
    return ridge;
}

static ql_spread spread_of(const workspace *self, size_t parameter, double ridge) {
    size_t n = self->given->free;
    const double *sways = self->design + (self->terms - n) * self->points; /* of each slope by each point */
    for (size_t j = 0; j < n; j++)
        self->column[j] = dot(self->inverse + j * n, self->inverse + parameter * n, n);
    double variance = self->column[parameter], sum = 0;
    for (size_t i = 0; i < self->points; i++) {
        double sway = 0;
        for (size_t j = 0; j < n; j++)
            sway += sways[j * self->points + i] * self->column[j];
        sum += self->influences[i] * sway * sway;
    }
    double doubt = ridge > 0 ? sqrt(sum / variance) : 0;
    return (ql_spread){ridge > 0 && variance * ridge * ridge < 1e-4 ? variance : INFINITY,
                       isnan(doubt) ? INFINITY : doubt};
}

ql_status ql_regress(const ql_regression *regression, ql_spread *spreads) {
    size_t n = regression->free, m = regression->residuals, points = regression->count + 1;
    size_t terms = ql_regression_terms(regression->parameters, regression->curved);
    workspace self = {.given = regression, .points = points, .terms = terms};
    if (!(self.design =
              calloc((terms + points) * (terms + m) + points + n * (m + 3 * n + 1), sizeof(double))))
        return ql_out_of_memory();
    self.triangle = self.design + terms * points;
    self.misfits = self.triangle + terms * terms;
    self.coefficients = self.misfits + points * m;
    self.influences = self.coefficients + terms * m;
    self.jacobian = self.influences + points;
    self.factor = self.jacobian + n * (m + n);
    self.inverse = self.factor + n * n;
    self.column = self.inverse + n * n;
    bool fitted = fit_model(&self);
    double ridge = fitted ? invert_jacobian(&self) : 0;
    for (size_t j = 0; j < n; j++)
        spreads[j] = fitted ? spread_of(&self, j, ridge) : (ql_spread){INFINITY, INFINITY};
    free(self.design);
    return QL_OK;
}
