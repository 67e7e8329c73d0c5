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
    ql_reader bars;          /* by which its reports are judged; see bars.h */
    /* Of a problem with steps: the first to run, and the one after the last, where 0 is the end. Unless it
     * begins at the first, see step_files.h. */
    uint32_t first_step, end_step;
    const char *gpus;   /* the names of those that it may use; NULL leaves the program the host's own */
    const void *genome; /* `genome_size` bytes, aligned to 16 */
    /* If not NULL, it gets the genome that was scored: the method asks for local search, or the space has
     * room for notes (see ql_space_identity_size). A problem's `evaluate` finds a copy of `genome` here. It
     * is NULL in all of a list or in none. */
    void *improved;
    double *values; /* out: the objectives and then the constraints, with the user's sign */
    /* Out: see trace.h. An expensive problem always gives one, and another may after a failure. The caller
     * releases it. */
    ql_blob *trace;
    /* Out: where the files that the trace lists wait for ql_kept_send, or NULL if there are none. Whatever
     * follows in the list is then deferred. */
    const char *kept_folder;
    /* Which of the problem's `retries` this is; the caller of an expensive problem makes them. */
    uint32_t retry;
    uint32_t gradient_passes; /* out */
    bool failed;              /* out; the caller also counts a value that is not finite as a failure */
    bool solved;              /* out: the problem has an exact goal, and this genome meets it */
    bool is_control;          /* it repeats the evaluation of its first parent, with the same seed */
    bool has_folder;          /* set by ql_step_files_bring */
    bool unfinished;          /* out, unless it has failed: steps remain, so it has no values yet */
    /* Out, only if the problem is `expensive`, and never on the list's first: this one and all after it were
     * not begun, so that the caller can report those before it at once. */
    bool deferred;
} ql_evaluation;

/* The seed that a user's code is given. */
static inline uint32_t ql_evaluation_seed(const ql_evaluation *evaluation, uint64_t job_seed) {
    return ql_candidate_seed(job_seed, evaluation->island,
                             evaluation->is_control ? evaluation->parents[0] : evaluation->id);
}

struct ql_problem_type {
    /* A node's private scratch memory. Both may be NULL if the problem needs none. */
    ql_status (*open)(const ql_problem *problem, int node, void **workspace);
    void (*close)(void *workspace);
    /* Runs in a node's process, on many threads at once, and calls ql_pace as it goes unless it `blocks`.
     * Each outcome depends only on its own candidate and the seed, never on the rest of the list. An error
     * ends the run; a candidate that merely cannot be scored is marked `failed`.
     *
     * An expensive problem gets lists of one. It need not give a trace, or put its seconds in one. */
    ql_status (*evaluate)(const ql_problem *problem, void *workspace, uint64_t seed, ql_evaluation *list,
                          size_t count);
    /* May be NULL. For a problem with `batching_ns`: evaluates the list's first, and maybe some that follow
     * and begin within that time. `*done` counts them, also after an error, which concerns the last. */
    ql_status (*evaluate_some)(void *workspace, uint64_t seed, ql_evaluation *list, size_t count,
                               size_t *done);
    /* Frees the problem with all that it owns, its space included. */
    void (*destroy)(ql_problem *problem);
    bool blocks; /* `evaluate` must run inside ql_blocking */
    /* For a problem that is expensive and yet may answer in microseconds: evaluations that end within this
     * time of their list's start are reported together. With 0 each is reported alone. */
    int64_t batching_ns;
};

/* The keys of each kind of fitness in turn, and NULL past the last. A table's first key names its kind. */
const ql_setting *ql_fitness_kind_keys(size_t index);

/* Makes the problem that a job's `parameters` and `fitness` describe. It borrows from both. */
ql_status ql_problem_read(ql_yaml *parameters, ql_yaml *fitness, ql_problem **problem);
/* Accepts NULL. */
void ql_problem_free(ql_problem *problem);

/* What callers use in place of `evaluate`. It also spends `cost_ns`, and fails values that are not finite.
 * For an expensive problem it defers the end of the list, and gives each evaluation a trace, whose seconds
 * include `cost_ns`. */
ql_status ql_problem_evaluate(const ql_problem *problem, void *workspace, uint64_t seed, ql_evaluation *list,
                              size_t count);

#endif
