/* Searching by ask and tell, for a program that scores the candidates itself, in its own way. It is the same
 * engine as ql_job_run's, and starts no thread or node.
 *
 *     ql_job_parse("wing", "parameters: {x: {real: [-5, 5], count: 10}}\nstop: {evaluations: 5000}", &job);
 *     ql_ga_new(job, &ga);
 *     while (!ql_ga_stopped(ga)) {
 *         ql_ga_ask_for(ga, 8, &candidates, &count);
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

/* From a job's `parameters`, `search` and `stop`, and the `objectives`, `constraints`, `residuals`, `noisy`
 * and `expensive` of its `fitness`. Keys about how or where to evaluate are refused, as those are the
 * caller's to decide. A job with no `stop` gets no budget. The job is left as it was, and may be freed. */
ql_status ql_ga_new(const ql_job *job, ql_ga **ga);
/* Accepts NULL. */
void ql_ga_free(ql_ga *ga);

/* As ql_job_get, with every default filled in: "search.seed" gives a seed that was drawn. */
const char *ql_ga_get(const ql_ga *ga, const char *key);
/* The length of a candidate's `x`. */
size_t ql_ga_gene_count(const ql_ga *ga);
/* The length of the `values` that ql_ga_tell takes. */
size_t ql_ga_value_count(const ql_ga *ga);

/* The name of an objective or of a result that the constraints name, by its place in a candidate's `values`.
 * NULL past the last. */
const char *ql_ga_value_name(const ql_ga *ga, size_t index);

/* Where the named parameter lies in a candidate's `x`. */
ql_status ql_ga_find(const ql_ga *ga, const char *name, size_t *first, size_t *count);

typedef struct {
    uint64_t id;
    uint32_t seed; /* the candidate's own, for an evaluation that needs random numbers */
    bool feasible; /* it meets every constraint; false from ql_ga_ask */
    /* Every gene in the job's order: a choice or a letter as its index, and a sequence as its length and then
     * its longest extent. A boolean is 1 or 0, and a parameter whose `when` is not met is NaN. */
    const double *x;
    const double *values; /* as told, but with residuals as their sum of squares; NULL from ql_ga_ask */
    uint64_t reserved[2]; /* room for later fields */
} ql_candidate;

/* Up to `most` candidates. It gives fewer, or none, when the search must first be told more, and none once it
 * has stopped. A method without generations has at most `search.parallel` out at once. The list is valid
 * until the next ask, and each `x` until its candidate is told. */
ql_status ql_ga_ask_for(ql_ga *ga, size_t most, const ql_candidate **candidates, size_t *count);

/* The same for all that is left of the generation, whose size may change, or for one candidate with `model:
 * steady-state` or a method that has no generations. It is QL_MISUSE if there is none to give. */
ql_status ql_ga_ask(ql_ga *ga, const ql_candidate **candidates, size_t *count);
/* The parameters of a candidate that is waiting to be told, or is among the best, as a JSON object: the
 * `params` that a program would get. The text is valid until this is called again. */
ql_status ql_ga_params(ql_ga *ga, uint64_t id, const char **json);

/* A value from the middle of an evaluation, such as a loss after `step` epochs. It is better in the direction
 * of the first objective. If `go_on` is then false, the candidate is not worth finishing: tell NULL for it.
 */
ql_status ql_ga_report(ql_ga *ga, uint64_t id, int64_t step, double value, bool *go_on);

/* The objectives, and then the results that the constraints name, in the order in which the job first names
 * them. With `residuals: N`, the N residuals take the objective's place. NULL, or a value that is not finite,
 * says that the evaluation failed. The order in which a generation is told makes no difference. */
ql_status ql_ga_tell(ql_ga *ga, uint64_t id, const double *values);

/* Adds a point of the caller's own, as a JSON or YAML map with every parameter that applies. With NULL for
 * its values it is asked for at the start of the next generation, or in the steady state next, and must meet
 * the constraints that name only parameters. With values, as ql_ga_tell takes them, it is not asked for,
 * costs no evaluation, and counts for the best at once. Either way the method then learns from it. */
ql_status ql_ga_add(ql_ga *ga, const char *params, const double *values);

/* NULL while the search goes on. Once a stop rule has fired and every candidate has been told, it is the
 * rule's key, or "exhausted" when an expensive search has tried every candidate. */
const char *ql_ga_stopped(ql_ga *ga);

/* These three count a generation only once all of it has been told, or the search has stopped. */
uint64_t ql_ga_evaluations(const ql_ga *ga);
/* The best candidate so far, which under noise is the luckiest until a stop rule has had the finalists scored
 * again, or with several objectives the Pareto front. The count is 0 until an evaluation succeeds. All of it
 * is valid until this is called again. */
ql_status ql_ga_best(ql_ga *ga, const ql_candidate **candidates, size_t *count);
/* The job and the state of the search. The caller frees the bytes with free. */
ql_status ql_ga_save(const ql_ga *ga, void **bytes, size_t *size);

/* A search that goes on exactly as the saved one would have, and first asks again for the candidates that had
 * not been told. Unless the fitness is `expensive`, that is the whole of a generation that was open. */
ql_status ql_ga_restore(const void *bytes, size_t size, ql_ga **ga);

#ifdef __cplusplus
}
#endif

#endif
