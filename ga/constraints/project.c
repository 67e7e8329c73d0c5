/* Projecting a genome's reals onto the known constraints, by the method of Gauss and Newton.
 *
 * Each round takes the slopes of the constraints by finite differences, and finds the shortest step that
 * meets the linear constraints within the box. Distances are in shares of each parameter's range. */
#include "constraints/written.h"

#include "algebra/matrix.h"
#include "space/vector.h"

enum { MOST_ROUNDS = 40, MOST_HALVINGS = 10, MOST_PASSES = 24 };

typedef struct {
    ql_axis axis;
    double origin; /* its position when the round began */
    bool stopped;  /* the step has taken it to an end of its range */
} variable;

typedef struct {
    const ql_constraint *constraint;
    double value;     /* its excess, on its scale */
    double low, high; /* where the step should leave that */
    double target;    /* one of those two, or NAN while the constraint does not bind the step */
    double *slopes;
} row;

struct ql_projection {
    const ql_problem *problem;
    QL_LIST(variable) variables;
    QL_LIST(row) rows;
    QL_LIST(double) numbers;
    double *step, *gram, *pulls;
    void *trial; /* a genome */
};

void ql_projection_free(ql_projection *self) {
    if (!self)
        return;
    ql_list_free(&self->variables);
    ql_list_free(&self->rows);
    ql_list_free(&self->numbers);
    free(self->trial);
    free(self);
}

static bool is_listed(const ql_projection *self, const ql_parameter *parameter) {
    for (size_t i = 0; i < self->variables.count; i += self->variables.items[i].axis.parameter->count)
        if (self->variables.items[i].axis.parameter == parameter)
            return true;
    return false;
}

static ql_status add_constraint(ql_projection *self, const ql_constraint *constraint) {
    for (size_t i = 0; i < constraint->parameters.count; i++) {
        const ql_parameter *parameter = &self->problem->space->parameters[constraint->parameters.items[i]];
        size_t count = ql_is_continuous(parameter) && !is_listed(self, parameter) ? parameter->count : 0;
        for (size_t gene = 0; gene < count; gene++)
            QL_TRY(
                ql_list_append(&self->variables, (variable){.axis = {.parameter = parameter, .gene = gene}}));
    }
    return ql_list_append(&self->rows, (row){.constraint = constraint});
}

static ql_status make_room(ql_projection *self) {
    const struct ql_written *written = self->problem->written;
    for (size_t i = 0; i < written->constraints.count; i++)
        if (written->constraints.items[i].known)
            QL_TRY(add_constraint(self, &written->constraints.items[i]));
    size_t n = self->variables.count, m = self->rows.count;
    QL_TRY(ql_list_reserve(&self->numbers, (m + 1) * (n + m) + 1));
    self->step = self->numbers.items;
    self->pulls = self->step + n;
    self->gram = self->pulls + m;
    for (size_t i = 0; i < m; i++)
        self->rows.items[i].slopes = self->gram + m * m + i * n;
    return (self->trial = malloc(self->problem->genome_size)) ? QL_OK : ql_out_of_memory();
}

ql_projection *ql_projection_new(const ql_problem *problem) {
    ql_projection *self = calloc(1, sizeof *self);
    if (self)
        self->problem = problem;
    if (self && make_room(self) == QL_OK)
        return self;
    ql_projection_free(self);
    return NULL;
}

/* ---- The linear model ---- */

static double value_at(const ql_projection *self, const row *which, const void *genome) {
    return ql_constraint_excess(self->problem, which->constraint, genome, NULL) / which->constraint->scale;
}

/* A step aims `margin` inside each constraint, or rounding and curvature would leave it just outside. A
 * narrow equality is aimed at its middle, so that fractions add up to 1 and not to 1 plus the tolerance. */
static void set_limits(const ql_projection *self, row *which, const void *genome, double margin) {
    const ql_constraint *constraint = which->constraint;
    bool equality = constraint->relation == QL_EQUALS;
    which->value = value_at(self, which, genome);
    which->high = equality ? fmax(constraint->tolerance / constraint->scale - 1e-6, 0) : -margin;
    which->low = equality ? -which->high : -INFINITY;
    which->target = NAN;
    if (!isfinite(which->value) || !ql_constraint_applies(self->problem, constraint, genome))
        *which = (row){constraint, 0, -INFINITY, INFINITY, NAN, which->slopes};
}

static void take_slopes(ql_projection *self, const void *genome) {
    for (size_t j = 0; j < self->variables.count; j++) {
        variable *moved = &self->variables.items[j];
        const ql_parameter *parameter = moved->axis.parameter;
        double width = ql_real_width(parameter), origin = ql_axis_get(&moved->axis, genome);
        double nudge = fmin(1e-7 * fmax(fabs(origin), 1e-3 * width), width / 2);
        *moved = (variable){moved->axis, origin, false};
        ql_axis_set(&moved->axis, self->trial, origin + (origin + nudge <= parameter->end ? nudge : -nudge));
        double distance = (ql_axis_get(&moved->axis, self->trial) - origin) / width;
        for (row *each = self->rows.items; each < self->rows.items + self->rows.count; each++) {
            double slope =
                isinf(each->high) ? 0 : (value_at(self, each, self->trial) - each->value) / distance;
            each->slopes[j] = isfinite(slope) ? slope : 0;
        }
        memcpy((char *)self->trial + parameter->offset, (const char *)genome + parameter->offset,
               parameter->size);
    }
}

static double predicted(const ql_projection *self, const row *which) {
    double value = which->value;
    for (size_t j = 0; j < self->variables.count; j++)
        value += which->slopes[j] * self->step[j];
    return value;
}

/* ---- The step ---- */

/* Solves gram * x = pulls in place by elimination, which a positive definite matrix allows without pivoting.
 */
static void solve(double *gram, double *pulls, size_t m) {
    for (size_t i = 0; i < m; i++) {
        for (size_t k = i + 1; k < m; k++) {
            double factor = gram[k * m + i] / gram[i * m + i];
            if (factor != 0)
                ql_add_scaled(gram + k * m, -factor, gram + i * m, m);
            pulls[k] -= factor * pulls[i];
        }
    }
    for (size_t i = m; i-- > 0;) {
        for (size_t k = i + 1; k < m; k++)
            pulls[i] -= gram[i * m + k] * pulls[k];
        pulls[i] /= gram[i * m + i];
    }
}

/* The shortest step of the variables that are not stopped which brings the binding constraints to their
 * targets. A little damping copes with constraints that repeat or contradict each other. */
static void find_shortest_step(ql_projection *self) {
    size_t n = self->variables.count, m = self->rows.count;
    const variable *variables = self->variables.items;
    const row *rows = self->rows.items;
    for (size_t j = 0; j < n; j++)
        self->step[j] = variables[j].stopped ? self->step[j] : 0;
    for (size_t i = 0; i < m; i++) {
        for (size_t k = 0; k <= i; k++) {
            double sum = 0;
            for (size_t j = 0; j < n && !isnan(rows[i].target + rows[k].target); j++)
                sum += variables[j].stopped ? 0 : rows[i].slopes[j] * rows[k].slopes[j];
            self->gram[i * m + k] = self->gram[k * m + i] = sum;
        }
        double *diagonal = &self->gram[i * m + i];
        self->pulls[i] = *diagonal > 0 ? rows[i].target - predicted(self, &rows[i]) : 0;
        *diagonal = *diagonal > 0 ? *diagonal * (1 + 1e-10) : 1;
    }
    solve(self->gram, self->pulls, m);
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j < n; j++)
            self->step[j] += variables[j].stopped ? 0 : self->pulls[i] * rows[i].slopes[j];
}

static bool stop_at_bounds(ql_projection *self) {
    bool any = false;
    for (size_t j = 0; j < self->variables.count; j++) {
        variable *moved = &self->variables.items[j];
        const ql_parameter *parameter = moved->axis.parameter;
        double inside = ql_clamp(self->step[j], (parameter->start - moved->origin) / ql_real_width(parameter),
                                 (parameter->end - moved->origin) / ql_real_width(parameter));
        any |= inside != self->step[j];
        moved->stopped |= inside != self->step[j];
        self->step[j] = inside;
    }
    return any;
}

/* Binds the constraint that the step so far breaks most. Binding all that are broken would drag the point to
 * their common corner, where meeting one would have met the others. */
static bool bind_worst(ql_projection *self) {
    row *worst = NULL;
    double most = 0, target = 0;
    for (row *each = self->rows.items; each < self->rows.items + self->rows.count; each++) {
        double value = predicted(self, each), allowed = ql_clamp(value, each->low, each->high);
        if (isnan(each->target) && fabs(value - allowed) > most) {
            worst = each;
            most = fabs(value - allowed);
            target = allowed;
        }
    }
    if (worst)
        worst->target = target;
    return worst != NULL;
}

static void plan_step(ql_projection *self) {
    memset(self->step, 0, self->variables.count * sizeof *self->step);
    for (size_t pass = 0; pass < MOST_PASSES + self->rows.count && (stop_at_bounds(self) || bind_worst(self));
         pass++)
        find_shortest_step(self);
}

/* Takes as much of the step as lessens the violation, and gives the new one. */
static double take_step(ql_projection *self, double violation, void *genome) {
    double share = 1;
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++, share /= 2) {
        for (size_t j = 0; j < self->variables.count; j++) {
            const variable *moved = &self->variables.items[j];
            if (self->step[j] != 0)
                ql_axis_set(&moved->axis, self->trial,
                            moved->origin + share * self->step[j] * ql_real_width(moved->axis.parameter));
        }
        double less = ql_known_violation(self->problem, self->trial);
        if (less < violation) {
            memcpy(genome, self->trial, self->problem->genome_size);
            return less;
        }
    }
    return violation;
}

double ql_project(ql_projection *self, void *genome) {
    double violation = ql_known_violation(self->problem, genome), margin = 1e-13;
    for (int round = 0; round < MOST_ROUNDS && violation > 0 && self->variables.count > 0; round++) {
        memcpy(self->trial, genome, self->problem->genome_size);
        for (size_t i = 0; i < self->rows.count; i++)
            set_limits(self, &self->rows.items[i], genome, margin);
        take_slopes(self, genome);
        plan_step(self);
        double before = violation;
        violation = take_step(self, violation, genome);
        if (violation >= 0.999 * before)
            break;
        margin *= 1.5;
    }
    return violation;
}
