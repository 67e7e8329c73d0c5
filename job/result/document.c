/* Building result.json. */
#include "result/result.h"

#include <quadlink/internal/space.h>

#include <math.h>
#include <stdlib.h>

enum { RESULT_FORMAT = 1 };

static json_t *seconds(int64_t nanoseconds) {
    return json_real((double)nanoseconds / QL_SECOND);
}

static json_t *count(uint64_t value) {
    return json_integer((json_int_t)value);
}

typedef struct {
    const char *name;
    json_t *value;
} member;

/* Takes over the values of a list that ends with an empty member. NULL if any of them is. */
static json_t *object_of(const member *members) {
    json_t *object = json_object();
    int failed = 0;
    for (; members->name; members++)
        failed |= json_object_set_new(object, members->name, members->value);
    return ql_json_checked(object, failed);
}

json_t *ql_candidate_json(const ql_job *job, const ql_scored *candidate) {
    if (!candidate->genome)
        return json_null();
    const ql_problem *problem = job->problem;
    json_t *values = ql_values_json(problem, candidate->failed ? NULL : candidate->values);
    bool feasible = !candidate->failed && ql_violation(problem, candidate->values) == 0;
    if (job->trains_network)
        return json_pack("{so sb}", "values", values, "feasible", feasible);
    json_t *object =
        json_pack("{so so sb}", "params", ql_space_params(problem->space, candidate->genome->data), "values",
                  values, "feasible", feasible);
    return ql_json_with_constraints(object, problem, candidate);
}

static json_t *finalist_of(const ql_job *job, const ql_finalist *finalist) {
    json_t *object = ql_candidate_json(job, &finalist->mean);
    int failed =
        json_object_set_new(object, "mean", ql_json_number(finalist->count ? finalist->mean.values[0] : NAN));
    failed |= json_object_set_new(object, "standard_error", ql_json_number(finalist->standard_error));
    failed |= json_object_set_new(object, "count", count(finalist->count));
    return ql_json_checked(object, failed);
}

static json_t *finalists_of(const ql_job *job, const ql_study_facts *facts) {
    json_t *finalists = json_array();
    for (size_t i = 0; i < facts->finalist_count; i++)
        if (json_array_append_new(finalists, finalist_of(job, &facts->finalists[i])) != 0)
            return ql_json_checked(finalists, true);
    return finalists;
}

static json_t *node_of(const ql_node_account *node, int64_t earlier_ns) {
    member members[] = {
        {"id", json_integer(node->id)},
        {"host", json_integer(node->host)},
        {"evaluations", count(node->evaluations)},
        {"compute_s", seconds(node->compute_ns)},
        {"communicate_s", seconds(node->communicate_ns)},
        {"idle_s", seconds(node->idle_ns)},
        {"bytes_sent", count(node->bytes_sent)},
        {"bytes_received", count(node->bytes_received)},
        {"parent", node->parent < 0 ? json_null() : json_integer(node->parent)},
        {0},
        {0},
        {0},
    };
    member *optional = &members[sizeof members / sizeof *members - 3];
    if (node->fate != QL_NODE_STAYED)
        *optional++ =
            (member){node->fate == QL_NODE_LOST ? "lost_s" : "left_s", seconds(earlier_ns + node->gone_ns)};
    if (node->fate == QL_NODE_MERGED)
        *optional = (member){"merged_hosts", json_integer(node->merged_hosts)};
    return object_of(members);
}

/* Empty unless tasks had cores or GPUs of their own. */
static json_t *hosts_of(const ql_search_accounts *accounts) {
    json_t *hosts = json_array();
    for (int after = -1;;) {
        const ql_node_account *next = NULL;
        for (size_t i = 0; i < accounts->node_count; i++) {
            const ql_node_account *node = &accounts->nodes[i];
            next = node->offer.cores > 0 && node->host > after && (!next || node->host < next->host) ? node
                                                                                                     : next;
        }
        if (!next)
            return hosts;
        after = next->host;
        if (json_array_append_new(hosts, json_pack("{si si si}", "id", next->host, "cores", next->offer.cores,
                                                   "gpus", next->offer.gpus)) != 0) {
            json_decref(hosts);
            return NULL;
        }
    }
}

static json_t *limits_of(const int64_t *limits) {
    static const char *const names[QL_LIMIT_COUNT] = {
        [QL_LIMIT_THREADS] = "threads",       [QL_LIMIT_CORES] = "cores",
        [QL_LIMIT_POPULATION] = "population", [QL_LIMIT_PARALLEL] = "parallel",
        [QL_LIMIT_SHARDS] = "shards",         [QL_LIMIT_IN_ORDER] = "in_order",
        [QL_LIMIT_LICENCES] = "licences",     [QL_LIMIT_BY_CORES] = "by_cores",
        [QL_LIMIT_BY_GPUS] = "by_gpus",       [QL_LIMIT_STEERING_NS] = "steering_s",
        [QL_LIMIT_LONGEST_NS] = "longest_s",  [QL_LIMIT_OUTAGE_NS] = "outage_s"};
    json_t *object = json_object();
    int failed = 0;
    for (size_t i = 0; i < QL_LIMIT_COUNT; i++)
        if (limits[i] > 0)
            failed |= json_object_set_new(
                object, names[i], strstr(names[i], "_s") ? seconds(limits[i]) : json_integer(limits[i]));
    return ql_json_checked(object, failed);
}

static json_t *nodes_of(const ql_search_accounts *accounts) {
    json_t *nodes = json_array();
    for (size_t i = 0; i < accounts->node_count; i++)
        if (json_array_append_new(nodes, node_of(&accounts->nodes[i], accounts->earlier_ns)) != 0)
            return ql_json_checked(nodes, true);
    json_t *limits = limits_of(accounts->limits), *first = json_array_get(nodes, 0);
    bool failed =
        !limits || (first && json_object_size(limits) > 0 && json_object_set(first, "limits", limits) != 0);
    json_decref(limits);
    return ql_json_checked(nodes, failed);
}

/* Null for a lone node, which never communicates. */
static json_t *ratio_of(const ql_search_accounts *accounts) {
    double computing = 0, communicating = 0;
    for (size_t i = 0; i < accounts->node_count; i++) {
        computing += (double)accounts->nodes[i].compute_ns;
        communicating += (double)accounts->nodes[i].communicate_ns;
    }
    return communicating > 0 ? json_real(computing / communicating) : json_null();
}

/* Empty for a run that was never resumed, and then dropped. */
static json_t *before_resume_of(const ql_search_accounts *accounts) {
    if (accounts->earlier_ns == 0)
        return json_object();
    return object_of((member[]){{"evaluations", count(accounts->earlier_evaluations)},
                                {"seconds", seconds(accounts->earlier_ns)},
                                {0}});
}

static json_t *extra_runs_of(const ql_search_accounts *accounts) {
    if (accounts->controls + accounts->repeats == 0)
        return json_object();
    return object_of(
        (member[]){{"controls", count(accounts->controls)}, {"repeats", count(accounts->repeats)}, {0}});
}

static json_t *document_of(const ql_job *job, const ql_machine *machine, const ql_study_facts *facts,
                           const ql_search_accounts *accounts) {
    const ql_search_progress *end = &facts->totals->progress;
    ql_stop_reason reason = end->stopped_by;
    member members[] = {
        {"format", json_integer(RESULT_FORMAT)},
        {"status", json_string(reason == QL_STOP_INTERRUPTED ? "interrupted" : "finished")},
        {"stopped_by", reason == QL_RUNNING ? json_null() : json_string(ql_stop_reason_name(reason))},
        {"seed", json_integer(job->seed)},
        {"generations", json_integer(end->generation > 0 ? end->generation : 0)},
        {"evaluations", count(end->evaluations)},
        {"gradient_passes", count(end->gradient_passes)},
        {"failures", count(end->failures)},
        {"pruned", count(end->pruned)},
        {"hosts_lost", count(end->hosts_lost)},
        {"seconds", seconds(end->elapsed_ns)},
        {"simulated", json_boolean(machine)},
        {"machine", machine ? json_string(machine->name) : json_null()},
        {"best",
         facts->finalist_count ? finalist_of(job, facts->finalists) : ql_candidate_json(job, &end->best)},
        /* These four hold their place in the order; sealing drops those that stay empty. */
        {"finalists", finalists_of(job, facts)},
        {"front", json_object()},
        {"train", json_object()},
        {"test", json_object()},
        {"ratio", ratio_of(accounts)},
        {"hosts", hosts_of(accounts)},
        {"nodes", nodes_of(accounts)},
        {"extra_runs", extra_runs_of(accounts)},
        {"before_resume", before_resume_of(accounts)},
        {0},
    };
    json_t *document = object_of(members);
    if (json_array_size(json_object_get(document, "hosts")) == 0)
        json_object_del(document, "hosts");
    if (!job->problem->prunes)
        json_object_del(document, "pruned");
    return document;
}

ql_status ql_result_new(const ql_job *job, const ql_machine *machine, const ql_study_facts *facts,
                        const ql_search_accounts *accounts, const char *folder, ql_result **result) {
    *result = NULL;
    ql_result *made = calloc(1, sizeof *made);
    if (!made || !(made->document = document_of(job, machine, facts, accounts)) ||
        (folder && !(made->folder = strdup(folder)))) {
        ql_result_free(made);
        return ql_out_of_memory();
    }
    *result = made;
    return QL_OK;
}

static ql_status add_source(json_t *candidate, const ql_problem *problem, const ql_scored *winner,
                            bool is_finalist, ql_sources *sources) {
    ql_reader notes;
    int failed = json_object_set_new(candidate, "id",
                                     count(ql_sources_find(sources, problem, winner, is_finalist, &notes)));
    return failed || json_object_set_new(candidate, "notes", ql_notes_json(notes)) != 0 ? ql_out_of_memory()
                                                                                        : QL_OK;
}

ql_status ql_result_add_sources(ql_result *result, const ql_problem *problem, const ql_study_facts *facts,
                                ql_sources *sources) {
    for (size_t i = 0; i < facts->finalist_count; i++)
        QL_TRY(add_source(json_array_get(json_object_get(result->document, "finalists"), i), problem,
                          &facts->finalists[i].mean, true, sources));
    bool is_finalist = facts->finalist_count > 0;
    const ql_scored *best = is_finalist ? &facts->finalists->mean : &facts->totals->progress.best;
    return best->genome
               ? add_source(json_object_get(result->document, "best"), problem, best, is_finalist, sources)
               : QL_OK;
}

/* A rule that is not set is negative. */
static json_t *budget_of(const ql_stop_rules *rules) {
    return object_of(
        (member[]){{"evaluations", rules->evaluations < 0 ? json_null() : json_integer(rules->evaluations)},
                   {"generations", rules->generations < 0 ? json_null() : json_integer(rules->generations)},
                   {"seconds", rules->time_ns < 0 ? json_null() : seconds(rules->time_ns)},
                   {0}});
}

json_t *ql_progress_json(const ql_job *job, const ql_machine *machine, const ql_search_progress *progress,
                         ql_sources *sources) {
    double done = ql_stop_fraction(&job->stop, progress), elapsed = (double)progress->elapsed_ns / QL_SECOND;
    json_t *best = ql_candidate_json(job, &progress->best);
    if (json_is_object(best) && !job->trains_network)
        best =
            ql_json_checked(best, add_source(best, job->problem, &progress->best, false, sources) != QL_OK);
    double phases_left = (double)(ql_job_phase_count(job) - job->phase) - done;
    json_t *object = object_of(
        (member[]){{"seconds", seconds(progress->elapsed_ns)},
                   {"seconds_left", ql_json_number(done > 0 ? elapsed * phases_left / done : NAN)},
                   {"budget", budget_of(&job->stop)},
                   {"generations", json_integer(progress->generation > 0 ? progress->generation : 0)},
                   {"evaluations", count(progress->evaluations)},
                   {"failures", count(progress->failures)},
                   {"hosts_lost", count(progress->hosts_lost)},
                   {"machine", machine ? json_string(machine->name) : json_null()},
                   {"noisy", json_boolean(job->problem->noisy)},
                   {"best", best},
                   {0}});
    if (ql_job_phase_count(job) > 1)
        object = ql_json_with(object, "training", json_string(ql_job_phase_title(job).text));
    if (job->problem->prunes)
        object = ql_json_with(object, "pruned", count(progress->pruned));
    if (job->problem->objective_count == 1 || isnan(progress->score))
        return object;
    return ql_json_with(object, "front",
                        json_pack("{sb so}", "feasible", progress->violation == 0, "hypervolume",
                                  ql_json_number(progress->score)));
}

static ql_status mark_failed(json_t *document, const char *failure) {
    if (json_object_set_new(document, "status", json_string("failed")) != 0)
        return ql_out_of_memory();
    /* JSON cannot hold a reason that quotes a path which is not UTF-8; the caller is still told it. */
    json_t *reason = ql_json_text(failure);
    return json_is_null(reason) || json_object_set_new(document, "error", reason) == 0 ? QL_OK
                                                                                       : ql_out_of_memory();
}

ql_status ql_result_seal(ql_result *result, const char *failure) {
    static const char *const optional[] = {"finalists", "front",      "train",
                                           "test",      "extra_runs", "before_resume"};
    for (size_t i = 0; i < sizeof optional / sizeof *optional; i++) {
        const json_t *part = json_object_get(result->document, optional[i]);
        if (json_object_size(part) + json_array_size(part) == 0)
            json_object_del(result->document, optional[i]);
    }
    if (failure)
        QL_TRY(mark_failed(result->document, failure));

    char *text;
    QL_TRY(ql_json_file_text(result->document, 0, &text));
    free(result->json);
    result->json = text;
    return QL_OK;
}
