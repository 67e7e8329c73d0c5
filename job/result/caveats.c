/* What a reader of the result should know before trusting it. */
#include "result/result.h"

#include <quadlink/internal/shards.h>

#include <stdlib.h>

/* The answer is the best candidate, or the whole front. Gives nonzero when out of memory. */
static int add_bounds(json_t *document, const ql_job *job, const ql_study_facts *facts) {
    const ql_problem *problem = job->problem;
    const ql_search_progress *progress = &facts->totals->progress;
    /* A grid that was cut short has not left the low end of its last parameters. */
    if (progress->evaluations < job->method->point_count && progress->stopped_by != QL_STOP_EXHAUSTED)
        return 0;
    /* Given a few dozen trials for each real, a trust region steps onto a bound. Other searches only close
     * in. */
    bool exact = job->method->type == &ql_method_auto && problem->objective_count == 1 && !problem->noisy &&
                 progress->evaluations >= 25 * ql_space_gene_count(problem->space);
    for (size_t i = 0; i < ql_space_parameter_count(problem->space); i++)
        exact &= ql_space_real_range(problem->space, i, &(double){0}, &(double){0});
    const ql_scored *answer = facts->finalist_count ? &facts->finalists->mean : &facts->totals->progress.best;
    size_t count = facts->totals->front ? ql_front_members(facts->totals->front, &answer)
                                        : (size_t)(answer->genome && !answer->failed);
    const void **genomes = (const void **)calloc(count + 1, sizeof *genomes);
    for (size_t i = 0; genomes && i < count; i++)
        genomes[i] = answer[i].genome->data;
    json_t *bounds = genomes ? ql_space_on_bound(problem->space, genomes, count, exact ? 1e-6 : 1e-3) : NULL;
    int failed =
        !bounds || (json_array_size(bounds) > 0 && json_object_set(document, "on_bound", bounds) != 0);
    json_decref(bounds);
    free((void *)genomes);
    return failed;
}

ql_status ql_result_add_caveats(ql_result *result, const ql_job *job, const ql_study_facts *facts,
                                const ql_search_accounts *accounts) {
    int failed = 0;
    /* A cause from a damaged file may not be UTF-8, and is then null. */
    if (facts->first_failure)
        failed |= json_object_set_new(result->document, "first_failure",
                                      json_pack("{sI so}", "id", (json_int_t)facts->first_failure_id, "cause",
                                                ql_json_text(facts->first_failure)));

    if (accounts->outage[0] && facts->totals->progress.stopped_by == QL_STOP_TIME)
        failed |= json_object_set_new(result->document, "outage", ql_json_text(accounts->outage));

    if (!job->trains_network && ql_nothing_has_effect(&facts->totals->progress))
        failed |= json_object_set_new(result->document, "no_effect", json_true());
    else if (!job->trains_network)
        failed |= add_bounds(result->document, job, facts);

    const char *const keys[] = {ql_job_is_steady(job) ? "search.model" : NULL,
                                ql_job_shares_memory(job) ? "search.method" : NULL,
                                facts->totals->progress.stopped_by == QL_STOP_TIME ? "stop.time" : NULL,
                                facts->timed_out ? "fitness.timeout" : NULL};
    json_t *reasons = json_array();
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (keys[i])
            failed |= json_array_append_new(reasons, json_string(keys[i]));
    if (json_array_size(reasons) > 0)
        failed |= json_object_set(result->document, "depends_on_timing", reasons);
    json_decref(reasons);
    return failed ? ql_out_of_memory() : QL_OK;
}
