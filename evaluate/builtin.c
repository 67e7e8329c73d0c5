/* The usual test functions, over all of a job's genes in order. */
#include "kind.h"
#include "zdt.h"

#include <quadlink/internal/maths.h>
#include <quadlink/internal/pace.h>
#include <quadlink/internal/simd.h>
#include <stdlib.h>

/* Eight running sums, joined in a fixed order, give the same bits with vectors of any width. */
static inline __attribute__((always_inline)) double sum_squares(const double *genes, size_t count) {
    typedef double four __attribute__((vector_size(32), aligned(8), may_alias));
    four low = {0}, high = {0};
    size_t at = 0;
    for (; at + 8 <= count; at += 8) {
        const four *next = (const four *)(genes + at);
        low += next[0] * next[0];
        high += next[1] * next[1];
    }
    double rest = 0;
    for (; at < count; at++)
        rest += genes[at] * genes[at];
    low += high;
    return (low[0] + low[2]) + (low[1] + low[3]) + rest;
}

#if QL_SIMD_X86
QL_TARGET_AVX2 static double sphere_avx2(const double *genes, size_t count) {
    return sum_squares(genes, count);
}
#endif

static double sphere(const double *genes, size_t count) {
#if QL_SIMD_X86
    if (ql_simd_level() >= QL_SIMD_AVX2)
        return sphere_avx2(genes, count);
#endif
    return sum_squares(genes, count);
}

static double rastrigin(const double *genes, size_t count) {
    double ripples = 0;
    for (size_t i = 0; i < count; i++)
        ripples += 1 - ql_cos_turns(genes[i]);
    return sphere(genes, count) + 10 * ripples;
}

static double rosenbrock(const double *genes, size_t count) {
    double sum = 0;
    for (size_t i = 1; i < count; i++) {
        double across = genes[i] - genes[i - 1] * genes[i - 1], along = 1 - genes[i - 1];
        sum += 100 * (across * across) + along * along;
    }
    return sum;
}

static double onemax(const double *genes, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += genes[i];
    return sum;
}

/* The genes that must be reals within [0, 1]; where there are any, the rest must be reals too. */
typedef enum { NO_GENE, FIRST_GENE, EVERY_GENE } unit_genes;

/* It has one objective and `value`, or two and `values`. */
typedef struct {
    double (*value)(const double *genes, size_t count);
    const ql_objective *objectives;
    size_t least_genes;
    bool shifts; /* it has an optimum that a shift can move */
    unit_genes unit;
    void (*values)(const double *genes, size_t count, double *values);
} function;

static const ql_objective lowest[] = {{"fitness", false}}, highest[] = {{"fitness", true}};
static const ql_objective pair[] = {{"f1", false}, {"f2", false}};

static const char *const names[] = {"sphere", "rastrigin", "rosenbrock", "onemax", "zdt1",
                                    "zdt2",   "zdt3",      "zdt4",       "zdt6",   NULL};
static const function functions[] = {
    {sphere, lowest, 1, .shifts = true},
    {rastrigin, lowest, 1, .shifts = true},
    {rosenbrock, lowest, 2, .shifts = true},
    {onemax, highest, 1, .shifts = false},
    {NULL, pair, 2, .unit = EVERY_GENE, .values = ql_zdt1},
    {NULL, pair, 2, .unit = EVERY_GENE, .values = ql_zdt2},
    {NULL, pair, 2, .unit = EVERY_GENE, .values = ql_zdt3},
    {NULL, pair, 2, .unit = FIRST_GENE, .values = ql_zdt4},
    {NULL, pair, 2, .unit = EVERY_GENE, .values = ql_zdt6},
};

typedef struct {
    ql_problem problem;
    int choice;                       /* of a function, by its place in `names` */
    ql_yaml *constraints, *shift_key; /* as the job gives it */
    const function *function;
    size_t gene_count;
    double *shift; /* for each gene; or NULL */
} builtin;

static ql_status evaluate(const ql_problem *problem, void *workspace, uint64_t seed, ql_evaluation *list,
                          size_t count) {
    enum { GENES_BETWEEN_PACES = 1 << 14 };
    (void)seed;
    const builtin *self = (const builtin *)problem;
    double *scratch = workspace;
    size_t gene_count = self->gene_count, unpaced = 0;
    bool conditional = ql_space_has_conditions(problem->space);
    for (size_t i = 0; i < count; i++) {
        const double *genes = ql_space_genes(problem->space, list[i].genome, scratch);
        if (self->shift) {
            for (size_t gene = 0; gene < gene_count; gene++)
                scratch[gene] = genes[gene] - self->shift[gene];
            genes = scratch;
        }
        /* An absent parameter counts as 0. With conditions the genes are always in the scratch. */
        for (size_t gene = 0; conditional && gene < gene_count; gene++)
            scratch[gene] = isnan(scratch[gene]) ? 0 : scratch[gene];
        if (self->function->value)
            list[i].values[0] = self->function->value(genes, gene_count);
        else
            self->function->values(genes, gene_count, list[i].values);
        if (problem->written)
            ql_values_complete(problem, list[i].genome,
                               list[i].values); /* the caller fails what is not finite */
        unpaced += gene_count;
        if (unpaced >= GENES_BETWEEN_PACES) {
            unpaced = 0;
            if (!ql_pace())
                return ql_fail(QL_CANCELLED, "the evaluation was cancelled");
        }
    }
    return QL_OK;
}

static void destroy(ql_problem *problem) {
    free(((builtin *)problem)->shift);
    ql_constraints_free(problem);
    ql_space_free(problem->space);
    free(problem);
}

static const ql_setting settings[] = {
    {"builtin", QL_SETTING_CHOICE, offsetof(builtin, choice), .choices = names,
     .help = "a [test function](search.md#built-in-functions)"},
    {"shift", QL_SETTING_NODE, offsetof(builtin, shift_key), .form = "a number, or one for each value",
     .help = "moves the optimum of `sphere`, `rastrigin` or `rosenbrock`"},
    {"constraints", QL_SETTING_NODE, offsetof(builtin, constraints), .form = "a list",
     .help = QL_CONSTRAINTS_HELP},
    QL_COST_SETTING,
    QL_EXPENSIVE_SETTING,
    {0}};

static ql_status read_shift(const ql_yaml *node, double *shift, size_t count) {
    bool listed = node->kind == QL_YAML_LIST;
    if (listed && node->count != count)
        return ql_yaml_fail(
            node,
            "shift has %zu numbers, and the parameters have %zu; give one for each, or one number for all",
            node->count, count);
    for (size_t i = 0; i < count; i++) {
        if (listed || i == 0)
            QL_TRY(ql_yaml_real(listed ? node->items[i] : node, "shift", &shift[i]));
        else
            shift[i] = shift[0];
    }
    return QL_OK;
}

static ql_status check_ranges(const ql_yaml *name, const ql_space *space, unit_genes unit) {
    for (size_t i = 0; i < ql_space_parameter_count(space) && unit != NO_GENE; i++) {
        const char *parameter = ql_space_parameter_name(space, i);
        double low, high;
        if (!ql_space_real_range(space, i, &low, &high))
            return ql_yaml_fail(name, "%s takes only reals, and \"%s\" holds %s; make it {real: [0, 1]}",
                                name->text, parameter, ql_space_parameter_noun(space, i));
        if ((i > 0 && unit == FIRST_GENE) || (low >= 0 && high <= 1))
            continue;
        return ql_yaml_fail(name, "%s needs %s within [0, 1], and \"%s\" has [%g, %g]; %s", name->text,
                            unit == FIRST_GENE ? "its first value" : "every value", parameter, low, high,
                            unit == FIRST_GENE ? "put a parameter {real: [0, 1]} before it"
                                               : "narrow its range");
    }
    return QL_OK;
}

static ql_status refuse_result(const ql_problem *problem, const char *name) {
    ql_error_format("\"%.60s\" is not a parameter, and a built-in function has no result but its objectives",
                    name);
    ql_error_suggest_parameter(problem, name);
    return QL_INVALID;
}

static ql_status read_builtin(ql_problem *problem, const ql_yaml *fitness) {
    enum { OPERATIONS_FOR_A_GENE = 10 };
    builtin *self = (builtin *)problem;
    const ql_yaml *name = ql_yaml_get(fitness, "builtin");
    const function *chosen = self->function = &functions[self->choice];
    self->gene_count = ql_space_gene_count(problem->space);
    if (self->gene_count < chosen->least_genes)
        return ql_yaml_fail(name, "%s needs at least %zu values; add a parameter or a count",
                            names[self->choice], chosen->least_genes);
    if (self->shift_key && !chosen->shifts)
        return ql_yaml_fail(self->shift_key, "a shift cannot move the optimum of %s; remove it",
                            names[self->choice]);
    QL_TRY(check_ranges(name, problem->space, chosen->unit));
    problem->objectives = chosen->objectives;
    problem->objective_count = problem->value_count = chosen->value ? 1 : 2;
    problem->operations = OPERATIONS_FOR_A_GENE * (double)self->gene_count;
    QL_TRY(ql_constraints_read(self->constraints, refuse_result, problem));
    if (!self->shift_key)
        return QL_OK;
    self->shift = calloc(self->gene_count, sizeof *self->shift);
    return self->shift ? read_shift(self->shift_key, self->shift, self->gene_count) : ql_out_of_memory();
}

const ql_fitness_kind ql_builtin_fitness = {
    .type = {.open = ql_open_gene_scratch, .close = free, .evaluate = evaluate, .destroy = destroy},
    .keys = settings,
    .size = sizeof(builtin),
    .read = read_builtin,
};
