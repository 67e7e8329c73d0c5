/* `search.parallel`: its default, and fitting it to the placement. */
#include <quadlink/internal/sections.h>

#include <inttypes.h>
#include <stdio.h>

/* It may depend on nothing but the job, so that one seed gives one answer anywhere. */
static int64_t parallel_for_a_seed(const ql_job *job) {
    (void)job;
    return 4;
}

static bool says_all(const ql_yaml *key) {
    return key && key->text && strcmp(key->text, "all") == 0;
}

static ql_status record(ql_job *job, int64_t parallel) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, parallel);
    ql_method_set_parallel(job->method, parallel);
    return ql_yaml_put_text(job->document, "search.parallel", text);
}

ql_status ql_parallel_choose(ql_job *job) {
    const ql_yaml *given = ql_yaml_get(ql_yaml_get(job->document, "search"), "parallel");
    if (given && job->trainer)
        return ql_yaml_fail(given, "method %s has no trials to run side by side; remove parallel",
                            ql_job_method_name(job));
    if (!job->method || !job->method->type->sequential || (given && !says_all(given)))
        return QL_OK;
    /* A design's result does not depend on it, so hosts that join later may have work too. */
    if (job->method->type->design) {
        ql_method_set_parallel(job->method, QL_MOST_PARALLEL);
        return ql_yaml_default(job->document, "search.parallel", "all");
    }
    if (job->unbounded && given)
        return ql_yaml_fail(given,
                            "with ask and tell there are no nodes to count; give parallel as a number");
    bool has_seed = ql_yaml_get(ql_yaml_get(job->written, "search"), "seed") != NULL;
    job->fits_parallel = !job->unbounded && (given || !has_seed || ql_job_is_steady(job));
    return job->fits_parallel ? ql_parallel_fit(job) : record(job, parallel_for_a_seed(job));
}

ql_status ql_parallel_fit(ql_job *job) {
    return job->fits_parallel ? record(job, ql_topology_node_count(job->topology)) : QL_OK;
}

void ql_parallel_describe(const ql_job *job, ql_writer *out) {
    if (!job->method || !job->method->type->sequential)
        return;
    int64_t parallel = job->method->parallel, nodes = ql_topology_node_count(job->topology);
    if (job->method->window > 0 && !ql_yaml_get(ql_yaml_get(job->written, "search"), "seed"))
        ql_put_format(out, "repeat with: --seed %" PRId64 " --parallel %" PRId64 "\n", job->seed, parallel);
    if (4 * parallel < 3 * nodes)
        ql_put_format(out,
                      "note: search.parallel is %" PRId64 ", so %" PRId64 " of the %" PRId64
                      " nodes stay idle; to use them all, start the run with --parallel %" PRId64 "\n",
                      parallel, nodes - parallel, nodes, nodes);
}
