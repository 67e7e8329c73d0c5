/* A problem is a space of genomes and a way to score them. Built-in functions and networks are kinds of it.
 */
#ifndef QUADLINK_INTERNAL_PROBLEM_H
#define QUADLINK_INTERNAL_PROBLEM_H

#include <quadlink/internal/blob.h>
#include <quadlink/internal/settings.h>
#include <quadlink/internal/space.h>

typedef struct ql_problem ql_problem;

/* One candidate to score. The outputs start as zeros. */
typedef struct {
    uint64_t id;
    uint32_t island;    /* with the job's seed and the id, it addresses the evaluation's random numbers */
    const void *genome; /* `genome_size` bytes, aligned to 16 */
    void *improved;     /* if not NULL, the method asks for local search: the genome scored is written here */
    double *values;     /* out: the objectives and then the constraints, with the user's sign */
    uint32_t gradient_passes; /* out */
    bool failed;              /* out; the caller also counts a value that is not finite as a failure */
    bool solved;              /* out: the problem has an exact goal, and this genome meets it */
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
    size_t value_count; /* objectives and constraints */
    bool solvable;      /* evaluations may set `solved` */
    int64_t cost_ns;    /* computing added to each evaluation, for benchmarks */
};

/* Makes the problem that a job's `parameters` and `fitness` describe. It borrows from both. */
ql_status ql_problem_read(ql_yaml *parameters, ql_yaml *fitness, ql_problem **problem);
/* Accepts NULL. */
void ql_problem_free(ql_problem *problem);

/* What callers use in place of `evaluate`: it also spends `cost_ns`, and fails values that are not finite. */
ql_status ql_problem_evaluate(const ql_problem *problem, void *workspace, uint64_t seed, ql_evaluation *list,
                              size_t count);

/* Whether `a` is strictly better. A failure is worse than anything; a solved candidate beats an unsolved one.
 */
bool ql_better(const ql_problem *problem, const ql_scored *a, const ql_scored *b);

#endif
