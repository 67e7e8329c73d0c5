/* Evaluating a problem's candidates, whatever kind of fitness it has. */
#ifndef QUADLINK_INTERNAL_EVALUATION_H
#define QUADLINK_INTERNAL_EVALUATION_H

#include <quadlink/internal/problem.h>

/* One candidate to score. The outputs start as zeros. */
typedef struct {
    uint64_t id;
    uint32_t island;       /* with the job's seed and the id, it addresses the evaluation's random numbers */
    uint32_t parent_count; /* 0 unless the problem is `expensive` */
    const uint64_t *parents; /* their ids */
    const void *genome;      /* `genome_size` bytes, aligned to 16 */
    /* If not NULL, the genome that was scored must be written here: the method asks for local search, or the
     * space has room for notes (see ql_space_identity_size). */
    void *improved;
    double *values; /* out: the objectives and then the constraints, with the user's sign */
    ql_blob *trace; /* out: see trace.h; always if the problem is `expensive`. The caller releases it */
    uint32_t gradient_passes; /* out */
    bool failed;              /* out; the caller also counts a value that is not finite as a failure */
    bool solved;              /* out: the problem has an exact goal, and this genome meets it */
    /* Out, only if the problem is `expensive`, and never on the list's first: this one and all after it were
     * not begun, because those before took long enough to be reported at once. */
    bool deferred;
} ql_evaluation;

struct ql_problem_type {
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
};

/* Makes the problem that a job's `parameters` and `fitness` describe. It borrows from both. */
ql_status ql_problem_read(ql_yaml *parameters, ql_yaml *fitness, ql_problem **problem);
/* Accepts NULL. */
void ql_problem_free(ql_problem *problem);

/* What callers use in place of `evaluate`: it also spends `cost_ns`, and fails values that are not finite. */
ql_status ql_problem_evaluate(const ql_problem *problem, void *workspace, uint64_t seed, ql_evaluation *list,
                              size_t count);

#endif
