/* Driving a search by ask and tell, for a program that scores the candidates itself, in its own way. It
 * serves the methods ga, cmaes, de and nsga2, and starts no thread or node.
 *
 *     ql_job_parse("wing", "parameters: {x: {real: [-5, 5], count: 10}}\nsearch: {method: cmaes}", &job);
 *     ql_ga_new(job, &ga);
 *     while (ql_ga_evaluations(ga) < 5000) {
 *         ql_ga_ask(ga, &candidates, &count);
 *         for (size_t i = 0; i < count; i++)
 *             ql_ga_tell(ga, candidates[i].id, &(double){drag(candidates[i].x)});
 *     }
 *     ql_ga_best(ga, &candidates, &count);
 *
 * With one seed, it asks for the same candidates as ql_job_run would score. A search serves one thread at a
 * time. Bad input is QL_INVALID; a call out of turn is QL_MISUSE, and changes nothing. */
#ifndef QUADLINK_GA_H
#define QUADLINK_GA_H

#include <quadlink/job.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ql_ga ql_ga;

/* From a job's `parameters` and `search`, and the `objectives`, `constraints` and `noisy` of its `fitness`.
 * Keys about how, where or how long to evaluate are refused, as those are the caller's to decide. The job is
 * left as it was, and may be freed. */
ql_status ql_ga_new(const ql_job *job, ql_ga **ga);
/* Accepts NULL. */
void ql_ga_free(ql_ga *ga);

/* As ql_job_get, with every default filled in: "search.seed" gives a seed that was drawn. */
const char *ql_ga_get(const ql_ga *ga, const char *key);
/* The length of a candidate's `x`. */
size_t ql_ga_gene_count(const ql_ga *ga);
/* The objectives and the constraints. */
size_t ql_ga_value_count(const ql_ga *ga);

typedef struct {
    uint64_t id;
    uint32_t seed; /* the candidate's own, for an evaluation that needs random numbers */
    bool feasible; /* no constraint is above 0; false from ql_ga_ask */
    /* Every gene in the job's order: a choice or a letter as its index, and a sequence as its length and then
     * its longest extent. */
    const double *x;
    const double *values; /* as they were told; NULL from ql_ga_ask */
    uint64_t reserved[2]; /* room for later fields */
} ql_candidate;

/* The next generation, whose size may change. All of it must be told before the next is asked for. With
 * `model: steady-state` it gives one candidate, and any number may be under way.
 *
 * The list is valid until the next ask, and each `x` until its candidate is told. */
ql_status ql_ga_ask(ql_ga *ga, const ql_candidate **candidates, size_t *count);
/* The objectives and then the constraints, in the job's order. NULL, or a value that is not finite, says that
 * the evaluation failed. The order in which a generation is told makes no difference. */
ql_status ql_ga_tell(ql_ga *ga, uint64_t id, const double *values);

/* These three count a generation only once all of it has been told. */
uint64_t ql_ga_evaluations(const ql_ga *ga);
/* The best candidate so far, which under noise is the luckiest, or with several objectives the Pareto front.
 * The count is 0 until an evaluation succeeds. All of it is valid until this is called again. */
ql_status ql_ga_best(ql_ga *ga, const ql_candidate **candidates, size_t *count);
/* The job and the state of the search. The caller frees the bytes with free. */
ql_status ql_ga_save(const ql_ga *ga, void **bytes, size_t *size);

/* A search that goes on exactly as the saved one would have, and asks again for a generation that was open.
 * In the steady state, the candidates that were under way are dropped. */
ql_status ql_ga_restore(const void *bytes, size_t size, ql_ga **ga);

#ifdef __cplusplus
}
#endif

#endif
