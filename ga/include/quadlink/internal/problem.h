/* A problem is a space of genomes and a way to score them. Built-in functions and networks are kinds of it.
 */
#ifndef QUADLINK_INTERNAL_PROBLEM_H
#define QUADLINK_INTERNAL_PROBLEM_H

#include <math.h>
#include <quadlink/internal/blob.h>
#include <quadlink/internal/settings.h>
#include <quadlink/internal/space.h>

typedef struct ql_problem ql_problem;
/* How its candidates are evaluated, which a search never needs to know. */
typedef struct ql_problem_type ql_problem_type;

/* A candidate with its fitness, as a method is told it. */
typedef struct {
    uint64_t id;
    ql_blob *genome;
    const double *values;
    bool failed, solved;
    /* It was ended early. It also has `failed`, since it has no result, but its objectives are finite: they
     * are an estimate, by which it ranks between the trials that finished and those that really failed. */
    bool pruned;
    /* Doubles whose sum of squares is the objective, where the problem has `residuals` and the trial did not
     * fail; otherwise NULL, as for a result from a table or a retry. A method is lent them in `observe` and
     * `learn`, and holds those that it keeps. */
    ql_blob *residuals;
} ql_scored;

typedef struct {
    const char *name;
    bool maximize;
} ql_objective;

/* One of the commands that an evaluation runs in turn. */
typedef struct {
    const char *name;
    int64_t cores, gpus, retries;
} ql_fitness_step;

enum { QL_MOST_STEPS = 64 }; /* so a set of them fits a uint64_t */

/* Constant once made. A kind of problem embeds this as its first member. */
struct ql_problem {
    const ql_problem_type *type;
    ql_space *space;
    size_t genome_size;
    const ql_objective *objectives;
    size_t objective_count;
    /* A candidate's values are the objectives, then the constraints, which hold at 0 and below, and then
     * `result_count` results. Those are only carried, for the outputs: a search stops at ql_constraints_end.
     */
    size_t value_count, result_count;
    const char *const *constraints; /* the names of the values after the objectives */
    const size_t *reported_places;  /* see ql_reported_place; NULL if every value is reported */
    size_t reported_count;
    struct ql_written *written;   /* see constraints.h; may be NULL */
    bool has_known;               /* some constraints are over parameters alone */
    size_t residual_count;        /* if the job states it; otherwise 0 */
    bool expensive;               /* every evaluation is worth caching, and keeping in the journal */
    bool noisy;                   /* two evaluations of one genome may differ */
    bool residuals;               /* evaluations give them; see ql_scored */
    bool prunes;                  /* its programs are stopped when their reports are poor */
    bool solvable;                /* evaluations may set `solved` */
    const ql_fitness_step *steps; /* NULL unless the fitness has `steps` */
    size_t step_count;
    int64_t gpus;        /* that one evaluation uses; with steps, the default of each */
    int64_t keep_best;   /* how many trials' kept files stay; 0 for all */
    int64_t retries;     /* further tries of a candidate that has failed */
    int64_t patience_ns; /* how long a run waits for an outage to end; 0 leaves that to the run */
    int64_t cost_ns;     /* computing added to each evaluation, for benchmarks */
    double operations;   /* in one evaluation, as a simulated machine counts them; 0 for a user's code */
};

/* Of an objective or a constraint, by its place among the values. */
static inline const char *ql_value_name(const ql_problem *problem, size_t value) {
    size_t objectives = problem->objective_count;
    return value < objectives ? problem->objectives[value].name : problem->constraints[value - objectives];
}

/* The place among the values after the last constraint's. */
static inline size_t ql_constraints_end(const ql_problem *problem) {
    return problem->value_count - problem->result_count;
}

/* The values that a fitness reports and that users see: the objectives, and then the bare constraints and the
 * results, in the order in which the job first names them. The other places are worked out from these. */
static inline size_t ql_reported_count(const ql_problem *problem) {
    return problem->reported_places ? problem->reported_count : problem->value_count;
}

static inline size_t ql_reported_place(const ql_problem *problem, size_t reported) {
    return problem->reported_places ? problem->reported_places[reported] : reported;
}

static inline const char *ql_reported_name(const ql_problem *problem, size_t reported) {
    return ql_value_name(problem, ql_reported_place(problem, reported));
}

/* A candidate with a value that is not finite must be marked as failed. Ranking and the result rely on that,
 * so check whatever comes from a file or a link. */
static inline bool ql_values_are_finite(const ql_problem *problem, const double *values) {
    for (size_t i = 0; i < problem->value_count; i++)
        if (!isfinite(values[i]))
            return false;
    return true;
}

/* Whether a genome meets the known constraints, which are those over parameters alone. */
bool ql_known_hold(const ql_problem *problem, const void *genome);
/* Moves a genome that breaks a known constraint to a near one that breaks none, and leaves any other alone.
 * False if it found none near, and fell back on the point that was found when the job was read. */
bool ql_known_repair(const ql_problem *problem, ql_random *random, void *genome);

/* Reads a genome into a blob of its size. The reader fails unless the problem's space holds it. */
static inline void ql_get_genome(ql_reader *in, const ql_problem *problem, ql_blob *genome) {
    ql_get_into(in, genome->data, problem->genome_size);
    in->failed = in->failed || !ql_space_holds(problem->space, genome->data);
}

static inline bool ql_same_candidate(const ql_problem *problem, const ql_scored *a, const ql_scored *b) {
    return memcmp(a->genome->data, b->genome->data, ql_space_identity_size(problem->space)) == 0;
}

static inline bool ql_any_succeeded(const ql_scored *candidates, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!candidates[i].failed)
            return true;
    return false;
}

/* The sum of the constraints that are above 0. */
static inline double ql_violation(const ql_problem *problem, const double *values) {
    double sum = 0;
    for (size_t i = problem->objective_count; i < ql_constraints_end(problem); i++)
        sum += values[i] > 0 ? values[i] : 0;
    return sum;
}

/* A candidate's rank without the candidate, so that it can be compared with those of later generations. */
typedef struct {
    double violation; /* infinite for a failure */
    double cost;      /* the objective, with the sign that makes less better */
} ql_level;

#define QL_WORST_LEVEL ((ql_level){INFINITY, 0})

static inline ql_level ql_level_of(const ql_problem *problem, const ql_scored *candidate) {
    if (candidate->failed)
        return QL_WORST_LEVEL;
    return (ql_level){ql_violation(problem, candidate->values),
                      problem->objectives[0].maximize ? -candidate->values[0] : candidate->values[0]};
}

/* Whether `a` is strictly better. A failure is worse than anything, and a pruned trial than any that
 * finished; then the smaller violation wins, then a solved candidate, and then the first objective.
 */
static inline bool ql_better(const ql_problem *problem, const ql_scored *a, const ql_scored *b) {
    if (a->failed && b->failed && a->pruned && b->pruned)
        return problem->objectives[0].maximize ? a->values[0] > b->values[0] : a->values[0] < b->values[0];
    if (a->failed || b->failed)
        return !a->failed || (a->pruned && b->failed);
    double violation_a = ql_violation(problem, a->values), violation_b = ql_violation(problem, b->values);
    if (violation_a != violation_b)
        return violation_a < violation_b;
    if (a->solved != b->solved)
        return a->solved;
    return problem->objectives[0].maximize ? a->values[0] > b->values[0] : a->values[0] < b->values[0];
}

#endif
