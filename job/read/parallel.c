/* `search.parallel`: its default, and fitting it to the placement. */
#include <quadlink/internal/sections.h>

#include <inttypes.h>
#include <stdio.h>

/* For a job with a seed. It may depend on nothing but the job, so that one seed gives one answer anywhere. */
enum { REPEATABLE_PARALLEL = 4 };

static bool says_all(const ql_yaml *key) {
    return key && key->text && strcmp(key->text, "all") == 0;
}

static bool has_seed(const ql_job *job) {
    return ql_yaml_get(ql_yaml_get(job->written, "search"), "seed") != NULL;
}

/* Whether the number of trials that are under way decides the result, and so must be recorded. */
static bool parallel_decides(const ql_method *method) {
    return method->model != QL_MODEL_STEADY_STATE && !method->type->design;
}

static ql_status set_parallel(ql_job *job, int64_t parallel) {
    ql_method_set_parallel(job->method, parallel);
    if (!parallel_decides(job->method))
        return ql_yaml_default(job->document, "search.parallel", "all");
    job->most_under_way = job->method->type->sequential ? (size_t)parallel : 0;
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, parallel);
    return ql_yaml_put_text(job->document, "search.parallel", text);
}

ql_status ql_parallel_choose(ql_job *job) {
    const ql_yaml *given = ql_yaml_get(ql_yaml_get(job->document, "search"), "parallel");
    const ql_method *method = job->method;
    if (given && job->trainer)
        return ql_yaml_fail(given, "method %s has no trials to run side by side; remove parallel",
                            ql_job_method_name(job));
    if (given && !says_all(given)) {
        job->most_under_way = ql_is_generational(method) ? 0 : (size_t)method->parallel;
        return QL_OK;
    }
    /* Quick evaluations go to a node by the dozen, so a generation of one for each would gain nothing. */
    bool widens =
        method && method->type->widen && job->problem->expensive && !ql_job_get(job, "search.population");
    if (!method || !(given || method->type->sequential || widens))
        return QL_OK;
    if (job->unbounded && given && parallel_decides(method))
        return ql_yaml_fail(given,
                            "with ask and tell there are no nodes to count; give parallel as a number");
    job->fits_parallel =
        !job->unbounded && (given || !has_seed(job) || job->fills_nodes || !parallel_decides(method));
    return job->fits_parallel ? ql_parallel_fit(job) : set_parallel(job, REPEATABLE_PARALLEL);
}

static int64_t count_nodes(const ql_job *job) {
    int64_t nodes = ql_topology_node_count(job->topology) + job->submitted_nodes;
    return nodes < QL_MOST_PARALLEL ? nodes : QL_MOST_PARALLEL;
}

ql_status ql_parallel_fit(ql_job *job) {
    return job->fits_parallel ? set_parallel(job, count_nodes(job)) : QL_OK;
}

size_t ql_job_width(const ql_job *job, size_t first_nodes) {
    const ql_method *method = job->method;
    if (!method)
        return (size_t)job->trainer->shard_count;
    if (ql_job_goes_singly(job))
        return ql_job_busy_nodes(job, SIZE_MAX);
    if (method->local_generations > 0)
        return first_nodes;
    return (size_t)method->population * (method->model == QL_MODEL_ISLANDS ? first_nodes : 1);
}

/* Nodes that the search cannot use are never asked for, so they do not stand idle. */
static void describe_submitted(const ql_job *job, ql_writer *out) {
    const ql_method *method = job->method;
    int64_t nodes = count_nodes(job);
    size_t width = ql_job_width(job, (size_t)ql_topology_node_count(job->topology));
    if (width >= (size_t)(nodes - nodes / 4))
        return;
    ql_put_format(out,
                  "note: the search can use only %zu of the %" PRId64
                  " nodes that --submit allows; to use them all, start the run with %s%" PRId64 "\n",
                  width, nodes,
                  method->local_generations > 0                        ? "--topology tree:"
                  : ql_is_generational(method) && !method->type->widen ? "--set search.population="
                                                                       : "--parallel ",
                  nodes);
}

void ql_parallel_describe(const ql_job *job, ql_writer *out) {
    const ql_method *method = job->method;
    if (!method)
        return;
    if (ql_job_get(job, "search.parallel") && parallel_decides(method) && !has_seed(job))
        ql_put_format(out, "repeat with: --seed %" PRId64 " --parallel %" PRId64 "\n", job->seed,
                      method->parallel);
    if (job->submitted_nodes > 0) {
        describe_submitted(job, out);
        return;
    }
    int64_t nodes = ql_topology_node_count(job->topology);
    bool by_population = ql_is_generational(method) && method->model != QL_MODEL_ISLANDS;
    int64_t busy = by_population ? method->population : (int64_t)ql_job_busy_nodes(job, (size_t)nodes);
    if (4 * busy >= 3 * nodes)
        return;
    ql_put_format(out,
                  "note: %s %" PRId64 ", so %" PRId64 " of the %" PRId64
                  " nodes stay idle; to use them all, start the run with %s%" PRId64 "\n",
                  by_population ? "the population is" : "search.parallel is", busy, nodes - busy, nodes,
                  by_population && !method->type->widen ? "--set search.population=" : "--parallel ", nodes);
}
