/* A problem is a space of genomes and a way to score them. Built-in functions and networks are kinds of it.
 */
#ifndef QUADLINK_INTERNAL_PROBLEM_H
#define QUADLINK_INTERNAL_PROBLEM_H

#include <math.h>
#include <quadlink/internal/blob.h>
#include <quadlink/internal/settings.h>
#include <quadlink/internal/space.h>

typedef struct ql_problem ql_problem;

/* One candidate to score. The outputs start as zeros. */
typedef struct {
    uint64_t id;
    uint32_t island;       /* with the job's seed and the id, it addresses the evaluation's random numbers */
    uint32_t parent_count; /* 0 unless the problem is `recorded` */
    const uint64_t *parents; /* their ids */
    const void *genome;      /* `genome_size` bytes, aligned to 16 */
    /* If not NULL, the genome that was scored must be written here: the method asks for local search, or the
     * space has room for notes (see ql_space_identity_size). */
    void *improved;
    double *values; /* out: the objectives and then the constraints, with the user's sign */
    ql_blob *trace; /* out: see trace.h; always if the problem is `recorded`. The caller releases it */
    uint32_t gradient_passes; /* out */
    bool failed;              /* out; the caller also counts a value that is not finite as a failure */
    bool solved;              /* out: the problem has an exact goal, and this genome meets it */
    /* Out, only if the problem is `recorded`, and never on the list's first: this one and all after it were
     * not begun, because those before took long enough to be reported at once. */
    bool deferred;
} ql_evaluation;

/* A candidate with its fitness, as a method is told it. */
typedef struct {
    uint64_t id;
    ql_blob *genome;
    const double *values;
    bool failed, solved;
} ql_scored;

typedef struct {
    /* A node's private scratch memory. Both may be NULL if the problem needs none. */
    ql_status (*open)(const ql_problem *problem, int node, void **workspace);
    void (*close)(void *workspace);
    /* Runs in a node's process, on many threads at once, and calls ql_pace as it goes. Each outcome depends
     * only on its own candidate and the seed, never on the rest of the list. An error ends the run; a
     * candidate that merely cannot be scored is marked `failed`. */
    ql_status (*evaluate)(const ql_problem *problem, void *workspace, uint64_t seed, ql_evaluation *list,
                          size_t count);
    /* Frees the problem with all that it owns, its space included. */
    void (*destroy)(ql_problem *problem);
} ql_problem_type;

typedef struct {
    const char *name;
    bool maximize;
} ql_objective;

/* Constant once made. A kind of problem embeds this as its first member. */
struct ql_problem {
    const ql_problem_type *type;
    ql_space *space;
    size_t genome_size;
    const ql_objective *objectives;
    size_t objective_count;
    size_t value_count;             /* objectives and constraints */
    const char *const *constraints; /* their names */
    bool recorded;     /* a command or a worker: every evaluation is dear, and is journalled and cached */
    bool noisy;        /* two evaluations of one genome may differ */
    bool solvable;     /* evaluations may set `solved` */
    int64_t cost_ns;   /* computing added to each evaluation, for benchmarks */
    double operations; /* in one evaluation, as a simulated machine counts them; 0 for a user's code */
};

/* Makes the problem that a job's `parameters` and `fitness` describe. It borrows from both. */
ql_status ql_problem_read(ql_yaml *parameters, ql_yaml *fitness, ql_problem **problem);
/* Accepts NULL. */
void ql_problem_free(ql_problem *problem);

/* What callers use in place of `evaluate`: it also spends `cost_ns`, and fails values that are not finite. */
ql_status ql_problem_evaluate(const ql_problem *problem, void *workspace, uint64_t seed, ql_evaluation *list,
                              size_t count);

/* Of an objective or a constraint, by its place among the values. */
static inline const char *ql_value_name(const ql_problem *problem, size_t value) {
    size_t objectives = problem->objective_count;
    return value < objectives ? problem->objectives[value].name : problem->constraints[value - objectives];
}

/* A candidate whose values are not has failed. Ranking and the result rely on that, so check what is read. */
static inline bool ql_values_are_finite(const ql_problem *problem, const double *values) {
    for (size_t i = 0; i < problem->value_count; i++)
        if (!isfinite(values[i]))
            return false;
    return true;
}

/* Reads a genome into a blob of its size. The reader fails unless the problem's space holds it. */
static inline void ql_get_genome(ql_reader *in, const ql_problem *problem, ql_blob *genome) {
    ql_get_into(in, genome->data, problem->genome_size);
    in->failed = in->failed || !ql_space_holds(problem->space, genome->data);
}

/* The sum of the constraints that are above 0. */
static inline double ql_violation(const ql_problem *problem, const double *values) {
    double sum = 0;
    for (size_t i = problem->objective_count; i < problem->value_count; i++)
        sum += values[i] > 0 ? values[i] : 0;
    return sum;
}

/* Whether `a` is strictly better. A failure is worse than anything; then the smaller violation wins, then a
 * solved candidate, and then the first objective.
 */
static inline bool ql_better(const ql_problem *problem, const ql_scored *a, const ql_scored *b) {
    if (a->failed || b->failed)
        return !a->failed;
    double violation_a = ql_violation(problem, a->values), violation_b = ql_violation(problem, b->values);
    if (violation_a != violation_b)
        return violation_a < violation_b;
    if (a->solved != b->solved)
        return a->solved;
    return problem->objectives[0].maximize ? a->values[0] > b->values[0] : a->values[0] < b->values[0];
}

#endif
