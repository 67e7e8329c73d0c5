/* A search that closes in on its best leaves trials at every distance from it. The nearest differ by little
 * but rounding, and the farthest are spoilt by curvature. So the slopes are fitted at many distances, and
 * each parameter takes its error from the fit that leaves least doubt about it. */
#include <quadlink/internal/fit.h>

#include "algebra/dense.h"
#include "fit/slopes.h"
#include "space/position.h"

#include <quadlink/internal/list.h>

enum { DISTANCES = 24, MOST_TERMS = 256, POINTS_FOR_A_TERM = 4, SPARE_POINTS = 2 };
#define MOST_DOUBT 0.1
/* As a share of the range. A parameter that the bound holds back comes far nearer than one that is free. */
#define ON_BOUND 1e-6

typedef struct {
    size_t gene;
    double unit, range; /* offsets are in units */
    ql_spread spread;
} unknown;

typedef struct {
    const ql_problem *problem;
    ql_fit *fit;
    QL_LIST(unknown) unknowns; /* the free ones first */
    size_t free;
    QL_LIST(ql_neighbour) neighbours;
    ql_neighbour centre;
    const double *best; /* its genes */
    double *scratch, *offsets;
    ql_spread *spreads;
} measuring;

static ql_status list_unknowns(measuring *self, bool on_bound) {
    const ql_space *space = self->problem->space;
    for (const ql_parameter *each = space->parameters; each < space->parameters + space->parameter_count;
         each++) {
        bool varies = each->kind->reals && !each->whole && each->start < each->end;
        for (size_t gene = each->first_gene; varies && gene < each->first_gene + each->count; gene++) {
            double value = self->best[gene], position = ql_real_position(each, value),
                   range = each->high - each->low;
            double room = fmin(position - each->start, each->end - position);
            if (isnan(value) || (room <= ON_BOUND * ql_real_width(each)) != on_bound)
                continue;
            self->fit->genes[gene].verdict = on_bound ? QL_ERROR_ON_BOUND : QL_ERROR_UNMEASURED;
            double unit = ql_real_width(each) * (each->logarithmic ? value : 1);
            QL_TRY(ql_list_append(&self->unknowns, (unknown){gene, unit, range, {INFINITY, INFINITY}}));
        }
    }
    return QL_OK;
}

/* ---- Neighbours ---- */

/* False for a trial that differs in something else than the unknowns. */
static bool take_offsets(const measuring *self, const ql_scored *trial, double *offsets) {
    const ql_space *space = self->problem->space;
    const double *genes = ql_space_genes(space, trial->genome->data, self->scratch);
    for (size_t i = 0; i < space->gene_count; i++)
        if (isnan(genes[i]) != isnan(self->best[i]) ||
            (self->fit->genes[i].verdict == QL_ERROR_NONE && !isnan(genes[i]) && genes[i] != self->best[i]))
            return false;
    for (size_t j = 0; j < self->unknowns.count; j++) {
        const unknown *which = &self->unknowns.items[j];
        offsets[j] = (genes[which->gene] - self->best[which->gene]) / which->unit;
    }
    return true;
}

static double distance_between(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sqrt(sum);
}

/* Ties go by the order of the trials, in which their offsets lie. */
static int by_distance(const void *left, const void *right) {
    const ql_neighbour *a = left, *b = right;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return (a->offsets > b->offsets) - (a->offsets < b->offsets);
}

/* The change in the residuals is a distance that no choice of ranges affects. That in the parameters is
 * added, at the usual rate between the two, or a second minimum with the same residuals would count as near.
 */
static void order_neighbours(measuring *self) {
    ql_neighbour *first = self->neighbours.items, *end = first + self->neighbours.count;
    size_t n = self->unknowns.count, m = self->fit->residual_count;
    for (ql_neighbour *each = first; each < end; each++)
        each->distance = distance_between(each->residuals, self->centre.residuals, m) /
                         distance_between(each->offsets, self->centre.offsets, n);
    qsort(first, self->neighbours.count, sizeof *first, by_distance);
    double rate = first[self->neighbours.count / 2].distance;
    for (ql_neighbour *each = first; each < end; each++)
        each->distance = (each->distance + (rate > 0 ? rate : 1)) *
                         distance_between(each->offsets, self->centre.offsets, n);
    qsort(first, self->neighbours.count, sizeof *first, by_distance);
}

static ql_status find_neighbours(measuring *self, const ql_scored *trials, size_t count) {
    size_t n = self->unknowns.count;
    if (!(self->offsets = calloc(count + 1, n * sizeof *self->offsets)))
        return ql_out_of_memory();
    self->centre.offsets = self->offsets + count * n;
    for (size_t i = 0; i < count; i++) {
        double *offsets = self->offsets + i * n;
        const double *residuals = (const double *)trials[i].residuals->data;
        if (!take_offsets(self, &trials[i], offsets))
            continue;
        if (distance_between(offsets, self->centre.offsets, n) > 0)
            QL_TRY(ql_list_append(&self->neighbours, (ql_neighbour){offsets, residuals, 0}));
        else
            self->centre.residuals = residuals;
    }
    return QL_OK;
}

/* ---- Errors ---- */

static ql_status try_model(measuring *self, bool curved) {
    size_t count = self->neighbours.count, terms = ql_regression_terms(self->unknowns.count, curved);
    if (count < terms + SPARE_POINTS || (curved && terms > MOST_TERMS))
        return QL_OK;
    size_t taken = POINTS_FOR_A_TERM * (terms + SPARE_POINTS);
    taken = taken < count ? taken : count;
    for (size_t middle = 0; middle < count; middle += (count + DISTANCES - 1) / DISTANCES) {
        size_t first = middle < taken / 2 ? 0 : middle - taken / 2;
        const ql_neighbour *all = self->neighbours.items;
        QL_TRY(
            ql_regress(&(ql_regression){&self->centre, all + (first + taken > count ? count - taken : first),
                                        taken, self->unknowns.count, self->fit->residual_count, self->free,
                                        curved, all[middle].distance},
                       self->spreads));
        /* Among trials that differ only by rounding, the residuals can be equal, and all seems surely flat.
         */
        for (size_t j = 0; j < self->free; j++) {
            ql_spread *kept = &self->unknowns.items[j].spread, found = self->spreads[j];
            if (isinf(found.variance) && found.doubt < MOST_DOUBT)
                found.doubt = MOST_DOUBT;
            *kept = found.doubt < kept->doubt ? found : *kept;
        }
    }
    return QL_OK;
}

static ql_gene_error judge(const ql_fit *fit, const unknown *which) {
    double error = fit->deviation * sqrt(which->spread.variance) * which->unit;
    bool sure = which->spread.doubt <= MOST_DOUBT;
    if (fit->degrees_of_freedom > 0 && sure && error <= which->range)
        return (ql_gene_error){QL_ERROR_KNOWN, error};
    /* Errors in the slopes make a parameter seem better determined than it is, and seldom worse. */
    bool loose = sure || (isfinite(which->spread.doubt) && error > which->range);
    return (ql_gene_error){
        fit->degrees_of_freedom <= 0 || loose ? QL_ERROR_UNDETERMINED : QL_ERROR_UNMEASURED, NAN};
}

static ql_status measure_spreads(measuring *self) {
    for (size_t j = 0; j < self->free; j++)
        self->unknowns.items[j].spread = (ql_spread){INFINITY, INFINITY};
    if (!self->centre.residuals || self->neighbours.count == 0)
        return QL_OK;
    order_neighbours(self);
    QL_TRY(try_model(self, false));
    return try_model(self, true);
}

/* A search may drift along a flat valley until a bound stops it. The bound then determines nothing, so
 * whatever is undetermined together with a parameter on a bound is reported as such. */
static ql_status release_bounds(measuring *self) {
    size_t free = self->free;
    self->free = self->unknowns.count;
    QL_TRY(measure_spreads(self));
    bool drifted = false;
    for (size_t j = free; j < self->free; j++)
        drifted |= judge(self->fit, &self->unknowns.items[j]).verdict == QL_ERROR_UNDETERMINED;
    for (size_t j = 0; drifted && j < free; j++) {
        ql_gene_error found = judge(self->fit, &self->unknowns.items[j]);
        if (found.verdict == QL_ERROR_UNDETERMINED)
            self->fit->genes[self->unknowns.items[j].gene] = found;
    }
    return QL_OK;
}

/* A known result has no residuals. A trial that fits all but as well then stands in for it: its excess is a
 * small share of one residual's variance, so it lies well within a standard error. */
static const ql_scored *centre_for(const ql_scored *best, const ql_scored *trials, size_t count) {
    size_t length = trials->residuals->size / sizeof(double);
    const ql_scored *chosen = best;
    double least = best->values[0] * (1 + 0.1 / (double)length);
    for (const ql_scored *trial = trials; trial < trials + count; trial++) {
        if (memcmp(trial->genome->data, best->genome->data, best->genome->size) == 0)
            return best;
        double sum =
            ql_dot((const double *)trial->residuals->data, (const double *)trial->residuals->data, length);
        if (sum <= least && sum >= best->values[0])
            least = sum, chosen = trial;
    }
    return chosen;
}

static ql_status measure(measuring *self, const ql_scored *best, const ql_scored *trials, size_t count) {
    ql_fit *fit = self->fit;
    size_t genes = self->problem->space->gene_count;
    self->best = ql_space_genes(self->problem->space, centre_for(best, trials, count)->genome->data,
                                self->scratch + genes);
    for (size_t i = 0; i < genes; i++)
        fit->genes[i].error = NAN;
    QL_TRY(list_unknowns(self, false));
    self->free = self->unknowns.count;
    QL_TRY(list_unknowns(self, true));
    fit->degrees_of_freedom = (int64_t)fit->residual_count - (int64_t)self->free;
    fit->deviation =
        fit->degrees_of_freedom > 0 ? sqrt(best->values[0] / (double)fit->degrees_of_freedom) : NAN;
    QL_TRY(self->free > 0 ? find_neighbours(self, trials, count) : QL_OK);
    QL_TRY(measure_spreads(self));
    for (size_t j = 0; j < self->free; j++)
        fit->genes[self->unknowns.items[j].gene] = judge(fit, &self->unknowns.items[j]);
    return self->free > 0 && self->free < self->unknowns.count ? release_bounds(self) : QL_OK;
}

ql_status ql_fit_measure(const ql_problem *problem, const ql_scored *best, const ql_scored *trials,
                         size_t count, ql_fit *fit) {
    size_t genes = problem->space->gene_count;
    *fit = (ql_fit){.residual_count = trials->residuals->size / sizeof(double),
                    .genes = calloc(genes, sizeof *fit->genes)};
    measuring self = {.problem = problem,
                      .fit = fit,
                      .scratch = calloc(2 * genes, sizeof *self.scratch),
                      .spreads = calloc(genes, sizeof *self.spreads)};
    ql_status status =
        fit->genes && self.scratch && self.spreads ? measure(&self, best, trials, count) : ql_out_of_memory();
    ql_list_free(&self.unknowns);
    ql_list_free(&self.neighbours);
    free(self.scratch);
    free(self.offsets);
    free(self.spreads);
    return status;
}
